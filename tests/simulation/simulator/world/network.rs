//! A request's way to the server and back.

use mcp_cache::engine::{BodyId, Event, TaskId};
use mcp_cache::rules::protocol::Method;
use mcp_cache::rules::reason::Reason;
use mcp_cache::rules::reply::Size;

use super::World;
use super::host::Context;
use super::server::text_of;
use crate::simulator::history::{
    Answer, Body, EMPTY_CURSOR, Link, Moment, Question, Reply, Request,
};
use crate::simulator::setup::Dice;

/// An answer and its text, unless the host withholds that, or else the code of any JSON-RPC error.
pub type Outcome = Result<(Answer, Option<String>), Option<i32>>;

impl World {
    /// A request that has yet to leave.
    pub fn order_fetch(
        &mut self,
        tab: usize,
        task: TaskId,
        call: usize,
        cursor: Option<String>,
    ) -> Request {
        self.tabs[tab].fetching.push(task);
        let asked = self.lookup(call).question;
        let cursor = cursor.map(|token| token.trim_matches('"').parse().unwrap_or(EMPTY_CURSOR));
        Request {
            tab,
            task,
            call,
            writer: self.lookup(self.tabs[tab].starters[&task]).port,
            port: self.lookup(call).port,
            connection: 0,
            who: self.asker(call).1,
            resent_after: None,
            question: Question { cursor: cursor.or(asked.cursor), ..asked },
            ordered: self.clock.now().tick,
            sent: Moment::default(),
            baseline: None,
        }
    }

    pub fn fetch(&mut self, request: Request, identified: bool) {
        if identified {
            return self.send(request);
        }
        let Request { tab, task, call, .. } = request;
        self.reread(call, move |world| {
            world.step_in(tab, Context::Identified(call), Event::Sending { task });
            world.send(request);
        });
    }

    fn is_wanted(&self, request: &Request) -> bool {
        self.tabs[request.tab].fetching.contains(&request.task)
    }

    fn send(&mut self, request: Request) {
        if !self.is_wanted(&request) {
            return;
        }
        let (who, connection) =
            (self.asker(request.call).1, self.ports[request.port].link.connection);
        let request = Request { who, connection, sent: self.clock.now(), ..request };
        self.history.calls[request.call].has_sent = true;
        trace!(self, "  task {} leaves as {:?}", request.task, request.who);
        let slow = self.rng.percent(self.setup.network_faults);
        let latency = self.setup.network_latency * if slow { 20 } else { 1 };
        self.within(latency, move |world| {
            world.meddle();
            if request.resent_after.is_none() && world.rng.percent(world.setup.expiries) {
                return world.within(latency, move |world| world.expire(request));
            }
            let outcome = world.answer(&request);
            world.within(latency, move |world| {
                world.reread(request.call, move |world| world.receive(request, outcome));
            });
        });
    }

    /// The request gets a 401. Most clients then fetch a new token, and send it again.
    fn expire(&mut self, request: Request) {
        let Request { port, who, call, .. } = request;
        if !self.is_wanted(&request) || !self.is_attended(call) {
            return;
        }
        self.take_status(port, who, 401);
        if self.ports[port].per_call || self.rng.percent(25) {
            return self.reread(call, move |world| world.receive(request, Err(None)));
        }
        self.set_identity(port, (who.credential + 1) % 3, self.ports[port].who.context);
        self.send(Request { resent_after: Some(who.credential), ..request });
    }

    fn receive(&mut self, request: Request, outcome: Outcome) {
        if !self.is_wanted(&request) {
            return;
        }
        let Request { tab, task, call, port, question, .. } = request;
        self.tabs[tab].fetching.retain(|other| *other != task);
        self.ports[port].has_connected = true;
        let context = Context::Identified(call);
        // No client goes back to a token that it has just replaced, and the engine could not tell.
        let has_gone_back = request.resent_after == Some(self.asker(call).1.credential);
        let (answer, text) = match if has_gone_back { Err(None) } else { outcome } {
            Ok(reply) => reply,
            Err(code) => {
                if let Some(code) = code {
                    self.note_error(
                        port,
                        request.who,
                        question.method.name(),
                        question.cursor.is_some(),
                        code,
                    );
                }
                let shareable = code.is_some() || self.rng.bool();
                return self.step_in(tab, context, Event::SendFailed { task, code, shareable });
            }
        };
        if request.resent_after.is_some() && request.who == self.asker(call).1 {
            self.step_in(tab, context, Event::Resent { task });
        }
        let (pages, items) = (vec![self.history.replies.len()], answer.items.clone());
        let body = self.hold(Body { tab, pages, items, ..Body::default() });
        let is_read = |text: &String| text.len() <= self.history.tabs[tab].options.limits.bytes;
        if question.method == Method::Discover
            && answer.shareable
            && text.as_ref().is_some_and(is_read)
        {
            self.note_server(port, answer.version);
        }
        let Link { connection, server, .. } = self.ports[port].link;
        let (received, server) = (self.clock.now(), server.map(|(version, _)| version));
        let reply = Reply { request, answer: answer.clone(), received, connection, server };
        self.history.replies.push(reply);
        match text {
            Some(text) if answer.shareable => self.show_reply(&request, body, answer, &text),
            _ => {
                let text = text.as_ref().map(String::as_bytes).ok_or(Reason::Unshareable);
                self.step_in(tab, context, Event::Replied { task, body, text });
            }
        }
    }

    /// Shows the engine as little of a reply as will do.
    fn show_reply(&mut self, request: &Request, body: BodyId, answer: Answer, whole: &str) {
        let Request { tab, task, call, question, baseline, .. } = *request;
        let count = answer.items.len();
        let size =
            Size { text: whole.len(), containers: count + 2, scalars: 2 * count + 2, depth: 3 };
        let text;
        let event = if let Some(known) = baseline {
            text = text_of(&answer, question, &self.history.bodies[known].items);
            Event::Repeated { task, body, text: text.as_bytes() }
        } else if answer.next.is_none() && self.tabs[tab].engine.may_outline(task, size).is_some() {
            text = text_of(&Answer { items: Vec::new(), ..answer }, question, &[]);
            Event::Outlined { task, body, text: text.as_bytes(), size }
        } else {
            Event::Replied { task, body, text: Ok(whole.as_bytes()) }
        };
        self.step_in(tab, Context::Identified(call), event);
    }
}
