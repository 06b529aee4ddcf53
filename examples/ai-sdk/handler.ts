import { generateText, type LanguageModel, stepCountIs } from "ai";
import type { McpCache } from "mcp-cache";
import { openTools, type User } from "./tools.js";

/** Made once for each instance of the function. Give the cache a store that instances share. */
export interface App {
  cache: McpCache;
  url: string;
  model: LanguageModel;
}

/** The body of a serverless function. */
export async function answer({ cache, url, model }: App, user: User, prompt: string) {
  const { tools, close } = await openTools(cache, url, user);
  try {
    return (await generateText({ model, tools, prompt, stopWhen: stepCountIs(5) })).text;
  } finally {
    await close();
  }
}
