//! Debouncing: a level counts once it has held still.

use detent_core::prelude::*;

use crate::Key;

const SETTLE_MS: u32 = 20;

/// What [`Contact`] works on.
#[derive(Debug, Default)]
pub struct Switch {
    /// Input: the level of the pin, bounces included.
    pub down: bool,
    /// Output: where the button has come to rest.
    pub key: Option<Key>,
    seen_down: bool,
}

states! {
    /// The debouncer.
    pub enum Contact {
        /// At rest, and up.
        Open,
        /// The level has just changed.
        Settling,
        /// At rest, and down.
        Closed,
    }
}

impl Fsm for Contact {
    type Data = Plain<Switch>;
    type Event = ();
}

fn moved(switch: &Switch, _: &Ctx<Contact>) -> bool {
    switch.down != switch.seen_down
}

fn is_down(switch: &Switch, _: &Ctx<Contact>) -> bool {
    switch.down
}

table! {
    /// The table of [`Contact`].
    pub static CONTACT: Table<Contact> {
        any { when moved => Settling, reenter; }

        Open {}
        Settling {
            enter |switch, _| switch.seen_down = switch.down;
            exit |switch, ctx| match ctx.to() {
                Some(Contact::Closed) => switch.key = Some(Key::Down),
                Some(Contact::Open) => switch.key = Some(Key::Up),
                _ => {}
            };
            after SETTLE_MS ms when is_down => Closed;
            after SETTLE_MS ms => Open;
        }
        Closed {}
    }
}
