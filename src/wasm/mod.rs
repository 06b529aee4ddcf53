//! The wasm-bindgen boundary. It converts values and decides nothing.

mod convert;
mod core;
mod hints;
mod http;
pub mod indexed_db;
mod options;

/// Smaller and faster than the default allocator.
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();
