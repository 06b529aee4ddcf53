//! The account of one decision. It holds nothing that a user or a server wrote.

use serde::Serialize;
use strum::VariantArray;
use tsify::Tsify;

use super::hash::{hex, sha256};
use super::json::{Canonical, Reader};
use super::protocol::Scope;
use super::reason::{Disposition, Reason};

/// Where a cached result stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum CatalogState {
    /// There is none.
    Empty,
    /// One is on its way.
    Fetching,
    /// It may be reused.
    Fresh,
    /// Its lifetime has ended.
    Stale,
    /// A signal has ended it.
    Invalidated,
}

/// Whether the host would hear of a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Tsify, VariantArray)]
#[serde(rename_all = "kebab-case")]
pub enum ListenerState {
    /// The host asked to listen.
    Requested,
    /// The server agreed.
    Acknowledged,
    /// The stream is up.
    Healthy,
    /// The stream broke.
    Dropped,
    /// The host is trying to get it back.
    Retrying,
}

/// The account of one decision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// Of the rules and of this format.
    pub version: u32,
    /// What the cache did.
    pub disposition: Disposition,
    /// Why.
    pub reason: Reason,
    /// Where the result stands after the decision.
    pub state: CatalogState,
    /// How many invalidations and erasures this cache has seen.
    pub generation: u64,
    /// A salted alias.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// A salted alias.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition: Option<String>,
    /// A cacheable method, `tools/call`, or `other`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<&'static str>,
    /// As last reported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listener: Option<ListenerState>,
    /// As the server stated it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    /// When the result's first request was sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<u64>,
    /// When its last page arrived.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished_at: Option<u64>,
    /// Its whole lifetime, under every ceiling.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ttl_ms: Option<u64>,
    /// Of a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pages: Option<u64>,
    /// Of a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<u64>,
    /// Salted hashes of a list's cursors.
    pub cursors: Vec<String>,
    /// Of a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// What a tool call was planned against.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan_digest: Option<String>,
    /// SHA-256 of this receipt's RFC 8785 form, with this field empty and the two times left out.
    pub hash: String,
}

impl Receipt {
    /// A receipt with nothing but the decision.
    pub fn new(
        disposition: Disposition,
        reason: Reason,
        state: CatalogState,
        generation: u64,
    ) -> Self {
        Self {
            version: 1,
            disposition,
            reason,
            state,
            generation,
            namespace: None,
            partition: None,
            method: None,
            listener: None,
            scope: None,
            started_at: None,
            finished_at: None,
            ttl_ms: None,
            pages: None,
            items: None,
            cursors: Vec::new(),
            digest: None,
            plan_digest: None,
            hash: String::new(),
        }
    }

    /// Fills in `hash`.
    pub fn seal(&mut self) {
        let times = (self.started_at.take(), self.finished_at.take());
        let text = serde_json::to_vec(self).unwrap_or_default();
        let mut canonical = Canonical::default();
        if canonical.value(&mut Reader::new(&text)).is_ok() {
            self.hash = hex(&sha256(&canonical.out));
        }
        (self.started_at, self.finished_at) = times;
    }
}
