//! Reading a trace into a [`Session`].

use std::{collections::HashMap, mem, sync::Arc, time::Instant};

use detent_core::host::Pace;
use detent_trace::studio::{
    Board, Described, Frame, GAME, News, Note, Piece, Position, Received, STUDIO, Search, Splitter,
};

use super::{
    Chart, Crowd, Happening, History, Kind, MachineId, Session, Table, history::Entity,
    session::Hit,
};
use crate::limits::{DESCRIPTION_BYTES, FEEDS};

/// The records of a board that may wait for the rest of its description.
const WAITING: usize = 256;
/// The bytes that are read between two looks at the limits.
const STRIDE: usize = 16 << 10;
/// About what one frame of a description, and what one state or rule, takes in memory.
const PART_BYTES: usize = 160;

#[derive(Default)]
pub(super) struct Intake {
    pub(super) splitter: Splitter,
    pub(super) feeds: HashMap<u32, Feed>,
    description_bytes: usize,
    is_of_game: bool,
    /// How many it has read.
    pub(super) frames: u64,
    /// Whether it has met a limit, or a version that it cannot read.
    has_given_up: bool,
}

/// One source of the trace.
#[derive(Default)]
pub(super) struct Feed {
    pub(super) board: Board,
    /// Whether it has been heard since its last reset. What it sent before that is no damage.
    pub(super) has_been_heard: bool,
    /// For a game's table, its machine type and the events that need data.
    table: Option<(String, Vec<u8>)>,
    machine: Option<MachineId>,
    /// The memory of the description that is under way.
    description_bytes: usize,
    /// Whether that has been heard from its start.
    pub(super) has_whole_description: bool,
    pub(super) waiting: Vec<News>,
    /// What is added to its times. A board counts from 0 after each reset.
    pub(super) offset_ms: u64,
    /// The last time that it has told, with that added.
    pub(super) heard_ms: u64,
}

impl Session {
    /// Reads the next bytes. False if no more should be read.
    pub fn read(&mut self, bytes: &[u8]) -> bool {
        let mut splitter = mem::take(&mut self.intake.splitter);
        for stride in bytes.chunks(STRIDE) {
            splitter.read(stride, &mut |piece| self.take(piece));
            self.keep_within_limits();
        }
        self.intake.splitter = splitter;
        !self.intake.has_given_up
    }

    pub fn has_frames(&self) -> bool {
        self.intake.frames > 0
    }

    /// Makes do with the descriptions as they are, since their ends may have been lost.
    pub(super) fn settle(&mut self) {
        for (id, mut feed) in mem::take(&mut self.intake.feeds) {
            if feed.description_bytes > 0 && !feed.waiting.is_empty() {
                self.end_description(id, &mut feed);
            }
            self.intake.feeds.insert(id, feed);
        }
        self.keep_within_limits();
    }

    /// Reads the records that wait for a description, with none.
    pub fn stop_waiting(&mut self) {
        for (id, mut feed) in mem::take(&mut self.intake.feeds) {
            for received in feed.board.finish() {
                self.take_received(id, &mut feed, received, None);
            }
            self.intake.feeds.insert(id, feed);
        }
        self.settle();
    }

    /// No more will come.
    pub fn close(&mut self) {
        self.flush();
        self.stop_waiting();
        if self.kind == Kind::Board && self.is_open {
            self.disconnect();
        }
        self.is_open = false;
        self.is_paused = false;
        self.control.orders = None;
    }

    fn give_up(&mut self, problem: String) {
        (self.problem, self.intake.has_given_up) = (Some(problem), true);
    }

    pub(super) fn take(&mut self, piece: Piece<'_>) {
        match piece {
            _ if self.intake.has_given_up => {}
            Piece::Frame(frame) => self.take_frame(&frame),
            Piece::Noise(0) => {}
            Piece::Noise(len) => {
                self.damage.noise_bytes += len as u64;
                self.record(&vec![u8::MAX; len], false);
            }
            // A game writes no text, so this is what is left of a frame.
            Piece::Log(line) if self.intake.is_of_game => {
                self.damage.noise_bytes += line.len() as u64;
            }
            Piece::Log(line) => self.add_log(line),
        }
    }

