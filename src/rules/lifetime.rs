//! For how long, and by whom, a result may be reused.

use super::protocol::Scope;
use super::reason::Reason;
use super::reply::{Reply, Ttl};
use super::time::{Instant, Millis};

/// The terms of reuse of one result or one complete list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lifetime {
    /// When it arrived; for a list, its first page.
    pub received: Instant,
    /// How long from then it is fresh.
    pub ttl: Millis,
    /// Who may reuse it.
    pub scope: Scope,
    /// Whether the lifetime is the host's guess, not the server's word.
    pub fallback: bool,
    /// Why `ttl` is zero, if it is.
    pub refusal: Option<Reason>,
}

impl Lifetime {
    /// The terms that `reply` states, under the host's ceiling and fallback.
    pub fn of(reply: &Reply, received: Instant, max_ttl: Millis, fallback_ttl: Millis) -> Self {
        let fallback = reply.ttl == Ttl::Absent;
        let stated = match (reply.scope, reply.ttl) {
            (Scope::NoStore, _) => Err(Reason::NoStore),
            (Scope::Invalid, _) => Err(Reason::InvalidScope),
            // "If ttlMs is negative, clients SHOULD ignore it and treat it as 0."
            (_, Ttl::Invalid) => Err(Reason::InvalidTtl),
            (_, Ttl::Millis(millis)) => Ok(millis as Millis),
            // "If ttlMs is absent, clients SHOULD … rely on their own caching heuristics."
            (_, Ttl::Absent) if fallback_ttl > 0.0 => Ok(fallback_ttl),
            (_, Ttl::Absent) => Err(Reason::NoTtlSetFallback),
        };
        let ttl = stated.map_or(0.0, |ttl| ttl.min(max_ttl));
        Self {
            received,
            ttl,
            scope: if fallback { reply.scope.max(Scope::Private) } else { reply.scope },
            fallback,
            refusal: (ttl <= 0.0).then_some(stated.err().unwrap_or(Reason::ZeroTtl)),
        }
    }

    /// The terms of a list with one more page: it ends with its earliest page, and is public only
    /// if every page is.
    pub fn and(self, page: Self) -> Self {
        let refusal = self.refusal.or(page.refusal);
        // By whichever clock says less, since a jump of the wall clock may be undone.
        let (first, then) = (self.received, page.received);
        let page_ends =
            (then.wall - first.wall).min(then.steady - first.steady).max(0.0) + page.ttl;
        Self {
            received: self.received,
            ttl: if refusal.is_some() { 0.0 } else { self.ttl.min(page_ends) },
            scope: self.scope.max(page.scope),
            fallback: self.fallback || page.fallback,
            refusal,
        }
    }
}
