//! Keeping a reply, in memory and in the store, and dropping what it replaces.

use std::rc::Rc;

use super::join::Turn;
use crate::engine::state::body::Body;
use crate::engine::state::entry::Entry;
use crate::engine::state::memory::Slot;
use crate::engine::state::request::{Request, Side};
use crate::engine::{Bytes, Effect, Engine, Mode};
use crate::rules::digest;
use crate::rules::key::Shape;
use crate::rules::protocol::Scope;
use crate::rules::reason::Reason;
use crate::rules::record::Record;
use crate::rules::topic::{Reach, Topic};

impl Engine {
    /// Tells the host what a new entry's body is. A catalog inherits from the one that it follows.
    pub(super) fn adopt(&mut self, request: &Request, entry: &mut Entry, later_pages: &[Body]) {
        let body = entry.body.id;
        let (Some(layout), Some(index)) = (request.method.list(), &mut entry.summary.index) else {
            let ttl_at = entry.summary.ttl_at.map(|(start, end)| (start as u32, end as u32));
            return self.emit(Effect::Adopt { body, ttl_at });
        };
        let mut same_as = None;
        if let Some(previous) = self.held_for(request).filter(|_| request.is_catalog()) {
            entry.history = previous.history_for(index);
            // The same tools in the same order keep an LLM's prompt cache warm.
            if let Some(same) = previous.index().filter(|old| old.content == index.content) {
                *index = same.clone();
                same_as = Some(previous.body.id);
            }
        }
        self.emit(Effect::Assemble {
            body,
            field: layout.items,
            later_pages: later_pages.iter().map(|page| page.id).collect(),
            same_as,
            digest: digest::display(&index.digest),
            pages: entry.summary.cursors.len() as u32 + 1,
            index: Bytes(index.encode()),
        });
    }

    /// What memory holds for a request, fresh or not.
    pub(super) fn held_for(&mut self, request: &Request) -> Option<Rc<Entry>> {
        request.sides().iter().find_map(|&side| self.memory.get(request.place(side)))
    }

    pub(super) fn remember(&mut self, request: &Request, side: Side, entry: Rc<Entry>) {
        self.memory.insert(request.place(side), Slot::Held(entry));
        if request.is_main_catalog()
            && let Some(partition) = self.memory.open(&request.identity.owner)
        {
            partition.last_catalog = Some(request.key.clone());
        }
    }

    /// Keeps a reply as far as the rules allow. Gives the reason if it is not kept for reuse.
    pub(super) fn publish(
        &mut self,
        turn: &mut Turn,
        mut entry: Entry,
        taint: Option<Reason>,
    ) -> (Rc<Entry>, Option<Reason>) {
        let request = turn.flight.request.clone();
        let side = self.side_for(&request, &entry);
        let overtaken = self
            .memory
            .slot(request.place(side))
            .is_some_and(|slot| slot.sent() > entry.sent.sequence);
        let obstacle = match turn.flight.mode {
            Mode::Bypass => Some(turn.flight.miss),
            _ => taint.or((turn.flight.superseded || overtaken).then_some(Reason::Superseded)),
        };
        // A catalog that may not be reused is still what the app shows, and what a diff starts from.
        let showable = request.is_catalog() && entry.lifetime.scope != Scope::NoStore;
        if obstacle.is_some() {
            if obstacle == Some(Reason::Outdated)
                && showable
                && !turn.flight.superseded
                && !overtaken
            {
                entry.ended.set(Some(Reason::Invalidated));
                let entry = Rc::new(entry);
                self.remember(&request, Side::Private, entry.clone());
                return (entry, obstacle);
            }
            return (Rc::new(entry), obstacle);
        }

        let (scope, refusal) = (entry.lifetime.scope, entry.lifetime.refusal);
        self.counters.scope_rejections +=
            u64::from(scope > Scope::Private || (scope == Scope::Public && side == Side::Private));
        self.displace(turn, refusal.is_none().then_some(side));
        let names_others = entry.stamps.iter().any(|stamp| stamp.reach.names_others);
        let (public, private) = (side == Side::Public, side == Side::Private);
        self.write_last_catalog(turn, &entry, Reach { private: true, public, names_others });
        let reach = Reach { private, public, names_others };
        entry.stamps.retain(|stamp| reach.depends_on(stamp.reach));
        if refusal.is_none() {
            let record = record_of(&entry, request.place(side).1, reach);
            self.write(
                &mut turn.flight,
                (request.record(side), side),
                record,
                entry.body.id,
                entry.lifetime.ttl,
            );
        }
        let entry = Rc::new(entry);
        if refusal.is_none() || showable {
            self.remember(&request, side, entry.clone());
        }
        (entry, refusal)
    }

