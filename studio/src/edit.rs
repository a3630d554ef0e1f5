//! Changes to a chart, made as the smallest splices of its text.

mod document;
mod items;
mod rename;
mod states;
#[cfg(test)]
mod tests;
mod write;

use std::{collections::BTreeMap, fmt};

use detent_chart::Files;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use document::{Document, entries, get, is_on, meaning, text_of};
pub use items::comment_len;

/// The way from a file's outermost value to another, such as `["states", 0, "rules", 1]`.
pub type Path = Vec<Step>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(untagged)]
pub enum Step {
    Index(usize),
    Key(String),
}

impl From<usize> for Step {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.into())
    }
}

/// `path`, one step longer.
pub fn join(path: &[Step], step: impl Into<Step>) -> Path {
    path.iter().cloned().chain([step.into()]).collect()
}

/// One change. An empty path is the chart itself.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "do", rename_all = "camelCase")]
pub enum Edit {
    /// Gives a key of the record at `path` a value. `null` leaves the key out.
    Set {
        path: Path,
        key: String,
        #[cfg_attr(test, ts(type = "Json"))]
        value: Value,
    },
    /// Gives a key another name, and leaves its value as it is written.
    RenameKey {
        path: Path,
        key: String,
        to: String,
    },
    /// Adds a rule or a branch to the end of the list that `key` has, or will have.
    Append {
        path: Path,
        key: String,
        #[cfg_attr(test, ts(type = "Json"))]
        value: Value,
    },
    /// Removes a rule or a branch.
    Remove {
        path: Path,
    },
    /// Moves an item of a list to `index`, with its comments.
    Reorder {
        path: Path,
        index: usize,
    },
    AddState {
        parent: Path,
        name: String,
    },
    /// Renames a state in every file that refers to it.
    Rename {
        path: Path,
        name: String,
    },
    MoveState {
        path: Path,
        parent: Path,
    },
    /// Deletes a state, the states inside it, and the rules that lead to them.
    DeleteState {
        path: Path,
    },
}

/// Why an [`Edit`] was not made.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    Broken(String),
    Gone,
    WouldBreak,
    EmptyName,
    NameTaken(String),
    /// The new name would change what another name in this file means.
    ChangesMeaning(String),
    IntoItself,
    HasNoChildren(&'static str),
    LastState,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Broken(file) => write!(f, "{file} cannot be read: fix its text first"),
            Self::Gone => f.write_str("that is no longer in the file: select it again"),
            Self::WouldBreak => {
                f.write_str("the file cannot hold that: make this edit in the text")
            }
            Self::EmptyName => f.write_str("a state needs a name"),
            Self::NameTaken(name) => {
                write!(f, "there is a state `{name}` already: choose another name")
            }
            Self::ChangesMeaning(file) => write!(
                f,
                "that would change which state a name means in {file}: choose another name, or rename it in the text"
            ),
            Self::IntoItself => f.write_str("a state cannot move into itself"),
            Self::HasNoChildren(key) => {
                write!(f, "a state with `{key}` cannot have states of its own: remove that first")
            }
            Self::LastState => f.write_str("a chart needs one state: add another first"),
        }
    }
}

/// The text of chart files, by their paths from the asset folder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Texts(pub BTreeMap<String, String>);

impl Texts {
    /// A chart with those that it includes.
    pub fn files(&self, chart: &str) -> Files {
        let mut files = Files::new(chart, self.0[chart].as_bytes());
        while let Some(path) = files.wanted() {
            files.add(self.0.get(path).ok_or("it is not there"));
        }
        files
    }

    /// The other charts that include `file`, directly or not.
    pub fn includers(&self, file: &str) -> Vec<String> {
        let may_include = |text: &str| text.to_ascii_lowercase().contains("include");
        let charts = self.0.iter().filter(|(chart, text)| *chart != file && may_include(text));
        let includes = |chart: &&String| self.files(chart).iter().any(|(part, _)| part == file);
        charts.map(|(chart, _)| chart).filter(includes).cloned().collect()
    }

    /// Makes `edit` to `file`, or changes nothing. It gives the path of what it added or moved.
    pub fn edit(&mut self, file: &str, edit: &Edit) -> Result<Option<Path>, Refusal> {
        let mut document = Document::new(file, &self.0[file])?;
        let placed = match edit {
            Edit::Set { path, key, value } => {
                document.set(path, key, value)?;
                if key == "parallel" {
                    document.repair_parent(path)?;
                }
                None
            }
            Edit::RenameKey { path, key, to } => {
                document.rename_key(path, key, to)?;
                None
            }
            Edit::Append { path, key, value } => Some(document.append(path, key, value)?),
            Edit::Remove { path } => {
                document.remove_all(vec![path.clone()])?;
                None
            }
            Edit::Reorder { path, index } => {
                let first = document.implicit_start();
                let moved = document.reorder(path, *index)?;
                document.keep_start(first)?;
                Some(moved)
            }
            Edit::AddState { parent, name } => Some(document.add_state(self, parent, name)?),
            Edit::MoveState { path, parent } => Some(document.move_state(self, path, parent)?),
            Edit::DeleteState { path } => {
                document.delete_state(self, path)?;
                None
            }
            Edit::Rename { path, name } => {
                *self = self.renamed(&document, path, name)?;
                return Ok(None);
            }
        };
        self.0.insert(file.into(), document.text);
        Ok(placed)
    }
}
