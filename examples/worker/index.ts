import { McpCache } from "mcp-cache";
import { durableObjectStore } from "mcp-cache/cloudflare";
import { createGateway } from "mcp-cache/fetch";
import { demoServer } from "./demo-server.js";
import { ownerOf } from "./keys.js";

export { McpCacheObject } from "mcp-cache/cloudflare";

interface Env {
  MCP_CACHE: DurableObjectNamespace;
  UPSTREAM: string;
  ORIGINS: string[];
  /** JSON: each user's key, by name. */
  API_KEYS?: string;
  DEPLOY_KEY?: string;
  UPSTREAM_KEY?: string;
}

type Handler = (request: Request, ctx: ExecutionContext) => Promise<Response>;

const namespace = "my-server";

const unauthorized = (): Response =>
  new Response("Unauthorized\n", { status: 401, headers: { "www-authenticate": "Bearer" } });

async function openRoutes(env: Env): Promise<Map<string, Handler>> {
  const cache = await McpCache.open({ store: durableObjectStore(env.MCP_CACHE) });
  const users = JSON.parse(env.API_KEYS ?? "{}");

  const gateway = createGateway({
    cache,
    namespace,
    upstream: env.UPSTREAM || "http://demo.invalid/mcp",
    fetch: env.UPSTREAM ? undefined : demoServer,
    origins: env.ORIGINS,
    onError: console.error,
    authorize(request) {
      const subject = ownerOf(request, users);
      if (!subject) return unauthorized();
      return {
        partition: cache.derivePartition({ subject }),
        headers: { authorization: `Bearer ${env.UPSTREAM_KEY}`, "x-user": subject },
      };
    },
  });

  /** For the server's deploy pipeline to call. It reaches every user in every isolate. */
  const deployed: Handler = async (request) => {
    if (!ownerOf(request, { pipeline: env.DEPLOY_KEY })) return unauthorized();
    await cache.invalidate({ namespace });
    return new Response(null, { status: 204 });
  };

  const logout: Handler = async (request) => {
    const subject = ownerOf(request, users);
    if (!subject) return unauthorized();
    await cache.clear({ namespace, partition: cache.derivePartition({ subject }) });
    return new Response(null, { status: 204 });
  };

  return new Map([
    ["/mcp", gateway],
    ["POST /deployed", deployed],
    ["POST /logout", logout],
  ]);
}

/** One cache for the isolate. It needs randomness, which a Worker has only inside a request. */
let routes: Map<string, Handler> | undefined;

export default {
  async fetch(request, env, ctx) {
    routes ??= await openRoutes(env);
    const { pathname } = new URL(request.url);
    const handler = routes.get(pathname) ?? routes.get(`${request.method} ${pathname}`);
    return handler?.(request, ctx) ?? new Response("Not found\n", { status: 404 });
  },
} satisfies ExportedHandler<Env>;
