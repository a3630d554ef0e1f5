use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use crate::{game::Game, logs, npc::*};

#[derive(Component)]
pub struct Hitbox;

impl Game {
    /// Makes the callback `call` spawn a hitbox that belongs to its state.
    pub fn spawn_hitbox_on(&mut self, npc: Entity, call: &'static str) {
        self.on(npc, call, |ctx| _ = ctx.spawn_scoped(Hitbox));
    }

    pub fn hitboxes(&mut self) -> usize {
        self.all::<Hitbox>().len()
    }
}

fn attacking(machine: StateMachine<Npc>) -> (Game, Entity) {
    let (mut game, npc) = Game::started(plugin(), machine);
    game.spawn_hitbox_on(npc, "enter Attack");
    game.request(npc, Attack);
    assert_eq!(game.hitboxes(), 1);
    (game, npc)
}

#[test]
fn three_restarts_leave_exactly_one_hitbox() {
    for machine in every_kind() {
        let (mut game, npc) = attacking(machine);
        let first = game.all::<Hitbox>()[0];
        game.now::<Npc, _>(|machines| (0..3).for_each(|_| machines.restart(npc).unwrap()));
        game.steps(2, 10);
        assert_eq!((game.hitboxes(), game.exists(first)), (1, false));
    }
    logs::assert_none();
}

#[test]
fn the_first_scoped_entity_of_an_app_lasts_for_one_visit_too() {
    for is_by_observer in [false, true] {
        let (mut game, npc) = Game::started(plugin(), flat());
        if is_by_observer {
            let spawn = move |_: On<StateEntered<Npc>>, mut commands: Commands| {
                commands.spawn((Hitbox, DespawnOnStateExit::new::<Npc>(npc, Attack)));
            };
            game.add_observer(spawn.run_if(for_state(Attack)));
        } else {
            game.spawn_hitbox_on(npc, "enter Attack");
        }
        let calls = move |mut commands: Commands, mut machines: Machines<Npc>| {
            for state in [Attack, Idle, Attack] {
                machines.request(npc, state).unwrap();
            }
            // This applies the three, ahead of the system's own turn.
            if !is_by_observer {
                commands.entity(npc).request(Attack);
            }
        };
        bevy_ecs::system::RunSystemOnce::run_system_once(game.world_mut(), calls).unwrap();
        assert_eq!(game.hitboxes(), 1, "{is_by_observer}");
    }
}

#[test]
fn a_scoped_entity_goes_however_its_state_ends() {
    let endings: [fn(EntityWorldMut); 7] = [
        |mut npc| _ = npc.request(Idle),
        |mut npc| _ = npc.stop::<Npc>(),
        |mut npc| _ = npc.reset::<Npc>(),
        |mut npc| _ = npc.remove::<StateMachine<Npc>>(),
        |mut npc| _ = npc.insert(flat()),
        |mut npc| *npc.get_mut().unwrap() = flat(),
        |npc| npc.despawn(),
    ];
    for (at, end) in endings.into_iter().enumerate() {
        let (mut game, npc) = attacking(flat());
        end(game.entity(npc));
        game.frame();
        assert_eq!(game.hitboxes(), 0, "ending {at}");
    }
}

#[test]
fn a_reset_and_a_new_visit_in_one_system_leave_one_hitbox() {
    let (mut game, npc) = attacking(flat());
    game.now(|machines| machines.reset(npc).and(machines.request(npc, Attack))).unwrap();
    assert_eq!(game.hitboxes(), 1);
}

#[test]
fn a_state_that_a_chain_passes_through_leaves_nothing_behind() {
    let (mut game, npc) = attacking(flat());
    game.redirect(npc, "enter Attack", Run);
    game.entity(npc).restart::<Npc>();
    assert_eq!(game.hitboxes(), 0);
}

#[test]
fn a_parents_entity_outlives_its_children() {
    let (mut game, npc) = attacking(chart());
    let siren = game.spawn(DespawnOnStateExit::new(npc, Alert));
    game.step(500);
    assert_eq!((game.hitboxes(), game.exists(siren)), (0, true));
    game.request(npc, Dead);
    assert!(!game.exists(siren));
}

#[test]
fn each_owner_despawns_only_its_own() {
    let (mut game, npc) = attacking(flat());
    let other = game.npc(flat().starting_in(Attack));
    let others = game.spawn(DespawnOnStateExit::new(other, Attack));
    game.frame();
    game.request(npc, Idle);
    assert_eq!((game.hitboxes(), game.exists(others)), (0, true));
}

#[test]
fn an_entity_spawned_for_an_owner_that_is_gone_goes_too() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.on(npc, "enter Attack", move |ctx| ctx.commands().entity(npc).despawn());
    game.spawn_hitbox_on(npc, "enter Attack");
    game.commands(|commands| _ = commands.entity(npc).request(Attack));
    assert_eq!(game.hitboxes(), 0);
}

#[test]
fn so_does_one_that_a_system_ties_to_it_or_to_a_state_that_is_over() {
    let (mut game, npc) = attacking(flat());
    let gone = game.npc(flat());
    game.entity(gone).despawn();
    let scoped = [(gone, Idle), (npc, Idle)]
        .map(|(owner, state)| game.spawn(DespawnOnStateExit::new(owner, state)));
    game.frame();
    assert_eq!(scoped.map(|it| game.exists(it)), [false; 2]);
}
