//! Turns a script's steps into engine events.

use std::rc::Rc;

use mcp_cache::engine::{Ask, CallId, Endpoint, Engine, Event, Goal, Mode};
use mcp_cache::rules::key::Shape;
use mcp_cache::rules::options::{Options, Settings};
use mcp_cache::rules::params::Given;
use mcp_cache::rules::protocol::Method;
use serde::Serialize;
use serde_json::{Value, json};
use strum::VariantArray;

use super::books::{Actor, Answer, Call};
use super::expect::unmet;
use super::host::Host;
use super::script::{self, Script, Step, value_of};

/// Runs a script up to the first step that does not go as it says.
pub fn first_failure(script: &Script, receipts: bool) -> Option<String> {
    let mut run = Run::new(script, receipts);
    script.steps.iter().zip(1..).find_map(|(step, number)| {
        run.take(step, number).err().map(|failure| format!("step {number}: {failure}"))
    })
}

struct Run<'a> {
    script: &'a Script,
    receipts: bool,
    host: Host,
    /// Makes each engine's seed differ.
    opened: u8,
}

impl<'a> Run<'a> {
    fn new(script: &'a Script, receipts: bool) -> Self {
        let mut run = Self { script, receipts, host: Host::default(), opened: 0 };
        let mut caches = Vec::new();
        for (name, given) in &script.endpoints {
            let cache_name = given.cache.as_deref().unwrap_or("main");
            if !caches.contains(&cache_name) {
                caches.push(cache_name);
                let engine = run.engine();
                run.host.engines.push(engine);
            }
            let partition = given.partition.as_ref().unwrap_or(name);
            run.host.actors.push(Actor {
                name: name.clone(),
                cache: caches.iter().position(|name| *name == cache_name).unwrap(),
                endpoint: endpoint(given, partition),
                partition: Some(partition.clone()),
                credential: given.credential.clone(),
                context: given.context.as_ref().map(Value::to_string).unwrap_or_default(),
                first_call: 0,
            });
        }
        run.host.actors.iter().for_each(Actor::identify);
        run
    }

    fn engine(&mut self) -> Engine {
        let (given, usual) = (&self.script.options, Options::default());
        let mut options = Options {
            max_ttl: given.max_ttl_ms.unwrap_or(usual.max_ttl),
            max_bytes: given.max_bytes.unwrap_or(usual.max_bytes),
            max_partitions: given.max_partitions.unwrap_or(usual.max_partitions),
            recheck: given.recheck_ms.unwrap_or(usual.recheck),
            store_timeout: given.store_timeout_ms.unwrap_or(usual.store_timeout),
            takeover: given.takeover_ms.unwrap_or(usual.takeover),
            salt: Some(given.salt.as_deref().unwrap_or("replay").into()),
            store: given.store,
            receipts: self.receipts,
            ..usual
        };
        let limits = &mut options.limits;
        limits.pages = given.limits.pages.unwrap_or(limits.pages);
        limits.items = given.limits.items.unwrap_or(limits.items);
        limits.bytes = given.limits.bytes.unwrap_or(limits.bytes);
        self.opened += 1;
        Engine::new(options, [self.opened; 32])
    }

    fn take(&mut self, step: &Step, number: usize) -> Result<(), String> {
        let is_named = |actor: &Actor| step.by.as_ref().is_none_or(|by| *by == actor.name);
        let actor = self.host.actors.iter().position(is_named).ok_or("no such endpoint")?;
        let call = self.host.calls.len() as CallId;
        let name = step.name.clone().unwrap_or(number.to_string());
        let needs_store = step.notify.is_none() && !step.reload;
        self.host.calls.push(Call { name, actor, needs_store, ..Call::default() });
        self.begin(step, actor, call)?;
        self.act(step, actor, call)?;
        self.host.settle();

        let replies = step.reply.iter().chain(&step.pages).map(Answer::Reply);
        for answer in replies.chain(step.fail.iter().map(Answer::Fail)) {
            self.host.answer(answer, step.to).ok_or("no request is waiting for this answer")?;
        }
        let expect = step.expect.as_deref().map(value_of).unwrap_or_default();
        let transition = self.observe(actor, &expect);
        unmet(expect, &transition, self.receipts).map_or(Ok(()), Err)
    }

