//! The panel that shows one guard's chart, clocks and recorder. It works for any chart.

use bevy::prelude::*;
use bevy_detent::{Recording, StateInfo, prelude::*};
use stealth::{
    Position,
    guard::{self, Guard, Mind},
};

use crate::{
    canvas::{self, Canvas},
    museum,
    palette::*,
};

const AREA: Rect = Rect {
    min: vec2(museum::AREA.max.x + 12.0, 8.0),
    max: vec2(canvas::SIZE.x - 8.0, canvas::SIZE.y - 8.0),
};
const LEFT: f32 = AREA.min.x + 10.0;
const RIGHT: f32 = AREA.max.x - 10.0;
const LINE: f32 = 15.0;

/// The route of the guard on show, which outlasts its entity when a save is loaded.
#[derive(Resource, Default)]
pub struct Selected(pub usize);

/// Selects the guard nearest to the pointer.
pub fn select(
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform)>,
    guards: Query<(&Position, &Mind)>,
    mut selected: ResMut<Selected>,
) {
    let (camera, place) = *camera;
    if let Some(cursor) = window.cursor_position()
        && let Ok(click) = camera.viewport_to_world_2d(place, cursor)
        && museum::AREA.contains(click)
        && let Some((_, mind)) =
            guards.iter().min_by_key(|(at, _)| museum::pixel(at.0).distance(click) as u32)
    {
        selected.0 = mind.route;
    }
}

pub fn draw(
    mut canvas: ResMut<Canvas>,
    selected: Res<Selected>,
    guards: Query<(&Mind, &StateMachine<Guard>)>,
) {
    let canvas = &mut *canvas;
    canvas.rect(AREA, PANEL);
    let Some((_, machine)) = guards.iter().find(|(mind, _)| mind.route == selected.0) else {
        return;
    };
    let mut panel = Panel { canvas, y: AREA.max.y - 4.0 };
    panel.heading(format!("Guard {}", selected.0 + 1), format!("edit assets/{}", guard::CHART));
    panel.chart(machine);
    panel.heading("Recorder".into(), "newest first".into());
    if let Some(recording) = machine.recording() {
        panel.recorder(recording);
    }
}

/// Writes from the top down.
struct Panel<'a> {
    canvas: &'a mut Canvas,
    y: f32,
}

impl Panel<'_> {
    /// Writes as much of `text` as fits between `left` and the edge, on the current line.
    fn write(&mut self, left: f32, size: f32, color: Color, text: impl ToString) {
        let room = ((RIGHT - left) / canvas::width(" ", size)) as usize;
        if self.y - LINE > AREA.min.y {
            let text: String = text.to_string().chars().take(room).collect();
            self.canvas.text(vec2(left, self.y - LINE / 2.0), size, color, text);
        }
    }

    fn heading(&mut self, title: String, hint: String) {
        self.y -= 8.0;
        self.write(LEFT, 16.0, TEXT, title);
        self.write(LEFT + 110.0, 12.0, FAINT, hint);
        self.y -= LINE + 8.0;
    }

    /// A row for each state, set in by its depth: its name, its clock and its rules.
    fn chart(&mut self, machine: &StateMachine<Guard>) {
        let rules = LEFT + 185.0;
        for rule in machine.any_rules() {
            self.write(LEFT + 8.0, 13.0, FAINT, "any state");
            self.write(rules, 11.0, FAINT, rule);
            self.y -= LINE + 3.0;
        }
        for state in machine.states() {
            self.y -= if state.parent().is_none() { 6.0 } else { 2.0 };
            let left = LEFT + 14.0 * state.depth() as f32;
            let height = LINE * state.rules().count().max(1) as f32 + 4.0;
            let row = Rect::new(left, self.y - height, RIGHT, self.y);
            let (fill, ink, small) = look(&state, mood(machine));
            self.canvas.rect(row, fill);
            if state.is_active() {
                self.canvas.frame(row.inflate(-1.0), 1.0, mood(machine));
            }

            self.y -= 2.0;
            let history = if state.history().is_some() { " (H)" } else { "" };
            self.write(left + 8.0, 13.0, ink, format!("{state}{history}"));
            let clock = machine.time_in_ms(state.name());
            let clock = clock.map(|ms| format!("{:5.1} s", ms as f32 / 1000.0));
            self.write(rules - 62.0, 12.0, ink, clock.unwrap_or_default());
            for rule in state.rules() {
                self.write(rules, 11.0, small, rule);
                self.y -= LINE;
            }
            self.y = row.min.y;
        }
        self.y -= 4.0;
    }

    /// Transitions are bright, and refusals faint.
    fn recorder(&mut self, recording: Recording) {
        for record in recording.iter().rev() {
            let color = if record.cause().is_some() { TEXT } else { FAINT };
            self.write(LEFT - 8.0, 10.0, color, record);
            self.y -= LINE - 1.0;
        }
    }
}

/// The colours of a state's row, its name and its rules.
fn look(state: &StateInfo, mood: Color) -> (Color, Color, Color) {
    match (state.is_active(), state.initial()) {
        (false, _) => (FLOOR.with_alpha(0.6), TEXT, FAINT),
        (true, Some(_)) => (PANEL.mix(&mood, 0.25), TEXT, TEXT),
        (true, None) => (PANEL.mix(&mood, 0.5), Color::WHITE, Color::WHITE),
    }
}
