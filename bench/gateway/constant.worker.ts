import { type Env, reply } from "./upstream.js";

let bytes: Uint8Array<ArrayBuffer> | undefined;

/** It does not even read the request. */
export default {
  fetch(_request: Request, env: Env): Response {
    bytes ??= new TextEncoder().encode(reply(1, env.RESULT));
    return new Response(bytes, { headers: { "content-type": "application/json" } });
  },
};
