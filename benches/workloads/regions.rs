//! Two rings on each entity: as the regions of one chart, and as two flat machines.

use bevy_detent::prelude::*;

use super::{
    Contender,
    crowd::{self, Enemy},
};

states! {
    enum Both { Body, Legs, Stand, Walk, Run, Back, Arms, Rest, Aim, Fire }
    enum Legs { Stand, Walk, Run, Back }
    enum Arms { Rest, Aim, Fire }
}

/// Makes each a machine type on enemies, with the same callbacks.
macro_rules! on_enemies {
    ($($machine:ty),+) => {$(
        impl Fsm for $machine {
            type Data = Ecs<&'static mut Enemy>;
            type Event = ();
        }

        impl $machine {
            fn count(enemy: &mut Me<$machine>, _: &mut Ctx<$machine>) {
                enemy.entered += 1;
            }

            fn stride<const X: i32>(enemy: &mut Me<$machine>, _: &mut Ctx<$machine>) {
                enemy.x += X;
            }

            /// The arms are slower than the legs, so that every pair of states occurs.
            fn is_due<const MORE_MS: u32>(enemy: &Me<$machine>, ctx: &Ctx<$machine>) -> bool {
                ctx.time_in_state_ms() >= enemy.period_ms + MORE_MS
            }
        }
    )+};
}
on_enemies!(Both, Legs, Arms);

table! {
    static BOTH: Table<Both> {
        Body {
            parallel;
            Legs {
                initial Stand;
                Stand { enter Both::count; when Both::is_due::<0> => Walk; }
                Walk { enter Both::count; update Both::stride::<1>; when Both::is_due::<0> => Run; }
                Run { enter Both::count; update Both::stride::<2>; when Both::is_due::<0> => Back; }
                Back { enter Both::count; update Both::stride::<-3>; when Both::is_due::<0> => Stand; }
            }
            Arms {
                initial Rest;
                Rest { enter Both::count; when Both::is_due::<137> => Aim; }
                Aim { enter Both::count; update Both::stride::<5>; when Both::is_due::<137> => Fire; }
                Fire { enter Both::count; update Both::stride::<-5>; when Both::is_due::<137> => Rest; }
            }
        }
    }

    static LEGS: Table<Legs> {
        Stand { enter Legs::count; when Legs::is_due::<0> => Walk; }
        Walk { enter Legs::count; update Legs::stride::<1>; when Legs::is_due::<0> => Run; }
        Run { enter Legs::count; update Legs::stride::<2>; when Legs::is_due::<0> => Back; }
        Back { enter Legs::count; update Legs::stride::<-3>; when Legs::is_due::<0> => Stand; }
    }

    static ARMS: Table<Arms> {
        Rest { enter Arms::count; when Arms::is_due::<137> => Aim; }
        Aim { enter Arms::count; update Arms::stride::<5>; when Arms::is_due::<137> => Fire; }
        Fire { enter Arms::count; update Arms::stride::<-5>; when Arms::is_due::<137> => Rest; }
    }
}

pub fn two_regions(count: usize, base: u32) -> Contender {
    let mut app = super::app();
    app.add_plugins(super::plugin::<Both>(false));
    let enemies = crowd::enemies(count, base, 0);
    app.world_mut().spawn_batch(enemies.map(|enemy| (enemy, StateMachine::new(&BOTH))));
    Contender::new(app, count, crowd::checksum)
}

pub fn two_machines(count: usize, base: u32) -> Contender {
    let mut app = super::app();
    app.add_plugins((super::plugin::<Legs>(false), super::plugin::<Arms>(false)));
    let machines = |enemy| (enemy, StateMachine::new(&LEGS), StateMachine::new(&ARMS));
    app.world_mut().spawn_batch(crowd::enemies(count, base, 0).map(machines));
    Contender::new(app, count, crowd::checksum)
}
