//! One machine, at one moment.

use std::{collections::BTreeSet, sync::Arc};

use detent_core::Cause;
use detent_trace::studio::{NONE, What};
use serde::Serialize;

use super::{
    crowd::ASKED,
    reasons::{Moment, Reason, Refusal},
    words::{capitalized, clock, count},
};
use crate::model::{Chart, Cursor, Entry, Happening, History};

/// The lines of its past that are listed.
const LINES: usize = 50;
/// After this long with no frame, the panel says that a board's states are only assumed.
const SILENCE_MS: u64 = 3000;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct MachineView<'a> {
    name: &'a str,
    /// What is out of the ordinary, such as that it is gone.
    remark: Option<String>,
    /// Whether it is gone by now, whatever moment is shown.
    is_gone: bool,
    /// The rows of the active states, with their clocks if those are known.
    active: Vec<(u8, Option<u32>)>,
    /// The transitions and the rules that fired last, which are several if they did so at once.
    moves: Vec<Move>,
    /// The transitions that code has asked for, as far as they have been seen.
    asked: BTreeSet<(u8, u8)>,
    /// Why it is where it is, and why the other rules did not fire then.
    last: Option<Line>,
    rivals: Vec<Reason>,
    /// For each rule of the active states.
    reasons: Vec<Reason>,
    /// For each rule that has said no since it last fired, the last time that it did.
    refusals: Vec<Refusal>,
    /// The events that have lately come in vain.
    untaken: Vec<Line>,
    /// Newest first.
    log: Vec<Line>,
    #[serde(skip)]
    pub chart: &'a Chart,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Move {
    serial: u64,
    from: Option<u8>,
    to: Option<u8>,
    rule: Option<u16>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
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
            let text = entry.config.chart.words.sentence(current, what).to_string();
            let is_move =
                matches!(what, What::Transition(it, ..) if it.from != NONE && it.to != NONE);
            if is_move { text.replacen(" -> ", " → ", 1) } else { capitalized(&text) }
        }
        Happening::Seen | Happening::FellSilent => "Seen".into(),
        Happening::Disconnected => "Last heard before its port closed".into(),
        Happening::Reloaded => "Its chart changed".into(),
        Happening::Lost(frames) => format!("Lost {} of trace", count(frames.into(), "frame")),
        Happening::Restarted => "The board was reset".into(),
        Happening::Breakpoint => "Met a breakpoint".into(),
        Happening::Unwatched => "No longer watched".into(),
        Happening::Gone => "Despawned, or its machine was removed".into(),
    }
}

impl<'a> MachineView<'a> {
    pub fn new(history: &'a History, at: Cursor, heard_ms: u64) -> Self {
        let place = history.place_of(at);
        let entry = &history.entries[place.unwrap_or(0)];
        let (config, chart) = (&*entry.config, &*entry.config.chart);
        let mut view = Self {
            name: &history.name,
            remark: Some("It was not being watched yet.".into()),
            is_gone: history.is_gone(),
            active: Vec::new(),
            moves: Vec::new(),
            asked: BTreeSet::new(),
            last: None,
            rivals: Vec::new(),
            reasons: Vec::new(),
            refusals: Vec::new(),
            untaken: Vec::new(),
            log: Vec::new(),
            chart,
        };
        let Some(place) = place else { return view };
        let remark = match entry.happening {
            Happening::Gone => Some("It is gone: despawned, or its machine was removed."),
            Happening::Unwatched => Some("It was not being watched at this time."),
            _ if !config.is_known => Some("The trace has a gap here, so its state is not known."),
            _ if config.visits.is_empty() => Some("It is not running."),
            _ if config.is_finished() => Some("It has finished, so no rule is tried."),
            _ if config.speed == 0 => Some("It is paused or disabled, so its clocks stand still."),
            _ => None,
        };
        let is_assumed = at.time_ms > heard_ms + SILENCE_MS;
        let assumed = || {
            format!(
                "The board has sent no trace since {}, so this is only assumed.",
                clock(heard_ms)
            )
        };
        view.remark = remark.map(String::from).or_else(|| is_assumed.then(assumed));
        view.active =
            config.visits.iter().map(|it| (it.row, config.clock(it, at.time_ms))).collect();

        view.log = history
            .back_from(place)
            .filter(|it| !it.is_unlisted())
            .take(LINES)
            .map(Line::new)
            .collect();
        // What came before a gap does not say why it is where it is.
        let past = history.back_from(place).take_while(|it| it.config.is_known);
        let of_chart = |it: &&Entry| Arc::ptr_eq(&it.config.chart, &entry.config.chart);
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
        view.refusals = moment.refusals();
        view.untaken = moment
            .untaken()
            .map(|(entry, text)| Line { at: entry.cursor(), text })
            .take(3)
            .collect();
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
