//! What each call does inside its transaction, as a chain of steps.

use std::rc::Rc;

use js_sys::{Array, Date, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::IdbKeyRange;

use super::events::Fallible;
use super::job::{Job, Operation, Step};
use super::schema::{EVICTION_ORDER, Entry, LEDGER, TOTAL, VALUES, number};

/// Roughly what a row takes beside its value: its key several times over, and the bookkeeping.
const ROW_OVERHEAD: f64 = 512.0;
/// Rows this small are tokens. They go last, since each one lost takes many records with it.
const SMALL_ROW: u32 = 32;
const RANK_LARGE: f64 = 0.0;
const RANK_SMALL: f64 = 1.0;
/// How many ledger entries one step of a sweep or an eviction reads.
const BATCH: u32 = 64;

#[wasm_bindgen]
extern "C" {
    /// The `Row` of the store interface.
    type Row;
    #[wasm_bindgen(method, getter)]
    fn key(this: &Row) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn value(this: &Row) -> Uint8Array;
    #[wasm_bindgen(method, getter, js_name = ttlMs)]
    fn ttl_ms(this: &Row) -> f64;

    /// A `RegExp` that tests a string without first copying it into wasm memory.
    type Pattern;
    #[wasm_bindgen(method)]
    fn test(this: &Pattern, key: &JsValue) -> bool;
}

/// Makes the transaction's first requests.
pub fn start(job: &Rc<Job>) -> Fallible {
    match job.call.operation {
        Operation::Get => get(job),
        Operation::Put | Operation::Add => write(job),
        Operation::Delete => delete(job),
        Operation::DeleteMatching => delete_matching(job),
    }
}

fn get(job: &Rc<Job>) -> Fallible {
    for index in 0..job.call.input.length() {
        look_up(job, VALUES, &job.call.input.get(index), |job, found| {
            job.answers.push(&live_value(found));
            Ok(())
        })?;
    }
    Ok(())
}

fn delete(job: &Rc<Job>) -> Fallible {
    for index in 0..job.call.input.length() {
        look_up(job, LEDGER, &job.call.input.get(index), discard_all)?;
    }
    look_up(job, TOTAL, &JsValue::NULL, settle_total)
}

fn delete_matching(job: &Rc<Job>) -> Fallible {
    let search = &job.call.input;
    look_up(
        job,
        LEDGER,
        IdbKeyRange::bound(&search.get(0), &search.get(1))?.as_ref(),
        discard_matching,
    )?;
    look_up(job, TOTAL, &JsValue::NULL, settle_total)
}

/// Sweeps, then takes the rows one at a time, so that each sees what those before it did.
fn write(job: &Rc<Job>) -> Fallible {
    for rank in [RANK_LARGE, RANK_SMALL] {
        let until = |time: f64| Array::of2(&rank.into(), &time.into());
        let expired = IdbKeyRange::bound(&until(0.0), &until(Date::now()))?;
        first_to_evict(job, &expired, discard_all)?;
    }
    look_up(job, TOTAL, &JsValue::NULL, |job, total| {
        count(job, number(&first(total)));
        next_row(job)
    })
}

/// The row being written: the first that has no answer yet.
fn current_row(job: &Job) -> Row {
    job.call.input.get(job.answers.length()).unchecked_into()
}

fn next_row(job: &Rc<Job>) -> Fallible {
    let row = current_row(job);
    if row.is_undefined() {
        return save_total(job);
    }
    if job.call.operation == Operation::Put {
        return look_up(job, LEDGER, &row.key(), replace);
    }
    look_up(job, VALUES, &row.key(), |job, found| {
        let held = live_value(found);
        if held.is_undefined() {
            return look_up(job, LEDGER, &current_row(job).key(), replace);
        }
        answer(job, &held)
    })
}

fn answer(job: &Rc<Job>, held: &JsValue) -> Fallible {
    job.answers.push(held);
    next_row(job)
}

fn replace(job: &Rc<Job>, old_entry: &JsValue) -> Fallible {
    discard_all(job, old_entry)?;
    make_room(job, &Array::new())
}

/// Evicts `candidates`, and asks for more, until the current row fits. Then writes it.
fn make_room(job: &Rc<Job>, candidates: &JsValue) -> Fallible {
    let row = current_row(job);
    let value = row.value();
    let size = f64::from(value.length()) + ROW_OVERHEAD;
    let limit = job.call.max_bytes - size;
    if limit < 0.0 {
        return answer(job, &value);
    }
    discard_down_to(job, candidates, limit)?;
    if job.bytes.get() > limit {
        return first_to_evict(job, &JsValue::NULL, |job, candidates| {
            if first(candidates).is_undefined() {
                // Someone else emptied the ledger.
                job.bytes.set(0.0);
            }
            make_room(job, candidates)
        });
    }
    let key = row.key();
    let expires = JsValue::from(Date::now() + row.ttl_ms());
    let rank = if value.length() > SMALL_ROW { RANK_LARGE } else { RANK_SMALL };
    save(job, VALUES, &key, &Array::of2(&expires, &value))?;
    save(job, LEDGER, &key, &Array::of4(&rank.into(), &expires, &size.into(), &key))?;
    count(job, size);
    answer(job, &value)
}

fn discard_all(job: &Rc<Job>, entries: &JsValue) -> Fallible {
    discard_down_to(job, entries, f64::NEG_INFINITY)
}

fn discard_down_to(job: &Job, entries: &JsValue, limit: f64) -> Fallible {
    let entries: &Array = entries.unchecked_ref();
    for index in 0..entries.length() {
        if job.bytes.get() > limit {
            let entry = Entry::at(entries, index);
            count(job, -entry.size());
            erase(job, &entry.key())?;
        }
    }
    Ok(())
}

/// Erases each run of neighbours in one request, which is far quicker than one for each row.
fn discard_matching(job: &Rc<Job>, entries: &JsValue) -> Fallible {
    let entries: &Array = entries.unchecked_ref();
    let pattern: Pattern = job.call.input.get(2).unchecked_into();
    let key = |index| Entry::at(entries, index).key();
    let mut run_start = 0;
    for index in 0..=entries.length() {
        if index < entries.length() && pattern.test(&key(index)) {
            count(job, -Entry::at(entries, index).size());
            continue;
        }
        if run_start < index {
            erase(job, IdbKeyRange::bound(&key(run_start), &key(index - 1))?.as_ref())?;
        }
        run_start = index + 1;
    }
    Ok(())
}

fn erase(job: &Job, key_or_range: &JsValue) -> Fallible {
    for table in [VALUES, LEDGER] {
        job.table(table)?.delete(key_or_range)?;
    }
    Ok(())
}

fn count(job: &Job, bytes: f64) {
    job.bytes.set(job.bytes.get() + bytes);
}

fn settle_total(job: &Rc<Job>, total: &JsValue) -> Fallible {
    count(job, number(&first(total)));
    save_total(job)
}

fn save_total(job: &Job) -> Fallible {
    save(job, TOTAL, &0.0.into(), &job.bytes.get().into())
}

fn save(job: &Job, table: &str, key: &JsValue, value: &JsValue) -> Fallible {
    job.table(table)?.put_with_key(value, key).map(drop)
}

/// Gives `step` an array of what the table holds under a key, in a range, or with `null` in all.
fn look_up(job: &Rc<Job>, table: &str, query: &JsValue, step: Step) -> Fallible {
    job.then(job.table(table)?.get_all_with_key(query), step)
}

fn first_to_evict(job: &Rc<Job>, range: &JsValue, step: Step) -> Fallible {
    let order = job.table(LEDGER)?.index(EVICTION_ORDER)?;
    job.then(order.get_all_with_key_and_limit(range, BATCH), step)
}

fn first(found: &JsValue) -> JsValue {
    found.unchecked_ref::<Array>().get(0)
}

/// The bytes of a row that has not expired. Anything else counts as absent, so `add` replaces it.
fn live_value(found: &JsValue) -> JsValue {
    first(found)
        .dyn_ref::<Array>()
        .filter(|pair| Date::now() < number(&pair.get(0)))
        .map(|pair| pair.get(1))
        .filter(JsValue::is_instance_of::<Uint8Array>)
        .unwrap_or(JsValue::UNDEFINED)
}
