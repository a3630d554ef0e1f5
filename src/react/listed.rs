//! The state components that chart files list.
//!
//! Each registered name is one binding, whatever states list it and with whatever arguments. So an
//! entity also keeps which of its active states list what, and whose value it has been given.

use std::{any::Any, sync::Arc};

use detent_core::host::StateComponent;

use super::{mask::Mask, registry::Type};
use crate::state_ref::Label;

#[derive(Clone, Default)]
pub(super) struct Lists(Vec<Listed>);

#[derive(Clone)]
struct Listed {
    binding: usize,
    state: Label,
    /// Its place among the chart's.
    at: usize,
    /// Its state has been entered, or its text edited, since it was last applied.
    is_new: bool,
    is_applied: bool,
}

impl Listed {
    fn component(&self) -> &StateComponent {
        &self.state.chart().components()[self.at]
    }
}

/// How the value in charge differs from the one that was applied last.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Difference {
    None,
    OtherState,
    New,
}

impl Lists {
    /// Adds what an active state lists.
    pub(super) fn add(&mut self, own: &Type, state: &Label, is_new: bool) {
        let listed =
            |(at, binding)| Listed { binding, state: state.clone(), at, is_new, is_applied: false };
        self.0.extend(own.listed_by(state).map(listed));
    }

    /// Puts `new` in place of what it has of these bindings.
    #[inline]
    pub(super) fn replace(&mut self, bindings: &Mask, mut new: Self) {
        if self.0.is_empty() && new.0.is_empty() {
            return;
        }
        for old in self.0.extract_if(.., |it| bindings.has(it.binding)) {
            let is_same =
                |it: &&mut Listed| it.binding == old.binding && it.state.name() == old.state.name();
            if let Some(same) = new.0.iter_mut().find(is_same) {
                same.is_applied = old.is_applied;
                same.is_new |= same.component().text != old.component().text;
            }
        }
        self.0.append(&mut new.0);
    }

    pub(super) fn has(&self, binding: usize, component: &StateComponent) -> bool {
        self.0
            .iter()
            .any(|it| it.binding == binding && Arc::ptr_eq(&it.component().value, &component.value))
    }

    /// The states that list a binding.
    pub(super) fn states(&self, binding: usize) -> impl Iterator<Item = &Label> {
        self.0.iter().filter(move |it| it.binding == binding).map(|it| &it.state)
    }

    /// Puts the value of the state in `row` in charge of a binding.
    pub(super) fn hand_over(&mut self, binding: usize, row: u8) -> Difference {
        let mut difference = Difference::None;
        for listed in self.0.iter_mut().filter(|it| it.binding == binding) {
            let (is_in_charge, is_new) =
                (listed.state.row() == row, std::mem::take(&mut listed.is_new));
            if is_in_charge && (is_new || !listed.is_applied) {
                difference = if is_new { Difference::New } else { Difference::OtherState };
            }
            listed.is_applied = is_in_charge;
        }
        difference
    }

    /// The value that is in charge of a binding.
    #[inline]
    pub(super) fn value(&self, binding: usize) -> Option<Arc<dyn Any + Send + Sync>> {
        let listed = self.0.iter().find(|it| it.binding == binding && it.is_applied)?;
        Some(listed.component().value.clone())
    }
}
