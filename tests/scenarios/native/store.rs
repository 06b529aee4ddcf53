//! The store that a script's caches share. Records are not encrypted, but only their secret opens them.

use std::collections::HashMap;

use mcp_cache::engine::{Effect, RecordRead, StoreOutcome};
use serde_json::Value;

use super::books::Bodies;

struct Row {
    expires: f64,
    /// A token, or a record's header.
    bytes: Vec<u8>,
    secret: Vec<u8>,
    body: Value,
}

#[derive(Default)]
pub struct Store {
    pub down: bool,
    rows: HashMap<String, Row>,
}

impl Store {
    /// `body` is a write's.
    pub fn perform(
        &mut self,
        effect: Effect,
        body: Value,
        now: f64,
        bodies: &mut Bodies,
    ) -> StoreOutcome {
        if self.down {
            return StoreOutcome::Failed;
        }
        let rows = &mut self.rows;
        rows.retain(|_, row| now < row.expires);
        let (mut held, mut found) = (Vec::new(), Vec::new());
        match effect {
            Effect::Read { tokens, records, .. } => {
                held.extend(tokens.iter().map(|key| rows.get(key).map(|row| row.bytes.clone())));
                found.extend(records.iter().map(|record| match rows.get(&record.key) {
                    None => RecordRead::Absent,
                    Some(row) if row.secret != record.secret.0 => RecordRead::Damaged,
                    Some(row) => RecordRead::Unsealed {
                        body: bodies.add(row.body.clone()),
                        header: row.bytes.clone(),
                    },
                }));
            }
            Effect::Claim { tokens, .. } => {
                for token in tokens {
                    let (expires, bytes) = (now + token.ttl_ms, token.value.0);
                    let row = Row { expires, bytes, secret: Vec::new(), body: Value::Null };
                    held.push(Some(rows.entry(token.key).or_insert(row).bytes.clone()));
                }
            }
            Effect::Write { record, header, ttl_ms, .. } => {
                let (bytes, secret) = (header.0, record.secret.0);
                rows.insert(record.key, Row { expires: now + ttl_ms, bytes, secret, body });
            }
            Effect::Delete { keys, .. } => rows.retain(|key, _| !keys.contains(key)),
            Effect::Erase { pattern, .. } => rows.retain(|key, _| !pattern.matches(key)),
            other => unreachable!("{other:?} is not for the store"),
        }
        StoreOutcome::Done { tokens: held, records: found }
    }
}
