//! A machine as a value that travels: equality, hashes, entities and packets.

use std::{
    hash::{Hash, Hasher},
    time::Duration,
};

use bevy_detent::{ErrorKind, Save, prelude::*};
use bevy_ecs::{
    entity::{EntityHashMap, MapEntities},
    prelude::*,
};
use serde::{Deserialize, Serialize};

use crate::game::Game;

states! { enum Hero { Alive, Legs, Stand, Run, Arms, Ready, Attack } }
events! {
    #[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
    enum Input { Move, Hit(u8, Entity), Aim { at: Option<Entity>, known: std::collections::BTreeMap<u8, u8>, by: Vec<Entity> } }
}

impl Fsm for Hero {
    type Data = Ecs;
    type Event = Input;
}

table! {
    static HERO: Table<Hero> {
        any { hold Hit for 300 ms; hold Aim; }
        Alive {
            parallel;
            Legs {
                initial Stand;
                Stand { on Move => Run; }
                Run { after 100..400 ms => Stand; }
            }
            Arms {
                initial Ready;
                Ready { on Hit => Attack; }
                Attack { after 30 ticks => Ready; }
            }
        }
    }
    static FLAT: Table<Hero> { name "flat"; Stand {} Run {} }
}

type Machine = StateMachine<Hero>;

fn started(machine: Machine) -> (Game, Entity) {
    let mut game = Game::new(FsmPlugin::<Hero>::default().with_table(&HERO));
    let hero = game.spawn(machine);
    game.frame();
    (game, hero)
}

fn entity(index: u32) -> Entity {
    Entity::from_raw_u32(index).unwrap()
}

fn aim(at: Entity) -> Input {
    Input::Aim { at: Some(at), known: [(1, 2)].into(), by: vec![at] }
}

/// The bytes that a hasher is given.
fn hashed(machine: &Machine) -> Vec<u8> {
    struct Bytes(Vec<u8>);
    impl Hasher for Bytes {
        fn write(&mut self, bytes: &[u8]) {
            self.0.extend(bytes);
        }
        fn write_usize(&mut self, _: usize) {
            panic!("that differs between platforms");
        }
        fn write_u32(&mut self, _: u32) {
            panic!("that differs between platforms");
        }
        fn finish(&self) -> u64 {
            unreachable!()
        }
    }
    let mut bytes = Bytes(Vec::new());
    machine.hash(&mut bytes);
    bytes.0
}

/// Gives `check` a machine after each of many random calls and frames.
fn play(mut check: impl FnMut(&Machine)) {
    let (mut rng, (mut game, hero)) = (fastrand::Rng::with_seed(5), started(Machine::new(&HERO)));
    for _ in 0..1500 {
        let mut machine = game.machine_mut::<Hero>(hero);
        match rng.u8(..40) {
            0..4 => machine.post(Input::Move),
            4..10 => machine.post(Input::Hit(rng.u8(..), entity(9))),
            10 => machine.post(aim(entity(8))),
            11 => machine.pause_for(Duration::from_micros(rng.u64(..50_000))),
            12 => machine.pause_for_ticks(2),
            13 => machine.set_speed([0.5, 1.0][rng.usize(..2)]),
            14 => machine.defer(Hero::Run).unwrap(),
            15 if rng.u8(..8) == 0 => {
                game.commands(|it| _ = it.entity(hero).stop::<Hero>().start::<Hero>());
            }
            _ => game.step_by(Duration::from_micros(rng.u64(1..40_000))),
        }
        check(game.machine(hero));
    }
}

#[test]
fn machines_are_equal_just_when_their_saves_are() {
    let mut last: Option<(Machine, Save)> = None;
    play(|machine| {
        assert_eq!(machine, &machine.clone());
        if let Some((before, save)) = last.replace((machine.clone(), machine.save())) {
            let is_same = save == machine.save();
            assert_eq!(
                (before == *machine, hashed(&before) == hashed(machine)),
                (is_same, is_same)
            );
        }
    });
}

