//! Following a source that may have been running for long, and may be reset or flashed unseen.
//!
//! Only a `Hello` says which table and which time a record belongs to. So records that do not follow
//! straight on from one are held until the next vouches for them.

use std::mem;

use detent_core::host::trace::{
    messages::{Greeting, Header, Message},
    wire::VERSION,
};

use crate::{
    frames::Frame,
    run::{Run, WAITING},
    source::{News, Received, Source},
};

/// One source of a trace of any version.
#[derive(Default)]
pub struct Board {
    /// It in version 1, with its table.
    pub source: Source,
    /// Whether it is known to write that version, or one that is not known at all.
    is_old: bool,
    /// A game is never reset.
    is_of_game: bool,
    /// The last time that it has told in version 1.
    old_ms: u64,
    /// It in version 2.
    run: Option<Run>,
    /// Whether no frame can be missing since that last said hello.
    is_in_step: bool,
    /// The frames that nothing vouches for.
    held: Vec<(Header, Vec<u8>)>,
}

/// What a reader has to gain from asking for a description.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Nothing: every source writes a version that does not answer.
    None,
    /// It knows all that it has heard of. If the line falls silent, that may no longer be so.
    Confirmation,
    /// It has heard no source, or lacks the table or the active states of one.
    Description,
}

impl Need {
    /// That of a reader who follows these sources.
    #[doc(hidden)]
    pub fn of<'a>(boards: impl Iterator<Item = &'a Board>) -> Self {
        let need = |board: &Board| match &board.run {
            _ if board.is_old => Self::None,
            Some(run) if board.is_in_step && run.is_known() => Self::Confirmation,
            _ => Self::Description,
        };
        boards.map(need).max().unwrap_or(Self::Description)
    }
}

impl Board {
    /// Reads the source's next frame, and gives all that can be told now.
    pub fn follow(&mut self, frame: &Frame<'_>) -> Vec<Received> {
        let message = frame.message_and_rest();
        let mut out = Vec::new();
        match message {
            Some((Message::Hello { version: VERSION, time_ms }, rest)) => {
                if let Ok(greeting) = postcard::from_bytes::<Greeting>(rest) {
                    self.greet(
                        &greeting,
                        u64::from(greeting.wraps) << 32 | u64::from(time_ms),
                        &mut out,
                    );
                }
            }
            _ if self.is_old || is_old(frame) => self.follow_old(frame, &mut out),
            _ => {
                // The hash vouches for pieces, whatever is missing before them.
                if let (Some(run), Some((Message::Piece { at }, bytes))) = (&mut self.run, message)
                {
                    run.take_piece(at, bytes, &mut out);
                }
                let run = self.run.as_mut().filter(|_| self.is_in_step);
                self.is_in_step =
                    run.is_some_and(|run| run.take(frame.header.sequence, message, &mut out));
                if !self.is_in_step
                    && !matches!(message, Some((Message::Piece { .. } | Message::Active { .. }, _)))
                {
                    self.hold(frame, &mut out);
                }
            }
        }
        out
    }

    /// Its line has been down, so the next frame may be of other firmware.
    pub fn disconnect(&mut self) {
        self.is_in_step = false;
    }

    /// Whether it is known to write version 1.
    pub fn is_old(&self) -> bool {
        self.is_old
    }

    /// Whether it has yet to hear all of a description in version 2.
    pub fn lacks_table(&self) -> bool {
        !self.run.as_ref().is_some_and(Run::is_described)
    }

    /// Gives all that waits, by number where no description has come.
    pub fn finish(&mut self) -> Vec<Received> {
        let mut out = Vec::new();
        self.release(&mut out);
        out
    }

    fn hold(&mut self, frame: &Frame<'_>, out: &mut Vec<Received>) {
        self.held.push((frame.header, frame.body.into()));
        if self.held.len() == WAITING {
            self.release(out);
        }
    }

    fn release(&mut self, out: &mut Vec<Received>) {
        if let Some(run) = &mut self.run {
            run.release(out);
        }
        if !self.held.is_empty() {
            out.push(News::Undescribed.into());
            let first = out.len();
            Self::read_held(mem::take(&mut self.held), &mut Source::default(), out);
            // Where its numbers began is not known.
            out[first].lost = 0;
            if let Some(run) = &mut self.run {
                run.note_undescribed();
            }
        }
    }

    fn read_held(held: Vec<(Header, Vec<u8>)>, source: &mut Source, out: &mut Vec<Received>) {
        out.extend(
            held.into_iter()
                .map(|(header, body)| source.follow(&Frame { header, body: &body, bytes: &[] })),
        );
    }

