//! Snapshots, in memory and as bytes.

use std::collections::HashSet;

use detent_core::Snapshot;

use crate::support::*;

#[test]
fn restoring_continues_with_the_same_calls() {
    let (mut machine, mut log) = busy();
    let snapshot = machine.snapshot();
    let mut play = |machine: &mut Machine<State, Memory>| {
        let before = format!("{machine:?} {}", machine.overflows());
        machine.update(&mut log, 16);
        machine.pop(&mut log).unwrap();
        format!("{before}; {}", log.take())
    };
    let first = play(&mut machine);
    assert_eq!(
        first,
        "NESTED: B (70400 ms) > B2 (400 ms), from B1 1; exit B2, exit B, enter A, enter A2, \
         enter Y, update A, update A2, update Y, exit Y, exit A2, exit A, enter C"
    );
    for mut machine in [machine, Machine::new(&NESTED).with_memory()] {
        machine.restore(&snapshot).unwrap();
        assert_eq!(play(&mut machine), first);
    }
}

#[test]
fn machines_in_the_same_place_have_equal_snapshots_however_they_came() {
    let [one, other] = [B1, B2].map(|detour| {
        let (mut machine, mut log) = started(&NESTED);
        machine.request(&mut log, detour).unwrap();
        machine.update(&mut log, detour as u32);
        machine.request(&mut log, C).unwrap();
        machine.restart(&mut log);
        machine.snapshot()
    });
    assert_eq!(HashSet::from([one, other, busy().0.snapshot()]).len(), 2);
}

#[test]
fn a_snapshot_fits_other_rules_but_not_other_states() {
    table! {
        static FIRST: Table<State> { name "door"; A {} B {} }
        static RULES: Table<State> { name "door"; A { after 5 ms => B; } B { enter enter; } }
        static ORDER: Table<State> { name "door"; B {} A {} }
        static RENAMED: Table<State> { name "gate"; A {} B {} }
        static NESTING: Table<State> { name "door"; A { initial B; B {} } }
        static STACKED: Table<State> { name "door"; stack 1; A {} B {} }
    }
    let snapshot = started(&FIRST).0.snapshot();
    Machine::new(&RULES).restore(&snapshot).unwrap();
    for table in [&ORDER, &RENAMED, &NESTING, &STACKED] {
        let (mut machine, _) = started(table);
        let before = machine.snapshot();
        assert_eq!(kind(machine.restore(&snapshot)), ErrorKind::WrongTable);
        assert_eq!(machine.snapshot(), before);
    }
}

#[test]
fn version_1_of_the_bytes_is_read() {
    let (mut machine, _) = started(&NESTED);
    machine.restore(&Snapshot::from_bytes(&golden("snapshot-v1.bin")).unwrap()).unwrap();
    assert_eq!(machine.snapshot(), busy().0.snapshot());
}

#[test]
fn pause_and_speed_survive_the_bytes() {
    let mut bytes = golden("snapshot-v1.bin");
    (bytes[1], bytes[2], bytes[17]) = (1, 99, 9);
    let snapshot = Snapshot::from_bytes(&bytes).unwrap();
    assert_ne!(Ok(snapshot.clone()), Snapshot::from_bytes(&golden("snapshot-v1.bin")));
    assert_eq!(Snapshot::from_bytes(snapshot.write_bytes(&mut [0; _]).unwrap()), Ok(snapshot));
}

#[test]
fn bytes_of_another_length_or_version_are_refused() {
    let bytes = golden("snapshot-v1.bin");
    for length in 0..bytes.len() {
        assert_eq!(kind(Snapshot::from_bytes(&bytes[..length])), ErrorKind::Corrupt);
    }
    assert_eq!(kind(Snapshot::from_bytes(&[&bytes[..], &[0]].concat())), ErrorKind::Corrupt);
    for fill in [0, 2, 3, 255] {
        assert_eq!(kind(Snapshot::from_bytes(&[fill; 88])), ErrorKind::UnknownVersion);
    }
}

#[test]
fn bytes_that_describe_no_possible_machine_are_refused() {
    let running = &golden("snapshot-v1.bin");
    let mut stopped = running.clone();
    stopped[4..7].fill(255);
    stopped[12..16].fill(0);
    stopped[20..48].fill(0);
    stopped[48..].fill(255);
    let stopped = &stopped;
    Machine::new(&NESTED).with_memory().restore(&Snapshot::from_bytes(stopped).unwrap()).unwrap();
    // The rows of `NESTED` are A, A1, A2, X, Y, B, B1, B2 and C.
    let edits: [(_, _, &[(usize, u8)]); 15] = [
        ("a pause that is not a flag", running, &[(1, 2)]),
        ("a remainder of a whole millisecond", running, &[(2, 0xE8), (3, 3)]),
        ("an unknown current state", running, &[(4, 9)]),
        ("a parent as the current state", running, &[(4, 5)]),
        ("an unknown previous state", running, &[(5, 9)]),
        ("an unknown deferred state", running, &[(6, 9)]),
        ("a clock on a level with no parent", running, &[(24, 1)]),
        ("history outside its state", running, &[(48, 6)]),
        ("a state as its own history", running, &[(48, 0)]),
        ("history that no state has", running, &[(49, 4)]),
        ("an unknown state on the stack", running, &[(80, 9)]),
        ("a stack past its depth", running, &[(81, 8), (82, 8)]),
        ("a gap in the stack", running, &[(82, 8)]),
        ("time with no state", stopped, &[(12, 1)]),
        ("a stack with no state", stopped, &[(80, 8)]),
    ];
    for (what, bytes, edit) in edits {
        let mut bytes = bytes.clone();
        edit.iter().for_each(|&(at, byte)| bytes[at] = byte);
        let (mut machine, _) = started(&NESTED);
        let result = Snapshot::from_bytes(&bytes).and_then(|edited| machine.restore(&edited));
        assert_eq!(result, Err(ErrorKind::Corrupt.into()), "{what}");
        assert_eq!(machine.snapshot(), started(&NESTED).0.snapshot(), "{what}");
    }
}
