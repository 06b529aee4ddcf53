//! One file for each promise. A checker reads a [`History`], and never the engine's own books.

/// Fails the checker with a message, unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($fault:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($fault)*));
        }
    };
}

mod authority;
mod books;
mod case;
mod catalogs;
mod deletions;
mod erasure;
mod evidence;
mod fence;
mod invalidation;
mod lifetime;
mod lists;
mod liveness;
mod modes;
mod plans;
mod refreshes;
mod servers;
mod sessions;
mod stale;
mod terms;

use super::history::History;

pub type Verdict = Result<(), String>;

#[derive(Clone, Copy)]
pub struct Checker {
    pub name: &'static str,
    pub check: fn(&History) -> Verdict,
}

pub const ALL: &[Checker] = &[
    Checker { name: "authority", check: authority::check },
    Checker { name: "lifetime", check: lifetime::check },
    Checker { name: "stale", check: stale::check },
    Checker { name: "refreshes", check: refreshes::check },
    Checker { name: "invalidation", check: invalidation::check },
    Checker { name: "servers", check: servers::check },
    Checker { name: "deletions", check: deletions::check },
    Checker { name: "erasure", check: erasure::check },
    Checker { name: "lists", check: lists::check },
    Checker { name: "fence", check: fence::check },
    Checker { name: "evidence", check: evidence::check },
    Checker { name: "plans", check: plans::check },
    Checker { name: "catalogs", check: catalogs::check },
    Checker { name: "sessions", check: sessions::check },
    Checker { name: "modes", check: modes::check },
    Checker { name: "liveness", check: liveness::check },
    Checker { name: "books", check: books::check },
];

pub fn named(name: &str) -> Option<Checker> {
    ALL.iter().copied().find(|checker| checker.name == name)
}
