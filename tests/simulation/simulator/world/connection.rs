//! A port's connection: handshakes, HTTP statuses and its legacy session.

use mcp_cache::engine::{Event, Mode};
use mcp_cache::rules::evidence::Evidence;
use mcp_cache::rules::protocol::Method;
use mcp_cache::session::evidence::{AUTH_STATUSES, Health};
use mcp_cache::session::identity::Access;

use super::server::server_info;
use super::{Sabotage, World};
use crate::simulator::history::{Mishap, MishapKind, Sender, Target, Who};
use crate::simulator::setup::Dice;

#[derive(Default)]
pub struct LegacySession {
    /// As the session layer has it.
    health: Health,
    pub is_refused: bool,
    pub is_closed: bool,
}

impl World {
    pub fn observe(&mut self, port: usize, evidence: Evidence) {
        let endpoint = &self.ports[port].endpoint.clone();
        self.step(self.ports[port].tab, Event::Observed { endpoint, evidence });
    }

    /// Replies to the last connection's requests may still arrive, as they can over HTTP.
    pub fn reconnect(&mut self, port: usize) {
        trace!(self, "port {port} connects again");
        if self.rng.bool() {
            self.break_streams(port);
        }
        let source = &mut self.ports[port];
        source.link.connection += u8::from(source.has_connected);
        (source.has_connected, source.session) = (true, LegacySession::default());
        if !self.sabotages(Sabotage::HideConnections) {
            self.observe(port, Evidence::Connected);
        }
        if self.rng.percent(70) {
            self.shake_hands(port);
        }
    }

    pub fn shake_hands(&mut self, port: usize) {
        if !self.can_signal(port) {
            return;
        }
        let version = self.server.version(self.ports[port].who.namespace);
        self.note_server(port, version);
        let result = format!(r#"{{"serverInfo":{}}}"#, server_info(version));
        let evidence = Evidence::of_result("initialize", result.as_bytes());
        if let Some(evidence) = evidence.filter(|_| !self.sabotages(Sabotage::HideServerInfo)) {
            self.observe(port, evidence);
        }
    }

    pub fn note_server(&mut self, port: usize, version: u8) {
        let last = self.ports[port].link.server.replace((version, self.clock.now().tick));
        if last.is_some_and(|(last, _)| last != version) {
            let (tab, who) = (self.ports[port].tab, self.ports[port].who);
            self.raise_as(tab, who, Target::Methods(Method::ALL), Vec::new());
        }
    }

    /// The status of some request that the engine did not send.
    pub fn get_status(&mut self, port: usize) {
        if self.rng.percent(8) {
            trace!(self, "port {port} closes its session");
            let session = &mut self.ports[port].session;
            (session.health, session.is_closed) = (Health::Ended, true);
        }
        let status = self.rng.pick(&[200, 200, 202, 400, 404, 405, 500]);
        self.take_status(port, self.ports[port].who, status);
    }

    /// The port's client lists tools past the catalog.
    pub fn fetch_tools(&mut self, port: usize) {
        self.note_mishap(port, self.ports[port].who, MishapKind::FetchedTools);
        if !self.sabotages(Sabotage::HideFetchedTools) {
            self.observe(port, Evidence::FetchedTools);
        }
    }

    pub fn refuse_credential(&mut self, port: usize) {
        let status = self.rng.pick(&[401, 403]);
        self.take_status(port, self.ports[port].who, status);
    }

    pub fn take_status(&mut self, port: usize, who: Who, status: u16) {
        if !self.can_signal(port) {
            return;
        }
        trace!(self, "port {port} gets {status} as {who:?}");
        let is_hidden = self.sabotages(Sabotage::HideStatuses);
        let session = &mut self.ports[port].session;
        session.is_refused = matches!(status, 400 | 404) || (session.is_refused && status >= 300);
        if !is_hidden {
            session.health = session.health.after(status);
        }
        // Nobody knows which credential was refused where it cannot be read.
        let is_signal = matches!(status, 401 | 403) && !self.ports[port].sender.unreadable;
        let signal = is_signal.then(|| {
            self.note_mishap(port, who, MishapKind::Unauthorized);
            self.raise_error(port, who, Target::Credential(who.credential))
        });
        if AUTH_STATUSES.contains(&status) {
            self.identify(port, who);
            self.observe(port, Evidence::Unauthorized);
            self.settle_soon(self.ports[port].tab, signal);
        }
    }

    pub fn note_mishap(&mut self, port: usize, who: Who, kind: MishapKind) {
        let (tab, at) = (self.ports[port].tab, self.clock.now().tick);
        self.history.mishaps.push(Mishap { kind, tab, port, who, at });
    }

    /// The mode that the session layer allows a call, whose user asked for `mode`.
    pub fn allowed_mode(&self, port: usize, foreign: bool, mode: Mode) -> Mode {
        let port = &self.ports[port];
        let session_lost = port.session.health != Health::Live;
        match (Sender { foreign, session_lost, ..port.sender }).access() {
            Access::OtherPartition => Mode::Bypass,
            Access::Refresh if mode == Mode::Use => Mode::Refresh,
            _ => mode,
        }
    }
}
