import type { Endpoint, PeekedCatalog } from "mcp-cache";
import { useEffect, useState, useSyncExternalStore } from "react";

/** The last known tools at once, even stale ones, and then the current ones. */
export function useTools(endpoint: Endpoint) {
  const state = useSyncExternalStore(endpoint.subscribe, endpoint.state);
  const [last, setLast] = useState<PeekedCatalog>();
  useEffect(() => {
    const show = () => endpoint.peek().then(setLast, () => setLast(undefined));
    void show();
    endpoint.catalog().catch(console.warn);
    return endpoint.subscribe(show);
  }, [endpoint]);
  return { state, tools: last?.tools ?? [] };
}
