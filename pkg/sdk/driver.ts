import type { Delivery } from "../driver/delivery.js";
import type { Lookup, ToolRoute } from "../driver/lookup.js";
import { Endpoint } from "../endpoint.js";
import type { CallToolOptions, CallToolParams, PeekedCatalog } from "../types.js";
import { find } from "./attempt.js";
import { Connection } from "./connection.js";
import type { FencedCallOptions } from "./options.js";
import { ToolCalls } from "./tools.js";

/** Drives `client.endpoint`, whose calls come with no route, over the client's connection. */
export class ClientDriver extends Connection {
  readonly endpoint: Endpoint = new Endpoint(this);
  readonly tools = new ToolCalls(this, this.endpoint.state);
  onUserChanged: (() => void) | undefined;

  override lookup(lookup: Lookup): Delivery | Promise<Delivery> {
    if (lookup.send) return super.lookup(lookup);
    const found = find(this, lookup, { cacheMode: lookup.mode, signal: lookup.signal });
    return found.then((delivery) => this.tools.delivered(lookup, delivery));
  }

  override async peek(anew = false): Promise<PeekedCatalog | undefined> {
    const { revision } = this.identity;
    const found = await super.peek(anew);
    return found || anew || !(await this.revisionDiffers(revision)) ? found : super.peek();
  }

  override callTool(params: CallToolParams, options: CallToolOptions, route?: ToolRoute) {
    if (route) return super.callTool(params, options, route);
    // The fence names the fault if the digest is missing.
    const fenced: FencedCallOptions = { ...options, digest: options?.digest };
    return this.client.callTool(params, fenced);
  }

  protected override forgetUser(): void {
    super.forgetUser();
    this.tools.forget();
    this.onUserChanged?.();
  }
}
