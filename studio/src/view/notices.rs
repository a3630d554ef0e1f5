//! What the user should know of the bytes that a source has sent, and of what is no longer kept.

use super::words::count;
use crate::{
    limits::{HISTORY_BYTES, LOG_LINES, TAPE_BYTES},
    model::{Kind, Session},
};

pub fn notices(session: &Session) -> Vec<String> {
    let damage = &session.damage;
    let mut notices = Vec::new();
    if !session.has_frames() {
        let is_garbled = session.kind == Kind::Board && damage.noise_bytes > 0;
        let text = "Bytes arrive, but no trace. Check that --baud is the board's speed.";
        return is_garbled.then(|| text.into()).into_iter().collect();
    }
    if damage.noise_bytes > 0 {
        notices.push(format!("Skipped {} of damaged data.", count(damage.noise_bytes, "byte")));
    }
    if damage.lost_frames > 0 {
        let why = match session.kind {
            Kind::Game => ", because the link was too slow",
            _ => "",
        };
        notices.push(format!("Lost {} of trace{why}.", count(damage.lost_frames, "frame")));
    }
    if damage.is_cut_short && session.kind == Kind::File {
        notices.push("The file is cut short. All before the cut is shown.".into());
    }
    if damage.unknown_frames > 0 {
        let frames = count(damage.unknown_frames, "frame");
        notices.push(format!("Skipped {frames} that only a newer Studio can read."));
    }
    if damage.has_dropped_history {
        let limit = HISTORY_BYTES >> 20;
        notices.push(format!("The oldest history was dropped, to stay within {limit} MiB."));
    }
    if damage.has_missed_reset {
        let text = "The board was reset while Studio was not listening. If its table has changed, reset it again.";
        notices.push(text.into());
    }
    if let Some(type_name) = &damage.has_too_many_tables {
        notices.push(format!(
            "{type_name} runs too many tables at once, so the machines of some are not shown."
        ));
    }
    if damage.has_dropped_log {
        notices.push(format!("Only the last {LOG_LINES} lines of the log are kept."));
    }
    if session.tape.has_dropped {
        notices.push(format!("Save recording now has only the last {} MiB.", TAPE_BYTES >> 20));
    }
    notices
}