    /// Public only if the server says so, the endpoint opted in, and any first page was shared.
    fn side_for(&mut self, request: &Request, entry: &Entry) -> Side {
        let shared = entry.lifetime.scope == Scope::Public
            && entry.lifetime.refusal.is_none()
            && request.shares()
            && (!request.has_cursor()
                || self.began_public(
                    &request.endpoint,
                    &request.identity,
                    &request.key[..request.first_page],
                ));
        if shared { Side::Public } else { Side::Private }
    }

    /// Drops what a reply replaces. The reply itself is about to be kept on side `kept`, if any.
    pub(super) fn displace(&mut self, turn: &mut Turn, kept: Option<Side>) {
        let flight = &turn.flight;
        let request = &flight.request;
        if flight.mode == Mode::Bypass || flight.superseded || flight.drifted.is_some() {
            return;
        }
        let sent = flight.sent.unwrap_or_default().sequence;
        for other in &mut turn.group.flights {
            other.superseded |= other.sent.unwrap_or_default().sequence < sent;
        }
        let is_first_page = request.shape != Shape::List
            && request.method.list().is_some()
            && !request.has_cursor();
        let (mut records, mut topics) = (Vec::new(), Vec::new());
        for &side in request.sides() {
            // Another partition's later request has had the last word on the public side.
            if self.memory.slot(request.place(side)).is_some_and(|slot| slot.sent() > sent) {
                continue;
            }
            let was_held = self.memory.remove(request.place(side));
            if request.shares() && kept != Some(side) {
                self.memory.insert(request.place(side), Slot::Vacant(sent));
            }
            let may_be_stored = was_held
                || flight.mode == Mode::Refresh
                || (side == Side::Public && flight.saw_public);
            // A reply with no tokens is not written, so it does not overwrite the old record.
            let overwritten =
                kept == Some(side) && flight.stamps.iter().all(|stamp| stamp.token.is_some());
            if may_be_stored && !overwritten {
                records.push(request.record(side));
            }
            let (owner, key) = (request.place(side).0, request.place(Side::Public).1);
            if is_first_page && (side == Side::Private || may_be_stored || kept == Some(side)) {
                topics.push(Topic::LaterPages(key).key(owner, self.grain()));
            }
            // Other caches may hold the public entry in memory, where deleting its record is not felt.
            if side == Side::Public && may_be_stored && kept != Some(side) {
                topics.push(Topic::Shared(key).key(owner, self.grain()));
            }
        }
        self.end_topics(&topics);
        records.append(&mut topics);
        self.forget(records);
    }

    fn write_last_catalog(&mut self, turn: &mut Turn, entry: &Entry, reach: Reach) {
        let request = &turn.flight.request;
        let keep_stale = request.endpoint.settings.keep_stale;
        if keep_stale <= 0.0 || !request.is_main_catalog() {
            return;
        }
        let key = request.identity.last_catalog_record();
        match record_of(entry, &request.key, reach)
            .filter(|_| entry.lifetime.scope != Scope::NoStore)
        {
            None => self.forget(vec![key]),
            record => self.write(
                &mut turn.flight,
                (key, Side::Private),
                record,
                entry.body.id,
                entry.lifetime.ttl + keep_stale,
            ),
        }
    }
}

/// `None` for an entry that was fetched without tokens.
fn record_of(entry: &Entry, key: &[u8], reach: Reach) -> Option<Record> {
    let stamps = entry.stamps.iter().filter(|stamp| reach.depends_on(stamp.reach));
    Some(Record {
        key: key.to_vec(),
        started: entry.sent.at.wall,
        lifetime: entry.lifetime,
        reach,
        tokens: stamps.map(|stamp| stamp.token).collect::<Option<_>>()?,
        summary: entry.summary.clone(),
    })
}
