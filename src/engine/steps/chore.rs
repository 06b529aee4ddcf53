//! Store work that no flight waits for, and the health of the store.

use crate::engine::state::backlog::Backlog;
use crate::engine::state::body::Body;
use crate::engine::state::generation::Stamp;
use crate::engine::state::group::Flight;
use crate::engine::state::request::Side;
use crate::engine::{
    BodyId, Bytes, CallId, Effect, Engine, News, RecordRead, StoreOutcome, TaskId,
};
use crate::rules::hash::sha256;
use crate::rules::owner::{Pattern, StoreKey};
use crate::rules::reason::{Disposition, Reason};
use crate::rules::record::Record;
use crate::rules::time::{Instant, Millis};
use crate::rules::topic::Token;

/// After a timeout, lookups skip the store for this many times `storeTimeoutMs`.
const SKIP_FACTOR: Millis = 4.0;
const SHORTEST_SKIP: Millis = 1000.0;

pub enum Chore {
    /// Writing a record. `lock` is the task whose lock other tabs wait on to read it.
    Write { key: StoreKey, authority: Stamp, lock: Option<TaskId>, announce: bool },
    /// Reading whether the writer's partition was erased while the record was on its way.
    CheckOrphan { key: StoreKey, authority: Stamp },
    /// Deleting keys, or erasing one pattern.
    Delete { keys: Vec<StoreKey>, issued: u64, waiter: Option<CallId>, announce: bool },
}

/// A record's body and header, or `None` if it did not unseal.
pub type Unsealed = Option<(Body, Vec<u8>)>;

/// What the store answered.
pub struct Reading {
    pub tokens: Vec<Option<Token>>,
    pub records: Vec<Option<Unsealed>>,
}

impl Engine {
    /// Whether lookups leave the store alone because it timed out a moment ago.
    pub fn skips_store(&mut self, now: Instant) -> bool {
        self.set_time(now);
        self.is_store_skipped()
    }

    pub(super) fn is_store_skipped(&self) -> bool {
        let pause = (SKIP_FACTOR * self.options.store_timeout).max(SHORTEST_SKIP);
        self.stalled.is_some_and(|stalled| self.real_instant().since(stalled) < pause)
    }

    fn real_instant(&self) -> Instant {
        Instant { wall: self.now.wall, steady: self.real }
    }

    fn start_chore(&mut self, chore: Chore) -> TaskId {
        let task = self.new_task();
        self.chores.insert(task, chore);
        task
    }

    /// Writes a flight's result, unless it has no `record` for want of tokens.
    pub(super) fn write(
        &mut self,
        flight: &mut Flight,
        (key, side): (StoreKey, Side),
        record: Option<Record>,
        body: BodyId,
        ttl: Millis,
    ) {
        let (Some(header), Some(authority)) =
            (record.as_ref().map(Record::encode), flight.stamps.first().cloned())
        else {
            return;
        };
        let record = flight.request.sealed(&key, side);
        // The record that a waiting tab will look for is written last, and keeps the lock till then.
        let is_last = key == flight.request.record(side);
        let lock = (is_last && std::mem::take(&mut flight.locked)).then_some(flight.task);
        let announce = is_last && flight.request.is_main_catalog();
        // Any deletion of the old record is overtaken.
        self.backlog.resolve(&key, self.sequence, true);
        let task = self.start_chore(Chore::Write { key, authority, lock, announce });
        let timeout_ms = self.options.store_timeout;
        self.emit(Effect::Write {
            task,
            record,
            header: Bytes(header),
            body,
            ttl_ms: ttl.ceil(),
            timeout_ms,
        });
    }

    /// Deletes keys in the background.
    pub(in crate::engine) fn forget(&mut self, keys: Vec<StoreKey>) {
        self.delete(keys, None, true);
    }

    pub(in crate::engine) fn settle(&mut self, call: CallId) {
        let keys = self.backlog.take_queued();
        self.delete(keys, Some(call), true);
    }

    pub(in crate::engine) fn retry_debts(&mut self) {
        let mut keys = self.backlog.take_failed();
        for erasure in keys.extract_if(.., |key| Backlog::is_erasure(key)) {
            self.delete(vec![erasure], None, false);
        }
        self.delete(keys, None, false);
    }

