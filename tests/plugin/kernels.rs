//! Kernels, and the loop for `EcsMut`, run for every kind of query data, and do what machines do one by one.
//!
//! A recorder keeps a machine out of the kernels. The order of the calls shows which way a crowd went:
//! a kernel makes all the calls of one function in a row.

use std::sync::Mutex;

use bevy_app::PostUpdate;
use bevy_detent::{EcsFsm, Snapshot, prelude::*};
use bevy_ecs::{entity_disabling::Disabled, prelude::*, query::QueryData};

use crate::game::Game;

/// Two whole blocks and a part.
const CROWD: u32 = 2300;
const FRAMES: usize = 8;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Dense(u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(storage = "SparseSet")]
struct Sparse(u32);

/// Only some entities have it.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Extra(u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(storage = "SparseSet")]
struct SparseExtra(u32);

/// It hides rows in the middle of a table.
#[derive(Component)]
#[component(storage = "SparseSet")]
struct Asleep;

#[derive(QueryData)]
#[query_data(mutable)]
struct Derived {
    entity: Entity,
    dense: &'static mut Dense,
    extra: Option<Ref<'static, Extra>>,
}

/// Which function each call was of.
#[derive(Resource, Default)]
struct Calls(Mutex<Vec<u8>>);

/// The entities whose machine or data was marked changed, frame by frame.
#[derive(Resource, Default)]
struct Changes(Vec<(Entity, [bool; 4])>);

fn mix(value: u32) -> u32 {
    value.wrapping_mul(0x9e37_79b1).rotate_left(13) ^ 0x55
}

/// A table whose callbacks have `$data`, from which `$read` gets a number and in which `$write`
/// changes one.
macro_rules! ant {
    ($access:ident, $data:ty, |$me:pat_param| $read:expr, $write:expr) => {{
        states! { enum Ant { Busy, Dig, Haul, Rest } }
        impl Fsm for Ant {
            type Data = $access<$data, Res<'static, Calls>>;
            type Event = ();
        }

        #[allow(unused_variables, reason = "some data is only written")]
        fn read($me: &Me<Ant>) -> u32 {
            $read
        }
        #[allow(unused_variables, reason = "some data is only read")]
        fn write($me: &mut Me<Ant>) {
            $write;
        }
        fn work<const WHICH: u8>(me: &mut Me<Ant>, ctx: &mut Ctx<Ant>) {
            ctx.param.0.lock().unwrap().push(WHICH);
            match mix(read(me) ^ ctx.time_in_state_ms()) % 8 {
                0 => _ = ctx.request(Ant::Rest),
                1..4 => write(me),
                _ => {}
            }
        }
        fn by_chance<const WHICH: u8>(me: &Me<Ant>, ctx: &Ctx<Ant>) -> bool {
            ctx.param.0.lock().unwrap().push(WHICH);
            mix(read(me) + ctx.time_in_state_ms()) % 3 == 0
        }

        table! {
            static ANT: Table<Ant> {
                Busy {
                    initial Dig;
                    after 300 ms => Rest;
                    Dig { update work::<0>; when by_chance::<1> && !by_chance::<2> || by_chance::<3> => Haul; }
                    Haul { enter |me, _| write(me); update work::<4>; after 100 ms => Dig; }
                }
                Rest { after 50 ms => choose { when by_chance::<5> => Haul; else => Dig; }; }
            }
        }
        &ANT
    }};
}

macro_rules! kernel_test {
    ($test:ident, $($ant:tt)+) => {
        #[test]
        fn $test() {
            let alone = assert_kernels_agree(ant!(Ecs, $($ant)+));
            play(ant!(EcsMut, $($ant)+), FsmPlugin::default(), false).assert_same_as(&alone);
        }
    };
}

