import { encode, type Piece } from "../bytes.js";
import { type ByteStream, tap } from "../streams.js";
import type { Reservation } from "./buffer-budget.js";

/** Up to this size a reply is copied whole, which is several times faster than a stream. */
const COPIED_BYTES = 2 * 1024 * 1024;
const SLICE_BYTES = 64 * 1024;

/** A blob costs one copy of the pieces. Joining them first would cost two, as `Response` copies. */
export function jsonBlob(pieces: Piece[]): Blob {
  return new Blob(pieces as BlobPart[], { type: "application/json" });
}

/** A body for the client, which keeps `reservation` until the client has read it or left. */
export function download(body: Piece[] | ByteStream, reservation: Reservation): Blob | ByteStream {
  if (Array.isArray(body) && body.reduce((size, { length }) => size + length, 0) <= COPIED_BYTES) {
    reservation.release();
    return jsonBlob(body);
  }
  return tap(Array.isArray(body) ? sliced(body) : body, {
    passing: (chunk) => reservation.delivered(chunk?.length ?? 0),
    ended: () => reservation.release(),
  });
}

/** Clients who read a large result at once share the cache's one copy. */
function sliced(pieces: Piece[]): ByteStream {
  const rest = pieces.map((piece) => (typeof piece === "string" ? encode(piece) : piece));
  return new ReadableStream({
    pull(out) {
      const bytes = rest.shift();
      if (!bytes) return out.close();
      if (bytes.length > SLICE_BYTES) rest.unshift(bytes.subarray(SLICE_BYTES));
      out.enqueue(bytes.slice(0, SLICE_BYTES));
    },
  });
}
