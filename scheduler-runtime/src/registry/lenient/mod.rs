//! A deserializer that binds as Spring does, because a placeholder makes text of any value.

mod access;
mod mismatch;
#[cfg(test)]
mod tests;

use serde::de::{self, DeserializeOwned, Deserializer, Unexpected, Visitor};
use serde_json::{Value, json};

use self::access::{Entries, Items, Variant};
use self::mismatch::Mismatch;

/// What to do with a key that no field takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum UnknownKeys {
    /// Job data may be meant for others too.
    Ignore,
    /// In properties it is a slip.
    Refuse,
}

pub(super) fn read<T: DeserializeOwned>(value: &Value, unknown: UnknownKeys) -> crate::Result<T> {
    Ok(T::deserialize(Lenient { value, unknown })?)
}

/// The name that `written` is, or else equals apart from letter case, `-` and `_`.
pub(super) fn relaxed(written: &str, names: &[&'static str]) -> Option<&'static str> {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|letter| !matches!(letter, '-' | '_')).flat_map(char::to_lowercase)
    }
    let exact = names.iter().find(|&&name| name == written);
    exact.or_else(|| names.iter().find(|name| letters(name).eq(letters(written)))).copied()
}

#[derive(Clone, Copy)]
struct Lenient<'a> {
    value: &'a Value,
    unknown: UnknownKeys,
}

impl Lenient<'_> {
    fn at(self, value: &Value) -> Lenient<'_> {
        Lenient { value, unknown: self.unknown }
    }
}

macro_rules! numbers_from_text {
    ($($method:ident => $visit:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
            let Value::String(text) = self.value else { return self.deserialize_any(visitor) };
            match text.trim().parse() {
                Ok(number) => visitor.$visit(number),
                Err(_) => Err(de::Error::invalid_value(Unexpected::Str(text), &visitor)),
            }
        }
    )*};
}

macro_rules! same_as {
    ($($method:ident($($ignored:ty),*) => $other:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $ignored,)* visitor: V) -> Result<V::Value, Mismatch> {
            self.$other(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Lenient<'_> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.value {
            Value::Null => visitor.visit_unit(),
            Value::Bool(flag) => visitor.visit_bool(*flag),
            Value::Number(number) => number.clone().deserialize_any(visitor).map_err(de::Error::custom),
            Value::String(text) => visitor.visit_str(text),
            Value::Array(items) => Items::visit(items, self.unknown, visitor),
            Value::Object(map) => visitor.visit_map(Entries::new(map, None, self.unknown)),
        }
    }

    numbers_from_text! {
        deserialize_i8 => visit_i8, deserialize_i16 => visit_i16, deserialize_i32 => visit_i32,
        deserialize_i64 => visit_i64, deserialize_i128 => visit_i128,
        deserialize_u8 => visit_u8, deserialize_u16 => visit_u16, deserialize_u32 => visit_u32,
        deserialize_u64 => visit_u64, deserialize_u128 => visit_u128,
        deserialize_f32 => visit_f32, deserialize_f64 => visit_f64,
    }

    same_as! {
        deserialize_char() => deserialize_str,
        deserialize_string() => deserialize_str,
        deserialize_identifier() => deserialize_str,
        deserialize_bytes() => deserialize_any,
        deserialize_byte_buf() => deserialize_any,
        deserialize_map() => deserialize_any,
        deserialize_unit_struct(&'static str) => deserialize_unit,
        deserialize_tuple(usize) => deserialize_seq,
        deserialize_tuple_struct(&'static str, usize) => deserialize_seq,
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        let Value::String(text) = self.value else { return self.deserialize_any(visitor) };
        match text.trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => visitor.visit_bool(true),
            "false" | "no" | "off" | "0" => visitor.visit_bool(false),
            _ => Err(de::Error::invalid_value(Unexpected::Str(text), &"true or false")),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.value {
            Value::Bool(_) | Value::Number(_) => visitor.visit_string(self.value.to_string()),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if self.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// A unit struct is a struct without fields.
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        let Value::Object(map) = self.value else { return self.deserialize_any(visitor) };
        de::IgnoredAny.visit_map(Entries::new(map, Some(&[]), self.unknown))?;
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_newtype_struct(self)
    }

    /// Text is a list with commas, since an environment variable can hold no other.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.value {
            Value::String(text) => {
                let items = text.split(',').map(str::trim).filter(|item| !item.is_empty());
                Items::visit(&items.map(Value::from).collect::<Vec<_>>(), self.unknown, visitor)
            }
            Value::Bool(_) | Value::Number(_) => Items::visit(std::slice::from_ref(self.value), self.unknown, visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        match self.value {
            Value::Object(map) => visitor.visit_map(Entries::new(map, Some(fields), self.unknown)),
            Value::String(_) | Value::Number(_) if name == "Duration" && fields == ["secs", "nanos"] => {
                let text: String = de::Deserialize::deserialize(self)?;
                let duration = scheduler_cron::duration::parse(&text).map_err(de::Error::custom)?;
                self.at(&json!([duration.as_secs(), duration.subsec_nanos()])).deserialize_any(visitor)
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        let (written, content) = match self.value {
            Value::Object(map) => match map.iter().next().filter(|_| map.len() == 1) {
                Some((name, content)) => (name.clone(), content),
                None => return Err(de::Error::invalid_length(map.len(), &"one key, which names the variant")),
            },
            _ => (de::Deserialize::deserialize(self)?, &Value::Null),
        };
        let name = relaxed(&written, variants).unwrap_or(&written);
        visitor.visit_enum(Variant { name, content: self.at(content) })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_unit()
    }
}