kernel_test!(
    with_a_tuple,
    (Entity, &'static mut Dense, &'static Name),
    |(_, dense, name)| dense.0 + name.len() as u32,
    dense.0 = mix(dense.0) >> 1
);
kernel_test!(
    with_option_and_has,
    (&'static Dense, Option<&'static mut Extra>, Has<Extra>),
    |(dense, extra, has)| dense.0 + u32::from(*has) + extra.as_ref().map_or(0, |it| it.0),
    extra.iter_mut().for_each(|it| it.0 += 1)
);
kernel_test!(
    with_derived_query_data,
    Derived,
    |it| it.dense.0 + it.entity.index_u32() + it.extra.as_ref().map_or(0, |it| it.0),
    it.dense.0 = mix(it.dense.0) >> 1
);
kernel_test!(with_a_sparse_set, &'static mut Sparse, |it| it.0, it.0 = mix(it.0) >> 1);
kernel_test!(
    with_dense_and_sparse_data_together,
    (&'static mut Dense, Option<&'static SparseExtra>, Has<SparseExtra>),
    |(dense, extra, has)| dense.0 + u32::from(*has) + extra.map_or(0, |it| it.0),
    dense.0 = mix(dense.0) >> 1
);

struct Played {
    ends: Vec<(Snapshot, Dense, Sparse, Option<Extra>)>,
    changes: Vec<(Entity, [bool; 4])>,
    calls: Vec<u8>,
}

impl Played {
    #[track_caller]
    fn assert_same_as(&self, other: &Self) {
        assert_eq!(self.calls.len(), other.calls.len());
        assert_eq!(self.ends.iter().zip(&other.ends).find(|(a, b)| a != b), None);
        assert_eq!(self.changes.iter().zip(&other.changes).find(|(a, b)| a != b), None);
    }
}

fn note_changes<M: Fsm>(
    ants: Query<(Entity, Ref<StateMachine<M>>, Ref<Dense>, Ref<Sparse>, Option<Ref<Extra>>)>,
    mut changes: ResMut<Changes>,
) {
    let each = ants.iter().sort::<Entity>().map(|(entity, machine, dense, sparse, extra)| {
        let extra = extra.is_some_and(|it| it.is_changed());
        (entity, [machine.is_changed(), dense.is_changed(), sparse.is_changed(), extra])
    });
    changes.0.extend(each);
}

fn play<M: EcsFsm>(table: &'static Table<M>, plugin: FsmPlugin<M>, is_alone: bool) -> Played {
    let mut game = Game::new(move |app: &mut bevy_app::App| {
        app.world_mut().register_disabling_component::<Asleep>();
    });
    game.add_plugins(plugin)
        .init_resource::<Calls>()
        .init_resource::<Changes>()
        .add_systems(PostUpdate, note_changes::<M>);
    let spawn = |n: u32| {
        let data = (Dense(mix(n) >> 1), Sparse(mix(n) >> 2), Name::new("ant"));
        let mut ant = game.world_mut().spawn((StateMachine::new(table), data));
        ant.insert_if(RecordTransitions::last(1), is_alone)
            .insert_if(Extra(n), n.is_multiple_of(11))
            .insert_if(SparseExtra(n), n.is_multiple_of(5))
            .insert_if(Asleep, n % 700 == 699)
            .insert_if(Disabled, n % 900 == 899)
            .id()
    };
    let ants: Vec<_> = (0..CROWD).map(spawn).collect();
    game.frame();
    game.steps(FRAMES, 50);

    assert!(
        !game.machine::<M>(ants[699]).is_running() && !game.machine::<M>(ants[899]).is_running()
    );
    let end = |&ant: &Entity| {
        let (dense, sparse) = (*game.get(ant).unwrap(), *game.get(ant).unwrap());
        (game.machine::<M>(ant).snapshot(), dense, sparse, game.get(ant).copied())
    };
    Played {
        ends: ants.iter().map(end).collect(),
        changes: game.world_mut().remove_resource::<Changes>().unwrap().0,
        calls: game.world_mut().remove_resource::<Calls>().unwrap().0.into_inner().unwrap(),
    }
}

trait InsertIf {
    fn insert_if(&mut self, bundle: impl Bundle, condition: bool) -> &mut Self;
}

impl InsertIf for EntityWorldMut<'_> {
    fn insert_if(&mut self, bundle: impl Bundle, condition: bool) -> &mut Self {
        if condition { self.insert(bundle) } else { self }
    }
}

