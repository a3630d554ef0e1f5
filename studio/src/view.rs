//! All that a page shows, worked out from the sessions.

mod crowd;
mod list;
mod log;
mod machine;
mod notices;
mod reasons;
mod timeline;
mod words;

#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use self::{
    crowd::CrowdView, list::List, log::Log, machine::MachineView, notices::notices,
    timeline::Timeline,
};
use crate::{
    hub::Sessions,
    limits::SESSIONS,
    model::{Chart, Cursor, Entity, Kind, MachineId, Session, Spot},
};

/// What a page wants to show.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Focus {
    /// The page's own count, by which it knows a view of an earlier focus.
    pub serial: u64,
    pub source: Option<u32>,
    pub subject: Option<Subject>,
    /// A machine to look for by name, as when its game has restarted.
    pub wanted: Option<Wanted>,
    /// `None` is now.
    pub at: Option<Cursor>,
    /// How much the timeline shows, and up to when. `None` is up to now.
    pub span_ms: u64,
    pub end_ms: Option<u64>,
    pub search: String,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Wanted {
    #[serde(rename = "type")]
    pub type_name: String,
    pub name: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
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
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct View<'a> {
    /// That of the focus which it answers.
    serial: u64,
    sources: Vec<Source<'a>>,
    /// How many sources there can be, once there are so many.
    limit: Option<usize>,
    /// The past run whose place the next game will take.
    next_evicted: Option<u32>,
    evicted: Option<Evicted>,
    shown: Option<Shown<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Evicted {
    id: u32,
    label: String,
    earlier: u32,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct Source<'a> {
    id: u32,
    kind: Kind,
    name: &'a str,
    /// No other source has it.
    label: String,
    status: Status,
    has_recording: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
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
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct Shown<'a> {
    source: Source<'a>,
    /// What all the rest is of, which the page may since have moved on from.
    subject: Option<Subject>,
    at: Option<Cursor>,
    /// The machine that is wanted, once it has been found.
    wanted: Option<MachineId>,
    problem: Option<&'a str>,
    notices: Vec<String>,
    log: Log<'a>,
    now_ms: u64,
    frame: Option<u64>,
    hit: Option<Hit<'a>>,
    #[serde(flatten)]
    list: List<'a>,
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
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct Hit<'a> {
    serial: u64,
    machine: &'a MachineId,
    name: &'a str,
    /// What its breakpoint waits for, unless that has been removed.
    text: Option<&'a str>,
    /// Whether the game still stands where it was met.
    is_current: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct Breakpoint<'a> {
    id: u32,
    text: &'a str,
    table: &'a str,
    /// The name of the one entity that it is for, or else its id.
    owner: Option<String>,
    entity: Option<Entity>,
    /// Why it cannot be met.
    trouble: Option<&'static str>,
    /// Where it is in the chart that is shown.
    spot: Option<Spot>,
}

impl<'a> View<'a> {
    pub fn new(sessions: &'a Sessions, focus: &Focus) -> Self {
        let is_listed = |it: &&Session| !it.name.is_empty() && it.kind != Kind::Simulation;
        let sources = sessions.all.iter().filter(is_listed).map(|it| Source::new(sessions, it));
        let shown = focus.source.and_then(|id| sessions.get(id));
        let evicted = sessions.evicted.as_ref();
        Self {
            serial: focus.serial,
            sources: sources.collect(),
            limit: sessions.is_full(Kind::Game).then_some(SESSIONS),
            next_evicted: sessions.next_evicted().map(|it| it.id),
            evicted: evicted.map(|it| Evicted {
                id: it.session.id,
                label: sessions.label(&it.session),
                earlier: it.earlier,
            }),
            shown: shown.map(|it| Shown::new(sessions, it, focus)),
        }
    }

    pub fn chart(&self) -> Option<&'a Chart> {
        self.shown.as_ref()?.whole_chart
    }
}

impl<'a> Source<'a> {
    fn new(sessions: &Sessions, session: &'a Session) -> Self {
        let status = match session {
            Session { is_open: false, .. } => Status::Ended,
            _ if session.is_silent() => Status::Silent,
            Session { kind: Kind::Game | Kind::Simulation, is_paused: true, .. } => Status::Paused,
            _ => Status::Open,
        };
        Self {
            id: session.id,
            kind: session.kind,
            name: &session.name,
            label: sessions.label(session),
            status,
            has_recording: !session.tape.is_empty(),
        }
    }
}

impl<'a> Shown<'a> {
    fn new(sessions: &Sessions, session: &'a Session, focus: &Focus) -> Self {
        let now_ms = session.now_ms();
        let at = focus.at.unwrap_or(Cursor { time_ms: now_ms, serial: None });
        let (mut machine, mut crowd, mut timeline, mut chart) = (None, None, None, None);
        match &focus.subject {
            Some(Subject::Machine(id)) if let Some(history) = session.machines.get(id) => {
                let heard_ms = session.heard_until_ms();
                let view = machine.insert(MachineView::new(history, at, heard_ms));
                chart = Some(view.chart);
                timeline = Some(Timeline::of_machine(session, history, view.chart, focus, at));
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

        let breakpoints = session.control.breakpoints.iter().map(|it| {
            let table = session.table(&it.type_name, &it.table, now_ms);
            let trouble = match (table.map(|table| it.spot(&table.chart)), it.entity()) {
                (None, _) => Some("No machine runs that chart."),
                (Some(None), _) => Some("That is no longer in the chart."),
                (_, None) => Some("That entity has not been seen in this run."),
                (_, Some(Some(entity))) if session.is_gone(&it.type_name, entity) => {
                    Some("That entity is gone.")
                }
                _ => None,
            };
            let entity = it.entity().flatten();
            let owner = it.owner.as_ref().map(|owner| match entity {
                Some(entity) if owner.name.is_empty() => entity.to_string(),
                _ if owner.name.is_empty() => "an entity of an earlier run".into(),
                _ => owner.name.clone(),
            });
            Breakpoint {
                id: it.id,
                text: &it.text,
                table: words::file_name(&it.table),
                owner,
                entity,
                trouble,
                spot: chart.and_then(|chart| it.spot(chart)).filter(|_| it.entity().is_some()),
            }
        });
        let hit = session.hit.as_ref().map(|hit| Hit {
            serial: hit.serial,
            machine: &hit.machine,
            name: session.machines.get(&hit.machine).map_or("", |history| &history.name),
            text: session
                .control
                .breakpoints
                .iter()
                .find(|it| it.id == hit.breakpoint)
                .map(|it| &*it.text),
            is_current: session.is_paused && hit.time_ms == now_ms,
        });
        Self {
            source: Source::new(sessions, session),
            subject: focus.subject.clone(),
            at: focus.at,
            wanted: focus.wanted.as_ref().and_then(|wanted| {
                let entity = session.named(&wanted.type_name, &wanted.name)?;
                Some(MachineId { type_name: wanted.type_name.clone(), entity })
            }),
            problem: session.problem.as_deref(),
            notices: notices(session),
            log: Log::new(session, focus.at),
            now_ms,
            frame: session.frame,
            hit,
            list: list::list(session, focus, at),
            breakpoints: breakpoints.collect(),
            chart: chart.map(|chart| chart.id),
            machine,
            crowd,
            timeline,
            whole_chart: chart,
        }
    }
}
