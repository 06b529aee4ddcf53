//! The engine as JavaScript sees it: one method for each [`Event`].

use std::rc::Rc;

use js_sys::Uint8Array;
use strum::VariantArray;
use wasm_bindgen::prelude::*;

use super::convert::{strings, to_js, variant};
use super::heap;
use super::options::{read_options, read_settings};
use crate::engine::{
    Ask, BodyId, CallId, Endpoint, Engine, Event, Goal, Mode, RecordRead, StoreOutcome, TaskId,
};
use crate::rules::digest::Index;
use crate::rules::key::{self, Shape};
use crate::rules::params::{self, Given};
use crate::rules::protocol::Method;
use crate::rules::reason::Reason;
use crate::rules::time::Instant;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "Effect[]")]
    pub type Effects;
    #[wasm_bindgen(typescript_type = "Mode")]
    pub type JsMode;
    #[wasm_bindgen(typescript_type = "Shape")]
    pub type JsShape;
    #[wasm_bindgen(typescript_type = "Reason")]
    pub type JsReason;
    #[wasm_bindgen(typescript_type = "ListenerState")]
    pub type JsListenerState;
    #[wasm_bindgen(typescript_type = "readonly string[]")]
    pub type JsStrings;
}

/// What [`Core::hit`] and [`Core::fence_hit`] give for no hit. The host never names a body so.
const MISS: BodyId = 0;

/// The cacheable methods and the shapes, in the order of their numbers for [`Core::hit`], and the
/// length past which the host need not offer params or a URI.
#[wasm_bindgen(unchecked_return_type = "[methods: string[], shapes: Shape[], maxKeyBytes: number]")]
pub fn constants() -> JsValue {
    let methods: Vec<&str> = Method::ALL.iter().map(|method| method.name()).collect();
    to_js(&(methods, Shape::VARIANTS, params::MAX_BYTES))
}

/// See [`key::derive_partition`]. The strings are JSON text.
#[wasm_bindgen(js_name = derivePartition)]
pub fn derive_partition(subject: &str, tenant: &str, grants: &JsStrings) -> String {
    key::derive_partition(subject, tenant, &strings(grants).unwrap_or_default())
}

/// Each tool's digest, from the `index` of an assemble effect.
#[wasm_bindgen(js_name = toolDigests, unchecked_return_type = "(string | undefined)[]")]
pub fn tool_digests(index: &[u8]) -> JsValue {
    to_js(&Index::decode(index).map(|index| index.tool_digests()).unwrap_or_default())
}

/// An [`Endpoint`].
#[wasm_bindgen]
pub struct Handle(Rc<Endpoint>);

#[wasm_bindgen]
impl Handle {
    #[wasm_bindgen(constructor)]
    pub fn new(
        namespace: &str,
        partition: &str,
        settings: &js_sys::Object,
    ) -> Result<Self, String> {
        Ok(Self(Rc::new(Endpoint::new(namespace, partition, read_settings(settings)?))))
    }

    pub fn identify(&self, credential: &str, context: &str) {
        self.0.identify(credential, context);
    }
}

/// An [`Engine`]. Events happen at the time last given to [`Core::at`].
#[wasm_bindgen]
pub struct Core {
    engine: Engine,
    now: Instant,
    detail: f64,
    /// `limits.bytes`, past which the host need not offer a result's text.
    #[wasm_bindgen(readonly, js_name = maxResultBytes)]
    pub max_result_bytes: usize,
    /// `storeTimeoutMs`.
    #[wasm_bindgen(readonly, js_name = storeTimeoutMs)]
    pub store_timeout: f64,
}