/// Gives what the machines do one by one.
fn assert_kernels_agree<M: EcsFsm>(table: &'static Table<M>) -> Played {
    let alone = play(table, FsmPlugin::default().serial(), true);
    let on_one_thread = play(table, FsmPlugin::default().serial(), false);
    let on_many = play(table, FsmPlugin::default(), false);

    let mean_run = |calls: &[u8]| calls.len() / calls.chunk_by(u8::eq).count();
    assert!(mean_run(&alone.calls) < 3, "{}", mean_run(&alone.calls));
    assert!(mean_run(&on_one_thread.calls) > 30, "{}", mean_run(&on_one_thread.calls));

    let (changed, unchanged): (Vec<&(_, _)>, Vec<_>) =
        alone.changes.iter().partition(|(_, changes)| changes[1..].contains(&true));
    assert!(changed.len() > CROWD as usize && unchanged.len() > CROWD as usize);
    on_one_thread.assert_same_as(&alone);
    on_many.assert_same_as(&alone);
    alone
}

states! { enum Pair { Both, Left, L0, L1, Right, R0, R1 } }

impl Fsm for Pair {
    type Data = Ecs<&'static mut Dense, Res<'static, Calls>>;
    type Event = ();
}

fn stir<const WHICH: u8>(dense: &mut Me<Pair>, ctx: &mut Ctx<Pair>) {
    ctx.param.0.lock().unwrap().push(WHICH);
    if mix(dense.0 ^ ctx.time_in_state_ms()).is_multiple_of(3) {
        dense.0 = mix(dense.0) >> 1;
    }
}

fn is_due<const WHICH: u8>(dense: &Me<Pair>, ctx: &Ctx<Pair>) -> bool {
    ctx.param.0.lock().unwrap().push(WHICH);
    ctx.time_in_state_ms() >= (dense.0 >> WHICH) % 300
}

table! {
    static PAIR: Table<Pair> {
        Both {
            parallel;
            Left {
                initial L0;
                L0 { update stir::<0>; when is_due::<1> => L1; }
                L1 { enter stir::<5>; when is_due::<2> && in(R1) => L0; after 200 ms => R0; }
            }
            Right {
                initial R0;
                R0 { when is_due::<3> => R1; }
                R1 { update stir::<4>; after 150 ms => R0, carry; }
            }
        }
    }
}

#[test]
fn a_machine_goes_back_to_the_kernels_after_a_deferred_event_a_speed_or_a_recorder() {
    let mut game = Game::new(FsmPlugin::<Pair>::default().serial());
    game.init_resource::<Calls>();
    let pairs: Vec<_> =
        (0..100).map(|n| game.spawn((StateMachine::new(&PAIR), Dense(n + 600)))).collect();
    let runs = |game: &mut Game| {
        game.frame();
        std::mem::take(game.world_mut().resource_mut::<Calls>().0.get_mut().unwrap())
            .chunk_by(u8::eq)
            .count()
    };
    assert!(runs(&mut game) < 20);
    for &pair in &pairs {
        game.machine_mut::<Pair>(pair).post(());
        game.machine_mut::<Pair>(pair).set_speed(2.0);
        game.entity(pair).insert(RecordTransitions::default());
    }
    assert!(runs(&mut game) > 200);
    for &pair in &pairs {
        game.machine_mut::<Pair>(pair).set_speed(1.0);
        game.entity(pair).remove::<RecordTransitions>();
    }
    assert!(runs(&mut game) < 20);
}

#[test]
fn one_region_moves_by_a_route_once_the_later_ones_have_been_asked() {
    let mut game = Game::new(FsmPlugin::<Pair>::default().serial());
    game.init_resource::<Calls>();
    // It is not stirred, and only the left region is due at once.
    let is_apt = |&n: &u32| !mix(n).is_multiple_of(3) && !(n >> 3).is_multiple_of(300);
    let dense = Dense((600..).step_by(600).find(is_apt).unwrap());
    let pairs: Vec<_> = (0..100).map(|_| game.spawn((StateMachine::new(&PAIR), dense))).collect();
    game.frame();

    assert!(pairs.iter().all(|&it| game.machine::<Pair>(it).is_in(Pair::L1)));
    let calls = game.world_mut().resource_mut::<Calls>().0.get_mut().unwrap().clone();
    let runs: Vec<_> = calls.chunk_by(u8::eq).map(|run| (run[0], run.len())).collect();
    assert_eq!(runs, [(0, 100), (1, 100), (3, 100), (5, 100)]);
}

#[test]
fn with_regions() {
    assert_kernels_agree(&PAIR);
}
