import type { Delivery } from "../driver/delivery.js";
import type { Lookup, ToolRoute } from "../driver/lookup.js";
import { HttpSession } from "../http/http-session.js";
import { Notices } from "../http/notices.js";
import { Clients } from "../session/clients.js";
import type { Sender } from "../session/session.js";
import type { CallToolOptions, CallToolParams } from "../types.js";
import { RequestTemplate } from "./request-template.js";
import { routeAs, type TemplateRoute } from "./route.js";

/** The session of a `cachedFetch`, whose endpoint sends its requests as the client sent its last. */
export class FetchSession extends HttpSession {
  clients = new Clients(this.plans);
  notices = new Notices();
  #template: () => RequestTemplate = RequestTemplate.initial;
  #route: TemplateRoute | undefined;

  constructor(...args: ConstructorParameters<typeof HttpSession>) {
    super(...args);
    this.reroute({
      send: (...request) => this.#latest().send(...request),
      credential: () => this.#latest().credential(),
      context: (method) => this.#latest().context(method),
    });
  }

  /** Notes the client's latest request. Nothing is made of it until the endpoint is used. */
  follow(template: () => RequestTemplate): void {
    this.#template = template;
    this.#route = undefined;
  }

  /** A request of the client's own comes with its `send`. */
  override lookup(lookup: Lookup): Delivery | Promise<Delivery> {
    if (lookup.send) return super.lookup(lookup);
    return super.lookup({ ...lookup, mode: this.modeFor(this.#latest(), lookup.mode) });
  }

  override callTool(params: CallToolParams, options: CallToolOptions, route?: ToolRoute & Sender) {
    const mode = this.modeFor(route ?? this.#latest());
    return super.callTool(params, options, { ...route, mode });
  }

  /** No connection ends with a `fetch`, so its background requests are aborted here. */
  override close(): void {
    super.close();
    this.abortRefreshes();
  }

  /** The next user must not speak with the last one's token. */
  protected override forgetUser(): void {
    super.forgetUser();
    this.clients = new Clients(this.plans);
    this.notices = new Notices();
    this.follow(RequestTemplate.initial);
  }

  #latest(): TemplateRoute {
    this.#route ??= routeAs(this, this.#template());
    return this.#route;
  }
}
