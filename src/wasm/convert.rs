//! Values on their way across the boundary.

use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use strum::VariantArray;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "Effect[]")]
    pub type Effects;
    #[wasm_bindgen(typescript_type = "Mode")]
    pub type JsMode;
    #[wasm_bindgen(typescript_type = "Shape")]
    pub type JsShape;
    #[wasm_bindgen(typescript_type = "Reason")]
    pub type JsReason;
    #[wasm_bindgen(typescript_type = "ListenerState")]
    pub type JsListenerState;
    #[wasm_bindgen(typescript_type = "readonly string[]")]
    pub type JsStrings;
}

/// A plain JavaScript value.
pub fn to_js<T: Serialize + ?Sized>(value: &T) -> JsValue {
    const PLAIN: Serializer = Serializer::new().serialize_maps_as_objects(true);
    value.serialize(&PLAIN).unwrap_or_default()
}

/// The variant that serialises as `name`. Deriving `Deserialize` would add float formatting, a
/// tenth of the wasm, for error messages alone.
pub fn variant<T: VariantArray + Serialize + Copy>(name: &JsValue) -> Option<T> {
    T::VARIANTS.iter().copied().find(|variant| to_js(variant) == *name)
}

/// The strings of an array, if it is one and holds nothing else.
pub fn strings(value: &JsValue) -> Option<Vec<String>> {
    let array: &js_sys::Array = value.dyn_ref()?;
    array.iter().map(|item| item.as_string()).collect()
}
