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

struct Fields<'a> {
    object: &'a JsValue,
    path: &'a str,
}

impl Fields<'_> {
    fn get(&self, name: &str) -> Option<JsValue> {
        Reflect::get(self.object, &name.into()).ok().filter(|value| !value.is_undefined())
    }

    #[inline(never)]
    fn wrong(&self, name: &str, expected: &str) -> String {
        [self.path, name, " must be ", expected, "."].concat()
    }

    #[inline(never)]
    fn number(
        &self,
        name: &str,
        valid: fn(f64) -> bool,
        expected: &str,
    ) -> Result<Option<f64>, String> {
        let read = |value: JsValue| {
            value.as_f64().filter(|number| valid(*number)).ok_or_else(|| self.wrong(name, expected))
        };
        self.get(name).map(read).transpose()
    }

    fn millis(&self, name: &str, into: &mut Millis) -> Result<(), String> {
        let millis =
            self.number(name, |millis| millis >= 0.0, "a number of milliseconds, zero or more")?;
        *into = millis.map_or(*into, |millis| millis.min(MAX_LIFETIME));
        Ok(())
    }

    fn wait(&self, name: &str, into: &mut Millis) -> Result<(), String> {
        let millis =
            self.number(name, |millis| millis > 0.0, "a number of milliseconds above zero")?;
        *into = millis.map_or(*into, |millis| millis.min(MAX_TIMER));
        Ok(())
    }

    fn count(&self, name: &str, into: &mut usize) -> Result<(), String> {
        let count = self.number(
            name,
            |count| count >= 1.0 && count.floor() == count,
            "a whole number above zero",
        )?;
        *into = count.map_or(*into, |count| count.min(MAX_COUNT) as usize);
        Ok(())
    }
}

pub fn read_options(object: &JsValue) -> Result<Options, String> {
    let (fields, mut options) = (Fields { object, path: "" }, Options::default());
    fields.millis("maxTtlMs", &mut options.max_ttl)?;
    fields.millis("recheckMs", &mut options.recheck)?;
    fields.wait("storeTimeoutMs", &mut options.store_timeout)?;
    fields.wait("takeoverMs", &mut options.takeover)?;
    fields.count("maxBytes", &mut options.max_bytes)?;
    fields.count("maxPartitions", &mut options.max_partitions)?;
    if let Some(object) = &fields.get("limits") {
        if !object.is_object() {
            return Err(fields.wrong("limits", "an object"));
        }
        let limits = Fields { object, path: "limits." };
        limits.count("pages", &mut options.limits.pages)?;
        limits.count("items", &mut options.limits.items)?;
        limits.count("bytes", &mut options.limits.bytes)?;
    }
    if let Some(salt) = fields.get("salt") {
        options.salt = Some(salt.as_string().ok_or_else(|| fields.wrong("salt", "a string"))?);
    }
    options.store = fields.get("store").is_some();
    options.receipts = fields.get("onReceipt").is_some();
    options.own_clock = fields.get("now").is_some();
    Ok(options)
}

pub fn read_settings(object: &JsValue) -> Result<Settings, String> {
    let (fields, mut settings) = (Fields { object, path: "" }, Settings::default());
    fields.millis("fallbackTtlMs", &mut settings.fallback_ttl)?;
    fields.millis("keepStaleMs", &mut settings.keep_stale)?;
    if fields.get("droppedTtlMs").is_some() {
        fields.millis("droppedTtlMs", settings.dropped_ttl.insert(0.0))?;
    }
    if let Some(verify) = fields.get("verify") {
        settings.verify =
            verify.as_bool().ok_or_else(|| fields.wrong("verify", "true or false"))?;
    }
    if let Some(names) = fields.get("digestFields") {
        settings.digest_fields = Some(
            strings(&names).ok_or_else(|| fields.wrong("digestFields", "an array of strings"))?,
        );
    }
    if let Some(share) = fields.get("sharePublic") {
        let methods = match share.as_bool() {
            Some(all) => Some(if all { Method::ALL.to_vec() } else { Vec::new() }),
            None => strings(&share)
                .and_then(|names| names.iter().map(|name| Method::named(name)).collect()),
        };
        settings.share_public = methods.ok_or_else(|| {
            fields.wrong("sharePublic", "true, false or an array of cacheable methods")
        })?;
    }
    Ok(settings)
}
