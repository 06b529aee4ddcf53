//! Bindings for [`crate::rules::hints`].

use js_sys::{Object, Reflect};
use wasm_bindgen::prelude::*;

use crate::rules::hints::{self, Hint, Sources};
use crate::rules::protocol::{Method, Scope};

/// Sets or removes the hints of `result`, in place.
#[wasm_bindgen(js_name = applyHints)]
pub fn apply_hints(
    method: &str,
    result: &Object,
    definition: &Object,
    policy: &Object,
    legacy: bool,
) {
    let Some(method) = Method::named(method) else { return };
    let sources = Sources {
        result: hint_of(result),
        definition: hint_of(definition),
        method: hint_of(&get(policy, hints::option_for(method))),
        default: hint_of(policy),
    };
    let complete = get(result, "resultType").as_string().is_none_or(|kind| kind == "complete");
    let (ttl, scope) = sources.resolve(method);
    for (field, value) in [("ttlMs", ttl.into()), ("cacheScope", scope.into())] {
        let _ = if complete && !legacy {
            Reflect::set(result, &field.into(), &value)
        } else {
            Reflect::delete_property(result, &field.into())
        };
    }
}

/// See [`hints::is_unhinted`].
#[wasm_bindgen(js_name = isUnhinted)]
pub fn is_unhinted(result: &[u8]) -> bool {
    hints::is_unhinted(result)
}

#[inline(never)]
fn get(object: &JsValue, name: &str) -> JsValue {
    if !object.is_object() {
        return JsValue::UNDEFINED;
    }
    Reflect::get(object, &name.into()).unwrap_or_default()
}

#[inline(never)]
fn hint_of(source: &JsValue) -> Hint {
    let (ttl, scope) = (get(source, "ttlMs"), get(source, "cacheScope"));
    Hint {
        ttl: (!ttl.is_undefined()).then(|| ttl.as_f64().unwrap_or(f64::NAN)),
        scope: (!scope.is_undefined()).then(|| match scope.as_string().as_deref() {
            Some("public") => Scope::Public,
            Some("private") => Scope::Private,
            _ => Scope::Invalid,
        }),
    }
}
