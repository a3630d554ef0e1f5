//! Building a machine, and what one call may cost and lose.

use std::hint::black_box;

use detent_core::{ErrorKind, MaybeMemory, MaybeQueue, MaybeRecorder, prelude::*};

states! {
    enum Mode {
        Ping,
        Pong,
        Burst,
        #[cfg(test)]
        Present,
        #[cfg(not(test))]
        Absent,
    }
}
events! {
    enum Input {
        #[cfg(not(test))]
        Never,
        Flip,
        #[cfg(test)]
        Visit,
    }
}

impl Fsm for Mode {
    /// How many events `Burst` sends, and then how many were accepted.
    type Data = Plain<usize>;
    type Event = Input;
}

table! {
    static MODES: Table<Mode> {
        Ping {
            #[cfg(not(test))]
            on Never | Visit => Absent;
            #[cfg(test)]
            on Visit => Present;
            on Flip => Pong;
        }
        #[cfg(not(test))]
        Absent { on Never => Ping; }
        Pong { on Flip => Ping; on Visit => Burst; }
        Burst {
            enter |count, ctx| *count = (0..*count).filter(|_| ctx.send(Input::Flip).is_ok()).count();
            on Flip => Ping;
        }
        #[cfg(test)]
        Present {}
    }
}

#[test]
fn cfg_leaves_out_variants_states_and_rules() {
    let states: Vec<_> = MODES.states().map(|state| state.name()).collect();
    assert_eq!(states, ["Ping", "Pong", "Burst", "Present"]);
    assert_eq!(visited(Machine::new(&MODES)), Some(Mode::Present));
}

fn visited<S, R, Q>(mut machine: Machine<Mode, S, R, Q>) -> Option<Mode>
where
    S: MaybeMemory,
    R: MaybeRecorder,
    Q: MaybeQueue<Input>,
{
    machine.start(&mut 0).unwrap();
    machine.send(&mut 0, Input::Visit);
    machine.current()
}

#[test]
fn the_parts_are_added_in_any_order_and_one_function_takes_them_all() {
    let new = || Machine::new(&MODES);
    let ends = [
        visited(new().with_memory()),
        visited(new().with_recorder::<2>()),
        visited(new().with_recorder::<2>().with_memory()),
        visited(new().with_memory().with_recorder::<2>().with_queue::<2>()),
        visited(new().with_queue::<2>().with_recorder::<2>().with_memory()),
    ];
    assert_eq!(ends, [Some(Mode::Present); 5]);
}

#[test]
fn a_checked_call_reports_a_loop_however_many_came_before() {
    table! { static LOOP: Table<Mode> { Pong { on Visit => Present; } Present { always when |count, _| *count > 0 => Present, reenter; enter |count, _| *count -= 1; } } }
    let mut machine = Machine::new(&LOOP);
    // Past 255, the count of overflows no longer rises.
    for round in 1..260 {
        for (mut count, result) in [(1000, Ok(true)), (1001, Err(ErrorKind::CutShort))] {
            machine.request(&mut count, Mode::Pong).unwrap();
            let checked = machine.checked(|machine| machine.send(&mut count, Input::Visit));
            assert_eq!(checked.map_err(|error| error.kind()), result);
        }
        assert_eq!(u32::from(machine.overflows()), round.min(255));
    }
}

events! { enum Large { Tick, Packet([u8; 256]) } }

/// A machine type with large events, that lets this many wait. It gives how many `Ctx::send`
/// accepts, and how far below the caller a callback's stack is.
macro_rules! waiting {
    ($places:expr) => {{
        states! { enum Radio { Idle } }
        impl Fsm for Radio {
            type Data = Plain<(usize, usize)>;
            type Event = Large;
            const EVENTS_WAITING: usize = $places;
        }
        table! {
            static RADIO: Table<Radio> {
                Idle {
                    on Packet([0, ..])
                        do |(_, address), _| *address = stack_address(),
                           |(accepted, _), ctx| *accepted = (0..20).filter(|_| ctx.send(Large::Tick).is_ok()).count();
                }
            }
        }
        let (mut machine, mut data) = (Machine::new(&RADIO), (0, 0));
        machine.start(&mut data).unwrap();
        let above = stack_address();
        assert!(machine.send(&mut data, Large::Packet([0; 256])));
        (data.0, above.abs_diff(data.1))
    }};
}

#[inline(never)]
fn stack_address() -> usize {
    let local = 0_u8;
    black_box(&raw const local).addr()
}

#[test]
fn a_machine_type_pays_only_for_the_events_that_it_lets_wait() {
    let all = [waiting!(0), waiting!(1), waiting!(3), waiting!(8), waiting!(100)];
    assert_eq!(all.map(|(accepted, _)| accepted), [0, 1, 3, 8, 20]);
    let (none, eight) = (all[0].1, all[3].1);
    assert!(none + 6 * 256 < eight, "{none} bytes with no places, and {eight} with 8");
}
