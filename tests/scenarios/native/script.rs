//! Reads event scripts. It needs only serde, so a fuzz target can include it by path.

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

/// JSON that reaches the engine as the script spells it.
pub type Text = Box<RawValue>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    #[serde(default)]
    pub name: String,
    #[serde(default, rename = "note")]
    _note: Value,
    #[serde(default)]
    pub options: Options,
    #[serde(default = "only_main", deserialize_with = "in_order")]
    pub endpoints: Vec<(String, Endpoint)>,
    pub steps: Vec<Step>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Options {
    pub store: bool,
    pub salt: Option<String>,
    pub max_ttl_ms: Option<f64>,
    pub max_bytes: Option<usize>,
    pub max_partitions: Option<usize>,
    pub limits: Limits,
    pub recheck_ms: Option<f64>,
    pub store_timeout_ms: Option<f64>,
    pub takeover_ms: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    pub pages: Option<usize>,
    pub items: Option<usize>,
    pub bytes: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Endpoint {
    pub cache: Option<String>,
    pub namespace: Option<String>,
    pub partition: Option<String>,
    pub credential: Option<String>,
    pub context: Option<Value>,
    pub share_public: Value,
    pub fallback_ttl_ms: f64,
    pub dropped_ttl_ms: Option<f64>,
    pub keep_stale_ms: f64,
    pub verify: bool,
    pub digest_fields: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Step {
    pub request: Option<String>,
    pub list: Option<String>,
    pub catalog: bool,
    pub call_tool: Option<Value>,
    pub peek: bool,
    pub abort: Option<String>,
    pub notify: Option<String>,
    pub listener: Option<String>,
    #[serde(deserialize_with = "present")]
    pub credential: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    pub rotate: Option<Option<String>>,
    pub clear: Option<Value>,
    pub invalidate: Option<Value>,
    pub reload: bool,
    pub store: Option<String>,
    pub advance: Option<f64>,
    pub shift_wall: f64,

    pub by: Option<String>,
    #[serde(rename = "as")]
    pub name: Option<String>,
    pub params: Option<Value>,
    pub mode: Option<String>,
    pub plan: Option<String>,
    pub per_tool: bool,
    pub repeat: Option<u16>,

    #[serde(deserialize_with = "present")]
    pub reply: Option<Text>,
    pub pages: Vec<Text>,
    pub fail: Option<Value>,
    pub to: Option<usize>,

    pub expect: Option<Text>,
    #[serde(rename = "note")]
    _note: Value,
}

/// Tells a field that is `null` from one that is absent.
fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

fn only_main() -> Vec<(String, Endpoint)> {
    vec![("main".into(), Endpoint::default())]
}

fn in_order<'de, D: Deserializer<'de>>(field: D) -> Result<Vec<(String, Endpoint)>, D::Error> {
    let read = |(name, value)| serde_json::from_value(value).map(|endpoint| (name, endpoint));
    let endpoints: Result<_, _> = Map::deserialize(field)?.into_iter().map(read).collect();
    endpoints.map_err(serde::de::Error::custom)
}

/// Reads one script, or an array of them. An error has its line and column.
pub fn parse(text: &str) -> serde_json::Result<Vec<Script>> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim_start().starts_with('[') {
        serde_json::from_str(text)
    } else {
        serde_json::from_str(text).map(|script| vec![script])
    }
}

/// For comparing. A Rust string cannot hold a lone surrogate, so its escape is read as plain text.
pub fn value_of(text: &RawValue) -> Value {
    serde_json::from_str(text.get())
        .or_else(|_| serde_json::from_str(&text.get().replace(r"\ud", r"\\ud")))
        .unwrap_or_default()
}

/// The text that `JSON.stringify` would give, where the script's own is not needed to stay exact.
pub fn compact(text: &RawValue) -> String {
    serde_json::from_str::<Value>(text.get()).map_or(text.get().into(), |value| value.to_string())
}
