//! A connection that opens when first needed, and again whenever it has been closed.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use js_sys::futures::JsFuture;
use js_sys::{Date, Function, JSON, Promise};
use wasm_bindgen::prelude::*;
use web_sys::{IdbDatabase, IdbFactory, IdbTransaction, IdbVersionChangeEvent};

use super::request::{Fallible, result_of};
use super::{spawn, tables};

const SCHEMA_VERSION: u32 = 1;
/// Calls share an open that is younger than this. An older one may never settle.
const SHARE_OPEN_MS: f64 = 250.0;

// What web-sys lacks: the factory of any global scope, and transaction options.
#[wasm_bindgen]
extern "C" {
    type Scope;
    #[wasm_bindgen(method, getter, catch, js_name = indexedDB)]
    fn indexed_db(this: &Scope) -> Fallible<IdbFactory>;

    #[wasm_bindgen(extends = IdbDatabase)]
    #[derive(Clone)]
    type Database;
    #[wasm_bindgen(method, catch)]
    fn transaction(
        this: &Database,
        tables: &JsValue,
        mode: &str,
        options: &JsValue,
    ) -> Fallible<IdbTransaction>;
    #[wasm_bindgen(method, getter = close)]
    fn close_method(this: &Database) -> Function;
}

#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
    /// On disk before it completes: a power cut may lose a row, but must not bring one back.
    DurableWrite,
}

#[derive(Clone)]
struct Opening {
    done: Promise,
    since: f64,
}

pub struct Connection {
    name: String,
    database: RefCell<Option<Database>>,
    opening: RefCell<Option<Opening>>,
    has_opened: Cell<bool>,
}

impl Connection {
    pub fn new(name: String) -> Self {
        Self {
            name,
            database: RefCell::default(),
            opening: RefCell::default(),
            has_opened: Cell::new(false),
        }
    }

    pub fn has_opened(&self) -> bool {
        self.has_opened.get()
    }

    pub async fn begin(self: &Rc<Self>, access: Access) -> Fallible<IdbTransaction> {
        let current = self.database.borrow().clone();
        // A connection that was closed underneath us throws here, and is replaced.
        if let Some(Ok(transaction)) = current.map(|database| begin_on(&database, access)) {
            return Ok(transaction);
        }
        let database = JsFuture::from(self.opened()).await?;
        begin_on(database.unchecked_ref(), access)
    }

    /// Lets the calls that wait for an open begin their transactions, then closes.
    pub async fn close(self: Rc<Self>) -> Fallible<JsValue> {
        let opening = self.opening.borrow().clone();
        if let Some(opening) = opening {
            let _ = JsFuture::from(opening.done).await;
        }
        self.keep(None);
        Ok(JsValue::UNDEFINED)
    }

    fn opened(self: &Rc<Self>) -> Promise {
        let now = Date::now();
        let opening = match self.opening.take() {
            Some(opening) if (now - opening.since).abs() < SHARE_OPEN_MS => opening,
            _ => Opening { done: spawn(Box::pin(self.clone().open())), since: now },
        };
        self.opening.replace(Some(opening.clone()));
        opening.done
    }

    async fn open(self: Rc<Self>) -> Fallible<JsValue> {
        let outcome = open_database(&self.name).await;
        self.opening.take();
        let database = outcome?;
        self.has_opened.set(true);
        self.keep(Some(database.clone()));
        Ok(database.into())
    }

    fn keep(&self, database: Option<Database>) {
        if let Some(previous) = self.database.replace(database) {
            previous.close();
        }
    }
}

async fn open_database(name: &str) -> Fallible<Database> {
    let scope: Scope = js_sys::global().unchecked_into();
    let request = scope.indexed_db()?.open_with_u32(name, SCHEMA_VERSION)?;
    let event = JsFuture::from(Promise::new(&mut |settle, _| {
        request.set_onupgradeneeded(Some(&settle));
        request.set_onsuccess(Some(&settle));
        request.set_onerror(Some(&settle));
    }))
    .await?;
    if let Some(error) = request.error()? {
        return Err(error.into());
    }
    let database: Database = request.result()?.unchecked_into();
    // Never stand in the way of a tab that deletes or upgrades the database.
    database.set_onversionchange(Some(&database.close_method().bind0(&database)));
    if event.is_instance_of::<IdbVersionChangeEvent>() {
        tables::create(&database)?;
        result_of(&request).await?;
    }
    Ok(database)
}

fn begin_on(database: &Database, access: Access) -> Fallible<IdbTransaction> {
    let (mode, options) = match access {
        Access::Read => ("readonly", "{}"),
        Access::Write => ("readwrite", r#"{"durability":"relaxed"}"#),
        Access::DurableWrite => ("readwrite", r#"{"durability":"strict"}"#),
    };
    database.transaction(&tables::names(), mode, &JSON::parse(options)?)
}
