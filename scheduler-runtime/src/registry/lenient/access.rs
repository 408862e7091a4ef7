//! Walks lists, maps and enum variants, and adds each step to the path of an error.

use serde::Deserializer;
use serde::de::{self, DeserializeSeed, IntoDeserializer, Visitor};
use serde_json::{Map, Value};

use super::mismatch::Mismatch;
use super::{Lenient, UnknownKeys, relaxed};

pub(super) struct Items<'a> {
    items: &'a [Value],
    taken: usize,
    unknown: UnknownKeys,
}

impl<'a> Items<'a> {
    pub fn visit<'de, V: Visitor<'de>>(
        items: &'a [Value],
        unknown: UnknownKeys,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        let mut access = Self { items, taken: 0, unknown };
        let value = visitor.visit_seq(&mut access)?;
        if access.taken < items.len() {
            return Err(de::Error::custom(format_args!("expected {} items, not {}", access.taken, items.len())));
        }
        Ok(value)
    }
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Mismatch;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Mismatch> {
        let index = self.taken;
        let Some(value) = self.items.get(index) else { return Ok(None) };
        self.taken += 1;
        seed.deserialize(Lenient { value, unknown: self.unknown }).map(Some).map_err(|error| error.in_item(index))
    }
}

pub(super) struct Entries<'a> {
    rest: serde_json::map::Iter<'a>,
    current: Option<(&'a String, &'a Value)>,
    /// A struct's fields. A map has none, and its keys stay as written.
    fields: Option<&'static [&'static str]>,
    unknown: UnknownKeys,
}

impl<'a> Entries<'a> {
    pub fn new(map: &'a Map<String, Value>, fields: Option<&'static [&'static str]>, unknown: UnknownKeys) -> Self {
        Self { rest: map.iter(), current: None, fields, unknown }
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Mismatch;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Mismatch> {
        self.current = self.rest.next();
        let Some((key, _)) = self.current else { return Ok(None) };
        let Some(fields) = self.fields else {
            let key_value = Lenient { value: &key.as_str().into(), unknown: self.unknown };
            return seed.deserialize(key_value).map(Some).map_err(|error| error.in_key(key));
        };
        match relaxed(key, fields) {
            None if self.unknown == UnknownKeys::Refuse => Err(de::Error::unknown_field(key, fields)),
            field => seed.deserialize(field.unwrap_or(key).into_deserializer()).map(Some),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Mismatch> {
        let (key, value) = self.current.take().ok_or_else(|| de::Error::custom("a value was read before its key"))?;
        seed.deserialize(Lenient { value, unknown: self.unknown }).map_err(|error| error.in_key(key))
    }
}

pub(super) struct Variant<'a> {
    pub name: &'a str,
    pub content: Lenient<'a>,
}

impl<'de> de::EnumAccess<'de> for Variant<'_> {
    type Error = Mismatch;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Mismatch> {
        seed.deserialize(self.name.into_deserializer()).map(|variant| (variant, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = Mismatch;

    fn unit_variant(self) -> Result<(), Mismatch> {
        self.newtype_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Mismatch> {
        seed.deserialize(self.content).map_err(|error| error.in_key(self.name))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Mismatch> {
        self.content.deserialize_seq(visitor).map_err(|error| error.in_key(self.name))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        self.content.deserialize_struct("", fields, visitor).map_err(|error| error.in_key(self.name))
    }
}
