//! The three managers do the same job.

use link::{Input, script::Probe};
use peers::{Job, Manager, WithDetent, WithMatch, WithStatig};

/// What a manager says after each of 2,000 random calls.
fn play<'d>(seed: u64, mut manager: impl Manager<'d>) -> Vec<(bool, Job, Option<u32>)> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let call = |_| {
        let is_taken = match rng.u8(..12) {
            0 => manager.send(Input::Lost),
            1 => manager.send(Input::Failed),
            2..5 => manager.send(Input::Done),
            5..8 => manager.send(Input::Request(rng.u32(..).to_le_bytes())),
            _ => {
                manager.update(rng.u32(..3000));
                true
            }
        };
        (is_taken, manager.job(), manager.due_in_ms())
    };
    (0..2000).map(call).collect()
}

#[test]
fn they_answer_sleep_and_light_alike() {
    for seed in 0..20 {
        let [mut first, mut second, mut third] = [(); 3].map(|()| Vec::new());
        let said = play(seed, WithDetent::start(seed, &mut Probe(|on| first.push(on))).unwrap());
        assert_eq!(
            said,
            play(seed, WithMatch::start(seed, &mut Probe(|on| second.push(on))).unwrap())
        );
        assert_eq!(
            said,
            play(seed, WithStatig::start(seed, &mut Probe(|on| third.push(on))).unwrap())
        );
        assert!(first.len() > 20 && first == second && first == third, "seed {seed}");
    }
}
