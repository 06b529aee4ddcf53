//! One method of [`Core`] for each [`Event`].

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

use super::convert::{
    Effects, JsListenerState, JsMode, JsReason, JsShape, strings, to_js, variant,
};
use super::core::Core;
use super::handle::Handle;
use super::heap;
use crate::engine::{Ask, BodyId, CallId, Event, Goal, Mode, RecordRead, StoreOutcome, TaskId};
use crate::rules::evidence::Evidence;
use crate::rules::key::Shape;
use crate::rules::protocol::Method;
use crate::rules::reason::Reason;
use crate::rules::reply::Size;

#[wasm_bindgen]
impl Core {
    #[allow(
        clippy::too_many_arguments,
        reason = "only scalars and text cross the boundary cheaply"
    )]
    pub fn lookup(
        &mut self,
        call: CallId,
        endpoint: &Handle,
        method: &str,
        params: &str,
        shape: &JsShape,
        mode: &JsMode,
        items_only: bool,
    ) -> Result<Effects, String> {
        let shape = variant(shape).unwrap_or(Shape::Result);
        let mode = variant(mode).ok_or(r#"mode must be "use", "refresh" or "bypass"."#)?;
        let goal = if items_only { Goal::Items } else { Goal::Deliver };
        Ok(self.begin(call, endpoint, Ask { method, params, shape, mode, goal }))
    }

    pub fn revalidate(
        &mut self,
        call: CallId,
        endpoint: &Handle,
        method: &str,
        params: &str,
        shape: &JsShape,
        announced: bool,
    ) -> Effects {
        let (shape, goal) =
            (variant(shape).unwrap_or(Shape::Result), Goal::Revalidate { announced });
        self.begin(call, endpoint, Ask { method, params, shape, mode: Mode::Use, goal })
    }

    pub fn fence(
        &mut self,
        call: CallId,
        endpoint: &Handle,
        name: String,
        plan: String,
        anew: bool,
    ) -> Effects {
        self.begin_catalog(call, endpoint, Goal::Fence { name, plan }, anew)
    }

    pub fn peek(&mut self, call: CallId, endpoint: &Handle, anew: bool) -> Effects {
        self.begin_catalog(call, endpoint, Goal::Peek, anew)
    }

    pub fn aborted(&mut self, call: CallId) -> Effects {
        self.step(Event::Aborted { call })
    }

    #[wasm_bindgen(js_name = takeoverDue)]
    pub fn takeover_due(&mut self, call: CallId, progress: u32) -> Effects {
        self.step(Event::TakeoverDue { call, progress })
    }

    pub fn proceed(&mut self, call: CallId) -> Effects {
        self.step(Event::Proceed { call })
    }

    pub fn validated(&mut self, call: CallId, failure: Option<JsReason>) -> Effects {
        self.step(Event::Validated { call, failure: failure.and_then(|reason| variant(&reason)) })
    }

    pub fn sending(&mut self, task: TaskId) -> Effects {
        self.step(Event::Sending { task })
    }

    pub fn resent(&mut self, task: TaskId) -> Effects {
        self.step(Event::Resent { task })
    }

    pub fn replied(&mut self, task: TaskId, body: BodyId, text: &[u8]) -> Effects {
        self.step(Event::Replied { task, body, text: Ok(text) })
    }

    pub fn repeated(&mut self, task: TaskId, body: BodyId, text: &[u8]) -> Effects {
        self.step(Event::Repeated { task, body, text })
    }

    pub fn outlined(
        &mut self,
        task: TaskId,
        body: BodyId,
        text: &[u8],
        length: usize,
        containers: usize,
        scalars: usize,
    ) -> Effects {
        let size = Size { text: length, containers, scalars, depth: 0 };
        self.step(Event::Outlined { task, body, text, size })
    }

    pub fn shown(&mut self, call: CallId, text: &[u8]) -> Effects {
        self.step(Event::Shown { call, text })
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
    pub fn send_failed(&mut self, task: TaskId, code: Option<i32>, shareable: bool) -> Effects {
        self.step(Event::SendFailed { task, code, shareable })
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
        waited: f64,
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
        self.step(Event::StoreAnswered {
            task,
            outcome: StoreOutcome::Done { tokens, records },
            waited,
        })
    }

    #[wasm_bindgen(js_name = storeFailed)]
    pub fn store_failed(&mut self, task: TaskId, timed_out: bool) -> Effects {
        let outcome = if timed_out { StoreOutcome::TimedOut } else { StoreOutcome::Failed };
        self.step(Event::StoreAnswered { task, outcome, waited: 0.0 })
    }

    #[wasm_bindgen(js_name = wroteLate)]
    pub fn wrote_late(&mut self, key: &str) -> Effects {
        self.step(Event::WroteLate { key })
    }

    pub fn notified(&mut self, endpoint: &Handle, method: &str, uri: Option<String>) -> Effects {
        self.observe(endpoint, Evidence::Notification { method, uri: uri.as_deref() })
    }

    #[wasm_bindgen(js_name = rpcError)]
    pub fn rpc_error(
        &mut self,
        endpoint: &Handle,
        method: &str,
        params: &str,
        code: i32,
    ) -> Effects {
        self.observe(endpoint, Evidence::RpcError { method, params, code })
    }

    pub fn unauthorized(&mut self, endpoint: &Handle) -> Effects {
        self.observe(endpoint, Evidence::Unauthorized)
    }

    pub fn connected(&mut self, endpoint: &Handle) -> Effects {
        self.observe(endpoint, Evidence::Connected)
    }

    #[wasm_bindgen(js_name = fetchedTools)]
    pub fn fetched_tools(&mut self, endpoint: &Handle) -> Effects {
        self.observe(endpoint, Evidence::FetchedTools)
    }

    /// See [`Evidence::of_result`].
    #[wasm_bindgen(js_name = sawResult)]
    pub fn saw_result(&mut self, endpoint: &Handle, method: &str, result: &[u8]) -> Effects {
        match Evidence::of_result(method, result) {
            Some(evidence) => self.observe(endpoint, evidence),
            None => js_sys::Array::new().unchecked_into(),
        }
    }

    pub fn listener(
        &mut self,
        endpoint: &Handle,
        state: &JsListenerState,
    ) -> Result<Effects, String> {
        let state = variant(state).ok_or(
            r#"state must be "requested", "acknowledged", "healthy", "dropped" or "retrying"."#,
        )?;
        Ok(self.observe(endpoint, Evidence::Listener(state)))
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
    #[wasm_bindgen(js_name = tabMessage)]
    pub fn tab_message(&mut self, keys: &JsValue, written: bool) -> Effects {
        self.step(Event::TabMessage { keys: &strings(keys).unwrap_or_default(), written })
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
    fn observe(&mut self, endpoint: &Handle, evidence: Evidence) -> Effects {
        self.step(Event::Observed { endpoint: &endpoint.0, evidence })
    }

    fn begin_catalog(
        &mut self,
        call: CallId,
        endpoint: &Handle,
        goal: Goal,
        anew: bool,
    ) -> Effects {
        let mode = if anew { Mode::Refresh } else { Mode::Use };
        self.begin(call, endpoint, Ask { mode, ..Ask::catalog(goal) })
    }

    fn begin(&mut self, call: CallId, endpoint: &Handle, ask: Ask) -> Effects {
        self.step(Event::Begin { call, endpoint: &endpoint.0, ask })
    }

    fn step(&mut self, event: Event) -> Effects {
        let effects = self.engine.step(self.now, event);
        heap::grow_ahead();
        to_js(&effects).unchecked_into()
    }
}
