//! The schema, and what each operation does inside its transaction.
//!
//! | Table    | Key           | Value                                              |
//! |----------|---------------|----------------------------------------------------|
//! | `values` | the row's key | `[expires, bytes]`                                 |
//! | `ledger` | the row's key | `[rank, expires, size, key]`, indexed by all of it |
//! | `total`  | `0`           | the sum of the ledger's sizes                      |
//!
//! Sweeping, evicting and deleting read only the ledger, never a value.

use js_sys::{Array, Date, JsString, RegExp, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{IdbDatabase, IdbKeyRange, IdbObjectStore, IdbTransaction};

use super::Row;
use super::request::{Fallible, get_each, result_of};

const VALUES: &str = "values";
const LEDGER: &str = "ledger";
const TOTAL: &str = "total";
const EVICTION_ORDER: &str = "eviction-order";

/// Roughly what a row takes beside its value: its key four times over, and the bookkeeping.
const ROW_OVERHEAD: f64 = 512.0;
/// Rows this small are tokens. They go last, since each one lost takes many records with it.
const SMALL_ROW: u32 = 32;
const RANK_LARGE: f64 = 0.0;
const RANK_SMALL: f64 = 1.0;
/// How many ledger entries one step of a sweep or an eviction reads.
const BATCH: u32 = 64;

pub fn names() -> Array {
    Array::of3(&VALUES.into(), &LEDGER.into(), &TOTAL.into())
}

pub fn create(database: &IdbDatabase) -> Fallible<()> {
    database.create_object_store(VALUES)?;
    database.create_object_store(TOTAL)?;
    // The empty key path indexes each entry by itself.
    let ledger = database.create_object_store(LEDGER)?;
    ledger.create_index_with_str(EVICTION_ORDER, "")?;
    Ok(())
}

/// One row's line in the ledger.
struct Entry(Array);

impl Entry {
    fn at(entries: &Array, index: u32) -> Self {
        Self(entries.get(index).unchecked_into())
    }

    fn size(&self) -> f64 {
        number(&self.0.get(2))
    }

    fn key(&self) -> JsValue {
        self.0.get(3)
    }
}

fn number(value: &JsValue) -> f64 {
    value.as_f64().unwrap_or(0.0)
}

#[wasm_bindgen]
extern "C" {
    /// A `RegExp` that tests a string without first copying it into wasm memory.
    type Pattern;
    #[wasm_bindgen(method)]
    fn test(this: &Pattern, key: &JsValue) -> bool;
}

pub struct Tables {
    values: IdbObjectStore,
    ledger: IdbObjectStore,
    total: IdbObjectStore,
    bytes: f64,
    max_bytes: f64,
}

impl Tables {
    pub fn of(transaction: &IdbTransaction, max_bytes: f64) -> Fallible<Self> {
        Ok(Self {
            values: transaction.object_store(VALUES)?,
            ledger: transaction.object_store(LEDGER)?,
            total: transaction.object_store(TOTAL)?,
            bytes: 0.0,
            max_bytes,
        })
    }

    /// Must come before any change.
    pub async fn load_total(&mut self) -> Fallible<()> {
        self.bytes = number(&result_of(&self.total.get(&0.into())?).await?);
        Ok(())
    }

    pub fn save_total(&self) -> Fallible<()> {
        self.total.put_with_key(&self.bytes.into(), &0.into())?;
        Ok(())
    }

    pub async fn read(&self, keys: &Array) -> Fallible<Array> {
        let found = get_each(&self.values, keys).await?;
        let now = Date::now();
        for index in 0..found.length() {
            let value = match found.get(index).dyn_into::<Array>() {
                Ok(pair) if now < number(&pair.get(0)) => pair.get(1),
                _ => JsValue::UNDEFINED,
            };
            found.set(index, value);
        }
        Ok(found)
    }

    pub async fn write(&mut self, rows: &Array) -> Fallible<()> {
        self.sweep().await?;
        for index in 0..rows.length() {
            self.replace(&rows.get(index).unchecked_into()).await?;
        }
        Ok(())
    }

    pub async fn add(&mut self, rows: &Array) -> Fallible<Array> {
        self.sweep().await?;
        let held = Array::new();
        for index in 0..rows.length() {
            let row: Row = rows.get(index).unchecked_into();
            let mut value = self.read(&Array::of1(&row.key())).await?.get(0);
            if value.is_undefined() {
                self.replace(&row).await?;
                value = Uint8Array::new(&row.value()).into();
            }
            held.push(&value);
        }
        Ok(held)
    }

    pub async fn remove(&mut self, keys: &Array) -> Fallible<()> {
        let entries = get_each(&self.ledger, keys).await?;
        for index in 0..entries.length() {
            let entry = Entry::at(&entries, index);
            // A key that is listed twice must be counted once.
            if !entry.0.is_undefined() && keys.index_of(&entry.key(), 0) == index.cast_signed() {
                self.discard(&entry)?;
            }
        }
        Ok(())
    }

    pub async fn remove_matching(&mut self, start: &JsString, pattern: &RegExp) -> Fallible<()> {
        let range = IdbKeyRange::bound(start, &start.concat(&"\u{ffff}".into()))?;
        let request = self.ledger.get_all_with_key(&range)?;
        let entries: Array = result_of(&request).await?.unchecked_into();
        let matches = |index| {
            index < entries.length()
                && (pattern.unchecked_ref::<Pattern>()).test(&Entry::at(&entries, index).key())
        };
        // Neighbours go in one request, which is far quicker than one each.
        let mut run_start = None;
        for index in (0..entries.length()).filter(|&index| matches(index)) {
            let entry = Entry::at(&entries, index);
            self.bytes -= entry.size();
            let first = run_start.take().unwrap_or_else(|| entry.key());
            if matches(index + 1) {
                run_start = Some(first);
            } else {
                self.erase(IdbKeyRange::bound(&first, &entry.key())?.as_ref())?;
            }
        }
        Ok(())
    }

    async fn replace(&mut self, row: &Row) -> Fallible<()> {
        let key = row.key();
        self.remove(&Array::of1(&key)).await?;
        let mut value = row.value();
        let length = value.length();
        let size = f64::from(length) + ROW_OVERHEAD;
        if size > self.max_bytes {
            return Ok(());
        }
        self.evict_down_to(self.max_bytes - size).await?;
        if value.buffer().byte_length() != length {
            // IndexedDB would keep all of the buffer behind a view.
            value = Uint8Array::new(&value);
        }
        let expires = JsValue::from(Date::now() + row.ttl_ms());
        let rank = if length > SMALL_ROW { RANK_LARGE } else { RANK_SMALL };
        let entry = Array::of4(&rank.into(), &expires, &size.into(), &key);
        self.values.put_with_key(&Array::of2(&expires, &value), &key)?;
        self.ledger.put_with_key(&entry, &key)?;
        self.bytes += size;
        Ok(())
    }

    /// Drops a batch of expired rows of each rank.
    async fn sweep(&mut self) -> Fallible<()> {
        for rank in [RANK_LARGE, RANK_SMALL] {
            let rank = JsValue::from(rank);
            let now = Array::of2(&rank, &Date::now().into());
            let range = IdbKeyRange::bound(&Array::of1(&rank), &now)?;
            let expired = self.first_to_evict(&range).await?;
            for index in 0..expired.length() {
                self.discard(&Entry::at(&expired, index))?;
            }
        }
        Ok(())
    }

    async fn evict_down_to(&mut self, limit: f64) -> Fallible<()> {
        while self.bytes > limit {
            let entries = self.first_to_evict(&JsValue::NULL).await?;
            if entries.length() == 0 {
                // Someone else emptied the ledger.
                self.bytes = 0.0;
            }
            for index in 0..entries.length() {
                if self.bytes > limit {
                    self.discard(&Entry::at(&entries, index))?;
                }
            }
        }
        Ok(())
    }

    async fn first_to_evict(&self, range: &JsValue) -> Fallible<Array> {
        let order = self.ledger.index(EVICTION_ORDER)?;
        let request = order.get_all_with_key_and_limit(range, BATCH)?;
        Ok(result_of(&request).await?.unchecked_into())
    }

    fn discard(&mut self, entry: &Entry) -> Fallible<()> {
        self.bytes -= entry.size();
        self.erase(&entry.key())
    }

    fn erase(&self, key_or_range: &JsValue) -> Fallible<()> {
        self.values.delete(key_or_range)?;
        self.ledger.delete(key_or_range)?;
        Ok(())
    }
}
