//! A whole file as a tree of values, each with the bytes that it was written as.

use std::ops::Range;

use crate::{
    diagnostics::Report,
    keys::{CHART, HELD, RULE, STATE},
    names::NameSet,
    syntax::{Kind, Source, Value},
};

/// Deeper than the deepest branch of the deepest state.
const DEPTH: usize = 40;

/// A value.
#[derive(Clone, Debug)]
pub struct Node {
    /// All of it, without a `Some(...)` around it.
    pub span: Range<usize>,
    /// What it is.
    pub shape: Shape,
}

/// What a [`Node`] is.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "they are JSON's")]
pub enum Shape {
    Nothing,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Entry>),
    Record(Vec<Entry>),
}

/// An item of a list, or a key of a record with its value.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The key of the format that it is read as, or else as it was written. Empty in a list.
    pub key: String,
    /// Whether the value is written inside `Some(...)`.
    pub is_wrapped: bool,
    /// The value.
    pub value: Node,
}

/// The outermost value of a file, unless its syntax is broken. `bytes` have been through
/// [`with_line_feeds`](super::with_line_feeds).
pub fn parse(path: &str, bytes: &[u8]) -> Option<Node> {
    let mut report = Report::default();
    let (source, root) = Source::open(path, bytes, 0, &mut report)?;
    let keys =
        NameSet::new(CHART.iter().chain(&STATE).chain(&RULE).chain(&HELD).map(|key| key.name));
    Parser { source, report, keys }.node(root, 0)
}

struct Parser<'s> {
    source: Source<'s>,
    report: Report,
    keys: NameSet<'static>,
}

impl<'s> Parser<'s> {
    fn node(&mut self, value: Value<'s>, depth: usize) -> Option<Node> {
        let shape = match value.kind {
            _ if depth > DEPTH => return None,
            Kind::Nothing => Shape::Nothing,
            Kind::Bool(value) => Shape::Bool(value),
            Kind::Number(value) => Shape::Number(value),
            Kind::Text(text) => Shape::Text(text.into()),
            Kind::List(items) => Shape::List(
                items.into_iter().map(|item| self.entry("", item, depth)).collect::<Option<_>>()?,
            ),
            Kind::Record(keys) => Shape::Record(
                keys.iter().map(|(key, it)| self.entry(key, it, depth)).collect::<Option<_>>()?,
            ),
        };
        Some(Node { span: value.span.start..value.end, shape })
    }

    fn entry(&mut self, key: &str, slice: &'s str, depth: usize) -> Option<Entry> {
        let value = self.source.parse(slice, &mut self.report)?;
        let key = if key.is_empty() { key } else { self.keys.resolve(key).unwrap_or(key) };
        Some(Entry {
            key: key.into(),
            is_wrapped: value.is_wrapped,
            value: self.node(value, depth + 1)?,
        })
    }
}
