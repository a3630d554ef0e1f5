use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use crate::{
    game::{Game, Notes},
    npc::*,
};

#[derive(Component, Clone, Debug, Default, PartialEq)]
pub struct Swing {
    pub hits: u32,
}

#[derive(Component, Clone)]
pub struct Resting;

#[derive(Component, Clone)]
pub struct Alerted;

pub fn with_components() -> FsmPlugin<Npc> {
    plugin()
        .with_state_component(Idle, Resting)
        .with_state_component(Attack, Swing::default())
        .with_state_component(Alert, Alerted)
}

impl Game {
    pub fn components(&self, npc: Entity) -> String {
        let all = [
            ("Alerted", self.has::<Alerted>(npc)),
            ("Resting", self.has::<Resting>(npc)),
            ("Swing", self.has::<Swing>(npc)),
        ];
        all.iter().filter(|(_, has)| *has).map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
    }

    fn watch_component<C: Component>(&mut self) -> Notes {
        let (notes, adds) = Notes::pair();
        let removes = notes.clone();
        self.add_observer(move |_: On<Add<C>>| adds.add("add"))
            .add_observer(move |_: On<Remove<C>>| removes.add("remove"));
        notes
    }
}

#[test]
fn a_component_is_present_exactly_while_its_state_is_active() {
    for machine in [flat(), named()] {
        let (mut game, npc) = Game::started(with_components(), machine);
        assert_eq!(game.components(npc), "Resting");
        for (state, components) in [(Attack, "Swing"), (Run, ""), (Idle, "Resting")] {
            game.request(npc, state);
            assert_eq!(game.components(npc), components);
        }
    }
}

#[test]
fn a_parents_component_stays_while_its_children_alternate() {
    let (mut game, npc) = Game::started(with_components(), chart().starting_in(Attack));
    let changes = game.watch_component::<Alerted>();
    assert_eq!(game.components(npc), "Alerted, Swing");
    game.step(500);
    assert_eq!((&*game.components(npc), &*changes.take()), ("Alerted", ""));
    game.step(60_000);
    assert_eq!((&*game.components(npc), &*changes.take()), ("Resting", "remove"));
}

#[test]
fn each_visit_and_each_restart_gets_fresh_data() {
    let (mut game, npc) = Game::started(with_components(), flat().starting_in(Attack));
    let hit = |game: &mut Game| game.entity(npc).get_mut::<Swing>().unwrap().hits += 1;
    hit(&mut game);
    game.machine_mut::<Npc>(npc).set_speed(2.0);
    game.entity(npc).request(Attack).insert(LogTransitions);
    game.steps(2, 10);
    assert_eq!(game.get(npc), Some(&Swing { hits: 1 }));

    game.entity(npc).restart::<Npc>();
    assert_eq!(game.get(npc), Some(&Swing { hits: 0 }));
    hit(&mut game);
    game.entity(npc).request(Idle).request(Attack);
    assert_eq!(game.get(npc), Some(&Swing { hits: 0 }));
}

#[test]
fn enter_can_fill_in_the_data_of_its_visit() {
    let (mut game, npc) = Game::started(with_components(), flat());
    game.on(npc, "enter Attack", move |ctx| {
        ctx.commands().entity(npc).insert(Swing { hits: 3 });
    });
    game.request(npc, Attack);
    assert_eq!(game.get(npc), Some(&Swing { hits: 3 }));

    game.redirect(npc, "enter Attack", Run);
    game.entity(npc).request(Idle).request(Attack);
    assert_eq!(game.components(npc), "");
}

#[test]
fn a_chain_makes_only_its_net_change() {
    let (mut game, npc) = Game::started(with_components(), flat());
    let (swings, rests) = (game.watch_component::<Swing>(), game.watch_component::<Resting>());
    game.redirect(npc, "enter Attack", Idle);
    game.request(npc, Attack);
    assert_eq!((&*swings.take(), &*rests.take()), ("", ""));
    assert_eq!(game.components(npc), "Resting");
}

#[test]
fn one_component_can_belong_to_several_states_with_a_value_for_each() {
    let plugin = with_components().with_state_component(Run, Swing { hits: 9 });
    let (mut game, npc) = Game::started(plugin, flat().starting_in(Attack));
    let changes = game.watch_component::<Swing>();
    game.request(npc, Run);
    assert_eq!((game.get(npc), &*changes.take()), (Some(&Swing { hits: 9 }), ""));
    game.request(npc, Dead);
    assert_eq!(changes.take(), "remove");
}

#[test]
fn exit_observers_see_the_old_component_and_enter_observers_the_new() {
    let (mut game, npc) = Game::started(with_components(), flat());
    let (notes, exits) = Notes::pair();
    let enters = notes.clone();
    type Both<'w, 's> = Single<'w, 's, (Has<Resting>, Has<Swing>), With<Trace>>;
    game.add_observer(move |_: On<StateExited<Npc>>, has: Both| exits.add(format!("{:?}", *has)))
        .add_observer(move |_: On<StateEntered<Npc>>, has: Both| enters.add(format!("{:?}", *has)));
    game.request(npc, Attack);
    assert_eq!(notes.take(), "(true, false), (false, true)");
}

#[test]
fn components_go_when_the_machine_is_stopped_reset_removed_or_replaced() {
    let endings: [fn(&mut EntityWorldMut); 4] = [
        |npc| _ = npc.stop::<Npc>(),
        |npc| _ = npc.reset::<Npc>(),
        |npc| _ = npc.remove::<StateMachine<Npc>>(),
        |npc| _ = npc.insert(flat()),
    ];
    for end in endings {
        let (mut game, npc) = Game::started(with_components(), chart().starting_in(Attack));
        end(&mut game.entity(npc));
        assert_eq!(game.components(npc), "");
    }
}
