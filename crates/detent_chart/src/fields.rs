//! From values to keys, names, numbers and lists, with an error for each that is something else.

use std::fmt;

use crate::{
    chart::Name,
    diagnostics::{Report, Span},
    keys::Key,
    limits::MAX_NAME,
    names::{NameSet, tidy},
    syntax::{Kind, Source, Value},
};

/// The value of a key.
pub(crate) struct Field<'s> {
    pub(crate) key: &'static str,
    pub(crate) value: Value<'s>,
}

impl Field<'_> {
    /// Whether it is text that does not begin as a number does.
    pub(crate) fn is_name(&self) -> bool {
        let numeric = |c: char| c.is_numeric() || matches!(c, '-' | '+' | '.');
        matches!(&self.value.kind, Kind::Text(text) if !text.trim().starts_with(numeric))
    }
}

/// Reads the values of one file.
pub(crate) struct Fields<'s, 'r> {
    pub(crate) source: Source<'s>,
    pub(crate) report: &'r mut Report,
    /// The keys that are given as RON's `None`.
    pub(crate) nones: Vec<(&'static str, Span)>,
}

impl<'s> Fields<'s, '_> {
    /// The values of `keys` in a record, which is `what` and looks like `example`.
    pub(crate) fn record<const N: usize>(
        &mut self,
        value: Value<'s>,
        what: &str,
        example: (&str, &str),
        keys: &[Key; N],
    ) -> Option<[Option<Field<'s>>; N]> {
        let Kind::Record(entries) = value.kind else {
            let example = self.source.example(example.0, example.1);
            let found = value.kind;
            let message = format_args!("expected {what} such as {example}, but found {found}");
            self.report.error(&value.span, message);
            return None;
        };
        let keys = keys.map(|key| key.name);
        let known = NameSet::new(keys);
        let (mut slices, mut typos) = ([None; N], [None; N]);
        for (key, slice) in entries {
            if self.report.is_full() {
                return None;
            }
            let span = self.source.span_of(&key).or(self.source.span_of(slice)).unwrap_or_default();
            if let Some(index) = known.find(&key) {
                if slices[index].is_some() {
                    let key = keys[index];
                    self.report.error(&span, format_args!("{what} has `{key}` twice: remove one"));
                }
                slices[index].get_or_insert(slice);
            } else if &*key == "else" {
                self.report.error(&span, "in a file, `else` is a branch with no `when`");
            } else if let Some(index) = known.typo(&key) {
                let meant = keys[index];
                let message =
                    format_args!("{what} has no key `{key:.60}`; did you mean `{meant}`?");
                self.report.error(&span, message);
                // Read on as if it were spelt right, so that one typo gives one error.
                typos[index] = Some(slice);
            } else {
                let all = fmt::from_fn(|f| write!(f, "`{}`", keys.join("`, `")));
                let message = format_args!("{what} has no key `{key:.60}`: its keys are {all}");
                self.report.error(&span, message);
            }
        }
        Some(std::array::from_fn(|index| {
            let value = self.source.parse(slices[index].or(typos[index])?, self.report)?;
            if self.source.slice(&value.span) == "None" {
                self.nones.push((keys[index], value.span.clone()));
            }
            (!matches!(value.kind, Kind::Nothing)).then_some(Field { key: keys[index], value })
        }))
    }

