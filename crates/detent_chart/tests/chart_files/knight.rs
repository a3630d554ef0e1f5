//! The machine type that the golden files of version 2 are written for.

use detent_chart::{Files, Registry, Word};
use detent_core::prelude::*;

pub const GOLDEN: [(&str, &str); 2] = [
    ("knight.fsm.ron", include_str!("../../../../tests/golden/chart-v2.fsm.ron")),
    ("knight.fsm.json", include_str!("../../../../tests/golden/chart-v2.fsm.json")),
];

/// What those include.
pub const PARTS: [(&str, &str); 2] = [
    ("chart-v2-patrol.fsm.ron", include_str!("../../../../tests/golden/chart-v2-patrol.fsm.ron")),
    ("chart-v2-patrol.fsm.json", include_str!("../../../../tests/golden/chart-v2-patrol.fsm.json")),
];

states! {
    pub enum Knight {
        Alive, Calm, Rest, Whistle, Patrol, Out, Back, Home, Fight, Jab, Cross, Spent, Flee, Legs,
        Voice, Quiet, Cry, Dead,
    }
}
events! { pub enum Input { Damage(u32), Light, Jump, Job } }

impl Fsm for Knight {
    type Data = Plain<Body>;
    type Event = Input;
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    pub health: f32,
    pub poisoned: bool,
    pub sees_foe: bool,
    pub boredom: u32,
    pub log: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Gait {
    Walk,
    Run,
}

impl Word for Gait {
    const WORDS: &[(&str, Self)] = &[("Walk", Self::Walk), ("Run", Self::Run)];
}

pub fn hurt(body: &mut Body, ctx: &mut Ctx<Knight>) {
    let damage =
        if let Some(&Input::Damage(damage)) = ctx.event() { damage } else { ctx.random(0..3) };
    body.health -= damage as f32 / 100.0;
}

/// An included state is noted without the name of the state that includes it.
pub fn note(body: &mut Body, ctx: &mut Ctx<Knight>) {
    body.log.push(format!("{} {:?}", ctx.state_name().replace("Patrol/", ""), ctx.cause()));
}

pub fn registry() -> Registry<Knight> {
    Registry::<Knight>::new()
        .callback("hurt", hurt)
        .callback("note", note)
        .callback_with("say", |body, _, (word, times): &(String, usize)| {
            body.log.push(word.repeat(*times));
        })
        .callback_with("gait", |body, _, gait: &Gait| body.log.push(format!("{gait:?}")))
        .guard("poisoned", |body, _| body.poisoned)
        .guard("sees_foe", |body, _| body.sees_foe)
        .guard_with("health_below", |body, _, limit: &f32| body.health < *limit)
        .delay("boredom", |body, _| body.boredom)
        .delay_with("seconds", |body, _, seconds: &f64| (seconds * 1000.0) as u32 + body.boredom)
}

/// A chart, with those of `parts` that it includes.
pub fn files(path: &str, chart: impl AsRef<[u8]>, parts: &[(&str, impl AsRef<[u8]>)]) -> Files {
    let mut files = Files::new(path, chart.as_ref());
    while let Some(wanted) = files.wanted() {
        let part = parts.iter().find(|(path, _)| *path == wanted);
        files.add(part.map(|(_, content)| content).ok_or("there is no such file"));
    }
    files
}

pub fn load(path: &str, text: &str) -> &'static Table<Knight> {
    registry().load_files(&files(path, text, &PARTS)).unwrap().leak()
}
