//! Why something that the user asked of the editor was not done.

use std::fmt;

use super::FileError;
use crate::{edit::Refusal, hub::Full};

#[derive(Debug)]
pub enum Failure {
    Edit(Refusal),
    File(String, FileError),
    /// The page asked about a text that has since changed.
    Stale,
    Conflict(String),
    /// The step to undo or redo also changed this chart, which has later steps.
    ChangedSince(String),
    EditedElsewhere(String),
    Positions(String),
    /// A save would leave a chart with this error.
    SavesError(String),
    /// A chart cannot run, because of this error.
    CannotRun(String),
    NoSimulation(Full),
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Edit(refusal)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Edit(refusal) => refusal.fmt(f),
            Self::File(file, error) => write!(f, "{file}: {error}"),
            Self::Stale => f.write_str("the file changed just then: look at it, and try again"),
            Self::Conflict(file) => {
                write!(f, "{file} has also changed on disk: choose what to keep, and then save")
            }
            Self::ChangedSince(file) => {
                write!(f, "that step also changed {file}: undo the later changes to that first")
            }
            Self::EditedElsewhere(file) => write!(
                f,
                "{file} is being edited in another Studio, or under another name: edit it there, or close that"
            ),
            Self::Positions(cause) => {
                write!(f, "the position file cannot be read ({cause}): fix it or delete it")
            }
            Self::SavesError(error) => write!(f, "a game could not load {error}"),
            Self::CannotRun(error) => write!(f, "the simulation cannot load {error}"),
            Self::NoSimulation(cause) => cause.fmt(f),
        }
    }
}

pub fn about(file: &str) -> impl Fn(FileError) -> Failure {
    move |error| Failure::File(file.into(), error)
}
