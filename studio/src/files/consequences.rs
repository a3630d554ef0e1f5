//! What an edit does besides what was asked, in sentences for the user.

use std::{collections::BTreeMap, ops::Range};

use detent_chart::tools::{Node, Shape};

use super::{
    picture::{Picture, Rule},
    shown::Shown,
};
use crate::edit::{Document, Edit, Texts, comment_len, entries, get, join};

/// The keys whose values are not written again as a rule gets another trigger or target.
const LOST_KEYS: [&str; 10] =
    ["when", "for", "weight", "score", "margin", "choose", "random", "best", "carry", "once"];

/// What is about to be lost, if `edit` leaves a key out.
pub fn cleared(texts: &Texts, file: &str, edit: &Edit) -> Option<String> {
    let Edit::Set { path, key, value } = edit else { return None };
    (value.is_null() && LOST_KEYS.contains(&key.as_str())).then_some(())?;
    let document = Document::new(file, &texts.0[file]).ok()?;
    let old = get(document.node(path).ok()?, key)?;
    Some(format!("Removed `{key}: {}`.", excerpt(&document.plain[old.span.clone()])))
}

/// Of the `edits` to `file` that have turned `before` into `after`.
pub fn of(before: &Texts, after: &Texts, file: &str, edits: &[Edit]) -> Vec<String> {
    let mut notes = Vec::new();
    if let [Some(old), Some(new)] = [before, after].map(|texts| Version::new(texts, file))
        && !edits.iter().any(|edit| matches!(edit, Edit::Rename { .. }))
    {
        if let [Edit::DeleteState { .. }] = edits {
            notes.extend(old.lost_rules(&new));
        }
        notes.extend(old.changed_keys(&new, edits));
        notes.extend(old.lost_comments(&new, edits));
    }
    for chart in before.includers(file) {
        if before.files(&chart).check().is_ok()
            && let Err(errors) = after.files(&chart).check()
            && let Some(error) = errors.iter().next()
        {
            notes.push(format!("{chart} includes this, and no longer loads: {}.", error.message()));
        }
    }
    notes
}

/// On one line, and not too long.
fn excerpt(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ").replace('`', "'");
    let end = text.floor_char_boundary(120);
    format!("{}{}", &text[..end], if end < text.len() { "…" } else { "" })
}

/// A chart before or after the edits.
struct Version {
    document: Document,
    picture: Picture,
}

impl Version {
    fn new(texts: &Texts, file: &str) -> Option<Self> {
        let picture = Picture::new(&texts.files(file), &Shown::new(&texts.0[file]))?;
        Some(Self { document: Document::new(file, &texts.0[file]).ok()?, picture })
    }

    fn name(&self, row: Option<usize>) -> Option<&str> {
        row.map(|row| &*self.picture.states[row].name)
    }

    /// The rules of this file that lead to a state, by the name of their own.
    fn exits(&self) -> BTreeMap<Option<&str>, Vec<&Rule>> {
        let mut exits = BTreeMap::<_, Vec<_>>::new();
        let is_exit = |it: &&Rule| it.target.is_some() && it.origin.file == self.document.file;
        for rule in self.picture.rules.iter().filter(is_exit) {
            exits.entry(self.name(rule.state)).or_default().push(rule);
        }
        exits
    }

    fn has(&self, name: Option<&str>) -> bool {
        name.is_none_or(|name| self.picture.states.iter().any(|state| state.name == name))
    }

    fn lost_rules(&self, new: &Self) -> Vec<String> {
        let (mut notes, left) = (Vec::new(), new.exits());
        for (owner, rules) in self.exits().into_iter().filter(|(owner, _)| new.has(*owner)) {
            let state = owner.unwrap_or("any state");
            for rule in rules.into_iter().filter(|rule| !new.has(self.name(rule.target))) {
                let target = self.name(rule.target).unwrap_or_default();
                notes.push(format!("Removed `{} → {target}` from {state}.", rule.label));
            }
            let has_pop = |it: &Rule| it.effect == "pop" && new.name(it.state) == owner;
            if owner.is_some()
                && !left.contains_key(&owner)
                && !new.picture.rules.iter().any(has_pop)
            {
                notes.push(format!("{state} has no rule left that leads out of it."));
            }
        }
        notes
    }

