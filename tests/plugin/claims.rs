//! Claims, random play and coverage in the test rig.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy_detent::{Claims, RandomPlay, TestRig, prelude::*};
use bevy_ecs::prelude::*;

#[derive(Component, Default)]
struct Lock {
    is_jammed: bool,
    is_forced: bool,
    knocks: u32,
}

states! { enum Door { Shut, Opening, Open, Broken } }
events! { enum Use { Push, Knock(u32) } }

impl Fsm for Door {
    type Data = Ecs<&'static mut Lock>;
    type Event = Use;
}

table! {
    static DOOR: Table<Door> {
        Shut { update force; on Push => Opening; }
        Opening { tag Ajar; hold Knock for 50 ms; after 100 ms when !is_jammed => Open; }
        Open { tag Ajar; on Knock do count; after 400 ms => Shut; }
        Broken { requested; on Push => Shut; }
    }
}

fn is_jammed(lock: &Me<Door>, _: &Ctx<Door>) -> bool {
    lock.is_jammed
}

fn force(lock: &mut Me<Door>, ctx: &mut Ctx<Door>) {
    if lock.is_forced {
        ctx.request(Door::Open);
    }
}

fn count(lock: &mut Me<Door>, ctx: &mut Ctx<Door>) {
    if let Some(Use::Knock(times)) = ctx.event() {
        lock.knocks += times;
    }
}

fn jam(rig: &mut TestRig<Door>) {
    rig.entity_mut().get_mut::<Lock>().unwrap().is_jammed = true;
}

fn rig(claims: &Claims) -> TestRig<Door> {
    TestRig::new(&DOOR, Lock::default()).with_claims(claims)
}

fn panic_of<T>(work: impl FnOnce() -> T) -> String {
    let panic = catch_unwind(AssertUnwindSafe(work)).err().expect("it did not panic");
    panic.downcast().map_or_else(|it| it.downcast_ref::<&str>().unwrap().to_string(), |it| *it)
}

#[test]
fn a_never_claim_is_checked_after_each_call_and_frame() {
    let mut door = rig(&Claims::of(&DOOR).never("in(Open)"));
    door.send(Use::Push);
    door.advance_ms(99);
    let message = panic_of(|| _ = door.advance_ms(1000));
    assert!(message.starts_with("the claim `never in(Open)` is broken"), "{message}");
    assert_eq!(door.current(), Some(Door::Open));

    let mut door = rig(&Claims::of(&DOOR).never("in(Ajar)"));
    assert!(panic_of(|| door.send(Use::Push)).ends_with("Shut -> Opening: event Push"));
}

#[test]
fn a_leaves_claim_allows_for_late_frames_and_no_more() {
    let claims = Claims::of(&DOOR).leaves("Ajar", "500 ms");
    let mut door = rig(&claims).with_frame_ms(99);
    door.send(Use::Push);
    assert!(door.advance_frames(6).is_in("Ajar") && door.advance_frames(1).is_in(Door::Shut));

    jam(&mut door);
    door.send(Use::Push);
    door.advance_ms(500);
    assert!(panic_of(|| _ = door.advance_ms(1)).contains("`leaves Ajar within 500 ms` is broken"));

    let mut door = rig(&Claims::of(&DOOR).leaves("Opening", "3 ticks"));
    door.send(Use::Push);
    door.advance_frames(3);
    assert!(panic_of(|| _ = door.advance_frames(1)).contains("within 3 ticks` is broken"));
}

#[test]
fn with_claims_code_may_ask_only_for_requested_states() {
    let claims = Claims::of(&DOOR).can_reach("Shut");
    assert!(rig(&claims).request(Door::Broken).is_in(Door::Broken));
    assert!(rig(&Claims::of(&DOOR)).request(Door::Open).is_in(Door::Open));
    assert!(
        panic_of(|| _ = rig(&claims).request(Door::Open)).starts_with("code has asked for `Open`")
    );

    let mut door = rig(&claims);
    door.entity_mut().insert(Lock { is_forced: true, ..Lock::default() });
    assert!(panic_of(|| _ = door.advance_frames(1)).contains("mark the state `requested`"));
}

#[cfg(feature = "bevy_asset")]
#[test]
fn a_file_brings_its_claims_to_the_rig() {
    let text = b"(events: [Kick], claims: [(never: \"in(Open)\")], states: [(name: Shut, rules: [(on: Kick, to: Open)]), (name: Open)])";
    let table =
        bevy_detent::file::Registry::<Door>::new().load("door.fsm.ron", text).unwrap().table();
    let new_rig = || TestRig::new(StateMachine::new(table.clone()), Lock::default());
    let message = panic_of(|| RandomPlay::new(new_rig).run(|_| {}));
    assert!(
        message.contains("steps:\n\nrig.send_named(\"Kick\");\n\nthe claim `never in(Open)`"),
        "{message}"
    );
    assert!(panic_of(|| new_rig().with_claims(&Claims::of(&DOOR))).contains("about another table"));
}

#[test]
fn random_play_shrinks_a_failure_to_steps_that_paste_into_a_test() {
    let claims = Claims::of(&DOOR);
    let play = || RandomPlay::new(|| rig(&claims)).with_events([Use::Knock(3)]);
    let is_quiet =
        |rig: &mut TestRig<Door>| assert!(rig.get::<Lock>().unwrap().knocks < 3, "too loud");
    let message = panic_of(|| play().run(is_quiet));
    let steps = "rig.send(Use::Push);\nrig.advance_frame_of(100);\nrig.send(Use::Knock(3));";
    assert!(
        message
            .starts_with(&format!("random play fails after these steps:\n\n{steps}\n\ntoo loud")),
        "{message}"
    );
    assert_eq!(panic_of(|| play().run(is_quiet)), message);

    let claims = claims.leaves("Opening", "100 ms");
    RandomPlay::new(|| rig(&claims)).with_runs(8).run(|_| {});
    let message = panic_of(|| RandomPlay::new(|| rig(&claims)).with_change("jam", jam).run(|_| {}));
    assert!(message.contains("\njam(&mut rig);\n") && message.contains("is broken"), "{message}");
}

#[test]
fn coverage_names_what_was_never_reached() {
    let claims = Claims::of(&DOOR);
    let mut door = rig(&claims);
    door.send(Use::Push);
    door.send(Use::Knock(1));
    door.advance_ms(500);
    let mut coverage = door.coverage();
    let expected = "\
of `DOOR`, the tests missed 1 of the states and 3 of the rules
  never active: `Broken`
  never fired: `on Knock do count` in `Open`
  never fired: `after 400 ms => Shut` in `Open`
  never fired: `on Push => Shut` in `Broken`";
    assert_eq!((coverage.to_string().as_str(), coverage.is_complete()), (expected, false));

    coverage.merge(&RandomPlay::new(|| rig(&claims)).with_runs(16).run(|_| {}));
    assert_eq!(coverage.missed_rules(), ["`on Knock do count` in `Open`"]);
    let all =
        RandomPlay::new(|| rig(&claims)).with_events([Use::Knock(1)]).with_runs(16).run(|_| {});
    assert!(all.is_complete(), "{all}");
}
