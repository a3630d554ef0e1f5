//! One chart has one name, however its path is spelt.

use bevy_detent::{Save, prelude::*};

use crate::{assets::game::*, logs};

#[test]
fn every_spelling_runs_and_follows_an_edit() {
    for path in [
        "ai//spelt.fsm.ron",
        "ai/./spelt.fsm.ron",
        "./ai/spelt.fsm.ron",
        "ai/../ai/spelt.fsm.ron",
        r"ai\spelt.fsm.ron",
    ] {
        let mut game = Game::new(&[("ai/spelt.fsm.ron", NPC)]);
        let first = game.running(path);
        assert_eq!(game.npc(first).table_name(), "ai/spelt.fsm.ron");

        game.edit(&[first], "ai/spelt.fsm.ron", &NPC.replace("Idle", "Busy"));
        for npc in [first, game.running(path), game.running("ai/spelt.fsm.ron")] {
            game.wait_for::<Npc>(npc, "Busy");
        }
    }
}

#[test]
fn a_save_loads_its_chart_in_a_new_app_whatever_the_spelling() {
    for (file, saved_as) in
        [("SAVED.FSM.RON", "SAVED.FSM.RON"), ("ai/saved.fsm.ron", r"ai\\saved.fsm.ron")]
    {
        let mut old = Game::new(&[(file, NPC)]);
        let npc = old.running(file);
        old.step(40);
        let json = serde_json::to_string(&old.npc(npc).save()).unwrap().replace(file, saved_as);
        assert!(json.contains(saved_as));

        let mut new = Game::new(&[(file, NPC)]);
        let npc =
            new.spawn(StateMachine::<Npc>::from_save(serde_json::from_str::<Save>(&json).unwrap()));
        new.wait_for::<Npc>(npc, "Idle");
        assert_eq!((&*new.active(npc), new.npc(npc).table_name()), ("Idle 40", file));
        new.edit(&[npc], file, &NPC.replace("Idle", "Busy"));
        logs::assert_none_about(file);
    }
}