    fn take_frame(&mut self, frame: &Frame<'_>) {
        let id = frame.source();
        self.intake.frames += 1;
        let mut note = frame.note();
        if let (STUDIO, Some(note)) = (id, &note) {
            return self.take_own_note(note);
        }
        let mut feed = self.intake.feeds.remove(&id).unwrap_or_default();
        let lacked_table = feed.board.lacks_table();
        let all = match self.intake.is_of_game {
            true => vec![feed.board.source.follow(frame)],
            false => feed.board.follow(frame),
        };
        if all.iter().any(|it| it.has_restarted) {
            self.arrival_ms(true);
        }
        let is_essential = match all.last() {
            Some(last) if self.intake.is_of_game || feed.board.is_old() => {
                is_essential(&last.news, note.as_ref())
            }
            _ => frame.describes() && (lacked_table || feed.board.lacks_table()),
        };
        self.record(frame.bytes, is_essential);
        let has_ended = matches!(note, Some(Note::Ended { .. }));
        for received in all {
            let note = note.take_if(|_| matches!(received.news, News::Note));
            self.take_received(id, &mut feed, received, note);
        }
        if !has_ended {
            self.intake.feeds.insert(id, feed);
        }
        if self.intake.feeds.len() > FEEDS || self.tables.len() > FEEDS {
            self.give_up(format!(
                "It has more than {FEEDS} tables or machines, so the rest was not read."
            ));
        } else if self.intake.description_bytes > DESCRIPTION_BYTES {
            let limit = DESCRIPTION_BYTES >> 20;
            self.give_up(format!(
                "Its tables take more than {limit} MiB, so the rest was not read."
            ));
        }
    }

    /// Takes what a frame has brought. A note is in the place of its news.
    fn take_received(&mut self, id: u32, feed: &mut Feed, received: Received, note: Option<Note>) {
        feed.has_whole_description |= feed.board.source.is_describing;
        if received.has_restarted && !self.intake.is_of_game {
            self.restart(feed, &received);
            // It is the time of the frame, and records from before that may follow.
            if let News::Clock(_) = received.news {
                return;
            }
        }
        if received.lost > 0 {
            if feed.has_been_heard || self.intake.is_of_game {
                self.damage.lost_frames += u64::from(received.lost);
            }
            self.lose_track(id, feed, Happening::Lost(received.lost));
        }
        feed.has_been_heard |= !matches!(received.news, News::Table(_) | News::Undescribed);
        match note {
            Some(note) => self.take_note(id, feed, note),
            None => self.take_news(id, feed, received.news),
        }
    }

    fn take_news(&mut self, id: u32, feed: &mut Feed, news: News) {
        match news {
            News::Describing => {
                feed.description_bytes += PART_BYTES;
                self.intake.description_bytes += PART_BYTES;
            }
            News::Described => match feed.board.source.like {
                Some(_) => self.follow(feed),
                None => self.end_description(id, feed),
            },
            News::Record { .. } | News::Entered { .. } if feed.board.source.is_describing => {
                feed.waiting.push(news);
                if feed.waiting.len() == WAITING {
                    self.end_description(id, feed);
                }
            }
            News::Record { time_ms, current, what, .. } => {
                // Without a description it is at least listed, with word of what to do.
                if feed.machine.is_none() && !self.intake.is_of_game {
                    self.note_time(feed, time_ms);
                    self.end_description(id, feed);
                }
                let time_ms = self.note_time(feed, time_ms);
                let serial = self.history(feed, |it| it.last().serial);
                self.history(feed, |it| it.record(time_ms, current, what));
                if serial != self.history(feed, |it| it.last().serial) {
                    self.count_alone(id, feed, Crowd::count_alone);
                }
            }
            News::Entered { time_ms, row } => {
                let time_ms = self.note_time(feed, time_ms);
                self.history(feed, |it| it.enter(time_ms, row));
                self.count_alone(id, feed, Crowd::place_alone);
            }
            News::Active { time_ms, states, is_news: true } => {
                let time_ms = self.note_time(feed, time_ms);
                let position = Position { speed: Pace::UNIT, active: states, ..Position::default() };
                self.history(feed, |it| it.see(time_ms, position));
                self.count_alone(id, feed, Crowd::place_alone);
            }
            News::Clock(time_ms) | News::Active { time_ms, .. } => _ = self.note_time(feed, time_ms),
            News::Table(words) => self.take_table(id, feed, Arc::unwrap_or_clone(words)),
            News::Undescribed => self.take_table(id, feed, Described::default()),
            News::Note | News::Unknown => self.damage.unknown_frames += 1,
            News::UnknownVersion(version) => self.give_up(format!(
                "It is in version {version} of the trace format, which this Studio cannot read. Update Studio."
            )),
            News::Skipped => {}
        }
    }

