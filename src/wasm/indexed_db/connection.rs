//! A connection that opens when first needed, and again whenever it has been closed.

use std::cell::Cell;
use std::rc::Rc;

use js_sys::{Date, Function};
use wasm_bindgen::prelude::*;
use web_sys::{IdbDatabase, IdbOpenDbRequest, IdbVersionChangeEvent};

use super::events::{Fallible, REQUEST_ENDS, on_first, outcome};
use super::job::Call;
use super::schema;

/// Calls share an open that is younger than this. An older one may never settle.
const SHARE_OPEN_MS: f64 = 250.0;

#[wasm_bindgen]
extern "C" {
    // web-sys reaches `indexedDB` only through a window's or a worker's own type.
    #[wasm_bindgen(catch, js_namespace = indexedDB, js_name = open)]
    fn open_database(name: &str, version: u32) -> Fallible<IdbOpenDbRequest>;

    type Closable;
    #[wasm_bindgen(method, getter = close)]
    fn close_method(this: &Closable) -> Function;
}

pub struct Connection {
    name: String,
    database: Cell<Option<IdbDatabase>>,
    /// The latest open that has yet to settle, and when it was asked for.
    opening: Cell<Option<(IdbOpenDbRequest, f64)>>,
    has_opened: Cell<bool>,
}

impl Connection {
    pub fn new(name: String) -> Self {
        Self { name, database: Cell::new(None), opening: Cell::new(None), has_opened: false.into() }
    }

    pub fn has_opened(&self) -> bool {
        self.has_opened.get()
    }

    pub fn run(self: &Rc<Self>, call: Call) {
        if let Some(database) = self.database.take() {
            // A connection that was closed underneath us throws here, and is replaced.
            if let Ok(transaction) = call.begin(&database) {
                self.keep(Some(database));
                return call.run(transaction);
            }
            database.close();
        }
        match self.open() {
            Err(error) => call.fail(&error),
            Ok(request) => {
                let opened = request.clone();
                let resume =
                    move |_| match outcome(&opened).and_then(|it| call.begin(it.unchecked_ref())) {
                        Ok(transaction) => call.run(transaction),
                        Err(error) => call.fail(&error),
                    };
                on_first(&request, REQUEST_ENDS, Box::new(resume));
            }
        }
    }

    pub fn close(self: &Rc<Self>) {
        self.keep(None);
        if let Some((request, _)) = self.opening.take() {
            // By then, the calls that wait for this open have begun their transactions.
            let this = self.clone();
            on_first(&request, REQUEST_ENDS, Box::new(move |_| this.keep(None)));
        }
    }

    fn open(self: &Rc<Self>) -> Fallible<IdbOpenDbRequest> {
        let now = Date::now();
        let (request, since) = match self.opening.take() {
            Some((request, since)) if (now - since).abs() < SHARE_OPEN_MS => (request, since),
            _ => (self.request_open()?, now),
        };
        self.opening.set(Some((request.clone(), since)));
        Ok(request)
    }

    fn request_open(self: &Rc<Self>) -> Fallible<IdbOpenDbRequest> {
        let request = open_database(&self.name, schema::VERSION)?;
        let opened = request.clone();
        let upgrade = move |event: JsValue| {
            if event.is_instance_of::<IdbVersionChangeEvent>() {
                // If this fails the tables are missing, and every call says so.
                let _ = outcome(&opened).and_then(|it| schema::create(it.unchecked_ref()));
            }
        };
        on_first(&request, &["upgradeneeded", "success", "error"], Box::new(upgrade));
        let (this, opened) = (self.clone(), request.clone());
        on_first(&request, REQUEST_ENDS, Box::new(move |_| this.adopt(&opened)));
        Ok(request)
    }

    fn adopt(&self, request: &IdbOpenDbRequest) {
        self.opening.set(None);
        let Ok(database) = outcome(request) else { return };
        // Never stand in the way of a tab that deletes or upgrades the database.
        let close = database.unchecked_ref::<Closable>().close_method().bind0(&database);
        let database: IdbDatabase = database.unchecked_into();
        database.set_onversionchange(Some(&close));
        self.has_opened.set(true);
        self.keep(Some(database));
    }

    fn keep(&self, database: Option<IdbDatabase>) {
        if let Some(previous) = self.database.replace(database) {
            previous.close();
        }
    }
}
