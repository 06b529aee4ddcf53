//! The header of a stored record. The host seals it together with the body, which the core never
//! sees again.

use std::rc::Rc;

use strum::VariantArray;

use super::digest::Index;
use super::frame::{Reader, Writer};
use super::hash::Hash;
use super::lifetime::Lifetime;
use super::protocol::Scope;
use super::reason::Reason;
use super::time::{Instant, Millis};
use super::topic::{Reach, Token};

/// The format that this release writes. A record of any later one is a miss.
pub const VERSION: u8 = 1;

/// What is known of a body without parsing it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// The digests, if it is a complete list.
    pub index: Option<Rc<Index>>,
    /// The hash of each cursor that led to a page of that list.
    pub cursors: Vec<Hash>,
    /// Where the value of `ttlMs` stands in a single result's text.
    pub ttl_at: Option<(usize, usize)>,
    /// About how much memory the body takes.
    pub weight: usize,
    /// When its last page arrived.
    pub finished: Millis,
}

/// Everything in a record but the body.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// The memory key that it belongs under.
    pub key: Vec<u8>,
    /// When its first request was sent.
    pub started: Millis,
    /// The terms of reuse. Only the wall clock is kept.
    pub lifetime: Lifetime,
    /// Which of the request's topics it depends on.
    pub reach: Reach,
    /// The token of each of those when the request was sent.
    pub tokens: Vec<Token>,
    /// What the body is.
    pub summary: Summary,
}

impl Record {
    /// The header's bytes.
    pub fn encode(&self) -> Vec<u8> {
        let Self { lifetime, reach, summary, .. } = self;
        let mut out = Writer::new();
        out.raw(&[VERSION, lifetime.scope as u8]);
        out.raw(
            &[lifetime.fallback, reach.private, reach.public, reach.names_others].map(u8::from),
        );
        out.bytes(&self.key);
        for millis in [self.started, lifetime.received.wall, summary.finished, lifetime.ttl] {
            out.millis(millis);
        }
        let (ttl_start, ttl_end) = summary.ttl_at.unwrap_or_default();
        for count in [ttl_start, ttl_end, summary.weight, self.tokens.len()] {
            out.count(count);
        }
        out.raw(self.tokens.as_flattened());
        out.count(summary.cursors.len());
        out.raw(summary.cursors.as_flattened());
        out.raw(&summary.index.as_deref().map(Index::encode).unwrap_or_default());
        out.finish()
    }

    /// Reads a header at the time `now`. Anything but a whole one of a known version gives `None`.
    pub fn decode(bytes: &[u8], now: Instant) -> Option<Self> {
        let mut input = Reader(bytes);
        let [VERSION, scope] = input.raw()? else { return None };
        let scope = *Scope::VARIANTS.get(usize::from(scope))?;
        let [fallback, private, public, names_others] = input.raw()?.map(|flag| flag != 0);
        let key = input.bytes()?.to_vec();
        let (started, received) = (input.millis()?, now.back_to(input.millis()?));
        let (finished, ttl) = (input.millis()?, input.millis()?);
        let ttl_at = Some((input.count()?, input.count()?)).filter(|(start, end)| start < end);
        let (weight, tokens, cursors) = (input.count()?, input.list()?, input.list()?);
        let index = if input.0.is_empty() { None } else { Some(Rc::new(Index::decode(input.0)?)) };
        let refusal = (ttl <= 0.0).then_some(Reason::ZeroTtl);
        Some(Self {
            key,
            started,
            lifetime: Lifetime { received, ttl, scope, fallback, refusal },
            reach: Reach { private, public, names_others },
            tokens,
            summary: Summary { index, cursors, ttl_at, weight, finished },
        })
    }
}
