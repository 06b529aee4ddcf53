const encoder = new TextEncoder();

/** The name of the key that a request bears, if any. Put your own token check in its place. */
export function ownerOf(
  request: Request,
  keys: Record<string, string | undefined>,
): string | undefined {
  const given = encoder.encode(request.headers.get("authorization") ?? "");
  return Object.keys(keys).find((name) => {
    const wanted = encoder.encode(`Bearer ${keys[name]}`);
    return (
      keys[name] && given.length === wanted.length && crypto.subtle.timingSafeEqual(given, wanted)
    );
  });
}
