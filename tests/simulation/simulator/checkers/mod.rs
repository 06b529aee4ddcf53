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
mod erasure;
mod fence;
mod invalidation;
mod lifetime;
mod lists;
mod liveness;
mod modes;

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
    Checker { name: "invalidation", check: invalidation::check },
    Checker { name: "erasure", check: erasure::check },
    Checker { name: "lists", check: lists::check },
    Checker { name: "fence", check: fence::check },
    Checker { name: "modes", check: modes::check },
    Checker { name: "liveness", check: liveness::check },
    Checker { name: "books", check: books::check },
];

pub fn named(name: &str) -> Option<Checker> {
    ALL.iter().copied().find(|checker| checker.name == name)
}
