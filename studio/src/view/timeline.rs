//! A stretch of the past, in no more pieces than a screen has room for.

use std::{collections::BTreeSet, sync::Arc};

use detent_core::ErrorKind;
use detent_trace::studio::What;
use serde::Serialize;

use super::{Focus, machine::sentence, reasons::event_of};
use crate::model::{Chart, Cursor, Entry, Happening, History, Session, Table};

/// Spans and marks that are closer than this part of the width are merged.
const PIECES: u64 = 400;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Timeline<'a> {
    /// All that is known, and the part that is shown.
    first_ms: u64,
    from_ms: u64,
    to_ms: u64,
    /// Where a step back and a step on lead.
    previous: Option<Cursor>,
    next: Option<Cursor>,
    lanes: Vec<Lane<'a>>,
    marks: Vec<Mark>,
    /// From when to when the trace has no data.
    gaps: Vec<(u64, u64)>,
    /// The time after which the lanes are only assumed.
    heard_ms: u64,
    /// For a crowd: from, to, and the transitions in a second.
    bars: Vec<(u64, u64, f32)>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Lane<'a> {
    label: String,
    spans: Vec<Span<'a>>,
    #[serde(skip)]
    key: LaneKey,
    /// The serial of the visit that the last span is of, while that goes on.
    #[serde(skip)]
    visit: Option<u64>,
}

/// Which of the leaves that can be active at once it leads to, and its level.
type LaneKey = (usize, usize);

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct Span<'a> {
    from_ms: u64,
    to_ms: u64,
    /// `None` for visits that are too short to tell apart.
    name: Option<&'a str>,
    row: u8,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Mark {
    at: Cursor,
    kind: MarkKind,
    text: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
enum MarkKind {
    Taken,
    Untaken,
    Held,
    Breakpoint,
    Notice,
    Log,
}

impl<'a> Timeline<'a> {
    fn empty(session: &Session, focus: &Focus, first_ms: u64) -> Self {
        let now_ms = session.now_ms();
        let span_ms = focus.span_ms.clamp(PIECES / 4, u32::MAX.into());
        let from_ms =
            focus.end_ms.unwrap_or(now_ms).min(now_ms).saturating_sub(span_ms).max(first_ms);
        let (lanes, marks, gaps, bars) = Default::default();
        Self {
            first_ms,
            from_ms,
            to_ms: from_ms + span_ms,
            previous: None,
            next: None,
            lanes,
            marks,
            gaps,
            heard_ms: session.heard_until_ms(),
            bars,
        }
    }

    fn piece_ms(&self) -> u64 {
        (self.to_ms - self.from_ms) / PIECES
    }

    pub fn of_machine(
        session: &Session,
        history: &'a History,
        chart: &Chart,
        focus: &Focus,
        at: Cursor,
    ) -> Self {
        let (entries, now_ms) = (&history.entries, session.now_ms());
        let mut timeline = Self::empty(session, focus, entries[0].time_ms);
        let place = history.place_of(at);
        let stops = |entries: std::collections::vec_deque::Iter<'a, Entry>| {
            entries.filter(|it| !it.is_routine())
        };
        // From a time after an entry, the first step back is to that entry.
        let is_on_it = |place: usize| at.serial.is_some() || entries[place].time_ms == at.time_ms;
        let before = place.map_or(0, |place| place + usize::from(!is_on_it(place)));
        timeline.previous = stops(entries.range(..before)).next_back().map(Entry::cursor);
        timeline.next =
            stops(entries.range(place.map_or(0, |it| it + 1)..)).next().map(Entry::cursor);

        let keys: BTreeSet<_> = lane_keys(chart).into_iter().collect();
        timeline.lanes = keys.into_iter().map(Lane::new).collect();

        let start =
            history.place_of(Cursor { time_ms: timeline.from_ms, serial: Some(0) }).unwrap_or(0);
        let (mut keys, mut keyed_chart) = (Vec::new(), 0);
        for place in start..entries.len() {
            let (entry, next) = (&entries[place], entries.get(place + 1));
            if entry.time_ms > timeline.to_ms {
                break;
            }
            if keyed_chart != entry.config.chart.id {
                (keys, keyed_chart) = (lane_keys(&entry.config.chart), entry.config.chart.id);
            }
            let is_same = place > start && Arc::ptr_eq(&entries[place - 1].config, &entry.config);
            timeline.add_spans(entry, next.map_or(now_ms, |next| next.time_ms), &keys, is_same);
            timeline.add_mark(entry, next);
        }
        timeline.add_log_marks(session);
        timeline
    }

    /// Adds the time from an entry until the next. Its configuration `is_same` if it is that of the last.
    fn add_spans(&mut self, entry: &'a Entry, until_ms: u64, keys: &[LaneKey], is_same: bool) {
        let (from_ms, to_ms) =
            (entry.time_ms.max(self.from_ms), until_ms.clamp(self.from_ms, self.to_ms));
        let piece_ms = self.piece_ms();
        match self.gaps.last_mut() {
            _ if entry.config.is_known || to_ms <= from_ms => {}
            Some((_, end)) if *end + piece_ms >= from_ms => *end = to_ms,
            _ => self.gaps.push((from_ms, to_ms)),
        }
        for lane in &mut self.lanes {
            if !is_same {
                let visit =
                    entry.config.visits.iter().find(|it| keys[usize::from(it.row)] == lane.key);
                let name = |row| Some(entry.config.chart.name_of(row));
                let goes_on = |row| lane.spans.last().is_some_and(|last| last.name == name(row));
                if let Some(new) =
                    visit.filter(|it| lane.visit != Some(it.serial) || !goes_on(it.row))
                {
                    lane.merge_short_spans(piece_ms);
                    lane.spans.push(Span { from_ms, to_ms, name: name(new.row), row: new.row });
                }
                lane.visit = visit.map(|visit| visit.serial);
            }
            if let Some(last) = lane.spans.last_mut().filter(|_| lane.visit.is_some()) {
                last.to_ms = to_ms.max(last.from_ms);
            }
        }
    }

    fn add_mark(&mut self, entry: &Entry, next: Option<&Entry>) {
        let event = |entry: &Entry| Some((entry.time_ms, event_of(entry.what()?)?));
        let kind = match entry.happening {
            Happening::Record(_, What::Held(_)) => MarkKind::Held,
            Happening::Record(_, What::Expired(_) | What::Refused(ErrorKind::NoRule, _)) => {
                MarkKind::Untaken
            }
            Happening::Record(_, What::Refused(..)) => MarkKind::Notice,
            Happening::Record(_, What::SaidNo(_, Some(_), _))
                if next.and_then(event) != event(entry) =>
            {
                MarkKind::Untaken
            }
            Happening::Record(_, What::Transition(.., Some(_)) | What::Stayed(_, Some(_))) => {
                MarkKind::Taken
            }
            Happening::Record(..) | Happening::Seen | Happening::FellSilent => return,
            Happening::Breakpoint => MarkKind::Breakpoint,
            _ => MarkKind::Notice,
        };
        let is_near = |mark: &&Mark| mark.at.time_ms + 2 * self.piece_ms() >= entry.time_ms;
        let is_hidden = self.marks.iter().rev().take_while(is_near).any(|mark| mark.kind == kind);
        if entry.time_ms >= self.from_ms && !is_hidden {
            self.marks.push(Mark { at: entry.cursor(), kind, text: sentence(entry) });
        }
    }

    fn add_log_marks(&mut self, Session { log, .. }: &Session) {
        let mut free_ms = self.from_ms;
        let start = log.partition_point(|line| line.time_ms < self.from_ms);
        for line in log.range(start..).take_while(|line| line.time_ms <= self.to_ms) {
            if line.time_ms >= free_ms {
                free_ms = line.time_ms + 2 * self.piece_ms() + 1;
                let at = Cursor { time_ms: line.time_ms, serial: None };
                self.marks.push(Mark { at, kind: MarkKind::Log, text: line.text.clone() });
            }
        }
    }

    pub fn of_crowd(session: &Session, table: &Table, focus: &Focus, at: Cursor) -> Self {
        let first_ms = session.times_ms.map_or(0, |(first, _)| first);
        let mut timeline = Self::empty(session, focus, first_ms);
        let tallies = &table.crowd.tallies;
        let times = || tallies.iter().map(|it| Cursor { time_ms: it.time_ms, serial: None });
        timeline.previous = times().rfind(|it| it.time_ms < at.time_ms);
        timeline.next = times().find(|it| it.time_ms > at.time_ms);

        let start = tallies.partition_point(|it| it.time_ms <= timeline.from_ms).saturating_sub(1);
        let mut before = tallies.get(start);
        for tally in &tallies[start..] {
            let Some(last) = before.filter(|last| last.time_ms < timeline.to_ms) else { break };
            let ms = tally.time_ms - last.time_ms;
            if ms > 2 * timeline.piece_ms() {
                let per_second =
                    tally.moves().saturating_sub(last.moves()) as f32 * 1000.0 / ms as f32;
                timeline.bars.push((last.time_ms, tally.time_ms, per_second));
                before = Some(tally);
            }
        }
        timeline
    }
}

