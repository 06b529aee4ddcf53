import { type Env, reply } from "./upstream.js";

let bytes: Uint8Array<ArrayBuffer> | undefined;

/** The constant, with only what no gateway can leave out: reading the request, and `Cache-Status`. */
export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    bytes ??= new TextEncoder().encode(reply(1, env.RESULT));
    request.headers.forEach(() => {});
    request.headers.get("authorization");
    await request.arrayBuffer();
    const headers = {
      "content-type": "application/json",
      "cache-status": "mcp-cache; hit; ttl=60",
    };
    return new Response(bytes, { headers });
  },
};
