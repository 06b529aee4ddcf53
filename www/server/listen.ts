import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";

/** Listens on loopback, on the first of `ports` that is free, and resolves to the URL. */
export async function listen(server: Server, ports: readonly number[]): Promise<string> {
  for (const port of ports) {
    try {
      await once(server.listen(port, "127.0.0.1"), "listening");
      return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
    }
  }
  throw new Error(`Port ${ports.join(", ")} is in use. Choose another, or 0 for any free one.`);
}
