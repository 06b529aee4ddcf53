//! What becomes of a client's request, by its body and the headers that mirror it.

use serde::Serialize;
use tsify::Tsify;

use super::headers::mirrors;
use super::message::member;
use crate::rules::json::token;
use crate::rules::protocol::{CALL_TOOL, Method};

/// The first revision whose requests must mirror their body in headers. Revisions are dates.
const FIRST_MODERN_REVISION: &str = "2026-07-28";

/// Where a request goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum Route {
    /// To the cache.
    Cache,
    /// To the server, which must refuse it: its headers are missing or disagree with its body.
    Mismatch,
    /// To the server, to open a stream of change notifications.
    Listen,
    /// To the server, to open a legacy session.
    Initialize,
    /// To the server, through the fence if there is one.
    Call,
    /// To the server.
    Forward,
}

/// The values of `MCP-Protocol-Version`, `Mcp-Method` and `Mcp-Name`, or empty.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Mirrors<'a> {
    pub version: &'a str,
    pub method: &'a str,
    pub name: &'a str,
}

/// A request's route, and what the client says about itself in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan<'a> {
    /// Where it goes.
    pub route: Route,
    /// The `capabilities` of an `initialize`, the `_meta` of a modern request, or empty.
    pub client: &'a [u8],
    /// The `cursor` of a list, the `name` of a call, the filter of a listen, or empty.
    pub subject: &'a [u8],
}

impl<'a> Plan<'a> {
    /// Plans a request for `method`, whose `params` are JSON text or empty.
    pub fn of(method: &str, params: &'a [u8], headers: Mirrors) -> Self {
        if method == "initialize" {
            let client = member(params, "capabilities");
            return Self { route: Route::Initialize, client, subject: &[] };
        }
        let meta = member(params, "_meta");
        let version = member(meta, "io.modelcontextprotocol/protocolVersion");
        let modern = !version.is_empty() || headers.version >= FIRST_MODERN_REVISION;
        let (route, subject) = match Method::named(method) {
            None if method == "subscriptions/listen" => {
                (Route::Listen, member(params, "notifications"))
            }
            None if method == CALL_TOOL => (Route::Call, member(params, "name")),
            None => (Route::Forward, &[][..]),
            Some(cacheable) => {
                let is_read = cacheable == Method::Read;
                let uri = token::string(if is_read { member(params, "uri") } else { &[] });
                // A legacy request needs no mirrors, but a router may still act on a wrong one.
                let excused = |header: &str| !modern && header.is_empty();
                let agrees = (!modern || token::is(version, headers.version))
                    && (excused(headers.method) || headers.method == method)
                    && (excused(headers.name) || mirrors(headers.name, &uri.unwrap_or_default()));
                let cursor =
                    member(if cacheable.list().is_some() { params } else { &[] }, "cursor");
                (if agrees { Route::Cache } else { Route::Mismatch }, cursor)
            }
        };
        Self { route, client: if modern { meta } else { &[] }, subject }
    }
}

/// The member of `params` that `Mcp-Name` mirrors in a request for `method`.
pub fn named_by(method: &str) -> Option<&'static str> {
    match method {
        CALL_TOOL | "prompts/get" => Some("name"),
        "resources/read" => Some("uri"),
        "tasks/get" | "tasks/update" | "tasks/cancel" => Some("taskId"),
        _ => None,
    }
}
