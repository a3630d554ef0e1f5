//! The order in which rules are tried. The engine shows it, on a table whose rules all say no.

use std::{cell::RefCell, sync::LazyLock};

use detent_core::prelude::*;
use detent_trace::studio::Trigger;

use super::Chart;

/// A rule's trigger, and whether it is that of the outer of two states.
type Turn = (Trigger, bool);

states! { enum Probe { Outer, Inner } }
events! { enum Probing { Poke } }

impl Fsm for Probe {
    type Data = Plain<RefCell<Vec<Turn>>>;
    type Event = Probing;
}

fn refuse(turns: &RefCell<Vec<Turn>>, turn: Turn) -> bool {
    turns.borrow_mut().push(turn);
    false
}

table! {
    static PROBE: Table<Probe> {
        Outer {
            initial Inner;
            on Poke when |turns, _| refuse(turns, (Trigger::Event, true)) => Inner, reenter;
            always when |turns, _| refuse(turns, (Trigger::Always, true)) => Inner, reenter;
            when |turns, _| refuse(turns, (Trigger::Poll, true)) => Inner, reenter;
            Inner {
                on Poke when |turns, _| refuse(turns, (Trigger::Event, false)) => Inner, reenter;
                always when |turns, _| refuse(turns, (Trigger::Always, false)) => Inner, reenter;
                when |turns, _| refuse(turns, (Trigger::Poll, false)) => Inner, reenter;
            }
        }
    }
}

static TURNS: LazyLock<Vec<Turn>> = LazyLock::new(|| {
    let (mut machine, mut turns) =
        (Machine::new(&PROBE).with_memory_of::<32>(), RefCell::default());
    machine.start(&mut turns).expect("it has the memory for two levels");
    turns.take();
    machine.update(&mut turns, 1);
    machine.send(&mut turns, Probing::Poke);
    turns.into_inner()
});

impl Chart {
    /// Whether the rule `first` is tried before `second`, and by firing leaves that untried.
    pub fn preempts(&self, first: u16, second: u16) -> bool {
        let (Some(one), Some(other)) = (self.rule(first), self.rule(second)) else { return false };
        let is_outer = [(one, other), (other, one)].map(|(a, b)| self.contains(a.state, b.state));
        let turn = |trigger, is_outer| TURNS.iter().position(|it| *it == (trigger, is_outer));
        match (turn(one.trigger, is_outer[0]), turn(other.trigger, is_outer[1])) {
            (Some(own), Some(its)) => is_outer.contains(&true) && (own, first) < (its, second),
            _ => false,
        }
    }
}
