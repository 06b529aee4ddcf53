/** What the user enters about a server of their own. */
export interface ServerSettings {
  readonly url: string;
  readonly token: string;
  readonly fallbackTtlMs: number;
}

/** What is wrong with the settings, if anything. */
export function problemWith({ url, token }: ServerSettings): string | undefined {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    return "Enter a URL that starts with http:// or https://.";
  }
  const { protocol, hostname, username, password } = new URL(url);
  if (username || password) return "Take the user name and password out of the URL.";
  if (/[^ -~]/.test(token)) return "The token has a character that no HTTP header can carry.";
  const isLoopback = /^(?:(?:.+\.)?localhost|127\.[\d.]+|\[::1\])$/.test(hostname);
  if (token && protocol === "http:" && !isLoopback) {
    return "Use https://, or the token would cross the network unencrypted.";
  }
  return undefined;
}
