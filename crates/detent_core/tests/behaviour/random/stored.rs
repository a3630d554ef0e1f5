//! Snapshots, saves and reloads in the middle of a run.

use detent_core::{Save, Snapshot, host::Backlog};

use super::{
    STEPS, active, check_nesting, design, follow, for_each_seed, leak, play,
    real::{World, number, roomy},
};
use crate::{
    hosted::{FORGET, Hosted, REFUSE},
    support::Status,
};

#[test]
fn a_restored_snapshot_replays_the_same() {
    for_each_seed(|rng, design, steps, seed| {
        let (before, after) = steps.split_at(rng.usize(..STEPS));
        let (mut machine, mut world) = (roomy(design, rng), World::new(design));
        play(&mut machine, &mut world, before);
        let snapshot = machine.snapshot();
        let with_data = machine.held_events().filter(|&name| name == "E0").count();

        let (first, end) = (play(&mut machine, &mut world, after), machine.snapshot());
        match snapshot.write_bytes(&mut [0; _]) {
            Ok(bytes) => machine.restore(&Snapshot::from_bytes(bytes).unwrap()).expect(seed),
            Err(_) if with_data > 0 => machine.restore(&snapshot).expect(seed),
            Err(error) => panic!("{seed}: {error}"),
        }
        assert_eq!(play(&mut machine, &mut world, after), first, "{seed}");
        assert_eq!(machine.snapshot(), end, "{seed}");
    });
}

#[test]
fn a_save_replays_the_same_in_a_table_with_shuffled_rows() {
    for_each_seed(|rng, design, steps, seed| {
        let (before, after) = steps.split_at(rng.usize(..STEPS));
        let (mut machine, mut world) = (roomy(design, rng), World::new(design));
        play(&mut machine, &mut world, before);
        let save = machine.save();
        let stored: Save = match rng.u8(..4) {
            0 => ron::from_str(&ron::to_string(&save).unwrap()).unwrap(),
            1 => serde_json::from_str(&serde_json::to_string(&save).unwrap()).unwrap(),
            2 => toml::from_str(&toml::to_string(&save).unwrap()).unwrap(),
            _ => postcard::from_bytes(&postcard::to_allocvec(&save).unwrap()).unwrap(),
        };
        let mut same = machine.clone();
        same.load(&stored).expect(seed);
        assert_eq!(same.snapshot(), machine.snapshot(), "{seed}");

        let mut shuffled = roomy(design, rng);
        shuffled.load(&stored).expect(seed);
        let expected = play(&mut machine, &mut world, after);
        assert_eq!(play(&mut shuffled, &mut world, after), expected, "{seed}");
    });
}

/// Two designs have only their states' names in common, so regions are added, removed and moved.
#[test]
fn a_reload_into_any_other_chart_gives_a_whole_machine() {
    for_each_seed(|rng, old, steps, seed| {
        let mut machine = roomy(old, rng);
        play(&mut machine, &mut World::new(old), &steps[..rng.usize(..STEPS)]);
        let new = leak(design(rng).with_every_callback());
        let mut resumed = roomy(new, rng);
        let mut hosted = Hosted::new(resumed.table());
        hosted.put_save(&machine.save(), FORGET).expect(seed);

        // The first leaf that survives keeps its place and its clock.
        if let Some(leaf) = machine.leaves().find(|&leaf| number(leaf) < new.states.len()) {
            assert_eq!(hosted.time_in_ms(leaf), machine.time_in_ms(leaf), "{seed}");
        }
        // It can be stored while it waits for what is missing to be entered.
        let (snapshot, save) = (hosted.snapshot(), hosted.save());
        Hosted::new(resumed.table()).restore(&snapshot, &hosted).expect(seed);
        let mut again = Hosted::new(resumed.table());
        again.put_save(&save, REFUSE).expect(seed);
        assert_eq!(again.snapshot(), snapshot, "{seed}");

        let (mut open, mut world) = (active(&hosted), World::new(new));
        let waited = hosted.backlog != Backlog::EMPTY;
        // A parent that was not active before is yet to be entered.
        open.retain(|state| active(&machine).contains(state));
        hosted.finish_reload(&mut world);
        follow(new, &mut open, &world.calls, seed);
        assert_eq!(open, active(&hosted), "{seed}");
        assert!(waited || world.calls.is_empty(), "{seed}");
        assert_eq!(hosted.is_running(), machine.is_running(), "{seed}");

        resumed.load(&hosted.save()).expect(seed);
        check_nesting(new, &mut resumed, &[], seed);
    });
}
