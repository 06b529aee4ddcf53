//! The JSON reader, its tokens and the canonical form.

use mcp_cache::rules::json::{Canonical, MAX_DEPTH, Reader, token};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::value_of;

pub fn check(text: &[u8]) {
    let mut reader = Reader::new(text);
    let is_json = reader.value().and_then(|_| reader.end()).is_ok();
    let brackets = text.iter().filter(|byte| b"[{".contains(byte)).count();
    if brackets <= MAX_DEPTH {
        assert_eq!(is_json, serde_json::from_slice::<IgnoredAny>(text).is_ok());
    }
    let written = canonical(text);
    assert_eq!(written.is_some(), is_json);
    let (Some((written, ambiguous)), Some(value)) = (written, value_of(text)) else { return };

    let reread = value_of(&written).expect("the canonical form is JSON");
    assert_eq!(reread, value);
    assert!(is_sorted(&reread));
    assert_eq!(canonical(&written), Some((written, ambiguous)));
    // serde_json keeps one member of each name, so it has fewer values if a key came twice.
    let has_duplicate = reader.containers + reader.scalars != size(&value);
    assert!(ambiguous || !(has_duplicate || has_unsafe_integer(&value)));
    if let Value::Array(elements) = &value {
        check_tokens(text, elements);
    }
}

fn canonical(text: &[u8]) -> Option<(Vec<u8>, bool)> {
    let (mut canonical, mut reader) = (Canonical::default(), Reader::new(text));
    canonical.value(&mut reader).and_then(|()| reader.end()).ok()?;
    Some((canonical.out.to_vec(), canonical.ambiguous))
}

fn children(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(elements) => elements.iter().collect(),
        Value::Object(members) => members.values().collect(),
        _ => Vec::new(),
    }
}

fn size(value: &Value) -> usize {
    1 + children(value).into_iter().map(size).sum::<usize>()
}

fn is_sorted(value: &Value) -> bool {
    let keys = value.as_object().into_iter().flat_map(|members| members.keys());
    keys.is_sorted_by(|a, b| a.encode_utf16().lt(b.encode_utf16()))
        && children(value).into_iter().all(is_sorted)
}

fn whole_size(value: &Value) -> Option<u64> {
    value.as_u64().or(value.as_i64().map(i64::unsigned_abs))
}

fn has_unsafe_integer(value: &Value) -> bool {
    whole_size(value) > Some(token::MAX_SAFE_INTEGER)
        || children(value).into_iter().any(has_unsafe_integer)
}

/// Reads each element of an array as a token, and compares it with the one before.
fn check_tokens(text: &[u8], elements: &[Value]) {
    let mut reader = Reader::new(text);
    let mut progress = reader.array().unwrap();
    let mut previous: (&[u8], &str) = (b"\"\"", "");
    for element in elements {
        assert_eq!(reader.element(&mut progress), Ok(true));
        let written = reader.value().unwrap();
        assert_eq!(token::string(written).as_deref(), element.as_str());
        match (token::magnitude(written), element.as_f64()) {
            (Some(size), Some(number)) if size < u64::MAX => {
                assert!((size as f64 - number.abs()).abs() <= number.abs() * 1e-14);
            }
            (Some(_), number) => assert!(number.is_some_and(|number| number.abs() > 1e19)),
            (None, _) => assert_eq!(whole_size(element), None),
        }
        let Some(string) = element.as_str() else { continue };
        assert_eq!(
            token::compare(previous.0, written),
            previous.1.encode_utf16().cmp(string.encode_utf16())
        );
        for word in [previous.1, string].into_iter().filter(|word| !word.contains('\\')) {
            assert_eq!(token::is(written, word), word == string);
        }
        previous = (written, string);
    }
}
