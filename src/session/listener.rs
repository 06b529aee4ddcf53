//! Whether a change would be heard of, with any number of notification streams.

use strum::VariantArray;

use crate::rules::http::message::member;
use crate::rules::receipt::ListenerState::{
    self, Acknowledged, Dropped, Healthy, Requested, Retrying,
};
use crate::rules::time::Millis;

/// All the streams of one endpoint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Listener {
    /// How many are [`Stream::Open`].
    pub open: u32,
    /// Whether one has ever ended or failed.
    pub dropped: bool,
}

/// One stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, VariantArray)]
pub enum Stream {
    /// The server has not answered yet.
    #[default]
    Pending,
    /// It carries every change that was asked for.
    Open,
    /// It is over, or never counted.
    Closed,
}

/// What happens to a stream.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen::prelude::wasm_bindgen)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamEvent {
    /// A `subscriptions/listen` went out. A legacy stream starts with no event, as the server need
    /// not offer one.
    Requested,
    /// The server acknowledged the whole filter. See [`honours`].
    Honoured,
    /// It carried a notification, or it is a legacy stream and has opened.
    Live,
    /// It ended or failed, or the server acknowledged less than the filter.
    Lost,
    /// A legacy server offers no stream, so this endpoint does not listen.
    Declined,
}

impl Listener {
    /// Applies an event, and gives the states to report to the engine, in order.
    pub fn step(&mut self, stream: &mut Stream, event: StreamEvent) -> &'static [ListenerState] {
        let (before, others) =
            (*stream, self.open.saturating_sub((*stream == Stream::Open).into()));
        let (after, reports): (_, &[_]) = match (before, event) {
            (Stream::Closed, _) => (before, &[]),
            (_, StreamEvent::Requested) if self.open > 0 => (before, &[]),
            (_, StreamEvent::Requested) if self.dropped => (before, &[Retrying]),
            (_, StreamEvent::Requested) => (before, &[Requested]),
            (_, StreamEvent::Honoured) => (Stream::Open, &[Acknowledged]),
            (_, StreamEvent::Live) => (Stream::Open, &[Healthy]),
            (Stream::Pending, StreamEvent::Declined) => (Stream::Closed, &[]),
            _ if others == 0 => (Stream::Closed, &[Dropped]),
            (Stream::Pending, _) => (Stream::Closed, &[]),
            // Another stream may not cover what this one did, so its end is a gap all the same.
            (Stream::Open, _) => (Stream::Closed, &[Dropped, Healthy]),
        };
        *stream = after;
        self.open = others + u32::from(after == Stream::Open);
        self.dropped |= matches!(reports, [Dropped, ..]);
        reports
    }
}

/// How long to wait before asking again for a stream that `lasted` so long, after the `last` wait or
/// zero. A server that ends each stream at once must not be asked four times a second.
pub fn reopen_after(last: Millis, lasted: Millis) -> Millis {
    const FIRST: Millis = 250.0;
    const LONGEST: Millis = 30_000.0;
    if last == 0.0 || lasted > LONGEST { FIRST } else { LONGEST.min(2.0 * last) }
}

/// Whether an acknowledgement grants all that a filter asks for, and that is something. Both are
/// JSON text.
pub fn honours(asked: &[u8], granted: &[u8]) -> bool {
    const KINDS: [&str; 4] =
        ["toolsListChanged", "promptsListChanged", "resourcesListChanged", "resourceSubscriptions"];
    let has = |filter, kind| {
        let value = member(filter, kind);
        value.starts_with(b"t") || (value.starts_with(b"[") && value.contains(&b'"'))
    };
    let mut wanted = KINDS.iter().filter(|kind| has(asked, kind)).peekable();
    wanted.peek().is_some() && wanted.all(|kind| has(granted, kind))
}

#[cfg(test)]
mod tests {
    use super::StreamEvent::{Declined, Honoured, Live, Lost, Requested as Asked};
    use super::*;

    #[test]
    fn transitions() {
        type Case = (&'static [(usize, StreamEvent)], &'static [ListenerState]);
        let cases: &[Case] = &[
            (&[(0, Asked), (0, Honoured), (0, Live)], &[Requested, Acknowledged, Healthy]),
            (&[(0, Live), (0, Lost), (0, Lost), (1, Asked)], &[Healthy, Dropped, Retrying]),
            (&[(0, Asked), (0, Lost), (0, Live)], &[Requested, Dropped]),
            (&[(0, Declined), (1, Asked)], &[Requested]),
            (&[(0, Live), (1, Asked), (1, Lost)], &[Healthy]),
            (
                &[(0, Live), (1, Live), (0, Lost), (1, Lost)],
                &[Healthy, Healthy, Dropped, Healthy, Dropped],
            ),
        ];
        for (events, expected) in cases {
            let (mut listener, mut streams) = (Listener::default(), [Stream::default(); 2]);
            let step = |&(at, event): &(usize, _)| listener.step(&mut streams[at], event).to_vec();
            assert_eq!(events.iter().flat_map(step).collect::<Vec<_>>(), *expected, "{events:?}");
        }
    }

    #[test]
    fn waits() {
        for (last, lasted, next) in [
            (0.0, 0.0, 250.0),
            (250.0, 1000.0, 500.0),
            (16_000.0, 0.0, 30_000.0),
            (16_000.0, 30_001.0, 250.0),
        ] {
            assert_eq!(reopen_after(last, lasted), next, "{last} {lasted}");
        }
    }

    #[test]
    fn acknowledgements() {
        let tools = r#"{"toolsListChanged":true}"#;
        let both = r#"{"toolsListChanged":true,"resourceSubscriptions":["a:b"]}"#;
        for (asked, granted, expected) in [
            (tools, tools, true),
            (tools, both, true),
            (both, both, true),
            (both, tools, false),
            (tools, "{}", false),
            (tools, "", false),
            (tools, r#"{"toolsListChanged":false}"#, false),
            (r#"{"resourceSubscriptions":[]}"#, both, false),
            ("{}", "{}", false),
        ] {
            assert_eq!(
                honours(asked.as_bytes(), granted.as_bytes()),
                expected,
                "{asked} {granted}"
            );
        }
    }
}
