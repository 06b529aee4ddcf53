//! Lists whose digest nobody has asked for. Hashing is most of the cost of a miss, so such a list
//! is kept by its outline, and hashed when a call first needs that.

use std::rc::Rc;

use super::lookup::Usable;
use crate::engine::state::entry::Entry;
use crate::engine::state::group::{Call, Held};
use crate::engine::{CallId, Effect, Engine, Goal, TaskId};
use crate::rules::key::Shape;
use crate::rules::placement::Side;
use crate::rules::reply::Size;
use crate::rules::walk::Walk;

impl Call {
    /// Whether `entry` must be hashed before this call can have it.
    pub fn lacks_digest_of(&self, entry: &Entry) -> bool {
        self.request.shape == Shape::List && self.goal != Goal::Items && entry.index().is_none()
    }
}

impl Engine {
    /// The name of the list's array, if the host may report the reply to `task`, which has no next
    /// page and is of this `size`, as [`crate::engine::Event::Outlined`].
    pub fn may_outline(&self, task: TaskId, size: Size) -> Option<&'static str> {
        let group = self.groups.get(self.group_of_flight.get(&task)?)?;
        let flight = group.flights.iter().find(|flight| flight.task == task)?;
        let (request, settings) = (&flight.request, &flight.request.endpoint.settings);
        // Each of these writes the digest down, or compares two walks by it.
        let needs_digest = self.options.store
            || self.options.receipts
            || settings.verify
            || settings.max_stale > 0.0
            || request.shares()
            || flight.baseline.is_some()
            || flight.previous.is_some()
            || flight.is_outdated()
            || flight.sender.has_drifted()
            || group.calls.iter().any(|call| call.goal != Goal::Items);
        let is_whole = flight.walk.is_some() && flight.pages.is_empty();
        let layout = request.method.list()?;
        (is_whole && !needs_digest && size.is_surely_within(self.options.limits))
            .then_some(layout.items)
    }

    /// Keeps a call in a group, where an erasure can find it, while the host shows the list's items.
    pub(super) fn ask_for_items(&mut self, mut call: Call, Usable { entry, .. }: Usable) {
        let key = call.request.group();
        let mut group = self.take_group(&key);
        self.group_of_call.insert(call.id, key.clone());
        self.emit(Effect::Show { call: call.id, body: entry.body.id });
        call.held = Some(Held { entry, walked: None });
        group.calls.push(call);
        self.put_group(key, group);
    }

    pub(in crate::engine) fn shown(&mut self, id: CallId, text: &[u8]) {
        let Some((key, mut group)) = self.take_group_of(id) else { return };
        let call = group.take_call(id);
        self.put_group(key, group);
        let Some(mut call) = call else { return };
        let (held, request) = (call.held.take(), &call.request);
        let place = request.place(Side::Private);
        let is_held = |entry: &Rc<Entry>| held.is_some_and(|held| Rc::ptr_eq(&held.entry, entry));
        if let Some(outlined) = self.memory.get(place).filter(is_held) {
            self.memory.remove(place);
            if let Some(mut walk) = Walk::new(request.method)
                && walk.accept(text, self.now, &self.options, &request.endpoint.settings).is_ok()
            {
                let mut entry = Entry::clone(&outlined);
                entry.take_items(&mut walk, None);
                self.adopt(request, &mut entry, &[]);
                self.remember(request, Side::Private, entry);
            }
        }
        self.admit(call, true);
    }
}
