//! Results, one on each line: alone, and as the pages of a list.

use mcp_cache::rules::digest::Index;
use mcp_cache::rules::json::token;
use mcp_cache::rules::options::{Options, Settings};
use mcp_cache::rules::protocol::{Method, Scope};
use mcp_cache::rules::reply::{Reply, Ttl};
use mcp_cache::rules::time::Instant;
use mcp_cache::rules::walk::{Step, Walk};
use serde_json::Value;

use super::value_of;

const OWN_URI: &str = "a";

pub fn check(input: &[u8]) {
    let pages: Vec<_> = input.split(|byte| *byte == b'\n').collect();
    pages.iter().copied().for_each(check_reply);
    check_walk(&pages, &Settings::default());
    check_walk(
        &pages,
        &Settings { digest_fields: Some(vec!["title".into()]), ..Settings::default() },
    );
}

fn check_reply(text: &[u8]) {
    let (Ok((reply, names_others)), Some(value)) =
        (Reply::read_single(text, Some(OWN_URI)), value_of(text))
    else {
        return;
    };
    let members = value.as_object().expect("only an object is a result");
    assert_eq!(reply.complete, members.get("resultType").is_none_or(|kind| kind == "complete"));
    let scope = match members.get("cacheScope").map(Value::as_str) {
        Some(Some("public")) => Scope::Public,
        Some(Some("private")) | None => Scope::Private,
        Some(Some("no-store")) => Scope::NoStore,
        Some(_) => Scope::Invalid,
    };
    assert_eq!(reply.scope, scope);
    assert_eq!(reply.next_cursor.and_then(value_of).unwrap_or_default(), value["nextCursor"]);

    let ttl = members.get("ttlMs");
    assert_eq!(reply.ttl_at.and_then(|(start, end)| value_of(&text[start..end])).as_ref(), ttl);
    match reply.ttl {
        Ttl::Absent => assert_eq!(ttl, None),
        Ttl::Invalid => assert!(ttl.is_some_and(|ttl| !ttl.is_u64())),
        Ttl::Millis(millis) => {
            assert!(
                ttl.and_then(Value::as_f64).is_some_and(|ttl| millis as f64 <= ttl * (1.0 + 1e-14))
            );
        }
    }
    // With a member given twice, ours may see a URI that serde_json drops.
    let mut contents = value["contents"].as_array().into_iter().flatten();
    assert!(
        names_others || contents.all(|content| content.get("uri").is_none_or(|uri| uri == OWN_URI))
    );
}

fn check_walk(pages: &[&[u8]], settings: &Settings) {
    let mut walk = Walk::new(Method::Tools).unwrap();
    let mut kept = Vec::new();
    for &page in pages {
        let Ok(step) = walk.accept(page, Instant::default(), &Options::default(), settings) else {
            return;
        };
        kept.extend((step != Step::Repeat).then(|| value_of(page)));
        if !matches!(step, Step::Next(_)) {
            break;
        }
    }
    let index = walk.index();
    assert_eq!(Index::decode(&index.encode()).as_ref(), Some(&index));
    let Some(kept) = kept.into_iter().collect::<Option<Vec<_>>>() else { return };

    // The host finds a tool by its position in what `JSON.parse` makes of the pages.
    let tools: Vec<_> = kept
        .iter()
        .flat_map(|page| page["tools"].as_array().expect("a page has its array"))
        .collect();
    assert_eq!(index.count, tools.len());
    for tool in tools.iter().filter(|tool| tool["name"].is_string()) {
        let name = tool["name"].to_string();
        if let Some((position, _)) = index.tool(name.as_bytes()) {
            assert_eq!(tools[position]["name"].as_str(), token::string(name.as_bytes()).as_deref());
        }
    }
}
