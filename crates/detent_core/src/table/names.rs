//! The names of the states of a named machine, which has no table.

#[cfg(not(target_has_atomic = "ptr"))]
use alloc::rc::Rc as Shared;
#[cfg(target_has_atomic = "ptr")]
use alloc::sync::Arc as Shared;
use alloc::{string::String, vec::Vec};

use crate::{Error, ErrorKind, limits::STATES};

/// A state's name, and the id of the variant of that name if there is one.
#[derive(Debug)]
pub struct Name {
    /// The name.
    pub text: String,
    /// The variant's id, or 255.
    pub id: u8,
}

/// A name that events can keep without a copy.
pub type SharedName = Shared<Name>;

/// The names of a named machine's states. A state keeps its row for good.
#[derive(Clone)]
pub struct Names {
    machine: String,
    by_row: Vec<SharedName>,
    /// The rows in the order of their names, for binary search.
    sorted: Vec<u8>,
}

impl Names {
    pub(crate) fn new(machine: String) -> Self {
        Self { machine, by_row: Vec::new(), sorted: Vec::new() }
    }

    pub(crate) fn machine(&self) -> &str {
        &self.machine
    }

    /// The name in a row.
    #[inline]
    pub(crate) fn get(&self, row: u8) -> Option<&SharedName> {
        self.by_row.get(usize::from(row))
    }

    pub(crate) fn row(&self, name: &str) -> Option<u8> {
        self.search(name).ok().map(|at| self.sorted[at])
    }

    pub(crate) fn add(&mut self, name: &str, id: u8) -> Result<u8, Error> {
        let Err(at) = self.search(name) else {
            return Err(Error::naming(ErrorKind::DuplicateState, name, []));
        };
        if self.by_row.len() == STATES {
            return Err(Error::naming(ErrorKind::TooManyStates, name, []));
        }
        let row = self.by_row.len() as u8;
        self.by_row.push(Shared::new(Name { text: name.into(), id }));
        self.sorted.insert(at, row);
        Ok(row)
    }

    fn search(&self, name: &str) -> Result<usize, usize> {
        self.sorted.binary_search_by(|&row| self.by_row[usize::from(row)].text.as_str().cmp(name))
    }
}
