//! The allocator, and how fast its memory grows.

use std::cell::Cell;
use std::hint::black_box;

/// Smaller and faster than the default allocator.
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

const PAGE: usize = 64 << 10;

thread_local! {
    static PAGES: Cell<usize> = const { Cell::new(0) };
}

/// If memory has grown, grows it by a further eighth. The allocator asks for a page at a time, and
/// past about 64 MB V8 answers each such request with a full garbage collection.
pub fn grow_ahead() {
    let pages = || core::arch::wasm32::memory_size::<0>();
    if pages() != PAGES.get() {
        let mut spare = Vec::<u8>::new();
        let _ = black_box(&mut spare).try_reserve_exact(pages() / 8 * PAGE);
        PAGES.set(pages());
    }
}