    /// Starts the step's call, if it has one. Like the driver, it tries the hit path first.
    fn begin(&mut self, step: &Step, actor: usize, id: CallId) -> Result<(), String> {
        let params = step.params.as_ref().map(Value::to_string).unwrap_or_default();
        let mode = step.mode.as_deref().map_or(Ok(Mode::Use), variant)?;
        let ask = |method, shape| Ask { method, params: &params, shape, mode, goal: Goal::Deliver };
        let (ask, items_as) = match (&step.request, &step.list, &step.call_tool) {
            (Some(method), ..) => (ask(method, Shape::Result), None),
            (_, Some(method), _) => (ask(method, Shape::List), Some("items")),
            (.., Some(tool)) => (Ask::catalog(self.fence(step, &tool["name"])?), None),
            _ if step.catalog => (ask("tools/list", Shape::List), Some("tools")),
            _ if step.peek => (Ask::catalog(Goal::Peek), None),
            _ => return Ok(()),
        };
        let host = &mut self.host;
        let call = &mut host.calls[id as usize];
        (call.method, call.items_as) = (ask.method.into(), items_as);
        (call.params, call.tool) = (json!(step.params), json!(step.call_tool));

        let (now, cache) = (host.now(), host.actors[actor].cache);
        let (engine, endpoint) = (&mut host.engines[cache], &host.actors[actor].endpoint.clone());
        if let Goal::Fence { name, plan } = &ask.goal
            && let Some((catalog, position)) = engine.fence_hit(now, endpoint, name, plan)
        {
            host.dispatch(id, catalog, position);
        } else if (&ask.goal, mode) == (&Goal::Deliver, Mode::Use)
            && let Some(method) = Method::named(ask.method)
            && let Some(hit) =
                engine.hit(now, endpoint, method, ask.shape, Given::Json(params.as_bytes()))
        {
            host.deliver(id, hit.body, Some(hit.ttl));
        } else {
            host.step(cache, Event::Begin { call: id, endpoint, ask });
        }
        Ok(())
    }

    fn fence(&self, step: &Step, name: &Value) -> Result<Goal, String> {
        let list = &self.host.calls[self.call_named(step.plan.as_deref())?].list;
        let mut tools = list["items"].as_array().into_iter().flatten();
        let digest = match tools.position(|tool| tool["name"] == *name) {
            Some(position) if step.per_tool => &list["toolDigests"][position],
            _ => &list["digest"],
        };
        let plan = digest.as_str().ok_or("that call has given no digest")?;
        Ok(Goal::Fence { name: name.to_string(), plan: plan.into() })
    }

