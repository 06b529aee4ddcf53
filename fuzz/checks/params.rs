//! A request's params, and the key that they make.

use mcp_cache::rules::json::Canonical;
use mcp_cache::rules::params::Params;
use serde_json::{Value, json};

use super::value_of;

/// Listed again, so that a change to the rules' own list shows.
const NEUTRAL_META: [&str; 6] = [
    "progressToken",
    "traceparent",
    "tracestate",
    "baggage",
    "io.modelcontextprotocol/logLevel",
    "io.modelcontextprotocol/clientInfo",
];

pub fn check(text: &[u8]) {
    let mut key = Canonical::default();
    let params = Params::read(text, &mut key);
    let Some(value) = value_of(text).filter(|_| params.exact) else { return };
    let Value::Object(mut members) = value else { panic!("only an object can be keyed") };

    // A zero byte parts the params from the cursor in a key.
    assert!(!key.out.contains(&0) && !params.cursor.unwrap_or_default().contains(&0));
    assert_eq!(params.uri.and_then(value_of).as_ref(), members.get("uri"));
    assert_eq!(
        params.carries_input,
        ["inputResponses", "requestState"].iter().any(|name| members.contains_key(*name))
    );
    let has_cursor = members.get("cursor").is_some_and(|cursor| !cursor.is_null());
    assert_eq!(
        params.cursor.and_then(value_of),
        has_cursor.then(|| members.remove("cursor")).flatten()
    );

    if let Some(Value::Object(meta)) = members.get_mut("_meta") {
        meta.retain(|name, _| !NEUTRAL_META.contains(&name.as_str()));
        if meta.is_empty() {
            members.remove("_meta");
        }
    }
    let keyed = if key.out.is_empty() { Some(json!({})) } else { value_of(&key.out) };
    assert_eq!(keyed, Some(Value::Object(members)));
}