#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(constructor)]
    pub fn new(options: &js_sys::Object, locks: bool) -> Result<Self, String> {
        let mut options = read_options(options)?;
        options.locks = locks;
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(
            |_| "crypto.getRandomValues failed. On Workers, open the cache inside a handler.",
        )?;
        let (max_result_bytes, store_timeout) = (options.limits.bytes, options.store_timeout);
        Ok(Self {
            engine: Engine::new(options, seed),
            now: Instant::default(),
            detail: 0.0,
            max_result_bytes,
            store_timeout,
        })
    }

    /// The body that answers a request with no params, or zero.
    pub fn hit(
        &mut self,
        endpoint: &Handle,
        method: usize,
        shape: usize,
        wall: f64,
        steady: f64,
    ) -> BodyId {
        self.try_hit(endpoint, (method, shape), Given::Json(&[]), Instant { wall, steady })
    }

    /// The body that answers a request, or zero. With `is_uri`, `params` is their only member, `uri`.
    #[wasm_bindgen(js_name = hitWith)]
    #[allow(clippy::too_many_arguments, reason = "only scalars cross the boundary for free")]
    pub fn hit_with(
        &mut self,
        endpoint: &Handle,
        method: usize,
        shape: usize,
        params: &str,
        is_uri: bool,
        wall: f64,
        steady: f64,
    ) -> BodyId {
        let given = if is_uri { Given::Uri } else { Given::Json };
        self.try_hit(endpoint, (method, shape), given(params.as_bytes()), Instant { wall, steady })
    }

    /// The catalog that lets a tool call through, or zero.
    #[wasm_bindgen(js_name = fenceHit)]
    pub fn fence_hit(&mut self, endpoint: &Handle, name: &str, plan: &str) -> BodyId {
        let hit = self.engine.fence_hit(self.now, &endpoint.0, name, plan);
        self.note(hit.map(|(body, position)| (body, position as f64)))
    }

    /// The lifetime left of the last hit, or the tool's position after a fence hit.
    pub fn detail(&self) -> f64 {
        self.detail
    }

    pub fn at(&mut self, wall: f64, steady: f64) {
        self.now = Instant { wall, steady };
    }

    #[wasm_bindgen(unchecked_return_type = "[state: CatalogState, body: number | undefined]")]
    pub fn state(&mut self, endpoint: &Handle) -> JsValue {
        to_js(&self.engine.state(self.now, &endpoint.0))
    }

    #[wasm_bindgen(unchecked_return_type = "Counters")]
    pub fn counters(&self) -> JsValue {
        to_js(&self.engine.counters())
    }

    #[wasm_bindgen(js_name = skipsStore)]
    pub fn skips_store(&mut self) -> bool {
        self.engine.skips_store(self.now)
    }

    pub fn lookup(
        &mut self,
        call: CallId,
        endpoint: &Handle,
        method: &str,
        params: &str,
        shape: &JsShape,
        mode: &JsMode,
    ) -> Result<Effects, String> {
        let shape = variant(shape).unwrap_or(Shape::Result);
        let mode = variant(mode).ok_or(r#"mode must be "use", "refresh" or "bypass"."#)?;
        Ok(self.begin(call, endpoint, Ask { method, params, shape, mode, goal: Goal::Deliver }))
    }

    pub fn fence(
        &mut self,
        call: CallId,
        endpoint: &Handle,
        name: String,
        plan: String,
    ) -> Effects {
        self.begin(call, endpoint, Ask::catalog(Goal::Fence { name, plan }))
    }

    pub fn peek(&mut self, call: CallId, endpoint: &Handle, anew: bool) -> Effects {
        let mode = if anew { Mode::Refresh } else { Mode::Use };
        self.begin(call, endpoint, Ask { mode, ..Ask::catalog(Goal::Peek) })
    }

    #[wasm_bindgen(js_name = namesCatalog)]
    pub fn names_catalog(&mut self, endpoint: &Handle, keys: &JsValue) -> bool {
        self.engine.names_catalog(&endpoint.0, &strings(keys).unwrap_or_default())
    }

    pub fn aborted(&mut self, call: CallId) -> Effects {
        self.step(Event::Aborted { call })
    }

    pub fn impatient(&mut self, call: CallId, progress: u32) -> Effects {
        self.step(Event::Impatient { call, progress })
    }

    pub fn proceed(&mut self, call: CallId) -> Effects {
        self.step(Event::Proceed { call })
    }

    pub fn validated(&mut self, call: CallId, refusal: Option<JsReason>) -> Effects {
        self.step(Event::Validated { call, refusal: refusal.and_then(|reason| variant(&reason)) })
    }

    pub fn sending(&mut self, task: TaskId) -> Effects {
        self.step(Event::Sending { task })
    }

    pub fn replied(&mut self, task: TaskId, body: BodyId, text: &[u8]) -> Effects {
        self.step(Event::Replied { task, body, text: Ok(text) })
    }

    pub fn repeated(&mut self, task: TaskId, body: BodyId, text: &[u8]) -> Effects {
        self.step(Event::Repeated { task, body, text })
    }

    /// A reply whose text the host cannot offer.
    #[wasm_bindgen(js_name = repliedOpaque)]
    pub fn replied_opaque(&mut self, task: TaskId, body: BodyId, reason: &JsReason) -> Effects {
        self.step(Event::Replied {
            task,
            body,
            text: Err(variant(reason).unwrap_or(Reason::MalformedResult)),
        })
    }

    #[wasm_bindgen(js_name = sendFailed)]
    pub fn send_failed(&mut self, task: TaskId, code: Option<i32>) -> Effects {
        self.step(Event::SendFailed { task, code })
    }

    pub fn locked(&mut self, task: TaskId) -> Effects {
        self.step(Event::Locked { task })
    }

    /// For each record read, `bodies` names its body if `headers` has bytes, which is `undefined`
    /// for an absent record and `null` for a damaged one.
    #[wasm_bindgen(js_name = storeDone)]
    pub fn store_done(
        &mut self,
        task: TaskId,
        #[wasm_bindgen(unchecked_param_type = "(Uint8Array | undefined)[]")] tokens: &js_sys::Array,
        #[wasm_bindgen(unchecked_param_type = "(Uint8Array | null | undefined)[]")]
        headers: &js_sys::Array,
        #[wasm_bindgen(unchecked_param_type = "number[]")] bodies: &js_sys::Array,
    ) -> Effects {
        let bytes = |value: &JsValue| {
            value.is_object().then(|| value.unchecked_ref::<Uint8Array>().to_vec())
        };
        let record = |(header, body): (JsValue, JsValue)| match bytes(&header) {
            Some(header) => {
                RecordRead::Unsealed { body: body.as_f64().unwrap_or_default() as BodyId, header }
            }
            None if header.is_null() => RecordRead::Damaged,
            None => RecordRead::Absent,
        };
        let tokens = tokens.iter().map(|token| bytes(&token)).collect();
        let records = headers.iter().zip(bodies.iter()).map(record).collect();
        self.step(Event::StoreAnswered { task, outcome: StoreOutcome::Done { tokens, records } })
    }

    #[wasm_bindgen(js_name = storeFailed)]
    pub fn store_failed(&mut self, task: TaskId, timed_out: bool) -> Effects {
        let outcome = if timed_out { StoreOutcome::TimedOut } else { StoreOutcome::Failed };
        self.step(Event::StoreAnswered { task, outcome })
    }

    #[wasm_bindgen(js_name = wroteLate)]
    pub fn wrote_late(&mut self, key: &str) -> Effects {
        self.step(Event::WroteLate { key })
    }

    pub fn notified(&mut self, endpoint: &Handle, method: &str, uri: Option<String>) -> Effects {
        self.step(Event::Notified { endpoint: &endpoint.0, method, uri: uri.as_deref() })
    }

    pub fn refused(&mut self, endpoint: &Handle, method: &str, params: &str, code: i32) -> Effects {
        self.step(Event::Refused { endpoint: &endpoint.0, method, params, code })
    }

    pub fn unauthorized(&mut self, endpoint: &Handle) -> Effects {
        self.step(Event::Unauthorized { endpoint: &endpoint.0 })
    }

    pub fn listener(
        &mut self,
        endpoint: &Handle,
        state: &JsListenerState,
    ) -> Result<Effects, String> {
        let state = variant(state).ok_or(
            r#"state must be "requested", "acknowledged", "healthy", "dropped" or "retrying"."#,
        )?;
        Ok(self.step(Event::Listener { endpoint: &endpoint.0, state }))
    }

    pub fn invalidate(
        &mut self,
        namespace: &str,
        method: Option<String>,
        uri: Option<String>,
    ) -> Result<Effects, String> {
        let method = method
            .map(|name| Method::named(&name).ok_or("method must be a cacheable method."))
            .transpose()?;
        Ok(self.step(Event::Invalidate { namespace, method, uri: uri.as_deref() }))
    }

    pub fn settle(&mut self, call: CallId) -> Effects {
        self.step(Event::Settle { call })
    }

    pub fn clear(
        &mut self,
        call: CallId,
        namespace: Option<String>,
        partition: Option<String>,
    ) -> Effects {
        self.step(Event::Clear {
            call,
            namespace: namespace.as_deref(),
            partition: partition.as_deref(),
        })
    }

    pub fn rotate(
        &mut self,
        call: CallId,
        endpoint: &Handle,
        partition: Option<String>,
    ) -> Effects {
        self.step(Event::Rotate { call, endpoint: &endpoint.0, partition: partition.as_deref() })
    }

    /// Any script of the origin can post to the channel, so `keys` may be anything.
    pub fn heard(&mut self, keys: &JsValue, written: bool) -> Effects {
        self.step(Event::Heard { keys: &strings(keys).unwrap_or_default(), written })
    }

    pub fn resumed(&mut self) -> Effects {
        self.step(Event::Resumed)
    }

    pub fn flush(&mut self) -> Effects {
        self.step(Event::Flush)
    }

    pub fn close(&mut self) -> Effects {
        self.step(Event::Close)
    }
}

impl Core {
    fn begin(&mut self, call: CallId, endpoint: &Handle, ask: Ask) -> Effects {
        self.step(Event::Begin { call, endpoint: &endpoint.0, ask })
    }

    #[inline(never)]
    fn step(&mut self, event: Event) -> Effects {
        let effects = self.engine.step(self.now, event);
        heap::grow_ahead();
        to_js(&effects).unchecked_into()
    }

    #[inline(never)]
    fn try_hit(
        &mut self,
        endpoint: &Handle,
        (method, shape): (usize, usize),
        params: Given,
        now: Instant,
    ) -> BodyId {
        let (Some(&method), Some(&shape)) = (Method::ALL.get(method), Shape::VARIANTS.get(shape))
        else {
            return MISS;
        };
        let hit = self.engine.hit(now, &endpoint.0, method, shape, params);
        self.note(hit.map(|hit| (hit.body, hit.ttl)))
    }

    #[inline(always)]
    fn note(&mut self, hit: Option<(BodyId, f64)>) -> BodyId {
        let (body, detail) = hit.unwrap_or((MISS, 0.0));
        self.detail = detail;
        body
    }
}
