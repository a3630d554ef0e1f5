//! New values, written as the file writes its own.

use detent_chart::tools::{Node, clock_conditions};
use serde_json::Value;

use super::{
    Document, entries,
    items::{begins_line, indent_at},
};

/// The order in which keys read best. A new key goes after the last that comes before it here.
#[rustfmt::skip]
fn order() -> impl Iterator<Item = &'static str> {
    let first = [
        "$schema", "version", "name", "was", "events", "stack", "queue", "seed", "parallel", "final", "tags",
        "requested", "include", "initial", "history", "components", "enter", "update", "exit", "event", "hold",
        "never", "leaves", "within", "can_reach",
        "weight", "score", "on", "after", "every", "always", "done", "once",
    ];
    let last = [
        "when", "for", "latest", "do", "to", "push", "pop", "reenter", "carry", "margin", "description",
        "choose", "random", "best", "any", "rules", "states",
    ];
    first.into_iter().chain(clock_conditions()).chain(last)
}

pub fn rank(key: &str) -> usize {
    order().take_while(|&known| known != key).count()
}

#[derive(Clone, Copy)]
pub struct Style {
    is_json: bool,
    /// One level of it.
    pub indent: &'static str,
}

impl Style {
    pub fn of(document: &Document) -> Self {
        let is_json = document.file.to_ascii_lowercase().ends_with(".json");
        let usual = if is_json { "  " } else { "    " };
        let indent = match first_indent(&document.plain, &document.root) {
            Some(indent) if indent.starts_with('\t') => "\t",
            Some(indent) => "        ".get(..indent.len()).unwrap_or(usual),
            None => usual,
        };
        Self { is_json, indent }
    }

    /// What follows the last item of a list that has one on each line.
    pub fn last_comma(self) -> &'static str {
        if self.is_json { "" } else { "," }
    }

    pub fn entry(self, key: &str, value: &Value, quotes_key: bool) -> String {
        let written = if quotes_key { Value::from(key).to_string() } else { key.into() };
        format!("{written}: {}", self.value(key, value))
    }

    /// The value of `key`. Rules and states get a line each.
    pub fn value(self, key: &str, value: &Value) -> String {
        match value {
            Value::Array(items) => {
                let items: Vec<_> = items.iter().map(|item| self.value("", item)).collect();
                if items.is_empty() || !(rank("choose")..=rank("states")).contains(&rank(key)) {
                    return format!("[{}]", items.join(", "));
                }
                let lines = format!("\n{}", items.join(",\n"));
                let lines = lines.replace('\n', &format!("\n{}", self.indent));
                format!("[{lines}{}\n]", self.last_comma())
            }
            Value::Object(keys) => {
                let mut keys: Vec<_> = keys.iter().filter(|(_, value)| !value.is_null()).collect();
                keys.sort_by_key(|(key, _)| rank(key));
                let keys = keys.iter().map(|(key, value)| self.entry(key, value, self.is_json));
                let keys = keys.collect::<Vec<_>>().join(", ");
                if self.is_json { format!("{{ {keys} }}") } else { format!("({keys})") }
            }
            Value::String(text) if !self.is_json => format!("{text:?}"),
            _ => value.to_string(),
        }
    }

    /// The same, but that a bare word gives way to another where RON reads that as one.
    pub fn in_place_of(self, old: &str, key: &str, value: &Value) -> String {
        let is_bare = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_alphabetic())
                && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                && !["true", "false", "None", "Some"].contains(&word)
                && !["inf", "NaN"].iter().any(|number| word.starts_with(number))
        };
        match value {
            Value::String(word) if !self.is_json && is_bare(old) && is_bare(word) => word.clone(),
            _ => self.value(key, value),
        }
    }
}

/// The indentation of the first line inside `node` that has some.
fn first_indent<'a>(text: &'a str, node: &Node) -> Option<&'a str> {
    entries(node).iter().find_map(|entry| {
        let at = entry.value.span.start;
        let has_line = !entry.key.is_empty() || begins_line(text, at);
        let indent = Some(indent_at(text, at)).filter(|indent| has_line && !indent.is_empty());
        indent.or_else(|| first_indent(text, &entry.value))
    })
}
