import type { Delivery } from "../driver/delivery.js";
import type { Lookup } from "../driver/lookup.js";
import { CATALOG, Port } from "../driver/port.js";
import { Endpoint, portOf } from "../endpoint.js";
import { isObject } from "../options.js";
import type { EndpointSettings, Params, SendOptions } from "../types.js";
import type { Keyed, Keying } from "./keying.js";
import { Link } from "./link.js";
import { resultOf } from "./own-request.js";
import type { Site } from "./passage.js";
import { Persona } from "./persona.js";
import { discard } from "./streams.js";
import { hasValidHeaders, toolHeaders } from "./tool-headers.js";

/** A port whose context depends on the method, as a session may be shared for lists alone. */
class KeyedPort extends Port {
  contextFor: (method: string) => string = () => "";

  override lookup(lookup: Lookup): Delivery | Promise<Delivery> {
    const context = (): string => this.contextFor(lookup.method);
    return super.lookup(lookup.context ? lookup : { ...lookup, context });
  }
}

/** The endpoint of a `cachedFetch`. It sends its own requests as the client sent its last. */
export class FetchEndpoint extends Endpoint {
  readonly link: Link;
  /** Goes up with each change of partition. */
  rotations = 0;
  readonly #keying: Keying;
  readonly #fetch: (init: RequestInit) => Promise<Response>;
  #partition: string | null;
  #describe: () => Persona;
  #persona: Persona | undefined;
  #keyed: [method: string, keyed: Keyed] | undefined;
  #sent = 0;

  constructor(
    { cache, keying }: Site,
    settings: EndpointSettings,
    headers: Headers,
    fetch: (init: RequestInit) => Promise<Response>,
  ) {
    const options = { ...settings, send: () => {} };
    const port = new KeyedPort(portOf(cache.endpoint(options)).driver, options);
    super(port);
    this.link = new Link(this);
    this.#keying = keying;
    this.#fetch = fetch;
    this.#partition = settings.partition;
    this.#describe = () => Persona.initial(headers);
    port.contextFor = (method) => this.#key(method).context();
    port.reroute({
      send: (method, params, options) => this.#send(method, params, options),
      credential: () => this.#key(CATALOG.method).credential(),
      context: () => port.contextFor(CATALOG.method),
    });
  }

  /** Notes the client's latest request. Nothing is made of it until the endpoint is used. */
  follow(describe: () => Persona): void {
    this.#describe = describe;
    this.#persona = undefined;
    this.#keyed = undefined;
  }

  /** The next user must not speak with the last one's token. */
  override rotate(partition: string | null): Promise<void> {
    if (partition !== this.#partition) {
      this.#partition = partition;
      this.rotations++;
      this.follow(() => Persona.initial(new Headers()));
    }
    return super.rotate(partition);
  }

  #current(): Persona {
    this.#persona ??= this.#describe();
    return this.#persona;
  }

  #key(method: string): Keyed {
    const persona = this.#current();
    if (this.#keyed?.[0] !== method)
      this.#keyed = [method, this.#keying.of(persona, method, persona.context)];
    return this.#keyed[1];
  }

  async #send(method: string, params: Params | undefined, options: SendOptions): Promise<unknown> {
    const persona = this.#current();
    const { credential } = this.#key(method);
    const { signal } = options;
    const id = `mcp-cache-${++this.#sent}`;
    const mirrors =
      persona.isModern && method === "tools/call"
        ? toolHeaders(options.tool ?? (await this.#tool(params, signal)), params?.arguments)
        : [];
    const response = await this.#fetch({ ...persona.request(id, method, params, mirrors), signal });
    if (response.status === 401 || response.status === 403)
      await this.link.port.unauthorized(await credential());
    const result = await resultOf(response, JSON.stringify(id), this.link, async (message) =>
      discard((await this.#fetch({ ...persona.post(message), signal })).body),
    );
    if (!persona.isModern || method !== CATALOG.method || !isObject(result)) return result;
    const { tools } = result;
    return Array.isArray(tools) ? { ...result, tools: tools.filter(hasValidHeaders) } : result;
  }

  /** The definition for a call that has not been through the fence. */
  async #tool(params: Params | undefined, signal: AbortSignal): Promise<unknown> {
    return (await this.catalog({ signal })).tools.find((tool) => tool?.name === params?.name);
  }
}
