//! A store on IndexedDB. Keys and values stay on the JavaScript heap: Rust holds only handles.
//!
//! It is written with callbacks, because futures and their executor double its size.

mod connection;
mod events;
mod job;
mod operations;
mod schema;

use std::rc::Rc;

use js_sys::{Array, Function};
use wasm_bindgen::prelude::*;

use connection::Connection;
use job::Call;
pub use job::Operation;

/// One database, with a cap on its size.
#[wasm_bindgen]
pub struct IndexedDb {
    connection: Rc<Connection>,
    max_bytes: f64,
}

#[wasm_bindgen]
impl IndexedDb {
    /// Opens nothing yet: the first call does.
    #[wasm_bindgen(constructor)]
    pub fn new(name: String, max_bytes: f64) -> Self {
        Self { connection: Rc::new(Connection::new(name)), max_bytes }
    }

    /// Runs one transaction, and calls `resolve` with its answers once it has committed.
    pub fn run(&self, operation: Operation, input: Array, resolve: Function, reject: Function) {
        let max_bytes = self.max_bytes;
        self.connection.run(Call { operation, input, max_bytes, resolve, reject });
    }

    /// Closes the connection once its transactions end. A later call opens another.
    pub fn close(&self) {
        self.connection.close();
    }

    /// Whether the browser has ever let this object into the database.
    #[wasm_bindgen(getter, js_name = hasOpened)]
    pub fn has_opened(&self) -> bool {
        self.connection.has_opened()
    }
}
