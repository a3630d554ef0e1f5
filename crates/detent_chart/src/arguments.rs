//! The types of the arguments that a file can give to a registered function.

use std::{fmt, ops::RangeInclusive};

use serde::{Deserialize, Serialize};

use crate::names::{NameSet, unquote};

/// What a registered function takes from a file: one [`Argument`], or a tuple of up to six.
#[diagnostic::on_unimplemented(
    message = "a chart file cannot give `{Self}` to a function",
    note = "take a number, `bool`, `String`, a type that implements `Word`, or a tuple of those"
)]
pub trait Arguments: Sized + Send + Sync + 'static {
    #[doc(hidden)]
    fn parameters() -> Vec<Parameter>;

    /// It from one value for each of its parameters.
    #[doc(hidden)]
    fn from_values(values: &[Value]) -> Option<Self>;
}

/// A type that a file can write: an integer, a float, `bool`, `String`, or a [`Word`].
pub trait Argument: Sized + Send + Sync + 'static {
    #[doc(hidden)]
    fn parameter() -> Parameter;

    #[doc(hidden)]
    fn from_value(value: &Value) -> Option<Self>;
}

/// An argument that is one of a few words, such as a variant of an enum. Any other word is an
/// error when the file loads.
///
/// ```
/// #[derive(Clone)]
/// enum Gait { Walk, Run }
///
/// impl detent_chart::Word for Gait {
///     const WORDS: &[(&str, Self)] = &[("Walk", Self::Walk), ("Run", Self::Run)];
/// }
/// ```
pub trait Word: Clone + Send + Sync + 'static {
    /// Each word, and what it stands for.
    const WORDS: &[(&str, Self)];
}

/// The type of an argument. Manifests store it, so its names must not change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Parameter {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    Text,
    OneOf(Vec<String>),
}

/// An argument that fits its parameter.
#[derive(Clone, Debug)]
pub enum Value {
    Bool(bool),
    Whole(i128),
    F32(f32),
    F64(f64),
    Text(String),
    Word(String),
}

impl Parameter {
    fn range(&self) -> Option<RangeInclusive<i128>> {
        let (least, most) = match self {
            Self::U8 => (0, u8::MAX.into()),
            Self::U16 => (0, u16::MAX.into()),
            Self::U32 => (0, u32::MAX.into()),
            Self::U64 => (0, u64::MAX.into()),
            Self::I8 => (i8::MIN.into(), i8::MAX.into()),
            Self::I16 => (i16::MIN.into(), i16::MAX.into()),
            Self::I32 => (i32::MIN.into(), i32::MAX.into()),
            Self::I64 => (i64::MIN.into(), i64::MAX.into()),
            _ => return None,
        };
        Some(least..=most)
    }

    /// The value that `written` stands for, if it fits.
    pub(crate) fn read(&self, written: &str) -> Option<Value> {
        let digits = written.replace('_', "");
        match self {
            Self::Bool => written.to_ascii_lowercase().parse().ok().map(Value::Bool),
            Self::F32 => digits.parse().ok().filter(|it: &f32| it.is_finite()).map(Value::F32),
            Self::F64 => digits.parse().ok().filter(|it: &f64| it.is_finite()).map(Value::F64),
            Self::Text => {
                let is_word = written.starts_with(char::is_alphabetic)
                    && written.chars().all(|c| c.is_alphanumeric() || c == '_');
                unquote(written).or_else(|| is_word.then(|| written.into())).map(Value::Text)
            }
            Self::OneOf(words) => {
                let word = unquote(written).unwrap_or_else(|| written.into());
                let word = NameSet::new(words.iter().map(String::as_str)).resolve(&word)?;
                Some(Value::Word(word.into()))
            }
            // "1.000" may be meant as a thousand.
            _ => {
                let number = digits.strip_suffix(".0").unwrap_or(&digits).parse().ok()?;
                self.range()?.contains(&number).then_some(Value::Whole(number))
            }
        }
    }

    /// What fits it, in words.
    pub(crate) fn expected(&self) -> String {
        match (self, self.range()) {
            (_, Some(range)) => format!("a whole number from {} to {}", range.start(), range.end()),
            (Self::Bool, _) => "`true` or `false`".into(),
            (Self::Text, _) => "text in quotes".into(),
            (Self::OneOf(words), _) => format!("`{}`", words.join("` or `")),
            _ => "a number such as 0.5".into(),
        }
    }

    /// Something that fits it.
    pub(crate) fn example(&self) -> &str {
        match self {
            Self::Bool => "true",
            Self::F32 | Self::F64 => "0.5",
            Self::Text => "'text'",
            Self::OneOf(words) => words.first().map_or("", String::as_str),
            _ => "1",
        }
    }
}

/// The one spelling of a value. Two that differ are spelt differently.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Whole(value) => value.fmt(f),
            Self::F32(value) => value.fmt(f),
            Self::F64(value) => value.fmt(f),
            Self::Text(text) => write!(f, "\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"")),
            Self::Word(word) => word.fmt(f),
        }
    }
}

macro_rules! argument {
    ($($type:ty: $parameter:ident from $value:ident),*) => {$(
        impl Argument for $type {
            fn parameter() -> Parameter {
                Parameter::$parameter
            }

            fn from_value(value: &Value) -> Option<Self> {
                let Value::$value(value) = value else { return None };
                value.clone().try_into().ok()
            }
        }
    )*};
}

argument! {
    bool: Bool from Bool, String: Text from Text, f32: F32 from F32, f64: F64 from F64,
    u8: U8 from Whole, u16: U16 from Whole, u32: U32 from Whole, u64: U64 from Whole,
    i8: I8 from Whole, i16: I16 from Whole, i32: I32 from Whole, i64: I64 from Whole,
    // A file means the same on every platform.
    usize: U32 from Whole
}

impl<W: Word> Argument for W {
    fn parameter() -> Parameter {
        Parameter::OneOf(W::WORDS.iter().map(|(word, _)| word.to_string()).collect())
    }

    fn from_value(value: &Value) -> Option<Self> {
        let Value::Word(meant) = value else { return None };
        W::WORDS.iter().find(|(word, _)| word == meant).map(|(_, value)| value.clone())
    }
}

impl<A: Argument> Arguments for A {
    fn parameters() -> Vec<Parameter> {
        vec![A::parameter()]
    }

    fn from_values(values: &[Value]) -> Option<Self> {
        A::from_value(values.first()?)
    }
}

impl Arguments for () {
    fn parameters() -> Vec<Parameter> {
        Vec::new()
    }

    fn from_values(_: &[Value]) -> Option<Self> {
        Some(())
    }
}

macro_rules! tuple {
    ($(($($type:ident)*))*) => {$(
        impl<$($type: Argument),*> Arguments for ($($type,)*) {
            fn parameters() -> Vec<Parameter> {
                vec![$($type::parameter()),*]
            }

            fn from_values(values: &[Value]) -> Option<Self> {
                let mut values = values.iter();
                Some(($($type::from_value(values.next()?)?,)*))
            }
        }
    )*};
}

tuple! { (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) }
