//! A call gets no catalog that is older than the tools that its client had fetched by then.

use mcp_cache::rules::key::Shape;
use mcp_cache::rules::protocol::Method;

use super::{Verdict, case};
use crate::simulator::history::{History, MishapKind, Question, Use};

pub fn check(history: &History) -> Verdict {
    case::each(history, |case| {
        let Question { method, shape, .. } = case.request.question;
        let is_shown = matches!(case.serving.how, Use::Peeked { .. });
        let mut fetches = case.mishaps(MishapKind::FetchedTools);
        ensure!(
            (method, shape) != (Method::Tools, Shape::List)
                || is_shown
                || !fetches.any(|it| it.port == case.lookup.port && it.at > case.request.sent.tick),
            "its client had fetched newer tools"
        );
        Ok(())
    })
}
