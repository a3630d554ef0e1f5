//! The parts of a checkpoint that only some tables have. A table points at those that it uses, so that
//! the linker leaves the others out.

use super::bytes::{SavedEvent, Writer};
use crate::{
    Error, ErrorKind, Events,
    engine::{HeldEvent, View},
    save::{load::Loader, saved::Live},
    table::Chart,
};

pub(crate) struct Parts<E> {
    pub(super) counters: Option<Part>,
    pub(super) done: Option<Part>,
    pub(super) events: Option<HeldEvents<E>>,
}

#[derive(Clone, Copy)]
pub(super) struct Part {
    pub(super) write: fn(&mut Writer<'_>, &Live<'_>),
    pub(super) load: fn(&mut Loader<'_, '_>),
}

/// Each is given the data of the held events, by their place in the queue.
#[expect(clippy::type_complexity, reason = "they are the two functions below")]
pub(super) struct HeldEvents<E> {
    pub(super) write: fn(&mut Writer<'_>, &View<'_>, &[Option<E>]) -> Result<(), Error>,
    pub(super) load:
        fn(&mut Loader<'_, '_>, &SavedEvent<'_>, &mut [Option<E>]) -> Result<(), Error>,
}

impl<E: Events> Parts<E> {
    pub(crate) const fn of(chart: &Chart) -> Self {
        Self {
            counters: if chart.uses.timers {
                Some(Part { write: write_counters, load: |it| it.load_counters() })
            } else {
                None
            },
            done: if chart.uses.done {
                Some(Part { write: write_done, load: |it| it.load_done() })
            } else {
                None
            },
            events: if chart.uses.holds {
                Some(HeldEvents { write: write_events, load: load_event })
            } else {
                None
            },
        }
    }
}

fn write_counters(out: &mut Writer<'_>, live: &Live<'_>) {
    out.number(live.counters().count() as u64);
    live.counters().for_each(|counter| out.counter(&counter));
}

fn write_done(out: &mut Writer<'_>, live: &Live<'_>) {
    out.number(live.done().count() as u64);
    live.done().for_each(|name| out.text(name));
}

fn write_events<E: Events>(
    out: &mut Writer<'_>,
    view: &View<'_>,
    held: &[Option<E>],
) -> Result<(), Error> {
    out.number(view.held().count() as u64);
    for (at, event @ HeldEvent { kind, .. }) in view.held().enumerate() {
        out.event(view.chart.event_name(kind), &event);
        let event = held.get(at).and_then(Option::as_ref).filter(|_| E::has_data(kind));
        write_data(out, event).ok_or(view.chart.events.error(ErrorKind::UnwritableEvent, kind))?;
    }
    Ok(())
}

fn write_data<E: Events>(out: &mut Writer<'_>, event: Option<&E>) -> Option<()> {
    let write = |out: &mut dyn FnMut(u8)| {
        event.map_or(Some(()), |event| (E::codec()?.to_bytes)(event, out))
    };
    let (mut len, mut first) = (0, None);
    write(&mut |byte| {
        len += 1;
        first.get_or_insert(byte);
    })?;
    out.number(len);
    // It can be read back only if serde numbers the variants as the table does.
    write(&mut |byte| out.byte(byte)).filter(|()| first == event.map(E::kind))
}

fn load_event<E: Events>(
    loader: &mut Loader<'_, '_>,
    event: &SavedEvent<'_>,
    held: &mut [Option<E>],
) -> Result<(), Error> {
    let (chart, &SavedEvent { name, left, data }) = (loader.machine.chart, event);
    let Some(kind) = loader.event_kind(name)? else { return Ok(()) };
    if !loader.draft.cursor.is_running() {
        return Err(ErrorKind::Corrupt.into());
    }
    let at = loader.draft.queue(chart).push(HeldEvent { kind, left }.fitted_to(chart));
    let at = at.ok_or(chart.events.error(ErrorKind::QueueFull, kind))?;
    if E::has_data(kind) || !data.is_empty() {
        let event = E::codec().and_then(|codec| (codec.from_bytes)(kind, data));
        let place = held.get_mut(at).ok_or(ErrorKind::NeedsQueue)?;
        *place = Some(event.ok_or(chart.events.error(ErrorKind::UnreadableData, kind))?);
    }
    Ok(())
}
