import { fetch as upgrade } from "miniflare";
import { listRequest } from "./load.js";
import { startContenders } from "./workers.js";

const AT_ONCE = 8;

interface HeapUsage {
  totalSize: number;
  backingStorageSize: number;
  embedderHeapUsedSize: number;
}

/**
 * The most bytes that the gateway's isolate held while `tenants` each missed and then hit, with default
 * settings: V8's heap, its buffers and garbage not yet collected, sampled after each batch.
 * `live` is what is left of that after a collection.
 */
export async function gatewayMemory(
  tools: unknown[],
  tenants: number,
): Promise<{ peak: number; live: number }> {
  const workerd = await startContenders(["ours"], tools, { inspectorPort: 0 });
  try {
    const url = await workerd.unsafeGetDirectURL("ours");
    const inspector = new URL("/core:user:ours", await workerd.getInspectorURL());
    const ask = await inspect(inspector);
    const held = async (): Promise<number> => {
      const usage = await ask("Runtime.getHeapUsage");
      return usage.totalSize + usage.backingStorageSize + usage.embedderHeapUsedSize;
    };
    const list = async (tenant: number): Promise<void> => {
      const response = await fetch(url, listRequest(`tenant${tenant}`));
      if (!response.ok) throw new Error(await response.text());
      await response.arrayBuffer();
    };
    let peak = 0;
    for (let first = 0; first < tenants; first += AT_ONCE) {
      const batch = Array.from({ length: AT_ONCE }, (_, index) => first + index);
      await Promise.all(batch.map((tenant) => list(tenant).then(() => list(tenant))));
      peak = Math.max(peak, await held());
    }
    // A snapshot begins with a full collection.
    await ask("HeapProfiler.takeHeapSnapshot");
    return { peak, live: await held() };
  } finally {
    await workerd.dispose();
  }
}

async function inspect(url: URL): Promise<(method: string) => Promise<HeapUsage>> {
  url.protocol = "http";
  const { webSocket } = await upgrade(url, { headers: { upgrade: "websocket" } });
  if (!webSocket) throw new Error("workerd's inspector refused the connection.");
  let answer = (_: HeapUsage): void => {};
  webSocket.accept();
  webSocket.addEventListener("message", ({ data }) => {
    const { id, result } = JSON.parse(String(data));
    if (id) answer(result);
  });
  return (method) =>
    new Promise((resolve) => {
      answer = resolve;
      webSocket.send(JSON.stringify({ id: 1, method }));
    });
}
