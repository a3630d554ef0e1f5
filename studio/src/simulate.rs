//! Trying a chart with no game. To the rest of Studio, a simulation is one more source.

mod machine;
mod playback;
mod run;
mod stand_ins;

use std::{
    collections::BTreeMap,
    mem,
    time::{Duration, Instant},
};

use detent_chart::{Answer, Checked, Files};
use detent_trace::studio::Order;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

pub use self::playback::Playback;
use self::{
    playback::To,
    run::{FRAME_MS, Run},
    stand_ins::Switches,
};
use crate::{
    hub::{Full, Hub},
    model::Kind,
};

/// The most time that one step, or one late [`tick`](Simulations::tick), lets pass.
const LONGEST_MS: u32 = 60_000;
/// How long a simulation outlasts its page, which may be reloading.
const KEPT: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "do", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Control {
    Start,
    /// Starts with the run of the finding that has this message.
    Show {
        finding: String,
    },
    Play {
        to: To,
    },
    Restart,
    Guard {
        name: String,
        is_on: bool,
    },
    Number {
        name: String,
        value: u32,
    },
    /// Pauses, and lets this time pass.
    Advance {
        ms: u32,
    },
    Speed {
        speed: f64,
    },
}

/// What the page needs to show the controls.
#[derive(Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Simulation"))]
pub struct Panel {
    file: String,
    /// The id of its session.
    source: u32,
    #[serde(flatten)]
    switches: Switches,
    speed: f64,
    playback: Option<Playback>,
}

/// Each page has one at most.
pub struct Simulations {
    hub: Hub,
    /// By the id of its session.
    all: BTreeMap<u32, Simulation>,
}

struct Simulation {
    file: String,
    /// That of the open files when it was last given its chart.
    stamp: u64,
    /// The names and the texts of the files that it runs.
    texts: Vec<(String, Vec<u8>)>,
    run: Run,
    playback: Option<Playback>,
    orders: UnboundedReceiver<Order>,
    speed: f64,
    ticked_at: Instant,
    /// When its page last asked for it.
    shown_at: Instant,
    /// The time that has passed, and is less than a frame.
    remainder: Duration,
}

fn texts(files: &Files) -> Vec<(String, Vec<u8>)> {
    files.iter().map(|(name, bytes)| (name.into(), bytes.into())).collect()
}

impl Simulations {
    pub fn new(hub: Hub) -> Self {
        Self { hub, all: BTreeMap::new() }
    }

    /// A simulation ends unless this is called now and then.
    pub fn panel(&mut self, source: u32) -> Option<Panel> {
        let Simulation { file, run, playback, speed, shown_at, .. } = self.all.get_mut(&source)?;
        *shown_at = Instant::now();
        let (switches, playback) = (run.switches.clone(), playback.clone());
        Some(Panel { file: file.clone(), source, switches, speed: *speed, playback })
    }

    /// Starts a chart, paused, and gives the id of its session. It fails if there are too many.
    /// A `playback` must be of a run that was found in `checked`.
    pub fn start(
        &mut self,
        files: &Files,
        checked: Checked,
        mut playback: Option<Playback>,
    ) -> Result<u32, Full> {
        let file = files.path();
        let name = format!("Simulation of {file}");
        let source = self.hub.lock().open(Kind::Simulation, name.clone())?;
        let (sender, orders) = unbounded_channel();
        self.hub.change(source, |it| it.control.orders = Some(sender));

        let mut switches = Switches::default();
        let table = switches.table(file, checked);
        let mut run = Run::new(name, table, switches);
        match &mut playback {
            Some(playback) => playback.play(&mut run, To::First),
            None => run.restart(),
        }
        let mut simulation = Simulation {
            file: file.into(),
            stamp: 0,
            texts: texts(files),
            run,
            playback,
            orders,
            speed: 1.0,
            ticked_at: Instant::now(),
            shown_at: Instant::now(),
            remainder: Duration::ZERO,
        };
        simulation.report(&self.hub, source);
        self.all.insert(source, simulation);
        Ok(source)
    }

    pub fn stop(&mut self, source: u32) {
        if self.all.remove(&source).is_some() {
            self.hub.lock().remove(source);
        }
    }

    /// The chart that it runs, if `stamp` is another than in the last call.
    pub fn file_if_behind(&mut self, source: u32, stamp: u64) -> Option<String> {
        let simulation = self.all.get_mut(&source)?;
        (mem::replace(&mut simulation.stamp, stamp) != stamp).then(|| simulation.file.clone())
    }

    /// Goes on with an edited chart, or as a game does with the old one, if the new is broken.
    pub fn reload(&mut self, source: u32, files: &Files) {
        if let Some(it) = self.all.get_mut(&source).filter(|it| it.texts != texts(files))
            && let Ok(checked) = files.check()
        {
            let table = it.run.switches.table(files.path(), checked);
            (it.texts, it.playback) = (texts(files), None);
            it.run.reload(table);
            it.report(&self.hub, source);
        }
    }

    pub fn control(&mut self, source: u32, control: Control) {
        let Some(simulation) = self.all.get_mut(&source) else { return };
        simulation.obey_orders();
        let Simulation { run, playback, speed, .. } = simulation;
        match control {
            Control::Start | Control::Show { .. } | Control::Restart => {
                *playback = None;
                run.restart();
            }
            Control::Play { to } => playback.iter_mut().for_each(|it| it.play(run, to)),
            Control::Guard { name, is_on } => run.switches.set(Answer::Guard(name, is_on)),
            Control::Number { name, value } => run.switches.set(Answer::Number(name, value)),
            Control::Advance { ms } => {
                run.is_paused = true;
                run.advance(ms.min(LONGEST_MS).div_ceil(FRAME_MS));
            }
            Control::Speed { speed: new } => *speed = new.clamp(0.01, 100.0),
        }
        simulation.report(&self.hub, source);
    }

    /// Carries out the pages' orders, and lets real time pass. It is to be called often.
    pub fn tick(&mut self) {
        for (source, _) in self.all.extract_if(.., |_, it| it.shown_at.elapsed() > KEPT) {
            self.hub.lock().remove(source);
        }
        // Nobody would see it, and it would push its own history out.
        let is_unattended = self.hub.lock().is_unattended();
        for (&source, simulation) in &mut self.all {
            let has_obeyed = simulation.obey_orders();
            let passed = mem::replace(&mut simulation.ticked_at, Instant::now()).elapsed();
            let is_running = !simulation.run.is_paused && !is_unattended;
            if is_running {
                simulation.advance(passed);
            }
            if is_running || has_obeyed {
                simulation.report(&self.hub, source);
            }
        }
    }
}

impl Simulation {
    fn advance(&mut self, passed: Duration) {
        let frame = Duration::from_millis(FRAME_MS.into());
        let longest = Duration::from_millis(LONGEST_MS.into());
        let due = (self.remainder + passed.mul_f64(self.speed)).min(longest);
        let frames = due.div_duration_f64(frame) as u32;
        self.remainder = due.saturating_sub(frame * frames);
        self.run.advance(frames);
    }

    /// Returns whether there were any.
    fn obey_orders(&mut self) -> bool {
        let orders = std::iter::from_fn(|| self.orders.try_recv().ok());
        orders.map(|order| self.run.obey(order)).count() > 0
    }

    /// Hands the trace to the session.
    fn report(&mut self, hub: &Hub, source: u32) {
        self.playback.iter_mut().for_each(|it| it.follow(&self.run));
        hub.change(source, |session| session.read(&self.run.take_trace()));
    }
}
