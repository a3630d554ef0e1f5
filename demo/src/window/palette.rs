//! The colours.

use bevy::prelude::*;
use bevy_detent::prelude::*;
use stealth::guard::Guard;

pub const NIGHT: Color = Color::srgb_u8(14, 17, 26);
pub const PANEL: Color = Color::srgb_u8(22, 27, 40);
pub const FLOOR: Color = Color::srgb_u8(37, 45, 63);
pub const SHADOW: Color = Color::srgb_u8(12, 13, 24);
pub const WALL: Color = Color::srgb_u8(88, 102, 134);
pub const TEXT: Color = Color::srgb_u8(230, 235, 245);
pub const FAINT: Color = Color::srgb_u8(142, 154, 180);
pub const THIEF: Color = Color::srgb_u8(96, 240, 160);
pub const GEM: Color = Color::srgb_u8(240, 130, 255);
pub const CALM: Color = Color::srgb_u8(130, 190, 255);
pub const WARY: Color = Color::srgb_u8(255, 205, 80);
pub const ALERT: Color = Color::srgb_u8(255, 95, 90);

/// A guard's colour tells its outermost state.
pub fn mood(guard: &StateMachine<Guard>) -> Color {
    [(Guard::Patrol, CALM), (Guard::Wary, WARY), (Guard::Alert, ALERT)]
        .into_iter()
        .find_map(|(state, color)| guard.is_in(state).then_some(color))
        .unwrap_or(TEXT)
}
