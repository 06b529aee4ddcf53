//! Holds what a step brought about against its `expect`.

use serde_json::{Value, json};

/// An object needs only the pattern's fields, a number gives an array's length, `null` is absence.
fn matches(pattern: &Value, actual: &Value) -> bool {
    match (pattern, actual) {
        (Value::Number(count), Value::Array(items)) => count.as_u64() == Some(items.len() as u64),
        (Value::Number(wanted), Value::Number(got)) => wanted.as_f64() == got.as_f64(),
        (Value::Array(patterns), Value::Array(items)) => {
            patterns.len() == items.len() && patterns.iter().zip(items).all(|(p, i)| matches(p, i))
        }
        (Value::Object(patterns), Value::Object(_)) => {
            patterns.iter().all(|(key, pattern)| matches(pattern, &actual[key]))
        }
        _ => pattern == actual,
    }
}

/// The first field of `expect` that does not hold, in words.
pub fn unmet(expect: Value, transition: &Value, receipts: bool) -> Option<String> {
    let expect = if expect.is_string() { json!({ "decisions": [expect] }) } else { expect };
    expect.as_object()?.iter().find_map(|(field, pattern)| {
        let (holds, actual) = match field.as_str() {
            "decisions" | "receipts" if !receipts => return None,
            "result" | "error" => {
                let ended = &transition["ended"];
                let outcome = ended[0].get(field).filter(|_| ended.get(1).is_none());
                (outcome.is_some_and(|outcome| matches(pattern, outcome)), ended)
            }
            _ => (matches(pattern, &transition[field]), &transition[field]),
        };
        (!holds).then(|| format!("expected {field} {pattern}, got {actual}"))
    })
}