    fn take_note(&mut self, id: u32, feed: &mut Feed, note: Note) {
        self.intake.is_of_game = true;
        match note {
            Note::Game { name } if self.kind == Kind::Game => self.name = name,
            Note::Manifest { piece, is_last } if self.kind == Kind::Game => {
                self.manifests.add(&piece, is_last);
            }
            Note::Game { .. } | Note::Manifest { .. } => {}
            Note::Frame { time_ms, number, is_paused } => {
                self.note_time(feed, time_ms);
                (self.frame, self.is_paused) = (Some(number), is_paused);
            }
            Note::Table { type_name, events_with_data } => {
                feed.table = Some((type_name, events_with_data));
            }
            Note::Counts(counted, counts) => self.crowd(id, |it| it.add_counts(counted, counts)),
            Note::Listed(list, listed) => self.crowd(id, |it| it.add_listed(list, listed)),
            Note::Searched { text, found } => {
                self.crowd(id, |it| it.add_search(Search::new(&text), found));
            }
            Note::Waiting => self.control.is_awaited = true,
            Note::TooManyTables { type_name } => self.damage.has_too_many_tables = Some(type_name),
            Note::Census(census) => {
                // The end of its description may have been lost.
                if feed.description_bytes > 0 {
                    self.end_description(id, feed);
                }
                self.note_time(feed, census.time_ms);
                self.crowd(id, |it| it.end_census(census));
                self.find_owners();
            }
            Note::Machine { entity, name } => {
                let Some(table) = self.table_of(feed.board.source.like) else { return };
                let type_name = table.chart.type_name.clone();
                feed.machine = Some(MachineId { type_name, entity: Entity(entity) });
                self.follow(feed);
                self.history(feed, |it| it.name = name);
                self.find_owners();
            }
            Note::Position(position) => {
                let time_ms = self.note_time(feed, position.time_ms);
                self.history(feed, |it| it.see(time_ms, position));
            }
            Note::Ended { time_ms, is_gone } => {
                let time_ms = self.note_time(feed, time_ms);
                self.history(feed, |it| {
                    match is_gone {
                        true => it.clear(time_ms, Happening::Gone),
                        false => it.forget(time_ms, Happening::Unwatched),
                    }
                    it.is_followed = false;
                });
            }
            Note::Hit { time_ms, id: breakpoint } => {
                let time_ms = self.note_time(feed, time_ms);
                let serial = self.hit.as_ref().map_or(1, |last| last.serial + 1);
                self.history(feed, |it| it.add(time_ms, Happening::Breakpoint, None));
                let machine = feed.machine.clone();
                self.hit = machine.map(|machine| Hit { serial, machine, breakpoint, time_ms });
            }
        }
    }

    /// Goes on with a table that a board has described at once.
    fn take_table(&mut self, id: u32, feed: &mut Feed, words: Described) {
        let bytes = words.texts.values().map(|text| PART_BYTES + text.len()).sum::<usize>();
        feed.description_bytes += bytes;
        self.intake.description_bytes += bytes;
        feed.board.source.table = words;
        feed.has_whole_description = true;
        self.end_description(id, feed);
    }

