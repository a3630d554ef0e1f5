//! A file's text with its tree of values, and the edits that know nothing of states.

use std::{cmp::Reverse, collections::BTreeSet, ops::Range};

use detent_chart::tools::{self, Entry, Node, Shape};
use serde_json::Value;

use super::{
    Path, Refusal, Step,
    items::{Items, Piece},
    join,
    write::{Style, rank},
};

/// Bytes to replace, and their replacement, in which lines end in `\n`.
pub type Splice = (Range<usize>, String);

pub struct Document {
    pub file: String,
    /// As it is stored.
    pub text: String,
    /// The same, but that lines which end in a lone CR end in LF.
    pub plain: String,
    pub root: Node,
}

/// The items or keys of a value. Any other value has none.
pub fn entries(node: &Node) -> &[Entry] {
    match &node.shape {
        Shape::List(entries) | Shape::Record(entries) => entries,
        _ => &[],
    }
}

/// The value of a key, unless it is left out.
pub fn get<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    let entry = entries(node).iter().find(|entry| entry.key == key)?;
    Some(&entry.value).filter(|value| !matches!(value.shape, Shape::Nothing))
}

/// Whether a record has a key, and that does not say `false`.
pub fn is_on(record: &Node, key: &str) -> bool {
    get(record, key).is_some_and(|value| match &value.shape {
        Shape::Bool(on) => *on,
        Shape::Text(word) => !word.trim().eq_ignore_ascii_case("false"),
        _ => true,
    })
}

pub fn text_of(node: &Node) -> Option<&str> {
    if let Shape::Text(text) = &node.shape { Some(text) } else { None }
}

/// What a value says, as JSON.
pub fn meaning(node: &Node) -> Value {
    match &node.shape {
        Shape::Nothing => Value::Null,
        Shape::Bool(value) => Value::from(*value),
        Shape::Number(value) if value.fract() == 0.0 => Value::from(*value as i64),
        Shape::Number(value) => Value::from(*value),
        Shape::Text(text) => Value::from(text.replace("\r\n", "\n")),
        Shape::List(items) => items.iter().map(|item| meaning(&item.value)).collect(),
        // Of a key that is given twice, the first counts.
        Shape::Record(keys) => keys.iter().rev().map(|it| (&it.key, meaning(&it.value))).collect(),
    }
}

fn position(node: &Node, step: &Step) -> Option<usize> {
    match (&node.shape, step) {
        (Shape::List(items), &Step::Index(index)) => (index < items.len()).then_some(index),
        (Shape::Record(keys), Step::Key(key)) => keys.iter().position(|entry| entry.key == *key),
        _ => None,
    }
}

impl Document {
    pub fn new(file: &str, text: &str) -> Result<Self, Refusal> {
        let plain = tools::with_line_feeds(text.as_bytes());
        let root = tools::parse(file, &plain).ok_or_else(|| Refusal::Broken(file.into()))?;
        let plain = String::from_utf8_lossy(&plain).into();
        Ok(Self { file: file.into(), text: text.into(), plain, root })
    }

    pub fn node(&self, path: &[Step]) -> Result<&Node, Refusal> {
        let child = |node, step| Some(&entries(node)[position(node, step)?].value);
        path.iter().try_fold(&self.root, child).ok_or(Refusal::Gone)
    }

    /// The innermost value that has this byte.
    pub fn find(&self, byte: usize) -> (Path, &Node) {
        let (mut path, mut node) = (Path::new(), &self.root);
        loop {
            let index = entries(node).partition_point(|entry| entry.value.span.end <= byte);
            let Some(entry) = entries(node).get(index).filter(|it| it.value.span.start <= byte)
            else {
                return (path, node);
            };
            let is_list = matches!(node.shape, Shape::List(_));
            path.push(if is_list { index.into() } else { entry.key.as_str().into() });
            node = &entry.value;
        }
    }

    pub(super) fn style(&self) -> Style {
        Style::of(self)
    }

