//! A request's way to the server and back.

use mcp_cache::engine::{Event, TaskId};
use mcp_cache::rules::key::Shape;
use mcp_cache::rules::reason::Reason;

use super::World;
use super::host::Context;
use super::server::text_of;
use crate::simulator::history::{Answer, Body, EMPTY_CURSOR, Moment, Question, Reply, Request};
use crate::simulator::setup::Dice;

/// An answer and its text, or else the code of a JSON-RPC error, if it is one.
pub type Outcome = Result<(Answer, String), Option<i32>>;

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
            who: self.asker(call).1,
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
        let request =
            Request { who: self.asker(request.call).1, sent: self.clock.now(), ..request };
        trace!(self, "  task {} leaves as {:?}", request.task, request.who);
        let slow = self.rng.percent(self.setup.network_faults);
        let latency = self.setup.network_latency * if slow { 20 } else { 1 };
        self.within(latency, move |world| {
            world.meddle();
            let outcome = world.answer(&request);
            world.within(latency, move |world| {
                world.reread(request.call, move |world| world.receive(request, outcome));
            });
        });
    }

    fn receive(&mut self, request: Request, outcome: Outcome) {
        if !self.is_wanted(&request) {
            return;
        }
        let Request { tab, task, call, question, .. } = request;
        self.tabs[tab].fetching.retain(|other| *other != task);
        let context = Context::Identified(call);
        let (answer, text) = match outcome {
            Ok(reply) => reply,
            Err(code) => {
                if let Some(code) = code {
                    self.note_error(
                        self.lookup(call).port,
                        request.who,
                        question.method.name(),
                        question.cursor.is_some(),
                        code,
                    );
                }
                return self.step_in(tab, context, Event::SendFailed { task, code });
            }
        };
        let (pages, items) = (vec![self.history.replies.len()], answer.items.clone());
        let body = self.hold(Body { tab, pages, items, ..Body::default() });
        let opaque = !answer.shareable && question.shape == Shape::Wire && self.rng.bool();
        let repeats = |list: usize| self.history.bodies[list].items == answer.items;
        let envelope =
            (answer.shareable && answer.next.is_none() && request.baseline.is_some_and(repeats))
                .then(|| text_of(&Answer { items: Vec::new(), ..answer }, question));
        self.history.replies.push(Reply { request, answer, received: self.clock.now() });
        if let Some(text) = envelope {
            return self.step_in(
                tab,
                context,
                Event::Repeated { task, body, text: text.as_bytes() },
            );
        }
        let text = if opaque { Err(Reason::Unshareable) } else { Ok(text.as_bytes()) };
        self.step_in(tab, context, Event::Replied { task, body, text });
    }
}
