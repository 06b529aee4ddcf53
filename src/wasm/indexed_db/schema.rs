//! How rows are laid out.
//!
//! | Table    | Key           | Value                                              |
//! |----------|---------------|----------------------------------------------------|
//! | `values` | the row's key | `[expires, bytes]`                                 |
//! | `ledger` | the row's key | `[rank, expires, size, key]`, indexed by all of it |
//! | `total`  | `0`           | the sum of the ledger's sizes                      |
//!
//! Sweeping, evicting and deleting read only the ledger, never a value.

use js_sys::Array;
use wasm_bindgen::prelude::*;
use web_sys::IdbDatabase;

use super::events::Fallible;

pub const VERSION: u32 = 1;
pub const VALUES: &str = "values";
pub const LEDGER: &str = "ledger";
pub const TOTAL: &str = "total";
pub const EVICTION_ORDER: &str = "eviction-order";

pub fn create(database: &IdbDatabase) -> Fallible {
    database.create_object_store(VALUES)?;
    database.create_object_store(TOTAL)?;
    // The empty key path indexes each entry by itself.
    database.create_object_store(LEDGER)?.create_index_with_str(EVICTION_ORDER, "")?;
    Ok(())
}

/// One row's line in the ledger.
pub struct Entry(Array);

impl Entry {
    pub fn at(entries: &Array, index: u32) -> Self {
        Self(entries.get(index).unchecked_into())
    }

    pub fn size(&self) -> f64 {
        number(&self.0.get(2))
    }

    pub fn key(&self) -> JsValue {
        self.0.get(3)
    }
}

pub fn number(value: &JsValue) -> f64 {
    value.as_f64().unwrap_or(0.0)
}
