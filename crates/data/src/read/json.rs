//! JSON values as the cells of a record.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::records::{MOST_DEPTH, MOST_NAME_BYTES, Records, too_deep};
use crate::DataError;

/// The members of an object. Their values stay text, which keeps their place and every digit.
pub(super) struct Object<'a>(pub Vec<(Cow<'a, str>, &'a RawValue)>);

pub(super) fn parsed<'a, T: Deserialize<'a>>(value: &'a RawValue) -> Option<T> {
    serde_json::from_str(value.get()).ok()
}

/// A string's text, or any other value as it is written.
pub(super) fn id_text(value: &RawValue) -> Cow<'_, str> {
    match value.get().as_bytes()[0] {
        b'"' => parsed::<&str>(value)
            .map(Cow::from)
            .or_else(|| parsed(value))
            .unwrap_or(value.get().into()),
        b'[' => value.get().split_whitespace().collect::<String>().into(),
        b'n' => "".into(),
        _ => value.get().into(),
    }
}

pub(super) fn set_members(records: &mut Records, object: Object) -> Result<(), DataError> {
    object.0.into_iter().try_for_each(|(name, value)| set_value(records, &name, value))
}

/// An object's members become the columns `name.key`, and a list's items `name_1` and so on.
pub(super) fn set_value(
    records: &mut Records,
    name: &str,
    value: &RawValue,
) -> Result<(), DataError> {
    set_nested(records, name, value, 0)
}

fn set_nested(
    records: &mut Records,
    name: &str,
    value: &RawValue,
    depth: usize,
) -> Result<(), DataError> {
    let members: Option<Vec<(String, &RawValue)>> = match value.get().as_bytes()[0] {
        _ if depth > MOST_DEPTH => return Err(records.error(too_deep())),
        _ if name.len() > MOST_NAME_BYTES => return records.set(name, ""),
        b'{' => parsed::<Object>(value).map(|object| {
            let dot = if name.is_empty() { "" } else { "." };
            object.0.into_iter().map(|(key, x)| (format!("{dot}{key}"), x)).collect()
        }),
        b'[' => parsed::<Vec<&RawValue>>(value)
            .map(|items| (1..).map(|number| format!("_{number}")).zip(items).collect()),
        _ => return records.set(name, &id_text(value)),
    };
    let members = members.ok_or_else(|| records.error("a name in this record is not Unicode"))?;
    let set = |(suffix, value): (String, _)| {
        set_nested(records, &format!("{name}{suffix}"), value, depth + 1)
    };
    members.into_iter().try_for_each(set)
}

impl<'a> Object<'a> {
    pub fn take(&mut self, name: &str) -> Option<&'a RawValue> {
        let place = self.0.iter().position(|(other, _)| other == name)?;
        Some(self.0.remove(place).1)
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(serde::Deserialize)]
        struct Name<'a>(#[serde(borrow)] Cow<'a, str>);
        struct Members;
        impl<'de> Visitor<'de> for Members {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut members = Vec::new();
                while let Some((Name(name), value)) = map.next_entry()? {
                    members.push((name, value));
                }
                Ok(Object(members))
            }
        }
        deserializer.deserialize_map(Members)
    }
}
