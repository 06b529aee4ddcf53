//! Performs the engine's effects, as the package's driver does.

use std::collections::{BTreeMap, VecDeque};

use mcp_cache::engine::{BodyId, CallId, Effect, Engine, Event, TaskId};
use mcp_cache::rules::digest::{Diff, Index};
use mcp_cache::rules::time::Instant;
use serde_json::{Value, json};

use super::books::{Actor, Answer, Bodies, Body, Call, Request, Seen};
use super::script::{compact, value_of};
use super::store::Store;

/// The wall time at which every script begins.
const EPOCH: f64 = 1e12;

#[derive(Default)]
pub struct Host {
    pub engines: Vec<Engine>,
    pub actors: Vec<Actor>,
    /// By [`CallId`].
    pub calls: Vec<Call>,
    pub bodies: Bodies,
    pub store: Store,
    pub seen: Seen,
    pub elapsed: f64,
    pub wall_shift: f64,
    requests: BTreeMap<usize, Request>,
    request_count: usize,
    /// When each waiting call loses patience, and at what progress.
    timers: Vec<(f64, CallId, u32)>,
    store_work: VecDeque<(usize, TaskId, Effect, Value)>,
    /// What the request that is being answered failed with.
    failure: Value,
}

impl Host {
    pub fn now(&self) -> Instant {
        Instant { wall: EPOCH + self.wall_shift + self.elapsed, steady: self.elapsed }
    }

    pub fn step(&mut self, cache: usize, event: Event) {
        let now = self.now();
        let effects = self.engines[cache].step(now, event);
        assert!(self.engines[cache].books_balance());
        // The engine hears back only once all of a step's effects are performed.
        let replies: Vec<_> = effects.into_iter().filter_map(|e| self.perform(cache, e)).collect();
        for event in replies {
            self.step(cache, event);
        }
    }

