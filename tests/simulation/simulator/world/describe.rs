//! Events and effects as lines of a trace, without their long hashes.

use mcp_cache::engine::{Effect, Event, RecordRead, StoreOutcome};
use mcp_cache::rules::evidence::Evidence;
use mcp_cache::rules::hash::hex;

pub fn event(event: &Event) -> String {
    match event {
        Event::Begin { call, ask, .. } => {
            format!("begin call {call}: {} {}", ask.method, ask.params)
        }
        Event::Aborted { call } => format!("call {call} aborted"),
        Event::TakeoverDue { call, .. } => format!("call {call} is impatient"),
        Event::Proceed { call } => format!("call {call} proceeds"),
        Event::Validated { call, failure } => format!("call {call} validated: {failure:?}"),
        Event::Sending { task } => format!("task {task} is sending"),
        Event::Resent { task } => format!("task {task} was sent again"),
        Event::Replied { task, body, text } => {
            let text =
                text.map_or_else(|reason| format!("{reason:?}").into(), String::from_utf8_lossy);
            format!("task {task} got body {body}: {text}")
        }
        Event::Repeated { task, body, text } | Event::Outlined { task, body, text, .. } => {
            format!("task {task} got body {body}, in part: {}", String::from_utf8_lossy(text))
        }
        Event::Shown { call, .. } => format!("call {call} shows its list"),
        Event::SendFailed { task, code, shareable } => {
            format!("task {task} failed: {code:?}, shareable: {shareable}")
        }
        Event::Locked { task } => format!("task {task} stops waiting for its lock"),
        Event::StoreAnswered { task, outcome, .. } => {
            format!("task {task} hears {}", answer(outcome))
        }
        Event::WroteLate { key } => format!("wrote late {}", keys([*key])),
        Event::Observed { evidence: Evidence::ServerInfo(id), .. } => {
            format!("server {}", hex(&id[..2]))
        }
        Event::Observed { evidence, .. } => format!("{evidence:?}"),
        Event::Invalidate { method, uri, .. } => format!("invalidate {method:?} {uri:?}"),
        Event::Settle { call } => format!("call {call} settles"),
        Event::Clear { call, .. } => format!("call {call} clears"),
        Event::Rotate { call, .. } => format!("call {call} rotates"),
        Event::TabMessage { keys: heard, written } => {
            format!("heard {}, written: {written}", keys(*heard))
        }
        Event::Resumed => "resumed".into(),
        Event::Flush => "flush".into(),
        Event::Close => "close".into(),
    }
}

pub fn effect(effect: &Effect) -> String {
    match effect {
        Effect::Assemble { body, later_pages, same_as, .. } => {
            format!("assemble body {body} with {later_pages:?}, same as {same_as:?}")
        }
        Effect::Reject { call, failure, .. } => format!("reject call {call}: {:?}", failure.code),
        Effect::Read { task, call, tokens, records, timeout_ms, .. } => {
            let read = keys(tokens.iter().chain(records.iter().map(|record| &record.key)));
            format!("task {task} reads {read} for call {call:?} within {timeout_ms}")
        }
        Effect::Claim { task, call, tokens, timeout_ms } => {
            let claimed = keys(tokens.iter().map(|token| &token.key));
            format!("task {task} claims {claimed} for call {call} within {timeout_ms}")
        }
        Effect::Write { task, record, body, .. } => {
            format!("task {task} writes body {body:?} to {}", keys([&record.key]))
        }
        Effect::Delete { task, call, keys: deleted, .. } => {
            format!("task {task} deletes {} for call {call:?}", keys(deleted))
        }
        Effect::Erase { task, pattern, .. } => {
            format!("task {task} erases {}", keys([pattern.prefix()]))
        }
        Effect::Lock { task, name, .. } => format!("task {task} locks {}", keys([name])),
        Effect::Broadcast { message } => format!("broadcast {}", keys(&message.keys)),
        Effect::Receipt { receipt } => {
            format!("receipt {:?} {:?}", receipt.disposition, receipt.reason)
        }
        short => format!("{short:?}"),
    }
}

fn answer(outcome: &StoreOutcome) -> String {
    let StoreOutcome::Done { tokens, records } = outcome else { return format!("{outcome:?}") };
    let tokens = tokens
        .iter()
        .map(|token| token.as_ref().map_or("-".into(), |token| hex(&token[..token.len().min(2)])));
    let records = records.iter().map(|record| match record {
        RecordRead::Unsealed { body, .. } => format!("body {body}"),
        other => format!("{other:?}"),
    });
    format!("[{}]", tokens.chain(records).collect::<Vec<_>>().join(" "))
}

fn keys(keys: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let shorten = |key: &str| {
        let segments = key
            .split('/')
            .zip([2, 3, 7])
            .map(|(segment, most)| &segment[..segment.len().min(most)]);
        segments.collect::<Vec<_>>().join("/")
    };
    keys.into_iter().map(|key| shorten(key.as_ref())).collect::<Vec<_>>().join(" ")
}
