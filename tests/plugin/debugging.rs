use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use crate::{game::Game, logs, npc::*};

fn recorded(game: &Game, npc: Entity) -> Vec<String> {
    let recording = game.machine::<Npc>(npc).recording().unwrap();
    recording.iter().map(|record| record.to_string().trim().to_owned()).collect()
}

#[test]
fn the_recorder_keeps_transitions_and_refusals_with_their_times() {
    let mut game = Game::new(plugin());
    let npc = game.spawn((chart(), Trace::default(), RecordTransitions::default()));
    game.frame();
    game.step(1000);
    game.entity(npc).send::<Npc>(Resume).request::<Npc>("Rnu");
    game.step(20);
    game.entity(npc).send::<Npc>(Hit);
    let lines = recorded(&game, npc);
    let starts = [
        "0 ms  start in Idle",
        "1000 ms  Idle -> Run: ",
        "1000 ms  in Run: no rule for event `Resume`",
        "1000 ms  in Run: unknown state `Rnu`",
        "1020 ms  Run -> Chase: ",
    ];
    assert_eq!(lines.len(), starts.len(), "{lines:#?}");
    assert!(lines.iter().zip(starts).all(|(line, start)| line.starts_with(start)), "{lines:#?}");
}

#[test]
fn the_recorder_comes_and_goes_with_its_component_and_keeps_the_last() {
    for machine in [flat(), named()] {
        let (mut game, npc) = Game::started(plugin(), machine);
        assert!(game.machine::<Npc>(npc).recording().is_none());
        game.entity(npc).insert(RecordTransitions::last(2));
        game.entity(npc).request(Run).request(Attack).request(Dead);
        game.frame();
        assert_eq!(
            recorded(&game, npc),
            ["0 ms  Run -> Attack: request", "0 ms  Attack -> Dead: request"]
        );
        game.entity(npc).remove::<RecordTransitions>();
        assert!(game.machine::<Npc>(npc).recording().is_none());
    }
}

#[test]
fn transitions_are_logged_while_the_entity_has_the_component() {
    for machine in every_kind() {
        let (mut game, npc) = Game::started(plugin(), machine);
        game.npc(flat());
        game.entity(npc).insert((LogTransitions, Name::new("porter"))).request(Run);
        game.frame();
        logs::assert_one(&["INFO", "Npc", "porter", "Idle -> Run: request"]);
        game.entity(npc).remove::<LogTransitions>().request(Idle);
        logs::assert_none();
    }
}

#[cfg(feature = "bevy_diagnostic")]
#[test]
fn diagnostics_count_machines_and_each_frames_transitions() {
    use bevy_detent::{machine_count_path, transition_count_path};
    use bevy_diagnostic::DiagnosticsStore;

    let mut game = Game::new(plugin().with_diagnostics());
    let counts = |game: &mut Game, ms| {
        game.step(ms);
        let store = game.world().resource::<DiagnosticsStore>();
        [machine_count_path::<Npc>(), transition_count_path::<Npc>()]
            .map(|path| store.get_measurement(&path).unwrap().value)
    };
    let npcs = every_kind().map(|machine| game.npc(machine));
    assert_eq!(counts(&mut game, 0), [3.0, 3.0]);
    assert_eq!(counts(&mut game, 10), [3.0, 0.0]);
    game.entity(npcs[0]).request(Run).request(Dead);
    game.entity(npcs[2]).despawn();
    assert_eq!(counts(&mut game, 1000), [2.0, 3.0]);
}
