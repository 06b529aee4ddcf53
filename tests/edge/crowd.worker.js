let upstreamRequests = 0;

/** Both ends of a gateway, inside workerd, where a thousand requests at once need no sockets. */
export default {
  async fetch(request, env) {
    const input = await request.json();
    if (input.jsonrpc) {
      upstreamRequests++;
      // Replies overtake each other.
      await scheduler.wait(upstreamRequests % 20);
      const owner = request.headers.get("authorization");
      const result = { tools: [], ttlMs: 600_000, cacheScope: "public", owner };
      return Response.json({ jsonrpc: "2.0", id: input.id, result });
    }
    const gateway = env[input.through];
    const ask = async (init) => (await gateway.fetch("http://gateway/mcp", init)).json();
    const replies = await Promise.all(input.requests.map(ask));
    await gateway.fetch("http://gateway/flush", { method: "POST", body: "{}" });
    return Response.json({ replies, upstreamRequests });
  },
};
