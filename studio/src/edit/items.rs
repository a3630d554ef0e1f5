//! Putting an item into a list or a record, or taking one out, in the layout that it has.

use std::ops::Range;

use detent_chart::tools::{Node, Shape};

use super::{document::Splice, entries, write::Style};

const SPACES: [char; 2] = [' ', '\t'];

/// The length of the comment that `text` begins with, without its line's end.
pub fn comment_len(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        return Some(text.lines().next()?.len());
    }
    let (mut rest, mut depth) = (text.strip_prefix("/*")?, 1);
    while depth > 0 {
        if let Some(inner) = rest.strip_prefix("/*") {
            (rest, depth) = (inner, depth + 1);
        } else if let Some(outer) = rest.strip_prefix("*/") {
            (rest, depth) = (outer, depth - 1);
        } else {
            rest = &rest[rest.chars().next()?.len_utf8()..];
        }
    }
    Some(text.len() - rest.len())
}

/// The comments from `at` on, and the position of the first thing after them.
fn comments_from(text: &str, mut at: usize) -> (Vec<Range<usize>>, usize) {
    let is_blank = |c: char| c.is_whitespace() || matches!(c, '\u{200e}' | '\u{200f}');
    let mut comments = Vec::new();
    loop {
        at = text.len() - text[at..].trim_start_matches(is_blank).len();
        let Some(length) = comment_len(&text[at..]) else { return (comments, at) };
        comments.push(at..at + length);
        at += length;
    }
}

fn next_token(text: &str, at: usize) -> usize {
    comments_from(text, at).1
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}

/// The spaces that begin the line of `at`.
pub fn indent_at(text: &str, at: usize) -> &str {
    let line = &text[line_start(text, at)..];
    &line[..line.len() - line.trim_start_matches(SPACES).len()]
}

pub fn begins_line(text: &str, at: usize) -> bool {
    text[..at].trim_end_matches(SPACES).ends_with('\n')
}

fn ends_line(text: &str, at: usize) -> bool {
    text[at..].trim_start_matches(SPACES).starts_with(['\r', '\n'])
}

/// An item that is not in a file.
pub struct Piece {
    /// Its lines, without the indentation of the first. A line break inside a string ends none.
    lines: Vec<String>,
    /// The comments on the lines above it.
    above: Vec<String>,
    /// Those after it, on its last line.
    beside: String,
}

impl Piece {
    pub fn new(text: String) -> Self {
        let lines = text.split('\n').map(String::from).collect();
        Self { lines, above: Vec::new(), beside: String::new() }
    }

    fn indented(&self, indent: &str) -> String {
        let indent = |(index, line): (usize, &String)| {
            if index == 0 || line.trim().is_empty() {
                line.clone()
            } else {
                format!("{indent}{line}")
            }
        };
        self.lines.iter().enumerate().map(indent).collect::<Vec<_>>().join("\n")
    }

    /// Its text, for the position `at`.
    pub fn text_at(&self, text: &str, at: usize) -> String {
        self.indented(indent_at(text, at))
    }

    /// With its comments, for a line with this indentation.
    fn written(&self, indent: &str, comma: &str) -> String {
        let above: String = self.above.iter().map(|it| format!("{it}\n{indent}")).collect();
        format!("{above}{}{comma}{}", self.indented(indent), self.beside)
    }

    fn has_comments(&self) -> bool {
        !(self.above.is_empty() && self.beside.is_empty())
    }
}

/// A list or a record.
pub struct Items<'a> {
    text: &'a str,
    node: &'a Node,
    style: Style,
    /// The positions of its brackets.
    open: usize,
    close: usize,
    items: Vec<Item>,
}

struct Item {
    /// After the bracket or comma before it.
    from: usize,
    /// With its key.
    span: Range<usize>,
    comma: Option<usize>,
}

impl Item {
    fn end(&self) -> usize {
        self.comma.map_or(self.span.end, |comma| comma + 1)
    }
}

