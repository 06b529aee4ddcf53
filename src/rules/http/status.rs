//! An outcome in the words of `Cache-Status` (RFC 9211).

use super::words::among;

/// The parameters for a `mode`, and a disposition and reason by their public names.
pub fn parameters(mode: &str, disposition: &str, reason: &str) -> String {
    if among(disposition, "hit") {
        return "hit".into();
    }
    let forwarded = if among(mode, "refresh bypass") {
        "request"
    } else if among(disposition, "passed") {
        "bypass"
    } else if among(reason, "expired invalidated listener-gap") {
        "stale"
    } else {
        "miss"
    };
    let outcome = if among(disposition, "stored") {
        "; stored"
    } else if among(disposition, "joined") {
        "; collapsed"
    } else {
        ""
    };
    ["fwd=", forwarded, outcome, "; detail=", reason].concat()
}
