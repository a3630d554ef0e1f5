//! A file's names and arguments, as Rust spells them.

use std::collections::BTreeMap;

use unicode_ident::{is_xid_continue, is_xid_start};
use unicode_normalization::UnicodeNormalization;

use crate::{
    arguments::{Parameter, Value},
    calls::{Parenthesized, parenthesized},
    chart::Name,
    diagnostics::{Report, Span},
    keys::clock_conditions,
    names::unquote,
};

/// Rust's keywords, and the words that end a name in `table!`, beside those of clock conditions.
const RESERVED: &str = "_ Self abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield after every h hour hours latest min minute minutes \
    ms once s sec second seconds tick ticks when";

/// What `table!` would not read as a state.
const NO_STATES: [&str; 6] = ["any", "best", "choose", "pop", "push", "random"];

/// `name` with `_` for each character that an identifier cannot have, and after a reserved word.
pub(super) fn identifier(name: &str) -> String {
    let kept = |c: char| if is_xid_continue(c) { c } else { '_' };
    // The compiler takes two spellings of an accent for one.
    let mut text: String = name.nfc().map(kept).collect();
    if !text.starts_with(|c: char| c == '_' || is_xid_start(c)) {
        text.insert(0, '_');
    }
    if RESERVED.split(' ').chain(clock_conditions()).any(|word| word == text) {
        text.push('_');
    }
    text
}

/// The same for a state or a tag.
pub(super) fn state_identifier(name: &str) -> String {
    let text = identifier(name);
    if NO_STATES.contains(&text.as_str()) { text + "_" } else { text }
}

/// The names of one kind may not share an identifier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    StateOrTag,
    Event,
    Function,
}

pub(super) struct Identifiers<'r> {
    /// The name that has each.
    taken: BTreeMap<(Kind, String), String>,
    report: &'r mut Report,
}

impl<'r> Identifiers<'r> {
    pub(super) fn new(report: &'r mut Report) -> Self {
        Self { taken: BTreeMap::new(), report }
    }

    fn take(&mut self, kind: Kind, name: &str, span: &Span) -> String {
        let text = if kind == Kind::StateOrTag { state_identifier(name) } else { identifier(name) };
        let first = self.taken.entry((kind, text.clone())).or_insert_with(|| name.into());
        if first != name {
            let message =
                format_args!("`{name}` and `{first}` would both be `{text}` in Rust: rename one");
            self.report.error(span, message);
        }
        text
    }

    pub(super) fn state(&mut self, name: &Name) -> String {
        self.take(Kind::StateOrTag, &name.text, &name.span)
    }

    pub(super) fn event(&mut self, name: &Name) -> String {
        self.take(Kind::Event, &name.text, &name.span)
    }

    /// A function's identifier, with its arguments if it has any.
    pub(super) fn function(&mut self, name: &Name) -> String {
        let (function, arguments) = match (&name.call, name.text.find('(')) {
            (Some(call), _) => (call.function.as_str(), call.values.iter().map(typed).collect()),
            (None, Some(open)) => (name.text[..open].trim_end(), self.arguments(name, open)),
            (None, None) => (name.text.as_str(), Vec::new()),
        };
        let function = self.take(Kind::Function, function, &name.span);
        if arguments.is_empty() {
            function
        } else {
            format!("{function}({})", arguments.join(", "))
        }
    }

    /// The same for a weight or a score, where a name with no lower-case letter would be a constant.
    pub(super) fn weight(&mut self, name: &Name) -> String {
        let text = self.function(name);
        if text.contains(char::is_lowercase) || text.ends_with(')') { text } else { text + "()" }
    }

    /// The arguments that follow the `(` at `open`, when no manifest gives their types.
    fn arguments(&mut self, name: &Name, open: usize) -> Vec<String> {
        let text = &name.text;
        let arguments = match parenthesized(text, open) {
            Ok(Parenthesized { arguments, end }) if end == text.len() => {
                arguments.into_iter().map(|range| guessed(&text[range])).collect()
            }
            _ => None,
        };
        arguments.unwrap_or_else(|| {
            let cure = "write a name, and in its parentheses numbers, words or text in quotes";
            self.report
                .error(&name.span, format_args!("`{text:.60}` is not a call in Rust: {cure}"));
            Vec::new()
        })
    }
}

fn typed(value: &Value) -> String {
    match value {
        Value::Bool(_) | Value::Whole(_) => value.to_string(),
        Value::F32(number) => format!("{number:?}"),
        Value::F64(number) => format!("{number:?}"),
        Value::Text(text) => format!("{text:?}"),
        Value::Word(word) => identifier(word),
    }
}

/// An argument, with the type that its spelling suggests.
fn guessed(written: &str) -> Option<String> {
    let word = || Parameter::Text.read(written).map(|_| Value::Word(written.into()));
    let value = (unquote(written).map(Value::Text))
        .or_else(|| Parameter::Bool.read(written))
        .or_else(word)
        .or_else(|| written.replace('_', "").parse().ok().map(Value::Whole))
        .or_else(|| Parameter::F64.read(written));
    value.as_ref().map(typed)
}

/// `kettle` for `charts/kettle.fsm.ron`.
pub(super) fn stem(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.split('.').next().unwrap_or(name)
}
