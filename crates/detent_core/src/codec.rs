//! Writing and reading a user's own data: that of an event, or the fields of a named state.

#[cfg(feature = "serde")]
use alloc::string::String;
use core::marker::PhantomData;

/// The functions for a type that has serde. Saves keep its values as RON, and checkpoints as postcard.
pub struct Codec<T> {
    #[cfg(feature = "serde")]
    pub(crate) to_text: fn(&T) -> Option<String>,
    #[cfg(feature = "serde")]
    pub(crate) from_text: fn(&str) -> Option<T>,
    #[cfg(feature = "checkpoint")]
    pub(crate) to_bytes: fn(&T, &mut dyn FnMut(u8)) -> Option<()>,
    /// Reads a variant as if it had the given index, which it may not have had when it was written.
    #[cfg(feature = "checkpoint")]
    pub(crate) from_bytes: fn(u8, &[u8]) -> Option<T>,
    marker: PhantomData<fn(T)>,
}

/// `(&Probe::<T>::NEW).codec()` gives `T`'s codec if it has serde, since [`WithSerde`] is tried first.
pub struct Probe<T>(PhantomData<T>);

impl<T> Probe<T> {
    /// The only value.
    pub const NEW: Self = Self(PhantomData);
}

/// See [`Probe`].
pub trait WithSerde<T> {
    /// A codec.
    fn codec(&self) -> Option<Codec<T>>;
}

/// See [`Probe`].
pub trait WithoutSerde<T> {
    /// None.
    fn codec(&self) -> Option<Codec<T>> {
        None
    }
}

impl<T> WithoutSerde<T> for &Probe<T> {}

#[cfg(any(feature = "serde", feature = "checkpoint"))]
impl<T: serde::Serialize + serde::de::DeserializeOwned> WithSerde<T> for Probe<T> {
    #[inline(always)]
    fn codec(&self) -> Option<Codec<T>> {
        Some(Codec {
            #[cfg(all(feature = "serde", target_has_atomic = "ptr"))]
            to_text: |value| ron::to_string(value).ok(),
            #[cfg(all(feature = "serde", target_has_atomic = "ptr"))]
            from_text: |text| ron::from_str(text).ok(),
            #[cfg(all(feature = "serde", not(target_has_atomic = "ptr")))]
            to_text: |_| None,
            #[cfg(all(feature = "serde", not(target_has_atomic = "ptr")))]
            from_text: |_| None,
            #[cfg(feature = "checkpoint")]
            to_bytes: |value, write| postcard::to_extend(value, bytes::Each(write)).ok().map(drop),
            #[cfg(feature = "checkpoint")]
            from_bytes: bytes::read_variant,
            marker: PhantomData,
        })
    }
}

#[cfg(feature = "checkpoint")]
pub(crate) mod bytes {
    use postcard::{Error::DeserializeUnexpectedEnd, de_flavors::Flavor};

    /// Hands on each byte that postcard writes.
    pub(crate) struct Each<F>(pub(crate) F);

    impl<F: FnMut(u8)> Extend<u8> for Each<F> {
        fn extend<I: IntoIterator<Item = u8>>(&mut self, bytes: I) {
            bytes.into_iter().for_each(&mut self.0);
        }
    }

    /// The bytes of a variant's index, and then those of its data.
    struct Variant<'a>(&'a [u8], &'a [u8]);

    impl<'a> Flavor<'a> for Variant<'a> {
        type Remainder = &'a [u8];
        type Source = ();

        fn pop(&mut self) -> postcard::Result<u8> {
            self.0
                .split_off_first()
                .or_else(|| self.1.split_off_first())
                .copied()
                .ok_or(DeserializeUnexpectedEnd)
        }

        fn try_take_n(&mut self, count: usize) -> postcard::Result<&'a [u8]> {
            self.1.split_off(..count).ok_or(DeserializeUnexpectedEnd)
        }

        fn finalize(self) -> postcard::Result<&'a [u8]> {
            Ok(self.1)
        }
    }

    pub(super) fn read_variant<T: serde::de::DeserializeOwned>(
        index: u8,
        bytes: &[u8],
    ) -> Option<T> {
        let (_, data) = postcard::take_from_bytes::<u32>(bytes).ok()?;
        let mut place = [0; 2];
        let index = postcard::to_slice(&u16::from(index), &mut place).ok()?;
        let mut reader = postcard::Deserializer::from_flavor(Variant(index, data));
        T::deserialize(&mut reader).ok().filter(|_| reader.finalize().is_ok_and(<[u8]>::is_empty))
    }
}
