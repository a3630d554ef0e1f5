//! Adding, moving and deleting states, so that each parent still has its `initial`.

use detent_chart::tools::{self, Node, Outline, Position};
use serde_json::{Value, json};

use super::{Document, Path, Refusal, Step, Texts, entries, get, is_on, join, text_of};

impl Texts {
    pub fn outline(&self, chart: &str) -> Result<Outline, Refusal> {
        Outline::new(&self.files(chart)).ok_or_else(|| Refusal::Broken(chart.into()))
    }
}

/// `name` as it will be kept, unless it is empty.
pub(super) fn checked_name(name: &str) -> Result<String, Refusal> {
    Some(tools::tidy(name)).filter(|name| !name.is_empty()).ok_or(Refusal::EmptyName)
}

fn first_child(parent: &Node) -> Option<&str> {
    text_of(get(&entries(get(parent, "states")?).first()?.value, "name")?)
}

/// The path of a state's parent, and its place among the children.
fn split(path: &[Step]) -> Result<(&[Step], usize), Refusal> {
    match path {
        [parent @ .., Step::Key(key), Step::Index(index)] if key == "states" => {
            Ok((parent, *index))
        }
        _ => Err(Refusal::Gone),
    }
}

impl Document {
    /// The rows of the state at `path`, one for each use of this file, which is the outline's `file`.
    pub(super) fn rows(
        &self,
        outline: &Outline,
        file: usize,
        path: &[Step],
    ) -> Result<Vec<usize>, Refusal> {
        let at = Position { file, byte: self.node(&join(path, "name"))?.span.start };
        Ok((0..outline.states.len()).filter(|&row| outline.states[row].at == at).collect())
    }

    /// The state that the chart begins in only because it is the first.
    pub(super) fn implicit_start(&self) -> Option<String> {
        first_child(&self.root).filter(|_| get(&self.root, "initial").is_none()).map(String::from)
    }

    /// Names the state that was the [`implicit_start`](Self::implicit_start), if it no longer is.
    pub(super) fn keep_start(&mut self, first: Option<String>) -> Result<(), Refusal> {
        let moved = first.filter(|first| first_child(&self.root) != Some(first));
        moved.map_or(Ok(()), |name| self.set(&[], "initial", &name.into()))
    }

    fn can_have_children(&self, parent: &[Step]) -> Result<(), Refusal> {
        let parent = self.node(parent)?;
        let bar = ["include", "final"].into_iter().find(|key| is_on(parent, key));
        bar.map_or(Ok(()), |key| Err(Refusal::HasNoChildren(key)))
    }

    /// Gives a state the keys that its children call for, and takes away those that they rule out.
    pub(super) fn repair_parent(&mut self, path: &[Step]) -> Result<(), Refusal> {
        let state = self.node(path)?;
        let ruled_out: &[&str] = match first_child(state).map(Value::from) {
            _ if path.is_empty() => &[],
            _ if is_on(state, "parallel") => &["initial", "history"],
            _ if is_on(state, "include") => &[],
            None => &["initial", "history"],
            Some(first) if get(state, "initial").is_none() => {
                return self.set(path, "initial", &first);
            }
            Some(_) => &[],
        };
        ruled_out.iter().try_for_each(|key| self.set(path, key, &Value::Null))
    }

    /// Does the same for a state that has lost a child.
    fn repair_former_parent(&mut self, path: &[Step]) -> Result<(), Refusal> {
        if !path.is_empty() && first_child(self.node(path)?).is_none() {
            self.set(path, "parallel", &Value::Null)?;
            if self.items(&join(path, "states")).is_ok_and(|list| !list.has_comments()) {
                self.set(path, "states", &Value::Null)?;
            }
        }
        self.repair_parent(path)
    }

    pub(super) fn add_state(
        &mut self,
        texts: &Texts,
        parent: &[Step],
        name: &str,
    ) -> Result<Path, Refusal> {
        let name = checked_name(name)?;
        self.can_have_children(parent)?;
        if texts.outline(&self.file)?.states.iter().any(|state| state.name == name) {
            return Err(Refusal::NameTaken(name));
        }
        let path = self.append(parent, "states", &json!({ "name": name }))?;
        self.repair_parent(parent)?;
        Ok(path)
    }

    pub(super) fn move_state(
        &mut self,
        texts: &Texts,
        path: &[Step],
        to: &[Step],
    ) -> Result<Path, Refusal> {
        let (from, index) = split(path)?;
        if to.starts_with(path) {
            return Err(Refusal::IntoItself);
        } else if to == from {
            return Ok(path.to_vec());
        }
        self.can_have_children(to)?;
        let outline = texts.outline(&self.file)?;
        let row = self.rows(&outline, 0, path)?.pop().ok_or(Refusal::Gone)?;
        let state = &outline.states[row];
        if state.parent.is_some_and(|parent| outline.states[parent].initial == Some(row)) {
            self.set(from, "initial", &Value::Null)?;
        }
        let first = self.implicit_start();
        let piece = self.cut(path)?;

        let mut to = to.to_vec();
        if to.starts_with(&path[..path.len() - 1])
            && let Some(Step::Index(later)) = to.get_mut(path.len() - 1)
            && *later > index
        {
            *later -= 1;
        }
        let moved = self.append_piece(&to, "states", &piece)?;
        self.repair_parent(&to)?;
        self.repair_former_parent(from)?;
        self.keep_start(first)?;
        Ok(moved)
    }

    pub(super) fn delete_state(&mut self, texts: &Texts, path: &[Step]) -> Result<(), Refusal> {
        let (parent, _) = split(path)?;
        if parent.is_empty() && entries(self.node(&path[..1])?).len() == 1 {
            return Err(Refusal::LastState);
        }
        let outline = texts.outline(&self.file)?;
        let rows = self.rows(&outline, 0, path).unwrap_or_default();
        let is_gone = |row| {
            std::iter::successors(row, |&row: &usize| outline.states[row].parent)
                .any(|row| rows.contains(&row))
        };
        // An `in(...)` is left, to show as a mistake: only the user knows what its guard should be.
        let references =
            outline.references.iter().filter(|it| it.at.file == 0 && it.part.is_none());
        let gone = references.filter(|it| is_gone(it.state)).map(|reference| {
            let (mut path, _) = self.find(reference.at.byte);
            path.pop_if(|key| *key != "initial".into());
            path
        });
        self.remove_all(gone.chain([path.to_vec()]).collect())?;
        self.repair_former_parent(parent)
    }
}
