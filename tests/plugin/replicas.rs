//! Machines that follow another app's, however they are overwritten.

use std::collections::BTreeSet;

use bevy_detent::{ErrorKind, States, prelude::*};
use bevy_ecs::prelude::*;

use crate::{
    game::{Game, Notes},
    logs,
};

states! { enum Hero { Alive, Legs, Stand, Run, Arms, Ready, Attack, Raise, Strike, Dead } }
events! { enum Input { Move, Hit } }

impl Fsm for Hero {
    type Data = Ecs<&'static mut Calls>;
    type Event = Input;
}

#[derive(Component, Default)]
struct Calls(u32);

#[derive(Component, Clone)]
struct Attacking(u32);

fn count(calls: &mut Me<Hero>, _: &mut Ctx<Hero>) {
    calls.0 += 1;
}

table! {
    static HERO: Table<Hero> {
        Alive {
            parallel;
            Legs { initial Stand; Stand { on Move => Run; } Run { update count; after 300 ms => Stand; } }
            Arms {
                initial Ready;
                Ready { on Hit => Attack; }
                Attack { initial Raise; enter count; Raise { after 100 ms => Strike; } Strike { after 100 ms => Ready; } }
            }
        }
        Dead { exit count; }
    }
}

type Machine = StateMachine<Hero>;
type Overwrite = fn(&mut Game, Entity, &Machine);

const WAYS: &[Overwrite] = &[
    |game, entity, machine| _ = game.entity(entity).insert(machine.clone()),
    |game, entity, machine| *game.machine_mut(entity) = machine.clone(),
    |game, entity, machine| game.machine_mut::<Hero>(entity).clone_from(machine),
    |game, entity, machine| game.machine_mut::<Hero>(entity).restore(&machine.snapshot()).unwrap(),
    |game, entity, machine| _ = game.entity(entity).insert(Machine::from_save(machine.save())),
    |game, entity, machine| *game.machine_mut(entity) = Machine::from_save(machine.save()),
];

struct Peers {
    server: Game,
    client: Game,
    hero: Entity,
    replica: Entity,
    overwrite: Overwrite,
    /// What the observers of each have been told.
    told: [Notes; 2],
}

fn game(binds: bool) -> (Game, Notes) {
    let plugin = FsmPlugin::<Hero>::default().with_table(&HERO);
    let mut game = Game::new(if binds {
        plugin.with_state_component(Hero::Attack, Attacking(0))
    } else {
        plugin
    });
    let notes = Notes::default();
    let (enters, exits) = (notes.clone(), notes.clone());
    game.add_observer(move |it: On<StateEntered<Hero>>, attacking: Query<&Attacking>| {
        assert!(!binds || it.state != Hero::Attack || attacking.contains(it.entity));
        enters.add(format!("+{}", it.state));
    });
    game.add_observer(move |it: On<StateExited<Hero>>| exits.add(format!("-{}", it.state)));
    game.frame();
    (game, notes)
}

impl Peers {
    fn new(overwrite: Overwrite, binds: bool) -> Self {
        let ((mut server, own), (mut client, told)) = (game(binds), game(binds));
        let hero = server.spawn((Machine::new(&HERO), Calls(0)));
        server.step(10);
        let replica = client.spawn((server.machine::<Hero>(hero).clone(), Replica));
        client.frame();
        assert_eq!([own.take(), told.take()], ["+Alive, +Legs, +Stand, +Arms, +Ready"; 2]);
        Self { server, client, hero, replica, overwrite, told: [own, told] }
    }

    fn each(test: impl Fn(Self)) {
        WAYS.iter().for_each(|&way| {
            [false, true].into_iter().for_each(|binds| test(Self::new(way, binds)));
        });
    }

    fn call(&mut self, call: impl FnOnce(&mut EntityCommands)) {
        let hero = self.hero;
        self.server.commands(|commands| call(&mut commands.entity(hero)));
    }

    /// Sends the machine, and gives what the client is told.
    fn sync(&mut self) -> String {
        (self.overwrite)(&mut self.client, self.replica, self.server.machine(self.hero));
        self.client.frame();
        self.told[1].take()
    }
}

