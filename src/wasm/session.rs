//! Bindings for [`crate::session`].

use js_sys::Array;
use strum::VariantArray;
use wasm_bindgen::prelude::*;

use super::convert::{JsStrings, strings, to_js};
use super::http::texts;
use crate::rules::digest::{self, Hasher};
use crate::rules::json::Reader;
use crate::session::evidence::{AUTH_STATUSES, Health};
use crate::session::identity::{self, Access, Role, Sender};
use crate::session::listener::{self, Listener, Stream, StreamEvent};
use crate::session::plan::{PlanEvent, PlanState};
use crate::session::{cursors, share, tool_headers};

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
export type HeaderRole = "credential" | "session" | "proof" | "neutral" | "context";
export type Access = "use" | "server-ttl-only" | "refresh" | "other-partition";"#;

/// See [`Role::of`].
#[wasm_bindgen(js_name = headerRole, unchecked_return_type = "HeaderRole")]
pub fn header_role(name: &str) -> JsValue {
    JsValue::from_str(match Role::of(name) {
        Role::Credential => "credential",
        Role::Session => "session",
        Role::Proof => "proof",
        Role::Neutral => "neutral",
        Role::Context => "context",
    })
}

/// See [`identity::is_same_in_every_session`].
#[wasm_bindgen(js_name = isSameInEverySession)]
pub fn is_same_in_every_session(method: &str) -> bool {
    identity::is_same_in_every_session(method)
}

/// See [`Sender::access`].
#[wasm_bindgen(js_name = accessOf, unchecked_return_type = "Access")]
pub fn access_of(foreign: bool, session_lost: bool, has_proof: bool, fenced: bool) -> JsValue {
    JsValue::from_str(match (Sender { foreign, session_lost, has_proof, fenced }).access() {
        Access::Use => "use",
        Access::ServerTtlOnly => "server-ttl-only",
        Access::Refresh => "refresh",
        Access::OtherPartition => "other-partition",
    })
}

/// See [`Listener::step`]. `state` has the listener's two fields and then the stream, and starts as
/// zeros.
#[wasm_bindgen(js_name = stepListener, unchecked_return_type = "ListenerState[]")]
pub fn step_listener(state: &mut [u32], event: StreamEvent) -> Array {
    let reports = Array::new();
    if let [open, dropped, phase] = state {
        let mut listener = Listener { open: *open, dropped: *dropped != 0 };
        let mut stream = Stream::VARIANTS.get(*phase as usize).copied().unwrap_or_default();
        for report in listener.step(&mut stream, event) {
            reports.push(&to_js(report));
        }
        (*open, *dropped, *phase) = (listener.open, listener.dropped.into(), stream as u32);
    }
    reports
}

/// See [`listener::reopen_after`].
#[wasm_bindgen(js_name = reopenAfter)]
pub fn reopen_after(last: f64, lasted: f64) -> f64 {
    listener::reopen_after(last, lasted)
}

/// See [`listener::honours`].
#[wasm_bindgen]
pub fn honours(asked: &str, granted: &str) -> bool {
    listener::honours(asked.as_bytes(), granted.as_bytes())
}

/// Whether `status` is one of [`AUTH_STATUSES`].
#[wasm_bindgen(js_name = isAuthStatus)]
pub fn is_auth_status(status: u16) -> bool {
    AUTH_STATUSES.contains(&status)
}

/// See [`Health::after`].
#[wasm_bindgen(js_name = healthAfter)]
pub fn health_after(health: Health, status: u16) -> Health {
    health.after(status)
}

/// See [`cursors::after_page`].
#[wasm_bindgen(js_name = afterPage)]
pub fn after_page(links: &[u8], method: &str, cursor: &str, result: &[u8]) -> Option<Vec<u8>> {
    cursors::after_page(links, method, cursor.as_bytes(), result)
}

/// See [`share::is_question`].
#[wasm_bindgen(js_name = isQuestion)]
pub fn is_question(method: &str) -> bool {
    share::is_question(method)
}

/// See [`share::forbids_reuse`].
#[wasm_bindgen(js_name = forbidsReuse)]
pub fn forbids_reuse(vary: &str) -> bool {
    share::forbids_reuse(vary)
}

/// See [`PlanState::after`].
#[wasm_bindgen(js_name = planAfter)]
pub fn plan_after(state: PlanState, event: PlanEvent) -> PlanState {
    state.after(event)
}

/// The digest of one tool, from what `JSON.stringify` makes of it. Empty if it nests too deep.
#[wasm_bindgen(js_name = toolDigest)]
pub fn tool_digest(tool: &str, fields: Option<JsStrings>) -> String {
    let fields = fields.and_then(|fields| strings(&fields));
    let item = Hasher::new("name", fields.as_deref()).item(&mut Reader::new(tool.as_bytes()));
    item.map(|item| digest::display(&item.hash)).unwrap_or_default()
}

/// See [`tool_headers::of`]. Only the headers that are sent are given.
#[wasm_bindgen(js_name = paramHeaders, unchecked_return_type = "[string, string][] | undefined")]
pub fn param_headers(schema: &str, values: &str) -> Option<Array> {
    let sent = Array::new();
    for (name, value) in &tool_headers::of(schema.as_bytes(), values.as_bytes()).ok()? {
        if let Some(value) = value {
            sent.push(&texts(&[name.as_bytes(), value.as_bytes()]));
        }
    }
    Some(sent)
}