impl<'a> Items<'a> {
    pub fn new(text: &'a str, node: &'a Node, style: Style) -> Option<Self> {
        let (Shape::List(entries) | Shape::Record(entries)) = &node.shape else { return None };
        // RON lets a name stand before the bracket.
        let name = text[node.span.clone()].find(['(', '[', '{', '/'])?;
        let open = next_token(text, node.span.start + name);
        let mut from = open + 1;
        let items = entries.iter().map(|entry| {
            let mut end = entry.value.span.end;
            if entry.is_wrapped {
                end = next_token(text, end);
                end =
                    if text[end..].starts_with(',') { next_token(text, end + 1) } else { end } + 1;
            }
            let comma = Some(next_token(text, end)).filter(|&at| text[at..].starts_with(','));
            let item = Item { from, span: next_token(text, from)..end, comma };
            from = item.end();
            item
        });
        Some(Self { text, node, style, open, close: node.span.end - 1, items: items.collect() })
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// The letters of the key at `index`, without its quotes.
    pub fn key_span(&self, index: usize) -> Range<usize> {
        let start = self.items[index].span.start + usize::from(self.quotes_keys());
        let len = self.text[start..].find(|c: char| !c.is_alphanumeric() && c != '_');
        start..start + len.unwrap_or(0)
    }

    pub fn quotes_keys(&self) -> bool {
        self.text[self.open..].starts_with('{')
    }

    /// Whether any stand between its items.
    pub fn has_comments(&self) -> bool {
        let after = self.items.iter().flat_map(|item| [item.span.end, item.end()]);
        after.chain([self.open + 1]).any(|at| !comments_from(self.text, at).0.is_empty())
    }

    /// The comments that stand directly above an item, on lines of their own.
    fn above(&self, item: &Item) -> Vec<Range<usize>> {
        let (mut comments, mut below) = (comments_from(self.text, item.from).0, item.span.start);
        let is_apart = |comment: &Range<usize>| {
            let lines = self.text[comment.end..below].matches('\n').count();
            below = comment.start;
            lines != 1 || !begins_line(self.text, comment.start)
        };
        let first = comments.iter().rposition(is_apart).map_or(0, |apart| apart + 1);
        comments.split_off(first)
    }

    /// The end of the comments that follow `at`, if they end its line.
    fn beside(&self, at: usize) -> usize {
        let mut end = at;
        for comment in comments_from(self.text, at).0 {
            if self.text[end..comment.start].contains('\n') {
                break;
            }
            end = comment.end;
        }
        if ends_line(self.text, end) { end } else { at }
    }

    /// Puts `piece` before the item at `index`, or at the end. In an empty list, it gets a line of
    /// its own if it `wants_line`.
    pub fn insert(&self, index: usize, piece: &Piece, wants_line: bool) -> Vec<Splice> {
        let text = self.text;
        let Some(neighbour) = self.items.get(index).or(self.items.last()) else {
            return self.insert_first(piece, wants_line || piece.has_comments());
        };
        // After an item that has a line to itself or shares one, a new one does the same.
        let previous = index.checked_sub(1).map(|index| &self.items[index]);
        let has_line = begins_line(text, neighbour.span.start) || piece.has_comments();
        let indent = indent_at(text, neighbour.span.start);
        let line = format!("\n{indent}");
        let Some(last) = previous.filter(|_| index == self.items.len()) else {
            let at = self.above(neighbour).first().unwrap_or(&neighbour.span).start;
            let before = if piece.above.is_empty() || begins_line(text, at) { "" } else { &line };
            let after = if has_line { &line } else { " " };
            return vec![(at..at, format!("{before}{}{after}", piece.written(indent, ",")))];
        };
        let at = self.beside(last.end());
        let before = if has_line || at > last.end() { &line } else { " " };
        let after = if piece.beside.is_empty() || ends_line(text, at) { "" } else { &line };
        let written = piece.written(indent, if last.comma.is_some() { "," } else { "" });
        let comma = last.comma.is_none().then(|| (last.span.end..last.span.end, ",".into()));
        comma.into_iter().chain([(at..at, format!("{before}{written}{after}"))]).collect()
    }

    fn insert_first(&self, piece: &Piece, has_line: bool) -> Vec<Splice> {
        let comments = comments_from(self.text, self.open + 1).0;
        let from = comments.last().map_or(self.open + 1, |comment| comment.end);
        let outer = indent_at(self.text, self.open);
        let written = if has_line || !comments.is_empty() {
            let indent = format!("{outer}{}", self.style.indent);
            format!("\n{indent}{}\n{outer}", piece.written(&indent, self.style.last_comma()))
        } else {
            piece.written(outer, "")
        };
        vec![(from..self.close, written)]
    }

    /// Removes an item, and leaves the comments around it.
    pub fn remove(&self, index: usize) -> Vec<Splice> {
        let item = &self.items[index];
        let is_whole = self.text[item.span.end..item.end()].trim().len() <= 1;
        if self.items.len() == 1 && !self.has_comments() {
            return vec![(self.open + 1..self.close, String::new())];
        }
        let end = if is_whole { item.end() } else { item.span.end };
        let comma = item.comma.filter(|_| !is_whole).map(|at| at..at + 1);
        self.deletions(index, item.span.start..end, comma)
    }

    /// Takes an item out, with the comments that belong to it.
    pub fn cut(&self, index: usize) -> (Piece, Vec<Splice>) {
        let (text, item) = (self.text, &self.items[index]);
        let above = self.above(item);
        let (before_comma, _) = comments_from(text, item.span.end);
        let (end, beside, comma) = match item.comma {
            Some(comma) if !before_comma.is_empty() => (item.span.end, "", Some(comma..comma + 1)),
            _ => (self.beside(item.end()), &text[item.end()..self.beside(item.end())], None),
        };

        let mut strings = Vec::new();
        gather_strings(&entries(self.node)[index].value, &mut strings);
        let (indent, mut start) = (indent_at(text, item.span.start), item.span.start);
        let breaks =
            text[item.span.clone()].match_indices('\n').map(|(at, _)| item.span.start + at);
        let breaks = breaks.filter(|at| !strings.iter().any(|string| string.contains(at)));
        let lines = breaks.chain([item.span.end]).map(|end| {
            let line = &text[std::mem::replace(&mut start, end + 1)..end];
            line.strip_prefix(indent).unwrap_or(line).into()
        });
        let piece = Piece {
            lines: lines.collect(),
            above: above.iter().map(|comment| text[comment.clone()].into()).collect(),
            beside: beside.into(),
        };
        (piece, self.deletions(index, above.first().unwrap_or(&item.span).start..end, comma))
    }

    /// Deletes `range`, which has the item at `index`, with the spaces or the line that it leaves.
    fn deletions(
        &self,
        index: usize,
        range: Range<usize>,
        comma: Option<Range<usize>>,
    ) -> Vec<Splice> {
        let text = self.text;
        let before = text[..range.start].trim_end_matches(SPACES).len();
        let after = text.len() - text[range.end..].trim_start_matches(SPACES).len();
        let is_last = index + 1 == self.items.len();
        let range = match (begins_line(text, range.start), ends_line(text, range.end)) {
            (true, true) => before..text[after..].find('\n').map_or(after, |end| after + end + 1),
            (false, true) => before..after,
            (false, false) if is_last => before..range.end,
            _ => range.start..after,
        };
        // A list that ended with no comma still does.
        let previous = index.checked_sub(1).filter(|_| self.items[index].comma.is_none());
        let previous = previous.and_then(|index| self.items[index].comma).map(|at| at..at + 1);
        [Some(range), comma, previous].into_iter().flatten().map(|it| (it, String::new())).collect()
    }
}

fn gather_strings(node: &Node, strings: &mut Vec<Range<usize>>) {
    if matches!(&node.shape, Shape::Text(text) if text.contains('\n')) {
        strings.push(node.span.clone());
    }
    entries(node).iter().for_each(|entry| gather_strings(&entry.value, strings));
}
