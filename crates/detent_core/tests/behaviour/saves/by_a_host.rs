//! The ways to load that only a host such as the plugin has: a fallback state, and a reload.

use detent_core::{
    Save, StateDef,
    host::{Cure, OnLoss, Pace},
};
use serde_json::{Value, json};

use super::edited;
use crate::{
    hosted::{FORGET, Hosted, REFUSE},
    support::*,
};

impl Hosted<State> {
    fn load(save: &Save, missing: OnLoss) -> Self {
        let mut machine = Self::new(&NESTED);
        machine.put_save(save, missing).unwrap();
        machine
    }

    /// The calls that finish a reload.
    fn entered(&mut self) -> String {
        let mut log = Log::default();
        log.on("enter B1", |log, ctx| log.note(ctx.cause().unwrap()));
        log.on("enter A1", |log, ctx| log.note(ctx.cause().unwrap()));
        self.finish_reload(&mut log);
        log.take()
    }
}

fn load(fields: Value, missing: OnLoss) -> Hosted<State> {
    Hosted::load(&edited(fields).unwrap(), missing)
}

fn starting_in(state: &str) -> Save {
    let mut save = Save::unstarted("NESTED");
    save.starts_in = Some(state.into());
    save
}

fn active(names: &[&str]) -> Value {
    names.iter().map(|name| json!({ "state": name, "time_ms": 50 })).collect()
}

#[test]
fn pause_and_speed_are_kept() {
    let save = edited(json!({ "paused": true, "speed_thousandths": 250, "fraction": 999 * 64 }));
    let save = save.unwrap();
    let hosted = Hosted::load(&save, REFUSE);
    assert_eq!(hosted.pace, Pace { paused: true, speed: 250, fraction: 999 * 64, ..Pace::NORMAL });
    assert_eq!(hosted.save(), save);
}

#[test]
fn a_save_from_before_the_start_says_where_to_start() {
    let start = |save: &Save| Hosted::load(save, REFUSE).save().starts_in;
    assert_eq!(start(&Save::unstarted("NESTED")), Some("A".into()));
    assert_eq!(start(&starting_in("B2")), Some("B2".into()));
    assert_eq!(start(&Machine::new(&NESTED).save()), None);
}

#[test]
fn a_state_with_an_empty_name_can_be_the_one_to_start_in() {
    let table = Table::builder("NESTED").state(StateDef::new(A)).state(StateDef::new(""));
    let mut machine = Hosted::<State>::new(table.build().unwrap());
    machine.put_save(&starting_in(""), REFUSE).unwrap();
    assert_eq!(machine.view().name(machine.cursor.start()), Some(""));
}

#[test]
fn a_fallback_stands_in_for_a_state_that_is_gone() {
    let fallback: OnLoss = &|_| Cure::Use("B1");
    let hosted = load(json!({ "deferred": "Gone", "stack": ["Gone"] }), fallback);
    assert_eq!(hosted.save(), edited(json!({ "deferred": "B1", "stack": ["B1"] })).unwrap());

    let hosted = load(
        json!({ "active": active(&["B", "Gone"]), "deferred": null, "overflows": 0 }),
        fallback,
    );
    assert_eq!(hosted.save(), starting_in("B1"));
}

#[test]
fn a_reload_keeps_a_state_that_survives_and_calls_nothing() {
    let mut hosted = load(json!({}), FORGET);
    assert_eq!((&*hosted.entered(), hosted.save()), ("", busy().0.save()));
}

#[test]
fn a_reload_enters_the_initial_state_of_the_nearest_surviving_ancestor() {
    let mut hosted = load(json!({ "active": active(&["A", "B", "Lost", "Gone"]) }), FORGET);
    assert_eq!(hosted.entered(), "enter B1, reload");
    assert_eq!(clocks(&hosted), "B 50 > B1 0");
}

#[test]
fn a_reload_with_no_surviving_ancestor_enters_the_tables_initial_state() {
    let mut hosted = load(json!({ "active": active(&["Gone"]) }), FORGET);
    assert_eq!(hosted.entered(), "enter A, enter A1, reload");

    let hosted = Hosted::load(&starting_in("Gone"), FORGET);
    assert_eq!(hosted.save(), starting_in("A"));
}

#[test]
fn a_reload_forgets_what_is_gone_and_keeps_the_top_of_the_stack() {
    let fields = json!({ "deferred": "Gone", "stack": ["A1", "Gone", "X", "C"] });
    let kept = edited(json!({ "deferred": null, "stack": ["X", "C"] })).unwrap();
    assert_eq!(load(fields, FORGET).save(), kept);
}