#[test]
fn the_birth_number_does_not_count_and_the_chart_does() {
    let (mut game, first) = started(Machine::new(&FLAT));
    let [second, seeded] =
        [Machine::new(&FLAT), Machine::new(&FLAT).with_seed(1)].map(|it| game.spawn(it));
    let clone = game.entity(first).clone_and_spawn();
    game.frame();
    let [first, second, clone, seeded] =
        [first, second, clone, seeded].map(|it| game.machine::<Hero>(it));
    assert!(
        first == second
            && first == clone
            && hashed(first) == hashed(second)
            && hashed(first) == hashed(clone)
    );
    assert_ne!(first, seeded);

    table! { static OTHER: Table<Hero> { name "flat"; Stand { on Move => Run; } Run {} } }
    assert_ne!(Machine::new(&FLAT), Machine::new(&OTHER));
}

#[test]
fn a_packet_has_all_of_a_machine() {
    let (mut copy, mut longest) = (Machine::new(&HERO), 0);
    play(|machine| {
        let packet = machine.to_packet().unwrap();
        copy.read_packet(&packet).unwrap();
        assert_eq!((&copy, copy.to_packet().unwrap()), (machine, packet));
        longest = longest.max(machine.held_events().count());
    });
    assert!(longest > 8, "some were beyond the queue in its memory");
}

#[test]
fn advancing_the_clocks_is_all_that_an_update_does_to_a_machine_that_waits() {
    let (mut game, hero) = started(Machine::new(&HERO));
    game.commands(|it| {
        for event in [Input::Hit(1, hero), Input::Hit(2, hero), aim(hero)] {
            it.entity(hero).send::<Hero>(event);
        }
        it.entity(hero).pause_for::<Hero>(Duration::from_millis(40));
    });
    let mut copy = game.machine::<Hero>(hero).clone();
    for _ in 0..30 {
        game.step_by(Duration::from_micros(15_625));
        copy.advance_clocks(Duration::from_micros(15_625));
        assert_eq!(&copy, game.machine(hero));
    }
    assert!(copy.is_in(Hero::Attack) && copy.held_events().eq(["Aim"]));
}

#[test]
fn a_flat_transition_takes_at_most_16_bytes() {
    let (mut game, hero) = started(Machine::new(&FLAT));
    game.commands(|it| _ = it.entity(hero).request::<Hero>(Hero::Run));
    game.step_by(Duration::from_micros(15_625));
    assert_eq!(game.machine::<Hero>(hero).to_packet().unwrap().len(), 10);

    // The last birth number there is, ten seconds into a state.
    let text = ron::to_string(&game.machine::<Hero>(hero).save()).unwrap();
    let (head, _) = text.split_once("birth:").unwrap();
    let mut save: Save = ron::from_str(&format!("{head}birth:{})", (1 << 30) - 1)).unwrap();
    save.set_time_in_ms("Run", 100);
    let mut machine = Machine::new(&FLAT);
    machine.load(&save).unwrap();
    machine.advance_clocks(Duration::from_secs(10));
    assert_eq!(machine.to_packet().unwrap().len(), 15);
}

fn busy_hero() -> Machine {
    let (mut game, hero) = started(Machine::new(&HERO));
    game.commands(|it| {
        for event in
            [Input::Move, Input::Hit(1, entity(1)), Input::Hit(2, entity(2)), aim(entity(3))]
        {
            it.entity(hero).send::<Hero>(event);
        }
    });
    game.step_by(Duration::from_micros(15_625));
    let mut machine = game.machine::<Hero>(hero).clone();
    machine.post(Input::Hit(4, entity(4)));
    machine.pause_for(Duration::from_millis(50));
    machine.set_speed(0.5);
    machine.defer(Hero::Stand).unwrap();
    machine
}

#[test]
fn version_1_of_packets_stays_as_it_is() {
    assert_eq!(busy_hero().to_packet().unwrap(), include_bytes!("../golden/packet-v1.bin"));
}

