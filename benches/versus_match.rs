//! Times Detent beside a hand-written `match`, on one thread and on two. `peers/` has more.

#[expect(dead_code, reason = "the other workloads are for `peers/`")]
mod workloads;

use workloads::{Contender, WARM_UP_FRAMES, assert_agree, crowd, dormant, race, skirmish};

const ENTITIES: usize = 100_000;

fn row(name: &str, mut contenders: Vec<Contender>) {
    contenders.iter_mut().for_each(|contender| contender.run(WARM_UP_FRAMES));
    let times = race(&mut contenders, 15, 20);
    assert_agree(&mut contenders);
    println!("{name:<12}{}", times.iter().map(|ns| format!("{ns:>14.2}")).collect::<String>());
}

fn main() {
    workloads::use_two_threads();
    println!("ns for each entity and frame, {ENTITIES} entities");
    println!("{:<12}{:>14}{:>14}{:>14}{:>14}", "", "match", "Detent", "two threads", "look-up");
    for (name, base) in [("crowd, calm", crowd::CALM), ("crowd, churn", crowd::CHURN)] {
        let detent = |parallel| crowd::detent(ENTITIES, base, parallel);
        row(
            name,
            vec![
                crowd::by_hand_with_branches(ENTITIES, base),
                detent(false),
                detent(true),
                crowd::by_hand(ENTITIES, base),
            ],
        );
    }
    let detent = |parallel| skirmish::detent(ENTITIES, parallel);
    row("skirmish", vec![skirmish::by_hand(ENTITIES), detent(false), detent(true)]);
    row("dormant", vec![dormant::by_hand(ENTITIES), dormant::detent(ENTITIES)]);
}
