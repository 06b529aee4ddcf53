/** Who is signed in to the demo. Like a real session, it outlives a reload and spans tabs. */
import { ALL_GRANTS, type DemoUser, tokenOf, userOf } from "../../demo.js";

const KEY = "mcp-cache-inspector:user";

export const FIRST_USER: DemoUser = { subject: "alice", grants: ALL_GRANTS };

/** `undefined` when signed out. */
export function savedUser(): DemoUser | undefined {
  try {
    return userOf(localStorage.getItem(KEY) ?? tokenOf(FIRST_USER));
  } catch {
    return FIRST_USER;
  }
}

export function saveUser(user: DemoUser | undefined): void {
  try {
    localStorage.setItem(KEY, user ? tokenOf(user) : "");
  } catch {
    // Where the browser refuses storage, the choice lasts as long as the page.
  }
}

export function onUserChangedElsewhere(listener: (user: DemoUser | undefined) => void): void {
  addEventListener("storage", ({ key }) => {
    if (key === KEY || key === null) listener(savedUser());
  });
}