    /// Makes splices that do not overlap. Those at one place keep their order.
    pub(super) fn splice(&mut self, mut splices: Vec<Splice>) -> Result<(), Refusal> {
        let line_end = match self.plain.find('\n').map(|at| &self.text[..=at]) {
            Some(line) if line.ends_with("\r\n") => "\r\n",
            Some(line) if line.ends_with('\r') => "\r",
            _ => "\n",
        };
        splices.sort_by_key(|(range, _)| range.start);
        let mut text = self.text.clone();
        for (range, new) in splices.into_iter().rev() {
            text.replace_range(range, &new.replace("\r\n", "\n").replace('\n', line_end));
        }
        *self = Self::new(&self.file, &text).map_err(|_| Refusal::WouldBreak)?;
        Ok(())
    }

    pub(super) fn items(&self, path: &[Step]) -> Result<Items<'_>, Refusal> {
        Items::new(&self.plain, self.node(path)?, self.style()).ok_or(Refusal::Gone)
    }

    /// Gives a key a value, or with `null` leaves it out.
    pub(super) fn set(&mut self, path: &[Step], key: &str, value: &Value) -> Result<(), Refusal> {
        let Shape::Record(keys) = &self.node(path)?.shape else { return Err(Refusal::Gone) };
        match (keys.iter().position(|entry| entry.key == key), value) {
            (None, Value::Null) => Ok(()),
            (Some(index), Value::Null) => self.splice(self.items(path)?.remove(index)),
            (Some(_), _) => self.assign(&join(path, key), value),
            (None, _) => {
                let after = keys.iter().rposition(|entry| rank(&entry.key) < rank(key));
                let items = self.items(path)?;
                let piece = Piece::new(self.style().entry(key, value, items.quotes_keys()));
                self.splice(items.insert(after.map_or(0, |index| index + 1), &piece, false))
            }
        }
    }

    pub(super) fn rename_key(&mut self, path: &[Step], key: &str, to: &str) -> Result<(), Refusal> {
        let index = position(self.node(path)?, &key.into()).ok_or(Refusal::Gone)?;
        self.splice(vec![(self.items(path)?.key_span(index), to.into())])
    }

    /// Changes only the parts of a value that differ from `value`.
    fn assign(&mut self, path: &[Step], value: &Value) -> Result<(), Refusal> {
        let node = self.node(path)?;
        match (&node.shape, value) {
            _ if meaning(node) == *value => Ok(()),
            (Shape::List(old), Value::Array(new)) => {
                let same = |(old, new): &(&Entry, &Value)| meaning(&old.value) == **new;
                let head = old.iter().zip(new).take_while(same).count();
                let (old, new) = (&old[head..], &new[head..]);
                let tail = old.iter().rev().zip(new.iter().rev()).take_while(same).count();
                let (old, new) = (old.len() - tail, &new[..new.len() - tail]);
                for (index, item) in new.iter().enumerate() {
                    if index < old {
                        self.assign(&join(path, head + index), item)?;
                    } else {
                        let piece = Piece::new(self.style().value("", item));
                        self.splice(self.items(path)?.insert(head + index, &piece, false))?;
                    }
                }
                (new.len()..old)
                    .try_for_each(|_| self.splice(self.items(path)?.remove(head + new.len())))
            }
            (Shape::Record(old), Value::Object(new)) => {
                let gone = old.iter().map(|it| it.key.clone()).filter(|key| !new.contains_key(key));
                let gone: Vec<_> = gone.collect();
                new.iter().try_for_each(|(key, value)| self.set(path, key, value))?;
                gone.iter().try_for_each(|key| self.set(path, key, &Value::Null))
            }
            _ => self.splice(vec![self.replacement(path, value)?]),
        }
    }

    /// The splice that writes `value` in place of the one at `path`.
    pub(super) fn replacement(&self, path: &[Step], value: &Value) -> Result<Splice, Refusal> {
        let span = self.node(path)?.span.clone();
        let key = if let Some(Step::Key(key)) = path.last() { key } else { "" };
        let text = self.style().in_place_of(&self.plain[span.clone()], key, value);
        Ok((span.clone(), Piece::new(text).text_at(&self.plain, span.start)))
    }

    /// Adds `value` to the end of a key's list, and gives its path.
    pub(super) fn append(
        &mut self,
        path: &[Step],
        key: &str,
        value: &Value,
    ) -> Result<Path, Refusal> {
        self.append_piece(path, key, &Piece::new(self.style().value("", value)))
    }

    pub(super) fn append_piece(
        &mut self,
        path: &[Step],
        key: &str,
        piece: &Piece,
    ) -> Result<Path, Refusal> {
        if get(self.node(path)?, key).is_none() {
            self.set(path, key, &Value::Array(Vec::new()))?;
        }
        let list = join(path, key);
        let Shape::List(items) = &self.node(&list)?.shape else { return Err(Refusal::WouldBreak) };
        let index = items.len();
        self.splice(self.items(&list)?.insert(index, piece, true))?;
        Ok(join(&list, index))
    }

    /// Takes an item out of its list, with its comments.
    pub(super) fn cut(&mut self, path: &[Step]) -> Result<Piece, Refusal> {
        self.node(path)?;
        let [list @ .., Step::Index(index)] = path else { return Err(Refusal::Gone) };
        let (piece, splices) = self.items(list)?.cut(*index);
        self.splice(splices)?;
        Ok(piece)
    }

    pub(super) fn reorder(&mut self, path: &[Step], index: usize) -> Result<Path, Refusal> {
        let (from, list) = path.split_last().ok_or(Refusal::Gone)?;
        self.node(&join(list, index))?;
        if *from != index.into() {
            let piece = self.cut(path)?;
            self.splice(self.items(list)?.insert(index, &piece, true))?;
        }
        Ok(join(list, index))
    }

    /// Removes these values, and the lists and choices that they leave empty.
    pub(super) fn remove_all(&mut self, paths: Vec<Path>) -> Result<(), Refusal> {
        let mut paths: BTreeSet<Path> = paths.into_iter().collect();
        while let Some(emptied) = paths.iter().find_map(|path| self.emptied(path, &paths)) {
            paths.insert(emptied);
        }
        let is_inside_another =
            |path: &Path| (0..path.len()).any(|end| paths.contains(&path[..end]));
        let mut paths: Vec<&Path> = paths.iter().filter(|path| !is_inside_another(path)).collect();

        // A removal moves only later items of its own list, and what is inside those.
        paths.sort_by_key(|&path| Reverse((path.len(), path)));
        while let Some(depth) = paths.first().map(|path| path.len()) {
            let (mut splices, mut containers) = (Vec::new(), BTreeSet::new());
            let is_next = |path: &mut &Path| {
                path.len() == depth && containers.insert(path[..depth.saturating_sub(1)].to_vec())
            };
            for path in paths.extract_if(.., is_next) {
                let (step, container) = path.split_last().ok_or(Refusal::Gone)?;
                let index = position(self.node(container)?, step).ok_or(Refusal::Gone)?;
                splices.extend(self.items(container)?.remove(index));
            }
            self.splice(splices)?;
        }
        Ok(())
    }

    /// What else must go with `path`, if all of its list is among `gone`.
    fn emptied(&self, path: &[Step], gone: &BTreeSet<Path>) -> Option<Path> {
        let [record @ .., Step::Key(key), Step::Index(_)] = path else { return None };
        let list = join(record, key.as_str());
        let items = self.items(&list).ok()?;
        (0..items.len()).all(|index| gone.contains(&join(&list, index))).then_some(())?;
        let emptied = match key.as_str() {
            "choose" | "random" | "best" => record.to_vec(),
            _ if items.has_comments() => return None,
            _ => list,
        };
        (!gone.contains(&emptied)).then_some(emptied)
    }
}
