//! An endpoint as JavaScript holds it.

use std::rc::Rc;

use wasm_bindgen::prelude::*;

use super::options::read_settings;
use crate::engine::Endpoint;

/// An [`Endpoint`].
#[wasm_bindgen]
pub struct Handle(pub(super) Rc<Endpoint>);

#[wasm_bindgen]
impl Handle {
    #[wasm_bindgen(constructor)]
    pub fn new(
        namespace: &str,
        partition: &str,
        settings: &js_sys::Object,
    ) -> Result<Self, String> {
        Ok(Self(Rc::new(Endpoint::new(namespace, partition, read_settings(settings)?))))
    }

    pub fn identify(&self, credential: &str, context: &str) {
        self.0.identify(credential, context);
    }
}