    /// Makes a chart of what a source has described, and reads the records that have waited for it.
    fn end_description(&mut self, id: u32, feed: &mut Feed) {
        let (words, bytes) =
            (mem::take(&mut feed.board.source.table), mem::take(&mut feed.description_bytes));
        feed.board.source.is_describing = false;
        if self.intake.is_of_game && (id == GAME || feed.table.is_none()) {
            return feed.waiting.clear();
        }
        let is_alone = feed.table.is_none();
        let (type_name, with_data) =
            feed.table.clone().unwrap_or((format!("source {id}"), Vec::new()));
        let chart = Arc::new(Chart::new(words, type_name.clone(), &with_data));
        // The end of a board's description is no reason to give up the whole of it.
        let is_partial = is_alone && !mem::take(&mut feed.has_whole_description);
        if self.table_of(Some(id)).is_some_and(|known| is_partial || known.chart.is_like(&chart)) {
            self.intake.description_bytes -= bytes;
        } else {
            let parts = chart.states.len() + chart.rules.len();
            self.intake.description_bytes += PART_BYTES * parts + type_name.len();
            self.tables.push(Table { source: id, chart, crowd: Crowd::default(), is_alone });
            self.arm();
        }
        if is_alone {
            feed.machine = Some(MachineId { type_name, entity: Entity(id.into()) });
            self.follow_table(feed, id);
            let name = self.table_of(Some(id)).map(|table| table.chart.name.clone());
            self.history(feed, |it| it.name = name.unwrap_or_default());
        }
        for news in mem::take(&mut feed.waiting) {
            self.take_news(id, feed, news);
        }
    }

    /// Has the history of a game's machine go on with the table that it now runs.
    fn follow(&mut self, feed: &Feed) {
        feed.board.source.like.into_iter().for_each(|table| self.follow_table(feed, table));
    }

    fn follow_table(&mut self, feed: &Feed, table: u32) {
        let chart = self.table_of(Some(table)).map(|table| Arc::clone(&table.chart));
        let (Some(id), Some(chart)) = (&feed.machine, chart) else { return };
        let time_ms = feed.offset_ms + feed.board.source.told_ms();
        // A board's description may be older than the records before it.
        let time_ms = if self.intake.is_of_game { time_ms } else { time_ms.min(self.now_ms()) };
        let new = || History::new(Arc::clone(&chart), time_ms);
        self.machines.entry(id.clone()).or_insert_with(new).follow(time_ms, &chart);
    }

    fn table_of(&self, source: Option<u32>) -> Option<&Table> {
        self.tables.iter().rfind(|table| Some(table.source) == source)
    }

    fn crowd(&mut self, source: u32, change: impl FnOnce(&mut Crowd)) {
        if let Some(table) = self.tables.iter_mut().rfind(|table| table.source == source) {
            change(&mut table.crowd);
        }
    }

    pub(super) fn history<R>(
        &mut self,
        feed: &Feed,
        change: impl FnOnce(&mut History) -> R,
    ) -> Option<R> {
        self.machines.get_mut(feed.machine.as_ref()?).map(change)
    }

    pub(super) fn count_alone(
        &mut self,
        source: u32,
        feed: &Feed,
        count: fn(&mut Crowd, &super::Entry),
    ) {
        if !self.intake.is_of_game
            && let Some(history) = feed.machine.as_ref().and_then(|id| self.machines.get(id))
            && let Some(table) = self.tables.iter_mut().rfind(|table| table.source == source)
        {
            count(&mut table.crowd, history.last());
        }
    }

    /// The session's time for one that a source has told.
    fn note_time(&mut self, feed: &mut Feed, time_ms: impl Into<u64>) -> u64 {
        let time_ms = feed.offset_ms.saturating_add(time_ms.into());
        feed.heard_ms = time_ms;
        let (first, last) = self.times_ms.unwrap_or((time_ms, time_ms));
        if time_ms >= last {
            (self.times_ms, self.heard_at) = (Some((first, time_ms)), Instant::now());
        }
        time_ms
    }
}

/// Whether later frames cannot be understood without this one.
fn is_essential(news: &News, note: Option<&Note>) -> bool {
    use Note::{Ended, Game, Machine, Table};
    matches!(news, News::Describing | News::Described | News::Clock(_))
        || matches!(note, Some(Game { .. } | Table { .. } | Machine { .. } | Ended { .. }))
}
