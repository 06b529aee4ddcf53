//! Reads the host's option objects. A wrong option is thrown as a message that names it.

use js_sys::Reflect;
use wasm_bindgen::prelude::*;

use super::convert::strings;
use crate::rules::options::{Options, Settings};
use crate::rules::protocol::Method;
use crate::rules::time::Millis;

/// The longest delay that a JavaScript timer takes.
const MAX_TIMER: Millis = i32::MAX as Millis;
/// A hundred years, which keeps sums of lifetimes exact and within what stores accept.
const MAX_LIFETIME: Millis = 100.0 * 365.0 * 86_400_000.0;
/// The most that the totals of a 32-bit memory can count.
const MAX_COUNT: f64 = (1u32 << 31) as f64;

/// Reads the members of one object, and remembers the first that is wrong.
struct Fields<'a> {
    object: &'a JsValue,
    problem: Option<String>,
}

impl Fields<'_> {
    /// The member at `path`, which is a name, or that of one of the `limits`.
    fn get(&self, path: &str) -> Option<JsValue> {
        let member = |object: &JsValue, name: &str| Reflect::get(object, &name.into()).ok();
        let value = match path.strip_prefix("limits.") {
            Some(limit) => member(&member(self.object, "limits")?, limit),
            None => member(self.object, path),
        };
        value.filter(|value| !value.is_undefined())
    }

    fn require(&mut self, valid: bool, name: &str, expected: &str) {
        if !valid && self.problem.is_none() {
            self.problem = Some([name, " must be ", expected, "."].concat());
        }
    }

    fn read<T>(
        &mut self,
        name: &str,
        expected: &str,
        read: impl FnOnce(&JsValue) -> Option<T>,
    ) -> Option<T> {
        let value = read(&self.get(name)?);
        self.require(value.is_some(), name, expected);
        value
    }

    fn number(&mut self, name: &str, expected: &str, valid: fn(f64) -> bool) -> Option<f64> {
        self.read(name, expected, |value| value.as_f64().filter(|number| valid(*number)))
    }

    fn flag(&mut self, name: &str) -> bool {
        self.read(name, "true or false", JsValue::as_bool).unwrap_or(false)
    }

    fn millis(&mut self, name: &str, into: &mut Millis) {
        let millis =
            self.number(name, "a number of milliseconds, zero or more", |millis| millis >= 0.0);
        *into = millis.map_or(*into, |millis| millis.min(MAX_LIFETIME));
    }

    fn wait(&mut self, name: &str, into: &mut Millis) {
        let millis =
            self.number(name, "a number of milliseconds above zero", |millis| millis > 0.0);
        *into = millis.map_or(*into, |millis| millis.min(MAX_TIMER));
    }

    fn count(&mut self, name: &str, into: &mut usize) {
        let count = self.number(name, "a whole number above zero", |count| {
            count >= 1.0 && count.floor() == count
        });
        *into = count.map_or(*into, |count| count.min(MAX_COUNT) as usize);
    }
}

pub fn read_options(object: &JsValue) -> Result<Options, String> {
    let (mut fields, mut options) = (Fields { object, problem: None }, Options::default());
    fields.millis("maxTtlMs", &mut options.max_ttl);
    fields.millis("recheckMs", &mut options.recheck);
    fields.wait("storeTimeoutMs", &mut options.store_timeout);
    fields.wait("takeoverMs", &mut options.takeover);
    fields.count("maxBytes", &mut options.max_bytes);
    fields.count("maxPartitions", &mut options.max_partitions);
    fields.count("limits.pages", &mut options.limits.pages);
    fields.count("limits.items", &mut options.limits.items);
    fields.count("limits.bytes", &mut options.limits.bytes);
    options.salt = fields.read("salt", "a string", JsValue::as_string);
    options.store = fields.get("store").is_some();
    options.receipts = fields.get("onReceipt").is_some();
    options.own_clock = fields.get("now").is_some();
    fields.problem.map_or(Ok(options), Err)
}

pub fn read_settings(object: &JsValue, max_ttl: Millis) -> Result<Settings, String> {
    let (mut fields, mut settings) = (Fields { object, problem: None }, Settings::default());
    fields.millis("fallbackTtlMs", &mut settings.fallback_ttl);
    fields.millis("minTtlMs", &mut settings.min_ttl);
    fields.require(settings.min_ttl <= max_ttl, "minTtlMs", "at most the cache's maxTtlMs");
    fields.millis("maxStaleMs", &mut settings.max_stale);
    settings.stale_across_tokens = fields.flag("staleAcrossTokens");
    fields.millis("keepStaleMs", &mut settings.keep_stale);
    if fields.get("droppedTtlMs").is_some() {
        fields.millis("droppedTtlMs", settings.dropped_ttl.insert(0.0));
    }
    settings.verify = fields.flag("verify");
    settings.digest_fields = fields.read("digestFields", "an array of strings", strings);
    let shared =
        fields.read("sharePublic", "true, false or an array of cacheable methods", shared_methods);
    settings.share_public = shared.unwrap_or_default();
    fields.problem.map_or(Ok(settings), Err)
}

fn shared_methods(value: &JsValue) -> Option<Vec<Method>> {
    match value.as_bool() {
        Some(all) => Some(if all { Method::ALL.to_vec() } else { Vec::new() }),
        None => strings(value)?.iter().map(|name| Method::named(name)).collect(),
    }
}