    fn call_named(&self, name: Option<&str>) -> Result<usize, &'static str> {
        self.host.calls.iter().position(|call| Some(&*call.name) == name).ok_or("no such call")
    }

    /// Performs the step's action, if that is no call.
    fn act(&mut self, step: &Step, actor: usize, call: CallId) -> Result<(), String> {
        if let Some(name) = &step.abort {
            self.host.abort(self.call_named(Some(name))? as CallId);
        }
        let host = &mut self.host;
        let (cache, endpoint) = (host.actors[actor].cache, &*host.actors[actor].endpoint.clone());
        let text = |value: &Value| value.is_string().then(|| value.to_string());
        if let Some(method) = &step.notify {
            let uri = step.params.as_ref().and_then(|params| params["uri"].as_str());
            for _ in 0..step.repeat.unwrap_or(1) {
                host.step(cache, Event::Notified { endpoint, method, uri });
            }
            host.step(cache, Event::Settle { call });
        } else if let Some(target) = &step.invalidate {
            let namespace = &target["namespace"].to_string();
            let method = target["method"].as_str().and_then(Method::named);
            host.step(cache, Event::Invalidate { namespace, method, uri: target["uri"].as_str() });
            host.step(cache, Event::Settle { call });
        } else if let Some(target) = &step.clear {
            let (namespace, partition) = (text(&target["namespace"]), text(&target["partition"]));
            let (namespace, partition) = (namespace.as_deref(), partition.as_deref());
            host.step(cache, Event::Clear { call, namespace, partition });
        } else if let Some(partition) = &step.rotate {
            host.actors[actor].partition = partition.clone();
            let partition = text(&json!(partition));
            host.step(cache, Event::Rotate { call, endpoint, partition: partition.as_deref() });
            host.actors[actor].identify();
        } else if let Some(credential) = &step.credential {
            host.actors[actor].credential = credential.clone();
            host.actors[actor].identify();
        } else if let Some(state) = &step.listener {
            host.step(cache, Event::Listener { endpoint, state: variant(state)? });
        } else if let Some(state) = &step.store {
            host.store.down = state == "down";
        } else if let Some(millis) = step.advance {
            host.advance(millis);
        } else if step.reload {
            self.reload(cache, call);
        }
        self.host.wall_shift += step.shift_wall;
        Ok(())
    }

    fn reload(&mut self, cache: usize, call: CallId) {
        self.host.step(cache, Event::Close);
        self.host.step(cache, Event::Flush);
        self.host.settle();
        assert!(self.host.engines[cache].is_idle());
        self.host.engines[cache] = self.engine();
        for (index, (_, given)) in self.script.endpoints.iter().enumerate() {
            let actor = &mut self.host.actors[index];
            if actor.cache != cache {
                continue;
            }
            actor.endpoint = endpoint(given, actor.partition.as_deref().unwrap_or("signed out"));
            actor.first_call = call;
            actor.identify();
            if actor.partition.is_none() {
                let endpoint = &actor.endpoint.clone();
                self.host.step(cache, Event::Rotate { call, endpoint, partition: None });
            }
        }
    }

    fn observe(&mut self, actor: usize, expect: &Value) -> Value {
        let (now, seen) = (self.host.now(), std::mem::take(&mut self.host.seen));
        let actor = &self.host.actors[actor];
        let engine = &mut self.host.engines[actor.cache];
        let decision = |receipt: &Value| {
            ["disposition", "reason"].map(|field| receipt[field].as_str().unwrap()).join("/")
        };
        json!({
            "sent": seen.sent,
            "cancelled": seen.cancelled,
            "decisions": seen.receipts.iter().map(decision).collect::<Vec<_>>(),
            "receipts": seen.receipts,
            "ended": seen.ended.values().collect::<Vec<_>>(),
            "state": expect.get("state").map(|_| engine.state(now, &actor.endpoint).0),
            "stats": engine.counters(),
        })
    }
}

fn endpoint(given: &script::Endpoint, partition: &str) -> Rc<Endpoint> {
    let shares = |method: &Method| match &given.share_public {
        Value::Array(names) => names.contains(&json!(method.name())),
        all => all == true,
    };
    let settings = Settings {
        share_public: Method::ALL.iter().copied().filter(shares).collect(),
        fallback_ttl: given.fallback_ttl_ms,
        dropped_ttl: given.dropped_ttl_ms,
        keep_stale: given.keep_stale_ms,
        verify: given.verify,
        digest_fields: given.digest_fields.clone(),
    };
    let namespace = json!(given.namespace.as_deref().unwrap_or("server"));
    Rc::new(Endpoint::new(&namespace.to_string(), &json!(partition).to_string(), settings))
}

fn variant<T: VariantArray + Serialize + Copy>(name: &str) -> Result<T, String> {
    let found = T::VARIANTS.iter().find(|variant| json!(variant) == name);
    found.copied().ok_or(format!("{name} is unknown"))
}