    /// Deletes keys, or erases the one pattern among them. This is tried even while lookups skip
    /// the store, since other caches depend on it.
    pub(super) fn delete(&mut self, keys: Vec<StoreKey>, waiter: Option<CallId>, announce: bool) {
        let Some(first) = keys.first().filter(|_| self.options.store).cloned() else {
            return self.effects.extend(waiter.map(|call| Effect::Settled { call, written: true }));
        };
        let (issued, timeout_ms) = (self.mark().sequence, self.options.store_timeout);
        let names = strings(&keys);
        for key in &keys {
            self.backlog.send(key.clone(), issued);
        }
        let task = self.start_chore(Chore::Delete { keys, issued, waiter, announce });
        self.emit(if Backlog::is_erasure(&first) {
            // Tokens go first, so that a record written meanwhile is an orphan that its writer removes.
            Effect::Erase {
                task,
                pattern: Pattern::parse(&first),
                prefixes: vec![Pattern::TOKENS, Pattern::RECORDS],
                timeout_ms,
            }
        } else {
            Effect::Delete { task, call: None, keys: names, timeout_ms }
        });
    }

    pub(in crate::engine) fn store_answered(&mut self, task: TaskId, outcome: StoreOutcome) {
        let reading = match outcome {
            StoreOutcome::Done { tokens, records } => Some(self.reading(tokens, records)),
            StoreOutcome::Failed => self.fault(Reason::StoreFailed),
            StoreOutcome::TimedOut => {
                self.stalled = Some(self.real_instant());
                self.fault(Reason::StoreTimeout)
            }
        };
        let works = reading.is_some();
        if let Some(chore) = self.chores.remove(&task) {
            self.finish_chore(chore, reading);
        } else if let Some(turn) = self.resume(task) {
            self.flight_heard_store(turn, reading);
        }
        if works {
            self.retry_debts();
        }
    }

    fn reading(&self, tokens: Vec<Option<Vec<u8>>>, records: Vec<RecordRead>) -> Reading {
        // Hashing makes a damaged token just another one, whatever its length.
        let token = |value: Vec<u8>| sha256(&value).first_chunk().copied();
        let record = |record| match record {
            RecordRead::Absent => None,
            RecordRead::Damaged => Some(None),
            RecordRead::Unsealed { body, header } => {
                Some(Some((self.releases.claim(body), header)))
            }
        };
        Reading {
            tokens: tokens.into_iter().map(|value| value.and_then(token)).collect(),
            records: records.into_iter().map(record).collect(),
        }
    }

    fn fault(&mut self, reason: Reason) -> Option<Reading> {
        self.counters.store_faults += 1;
        self.report_cache(Disposition::Fault, reason, None);
        None
    }

    fn finish_chore(&mut self, chore: Chore, reading: Option<Reading>) {
        let written = reading.is_some();
        match chore {
            Chore::Write { key, authority, lock, announce } => {
                self.effects.extend(lock.map(|task| Effect::Unlock { task }));
                if !written {
                    // The record that it was to replace must not come back.
                    return self.forget(vec![key]);
                }
                if announce {
                    self.emit(Effect::Broadcast {
                        news: News { keys: vec![String::from(&*key)], written },
                    });
                }
                let tokens = vec![String::from(&*authority.generation.key)];
                let task = self.start_chore(Chore::CheckOrphan { key, authority });
                let timeout_ms = self.options.store_timeout;
                self.emit(Effect::Read {
                    task,
                    call: None,
                    tokens,
                    records: Vec::new(),
                    timeout_ms,
                });
            }
            Chore::CheckOrphan { key, authority } => {
                if reading.is_none_or(|reading| reading.tokens.first() != Some(&authority.token)) {
                    self.forget(vec![key]);
                }
            }
            Chore::Delete { mut keys, issued, waiter, announce } => {
                for key in &keys {
                    self.backlog.resolve(key, issued, written);
                }
                keys.retain(|key| announce && !Pattern::is_record(key));
                if !keys.is_empty() {
                    // Only now, or a tab that hears it could restore the old record at once.
                    self.emit(Effect::Broadcast { news: News { keys: strings(&keys), written } });
                }
                self.effects.extend(waiter.map(|call| Effect::Settled { call, written }));
            }
        }
    }
}

pub fn strings(keys: &[StoreKey]) -> Vec<String> {
    keys.iter().map(|key| String::from(&**key)).collect()
}
