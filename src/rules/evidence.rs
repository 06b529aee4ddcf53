//! What a host can learn from a server, outside the results that it caches.

use super::hash::{Id, id};
use super::http::message::member;
use super::json::token;
use super::protocol::{CALL_TOOL, Method};
use super::receipt::ListenerState;

/// Something seen on an endpoint's connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's text covers its fields")]
pub enum Evidence<'a> {
    /// The server sent a notification.
    Notification { method: &'a str, uri: Option<&'a str> },
    /// It answered a request with a JSON-RPC error. `params` is JSON text, or empty.
    RpcError { method: &'a str, params: &'a str, code: i32 },
    /// It answered a tool call with `isError`, which is how older servers report a missing tool.
    ToolError,
    /// It gave the client tools, or a page of them, that the catalog may not have.
    FetchedTools,
    /// It refused the endpoint's credential with 401 or 403.
    Unauthorized,
    /// A new connection opened. It may lead to another process than the last one did.
    Connected,
    /// A handshake or a discovery gave a `serverInfo`, whose name and version have this hash.
    ServerInfo(Id),
    /// The listener changed state.
    Listener(ListenerState),
}

impl Evidence<'_> {
    /// What the JSON of a result for `method` shows.
    pub fn of_result(method: &str, result: &[u8]) -> Option<Self> {
        let info = match method {
            CALL_TOOL => return (member(result, "isError") == b"true").then_some(Self::ToolError),
            "initialize" => member(result, "serverInfo"),
            _ if method == Method::Discover.name() => {
                member(member(result, "_meta"), "io.modelcontextprotocol/serverInfo")
            }
            _ => return None,
        };
        let text = |name| token::string(member(info, name));
        let (name, version) = (text("name")?, text("version").unwrap_or_default());
        Some(Self::ServerInfo(id("server", &[name.as_bytes(), version.as_bytes()])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_result_shows() {
        let of = |method, result: &str| Evidence::of_result(method, result.as_bytes());
        let info = of("initialize", r#"{"serverInfo":{"version":"2","name":"s"}}"#);
        let discovery =
            r#"{"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"\u0073","version":"2"}}}"#;
        assert!(info.is_some());
        assert_ne!(info, of("initialize", r#"{"serverInfo":{"version":"3","name":"s"}}"#));
        for (method, result, expected) in [
            ("initialize", "{}", None),
            ("server/discover", discovery, info),
            ("tools/list", discovery, None),
            ("tools/call", r#"{"isError":true}"#, Some(Evidence::ToolError)),
            ("tools/call", r#"{"isError":false,"content":[{"isError":true}]}"#, None),
            ("prompts/get", r#"{"isError":true}"#, None),
        ] {
            assert_eq!(of(method, result), expected, "{method} {result}");
        }
    }
}
