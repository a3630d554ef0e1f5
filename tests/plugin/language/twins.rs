//! Random play on a crowd, against a twin of each machine on the core.

use bevy_detent::{Machine, Memory, Queue, prelude::*};
use bevy_ecs::prelude::*;
use fastrand::Rng;

use crate::{
    game::Game,
    language::hero::{Mark, list},
};

states! {
    enum Knight {
        Alive, Calm, Rest, Stroll, Whistle, Fight, Jab, Cross, Spent, Flee, Legs, Run, Hide, Voice,
        Quiet, Cry, Hoarse, Dead,
    }
}

events! {
    #[derive(PartialEq)]
    enum Input { Damage, Light, Jump, Job(u32) }
}

impl Fsm for Knight {
    type Data = Plain<Senses>;
    type Event = Input;
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Senses {
    flags: [bool; 3],
    wounds: u32,
    calls: Vec<String>,
}

fn note(me: &mut Senses, ctx: &mut Ctx<Knight>) {
    let when = (ctx.cause(), ctx.event(), ctx.periods(), ctx.time_in_state_ms());
    me.calls.push(format!("{} {when:?}", ctx.state_name()));
}

fn flag<const AT: usize>(me: &Senses, _: &Ctx<Knight>) -> bool {
    me.flags[AT]
}

fn tune(me: &Senses, _: &Ctx<Knight>) -> u32 {
    me.wounds * 20
}

fn whim(me: &Senses, _: &Ctx<Knight>) -> u32 {
    150 * u32::from(me.flags[2])
}

table! {
    static KNIGHT: Table<Knight> {
        queue 4;
        any { hold Jump for 100 ms; when flag::<2> for 90 ms do note; }

        Alive {
            initial Calm;
            on Damage do |me, _| me.wounds += 1;
            always when |me, _| me.wounds > 12 => Dead;
            every 170 ms when flag::<0> do note;
            choose { when flag::<1> && flag::<2> => Flee; when flag::<1> || in(Loud) => Fight; }

            Calm {
                initial random { 1 => Rest; 1 do note => Whistle; }

                best margin 30 { tune => Stroll; 100 => Rest; whim => Whistle; }

                Rest { on Job do note; after 50..300 ms => random { 3 => Stroll; tune => Whistle; }; }
                Stroll { update note; on Jump do note => Rest; when !flag::<0> => Rest; }
                Whistle { tag Busy; after once tune => Rest; }
            }
            Fight {
                initial Jab;
                hold Job;
                hold latest Light for 2 ticks;
                done => Calm;

                Jab { tag Busy; on Light during 2..=4 ticks do note => Cross; after 6 ticks => Spent; }
                Cross { tag Busy; exit note; on Jump during 30..90 ms => Spent; }
                Spent { final; }
            }
            Flee {
                parallel;
                done => Calm;

                Legs {
                    initial Run;
                    Run { update note; on Jump when in(Cry) => Hide; after 400 ms => Hide; }
                    Hide { final; }
                }
                Voice {
                    initial Quiet;
                    history shallow;
                    Quiet { on Light => Cry; every 3 ticks do note; }
                    Cry { tag Busy; enter note; after 60 ms do note; after 100..200 ms => Hoarse; }
                    Hoarse { tag Loud; final; }
                }
            }
        }
        Dead { final; }
    }
}

struct Pair {
    entity: Entity,
    twin: Machine<Knight, Memory<228>, (), Queue<Input, 4>>,
    senses: Senses,
}

fn seen(machine: &impl Status<Knight>) -> String {
    let active = list(machine.active().map(|(name, ms)| format!("{name} {ms}")));
    format!("{active}; from {:?}; holds {}", machine.previous(), list(machine.held_events()))
}

impl Pair {
    fn new(game: &mut Game, seed: u64) -> Self {
        let mut twin = Machine::new(&KNIGHT).with_memory_of::<228>().with_queue::<4>();
        let mut senses = Senses::default();
        twin.set_seed(seed);
        twin.start(&mut senses).unwrap();
        twin.update(&mut senses, 1);
        let machine = StateMachine::new(&KNIGHT).with_seed(seed);
        Self { entity: game.spawn((machine, PlainData(Senses::default()))), twin, senses }
    }

    fn disturb(&mut self, game: &mut Game, rng: &mut Rng) {
        let mut entity = game.entity(self.entity);
        match rng.u8(..40) {
            kind @ 0..8 => {
                let event = [Input::Damage, Input::Light, Input::Jump, Input::Job(rng.u32(..))];
                let event = &event[usize::from(kind / 2)];
                entity.send::<Knight>(event.clone());
                self.twin.send(&mut self.senses, event.clone());
            }
            flag @ 8..11 => {
                self.senses.flags[usize::from(flag - 8)] ^= true;
                entity.get_mut::<PlainData<Senses>>().unwrap().0.flags = self.senses.flags;
            }
            11 => {
                let save = entity.get::<StateMachine<Knight>>().unwrap().save();
                entity.insert(StateMachine::<Knight>::from_save(save));
            }
            12 => {
                entity.get_mut::<StateMachine<Knight>>().unwrap().load(&self.twin.save()).unwrap();
            }
            _ => {}
        }
    }
}

/// Every other knight gets `bundle`. If the plugin `is_bound`, it marks those that are busy.
fn play(plugin: FsmPlugin<Knight>, bundle: impl Bundle + Clone, is_bound: bool) {
    let (mut game, mut rng) = (Game::new(plugin.with_table(&KNIGHT)), Rng::with_seed(1));
    game.frame();
    let mut pairs: Vec<_> = (0..80).map(|seed| Pair::new(&mut game, seed)).collect();
    pairs.iter().step_by(2).for_each(|pair| _ = game.entity(pair.entity).insert(bundle.clone()));
    game.step(1);

    let mut visited = std::collections::HashSet::new();
    for frame in 0..250 {
        pairs.iter_mut().for_each(|pair| pair.disturb(&mut game, &mut rng));
        let dt_ms = if rng.u8(..20) == 0 { 400 } else { rng.u32(1..34) };
        game.step(dt_ms.into());
        for (at, Pair { entity, twin, senses }) in pairs.iter_mut().enumerate() {
            twin.update(senses, dt_ms);
            let machine = game.machine::<Knight>(*entity);
            assert_eq!(seen(machine), seen(twin), "knight {at} in frame {frame}");
            assert!(machine.save() == twin.save(), "knight {at} in frame {frame}");
            assert_eq!(game.has::<Mark>(*entity), is_bound && twin.is_in("Busy"));
            visited.extend(twin.active().map(|(name, _)| name.to_owned()));

            let mut entity = game.entity(*entity);
            let own = &mut entity.get_mut::<PlainData<Senses>>().unwrap().0;
            assert_eq!(own, senses, "knight {at} in frame {frame}");
            own.calls.clear();
            senses.calls.clear();
        }
    }
    // All but `Spent`, which lasts no frame.
    assert_eq!(visited.len(), KNIGHT.states().count() - 1, "{visited:?}");
}

#[test]
fn a_crowd_does_what_lone_machines_do() {
    play(FsmPlugin::default(), (), false);
}

#[test]
fn so_does_one_that_is_watched_and_bound() {
    let plugin = FsmPlugin::default();
    play(plugin.with_state_component("Busy", Mark(0)), RecordTransitions::default(), true);
}