    /// The keys that say how a parent or the chart is entered, if no edit has set them itself.
    fn changed_keys(&self, new: &Self, edits: &[Edit]) -> Vec<String> {
        let is_asked = |path: &[_], key: &str| {
            edits.iter().any(|edit| match edit {
                Edit::Set { path: set, key: its, .. } if set == path => its == key,
                Edit::Set { path: inner, .. }
                | Edit::Append { path: inner, .. }
                | Edit::RenameKey { path: inner, .. }
                | Edit::Reorder { path: inner, .. }
                | Edit::Remove { path: inner } => inner.starts_with(&join(path, key)),
                _ => false,
            })
        };
        let mut notes = Vec::new();
        for state in self.picture.states.iter().filter(|it| it.origin.file == self.document.file) {
            let Some(now) = new.picture.states.iter().find(|it| it.name == state.name) else {
                continue;
            };
            for key in ["initial", "history", "parallel"] {
                let Some(old) = self.written(&state.origin.path, key) else { continue };
                let name = &state.name;
                match new.written(&now.origin.path, key) {
                    _ if is_asked(&state.origin.path, key) => {}
                    None => notes.push(format!("Removed `{key}: {old}` from {name}.")),
                    Some(new) if new != old => {
                        notes.push(format!("{name} now has `{key}: {new}`."));
                    }
                    Some(_) => {}
                }
            }
        }
        let start = new.name(new.picture.initial);
        if start != self.name(self.picture.initial) && !is_asked(&[], "initial") {
            notes.extend(start.map(|name| format!("The chart now starts in {name}.")));
        }
        notes
    }

    fn written(&self, path: &[crate::edit::Step], key: &str) -> Option<String> {
        let value = get(self.document.node(path).ok()?, key)?;
        Some(excerpt(&self.document.plain[value.span.clone()]))
    }

    /// But for those inside what the user has deleted.
    fn lost_comments(&self, new: &Self, edits: &[Edit]) -> Vec<String> {
        let deleted = |edit: &Edit| match edit {
            Edit::Remove { path } | Edit::DeleteState { path } => {
                Some(self.document.node(path).ok()?.span.clone())
            }
            _ => None,
        };
        let deleted: Vec<_> = edits.iter().filter_map(deleted).collect();
        let mut kept: Vec<_> = new.comments().into_iter().map(|(_, text)| text).collect();
        let mut notes = Vec::new();
        for (at, text) in self.comments() {
            match kept.iter().position(|it| *it == text) {
                _ if deleted.iter().any(|span| span.contains(&at)) => {}
                Some(place) => _ = kept.swap_remove(place),
                None => notes.push(format!("Removed the comment `{text}`.")),
            }
        }
        notes
    }

    /// Each with its first byte.
    fn comments(&self) -> Vec<(usize, String)> {
        fn gather(node: &Node, strings: &mut Vec<Range<usize>>) {
            strings.extend(matches!(node.shape, Shape::Text(_)).then(|| node.span.clone()));
            entries(node).iter().for_each(|entry| gather(&entry.value, strings));
        }
        let (text, mut strings) = (&self.document.plain, Vec::new());
        gather(&self.document.root, &mut strings);
        let (mut comments, mut end) = (Vec::new(), 0);
        for (at, _) in text.match_indices('/') {
            let string = strings.get(strings.partition_point(|it| it.end <= at));
            if at >= end
                && !string.is_some_and(|it| it.contains(&at))
                && let Some(len) = comment_len(&text[at..])
            {
                end = at + len;
                comments.push((at, excerpt(&text[at..end])));
            }
        }
        comments
    }
}
