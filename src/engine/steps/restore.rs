//! What a reading of the store means for memory.

use std::cell::Cell;
use std::rc::Rc;

use super::chore::Unsealed;
use crate::engine::Engine;
use crate::engine::state::body::Body;
use crate::engine::state::entry::Entry;
use crate::engine::state::generation::Stamp;
use crate::engine::state::group::Flight;
use crate::engine::state::memory::Slot;
use crate::engine::state::request::{Request, Side};
use crate::rules::key::{KEY_START, Shape};
use crate::rules::reason::{Disposition, Reason};
use crate::rules::record::Record;
use crate::rules::time::Mark;

impl Engine {
    /// Holds the flight's entries in memory against the tokens that it has just read.
    pub(super) fn confirm_memory(&mut self, flight: &Flight) {
        let asked = flight.asked.0;
        let keys = if flight.is_peek {
            self.catalog_keys(&flight.request)
        } else {
            vec![flight.request.key.clone()]
        };
        for key in &keys {
            for &side in flight.request.sides() {
                let place = flight.request.place_of(key, side);
                // A reading says nothing of an entry that got its tokens afterwards.
                let held = self
                    .memory
                    .get(place)
                    .filter(|entry| entry.confirmed.get().sequence < asked.sequence);
                let Some(entry) = held.filter(|entry| entry.has_tokens()) else { continue };
                if !entry.stamps.iter().all(|stamp| stamp.matches(&flight.stamps)) {
                    entry.ended.set(Some(Reason::Invalidated));
                }
                if is_unerased(&entry.stamps, flight) {
                    entry.confirmed.set(asked);
                } else {
                    self.memory.remove(place);
                }
            }
        }
    }

    /// Brings records into memory, where the usual rule judges them. Tells whether any came in.
    pub(super) fn restore(&mut self, flight: &mut Flight, found: Vec<Option<Unsealed>>) -> bool {
        let mut restored = false;
        let private = flight.request.place(Side::Private);
        if flight.request.shares()
            && !flight.is_peek
            && !found.is_empty()
            && self.memory.slot(private).is_none()
        {
            // A private record, if there is one, takes this place below.
            self.memory.insert(private, Slot::Vacant(0));
        }
        for (unsealed, (_, side)) in found.into_iter().zip(flight.records()) {
            let Some(unsealed) = unsealed else { continue };
            flight.saw_public |= side == Side::Public;
            let record = unsealed
                .and_then(|(body, header)| Some((body, Record::decode(&header, self.now)?)));
            match record
                .and_then(|(body, record)| Some((request_of(&record, flight, side)?, body, record)))
            {
                Some((request, body, record)) => {
                    restored |= self.restore_one(flight, &request, side, body, record)
                }
                None => {
                    flight.miss = Reason::DamagedRecord;
                    self.counters.store_faults += 1;
                    self.report_cache(Disposition::Fault, Reason::DamagedRecord, None);
                }
            }
        }
        restored
    }

    fn restore_one(
        &mut self,
        flight: &mut Flight,
        request: &Request,
        side: Side,
        body: Body,
        mut record: Record,
    ) -> bool {
        let mut stamps: Vec<Stamp> = flight
            .stamps
            .iter()
            .filter(|stamp| record.reach.depends_on(stamp.reach))
            .cloned()
            .collect();
        let same_topics = stamps.len() == record.tokens.len();
        for (index, stamp) in stamps.iter_mut().enumerate() {
            stamp.token = record.tokens.get(index).copied();
        }
        let current = same_topics && stamps.iter().all(|stamp| stamp.matches(&flight.stamps));
        if !is_unerased(&stamps, flight) {
            flight.miss = Reason::Invalidated;
            return false;
        }
        let replaces = |held: Rc<Entry>| {
            // Clocks tie and disagree, but a valid record that is not the held entry's came later.
            let is_another = !held.stamps.iter().all(|stamp| stamp.matches(&flight.stamps))
                || held.index().map(|index| index.content)
                    != record.summary.index.as_ref().map(|index| index.content);
            held.confirmed.get().sequence <= flight.asked.0.sequence
                && (record.started > held.sent.at.wall
                    || (current && held.has_tokens() && is_another))
        };
        if flight.superseded || !self.memory.get(request.place(side)).is_none_or(replaces) {
            return false;
        }
        record.lifetime.ttl = record.lifetime.ttl.min(self.options.max_ttl);
        let mut entry = Entry {
            body,
            summary: record.summary,
            lifetime: record.lifetime,
            sent: Mark { sequence: 0, at: self.now.back_to(record.started) },
            stamped: flight.stamped,
            stamps,
            confirmed: Cell::new(flight.asked.0),
            ended: Cell::new((!current).then_some(Reason::Invalidated)),
            history: Vec::new(),
        };
        self.adopt(request, &mut entry, &[]);
        self.remember(request, side, Rc::new(entry));
        true
    }
}

/// An erased entry is not even kept for display.
fn is_unerased(stamps: &[Stamp], flight: &Flight) -> bool {
    stamps.first().is_some_and(|stamp| stamp.matches(&flight.stamps))
}

/// The request that a record answers, if that is one that the flight may take it for.
fn request_of(record: &Record, flight: &Flight, side: Side) -> Option<Request> {
    let request = &flight.request;
    if record.summary.index.is_some() != (request.shape == Shape::List) {
        return None;
    }
    if record.key == request.place(side).1 {
        return Some(request.clone());
    }
    // The last catalog may be from another context.
    let is_last_catalog = flight.is_peek
        && record.key.len() == KEY_START
        && record.key.starts_with(&request.identity.authority);
    is_last_catalog.then(|| Request { key: record.key.as_slice().into(), ..request.clone() })
}
