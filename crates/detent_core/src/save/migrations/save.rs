//! Reading a save of any version.
//!
//! Each version begins with the fields of version 1. A format with no field names is told by the version
//! which follow. One with names may have them in any order, so there every version's fields are read.

use alloc::{string::String, vec::Vec};
use core::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer},
};

use crate::{
    Events,
    pace::Lapse,
    save::{
        by_name::{Active, Counter, Remembered, Save, SavedCommand, SavedEvent, VERSION},
        counters::CounterKind,
        data::SavedData,
        draft::Birth,
    },
};

/// What release 0.1's `save_with_events` wrote. Deserialize it as this, and make it a [`Save`] with `into`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SaveWithEvents<E> {
    save: AnyVersion,
    events: Vec<E>,
}

impl<E: Events> From<SaveWithEvents<E>> for Save {
    fn from(old: SaveWithEvents<E>) -> Self {
        old.save.into_save(old.events.iter().filter_map(SavedData::of))
    }
}

impl<'de> Deserialize<'de> for Save {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(AnyVersion::deserialize(deserializer)?.into_save(core::iter::empty()))
    }
}

/// Declares the fields of [`Save`] once, for both kinds of format.
macro_rules! versions {
    (first { $($first:ident: $first_type:ty,)+ } third { $($third:ident: $third_type:ty,)+ }) => {
        #[derive(Debug, Default, Deserialize)]
        #[serde(deny_unknown_fields, rename = "Save")]
        struct AllFields {
            version: Version,
            $($first: $first_type,)+
            #[serde(default, deserialize_with = "given")]
            remainder_us: Option<u16>,
            #[serde(default)]
            more: More,
            $(#[serde(default, deserialize_with = "given")] $third: Option<$third_type>,)+
        }

        const NAMES: &[&str] = &["version", $(stringify!($first),)+ $(stringify!($third),)+];

        impl AllFields {
            fn in_order<'de, A: SeqAccess<'de>>(values: &mut A) -> Result<Self, A::Error> {
                let mut all = Self { version: next(values)?, $($first: next(values)?,)+ ..Self::default() };
                match all.version.0 {
                    1 => all.remainder_us = Some(next(values)?),
                    2 => (all.remainder_us, all.more) = (Some(next(values)?), next(values)?),
                    _ => { $(all.$third = Some(next(values)?);)+ }
                }
                Ok(all)
            }

            /// The first field that its version must have, and that it lacks. TOML leaves out an empty option.
            fn missing(&self) -> Option<&'static str> {
                if self.version.0 < VERSION {
                    return self.remainder_us.is_none().then_some("remainder_us");
                }
                let absent = [$(self.$third.is_none().then_some(stringify!($third)),)+];
                absent.into_iter().flatten().find(|name| !["done", "random"].contains(name))
            }

            fn split(self) -> (Save, More) {
                (Save { version: VERSION, $($first: self.$first,)+ $($third: self.$third.unwrap_or_default(),)+ }, self.more)
            }
        }
    };
}

versions! {
    first {
        table: String,
        active: Vec<Active>,
        previous: Option<String>,
        starts_in: Option<String>,
        deferred: Option<String>,
        history: Vec<Remembered>,
        stack: Vec<String>,
        overflows: u8,
        paused: bool,
        speed_thousandths: u32,
    }
    third {
        fraction: u16,
        pause_left: (u32, u16),
        pause_ticks: u32,
        leaves: Vec<String>,
        entering: bool,
        unentered: Vec<String>,
        done: Option<Vec<String>>,
        random: Option<[u32; 2]>,
        counters: Vec<Counter>,
        events: Vec<SavedEvent>,
        commands: Vec<SavedCommand>,
        fields: Vec<(String, SavedData)>,
        birth: Birth,
    }
}

/// What version 2 adds.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct More {
    leaves: Vec<String>,
    entering: bool,
    random: Option<[u32; 2]>,
    counters: Vec<OldCounter>,
    events: Vec<OldEvent>,
    pause_left_ms: Option<u32>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename = "Counter")]
struct OldCounter {
    state: Option<String>,
    kind: CounterKind,
    index: u16,
    value: u32,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename = "Event")]
struct OldEvent {
    event: String,
    held: bool,
    left_ms: Option<u32>,
    has_data: bool,
}

/// The first field, so that a newer format is refused before its other fields are misread.
#[derive(Debug, Default)]
struct Version(u32);

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            version @ 1..=VERSION => Ok(Self(version)),
            version => Err(de::Error::custom(format_args!(
                "this machine was saved in format version {version}, and this release reads versions 1 to \
                 {VERSION}: load it with a newer release"
            ))),
        }
    }
}

#[derive(Debug)]
struct AnyVersion(AllFields);

impl AnyVersion {
    /// `data` is that of an old version's events, in order. One whose data was never stored is left out.
    fn into_save(self, mut data: impl Iterator<Item = SavedData>) -> Save {
        let is_old = self.0.version.0 < VERSION;
        let remainder_us = self.0.remainder_us.unwrap_or(0);
        let (save, more) = self.0.split();
        if !is_old {
            return save;
        }
        let counter = |OldCounter { state, kind, index, value }| Counter {
            state,
            kind,
            index,
            value,
            rule: None,
        };
        let event = |OldEvent { event, held, left_ms, has_data }| {
            Some(SavedEvent {
                event,
                held,
                left_ms,
                left_ticks: None,
                data: if has_data { Some(data.next()?) } else { None },
            })
        };
        Save {
            fraction: remainder_us.saturating_mul(Lapse::PER_US),
            pause_left: (more.pause_left_ms.unwrap_or(0), 0),
            leaves: more.leaves,
            entering: more.entering,
            random: more.random,
            counters: more.counters.into_iter().map(counter).collect(),
            events: more.events.into_iter().filter_map(event).collect(),
            ..save
        }
    }
}

impl<'de> Deserialize<'de> for AnyVersion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("Save", NAMES, SaveVisitor).map(Self)
    }
}

struct SaveVisitor;

impl<'de> Visitor<'de> for SaveVisitor {
    type Value = AllFields;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("struct Save")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<AllFields, A::Error> {
        let all = AllFields::deserialize(MapAccessDeserializer::new(map))?;
        all.missing().map_or(Ok(all), |field| Err(de::Error::missing_field(field)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut values: A) -> Result<AllFields, A::Error> {
        AllFields::in_order(&mut values)
    }
}

fn next<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(values: &mut A) -> Result<T, A::Error> {
    values.next_element()?.ok_or_else(|| de::Error::custom("the save ends too early"))
}

fn given<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}
