//! Values as Google's APIs write them.

use serde_json::Value as Json;

/// A whole number, which the API writes as text if it has 64 bits.
pub fn count(value: &Json) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

pub fn items(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}
