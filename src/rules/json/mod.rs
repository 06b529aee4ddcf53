//! JSON read in one pass with no tree. Scalars stay as the tokens that they were written as, so a
//! lone surrogate or a long number is never altered.

mod canonical;
mod reader;
pub mod token;

pub use canonical::Canonical;
pub use reader::{MAX_DEPTH, Reader};

/// The text is not JSON of the kind that was asked for, or nests deeper than [`MAX_DEPTH`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error;

/// The result of reading JSON.
pub type Result<T> = std::result::Result<T, Error>;
