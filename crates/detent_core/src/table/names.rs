//! The names of the states of a named machine, which has no table.

#[cfg(not(target_has_atomic = "ptr"))]
pub(crate) use alloc::rc::Rc as Shared;
#[cfg(target_has_atomic = "ptr")]
pub(crate) use alloc::sync::Arc as Shared;
use alloc::{boxed::Box, string::String, vec::Vec};

use crate::{Error, ErrorKind, limits::STATES};

/// The names of a named machine's states, which its clones share. A state keeps its row for good.
#[derive(Clone)]
pub struct Names(Shared<List>);

#[derive(Clone)]
struct List {
    machine: String,
    /// By row: the name, and the id of the variant of that name or 255.
    states: Vec<(Box<str>, u8)>,
}

impl Names {
    pub(crate) fn new(machine: String) -> Self {
        Self(Shared::new(List { machine, states: Vec::new() }))
    }

    pub(crate) fn machine(&self) -> &str {
        &self.0.machine
    }

    /// The name and the id in a row.
    #[inline]
    pub(crate) fn get(&self, row: u8) -> Option<(&str, u8)> {
        self.0.states.get(usize::from(row)).map(|(name, id)| (&**name, *id))
    }

    #[inline]
    pub(crate) fn row(&self, name: &str) -> Option<u8> {
        self.0.states.iter().position(|(known, _)| **known == *name).map(|row| row as u8)
    }

    pub(crate) fn add(&mut self, name: &str, id: u8) -> Result<u8, Error> {
        let row = self.0.states.len();
        if self.row(name).is_some() {
            return Err(Error::naming(ErrorKind::DuplicateState, name, []));
        } else if row == STATES {
            return Err(Error::naming(ErrorKind::TooManyStates, name, []));
        }
        Shared::make_mut(&mut self.0).states.push((name.into(), id));
        Ok(row as u8)
    }
}
