//! One machine, at one moment.

use std::{collections::BTreeSet, sync::Arc};

use detent_core::Cause;
use detent_trace::studio::{NONE, What};
use serde::Serialize;

use super::{
    crowd::ASKED,
    reasons::{Moment, Reason},
    words::{capitalized, count},
};
use crate::model::{Chart, Cursor, Entry, Happening, History};

/// The lines of its past that are listed.
const LINES: usize = 50;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MachineView<'a> {
    name: &'a str,
    /// What is out of the ordinary, such as that it is gone.
    remark: Option<&'static str>,
    /// The rows of the active states, with their clocks.
    active: Vec<(u8, u32)>,
    /// The transitions and the rules that fired last, which are several if they did so at once.
    moves: Vec<Move>,
    /// The transitions that code has asked for, as far as they have been seen.
    asked: BTreeSet<(u8, u8)>,
    /// Why it is where it is, and why the other rules did not fire then.
    last: Option<Line>,
    rivals: Vec<Reason>,
    /// For each rule of the active states.
    reasons: Vec<Reason>,
    /// The events that have lately come in vain.
    untaken: Vec<Line>,
    /// Newest first.
    log: Vec<Line>,
    #[serde(skip)]
    pub chart: &'a Chart,
}

#[derive(Serialize)]
struct Move {
    serial: u64,
    from: Option<u8>,
    to: Option<u8>,
    rule: Option<u16>,
}

#[derive(Serialize)]
struct Line {
    at: Cursor,
    text: String,
}

impl Line {
    fn new(entry: &Entry) -> Self {
        Self { at: entry.cursor(), text: sentence(entry) }
    }
}

/// What an entry tells of.
pub fn sentence(entry: &Entry) -> String {
    match entry.happening {
        Happening::Record(current, what) => {
            let text = entry.pose.chart.words.sentence(current, what).to_string();
            let is_move =
                matches!(what, What::Transition(it, ..) if it.from != NONE && it.to != NONE);
            if is_move { text.replacen(" -> ", " → ", 1) } else { capitalized(&text) }
        }
        Happening::Seen => "Seen".into(),
        Happening::Reloaded => "Its chart changed".into(),
        Happening::Lost(frames) => format!("Lost {} of trace", count(frames.into(), "frame")),
        Happening::Restarted => "The board was reset".into(),
        Happening::Breakpoint => "Met a breakpoint".into(),
        Happening::Unwatched => "No longer watched".into(),
        Happening::Gone => "Despawned, or its machine was removed".into(),
    }
}

impl<'a> MachineView<'a> {
    pub fn new(history: &'a History, at: Cursor) -> Self {
        let place = history.place_of(at);
        let entry = &history.entries[place.unwrap_or(0)];
        let (pose, chart) = (&*entry.pose, &*entry.pose.chart);
        let mut view = Self {
            name: &history.name,
            remark: Some("It was not being watched yet."),
            active: Vec::new(),
            moves: Vec::new(),
            asked: BTreeSet::new(),
            last: None,
            rivals: Vec::new(),
            reasons: Vec::new(),
            untaken: Vec::new(),
            log: Vec::new(),
            chart,
        };
        let Some(place) = place else { return view };
        view.remark = match entry.happening {
            Happening::Gone => Some("It is gone: despawned, or its machine was removed."),
            Happening::Unwatched => Some("It was not being watched at this time."),
            _ if pose.visits.is_empty() => Some("It is not running."),
            _ if pose.is_finished() => Some("It has finished, so no rule is tried."),
            _ if pose.speed == 0 => Some("It is paused or disabled, so its clocks stand still."),
            _ => None,
        };
        view.active = pose.visits.iter().map(|it| (it.row, pose.clock(it, at.time_ms))).collect();

        let past = history.back_from(place);
        let of_chart = |it: &&Entry| Arc::ptr_eq(&it.pose.chart, &entry.pose.chart);
        let fired =
            past.clone().take_while(of_chart).filter_map(|it| Some((it.time_ms, Move::new(it)?)));
        let last_ms = fired.clone().next().map(|(time_ms, _)| time_ms);
        view.moves = fired.take_while(|it| Some(it.0) == last_ms).map(|it| it.1).take(32).collect();
        // Those after the moment too, so that scrubbing does not change the picture.
        let asked = history.entries.iter().filter(of_chart).filter_map(|it| match it.what()? {
            What::Transition(it, None, _) if it.cause != Cause::Reload => Some((it.from, it.to)),
            _ => None,
        });
        for (from, to) in asked {
            if view.asked.len() < ASKED && chart.state(from).and(chart.state(to)).is_some() {
                view.asked.insert((from, to));
            }
        }

        let moment = Moment { history, place, time_ms: at.time_ms };
        if let Some(back) = past.clone().position(Entry::is_transition) {
            view.last = Some(Line::new(&history.entries[place - back]));
            view.rivals = Moment { place: place - back, ..moment }.rivals();
        }
        view.reasons = moment.reasons();
        view.untaken = moment
            .untaken()
            .map(|(entry, text)| Line { at: entry.cursor(), text })
            .take(3)
            .collect();
        view.log =
            past.filter(|it| it.happening != Happening::Seen).take(LINES).map(Line::new).collect();
        view
    }
}

impl Move {
    fn new(entry: &Entry) -> Option<Self> {
        let row = |row| (row != NONE).then_some(row);
        let (from, to, rule) = match entry.what()? {
            What::Transition(change, rule, _) => (row(change.from), row(change.to), rule),
            What::Stayed(rule, _) => (None, None, Some(rule)),
            _ => return None,
        };
        Some(Self { serial: entry.serial, from, to, rule })
    }
}
