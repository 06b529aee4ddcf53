import type { Delivery } from "../driver/delivery.js";
import type { Lookup, ToolRoute } from "../driver/lookup.js";
import { HttpSession } from "../http/http-session.js";
import type { HeaderList } from "../http/options.js";
import type { Upstream } from "../http/upstream.js";
import type { Sender } from "../session/session.js";
import type { CallToolOptions, CallToolParams } from "../types.js";
import { RequestTemplate } from "./request-template.js";
import { routeAs, type TemplateRoute } from "./route.js";
import { User } from "./user.js";

/** The session of a `cachedFetch`, whose endpoint sends its requests as the client sent its last. */
export class FetchSession extends HttpSession {
  /** A new object after each change of partition. */
  user: User;
  #template: () => RequestTemplate;
  #route: TemplateRoute | undefined;

  constructor(upstream: Upstream, partition: string, headers: HeaderList | undefined) {
    super(upstream, partition);
    const initial = RequestTemplate.initial(headers);
    this.user = new User(partition, this);
    this.#template = () => initial;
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

  override lookup(lookup: Lookup): Delivery | Promise<Delivery> {
    // A request of the client's own.
    if (lookup.send) return super.lookup(lookup);
    return super.lookup({ ...lookup, mode: this.modeFor(this.#latest(), lookup.mode) });
  }

  override callTool(params: CallToolParams, options: CallToolOptions, route?: ToolRoute & Sender) {
    return super.callTool(params, options, {
      ...route,
      mode: this.modeFor(route ?? this.#latest()),
    });
  }

  /** No connection ends with a `fetch`, so its background requests are aborted here. */
  override close(): void {
    super.close();
    this.abortRefreshes();
  }

  /** The next user must not speak with the last one's token. */
  protected override userChanged(partition: string | null): void {
    super.userChanged(partition);
    this.user = new User(partition, this);
    this.follow(RequestTemplate.initial);
  }

  #latest(): TemplateRoute {
    this.#route ??= routeAs(this, this.#template());
    return this.#route;
  }
}
