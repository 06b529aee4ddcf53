//! The IndexedDB adapter against a real browser's database. The store contract covers what callers
//! see; these tests also look at what is left on disk.

#![cfg(target_arch = "wasm32")]

use js_sys::{Array, JSON, Promise, Reflect, RegExp, Uint8Array};
use mcp_cache::wasm::indexed_db::{IndexedDb, Operation};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};
use web_sys::{DomException, IdbDatabase, IdbRequest, IdbTransaction};

wasm_bindgen_test_configure!(run_in_browser);

const HOUR: f64 = 3_600_000.0;
/// A lifetime that is over by the next millisecond.
const INSTANT: f64 = 1.0;
const TOKEN: u32 = 16;
const RECORD: u32 = 10_000;
/// Room for three records and a few tokens.
const CAP: f64 = 35_000.0;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = indexedDB)]
    fn open(name: &str, version: u32) -> IdbRequest;
    #[wasm_bindgen(js_namespace = indexedDB, js_name = deleteDatabase)]
    fn delete_database(name: &str) -> IdbRequest;
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &JsValue, ms: u32);

    type Database;
    #[wasm_bindgen(method)]
    fn transaction(this: &Database, table: &str) -> IdbTransaction;
}

struct Fixture {
    name: &'static str,
    store: IndexedDb,
}

impl Fixture {
    fn new(name: &'static str, max_bytes: f64) -> Self {
        Self { name, store: IndexedDb::new(name.into(), max_bytes) }
    }

    fn start(&self, operation: Operation, input: Array) -> JsFuture {
        JsFuture::from(Promise::new(&mut |resolve, reject| {
            self.store.run(operation, input.clone(), resolve, reject);
        }))
    }

    async fn put(&self, key: &str, length: u32, ttl_ms: f64) {
        self.start(Operation::Put, Array::of1(&row(key, length, ttl_ms))).await.unwrap();
    }

    async fn holds(&self, key: &str) -> bool {
        let values = self.start(Operation::Get, Array::of1(&key.into())).await.unwrap();
        !Array::from(&values).get(0).is_undefined()
    }

    /// The keys on disk, expired ones too, once the three tables are seen to agree.
    async fn audit(&self) -> Vec<String> {
        let database: Database = finish(open(self.name, 1)).await.unchecked_into();
        let table = |name| database.transaction(name).object_store(name).unwrap();
        let keys = Array::from(&finish(table("values").get_all_keys().unwrap()).await);
        let ledger = Array::from(&finish(table("ledger").get_all().unwrap()).await);
        let total = finish(table("total").get(&0.into()).unwrap()).await;
        database.unchecked_ref::<IdbDatabase>().close();

        let column = |at| ledger.iter().map(move |entry| Array::from(&entry).get(at));
        assert_eq!(keys.to_vec(), column(3).collect::<Vec<_>>());
        assert_eq!(total.as_f64(), column(2).map(|size| size.as_f64()).sum());
        keys.iter().filter_map(|key| key.as_string()).collect()
    }
}

