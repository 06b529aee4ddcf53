//! The wasm-bindgen boundary. It converts values and decides nothing.

mod hints;
mod http;
pub mod indexed_db;
