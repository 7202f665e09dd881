//! Terraform's conversions, and ways to derive one value from others without losing its origin.

use gkeel_spec::{Author, Node, Origin, Value};

/// A bool, or the string `true` or `false`.
pub fn to_bool(node: &Node) -> Option<bool> {
    node.as_bool().or_else(|| match node.as_str()? {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    })
}

/// A number, or a string that holds one.
pub fn to_float(node: &Node) -> Option<f64> {
    node.as_f64().or_else(|| node.as_str()?.parse().ok()).filter(|number| number.is_finite())
}

/// A whole number, or a string that holds one.
pub fn to_int(node: &Node) -> Option<i64> {
    let whole = |number: &f64| number.fract() == 0.0 && number.abs() < 9e15;
    node.as_i64().or_else(|| to_float(node).filter(whole).map(|number| number as i64))
}

/// A string, or a number or bool written out.
pub fn to_text(node: &Node) -> Option<String> {
    match &node.value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(value) => Some(value.to_string()),
        Value::Int(value) => Some(value.to_string()),
        Value::Float(value) => Some(value.to_string()),
        _ => None,
    }
}

/// What a value is, for a message that must not show the value itself.
pub fn describe(node: &Node) -> &'static str {
    match node.value {
        Value::Null => "null",
        Value::Bool(_) => "a bool",
        Value::Int(_) | Value::Float(_) => "a number",
        Value::String(_) => "a string",
        Value::List(_) => "a list",
        Value::Map(_) => "an object",
        Value::Unknown(_) => "an unknown value",
    }
}

/// `value`, with the origin of the node that it was worked out from.
pub fn derived(from: &Node, value: impl Into<Value>) -> Node {
    Node::new(value, from.origin.clone())
}

/// A value that a tool supplies, placed where the user would write it.
pub fn supplied(place: &Origin, value: impl Into<Value>) -> Node {
    let origin = Origin { span: place.anchor(), author: Author::Tool, ..Origin::default() };
    Node::new(value, origin)
}

/// A string made of `parts`, with the origin of the last. It is unknown if any of them is.
pub fn compose<const N: usize>(parts: [&Node; N], join: impl FnOnce([&str; N]) -> String) -> Node {
    let mut origin = parts.last().map(|part| part.origin.clone()).unwrap_or_default();
    origin.secret = parts.iter().any(|part| part.origin.secret);
    let value = match parts.iter().find(|part| part.is_unknown()) {
        Some(unknown) => unknown.value.clone(),
        None => join(parts.map(|part| part.as_str().unwrap_or_default())).into(),
    };
    Node::new(value, origin)
}

/// As [`compose`], for a `join` that only puts text around the parts. If one is unknown, the result
/// is an unknown that reads like a template, so that what is known of it is not lost.
pub fn template<const N: usize>(parts: [&Node; N], join: impl Fn([&str; N]) -> String) -> Node {
    let mut whole = compose(parts, &join);
    if whole.is_unknown() && !whole.origin.secret {
        let texts = parts.map(|part| match &part.value {
            Value::Unknown(what) if what.contains("${") => what.to_string(),
            Value::Unknown(what) => format!("${{{what}}}"),
            _ => part.as_str().unwrap_or_default().to_owned(),
        });
        whole.value = Value::Unknown(join(texts.each_ref().map(String::as_str)).into());
    }
    whole
}

/// The opposite of a bool. Anything else stays as it is.
pub fn not(node: &Node) -> Node {
    to_bool(node).map_or_else(|| node.clone(), |value| derived(node, !value))
}

/// The blocks under one name: a list of them, or a bare one. An unknown counts as one block.
pub fn blocks(node: &Node) -> &[Node] {
    match &node.value {
        Value::Null => &[],
        Value::List(items) => items,
        _ => std::slice::from_ref(node),
    }
}

/// The argument at a dotted path of nested blocks, or the unknown that is in its way.
pub fn argument<'a>(block: &'a Node, path: &str) -> Option<&'a Node> {
    let found = path.split(['.']).try_fold(block, |node, name| {
        let block = blocks(node).first()?;
        if block.is_unknown() { Some(block) } else { block.get(name) }
    });
    found.filter(|node| !blocks(node).is_empty() && node.as_str() != Some(""))
}

/// Applies `change` to each item of the list at a dotted path.
pub fn each_item(body: &mut Node, path: &str, change: impl FnMut(&mut Node)) {
    if let Some(Value::List(items)) = body.at_mut(path).map(|list| &mut list.value) {
        items.iter_mut().for_each(change);
    }
}