fn row(key: &str, length: u32, ttl_ms: f64) -> JsValue {
    let row = JSON::parse(&format!(r#"{{"key":"{key}","ttlMs":{ttl_ms}}}"#)).unwrap();
    Reflect::set(&row, &"value".into(), &Uint8Array::new_with_length(length)).unwrap();
    row
}

async fn finish(request: IdbRequest) -> JsValue {
    let done = Promise::new(&mut |resolve, reject| {
        request.set_onsuccess(Some(&resolve));
        request.set_onerror(Some(&reject));
    });
    JsFuture::from(done).await.unwrap();
    request.result().unwrap()
}

async fn let_time_pass() {
    JsFuture::from(Promise::new(&mut |resolve, _| set_timeout(&resolve, 5))).await.unwrap();
}

#[wasm_bindgen_test]
async fn opens_at_the_first_call_and_again_after_close() {
    let db = Fixture::new("lazy", CAP);
    let_time_pass().await;
    assert!(!db.store.has_opened());
    db.put("s/o/r1", RECORD, HOUR).await;
    assert!(db.store.has_opened());
    db.store.close();
    assert!(db.holds("s/o/r1").await);
}

#[wasm_bindgen_test]
async fn calls_that_wait_for_the_open_survive_a_close() {
    let db = Fixture::new("closing", CAP);
    let write = |key| db.start(Operation::Put, Array::of1(&row(key, TOKEN, HOUR)));
    let writes = [write("s/o/t1"), write("s/o/t2")];
    db.store.close();
    for write in writes {
        write.await.unwrap();
    }
    assert_eq!(db.audit().await, ["s/o/t1", "s/o/t2"]);
}

#[wasm_bindgen_test]
async fn steps_aside_for_a_delete_and_starts_afresh() {
    let db = Fixture::new("deleted", CAP);
    db.put("s/o/r1", RECORD, HOUR).await;
    finish(delete_database(db.name)).await;
    db.put("s/o/r2", RECORD, HOUR).await;
    assert_eq!(db.audit().await, ["s/o/r2"]);
}

#[wasm_bindgen_test]
async fn leaves_a_newer_schema_alone() {
    let db = Fixture::new("newer", CAP);
    db.put("s/o/r1", RECORD, HOUR).await;
    finish(open(db.name, 2)).await.unchecked_ref::<IdbDatabase>().close();
    let error = db.start(Operation::Get, Array::new()).await.unwrap_err();
    assert_eq!(error.unchecked_ref::<DomException>().name(), "VersionError");
}

#[wasm_bindgen_test]
async fn a_write_sweeps_expired_records_and_tokens() {
    let db = Fixture::new("sweep", CAP);
    let rows = Array::of2(&row("s/o/r1", RECORD, INSTANT), &row("s/o/t1", TOKEN, INSTANT));
    db.start(Operation::Put, rows).await.unwrap();
    let_time_pass().await;
    assert!(!db.holds("s/o/r1").await);
    assert_eq!(db.audit().await, ["s/o/r1", "s/o/t1"]);
    db.put("z/z/r1", RECORD, HOUR).await;
    assert_eq!(db.audit().await, ["z/z/r1"]);
}

#[wasm_bindgen_test]
async fn the_cap_evicts_the_records_that_expire_first_and_spares_tokens() {
    let db = Fixture::new("cap", CAP);
    db.put("s/o/t1", TOKEN, HOUR).await;
    for (key, hours) in [("s/o/r1", 5.0), ("s/o/r2", 3.0), ("s/o/r3", 4.0), ("s/o/r4", 2.0)] {
        db.put(key, RECORD, hours * HOUR).await;
    }
    assert_eq!(db.audit().await, ["s/o/r1", "s/o/r3", "s/o/r4", "s/o/t1"]);
}

#[wasm_bindgen_test]
async fn one_large_row_evicts_many_small_ones() {
    let db = Fixture::new("many", 200_000.0);
    let rows = (0..200).map(|n| row(&format!("s/o/r{n}"), 100, HOUR)).collect();
    db.start(Operation::Put, rows).await.unwrap();
    db.put("s/o/rlarge", 199_400, HOUR).await;
    assert_eq!(db.audit().await, ["s/o/rlarge"]);
}

#[wasm_bindgen_test]
async fn a_row_over_the_cap_removes_only_what_it_replaces() {
    let db = Fixture::new("oversized", CAP);
    db.put("s/o/r1", RECORD, HOUR).await;
    db.put("s/o/r2", RECORD, HOUR).await;
    db.put("s/o/r1", 4 * RECORD, HOUR).await;
    assert_eq!(db.audit().await, ["s/o/r2"]);
}

#[wasm_bindgen_test]
async fn the_books_balance_after_overwrites_and_deletes() {
    let db = Fixture::new("books", CAP);
    let keys = ["a/o/r1", "a/o/r1", "a/o/t1", "a/o/t2", "a/p/r1", "b/o/t1", "c/o/t1"];
    let rows = keys.iter().zip(1..).map(|(key, length)| row(key, length, HOUR)).collect();
    db.start(Operation::Put, rows).await.unwrap();
    db.start(Operation::Delete, Array::of2(&"a/p/r1".into(), &"no/such/key".into())).await.unwrap();
    let search = Array::of3(&"a".into(), &"b~".into(), &RegExp::new("/t", ""));
    db.start(Operation::DeleteMatching, search).await.unwrap();
    assert_eq!(db.audit().await, ["a/o/r1", "c/o/t1"]);
}

#[wasm_bindgen_test]
async fn a_write_that_fails_halfway_changes_nothing() {
    let db = Fixture::new("atomic", CAP);
    db.put("s/o/r1", RECORD, HOUR).await;
    let invalid = row("", TOKEN, HOUR);
    Reflect::set(&invalid, &"key".into(), &JsValue::TRUE).unwrap();
    let rows = Array::of2(&row("s/o/r2", RECORD, HOUR), &invalid);
    let error = db.start(Operation::Put, rows).await.unwrap_err();
    assert_eq!(error.unchecked_ref::<DomException>().name(), "DataError");
    assert_eq!(db.audit().await, ["s/o/r1"]);
}
