//! One call's transaction, from its first request to the settling of its promise.

use std::cell::Cell;
use std::rc::Rc;

use js_sys::{Array, Error, Function, JSON};
use wasm_bindgen::prelude::*;
use web_sys::{Event, IdbDatabase, IdbObjectStore, IdbRequest, IdbTransaction};

use super::events::{Fallible, REQUEST_ENDS, on_first, outcome};
use super::operations;

#[wasm_bindgen]
extern "C" {
    // web-sys has transaction options only among its unstable APIs.
    type Database;
    #[wasm_bindgen(method, catch)]
    fn transaction(
        this: &Database,
        tables: &JsValue,
        mode: &str,
        options: &JsValue,
    ) -> Fallible<IdbTransaction>;
}

/// Takes a request's result, and may make more.
pub type Step = fn(&Rc<Job>, &JsValue) -> Fallible;

/// A method of the store interface.
#[wasm_bindgen(js_name = IndexedDbOperation)]
#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    /// Takes keys, and gives each one's value, or `undefined` where it is absent or has expired.
    Get,
    /// Takes rows of `{ key, value, ttlMs }`. A view's whole buffer is stored with it.
    Put,
    /// As `Put` for the keys that are absent, and gives what each key then holds.
    Add,
    /// Takes keys, none of them twice.
    Delete,
    /// Takes `[first, last, pattern]`, and removes the keys in that range that match the `RegExp`.
    DeleteMatching,
}

pub struct Call {
    pub operation: Operation,
    pub input: Array,
    pub max_bytes: f64,
    pub resolve: Function,
    pub reject: Function,
}

impl Call {
    pub fn begin(&self, database: &IdbDatabase) -> Fallible<IdbTransaction> {
        let (mode, options) = match self.operation {
            Operation::Get => ("readonly", "{}"),
            Operation::Put | Operation::Add => ("readwrite", r#"{"durability":"relaxed"}"#),
            // On disk before it completes: a power cut may lose a row, but must not bring one back.
            Operation::Delete | Operation::DeleteMatching => {
                ("readwrite", r#"{"durability":"strict"}"#)
            }
        };
        let tables = database.object_store_names();
        database.unchecked_ref::<Database>().transaction(&tables, mode, &JSON::parse(options)?)
    }

    pub fn run(self, transaction: IdbTransaction) {
        let job =
            Rc::new(Job { call: self, transaction, answers: Array::new(), bytes: Cell::new(0.0) });
        let ended = job.clone();
        on_first(&job.transaction, &["complete", "abort"], Box::new(move |it| ended.settle(&it)));
        job.abort_on_error(operations::start(&job));
    }

    pub fn fail(&self, error: &JsValue) {
        let _ = self.reject.call1(&JsValue::UNDEFINED, error);
    }
}

pub struct Job {
    pub call: Call,
    transaction: IdbTransaction,
    /// What the promise resolves to.
    pub answers: Array,
    /// The size of all rows, as this transaction has left them so far.
    pub bytes: Cell<f64>,
}

impl Job {
    pub fn table(&self, name: &str) -> Fallible<IdbObjectStore> {
        self.transaction.object_store(name)
    }

    /// Runs `step` on the request's result. Requests finish in the order that they were made.
    pub fn then(self: &Rc<Self>, request: Fallible<IdbRequest>, step: Step) -> Fallible {
        let request = request?;
        let (job, finished) = (self.clone(), request.clone());
        let resume = move |_| job.abort_on_error(outcome(&finished).and_then(|it| step(&job, &it)));
        on_first(&request, REQUEST_ENDS, Box::new(resume));
        Ok(())
    }

    /// Half a write would leave the ledger wrong.
    fn abort_on_error(&self, outcome: Fallible) {
        if let Err(error) = outcome {
            self.call.fail(&error);
            // This throws if the browser aborted first.
            let _ = self.transaction.abort();
        }
    }

    /// A transaction can abort, over quota for one, after every request has succeeded.
    fn settle(&self, event: &JsValue) {
        // Of the two events, only `abort` bubbles.
        if !event.unchecked_ref::<Event>().bubbles() {
            let _ = self.call.resolve.call1(&JsValue::UNDEFINED, &self.answers);
        } else if let Some(error) = self.transaction.error() {
            self.call.fail(&error);
        } else {
            self.call.fail(&Error::new("The IndexedDB transaction was aborted"));
        }
    }
}
