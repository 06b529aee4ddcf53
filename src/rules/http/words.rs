//! Small sets of words, written as one string. Tables or `match` would take twice the wasm.

/// Whether `word` is one of `words`, which stand apart by spaces. One that ends in a hyphen stands
/// for all that start so.
#[inline(never)]
pub fn among(word: &str, words: &str) -> bool {
    let word = word.as_bytes();
    words.as_bytes().split(|&byte| byte == b' ').any(|entry| {
        word.starts_with(entry) && (word.len() == entry.len() || entry.last() == Some(&b'-'))
    })
}
