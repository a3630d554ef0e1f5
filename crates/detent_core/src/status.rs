//! What can be read from every kind of machine.

use core::time::Duration;

#[cfg(feature = "alloc")]
use crate::diagram::Diagram;
use crate::{
    AsState, States,
    definition::NONE,
    engine::{Position, View},
    info::{RuleInfo, StateInfo},
    states::Key,
};

/// What can be read from every kind of machine, and from the [`Ctx`](crate::Ctx) of a callback.
///
/// ```
/// # use detent_core::prelude::*;
/// # states! { enum Blink { Off, On } }
/// # impl Fsm for Blink { type Data = Plain<()>; type Event = (); }
/// # table! { static BLINK: Table<Blink> { Off { after 500 ms => On; } On { after 500 ms => Off; } } }
/// let mut blink = machine!(BLINK);
/// blink.start(&mut ()).unwrap();
/// blink.update(&mut (), 200);
/// assert!(blink.is_in(Blink::Off));
/// assert_eq!((blink.current(), blink.time_in_state_ms()), (Some(Blink::Off), 200));
/// ```
pub trait Status<M: States> {
    #[doc(hidden)]
    fn view(&self) -> View<'_>;

    /// It has been asked about a name that its own table lacks.
    #[doc(hidden)]
    fn lacks_name(&self, _name: &str) {}

    /// It has been asked for a clock.
    #[doc(hidden)]
    #[inline(always)]
    fn note_clock_read(&self) {}

    /// Whether the machine is in a state.
    #[inline]
    fn is_running(&self) -> bool {
        self.view().cursor.is_running()
    }

    /// The current state, which in a chart is the innermost active one. Among regions it is
    /// the first active leaf in written order.
    ///
    /// `None` if the machine is not running, or the state is not a variant of `M`.
    #[inline]
    fn current(&self) -> Option<M> {
        let view = self.view();
        view.variant(view.cursor.current)
    }

    /// The name of the current state. `None` if the machine is not running.
    fn current_name(&self) -> Option<&str> {
        let view = self.view();
        view.name(view.cursor.current)
    }

    /// The state that the last transition left, if it is a variant of `M`.
    #[inline]
    fn previous(&self) -> Option<M> {
        let view = self.view();
        view.variant(view.cursor.previous())
    }

    /// The name of the state that the last transition left.
    fn previous_name(&self) -> Option<&str> {
        let view = self.view();
        view.name(view.cursor.previous())
    }

    /// The name of the state that a deferred request waits to go to.
    fn deferred_name(&self) -> Option<&str> {
        let view = self.view();
        view.name(view.cursor.deferred())
    }

    /// Whether `state` is active. A name may also be a tag, which any active state may have.
    ///
    /// For a name that the machine does not have, the answer is `false`. In Bevy, a name that no table of
    /// the type has is logged.
    #[inline]
    fn is_in(&self, state: impl AsState<M>) -> bool {
        let view = self.view();
        match state.key() {
            key if view.is_in(key) => return true,
            Key::Name(name) if cfg!(feature = "alloc") && !view.has_name(name) => {
                self.lacks_name(name);
            }
            _ => {}
        }
        false
    }

    /// The milliseconds spent in the current state, which saturate after 49 days.
    ///
    /// In a callback or guard, it is the clock of the state that the callback or rule belongs to.
    #[inline]
    fn time_in_state_ms(&self) -> u32 {
        let cursor = self.view().cursor;
        if cursor.is_running() { cursor.time_ms } else { 0 }
    }

    /// [`time_in_state_ms`](Self::time_in_state_ms) as a `Duration`.
    #[inline]
    fn time_in_state(&self) -> Duration {
        Duration::from_millis(self.time_in_state_ms().into())
    }

    /// [`time_in_state_ms`](Self::time_in_state_ms) in ticks.
    ///
    /// Counting takes memory, so it is `None` unless a rule reads the count, as `after 3 ticks` does.
    fn ticks_in_state(&self) -> Option<u32> {
        let view = self.view();
        view.ticks(view.cursor.current).filter(|_| view.cursor.is_running())
    }

    /// The milliseconds spent in `state`, which may be an ancestor. `None` if it is not active.
    fn time_in_ms(&self, state: impl AsState<M>) -> Option<u32> {
        let view = self.view();
        let Some(row) = view.row(state.key()) else {
            self.lacks_name(state.key().name());
            return None;
        };
        self.note_clock_read();
        view.is_active(row).then(|| view.clock(row))
    }

    /// The active states, outermost first and in written order: the name of each and the
    /// milliseconds spent in it.
    fn active(&self) -> impl Iterator<Item = (&str, u32)> {
        self.note_clock_read();
        self.view().active()
    }

    /// The names of the active leaves, in written order. There is one, and one more for each region
    /// beyond the first.
    fn leaves(&self) -> impl Iterator<Item = &str> {
        let view = self.view();
        view.leaves().filter_map(move |leaf| view.name(leaf))
    }

    /// Whether it is in a final state at the top level, where no rule is tried.
    #[inline]
    fn is_finished(&self) -> bool {
        self.view().is_finished()
    }

    /// The names of the held events, oldest first.
    fn held_events(&self) -> impl Iterator<Item = &str> {
        let view = self.view();
        view.held().map(move |event| view.chart.event_name(event.kind))
    }

    /// How many states have been pushed and not popped.
    fn stack_depth(&self) -> usize {
        self.view().stack_depth().into()
    }

    /// How many transitions were dropped for being the ninth in a chain of requests, or part of a loop. It saturates at 255.
    #[inline]
    fn overflows(&self) -> u8 {
        self.view().cursor.overflows
    }

    /// The name of the table, or of the named machine. Saves refer to it.
    fn table_name(&self) -> &str {
        self.view().table_name()
    }

    /// Every state in written order, with its rules and whether it is active.
    fn states(&self) -> impl Iterator<Item = StateInfo<'_>> {
        StateInfo::all(self.view())
    }

    /// The rules that hold in every state, in written order.
    fn any_rules(&self) -> impl Iterator<Item = RuleInfo<'_>> {
        RuleInfo::all(self.view(), NONE)
    }

    /// A picture of the machine, with its active states lit.
    #[cfg(feature = "alloc")]
    fn diagram(&self) -> Diagram<'_> {
        Diagram::new(self.view())
    }
}
