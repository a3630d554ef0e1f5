//! A save in serde's terms. Version 2 is version 1 with one more field at the end, so a format
//! that has no field names must be told by the version whether to read that.

use core::fmt;

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer},
    ser::SerializeStruct,
};

use super::by_name::{Fields, More, Save};

const NEWEST: u32 = 2;

const NAMES: &[&str] = &[
    "version",
    "table",
    "active",
    "previous",
    "starts_in",
    "deferred",
    "history",
    "stack",
    "overflows",
    "paused",
    "speed_thousandths",
    "remainder_us",
    "more",
];

/// The first field, so that a newer format is refused before its other fields are misread. It is
/// not kept, since a save is written in the oldest version that can hold it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Version;

fn known<E: de::Error>(version: u32) -> Result<u32, E> {
    if (1..=NEWEST).contains(&version) {
        return Ok(version);
    }
    Err(E::custom(format_args!(
        "this machine was saved in format version {version}, and this release reads versions 1 to \
         {NEWEST}: load it with a newer release"
    )))
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        known(u32::deserialize(deserializer)?).map(|_| Self)
    }
}

impl Serialize for Save {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (save, has_more) = (&self.0, self.0.more != More::default());
        let mut fields =
            serializer.serialize_struct("Save", NAMES.len() - usize::from(!has_more))?;
        fields.serialize_field("version", &(1 + u32::from(has_more)))?;
        fields.serialize_field("table", &save.table)?;
        fields.serialize_field("active", &save.active)?;
        fields.serialize_field("previous", &save.previous)?;
        fields.serialize_field("starts_in", &save.starts_in)?;
        fields.serialize_field("deferred", &save.deferred)?;
        fields.serialize_field("history", &save.history)?;
        fields.serialize_field("stack", &save.stack)?;
        fields.serialize_field("overflows", &save.overflows)?;
        fields.serialize_field("paused", &save.paused)?;
        fields.serialize_field("speed_thousandths", &save.speed_thousandths)?;
        fields.serialize_field("remainder_us", &save.remainder_us)?;
        if has_more {
            fields.serialize_field("more", &save.more)?;
        }
        fields.end()
    }
}

impl<'de> Deserialize<'de> for Save {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("Save", NAMES, SaveVisitor).map(Self)
    }
}

struct SaveVisitor;

impl<'de> Visitor<'de> for SaveVisitor {
    type Value = Fields;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("struct Save")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Fields, A::Error> {
        Fields::deserialize(MapAccessDeserializer::new(map))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut values: A) -> Result<Fields, A::Error> {
        fn next<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(
            values: &mut A,
        ) -> Result<T, A::Error> {
            values.next_element()?.ok_or_else(|| de::Error::custom("the save ends too early"))
        }
        let values = &mut values;
        let version = known(next(values)?)?;
        Ok(Fields {
            version: Version,
            table: next(values)?,
            active: next(values)?,
            previous: next(values)?,
            starts_in: next(values)?,
            deferred: next(values)?,
            history: next(values)?,
            stack: next(values)?,
            overflows: next(values)?,
            paused: next(values)?,
            speed_thousandths: next(values)?,
            remainder_us: next(values)?,
            more: if version > 1 { next(values)? } else { More::default() },
        })
    }
}
