import { McpCache } from "mcp-cache";
import { durableObjectStore } from "mcp-cache/cloudflare";
import { createGateway } from "mcp-cache/fetch";

export { McpCacheObject } from "mcp-cache/cloudflare";

let app;

async function open(env) {
  const store = env.STORE && durableObjectStore(env.STORE);
  const cache = await McpCache.open({ store, ...env.CACHE });
  const gateway = createGateway({
    cache,
    upstream: env.UPSTREAM,
    onError: console.error,
    ...env.GATEWAY,
    authorize({ headers }) {
      const authorization = headers.get("authorization");
      return { partition: authorization, headers: { authorization } };
    },
  });
  return { cache, gateway, arrivals: 0 };
}

/** `/mcp` is the gateway. The other paths are what a host would do beside it. */
export default {
  async fetch(request, env, ctx) {
    app ??= await open(env);
    const { cache, gateway } = app;
    const path = new URL(request.url).pathname.slice(1);
    if (path === "arrivals") return Response.json(app.arrivals);
    if (!path.startsWith("mcp"))
      return Response.json((await cache[path](await request.json())) ?? null);
    app.arrivals++;
    return gateway(request, path === "mcp-without-ctx" ? undefined : ctx);
  },
};
