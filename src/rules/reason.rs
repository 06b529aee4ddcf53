//! The vocabulary of decisions. The serialised names are public and stable.

use serde::Serialize;
use strum::VariantArray;
use tsify::Tsify;

/// What the cache did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum Disposition {
    /// Served with no request.
    Hit,
    /// Fetched and kept for reuse.
    Stored,
    /// Fetched, but not for reuse.
    NotStored,
    /// Served from another caller's fetch.
    Joined,
    /// Sent on without looking at the cache.
    Passed,
    /// Fetched again within the same call.
    Restarted,
    /// The call failed.
    Rejected,
    /// A tool call passed the fence.
    Dispatched,
    /// A signal ended some entries.
    Invalidated,
    /// Partitions were erased.
    Erased,
    /// The store misbehaved.
    Fault,
}

/// Why the cache did it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Tsify, VariantArray)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// Memory held a fresh result.
    Fresh,
    /// The store held a fresh result.
    Restored,

    /// Nothing was cached under this key.
    Absent,
    /// The lifetime had ended.
    Expired,
    /// A signal had ended the entry.
    Invalidated,
    /// The entry lived through a listener gap and is older than `droppedTtlMs`.
    ListenerGap,
    /// The store could not confirm that the entry still stands.
    Unconfirmed,
    /// The stored record was damaged, foreign or of an unknown version.
    DamagedRecord,
    /// The public entry was skipped, because this partition got an error since it was fetched.
    PublicSkipped,
    /// The caller asked for `refresh`.
    Refresh,
    /// Another caller was already fetching.
    Joined,

    /// The result has no `ttlMs`. Set `fallbackTtlMs` to cache this server.
    NoTtlSetFallback,
    /// The result's `ttlMs`, or `maxTtlMs`, is zero.
    ZeroTtl,
    /// The result's `ttlMs` is negative, fractional or no number.
    InvalidTtl,
    /// The result's `cacheScope` is `"no-store"`.
    NoStore,
    /// The result's `cacheScope` is not one that the protocol defines.
    InvalidScope,
    /// The result's `resultType` is not `"complete"`.
    Incomplete,
    /// The result is not a JSON object that can be read safely.
    MalformedResult,
    /// The result is over `limits.bytes`.
    TooLarge,
    /// The reply was meant for its sender alone.
    Unshareable,
    /// A signal arrived while the request was in flight.
    Outdated,
    /// A request sent later had already answered.
    Superseded,
    /// The credential or context changed while the request was in flight.
    CredentialChanged,

    /// The caller asked for `bypass`.
    Bypass,
    /// The method is not cacheable.
    UncacheableMethod,
    /// The request carries `inputResponses` or `requestState`.
    CarriesInput,
    /// The params or context cannot be keyed exactly.
    Unkeyable,

    /// The server refused a cursor that it had given out.
    CursorRejected,
    /// `verify` is on, and no second walk has agreed yet.
    Unverified,
    /// A waiting caller lost patience with another's fetch.
    Takeover,

    /// The catalog is the one that the call was planned against.
    PlanMatches,

    /// The server sent a change notification.
    Notification,
    /// The server sent an error that suggests a change.
    ServerError,
    /// The server answered 401 or 403.
    Unauthorized,
    /// The host called `invalidate`.
    HostSignal,
    /// Another tab said so.
    OtherTab,
    /// The host called `clear`.
    Cleared,
    /// The host called `rotate`.
    Rotated,

    /// A store call threw.
    StoreFailed,
    /// A store call outlasted `storeTimeoutMs`.
    StoreTimeout,

    /// `send` rejected.
    SendFailed,
    /// The caller's signal aborted.
    Aborted,
    /// The error of the same name.
    InvalidOptions,
    /// The error of the same name.
    InvalidResult,
    /// The error of the same name.
    LimitExceeded,
    /// The error of the same name.
    CursorLoop,
    /// The error of the same name.
    CatalogUnstable,
    /// The error of the same name.
    CatalogChanged,
    /// The error of the same name.
    UnknownTool,
    /// The error of the same name.
    InvalidArguments,
    /// The error of the same name.
    InvalidSchema,
    /// The error of the same name.
    AuthorityChanged,
}

impl Reason {
    /// Every reason code.
    pub const ALL: &[Self] = Self::VARIANTS;
}

/// An error for the caller. Its text is fixed, so it can never hold a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Tsify)]
pub struct Failure {
    /// The `code` of the `McpCacheError`.
    pub code: Reason,
    /// The cause and the remedy.
    pub message: &'static str,
}

impl Reason {
    pub(crate) const fn because(self, message: &'static str) -> Failure {
        Failure { code: self, message }
    }
}
