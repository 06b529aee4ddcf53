//! MCP servers whose lists change, and whose replies are sometimes odd.

use std::collections::BTreeMap;

use mcp_cache::rules::protocol::{Method, Scope};

use super::World;
use super::network::Outcome;
use crate::simulator::history::{Answer, EMPTY_CURSOR, Item, Question, Request, Ttl, URIS};
use crate::simulator::setup::Dice;

#[derive(Default)]
pub struct Server {
    /// By namespace and method.
    lists: BTreeMap<(u8, u8), Vec<Item>>,
    revision: u16,
}

impl Server {
    fn list(&mut self, namespace: u8, method: Method) -> &mut Vec<Item> {
        let first = || (0..3).map(|name| Item { name, revision: 0 }).collect();
        self.lists.entry((namespace, method as u8)).or_insert_with(first)
    }
}

impl World {
    /// Changes something, and tells the ports that it can reach.
    pub fn change_server(&mut self, port: usize) {
        let (namespace, method) =
            (self.ports[port].who.namespace, self.rng.pick(&self.setup.methods));
        self.server.revision += 1;
        let item = Item { name: self.rng.u8(..5), revision: self.server.revision };
        let list = self.server.list(namespace, method);
        match self.rng.u8(..5) {
            0 => self.rng.shuffle(list),
            1 => drop(list.pop()),
            2 if list.len() < 5 => list.insert(0, item),
            _ => list.iter_mut().filter(|old| old.name == item.name).for_each(|old| *old = item),
        }
        trace!(self, "{method:?} of namespace {namespace} changes to {list:?}");
        let uri = self.rng.u8(..URIS.len() as u8);
        for port in 0..self.ports.len() {
            if self.ports[port].who.namespace == namespace
                && !self.rng.percent(self.setup.lost_messages.min(60))
            {
                self.within(self.setup.network_latency, move |world| {
                    world.notify(port, method, uri)
                });
            }
        }
    }

    pub fn answer(&mut self, request: &Request) -> Outcome {
        let Question { method, subject, cursor, .. } = request.question;
        if self.rng.percent(self.setup.network_faults) {
            return Err(self.rng.pick(&[None, Some(-32602), Some(-32602), Some(-32022)]));
        }
        if self.rng.percent(self.setup.chatter) {
            self.notify(self.lookup(request.call).port, method, subject);
        }
        let (ttl, scope) = (self.setup.ttl, self.setup.scope);
        let mut answer =
            Answer { ttl, scope, shareable: true, items: Vec::new(), next: None, includes: None };
        if method.list().is_some() {
            let list = self.server.list(request.who.namespace, method);
            let start = cursor.filter(|cursor| *cursor != EMPTY_CURSOR).map_or(0, usize::from);
            let end = start + self.setup.page_size;
            answer.items = list.iter().copied().take(end).skip(start).collect();
            answer.next = (end < list.len()).then_some(end as u8);
        } else if method == Method::Read && self.rng.percent(25) {
            answer.includes = Some(2).filter(|other| *other != subject);
        }
        if self.rng.percent(self.setup.oddities) {
            self.make_odd(&mut answer, cursor);
        }
        let is_garbage = !answer.shareable && self.rng.bool();
        let text = if is_garbage { "[]".into() } else { text_of(&answer, request.question) };
        Ok((answer, text))
    }

    fn make_odd(&mut self, answer: &mut Answer, cursor: Option<u8>) {
        match self.rng.u8(..10) {
            0..3 => answer.ttl = Ttl::Millis(self.rng.pick(&[0, 0, 25, 150, 9000])),
            3 => answer.ttl = self.rng.pick(&[Ttl::Absent, Ttl::Invalid]),
            4..7 => answer.scope = self.rng.pick(&[Scope::Public, Scope::Private]),
            7 => answer.scope = self.rng.pick(&[Scope::NoStore, Scope::Invalid]),
            8 => answer.shareable = false,
            _ if answer.next.is_none() => answer.next = Some(EMPTY_CURSOR),
            _ => answer.next = cursor.or(answer.next),
        }
    }
}

pub fn text_of(answer: &Answer, question: Question) -> String {
    let mut text = match question.method.list() {
        Some(layout) => {
            let item = |Item { name, revision }: &Item| {
                format!(r#"{{"{}":"t{name}","description":"{revision}"}}"#, layout.identity)
            };
            let items: Vec<_> = answer.items.iter().map(item).collect();
            format!(r#"{{"{}":[{}]"#, layout.items, items.join(","))
        }
        None => {
            let uri = URIS[usize::from(answer.includes.unwrap_or(question.subject))];
            format!(r#"{{"contents":[{{"uri":"{uri}"}}]"#)
        }
    };
    match answer.next {
        Some(EMPTY_CURSOR) => text += r#","nextCursor":"""#,
        Some(cursor) => text += &format!(r#","nextCursor":"{cursor}""#),
        None => {}
    }
    match answer.ttl {
        Ttl::Millis(ttl) => text += &format!(r#","ttlMs":{ttl}"#),
        Ttl::Invalid => text += r#","ttlMs":-5000"#,
        Ttl::Absent => {}
    }
    text += match answer.scope {
        Scope::Public => r#","cacheScope":"public""#,
        Scope::Private => "",
        Scope::NoStore => r#","cacheScope":"no-store""#,
        Scope::Invalid => r#","cacheScope":"shared""#,
    };
    text + if answer.shareable { "}" } else { r#","resultType":"input_required"}"# }
}
