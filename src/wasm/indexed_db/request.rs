//! IndexedDB's events as futures.
//!
//! A future wakes in a microtask of the event that settled it, while the transaction is still
//! active, so it can go on to make more requests.

use js_sys::futures::JsFuture;
use js_sys::{Array, Error, Promise};
use wasm_bindgen::prelude::*;
use web_sys::{Event, IdbObjectStore, IdbRequest, IdbTransaction};

pub type Fallible<T> = Result<T, JsValue>;

/// The request's result, or its `DOMException`.
pub async fn result_of(request: &IdbRequest) -> Fallible<JsValue> {
    JsFuture::from(Promise::new(&mut |settle, _| {
        request.set_onsuccess(Some(&settle));
        request.set_onerror(Some(&settle));
    }))
    .await?;
    match request.error()? {
        Some(error) => Err(error.into()),
        None => request.result(),
    }
}

/// What `table` holds under each key, in one round trip.
pub async fn get_each(table: &IdbObjectStore, keys: &Array) -> Fallible<Array> {
    let results = Array::new();
    for key in keys.iter() {
        results.push(table.get(&key)?.as_ref());
    }
    if results.length() > 0 {
        // Requests finish in order, and one that fails aborts those after it.
        result_of(results.at(-1).unchecked_ref()).await?;
    }
    for index in 0..results.length() {
        let request: IdbRequest = results.get(index).unchecked_into();
        results.set(index, request.result()?);
    }
    Ok(results)
}

/// Resolves to the event that ends the transaction. Call it before the first `await`.
pub fn end_of(transaction: &IdbTransaction) -> Promise {
    Promise::new(&mut |settle, _| {
        transaction.set_oncomplete(Some(&settle));
        transaction.set_onabort(Some(&settle));
    })
}

/// Fails if the transaction aborted, as it can over quota after every request has succeeded.
pub async fn committed(transaction: &IdbTransaction, end: Promise) -> Fallible<()> {
    let event: Event = JsFuture::from(end).await?.unchecked_into();
    // Of the two events, only `abort` bubbles.
    if !event.bubbles() {
        return Ok(());
    }
    Err(match transaction.error() {
        Some(error) => error.into(),
        None => Error::new("The IndexedDB transaction was aborted").into(),
    })
}