    /// The items of a list, not yet parsed.
    pub(crate) fn list(&mut self, field: Option<Field<'s>>) -> Vec<&'s str> {
        match field {
            Some(Field { value: Value { kind: Kind::List(items), .. }, .. }) => items,
            Some(field) => self.refuse(&field, "a list in `[` and `]`").unwrap_or_default(),
            None => Vec::new(),
        }
    }

    /// The items of a list, or a value that stands for a list of one.
    pub(crate) fn one_or_many(&mut self, field: Option<Field<'s>>) -> Vec<Field<'s>> {
        let Some(Field { key, value: Value { kind: Kind::List(items), span, .. } }) = field else {
            return field.into_iter().collect();
        };
        if items.is_empty() && key == "on" {
            self.report.error(&span, "`on` lists no event: name one");
        }
        items
            .into_iter()
            .filter_map(|item| Some(Field { key, value: self.source.parse(item, self.report)? }))
            .collect()
    }

    /// A name, or a list of them.
    pub(crate) fn names(&mut self, field: Option<Field<'s>>) -> Vec<Name> {
        self.one_or_many(field).into_iter().filter_map(|field| self.name(Some(field))).collect()
    }

    /// Words for people, as they were written.
    pub(crate) fn text(&mut self, field: Option<Field<'s>>) -> Option<String> {
        match field? {
            Field { value: Value { kind: Kind::Text(text), .. }, .. } => {
                Some(text.replace("\r\n", "\n"))
            }
            field => self.refuse(&field, "text in double quotes"),
        }
    }

    pub(crate) fn name(&mut self, field: Option<Field<'s>>) -> Option<Name> {
        self.name_of_length(field?, MAX_NAME)
    }

    /// The text of a guard, which may join many names.
    pub(crate) fn guard_text(&mut self, field: Option<Field<'s>>) -> Option<Name> {
        self.name_of_length(field?, 16 * MAX_NAME)
    }

    fn name_of_length(&mut self, field: Field<'s>, most: usize) -> Option<Name> {
        match &field.value.kind {
            Kind::Text(text) if text.trim().is_empty() => {
                let message = format_args!("`{}` is empty: give it a name", field.key);
                self.report.error(&field.value.span, message);
                None
            }
            Kind::Text(text) if text.trim().chars().nth(most).is_some() => {
                self.refuse(&field, format_args!("a name of {most} characters at most"))
            }
            Kind::Text(text) => Some(Name::new(tidy(text), field.value.span)),
            _ => self.refuse(&field, "a name in double quotes"),
        }
    }

    /// One of a few words.
    pub(crate) fn word<T: Copy>(&mut self, field: &Field<'s>, words: &[(&str, T)]) -> Option<T> {
        let names: Vec<&str> = words.iter().map(|(name, _)| *name).collect();
        if let Kind::Text(text) = &field.value.kind
            && let Some(index) = NameSet::new(names.iter().copied()).find(text)
        {
            return Some(words[index].1);
        }
        self.refuse(field, format!("`{}`", names.join("` or `")))
    }

    /// Where a key says `true`.
    pub(crate) fn flag(&mut self, field: Option<Field<'s>>) -> Option<Span> {
        let field = field?;
        let on = match field.value.kind {
            Kind::Bool(on) => on,
            _ => self.word(&field, &[("true", true), ("false", false)])?,
        };
        on.then_some(field.value.span)
    }

    /// A whole number that fits 32 bits.
    pub(crate) fn number(&mut self, field: &Field<'s>, expected: &str) -> Option<u32> {
        self.warn_of_thousands(field, "");
        whole(&field.value.kind, "").or_else(|| self.refuse(field, expected))
    }

    /// In much of the world, `1.000` is a thousand.
    pub(crate) fn warn_of_thousands(&mut self, field: &Field<'s>, unit: &str) {
        let written = self.source.slice(&field.value.span);
        if let (Kind::Number(number), Some(thousands)) =
            (&field.value.kind, written.strip_suffix(".000"))
            && *number > 0.0
        {
            let message = format_args!(
                "`{written}` is {number}{unit}: if it is meant as {thousands},000, write `{thousands}000`"
            );
            self.report.warn(&field.value.span, message);
        }
    }

    pub(crate) fn refuse<T>(
        &mut self,
        field: &Field<'s>,
        expected: impl fmt::Display,
    ) -> Option<T> {
        let Field { key, value: Value { span, kind, .. } } = field;
        self.report.error(span, format_args!("`{key}` takes {expected}, not {kind}"));
        None
    }
}

/// A whole number, which may be followed by `unit` if it is in quotes.
pub(crate) fn whole(kind: &Kind<'_>, unit: &str) -> Option<u32> {
    let number = match kind {
        Kind::Number(number) => *number,
        Kind::Text(text) => {
            let text = text.trim().to_ascii_lowercase();
            let digits = text.strip_suffix(unit).unwrap_or(&text).trim_end();
            // In quotes, "1.000" may be meant as a thousand.
            return digits.strip_suffix(".0").unwrap_or(digits).parse().ok();
        }
        _ => return None,
    };
    (f64::from(number as u32) == number).then_some(number as u32)
}
