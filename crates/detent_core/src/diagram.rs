//! Pictures of tables and machines, as Mermaid and Graphviz text.

mod dot;
mod graph;
mod mermaid;

use alloc::{
    collections::BTreeSet,
    string::{String, ToString},
};
use core::fmt;

use crate::{Cause, engine::View, trace::Recording};
use graph::Graph;

/// A picture of a table or a machine: its states, their nesting and history, and their rules.
///
/// ```
/// use detent_core::prelude::*;
///
/// states! { enum Light { Red, Green } }
/// impl Fsm for Light {
///     type Data = Plain<()>;
///     type Event = ();
/// }
/// table! {
///     static LIGHT: Table<Light> {
///         Red { after 3000 ms => Green; }
///         Green {}
///     }
/// }
/// assert!(LIGHT.diagram().mermaid().contains("after 3000 ms"));
///
/// // No rule leads back to Red, but the recorder sees it happen.
/// let mut light = Machine::new(&LIGHT).with_recorder::<8>();
/// light.start_in(&mut (), Light::Green)?;
/// light.request(&mut (), Light::Red)?;
/// assert!(light.diagram().with_recording(light.recording()).dot().contains("seen: request"));
/// # Ok::<(), detent_core::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Diagram<'a> {
    view: View<'a>,
    /// From where to where, and why.
    seen: BTreeSet<(u8, u8, &'static str)>,
}

impl<'a> Diagram<'a> {
    #[doc(hidden)]
    pub fn new(view: View<'a>) -> Self {
        Self { view, seen: BTreeSet::new() }
    }

    /// Adds the transitions in `recording` that code asked for, which no rule shows.
    ///
    /// States are matched by name, so the recordings of many machines can go in one diagram.
    pub fn with_recording(mut self, recording: Recording<'_>) -> Self {
        let view = self.view;
        let undeclared = recording.iter().filter(|record| !record.is_declared());
        self.seen.extend(undeclared.filter_map(|record| {
            let cause = record.cause().filter(|&cause| cause != Cause::Reload)?;
            Some((view.row_named(record.from()?)?, view.row_named(record.to()?)?, cause.as_str()))
        }));
        self
    }

    /// The text of a Mermaid diagram, which GitHub draws in a `mermaid` code block.
    pub fn mermaid(&self) -> String {
        let graph = Graph::new(self);
        fmt::from_fn(|f| mermaid::write(f, &graph)).to_string()
    }

    /// The text of a graph for Graphviz's `dot`.
    pub fn dot(&self) -> String {
        let graph = Graph::new(self);
        fmt::from_fn(|f| dot::write(f, &graph)).to_string()
    }
}

impl fmt::Debug for Diagram<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Diagram").field(&self.view.table_name()).finish()
    }
}
