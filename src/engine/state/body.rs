//! Bodies stay with the host. The engine holds a claim on each, and says when it lets go.

use std::cell::RefCell;
use std::rc::Rc;

/// The host's name for a result that it holds.
#[tsify::declare]
pub type BodyId = u32;

/// The bodies dropped since the last step.
#[derive(Clone, Default)]
pub struct Releases(Rc<RefCell<Vec<BodyId>>>);

impl Releases {
    pub fn claim(&self, id: BodyId) -> Body {
        Body { id, releases: self.clone() }
    }

    pub fn take(&self) -> Vec<BodyId> {
        self.0.take()
    }
}

/// A claim on a body. Dropping it is the only way to release one, so none is forgotten.
pub struct Body {
    pub id: BodyId,
    releases: Releases,
}

impl Drop for Body {
    fn drop(&mut self) {
        self.releases.0.borrow_mut().push(self.id);
    }
}
