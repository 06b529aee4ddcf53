//! The envelope of a JSON-RPC message, as it arrives over HTTP.

use mcp_cache::rules::http::message::Message;
use mcp_cache::rules::http::request::{Mirrors, Plan};
use mcp_cache::rules::json::token;

use super::value_of;

pub fn check(text: &[u8]) {
    let message = Message::read(text);
    if let Message::Request { method, params, .. } = message {
        Plan::of(&token::string(method).expect("a method is a string"), params, Mirrors::default());
    }
    let Some(value) = value_of(text) else { return };
    let agrees = |name: &str, part: &[u8]| assert_eq!(value_of(part).as_ref(), value.get(name));
    match message {
        Message::Request { id, method, params } => {
            agrees("id", id);
            agrees("method", method);
            agrees("params", params);
        }
        Message::Notification { method } => {
            agrees("id", b"");
            agrees("method", method);
        }
        Message::Result { id, result } => {
            agrees("id", id);
            agrees("result", result);
            agrees("error", b"");
        }
        Message::Error { id, error, code } => {
            agrees("id", id);
            agrees("error", error);
            let exact =
                value["error"]["code"].as_i64().filter(|code| code.unsigned_abs() < 1 << 31);
            assert!(exact.is_none_or(|exact| exact == i64::from(code)));
        }
        Message::Batch => assert!(value.is_array()),
        Message::Invalid => assert!(!value.is_array()),
        Message::Unreadable => panic!("serde_json reads it"),
    }
}
