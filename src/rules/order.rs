//! Sorting. Each instance of the standard sort adds kilobytes to the wasm, so all callers share one.

use std::cmp::Ordering;

/// Fills `order` with the indices below `count`, sorted by `compare`. Ties keep their order.
#[inline(never)]
pub fn sort_into(order: &mut Vec<usize>, count: usize, compare: &dyn Fn(usize, usize) -> Ordering) {
    order.clear();
    order.extend(0..count);
    order.sort_unstable_by(|&a, &b| compare(a, b).then(a.cmp(&b)));
}

/// The indices below `count`, sorted by `compare`.
pub fn sorted(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order = Vec::new();
    sort_into(&mut order, count, compare);
    order
}
