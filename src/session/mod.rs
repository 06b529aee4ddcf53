//! What a client's traffic means to the cache, whichever adapter sees it.
//!
//! Each state here is a small value that the host keeps and hands back with the next event,
//! so there is nothing to free.

pub mod cursors;
pub mod evidence;
pub mod identity;
pub mod listener;
pub mod plan;
pub mod share;
pub mod tool_headers;