    fn perform(&mut self, cache: usize, effect: Effect) -> Option<Event<'static>> {
        match effect {
            Effect::Fetch { task, call, cursor, .. } => {
                let Call { method, params, .. } = &self.calls[call as usize];
                let (method, mut params) = (method.clone(), params.clone());
                if let Some(cursor) = cursor {
                    params["cursor"] = serde_json::from_str(&cursor).unwrap();
                }
                self.send(Request { call, task: Some(task), method, params, cancelled: false });
                return Some(Event::Sending { task });
            }
            Effect::Pass { call, .. } => {
                let Call { method, params, .. } = &self.calls[call as usize];
                let (method, params) = (method.clone(), params.clone());
                self.send(Request { call, task: None, method, params, cancelled: false });
            }
            Effect::Ready { call } => return Some(Event::Proceed { call }),
            Effect::Dispatch { call, body, position } => {
                self.dispatch(call, body, position as usize);
                return Some(Event::Validated { call, refusal: None });
            }
            Effect::Cancel { task } => self.cancel(cache, |request| request.task == Some(task)),
            Effect::Wait { call, after_ms, progress } => {
                self.timers.retain(|timer| timer.1 != call);
                self.timers.push((self.elapsed + after_ms, call, progress));
            }

            Effect::Assemble { body, field, later_pages, same_as, digest, pages, index } => {
                let sources = same_as.map_or([vec![body], later_pages].concat(), |same| vec![same]);
                let items_of = |page| self.bodies.held[page].value[field].as_array().unwrap();
                let items = json!(sources.iter().flat_map(items_of).collect::<Vec<_>>());
                let tools = Index::decode(&index.0).unwrap().tool_digests();
                let body = self.bodies.held.get_mut(&body).unwrap();
                body.value[field] = items.clone();
                body.list = json!({ "items": items, "digest": digest, "pages": pages, "toolDigests": tools });
            }
            Effect::Release { body } => drop(self.bodies.held.remove(&body).unwrap()),
            Effect::Deliver { call, body, ttl_ms, .. } => self.deliver(call, body, ttl_ms),
            Effect::Peeked { call, found } => {
                let mut result = json!(found);
                if let Some(found) = found {
                    result["tools"] = self.bodies.held[&found.body].list["items"].clone();
                }
                self.end(call, json!({ "result": result }));
            }
            Effect::Reject { call, failure, body, diff } => {
                let tools = body.map(|body| &self.bodies.held[&body].list["items"]);
                let diff = diff.map(names_of);
                self.end(call, json!({ "error": failure.code, "tools": tools, "diff": diff }));
            }
            Effect::Rethrow { call } => self.end(call, json!({ "error": self.failure })),
            Effect::Settled { call, written } => {
                if !written && self.calls[call as usize].needs_store {
                    self.end(call, json!({ "error": "store-failed" }));
                }
            }
            Effect::Receipt { receipt } => self.seen.receipts.push(json!(receipt)),

            Effect::Write { task, body, .. } => {
                let body = self.bodies.held[&body].value.clone();
                self.store_work.push_back((cache, task, effect, body));
            }
            Effect::Read { task, .. }
            | Effect::Claim { task, .. }
            | Effect::Delete { task, .. }
            | Effect::Erase { task, .. } => {
                self.store_work.push_back((cache, task, effect, Value::Null));
            }
            // A script has no wire bytes, and its caches are not tabs.
            Effect::Adopt { .. } | Effect::Broadcast { .. } => {}
            Effect::Lock { .. } | Effect::Unlock { .. } => unreachable!("locks are off"),
        }
        None
    }

    /// Runs store effects, one at a time, until none is left.
    pub fn settle(&mut self) {
        while let Some((cache, task, effect, body)) = self.store_work.pop_front() {
            let outcome = self.store.perform(effect, body, self.elapsed, &mut self.bodies);
            self.step(cache, Event::StoreAnswered { task, outcome });
        }
    }

    pub fn advance(&mut self, millis: f64) {
        let end = self.elapsed + millis;
        loop {
            self.timers.sort_by(|a, b| a.0.total_cmp(&b.0));
            let Some(&(due, call, progress)) = self.timers.first().filter(|timer| timer.0 <= end)
            else {
                break;
            };
            self.timers.remove(0);
            self.elapsed = due;
            self.step(self.actor_of(call).cache, Event::Impatient { call, progress });
            self.settle();
        }
        self.elapsed = end;
    }

    pub fn abort(&mut self, call: CallId) {
        if !self.calls[call as usize].ended {
            let cache = self.actor_of(call).cache;
            self.end(call, json!({ "error": "aborted" }));
            self.cancel(cache, |request| request.call == call && request.task.is_none());
            self.step(cache, Event::Aborted { call });
        }
    }

    /// Answers request `to`, even a cancelled one, or else the newest open one.
    pub fn answer(&mut self, answer: Answer, to: Option<usize>) -> Option<()> {
        let newest = self.requests.iter().rfind(|(_, request)| !request.cancelled);
        let request = self.requests.remove(&to.or(newest.map(|(number, _)| *number))?)?;
        let (call, actor) = (request.call, self.actor_of(request.call));
        let (cache, endpoint) = (actor.cache, actor.endpoint.clone());
        let reloaded = call < actor.first_call;
        let code_of = |failure: &Value| failure.as_i64().map(|code| code as i32);
        match (answer, request.task) {
            _ if request.cancelled => {}
            (Answer::Reply(text), Some(task)) => {
                let (body, text) = (self.bodies.add(value_of(text)), compact(text));
                self.step(cache, Event::Replied { task, body, text: Ok(text.as_bytes()) });
            }
            (Answer::Fail(failure), Some(task)) => {
                self.failure = failure.clone();
                self.step(cache, Event::SendFailed { task, code: code_of(failure) });
            }
            (Answer::Reply(text), None) => self.end(call, json!({ "result": value_of(text) })),
            (Answer::Fail(failure), None) => {
                if let Some(code) = code_of(failure).filter(|_| !reloaded) {
                    let (method, params) = (&request.method, &request.params.to_string());
                    self.step(cache, Event::Refused { endpoint: &endpoint, method, params, code });
                }
                self.end(call, json!({ "error": failure }));
            }
        }
        self.settle();
        Some(())
    }

    pub fn deliver(&mut self, id: CallId, body: BodyId, ttl: Option<f64>) {
        let (call, Body { value, list }) = (&mut self.calls[id as usize], &self.bodies.held[&body]);
        call.list = list.clone();
        let mut result = match call.items_as {
            Some(items) => {
                json!({ items: list["items"], "digest": list["digest"], "pages": list["pages"] })
            }
            None => value.clone(),
        };
        if let (Some(stated), Some(left)) = (result.get_mut("ttlMs"), ttl) {
            *stated = json!(left);
        }
        self.end(id, json!({ "result": result }));
    }

    pub fn dispatch(&mut self, call: CallId, catalog: BodyId, position: usize) {
        let params = self.calls[call as usize].tool.clone();
        assert_eq!(self.bodies.held[&catalog].list["items"][position]["name"], params["name"]);
        let method = "tools/call".into();
        self.send(Request { call, task: None, method, params, cancelled: false });
    }

    fn actor_of(&self, call: CallId) -> &Actor {
        &self.actors[self.calls[call as usize].actor]
    }

    fn send(&mut self, request: Request) {
        self.request_count += 1;
        let (number, by) = (self.request_count, &self.actor_of(request.call).name);
        let Request { method, params, .. } = &request;
        let sent = json!({ "request": number, "by": by, "method": method, "params": params });
        self.seen.sent.push(sent);
        self.requests.insert(number, request);
    }

    fn cancel(&mut self, cache: usize, chosen: impl Fn(&Request) -> bool) {
        for (&number, request) in &mut self.requests {
            let in_cache = self.actors[self.calls[request.call as usize].actor].cache == cache;
            if in_cache && !request.cancelled && chosen(request) {
                request.cancelled = true;
                self.seen.cancelled.push(number);
            }
        }
    }

    fn end(&mut self, id: CallId, mut outcome: Value) {
        let call = &mut self.calls[id as usize];
        assert!(!std::mem::replace(&mut call.ended, true), "call {} ended twice", call.name);
        outcome["call"] = json!(call.name);
        self.timers.retain(|timer| timer.1 != id);
        self.seen.ended.insert(id, outcome);
    }
}

fn names_of(Diff { added, removed, changed }: Diff) -> Value {
    let parse = |tokens: Vec<String>| -> Vec<Value> {
        tokens.iter().map(|token| serde_json::from_str(token).unwrap()).collect()
    };
    json!({ "added": parse(added), "removed": parse(removed), "changed": parse(changed) })
}