    fn greet(&mut self, greeting: &Greeting, time_ms: u64, out: &mut Vec<Received>) {
        let has_begun = mem::take(&mut self.is_old) || self.run.is_some();
        let same = self.run.take_if(|run| run.goes_on_with(greeting, time_ms));
        let epoch_ms = u64::from(greeting.record_epoch) << 24;
        // In one run, and within 24 bits of time, a gap leaves no doubt about what lies before it.
        let floor = same.as_ref().filter(|run| run.time_ms >= epoch_ms).map(|run| run.records);
        let most = greeting.records.wrapping_sub(same.as_ref().map_or(0, |run| run.records));
        let vouched = self.take_vouched(greeting, epoch_ms, (most, floor.is_some()), time_ms);

        let mut run = same.unwrap_or_else(|| {
            self.release(out);
            self.source = Source::default();
            if has_begun {
                let has_missed_boot = greeting.records > 0;
                out.push(Received {
                    has_restarted: true,
                    has_missed_boot,
                    ..News::Clock(time_ms).into()
                });
            }
            Run::new(greeting)
        });
        self.held.clear();
        for (number, news) in vouched.into_iter().rev() {
            run.take_record(number, news, out);
        }
        run.skip_to(greeting.records, News::Clock(time_ms), out);
        self.run = Some(run);
        self.is_in_step = true;
    }

    /// The newest held records that are certainly of a greeting's run, newest first and with their numbers.
    /// They are among its last `most`.
    fn take_vouched(
        &mut self,
        greeting: &Greeting,
        epoch_ms: u64,
        (most, allows_gaps): (u32, bool),
        mut next_ms: u64,
    ) -> Vec<(u32, News)> {
        let mut next = greeting.records;
        let mut vouched = Vec::new();
        while let Some((header, body)) = self.held.last() {
            let step = (greeting.table.wrapping_add(next) as u16).wrapping_sub(header.sequence);
            let number = next.wrapping_sub(step.into());
            let message = postcard::from_bytes(body).ok();
            let news =
                message.and_then(|it| News::of_record(it, epoch_ms)).unwrap_or(News::Unknown);
            let time_ms = news.time_ms().unwrap_or(next_ms);
            if !(step == 1 || (step > 1 && allows_gaps))
                || greeting.records.wrapping_sub(number) > most
                || time_ms > next_ms
            {
                break;
            }
            vouched.push((number, news));
            self.held.pop();
            next = number;
            next_ms = time_ms;
        }
        vouched
    }

    fn follow_old(&mut self, frame: &Frame<'_>, out: &mut Vec<Received>) {
        let was_new = self.run.is_some();
        if was_new {
            self.release(out);
            self.run = None;
        } else if !self.held.is_empty() {
            out.push(News::Undescribed.into());
            Self::read_held(mem::take(&mut self.held), &mut self.source, out);
        }
        let was_old = mem::replace(&mut self.is_old, true);
        self.is_of_game |= frame.is_note() || matches!(frame.message(), Some(Message::Like { .. }));
        let mut received = self.source.follow(frame);
        received.has_restarted |= was_new;

        let time_ms = received.news.time_ms();
        // Only a `Clock` can tell of so many dropped frames.
        let counts_anew =
            received.lost > u32::from(u16::MAX / 2) && !matches!(received.news, News::Clock(_));
        let is_earlier = time_ms.is_some_and(|it| it < self.old_ms);
        if was_old && !self.is_of_game && !received.has_restarted && (is_earlier || counts_anew) {
            // Its names may be other firmware's now, and so may its version.
            *self = Self::default();
            let news = News::Clock(time_ms.unwrap_or(0) % (1 << 24));
            out.push(Received { has_restarted: true, has_missed_boot: true, ..news.into() });
            return out.extend(self.follow(frame));
        }
        self.old_ms = time_ms.unwrap_or(if received.has_restarted { 0 } else { self.old_ms });
        out.push(received);
    }
}

/// Whether no chip writes such a frame in version 2.
fn is_old(frame: &Frame<'_>) -> bool {
    match frame.message() {
        None => frame.is_note(),
        Some(
            Message::Piece { .. }
            | Message::Active { .. }
            | Message::Moved { .. }
            | Message::Fired { .. }
            | Message::Stayed { .. }
            | Message::SaidNo { .. }
            | Message::Conflict { .. }
            | Message::Scored { .. }
            | Message::Held { .. }
            | Message::Expired { .. }
            | Message::Refused { .. }
            | Message::Entered { .. },
        ) => false,
        Some(_) => true,
    }
}
