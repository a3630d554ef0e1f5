//! The score, the keys, and what the menu and the pause show.

use bevy::{asset::AssetLoadFailedEvent, prelude::*};
use bevy_detent::{Chart, prelude::*};
use stealth::{
    crowd::Mouse,
    guard::{self, Guard},
    level,
    screen::{Pause, Screen},
    thief::{self, Gem, Thief},
};

use crate::{
    canvas::{self, Canvas},
    museum::AREA,
    palette::*,
};

const KEYS: [&str; 2] = [
    "WASD or arrows: sneak    Shift: run    Space: throw a pebble    Click: inspect a guard",
    "P: pause    F5: save    F9: load    C: release 2,000 mice    F12: screenshot    Esc: menu",
];

const STORY: &[&str] = &[
    "Steal all five gems and get back to the exit.",
    "",
    "Keep out of the light. Dark tiles hide you.",
    "Running is heard, and so is taking a gem.",
    "A pebble lures guards, or stuns the one it hits.",
    "",
    "Enter: start",
];

/// A line of news, shown for a few seconds.
#[derive(Resource, Default)]
pub struct Notice {
    text: String,
    seconds_left: f32,
}

impl Notice {
    pub fn show(&mut self, text: impl Into<String>) {
        *self = Self { text: text.into(), seconds_left: 4.0 };
        info!("{}", self.text);
    }
}

pub fn report_reloads(
    mut changes: MessageReader<AssetEvent<Chart<Guard>>>,
    mut failures: MessageReader<AssetLoadFailedEvent<Chart<Guard>>>,
    mut notice: ResMut<Notice>,
) {
    if changes.read().filter(|change| matches!(change, AssetEvent::Modified { .. })).count() > 0 {
        notice.show(format!("Reloaded {}", guard::CHART));
    }
    if failures.read().count() > 0 {
        notice.show(format!("Refused {}: the terminal says why", guard::CHART));
    }
}

pub fn draw(
    mut canvas: ResMut<Canvas>,
    mut notice: ResMut<Notice>,
    time: Res<Time<Real>>,
    game: Single<(&StateMachine<Screen>, &StateMachine<Pause>)>,
    thief: Option<Single<&Thief>>,
    gems: Query<(), With<Gem>>,
    mice: Query<&StateMachine<Mouse>>,
) {
    let canvas = &mut *canvas;
    for (keys, y) in KEYS.into_iter().zip([38.0, 18.0]) {
        canvas.centered(vec2(AREA.center().x, y), 14.0, FAINT, keys);
    }
    if let Some(thief) = &thief {
        score(canvas, thief, gems.count());
    }
    if !mice.is_empty() {
        let census = format!("{} mice, {} fleeing", mice.count(), mice.count_in(Mouse::Flee));
        strip(canvas, AREA.min.y + 14.0, TEXT, &census);
    }
    notice.seconds_left -= time.delta_secs();
    if notice.seconds_left > 0.0 {
        strip(canvas, AREA.max.y - 14.0, WARY, &notice.text);
    }

    let (screen, pause) = *game;
    match (screen.current(), thief) {
        (Some(Screen::Menu), _) => banner(canvas, "FIVE GEMS", GEM, STORY),
        (Some(Screen::Lost), _) => {
            banner(canvas, "CAUGHT", ALERT, &["Enter: try again    F9: load"]);
        }
        (Some(Screen::Won), Some(thief)) => {
            let rank = match thief.alarms {
                0 => "A ghost: nobody raised the alarm.",
                1..=3 => "A burglar. Can you do it with no alarm?",
                _ => "A bull in a china shop.",
            };
            let time = format!("Out in {:.1} seconds.", thief.seconds);
            banner(canvas, "ESCAPED", THIEF, &[&time, rank, "", "Enter: play again"]);
        }
        _ if pause.is_in(Pause::Paused) => {
            // Small, so that the guards can still be inspected.
            strip(canvas, AREA.min.y + 14.0, WARY, "PAUSED    P: go on");
        }
        _ => {}
    }
}

fn score(canvas: &mut Canvas, thief: &Thief, gems_left: usize) {
    let at = |x| vec2(AREA.min.x + x, AREA.max.y + 24.0);
    let lit = |on: bool, color| if on { color } else { FLOOR };

    canvas.text(at(0.0), 16.0, FAINT, "Gems");
    for (index, _) in level::marked(b'*').enumerate() {
        let color = lit(index >= gems_left, GEM);
        canvas.diamond(at(140.0 - 20.0 * index as f32), 9.0, color);
    }
    canvas.text(at(185.0), 16.0, FAINT, "Lives");
    for index in 0..thief::HEARTS {
        canvas.disc(at(252.0 + 20.0 * f32::from(index)), 7.0, lit(index < thief.hearts, THIEF));
    }
    let Thief { pebbles, alarms, seconds, .. } = thief;
    let counts = format!("Pebbles {pebbles}    Alarms {alarms}    {seconds:.0} s");
    canvas.text(at(335.0), 16.0, FAINT, counts);
    if gems_left == 0 {
        canvas.text(at(715.0), 16.0, THIEF, "To the exit!");
    }
}

fn strip(canvas: &mut Canvas, y: f32, color: Color, text: &str) {
    let at = vec2(AREA.center().x, y);
    canvas.cover(Rect::from_center_size(at, vec2(canvas::width(text, 14.0) + 24.0, 22.0)), NIGHT);
    canvas.centered(at, 14.0, color, text);
}

fn banner(canvas: &mut Canvas, title: &str, color: Color, lines: &[&str]) {
    let height = 110.0 + 24.0 * lines.len() as f32;
    let area = Rect::from_center_size(AREA.center(), vec2(540.0, height));
    canvas.frame(area, 2.0, color);
    canvas.cover(area, NIGHT);
    let line = |down: f32| vec2(area.center().x, area.max.y - down);
    canvas.centered(line(46.0), 40.0, color, title);
    for (index, text) in lines.iter().enumerate() {
        canvas.centered(line(100.0 + 24.0 * index as f32), 16.0, TEXT, *text);
    }
}
