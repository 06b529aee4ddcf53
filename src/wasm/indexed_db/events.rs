//! Listening to IndexedDB.

use std::cell::Cell;

use js_sys::Function;
use wasm_bindgen::prelude::*;
use web_sys::{EventTarget, IdbRequest};

pub type Fallible<T = ()> = Result<T, JsValue>;

/// The ways in which a request ends.
pub const REQUEST_ENDS: &[&str] = &["success", "error"];

/// Calls `handler` at the first of `events`. One must come, since that frees what it holds.
pub fn on_first(target: &EventTarget, events: &[&str], handler: Box<dyn FnOnce(JsValue)>) {
    let handler = Cell::new(Some(handler));
    let listener = Closure::<dyn Fn(JsValue)>::new(move |event| {
        if let Some(handler) = handler.take() {
            handler(event);
        }
    });
    let listener: Function = listener.into_js_value().unchecked_into();
    for event in events {
        let _ = target.add_event_listener_with_callback(event, &listener);
    }
}

/// A finished request's result, or its `DOMException`.
pub fn outcome(request: &IdbRequest) -> Fallible<JsValue> {
    match request.error()? {
        Some(error) => Err(error.into()),
        None => request.result(),
    }
}
