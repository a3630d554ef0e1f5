//! The machine type that the golden chart files are written for.

use detent_chart::Registry;
use detent_core::prelude::*;

pub const RON: &str = include_str!("../../../../tests/golden/chart-v1.fsm.ron");
pub const JSON: &str = include_str!("../../../../tests/golden/chart-v1.fsm.json");

/// Both files, each with a path.
pub const GOLDEN: [(&str, &str); 2] = [("guard.fsm.ron", RON), ("guard.fsm.json", JSON)];

// The files add `Attaque éclair` and `Cutscene`.
states! { pub enum Guard { Calm, Walk, Rest, Alert, Chase, Stunned, Dead = 99 } }
events! { pub enum Input { Hit(u32), Noise, Killed } }

#[derive(Default)]
pub struct Body {
    pub distance: u32,
    pub calls: Vec<&'static str>,
}

impl Fsm for Guard {
    type Data = Plain<Body>;
    type Event = Input;
}

pub fn registry() -> Registry<Guard> {
    Registry::<Guard>::new()
        .callback("fall", |body, _| body.calls.push("fall"))
        .callback("walk", |body, _| body.calls.push("walk"))
        .callback("shout", |body, _| body.calls.push("shout"))
        .callback("sigh", |body, _| body.calls.push("sigh"))
        .guard("is_heavy", |_, ctx| matches!(ctx.event(), Some(Input::Hit(10..))))
        .guard("sees_player", |body, _| body.distance < 10)
        .guard("lost_player", |body, _| body.distance >= 10)
        .guard("in_reach", |body, _| body.distance < 2)
        .delay("rest_ms", |body, _| body.distance * 10)
}
