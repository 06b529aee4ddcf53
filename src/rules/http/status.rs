//! An outcome in the words of `Cache-Status` (RFC 9211).

/// The parameters for a `mode`, and a disposition and reason by their public names.
pub fn parameters(mode: &str, disposition: &str, reason: &str) -> String {
    let forwarded = match (disposition, mode, reason) {
        ("hit", ..) => return "hit".into(),
        (_, "refresh" | "bypass", _) => "request",
        ("passed", ..) => "bypass",
        (_, _, "expired" | "invalidated" | "listener-gap") => "stale",
        _ => "miss",
    };
    let outcome = match disposition {
        "stored" => "; stored",
        "joined" => "; collapsed",
        _ => "",
    };
    ["fwd=", forwarded, outcome, "; detail=", reason].concat()
}
