//! A chart's arrays: in read-only memory if `table!` made it, and its own if it was made at run time.

#[cfg(feature = "alloc")]
use alloc::boxed::Box;
use core::ops::Deref;

use crate::{Error, ErrorKind};

#[derive(Clone)]
pub enum Array<T: 'static> {
    Static(&'static [T]),
    #[cfg(feature = "alloc")]
    Owned(alloc::vec::Vec<T>),
}

impl<T> Deref for Array<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::Static(items) => items,
            #[cfg(feature = "alloc")]
            Self::Owned(items) => items,
        }
    }
}

/// Names and descriptions. The other arrays refer to them by index, and so hold no pointers.
#[derive(Clone)]
pub enum Texts {
    Static(&'static [&'static str]),
    #[cfg(feature = "alloc")]
    Owned(Box<[Box<str>]>),
}

impl Texts {
    #[cfg(feature = "alloc")]
    pub(super) fn copy_of(texts: &[&str]) -> Self {
        Self::Owned(texts.iter().map(|&text| text.into()).collect())
    }

    #[inline]
    pub const fn get(&self, index: usize) -> Option<&str> {
        match self {
            Self::Static(texts) if index < texts.len() => Some(texts[index]),
            #[cfg(feature = "alloc")]
            Self::Owned(texts) if index < texts.len() => Some(&texts[index]),
            _ => None,
        }
    }

    #[cfg(feature = "trace")]
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Static(texts) => texts.len(),
            #[cfg(feature = "alloc")]
            Self::Owned(texts) => texts.len(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        (0..usize::MAX).map_while(|index| self.get(index))
    }

    /// An error about one of them. It may outlive the chart.
    #[inline]
    pub(crate) fn error(&self, kind: ErrorKind, index: u8) -> Error {
        match self {
            Self::Static(texts) => Error::about(kind, texts.get(usize::from(index)).unwrap_or(&"")),
            #[cfg(feature = "alloc")]
            Self::Owned(_) => match self.get(index.into()) {
                Some(name) => Error::naming(kind, name, []),
                None => kind.into(),
            },
        }
    }
}