#[test]
fn a_replica_runs_nothing_and_its_clocks_advance() {
    let mut peers = Peers::new(WAYS[0], false);
    let replica = peers.replica;
    peers.client.entity(replica).insert(Calls(0));
    peers.call(|hero| _ = hero.send::<Hero>(Input::Move).send::<Hero>(Input::Hit));
    peers.sync();
    peers.client.steps(10, 100);
    let machine = peers.client.machine::<Hero>(replica);
    assert_eq!(machine.leaves().collect::<Vec<_>>(), ["Run", "Raise"]);
    assert_eq!(
        (machine.time_in_ms(Hero::Raise), machine.time_in_ms(Hero::Alive)),
        (Some(1000), Some(1010))
    );
    assert_eq!(peers.client.get::<Calls>(replica).unwrap().0, 0);
    logs::assert_none();

    peers.client.entity(replica).remove::<Replica>();
    peers.client.step(10);
    assert_eq!(peers.told[1].take(), "-Raise, -Run, +Stand, +Strike");
    assert_eq!(peers.client.get::<Calls>(replica).unwrap().0, 1);
}

#[test]
fn a_replica_refuses_calls_and_broadcasts_pass_it_over() {
    let Peers { mut client, replica, told, .. } = Peers::new(WAYS[0], false);
    client.commands(|commands| commands.broadcast::<Hero>(Input::Hit));
    assert_eq!(client.now(|machines: &mut Machines<Hero>| machines.broadcast(Input::Hit)), 0);
    logs::assert_none();

    let refused = client.now(|machines: &mut Machines<Hero>| {
        assert!(machines.get(replica).unwrap().is_in(Hero::Ready));
        machines.send(replica, Input::Hit)
    });
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::Replica);
    client.commands(|commands| {
        _ = commands.entity(replica).request::<Hero>(Hero::Dead).pause::<Hero>();
    });
    client.step(10);
    logs::assert_one(&["is a replica", "remove the entity's `Replica`"]);
    assert!(told[1].take().is_empty() && !client.machine::<Hero>(replica).is_paused());
}

#[test]
fn what_came_and_went_between_two_copies_is_not_announced() {
    Peers::each(|mut peers| {
        peers.call(|hero| _ = hero.send::<Hero>(Input::Hit).send::<Hero>(Input::Move));
        peers.server.step(100);
        peers.client.messages::<Hero>();
        assert_eq!(peers.sync(), "-Ready, -Stand, +Run, +Attack, +Strike");
        let messages = peers.client.messages::<Hero>();
        let messages = messages.iter().map(|it| format!("{:?} {:?} {}", it.from, it.to, it.cause));
        assert!(
            messages
                .eq(["Some(Stand) Some(Run) replicated", "Some(Ready) Some(Strike) replicated"])
        );
    });
}

#[test]
fn a_copy_that_is_late_or_comes_twice_is_no_reentry() {
    Peers::each(|mut peers| {
        peers.client.steps(5, 100);
        assert_eq!(peers.sync(), "");
        assert_eq!(peers.sync(), "");
        peers.server.steps(9, 100);
        assert_eq!(peers.sync(), "");
    });
}

#[test]
fn a_reentry_is_announced_even_if_it_leaves_all_as_it_was() {
    Peers::each(|mut peers| {
        peers.call(|hero| _ = hero.request::<Hero>(Hero::Dead));
        peers.sync();
        for _ in 0..20 {
            peers.call(|hero| _ = hero.restart::<Hero>());
            assert_eq!(peers.sync(), "-Dead, +Dead");
        }
        peers.call(|hero| _ = hero.request::<Hero>(Hero::Alive));
        peers.server.step(10);
        peers.call(|hero| _ = hero.send::<Hero>(Input::Hit));
        peers.sync();
        peers.call(|hero| _ = hero.reenter::<Hero>(Hero::Raise));
        assert_eq!(peers.sync(), "-Raise, +Raise");
    });
}

#[test]
fn state_components_and_scoped_entities_last_for_one_visit() {
    for &way in WAYS {
        let mut peers = Peers::new(way, true);
        let replica = peers.replica;
        peers.call(|hero| _ = hero.send::<Hero>(Input::Hit));
        peers.sync();
        peers.client.entity(replica).get_mut::<Attacking>().unwrap().0 = 7;
        let spark = peers.client.spawn(DespawnOnStateExit::new::<Hero>(replica, Hero::Attack));
        let visit =
            |client: &Game| (client.get::<Attacking>(replica).map(|it| it.0), client.exists(spark));

        peers.server.step(100);
        assert_eq!(peers.sync(), "-Raise, +Strike");
        assert_eq!(visit(&peers.client), (Some(7), true));
        peers.call(|hero| _ = hero.reenter::<Hero>(Hero::Attack));
        assert_eq!(peers.sync(), "-Strike, -Attack, +Attack, +Raise");
        assert_eq!(visit(&peers.client), (Some(0), false));
        peers.call(|hero| _ = hero.stop::<Hero>());
        assert_eq!(peers.sync(), "-Raise, -Attack, -Arms, -Stand, -Legs, -Alive");
        assert_eq!(visit(&peers.client), (None, false));
    }
}

