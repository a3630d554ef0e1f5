//! Saves and snapshot bytes with random damage give an error or a valid machine.

use detent_core::{Save, Snapshot};
use fastrand::Rng;

use super::{
    check_nesting, design,
    design::Step,
    leak, play,
    real::{World, roomy},
};

const PER_TABLE: u64 = 200;

/// Changes, removes, repeats or inserts a few bytes.
fn damage(rng: &mut Rng, mut bytes: Vec<u8>) -> Vec<u8> {
    for _ in 0..rng.u8(1..=2) {
        let (at, other) = (rng.usize(..bytes.len()), rng.usize(..bytes.len()));
        // A digit for a digit keeps text readable, and turns one state's name into another's.
        let digit = (at..bytes.len()).find(|&at| bytes[at].is_ascii_digit());
        match (rng.u8(..12), digit) {
            (0, _) => bytes.truncate(at + 1),
            (1, _) if bytes.len() > 1 => drop(bytes.remove(at)),
            (2, _) => drop(bytes.splice(at..at, bytes[at.min(other)..at].to_vec())),
            (3, _) => bytes.swap(at, other),
            (4, _) => bytes[at] ^= 1 << rng.u8(..8),
            (5, _) => bytes[at] = rng.u8(..),
            (6..10, Some(digit)) => bytes[digit] = rng.u8(b'0'..=b'9'),
            _ => bytes[at] = rng.u8(..16).wrapping_sub(1),
        }
    }
    bytes
}

#[test]
fn damage_gives_an_error_or_a_valid_machine() {
    let count: u64 = std::env::var("STRESS").map_or(8000, |count| count.parse().expect("STRESS"));
    // By format: how many were refused, and how many loaded.
    let mut outcomes = [[0; 2]; 4];
    for seed in 0..count.div_ceil(PER_TABLE).max(40) {
        let rng = &mut Rng::with_seed(seed);
        let design = leak(design(rng).with_every_callback());
        let (mut source, mut world) = (roomy(design, rng), World::new(design));
        for round in 0..PER_TABLE {
            let context = &format!("seed {seed}, round {round}");
            let mut machine = source.clone();
            let before = machine.snapshot();
            play(&mut source, &mut world, &[(); 2].map(|()| Step::random(rng, design)));

            let format = rng.usize(..4);
            let bytes = match format {
                0 => ron::to_string(&source.save()).unwrap().into_bytes(),
                1 => serde_json::to_vec(&source.save()).unwrap(),
                2 => postcard::to_allocvec(&source.save()).unwrap(),
                _ => source.snapshot().write_bytes(&mut [0; _]).unwrap_or(&[0]).to_vec(),
            };
            let bytes = damage(rng, bytes);
            let mut load =
                |save: Option<Save>| save.is_some_and(|save| machine.load(&save).is_ok());
            let loaded = match format {
                0 => load(ron::de::from_bytes(&bytes).ok()),
                1 => load(serde_json::from_slice(&bytes).ok()),
                2 => load(postcard::from_bytes(&bytes).ok()),
                _ => Snapshot::from_bytes(&bytes).and_then(|read| machine.restore(&read)).is_ok(),
            };
            outcomes[format][usize::from(loaded)] += 1;
            if !loaded {
                assert_eq!(machine.snapshot(), before, "{context}");
                continue;
            }

            machine.clone().restore(&machine.snapshot()).expect(context);
            machine.clone().load(&machine.save()).expect(context);
            // The damage may have left it states to enter.
            machine.update(&mut World::new(design), 0);
            let steps = [(); 4].map(|()| Step::random(rng, design));
            check_nesting(design, &mut machine, &steps, context);
        }
    }
    println!("refused and loaded, for RON, JSON, postcard and snapshots: {outcomes:?}");
    assert!(outcomes.as_flattened().iter().all(|&count| count > 50), "{outcomes:?}");
}
