//! What the host keeps for each call, from its start to its end.

use mcp_cache::engine::{CallId, Event};
use mcp_cache::rules::reason::Disposition;

use super::{Sabotage, World};
use crate::simulator::history::{Call, Lookup, Refreshed, Serving, Use, Who};

#[derive(Default)]
pub struct Caller {
    /// Counts its timers, of which only the last is live.
    pub timer: u32,
    /// The store operation that it waits for, and since when.
    pub awaits: Option<(usize, i64)>,
    /// The signals that it takes to the store.
    pub settles: Vec<usize>,
}

impl World {
    pub fn new_call(&mut self, tab: usize, lookup: Option<Lookup>) -> usize {
        self.history.calls.push(Call {
            tab,
            began: self.clock.now(),
            lookup,
            endings: 0,
            has_sent: false,
            refreshed: None,
            named_after_end: false,
            vanished: false,
            stranded: false,
            store_wait: 0,
        });
        self.callers.push(Caller::default());
        self.callers.len() - 1
    }

    pub fn lookup(&self, id: usize) -> &Lookup {
        self.history.calls[id]
            .lookup
            .as_ref()
            .expect("the engine works only for lookups that it took")
    }

    /// A call's port, and what reading its credential and context gives now.
    pub fn asker(&self, id: usize) -> (usize, Who) {
        let Lookup { port, identities, .. } = self.lookup(id);
        let (last, source) = (identities[identities.len() - 1], &self.ports[*port]);
        // A call that has ended may still be a request's sender, and reads the port as any other does.
        let follows = !source.per_call && source.who.owner() == last.owner();
        (*port, if follows { source.who } else { last })
    }

    /// Reads a call's identity again, which may take a while, tells the engine, and goes on.
    pub fn reread(&mut self, id: usize, then: impl FnOnce(&mut Self) + 'static) {
        let go_on = move |world: &mut Self| {
            if world.is_attended(id) {
                let (port, who) = world.asker(id);
                world.identify(port, who);
                then(world);
            }
        };
        match self.ports[self.lookup(id).port].credential_delay {
            Some(delay) => self.within(delay, go_on),
            None => go_on(self),
        }
    }

    pub fn serve(&mut self, call: usize, body: u32, how: Use) {
        let body = self.name_body(body);
        let (at, link) = (self.clock.now(), self.ports[self.lookup(call).port].link);
        let is_dispatch = matches!(how, Use::Dispatched { .. });
        let stored = if is_dispatch { self.store.catalogs(at.steady) } else { Vec::new() };
        self.history.servings.push(Serving { call, body, at, how, link, stored });
    }

    pub fn deliver(
        &mut self,
        id: usize,
        body: u32,
        ttl: Option<f64>,
        disposition: Disposition,
        stale: bool,
    ) {
        let stale = stale && !self.sabotages(Sabotage::HideStaleLabel);
        self.serve(id, body, Use::Delivered { ttl, disposition, stale });
        self.note_listed(id, body);
        if disposition == Disposition::Stored {
            self.note_stored(body as usize);
        }
        self.end(id);
    }

    pub fn abort(&mut self, id: usize) {
        if self.is_open(id) {
            self.note_refreshed(id, Refreshed::Failed);
            self.end(id);
            self.step(self.history.calls[id].tab, Event::Aborted { call: id as CallId });
        }
    }

    /// Notes that a call has moved on from any store operation that it was waiting for.
    pub fn stop_waiting(&mut self, id: usize) {
        if let Some((_, since)) = self.callers[id].awaits.take().filter(|_| self.is_attended(id)) {
            self.history.calls[id].store_wait += self.clock.steady - since;
        }
    }

    pub fn end(&mut self, id: usize) {
        self.stop_waiting(id);
        self.history.calls[id].endings += 1;
    }

    pub fn is_open(&self, id: usize) -> bool {
        let call = &self.history.calls[id];
        call.endings == 0 && !self.history.tabs[call.tab].crashed
    }

    /// Whether timers and I/O that belong to a call still run.
    pub fn is_attended(&self, id: usize) -> bool {
        let call = &self.history.calls[id];
        !call.vanished && !self.history.tabs[call.tab].crashed
    }
}