#[test]
fn a_replica_that_gets_every_copy_is_told_what_the_original_is() {
    const STATES: [Hero; 10] = *Hero::ALL.first_chunk().unwrap();
    Peers::each(|mut peers| {
        let (mut rng, mut told) = (fastrand::Rng::with_seed(7), BTreeSet::new());
        for _ in 0..300 {
            // Each visit lasts a while, and no timer runs out beside a call.
            peers.server.step(rng.u64(1..60));
            assert_eq!(peers.sync(), peers.told[0].take());
            peers.server.step(0);
            let state = STATES[rng.usize(..STATES.len())];
            let is_active = peers.server.machine::<Hero>(peers.hero).is_in(state);
            let is_fresh = peers.server.machine::<Hero>(peers.hero).active().any(|(_, ms)| ms == 0);
            match (is_fresh, is_active) {
                (true, _) => continue,
                (_, true) => peers.call(|hero| _ = hero.reenter::<Hero>(state)),
                (_, false) => peers.call(|hero| _ = hero.request::<Hero>(state)),
            }
            let own = peers.told[0].take();
            assert_eq!(peers.sync(), own);
            told.insert(own);
        }
        assert!(told.len() > 30, "{}", told.len());
    });
}

#[test]
fn a_machine_that_becomes_a_replica_is_not_announced_again() {
    let Peers { mut server, hero, told, .. } = Peers::new(WAYS[0], true);
    let before = server.machine::<Hero>(hero).clone();
    server.commands(|commands| _ = commands.entity(hero).send::<Hero>(Input::Hit));
    told[0].take();
    server.entity(hero).insert(Replica);
    server.steps(5, 100);
    assert_eq!(told[0].take(), "");
    server.entity(hero).insert(before);
    assert_eq!(told[0].take(), "-Raise, -Attack, +Ready");
}

#[test]
fn another_version_of_the_chart_is_compared_by_name() {
    table! {
        static MOVED: Table<Hero> {
            Dead {}
            Alive { parallel; Legs { initial Stand; Run {} Stand {} } Arms { initial Ready; Attack {} Ready {} } }
        }
        static FLAT: Table<Hero> { Stand {} }
    }
    let mut peers = Peers::new(WAYS[0], false);
    let mut save = peers.server.machine::<Hero>(peers.hero).save();
    save.set_table_name(MOVED.name());
    let mut moved = Machine::new(&MOVED);
    moved.load(&save).unwrap();
    peers.server.entity(peers.hero).insert(moved);
    assert_eq!(peers.sync(), "");

    peers.server.entity(peers.hero).insert(Machine::new(&FLAT));
    peers.server.step(10);
    assert_eq!(peers.sync(), "-Ready, -Arms, -Stand, -Legs, -Alive, +Stand");
}

#[test]
fn a_submachine_of_a_replica_follows_its_own_original() {
    states! { enum Sword { Up, Down } }
    impl Fsm for Sword {
        type Data = Ecs;
        type Event = ();
    }
    table! { static SWORD: Table<Sword> { Up { after 50 ms => Down; } Down {} } }
    let [mut server, mut client] = [(); 2].map(|()| {
        Game::new((
            FsmPlugin::<Hero>::default().with_submachine::<Sword>(Hero::Attack),
            FsmPlugin::<Sword>::default(),
        ))
    });
    let (notes, enters) = Notes::pair();
    let exits = notes.clone();
    client.add_observer(move |it: On<StateEntered<Sword>>| enters.add(format!("+{}", it.state)));
    client.add_observer(move |it: On<StateExited<Sword>>| exits.add(format!("-{}", it.state)));
    let (hero, replica) = (
        server.spawn((Machine::new(&HERO), StateMachine::new(&SWORD), Calls(0))),
        client.spawn(Replica),
    );
    for frame in 0..40 {
        if frame == 2 {
            server.commands(|commands| _ = commands.entity(hero).send::<Hero>(Input::Hit));
        }
        server.step(if frame == 0 { 0 } else { 10 });
        client
            .entity(replica)
            .insert((server.machine::<Hero>(hero).clone(), server.machine::<Sword>(hero).clone()));
        client.frame();
        assert_eq!(client.machine::<Sword>(replica), server.machine::<Sword>(hero));
    }
    assert_eq!(notes.take(), "+Up, -Up, +Down, -Down");
}
