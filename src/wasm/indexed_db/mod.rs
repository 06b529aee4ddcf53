//! A store on IndexedDB. Keys and values stay on the JavaScript heap: Rust holds only handles.

mod connection;
mod request;
mod tables;

use std::pin::Pin;
use std::rc::Rc;

use js_sys::futures::future_to_promise;
use js_sys::{Array, JsString, Promise, RegExp, Uint8Array};
use wasm_bindgen::prelude::*;

use connection::{Access, Connection};
use request::Fallible;
use tables::Tables;

#[wasm_bindgen]
extern "C" {
    /// The `Row` of the store interface.
    type Row;
    #[wasm_bindgen(method, getter)]
    fn key(this: &Row) -> JsString;
    #[wasm_bindgen(method, getter)]
    fn value(this: &Row) -> Uint8Array;
    #[wasm_bindgen(method, getter, js_name = ttlMs)]
    fn ttl_ms(this: &Row) -> f64;

    /// An array of keys.
    #[wasm_bindgen(extends = Array, typescript_type = "readonly string[]")]
    pub type Keys;
    /// An array of rows.
    #[wasm_bindgen(
        extends = Array,
        typescript_type = "readonly { key: string; value: Uint8Array; ttlMs: number }[]"
    )]
    pub type Rows;
}

enum Operation {
    Get(Keys),
    Put(Rows),
    Add(Rows),
    Delete(Keys),
    DeleteMatching { start: JsString, pattern: RegExp },
}

/// One database. Each call is one transaction, and settles when that transaction does.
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
        let connection = Rc::new(Connection::new(name));
        Self { connection, max_bytes }
    }

    /// The value of each key, or `undefined` where it is absent or has expired.
    #[wasm_bindgen(unchecked_return_type = "Promise<(Uint8Array | undefined)[]>")]
    pub fn get(&self, keys: Keys) -> Promise {
        self.start(Operation::Get(keys))
    }

    /// Writes each row over whatever its key holds.
    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn put(&self, rows: Rows) -> Promise {
        self.start(Operation::Put(rows))
    }

    /// Writes each row whose key is absent, and gives what each key then holds.
    #[wasm_bindgen(unchecked_return_type = "Promise<Uint8Array[]>")]
    pub fn add(&self, rows: Rows) -> Promise {
        self.start(Operation::Add(rows))
    }

    /// Removes each key.
    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn delete(&self, keys: Keys) -> Promise {
        self.start(Operation::Delete(keys))
    }

    /// Removes the keys that begin with `start` and match `pattern`.
    #[wasm_bindgen(js_name = deleteMatching, unchecked_return_type = "Promise<void>")]
    pub fn delete_matching(&self, start: JsString, pattern: RegExp) -> Promise {
        self.start(Operation::DeleteMatching { start, pattern })
    }

    /// Closes the connection once its transactions end. A later call opens another.
    pub fn close(&self) {
        let _ = spawn(Box::pin(self.connection.clone().close()));
    }

    /// Whether the browser has ever let this object into the database.
    #[wasm_bindgen(getter, js_name = hasOpened)]
    pub fn has_opened(&self) -> bool {
        self.connection.has_opened()
    }

    fn start(&self, operation: Operation) -> Promise {
        spawn(Box::pin(transact(self.connection.clone(), self.max_bytes, operation)))
    }
}

/// Takes a boxed future so that the wasm holds one copy of the promise glue.
fn spawn(future: Pin<Box<dyn Future<Output = Fallible<JsValue>>>>) -> Promise {
    future_to_promise(future)
}

async fn transact(
    connection: Rc<Connection>,
    max_bytes: f64,
    operation: Operation,
) -> Fallible<JsValue> {
    let access = match operation {
        Operation::Get(_) => Access::Read,
        Operation::Put(_) | Operation::Add(_) => Access::Write,
        Operation::Delete(_) | Operation::DeleteMatching { .. } => Access::DurableWrite,
    };
    let transaction = connection.begin(access).await?;
    let ended = request::end_of(&transaction);
    let outcome = perform(Tables::of(&transaction, max_bytes)?, operation).await;
    if outcome.is_err() {
        // Half a write would leave the ledger wrong. This throws if the browser aborted first.
        let _ = transaction.abort();
    }
    let committed = request::committed(&transaction, ended).await;
    outcome.and_then(|value| committed.map(|()| value))
}

async fn perform(mut tables: Tables, operation: Operation) -> Fallible<JsValue> {
    if let Operation::Get(keys) = &operation {
        return Ok(tables.read(keys).await?.into());
    }
    tables.load_total().await?;
    let mut result = JsValue::UNDEFINED;
    match &operation {
        Operation::Get(_) => {}
        Operation::Put(rows) => tables.write(rows).await?,
        Operation::Add(rows) => result = tables.add(rows).await?.into(),
        Operation::Delete(keys) => tables.remove(keys).await?,
        Operation::DeleteMatching { start, pattern } => {
            tables.remove_matching(start, pattern).await?;
        }
    }
    tables.save_total()?;
    Ok(result)
}
