//! How users start their calls: lookups, peeks and fenced tool calls.

use mcp_cache::engine::{Ask, CallId, Event, Goal, Mode};
use mcp_cache::rules::key::Shape;
use mcp_cache::rules::params::Given;
use mcp_cache::rules::protocol::{CALL_TOOL, Method};
use mcp_cache::rules::reason::{Disposition, Reason};

use super::host::Context;
use super::{Sabotage, World};
use crate::simulator::history::{Item, Lookup, Plan, Question, UNKEYABLE_CONTEXT, URIS, Use};
use crate::simulator::setup::Dice;

const CATALOG: Question =
    Question { method: Method::Tools, shape: Shape::List, subject: 0, cursor: None };

#[derive(Clone)]
pub struct Catalog {
    pub items: Vec<Item>,
    pub digest: String,
    pub tool_digests: Vec<Option<String>>,
}

impl World {
    fn new_lookup(
        &mut self,
        port: usize,
        question: Question,
        mode: Mode,
        plan: Option<Plan>,
    ) -> usize {
        let who = self.ports[port].who;
        let lookup = Lookup { port, question, mode, plan, identities: vec![who] };
        trace!(self, "call {} is {lookup:?}", self.callers.len());
        self.identify(port, who);
        self.new_call(self.ports[port].tab, Some(lookup).filter(|_| !self.ports[port].signed_out))
    }

    fn begin(&mut self, id: usize, port: usize, ask: Ask) {
        let endpoint = &self.ports[port].endpoint.clone();
        let event = Event::Begin { call: id as CallId, endpoint, ask };
        self.step_in(self.ports[port].tab, Context::Identified(id), event);
    }

    pub fn look_up(&mut self, port: usize) {
        let again = self.users.last_question.filter(|_| self.rng.bool());
        let question = again.unwrap_or_else(|| self.any_question());
        self.users.last_question = Some(question);
        let is_plain = !self.rng.percent(self.setup.refreshes);
        let mode = if is_plain {
            Mode::Use
        } else {
            self.rng.pick(&[Mode::Refresh, Mode::Refresh, Mode::Bypass])
        };
        let mut ask = Ask {
            method: question.method.name(),
            params: &self.spell(question),
            shape: question.shape,
            mode: if self.sabotages(Sabotage::RefreshFromCache) { Mode::Use } else { mode },
            goal: Goal::Deliver,
        };
        if self.rng.percent(self.setup.variety / 10) {
            // None of these may touch the cache.
            match self.rng.u8(..3) {
                0 => ask.method = "prompts/get",
                1 => ask.params = r#"{"requestState":"x"}"#,
                _ => ask.params = r#"{"id":9007199254740993}"#,
            }
            let id =
                self.new_lookup(port, Question { cursor: None, ..question }, Mode::Bypass, None);
            return self.begin(id, port, ask);
        }
        let id = self.new_lookup(port, question, mode, None);
        let (now, source) = (self.instant(), &self.ports[port]);
        let engine = &mut self.tabs[source.tab].engine;
        if ask.mode == Mode::Use
            && let Some(hit) = engine.hit(
                now,
                &source.endpoint,
                question.method,
                ask.shape,
                Given::Json(ask.params.as_bytes()),
            )
        {
            trace!(self, "  call {id} hits body {}", hit.body);
            self.serve(
                id,
                hit.body,
                Use::Delivered { ttl: Some(hit.ttl), disposition: Disposition::Hit },
            );
            return self.end(id);
        }
        self.begin(id, port, ask);
    }

    /// Asks two new questions in turn. The first may still find the store out of use.
    pub fn try_recovered_store(&mut self) {
        let port = self.any_port();
        if self.ports[port].signed_out || self.ports[port].who.context == UNKEYABLE_CONTEXT {
            return;
        }
        for subject in [2, 3] {
            self.after(10_000, move |world| {
                let question = Question { subject, ..CATALOG };
                let id = world.new_lookup(port, question, Mode::Use, None);
                let ask = Ask { params: &world.spell(question), ..Ask::catalog(Goal::Deliver) };
                world.begin(id, port, ask);
                world.history.tabs[world.ports[port].tab].shuns_store =
                    world.callers[id].awaits.is_none();
            });
            self.run_until_quiet();
        }
    }

