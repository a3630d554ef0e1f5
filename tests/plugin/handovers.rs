//! What follows once a kernel has found that a machine moves.

use bevy_detent::prelude::*;

use crate::{game::Game, logs};

states! { enum Door { Shut, Opening, Open, Jammed, Missing } }
events! { enum Signal { Opened } }

impl Fsm for Door {
    type Data = Plain<u32>;
    type Event = Signal;
}

/// The state of a door after each of three frames of 10 ms.
fn states_of(table: &'static Table<Door>) -> [Door; 3] {
    let mut game = Game::new(FsmPlugin::<Door>::default());
    let door = game.spawn((StateMachine::new(table), PlainData(0_u32)));
    game.frame();
    [(); 3].map(|()| {
        game.step(10);
        game.machine::<Door>(door).current().unwrap()
    })
}

#[test]
fn an_event_that_enter_sends_is_handled_in_the_frame_of_the_timeout() {
    table! {
        static DOOR: Table<Door> {
            Shut { after 20 ms => Opening; }
            Opening { enter |_, ctx| _ = ctx.send(Signal::Opened); on Opened => Open; }
            Open {}
        }
    }
    assert_eq!(states_of(&DOOR), [Door::Shut, Door::Open, Door::Open]);
}

#[test]
fn timeouts_push_and_pop() {
    table! {
        static DOOR: Table<Door> {
            stack 1;
            Shut { after 10 ms => push Jammed; }
            Jammed { after 10 ms => pop; }
        }
    }
    assert_eq!(states_of(&DOOR), [Door::Jammed, Door::Shut, Door::Jammed]);
}

#[test]
fn a_callbacks_mistake_is_logged_with_the_state_that_it_was_made_in() {
    table! {
        static DOOR: Table<Door> {
            Shut { after 10 ms => Jammed; }
            Jammed { enter |_, ctx| _ = ctx.request(Door::Missing), |_, ctx| _ = ctx.request(Door::Open); }
            Open {}
        }
    }
    assert_eq!(states_of(&DOOR), [Door::Open; 3]);
    logs::assert_one(&["in state \"Jammed\"", "`Missing`"]);
}
