//! Draws the level and everyone in it.

use bevy::prelude::*;
use bevy_detent::prelude::*;
use stealth::{
    Position,
    crowd::{Mouse, Whiskers},
    guard::{self, Guard, Mind},
    level,
    noise::{self, Noise, Pebble},
    thief::{Gem, Thief},
};

use crate::{
    canvas::{self, Canvas},
    inspector::Selected,
    palette::*,
};

/// Pixels in a tile.
pub const TILE: f32 = 28.0;
/// Where the level is in the window.
pub const AREA: Rect = Rect {
    min: vec2(12.0, 56.0),
    max: vec2(12.0 + TILE * level::SIZE.x as f32, 56.0 + TILE * level::SIZE.y as f32),
};
const BODY: f32 = level::RADIUS * TILE;

pub fn pixel(point: Vec2) -> Vec2 {
    AREA.min + point * TILE
}

pub fn draw(
    mut canvas: ResMut<Canvas>,
    time: Res<Time>,
    selected: Res<Selected>,
    guards: Query<(&Position, &Mind, &StateMachine<Guard>)>,
    thief: Query<(&Position, &Thief)>,
    gems: Query<&Position, With<Gem>>,
    pebbles: Query<&Position, With<Pebble>>,
    noises: Query<(&Position, &Noise)>,
    mice: Query<(&Whiskers, &StateMachine<Mouse>)>,
) {
    let canvas = &mut *canvas;
    let pulse = (time.elapsed_secs() * 4.0).sin();

    canvas.rect(AREA, FLOOR);
    for (at, mind, machine) in &guards {
        cone(canvas, at.0, mind.facing, machine);
    }
    // Shadows go over the cones, since guards cannot see far into them.
    for (mark, color) in [(b'~', SHADOW), (b'#', WALL)] {
        for middle in level::marked(mark) {
            canvas.rect(Rect::from_center_size(pixel(middle), Vec2::splat(TILE)), color);
        }
    }

    let exit = pixel(level::place(b'E'));
    let glow = if gems.is_empty() { 0.6 + 0.3 * pulse } else { 0.08 };
    canvas.rect(Rect::from_center_size(exit, Vec2::splat(TILE)), THIEF.with_alpha(glow));
    canvas.centered(exit, 10.0, TEXT, "EXIT");

    for (mouse, machine) in &mice {
        let color = if machine.is_in(Mouse::Flee) { WARY } else { FAINT };
        let (at, ahead) = (pixel(mouse.at), mouse.heading * 3.0);
        let side = ahead.perp() * 0.6;
        canvas.fan(at + ahead, &[at - ahead + side, at - ahead - side], color);
    }
    for gem in &gems {
        canvas.disc(pixel(gem.0), 12.0 + pulse, GEM.with_alpha(0.08));
        canvas.diamond(pixel(gem.0), 9.0, GEM);
    }
    for (at, noise) in &noises {
        let left = 1.0 - noise.age / noise::FADE;
        let radius = noise.radius * TILE * (1.0 - left.powi(3));
        canvas.ring(pixel(at.0), radius, TEXT.with_alpha(0.35 * left));
    }
    for (at, mind, machine) in &guards {
        guard(canvas, pixel(at.0), mind.facing, machine);
        if mind.route == selected.0 {
            canvas.ring(pixel(at.0), BODY + 4.0, TEXT);
        }
    }
    for (at, thief) in &thief {
        self::thief(canvas, at.0, thief);
    }
    for pebble in &pebbles {
        canvas.disc(pixel(pebble.0), 3.5, TEXT);
    }
    // Cuts off the rings of noises.
    canvas.frame(AREA, 10.0 * TILE, NIGHT);
}

fn cone(canvas: &mut Canvas, at: Vec2, facing: f32, machine: &StateMachine<Guard>) {
    let range = guard::sight(machine);
    let rim: [_; 65] = std::array::from_fn(|i| {
        let direction = Vec2::from_angle(facing + guard::HALF_CONE * (i as f32 / 32.0 - 1.0));
        pixel(at + direction * level::ray(at, direction, range))
    });
    canvas.fan(pixel(at), &rim, mood(machine).with_alpha(0.16));
}

fn guard(canvas: &mut Canvas, at: Vec2, facing: f32, machine: &StateMachine<Guard>) {
    let color = mood(machine);
    if machine.is_in(Guard::Attack) {
        canvas.disc(at, guard::REACH * TILE, ALERT.with_alpha(0.35));
    }
    person(canvas, at, Vec2::from_angle(facing), color);
    let (state, above) = (machine.current_name().unwrap_or("no chart"), at + Vec2::Y * 23.0);
    let plate = Rect::from_center_size(above, vec2(canvas::width(state, 13.0) + 8.0, 16.0));
    canvas.cover(plate, NIGHT.with_alpha(0.9));
    canvas.centered(above, 13.0, color, state);
}

fn thief(canvas: &mut Canvas, at: Vec2, thief: &Thief) {
    if thief.pebbles > 0 {
        canvas.ring(pixel(noise::landing(at, thief.facing)), 3.0, THIEF.with_alpha(0.3));
    }
    let hurt = thief.safe_until - thief.seconds;
    if hurt > 0.0 {
        canvas.frame(AREA.inflate(-TILE), TILE, ALERT.with_alpha(0.6 * hurt));
    }
    let color = if hurt > 0.0 && hurt % 0.2 < 0.1 { TEXT } else { THIEF };
    let alpha = if level::is_shadow(at) { 0.3 } else { 1.0 };
    person(canvas, pixel(at), thief.facing, color.with_alpha(alpha));
}

fn person(canvas: &mut Canvas, at: Vec2, facing: Vec2, color: Color) {
    canvas.disc(at, BODY, color);
    for side in [-3.2, 3.2] {
        canvas.disc(at + facing * 4.5 + facing.perp() * side, 1.9, NIGHT);
    }
}