    fn any_question(&mut self) -> Question {
        let (rng, variety) = (&mut self.rng, self.setup.variety);
        let method = rng.pick(&self.setup.methods);
        let is_list = method.list().is_some();
        let shape = match (rng.percent(variety), is_list) {
            (true, true) => rng.pick(&[Shape::Result, Shape::Result, Shape::Wire]),
            (true, false) => Shape::Wire,
            (false, true) => Shape::List,
            (false, false) => Shape::Result,
        };
        let subject = if method == Method::Read {
            rng.pick(&[0, 0, 1, 2])
        } else {
            rng.percent(variety / 4).into()
        };
        Question {
            method,
            shape,
            subject,
            cursor: (is_list && shape != Shape::List && rng.bool()).then_some(1),
        }
    }

    /// The params of a question, in any of their spellings.
    fn spell(&mut self, question: Question) -> String {
        let mut members = Vec::new();
        if question.method == Method::Read {
            members.push(format!(r#""uri":"{}""#, URIS[usize::from(question.subject)]));
        } else if question.subject != 0 {
            members.push(format!(r#""_meta":{{"filter":{}}}"#, question.subject));
        } else if self.rng.percent(20) {
            members.push(format!(r#""_meta":{{"progressToken":{}}}"#, self.callers.len()));
        }
        members.extend(question.cursor.map(|cursor| format!(r#""cursor":"{cursor}""#)));
        self.rng.shuffle(&mut members);
        if members.is_empty() { String::new() } else { format!("{{{}}}", members.join(", ")) }
    }

    pub fn peek(&mut self, port: usize) {
        let (now, source) = (self.instant(), &self.ports[port]);
        if let (_, Some(body)) = self.tabs[source.tab].engine.state(now, &source.endpoint) {
            self.name_body(body);
        }
        let id = self.new_lookup(port, CATALOG, Mode::Use, None);
        // A subscriber that hears of a new catalog asks the store first.
        let mode = self.rng.pick(&[Mode::Use, Mode::Refresh]);
        self.begin(id, port, Ask { mode, ..Ask::catalog(Goal::Peek) });
    }

    /// Plans a call against one of the last few catalogs that anyone saw.
    pub fn call_tool(&mut self, port: usize) {
        let Some(latest) = self.catalogs.len().checked_sub(1) else { return self.look_up(port) };
        let catalog = self.catalogs[latest.saturating_sub(self.rng.pick(&[0, 0, 1, 4]))].clone();
        let position = self.rng.usize(..=catalog.items.len());
        let tool = catalog.items.get(position).map_or(u8::MAX, |item| item.name);
        let (mut digest, plan) =
            match catalog.tool_digests.get(position).filter(|_| self.rng.bool()) {
                Some(Some(digest)) => (
                    digest.clone(),
                    Plan { tool, items: vec![catalog.items[position]], whole: false },
                ),
                _ => (catalog.digest, Plan { tool, items: catalog.items, whole: true }),
            };
        if self.sabotages(Sabotage::SwapPlan) {
            digest.clone_from(&self.catalogs[latest].digest);
        }
        let id = self.new_lookup(port, CATALOG, Mode::Use, Some(plan));
        let (now, source, name) = (self.instant(), &self.ports[port], format!("\"t{tool}\""));
        match self.tabs[source.tab].engine.fence_hit(now, &source.endpoint, &name, &digest) {
            Some((body, position)) => drop(self.dispatch(id, body, position)),
            None => self.begin(id, port, Ask::catalog(Goal::Fence { name, plan: digest })),
        }
    }

    /// Sends a tool call, unless its arguments are refused. The server may answer with an error.
    pub fn dispatch(&mut self, id: usize, body: u32, position: usize) -> Option<Reason> {
        let (port, by) = self.asker(id);
        self.serve(id, body, Use::Dispatched { position, by });
        self.end(id);
        if self.rng.percent(20) {
            self.within(self.setup.network_latency, move |world| {
                world.refuse(port, CALL_TOOL, -32602)
            });
        }
        self.rng
            .percent(10)
            .then(|| self.rng.pick(&[Reason::InvalidArguments, Reason::InvalidSchema]))
    }
}
