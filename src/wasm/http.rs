//! Bindings for [`crate::rules::http`].

use js_sys::Array;
use serde::Serialize;
use tsify::Tsify;
use wasm_bindgen::prelude::*;

use super::convert::{to_js, variant};
use crate::rules::http::headers;
use crate::rules::http::message::{Message, same_id};
use crate::rules::http::request::{self, Mirrors, Plan, Route};
use crate::rules::http::status;
use crate::rules::json::{Reader, token};
use crate::rules::reason::Disposition;
use crate::session::share::is_question;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
export type ClientMessage = RpcRequest | "notification" | "other" | "invalid" | "unreadable";
export type ServerMessage = [
  kind: "result" | "error" | "notification" | "ping" | "batch" | "other",
  start: number,
  end: number,
  code: number,
];"#;

/// A client's JSON-RPC request. All but `kind` and `method` are JSON text, or empty.
#[derive(Serialize, Tsify)]
struct RpcRequest<'a> {
    kind: Route,
    id: &'a str,
    method: &'a str,
    /// Of a request that the cache may answer.
    params: &'a str,
    /// The `capabilities` of an `initialize`, or the `_meta` of a modern request.
    client: &'a str,
    /// The `cursor` of a list, the `name` of a call, or the filter of a listen.
    subject: &'a str,
}

/// Reads a request body, with the headers that mirror it.
#[wasm_bindgen(js_name = readClientMessage, unchecked_return_type = "ClientMessage")]
pub fn read_client_message(body: &[u8], version: &str, method: &str, name: &str) -> JsValue {
    let headers = Mirrors { version, method, name };
    // Two bodies that are not UTF-8 could decode to the same key.
    let message = str::from_utf8(body).map_or(Message::Unreadable, |_| Message::read(body));
    JsValue::from_str(match message {
        Message::Request { id, method, params } => {
            let method = &token::string(method).unwrap_or_default();
            let Plan { route: kind, client, subject } = Plan::of(method, params, headers);
            let params = text(if kind == Route::Cache { params } else { &[] });
            let (id, client, subject) = (text(id), text(client), text(subject));
            return to_js(&RpcRequest { kind, id, method, params, client, subject });
        }
        Message::Notification { .. } => "notification",
        Message::Result { .. } | Message::Error { .. } | Message::Batch => "other",
        Message::Invalid => "invalid",
        Message::Unreadable => "unreadable",
    })
}

/// Reads what a server sent in answer to the request `asked`. The offsets are those of its `result`
/// or `error`.
#[wasm_bindgen(js_name = readServerMessage, unchecked_return_type = "ServerMessage")]
pub fn read_server_message(text: &[u8], asked: &str) -> Array {
    let answers = |id| same_id(id, asked.as_bytes());
    let (kind, part, code) = match Message::read(text) {
        Message::Result { id, result } if answers(id) => ("result", result, 0),
        // A server that refuses a request by its headers may never have read the id.
        Message::Error { id, error, code } if matches!(id, [] | [b'n', ..]) || answers(id) => {
            ("error", error, code)
        }
        Message::Notification { .. } => ("notification", text, 0),
        Message::Request { method, .. }
            if !is_question(&token::string(method).unwrap_or_default()) =>
        {
            ("ping", text, 0)
        }
        Message::Batch => ("batch", text, 0),
        _ => ("other", text, 0),
    };
    let (start, end) = Reader::new(text).span_of(part);
    let message = texts(&[kind.as_bytes()]);
    for number in [start as i32, end as i32, code] {
        message.push(&number.into());
    }
    message
}

/// See [`headers::reaches_server`].
#[wasm_bindgen(js_name = reachesServer)]
pub fn reaches_server(name: &str) -> bool {
    headers::reaches_server(name)
}

/// See [`headers::reaches_client`].
#[wasm_bindgen(js_name = reachesClient)]
pub fn reaches_client(name: &str) -> bool {
    headers::reaches_client(name)
}

/// See [`headers::mode`].
#[wasm_bindgen(js_name = requestMode, unchecked_return_type = "Mode")]
pub fn request_mode(cache_control: &str, cache: &str) -> JsValue {
    headers::mode(cache_control, cache).into()
}

/// See [`headers::encode`].
#[wasm_bindgen(js_name = encodeHeaderValue)]
pub fn encode_header_value(value: &str) -> String {
    headers::encode(value)
}

/// See [`request::named_by`].
#[wasm_bindgen(js_name = namedBy, unchecked_return_type = "string | undefined")]
pub fn named_by(method: &str) -> JsValue {
    request::named_by(method).map(JsValue::from_str).unwrap_or_default()
}

/// See [`status::forwarded`].
#[wasm_bindgen(js_name = forwardedStatus)]
pub fn forwarded_status(asked: bool, disposition: &JsValue, reason: &JsValue) -> String {
    let named = [Disposition::Stored, Disposition::Joined, Disposition::Passed];
    let disposition = named.into_iter().find(|known| to_js(known) == *disposition);
    status::forwarded(asked, disposition.unwrap_or(Disposition::NotStored), variant(reason))
}

pub(super) fn texts(parts: &[&[u8]]) -> Array {
    let array = Array::new();
    for part in parts {
        array.push(&text(part).into());
    }
    array
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_default()
}
