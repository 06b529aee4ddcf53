import type { Bytes } from "../bytes.js";
import { requireOption } from "../errors.js";
import type { HeaderMap } from "../session/headers.js";
import { type ByteStream, discard, readWithin, tap } from "../streams.js";
import type { Reservation } from "./buffer-budget.js";

/** The body of a client's request. */
export class Upload {
  /** Whether it has passed the limit. A stream may do so on its way to the server. */
  tooLarge = false;
  #size = 0;

  constructor(
    private readonly limit: number,
    private readonly reservation: Reservation,
  ) {}

  /** All its bytes, or a stream of them if the budget has no room. */
  async read(request: Request, headers: HeaderMap): Promise<Bytes | ByteStream> {
    const declared = Number(headers.get("content-length"));
    requireOption(!request.bodyUsed, "authorize must not consume the body. Read request.clone().");
    try {
      if (!(declared > 0))
        return request.body ? await this.#readChunks(request.body) : new Uint8Array();
      this.#count(declared);
      if (!this.reservation.reserve(declared)) return request.body ?? new Uint8Array();
      // HTTP's framing holds the body to its declared length, and this is far faster than a reader.
      const body = new Uint8Array(await request.arrayBuffer());
      this.#count(body.length - declared);
      return body;
    } catch {
      // A body that breaks off is no JSON.
      return new Uint8Array();
    }
  }

  async #readChunks(body: ByteStream): Promise<Bytes | ByteStream> {
    const [ahead, whole] = tap(body, { passing: (chunk) => this.#count(chunk?.length) }).tee();
    const bytes = await readWithin(ahead, this.limit, (more) => this.reservation.reserve(more));
    if (bytes) discard(whole);
    return bytes ?? whole;
  }

  #count(bytes = 0): void {
    this.#size += bytes;
    this.tooLarge = this.#size > this.limit;
    if (this.tooLarge) throw new RangeError("The request body is over maxBodyBytes.");
  }
}
