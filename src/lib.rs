//! The rules of mcp-cache.

pub mod hints;
pub mod http;
#[cfg(target_arch = "wasm32")]
pub mod wasm;
