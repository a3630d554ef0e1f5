//! Version 2 of saves and of snapshot bytes, which has regions, timers, a seed and held events.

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

/// A machine that uses every part of version 2. The golden files hold it.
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
fn it_is_read_in_every_format() {
    let saves: [Save; 4] = [
        ron::from_str(&text("save-v2.ron")).unwrap(),
        serde_json::from_str(&text("save-v2.json")).unwrap(),
        toml::from_str(&text("save-v2.toml")).unwrap(),
        postcard::from_bytes(&golden("save-v2.postcard")).unwrap(),
    ];
    let snapshots = saves.map(|save| loaded(&EVERYTHING, &save).unwrap().snapshot());
    assert_eq!(snapshots, [everything().snapshot(); 4]);
    assert_eq!(Snapshot::from_bytes(&golden("snapshot-v2.bin")), Ok(everything().snapshot()));
}

#[test]
fn it_is_written_in_every_format() {
    let (save, snapshot) = (everything().save(), everything().snapshot());
    let bare = |text: String| text.split_whitespace().collect::<String>();
    let pretty = ron::ser::to_string_pretty(&save, ron::ser::PrettyConfig::new()).unwrap();
    assert_eq!(bare(pretty), bare(text("save-v2.ron")));
    assert_eq!(serde_json::to_string(&save).unwrap(), bare(text("save-v2.json")));
    assert_eq!(bare(toml::to_string(&save).unwrap()), bare(text("save-v2.toml")));
    assert_eq!(postcard::to_allocvec(&save).unwrap(), golden("save-v2.postcard"));
    assert_eq!(snapshot.write_bytes(&mut [0; _]), golden("snapshot-v2.bin"));
}

#[test]
fn a_save_with_no_previous_state_comes_back_from_toml() {
    let save = started(&NESTED).0.save();
    assert_eq!(toml::from_str(&toml::to_string(&save).unwrap()), Ok(save));
}

table! {
    /// [`NESTED`] with rules that need no memory of their own.
    static WITH_RULES: Table<State> {
        name "NESTED";
        stack 2;
        A { initial A1; history deep; tag Busy; A1 {} A2 { initial X; done => B; X {} Y { final; } } }
        B {
            initial choose { when ready => B2; else => B1; }
            B1 { always when ready && !in(Busy) => B2; }
            B2 { on Go during 5..9 ms do first; }
        }
        C {}
    }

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

#[test]
fn a_named_machines_snapshot_fits_only_a_machine_of_that_name() {
    let snapshot = named().0.snapshot();
    let mut boss = NamedMachine::<State>::new("boss");
    boss.add("Dead", Logged::default()).unwrap();
    assert_eq!((kind(boss.restore(&snapshot)), boss.is_running()), (ErrorKind::WrongTable, false));

    // Those that were stored before names were checked have the fingerprint 0.
    let mut bytes = snapshot.write_bytes(&mut [0; _]).to_vec();
    bytes[8..12].fill(0);
    boss.restore(&Snapshot::from_bytes(&bytes).unwrap()).unwrap();
    assert_eq!(boss.current_name(), Some("Dead"));
}
