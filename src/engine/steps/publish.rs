//! Keeping a reply, in memory and in the store, and dropping what it replaces.

use std::rc::Rc;

use super::join::Turn;
use crate::engine::state::body::Body;
use crate::engine::state::entry::Entry;
use crate::engine::state::memory::Slot;
use crate::engine::state::request::Request;
use crate::engine::{Bytes, Effect, Engine, Mode};
use crate::rules::digest;
use crate::rules::key::Shape;
use crate::rules::placement::{Arrival, Placement, Side};
use crate::rules::protocol::Scope;
use crate::rules::reason::Reason;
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
                entry.items = previous.items.clone();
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

    pub(super) fn remember(&mut self, request: &Request, side: Side, entry: Entry) -> Rc<Entry> {
        let entry = Rc::new(entry);
        self.memory.insert(request.place(side), Slot::Held(entry.clone()));
        if request.is_main_catalog()
            && let Some(partition) = self.memory.open(&request.identity.owner)
        {
            partition.last_catalog = Some(request.key.clone());
        }
        entry
    }

    /// Keeps a reply as far as the rules allow. Gives the reason if it is not kept for reuse.
    pub(super) fn publish(
        &mut self,
        turn: &mut Turn,
        mut entry: Entry,
        taint: Option<Reason>,
    ) -> (Rc<Entry>, Option<Reason>) {
        let request = &turn.flight.request.clone();
        let Request { endpoint, identity, key, first_page, .. } = request;
        let shares = request.shares()
            && (!request.has_cursor()
                || self.began_public(endpoint, identity, &key[..*first_page]));
        let placement = Placement::of(&entry.lifetime, &endpoint.settings, shares);
        let is_superseded = turn.flight.superseded
            || request.sides().iter().any(|&side| {
                (side == Side::Private || placement.public)
                    && self.is_overtaken(request, side, entry.sent.sequence)
            });
        let obstacle = match turn.flight.mode {
            Mode::Bypass => Some(turn.flight.miss),
            _ => taint.or(is_superseded.then_some(Reason::Superseded)),
        };
        // A catalog that may not be reused is still what the app shows, and what a diff starts from.
        let is_shown = request.is_catalog() && entry.lifetime.scope != Scope::NoStore;
        match obstacle {
            None => {}
            // A resent request's first token is too young to tell an erasure from an invalidation.
            Some(Reason::Outdated) if is_shown && !is_superseded && !turn.flight.resent => {
                entry.invalidated.set(true);
                return (self.remember(request, Side::Private, entry), obstacle);
            }
            Some(_) => return (Rc::new(entry), obstacle),
        }

        entry.published = self.mark().sequence;
        let scope = entry.lifetime.scope;
        self.counters.scope_rejections +=
            u64::from(scope > Scope::Private || (scope == Scope::Public && !placement.public));
        self.displace(turn, placement);
        let public = placement.public.then(|| {
            let mut shared = Entry { lifetime: entry.lifetime.shared(), ..entry.clone() };
            shared.summary.fetched_by = None;
            shared.keep_stamps(false, true);
            shared
        });
        entry.keep_stamps(true, placement.public);
        self.write_reply(&mut turn.flight, &entry, placement.private, public.as_ref());
        let public = public.map(|shared| self.remember(request, Side::Public, shared));
        let uncacheable = entry.lifetime.uncacheable.filter(|_| !placement.is_kept());
        let entry = match public {
            Some(public) if !placement.private => public,
            _ if placement.private || is_shown => self.remember(request, Side::Private, entry),
            _ => Rc::new(entry),
        };
        (entry, uncacheable)
    }

    /// Whether a request that was sent later has had the last word on that side.
    fn is_overtaken(&mut self, request: &Request, side: Side, sent: u64) -> bool {
        self.memory.slot(request.place(side)).is_some_and(|slot| slot.sent() > sent)
    }

    /// Drops what a reply replaces. The reply itself is about to be kept as `placement` says.
    pub(super) fn displace(&mut self, turn: &mut Turn, placement: Placement) {
        let flight = &turn.flight;
        let request = &flight.request;
        if flight.mode == Mode::Bypass || flight.superseded || flight.has_crossed_credentials() {
            return;
        }
        let sent = flight.sent.unwrap_or_default().sequence;
        for other in &mut turn.group.flights {
            other.superseded |= other.sent.unwrap_or_default().sequence < sent;
        }
        let (mut records, mut topics) = (Vec::new(), Vec::new());
        for &side in request.sides() {
            if self.is_overtaken(request, side, sent) {
                continue;
            }
            let was_held = self.memory.remove(request.place(side));
            // An earlier request for this key may be under way in another group.
            if !placement.has(side) && (request.shares() || self.group_of_flight.len() > 1) {
                self.memory.insert(request.place(side), Slot::Vacant(sent));
            }
            let arrival = Arrival {
                side,
                kept: placement.has(side),
                has_tokens: flight.has_tokens(),
                may_be_stored: was_held
                    || flight.mode == Mode::Refresh
                    || (side == Side::Public && flight.saw_public),
                is_first_page: request.shape != Shape::List
                    && request.method.list().is_some()
                    && !request.has_cursor(),
            };
            let (owner, key) = (request.place(side).0, request.place(Side::Public).1);
            if arrival.deletes_record() {
                records.push(request.record(side));
            }
            if arrival.ends_later_pages() {
                topics.push(Topic::LaterPages(key).key(owner, self.grain()));
            }
            if arrival.ends_shared_entry() {
                topics.push(Topic::Shared(key).key(owner, self.grain()));
            }
        }
        self.end_topics(&topics);
        records.append(&mut topics);
        self.forget(records);
    }
}

impl Entry {
    /// Keeps the stamps of the topics that private or public entries depend on.
    fn keep_stamps(&mut self, private: bool, public: bool) {
        self.reach = Reach { private, public, ..self.reach };
        let reach = self.reach;
        self.stamps.retain(|stamp| reach.depends_on(stamp.reach));
    }
}