#[test]
fn a_damaged_packet_is_refused_and_changes_nothing() {
    let (packet, mut rng) = (busy_hero().to_packet().unwrap(), fastrand::Rng::with_seed(2));
    let mut machine = Machine::new(&HERO);
    for _ in 0..20_000 {
        let (mut damaged, at) = (packet.clone(), rng.usize(..packet.len()));
        match rng.u8(..4) {
            0 => damaged.truncate(at),
            1 => damaged.insert(at, rng.u8(..)),
            2 => _ = damaged.remove(at),
            _ => damaged[at] ^= rng.u8(1..),
        }
        assert_eq!(machine.read_packet(&damaged).unwrap_err().kind(), ErrorKind::BadPacket);
    }
    assert_eq!(machine, Machine::new(&HERO));
}

#[test]
fn a_chart_with_another_rule_refuses_a_packet() {
    table! {
        static SLOW: Table<Hero> { name "hero"; Stand { after 200 ms => Run; } Run {} }
        static SAME: Table<Hero> { name "hero"; Stand { after 200 ms => Run; } Run {} }
        static FAST: Table<Hero> { name "hero"; Stand { after 100 ms => Run; } Run {} }
    }
    let packet = Machine::new(&SLOW).to_packet().unwrap();
    Machine::new(&SAME).read_packet(&packet).unwrap();
    let error = Machine::new(&FAST).read_packet(&packet).unwrap_err().to_string();
    assert!(error.contains("another chart") && error.contains("`hero`"), "{error}");
}

#[test]
fn a_named_machine_travels_too() {
    let named = |last| Machine::named("bot").with_fn("Idle", |_, _| {}).with_fn(last, |_, _| {});
    let (mut game, hero) = started(named("Hunt"));
    game.commands(|it| _ = it.entity(hero).push::<Hero>("Hunt"));
    let (packet, mut copy) = (game.machine::<Hero>(hero).to_packet().unwrap(), named("Hunt"));
    copy.read_packet(&packet).unwrap();
    assert_eq!(&copy, game.machine(hero));
    assert_eq!(named("Flee").read_packet(&packet).unwrap_err().kind(), ErrorKind::BadPacket);
}

#[test]
fn entity_mapping_reaches_every_event_that_waits() {
    let mut map: EntityHashMap<_> =
        (1..=4).map(|index| (entity(index), entity(index + 10))).collect();
    let data = |machine: &Machine| {
        let save = machine.save();
        save.events()
            .iter()
            .map(|it| ron::from_str(it.data.as_ref().unwrap().text().unwrap()).unwrap())
            .collect::<Vec<Input>>()
    };
    let loaded = ron::from_str(&ron::to_string(&busy_hero()).unwrap()).unwrap();
    for mut machine in [busy_hero(), loaded] {
        <Machine as Component>::map_entities(&mut machine, &mut map);
        assert_eq!(
            data(&machine),
            [Input::Hit(2, entity(12)), aim(entity(13)), Input::Hit(4, entity(14))]
        );
    }

    let mut elsewhere = busy_hero();
    elsewhere.map_entities(&mut map);
    assert!(elsewhere != busy_hero() && hashed(&elsewhere) == hashed(&busy_hero()));

    let mut scope = DespawnOnStateExit::new::<Hero>(entity(1), Hero::Run);
    scope.map_entities(&mut map);
    assert_eq!(scope.owner(), entity(11));
}

#[cfg(feature = "bevy_reflect")]
#[test]
fn a_scene_maps_the_entities_of_a_machine() {
    let (mut game, hero) = started(Machine::new(&HERO));
    let registry = game.world().resource::<AppTypeRegistry>().clone();
    let registry = registry.read();
    let component =
        registry.get_type_data::<ReflectComponent>(std::any::TypeId::of::<Machine>()).unwrap();
    let (mut expected, mut map) = (busy_hero(), (entity(2), entity(20)));
    let mode = bevy_ecs::relationship::RelationshipHookMode::Run;
    component.apply_or_insert_mapped(&mut game.entity(hero), &expected, &registry, &mut map, mode);
    assert_ne!(game.machine(hero), &expected);
    expected.map_entities(&mut map);
    assert_eq!(game.machine(hero), &expected);
}
