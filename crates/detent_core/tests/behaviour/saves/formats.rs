//! The golden files of saves and of snapshot bytes, from version 2 on.

use detent_core::{Save, Snapshot};

use super::{loaded, text};
use crate::support::*;

table! {
    static EVERYTHING: Table<State> {
        stack 1;
        queue 2;
        any { hold Go for 500 ms; after 90 ticks => C; }
        Y {
            initial X; history deep;
            X {
                parallel;
                A { initial A1; hold Back; A1 {} A2 { after 1000..5000 ms => A1; after 5 ms do first; } }
                B { initial B1; B1 {} B2 { every 30 ms do second; after once patience => B1; } }
            }
        }
        C {}
    }
}

/// A machine that uses regions, timers, a seed and held events. The golden files hold it.
fn everything() -> Machine<State, Memory> {
    let (mut machine, mut log) = started(&EVERYTHING);
    machine.set_seed(42);
    log.patience_ms = 700;
    machine.request(&mut log, B2).unwrap();
    machine.push(&mut log, C).unwrap();
    machine.request(&mut log, Y).unwrap();
    machine.update(&mut log, 10);
    machine.request(&mut log, A2).unwrap();
    assert!(machine.send(&mut log, Input::Go) && machine.send(&mut log, Input::Back));
    machine.update(&mut log, 70);
    machine
}

#[test]
fn versions_2_and_3_are_read_in_every_format() {
    for version in [2, 3] {
        let name = |format| format!("save-v{version}.{format}");
        let saves: [Save; 4] = [
            ron::from_str(&text(&name("ron"))).unwrap(),
            serde_json::from_str(&text(&name("json"))).unwrap(),
            toml::from_str(&text(&name("toml"))).unwrap(),
            postcard::from_bytes(&golden(&name("postcard"))).unwrap(),
        ];
        for save in saves {
            assert_eq!(loaded(&EVERYTHING, &save).unwrap().snapshot(), everything().snapshot());
        }
        let bytes = golden(&format!("snapshot-v{version}.bin"));
        assert_eq!(Snapshot::from_bytes(&bytes), Ok(everything().snapshot()));
    }
}

#[test]
fn version_3_is_written_in_every_format() {
    let (save, snapshot) = (everything().save(), everything().snapshot());
    let files = [
        (
            "save-v3.ron",
            ron::ser::to_string_pretty(&save, ron::ser::PrettyConfig::new().new_line("\n"))
                .unwrap()
                .into_bytes(),
        ),
        ("save-v3.json", serde_json::to_vec_pretty(&save).unwrap()),
        ("save-v3.toml", toml::to_string(&save).unwrap().into_bytes()),
        ("save-v3.postcard", postcard::to_allocvec(&save).unwrap()),
        ("snapshot-v3.bin", snapshot.write_bytes(&mut [0; _]).unwrap().to_vec()),
    ];
    for (name, bytes) in files {
        assert_eq!(bytes, golden(name), "{name}");
    }
}

#[test]
fn a_save_with_no_previous_state_comes_back_from_toml() {
    let save = started(&NESTED).0.save();
    assert_eq!(toml::from_str(&toml::to_string(&save).unwrap()), Ok(save));
}

table! {
    static WITH_TIMERS: Table<State> {
        name "NESTED";
        stack 2;
        A { initial A1; history deep; A1 {} A2 { initial X; X {} Y {} } }
        B { initial B1; hold Go; B1 {} B2 { every 300 ms do first; after 500..501 ms => B1; } }
        C {}
    }
}

#[test]
fn version_1_opens_on_a_table_that_has_since_gained_timers() {
    let (mut restored, mut log) = started(&WITH_TIMERS);
    restored.restore(&Snapshot::from_bytes(&golden("snapshot-v1.bin")).unwrap()).unwrap();
    for mut machine in [restored, loaded(&WITH_TIMERS, &busy().0.save()).unwrap()] {
        assert_eq!((&*clocks(&machine), machine.stack_depth()), ("B 70400 > B2 400", 1));
        machine.defer(B).unwrap();
        machine.update(&mut log, 99);
        assert_eq!(machine.due_in_ms(&mut log), Some(1));
        machine.request(&mut log, A).unwrap();
        assert_eq!(machine.current(), Some(Y));
    }
}

#[test]
fn a_snapshot_does_not_fit_a_table_whose_timers_have_changed() {
    let snapshot = started(&WITH_TIMERS).0.snapshot();
    assert_eq!(kind(started(&NESTED).0.restore(&snapshot)), ErrorKind::WrongTable);
}

#[derive(Clone)]
struct Idle;
impl NamedState<State> for Idle {
    fn update(&mut self, _: &mut Log, _: &mut Ctx<State>) {}
}

#[test]
fn a_named_machines_snapshot_fits_only_a_machine_of_that_name() {
    let mut enemy = NamedMachine::<State, _>::cloneable("enemy");
    enemy.add_as_current("Idle", Idle).unwrap();
    let snapshot = enemy.snapshot();
    let mut boss = NamedMachine::<State, _>::cloneable("boss");
    boss.add("Dead", Idle).unwrap();
    assert_eq!((kind(boss.restore(&snapshot)), boss.is_running()), (ErrorKind::WrongTable, false));

    // Those that were stored before names were checked have the fingerprint 0.
    let mut bytes = snapshot.write_bytes(&mut [0; _]).unwrap().to_vec();
    bytes[7..11].fill(0);
    boss.restore(&Snapshot::from_bytes(&bytes).unwrap()).unwrap();
    assert_eq!(boss.current_name(), Some("Dead"));
}
