//! Time as the engine is told it.

/// A duration or a clock reading, in milliseconds.
#[tsify::declare]
pub type Millis = f64;

/// One reading of both clocks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Instant {
    /// Shared between tabs, but may be set back.
    pub wall: Millis,
    /// Never goes back, but may stop while the machine sleeps.
    pub steady: Millis,
}

impl Instant {
    /// The time since `earlier`, by whichever clock says more. Endless if the wall clock went back
    /// past it, since nothing can then be called young.
    pub fn since(self, earlier: Self) -> Millis {
        if self.wall >= earlier.wall {
            (self.wall - earlier.wall).max(self.steady - earlier.steady)
        } else {
            Millis::INFINITY
        }
    }

    /// The reading at which the wall clock said `wall`, had both clocks kept in step.
    pub fn back_to(self, wall: Millis) -> Self {
        Self { wall, steady: self.steady - (self.wall - wall) }
    }
}

/// A place in one engine's history. Sequence numbers order events that share a clock reading.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    /// Zero for an event in another cache.
    pub sequence: u64,
    /// When it happened.
    pub at: Instant,
}

impl Mark {
    /// Whether this is known to have happened later than `other`.
    pub fn is_after(self, other: Self) -> bool {
        match self.sequence {
            0 => self.at.wall > other.at.wall,
            sequence => sequence > other.sequence,
        }
    }
}
