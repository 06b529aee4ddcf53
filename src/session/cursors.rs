//! Finds a list whose cursors lead in a circle, from the pages that a client asks for one by one.
//! Such a server keeps the client's place by itself, so no page of that list may come from the cache.

use crate::rules::hash::{Id, id};
use crate::rules::http::message::member;
use crate::rules::json::token;

const MAX_PAGES: usize = 1024;

/// The hashes of a page's cursor and of its `nextCursor`.
type Link = [Id; 2];

/// The `links` of the latest pages with that of one more, or `None` if it leads back to itself. They
/// start empty. `cursor` and `result` are JSON text.
pub fn after_page(links: &[u8], method: &str, cursor: &[u8], result: &[u8]) -> Option<Vec<u8>> {
    let hash = |cursor| token::string(cursor).map(|cursor| id(method, &[cursor.as_bytes()]));
    let known: &[Link] = links.as_chunks().0.as_chunks().0;
    let next_of = |page: &Id| known.iter().find(|[from, _]| from == page).map(|[_, next]| next);
    let next = hash(member(result, "nextCursor")).unwrap_or_default();
    let Some(page) = hash(cursor).filter(|page| next_of(page) != Some(&next)) else {
        return Some(links.to_vec());
    };
    let mut path = std::iter::successors(Some(&next), |at| next_of(at)).take(MAX_PAGES);
    let kept = &links[..links.len().min((MAX_PAGES - 1) * size_of::<Link>())];
    (!path.any(|at| *at == page)).then(|| [&page, &next, kept].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn walk(pages: &[(&str, &str, &str)]) -> Option<Vec<u8>> {
        pages.iter().try_fold(Vec::new(), |links, (method, cursor, next)| {
            let result = format!(r#"{{"nextCursor":{next}}}"#);
            after_page(&links, method, cursor.as_bytes(), result.as_bytes())
        })
    }

    #[test]
    fn circles() {
        let (a, b, c) = (r#""a""#, r#""b""#, r#""c""#);
        for (pages, loops) in [
            (&[("m", a, a)][..], true),
            (&[("m", a, r#""\u0061""#)], true),
            (&[("m", a, b), ("m", b, c), ("m", c, a)], true),
            (&[("m", b, c), ("m", c, a), ("m", a, b)], true),
            (&[("m", a, b), ("m", b, "null"), ("m", a, b), ("m", b, "null")], false),
            (&[("m", a, b), ("m", a, c), ("m", b, a)], false),
            (&[("m", a, b), ("other", b, a)], false),
            (&[("m", "null", "null")], false),
        ] {
            assert_eq!(walk(pages).is_none(), loops, "{pages:?}");
        }
    }

    #[test]
    fn only_the_latest_pages_are_kept() {
        let cursors: Vec<_> = (0..MAX_PAGES + 9).map(|page| format!(r#""{page}""#)).collect();
        let pages: Vec<_> = cursors.windows(2).map(|pair| ("m", &*pair[0], &*pair[1])).collect();
        assert_eq!(walk(&pages).map(|links| links.len()), Some(MAX_PAGES * size_of::<Link>()));
    }
}
