//! A user's own data in a save: that of an event, or the fields of a named state.

use alloc::{format, string::String};
use core::{any::Any, fmt, hash, marker::PhantomData};

#[cfg(feature = "serde")]
use crate::codec::{Probe, WithSerde};
use crate::{Error, ErrorKind, Events, Save, table::Shared};

/// The data of an event, or the fields of a named state, in a [`Save`](crate::Save).
#[derive(Clone)]
pub struct SavedData {
    /// It as RON, or the name and the fault that keep it from being written.
    text: Result<String, (String, ErrorKind)>,
    /// The event itself, for as long as the save stays in memory.
    event: Option<Shared<dyn Any + Send + Sync>>,
}

impl SavedData {
    /// Data as RON. That of an event is its whole variant, such as `Hit(7)`.
    pub fn from_text(text: impl Into<String>) -> Self {
        Self { text: Ok(text.into()), event: None }
    }

    /// It as RON. The error says why it cannot be written.
    pub fn text(&self) -> Result<&str, Error> {
        self.text.as_deref().map_err(|(name, kind)| Error::naming(*kind, name, []))
    }

    /// That of an event, if it carries any.
    #[doc(hidden)]
    pub fn of<E: Events>(event: &E) -> Option<Self> {
        E::has_data(event.kind()).then(|| {
            #[cfg(feature = "serde")]
            let text = E::codec().and_then(|codec| (codec.to_text)(event));
            #[cfg(not(feature = "serde"))]
            let text = None;
            let text = text.ok_or_else(|| (format!("{event:?}"), ErrorKind::UnwritableEvent));
            Self { text, event: Some(Shared::new(event.clone())) }
        })
    }

    /// The event of this kind that it is, which had `name` when it was saved.
    pub(super) fn event<E: Events>(&self, kind: u8, name: &str) -> Option<E> {
        let kept = self.event.as_ref().and_then(|event| event.downcast_ref::<E>().cloned());
        #[cfg(feature = "serde")]
        let kept = kept.or_else(|| {
            let text = self.text.as_deref().ok()?;
            let now = E::NAMES.get(usize::from(kind))?;
            let renamed = text.strip_prefix(name).map(|data| format!("{now}{data}"));
            (E::codec()?.from_text)(renamed.as_deref().unwrap_or(text))
        });
        _ = name;
        kept.filter(|event| event.kind() == kind)
    }
}

impl Save {
    /// Says why it cannot be written, if it has data that cannot.
    #[doc(hidden)]
    pub fn check_writable(&self) -> Result<(), Error> {
        let events =
            self.events.iter().map(|it| &it.data).chain(self.commands.iter().map(|it| &it.data));
        let mut all = events.flatten().chain(self.fields.iter().map(|(_, data)| data));
        all.try_for_each(|data| data.text().map(drop))
    }

    /// Has `change` edit each of its events that has data.
    #[doc(hidden)]
    pub fn edit_events<E: Events>(&mut self, mut change: impl FnMut(&mut E)) {
        let events = self.events.iter_mut().map(|it| (&it.event, &mut it.data));
        for (name, data) in
            events.chain(self.commands.iter_mut().map(|it| (&it.name, &mut it.data)))
        {
            let Some(data) = data else { continue };
            // Only its chart knows what a former name has become, so then the data must tell.
            let kinds =
                (0..).zip(E::NAMES).filter(|(_, it)| *it == name || !E::NAMES.contains(&&**name));
            let Some(mut event) =
                kinds.into_iter().find_map(|(kind, _)| data.event::<E>(kind, name))
            else {
                continue;
            };
            change(&mut event);
            if let Some(mut edited) = SavedData::of(&event) {
                edited.text = edited.text.map(|text| text.replacen(event.name(), name, 1));
                *data = edited;
            }
        }
    }
}

impl PartialEq for SavedData {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for SavedData {}

impl hash::Hash for SavedData {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

impl fmt::Debug for SavedData {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Ok(text) | Err((text, _))) = &self.text;
        text.fmt(f)
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for SavedData {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.text().map_err(serde::ser::Error::custom)?)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for SavedData {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::from_text)
    }
}

/// What a save does with the fields of the named state `S`. See
/// [`NamedState::fields`](crate::NamedState::fields).
#[derive(Debug)]
pub struct Fields<S>(pub(crate) AnyFields, PhantomData<fn(S)>);

/// [`Fields`] without its type.
#[derive(Clone, Copy, Debug)]
pub enum AnyFields {
    /// There are none.
    None,
    Transient,
    Undeclared,
    #[cfg(feature = "serde")]
    Saved {
        write: fn(&dyn Any) -> Option<String>,
        /// Says whether the text can be read, and puts it in the state if one is given.
        read: fn(&str, Option<&mut dyn Any>) -> bool,
    },
}

impl<S: Any> Fields<S> {
    /// They go into the save, through serde.
    #[cfg(feature = "serde")]
    pub fn saved() -> Self
    where
        S: serde::Serialize + serde::de::DeserializeOwned,
    {
        let fields = AnyFields::Saved {
            write: |state| (Probe::<S>::NEW.codec()?.to_text)(state.downcast_ref()?),
            read: |text, state| {
                let value = Probe::<S>::NEW.codec().and_then(|codec| (codec.from_text)(text));
                value
                    .map(|value| state.and_then(|it| it.downcast_mut()).map(|state| *state = value))
                    .is_some()
            },
        };
        Self(fields, PhantomData)
    }

    /// They need no saving, since they never change or can be made anew. A load leaves them as they are.
    pub fn transient() -> Self {
        Self(AnyFields::Transient, PhantomData)
    }

    pub(crate) fn undeclared() -> Self {
        Self(if size_of::<S>() == 0 { AnyFields::None } else { AnyFields::Undeclared }, PhantomData)
    }
}

impl AnyFields {
    /// What a save has of the state of this name.
    pub(crate) fn save(self, name: &str, _state: &dyn Any) -> Option<SavedData> {
        let text = match self {
            Self::None | Self::Transient => return None,
            Self::Undeclared => None,
            #[cfg(feature = "serde")]
            Self::Saved { write, .. } => write(_state),
        };
        Some(SavedData {
            text: text.ok_or_else(|| (name.into(), ErrorKind::UnsavedFields)),
            event: None,
        })
    }

    /// Gives `state` its saved fields or, with no state, only finds whether that can be done.
    pub(crate) fn load(
        self,
        name: &str,
        data: &SavedData,
        _state: Option<&mut dyn Any>,
    ) -> Result<(), Error> {
        let _text = data.text()?;
        let is_read = match self {
            Self::None | Self::Transient => true,
            Self::Undeclared => false,
            #[cfg(feature = "serde")]
            Self::Saved { read, .. } => read(_text, _state),
        };
        is_read.then_some(()).ok_or_else(|| Error::naming(ErrorKind::UnreadableData, name, []))
    }
}