impl Lane<'_> {
    fn new(key @ (region, level): LaneKey) -> Self {
        let label = match region {
            1.. => format!("Region {}, level {level}", region + 1),
            0 => format!("Level {level}"),
        };
        Self { label, spans: Vec::new(), key, visit: None }
    }

    /// Merges the last span into the one before, if neither could be seen by itself.
    fn merge_short_spans(&mut self, piece_ms: u64) {
        let is_short = |span: &Span<'_>| span.to_ms - span.from_ms <= piece_ms;
        if let [.., before, last] = &mut self.spans[..]
            && is_short(last)
            && (is_short(before) || before.name.is_none())
            && last.from_ms <= before.to_ms + piece_ms
        {
            (before.to_ms, before.name) = (last.to_ms, None);
            self.spans.pop();
        }
    }
}

/// By row. States that can be active at once have different lanes.
fn lane_keys(chart: &Chart) -> Vec<LaneKey> {
    /// Gives keys to the states in `parent`, and returns how many leaves they can have active.
    fn assign(
        chart: &Chart,
        parent: Option<u8>,
        (first, level): LaneKey,
        keys: &mut [LaneKey],
    ) -> usize {
        let is_parallel = parent.and_then(|row| chart.state(row)).is_some_and(|it| it.is_parallel);
        let mut width = 0;
        for row in chart.rows().filter(|&row| chart.parent(row) == parent) {
            let key = (if is_parallel { first + width } else { first }, level + 1);
            keys[usize::from(row)] = key;
            let own = assign(chart, Some(row), key, keys);
            width = if is_parallel { width + own } else { width.max(own) };
        }
        width.max(1)
    }
    let mut keys = vec![(0, 0); chart.states.len()];
    assign(chart, None, (0, 0), &mut keys);
    keys
}
