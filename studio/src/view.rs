//! All that a page shows, worked out from the sessions. `page/src/protocol.ts` has the same types.

mod crowd;
mod list;
mod machine;
mod reasons;
mod timeline;
mod words;

#[cfg(test)]
mod tests;

use std::{collections::VecDeque, time::Duration};

use serde::{Deserialize, Serialize};

use self::{crowd::CrowdView, list::Group, machine::MachineView, timeline::Timeline, words::count};
use crate::{
    hub::Sessions,
    limits::HISTORY_BYTES,
    model::{Chart, Cursor, Entity, Kind, MachineId, Session, Spot},
};

/// After this long with no frame, a game is said to be silent.
const SILENCE: Duration = Duration::from_secs(3);

/// What a page wants to show.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Focus {
    /// The page's own count, by which it knows a view of an earlier focus.
    pub serial: u64,
    pub source: Option<u32>,
    pub subject: Option<Subject>,
    /// `None` is now.
    pub at: Option<Cursor>,
    /// How much the timeline shows, and up to when. `None` is up to now.
    pub span_ms: u64,
    pub end_ms: Option<u64>,
    pub search: String,
}

#[derive(PartialEq, Deserialize)]
#[serde(tag = "of", rename_all = "camelCase")]
pub enum Subject {
    Machine(MachineId),
    Crowd {
        #[serde(rename = "type")]
        type_name: String,
        table: String,
    },
}

#[derive(Serialize)]
pub struct View<'a> {
    serial: u64,
    sources: Vec<Source<'a>>,
    shown: Option<Shown<'a>>,
}

#[derive(Serialize)]
struct Source<'a> {
    id: u32,
    kind: Kind,
    name: &'a str,
    status: Status,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Status {
    /// For a file, it is being read.
    Open,
    Paused,
    /// The game is attached, but has stopped sending, as under a debugger.
    Silent,
    Ended,
}

/// The source that has the focus.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Shown<'a> {
    id: u32,
    problem: Option<&'a str>,
    notices: Vec<String>,
    log: &'a VecDeque<String>,
    now_ms: u64,
    frame: Option<u64>,
    hit: Option<Hit<'a>>,
    groups: Vec<Group<'a>>,
    breakpoints: Vec<Breakpoint<'a>>,
    /// The id of the subject's chart.
    chart: Option<u32>,
    machine: Option<MachineView<'a>>,
    crowd: Option<CrowdView<'a>>,
    timeline: Option<Timeline<'a>>,
    #[serde(skip)]
    whole_chart: Option<&'a Chart>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Hit<'a> {
    serial: u64,
    machine: &'a MachineId,
    breakpoint: u32,
    /// Whether the game still stands where it was met.
    is_current: bool,
}

#[derive(Serialize)]
struct Breakpoint<'a> {
    id: u32,
    text: &'a str,
    table: &'a str,
    entity: Option<Entity>,
    /// Where it is in the chart that is shown.
    spot: Option<Spot>,
}

impl<'a> View<'a> {
    pub fn new(sessions: &'a Sessions, focus: &Focus) -> Self {
        let sources =
            sessions.all.iter().filter(|it| !it.name.is_empty()).map(Source::new).collect();
        let shown = focus.source.and_then(|id| sessions.get(id)).map(|it| Shown::new(it, focus));
        Self { serial: focus.serial, sources, shown }
    }

    pub fn chart(&self) -> Option<&'a Chart> {
        self.shown.as_ref()?.whole_chart
    }
}

impl<'a> Source<'a> {
    fn new(session: &'a Session) -> Self {
        let status = match session {
            Session { is_open: false, .. } => Status::Ended,
            Session { kind: Kind::Game, heard_at, .. } if heard_at.elapsed() > SILENCE => {
                Status::Silent
            }
            Session { kind: Kind::Game, is_paused: true, .. } => Status::Paused,
            _ => Status::Open,
        };
        Self { id: session.id, kind: session.kind, name: &session.name, status }
    }
}

impl<'a> Shown<'a> {
    fn new(session: &'a Session, focus: &Focus) -> Self {
        let now_ms = session.now_ms();
        let at = focus.at.unwrap_or(Cursor { time_ms: now_ms, serial: None });
        let (mut machine, mut crowd, mut timeline, mut chart) = (None, None, None, None);
        match &focus.subject {
            Some(Subject::Machine(id)) if let Some(history) = session.machines.get(id) => {
                let view = machine.insert(MachineView::new(history, at));
                chart = Some(view.chart);
                timeline = Some(Timeline::of_machine(history, view.chart, focus, now_ms, at));
            }
            Some(Subject::Crowd { type_name, table })
                if let Some(table) = session.table(type_name, table, at.time_ms) =>
            {
                crowd = Some(CrowdView::new(session, table, at.time_ms));
                chart = Some(&*table.chart);
                timeline = Some(Timeline::of_crowd(session, table, focus, at));
            }
            _ => {}
        }

        let breakpoints = session.control.breakpoints.iter().map(|it| Breakpoint {
            id: it.id,
            text: &it.text,
            table: words::file_name(&it.table),
            entity: it.entity,
            spot: chart.and_then(|chart| it.spot(chart)),
        });
        let hit = session.hit.as_ref().map(|hit| Hit {
            serial: hit.serial,
            machine: &hit.machine,
            breakpoint: hit.breakpoint,
            is_current: session.is_paused && hit.time_ms == now_ms,
        });
        Self {
            id: session.id,
            problem: session.problem.as_deref(),
            notices: notices(session),
            log: &session.log,
            now_ms,
            frame: session.frame,
            hit,
            groups: list::groups(session, focus, at),
            breakpoints: breakpoints.collect(),
            chart: chart.map(|chart| chart.id),
            machine,
            crowd,
            timeline,
            whole_chart: chart,
        }
    }
}

/// What the user should know of the bytes that a source has sent.
fn notices(session: &Session) -> Vec<String> {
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
            Kind::Board | Kind::File => "",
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
    notices
}
