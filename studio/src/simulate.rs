//! Trying a chart with no game. To the rest of Studio, a simulation is one more game.

mod run;
mod stand_ins;

use std::time::{Duration, Instant};

use detent_chart::Checked;
use detent_trace::studio::Order;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use self::{
    run::{FRAME_MS, Run},
    stand_ins::{StandIns, Switches},
};
use crate::{hub::Hub, model::Kind};

/// The most time that one step, or one late [`tick`](Simulator::tick), lets pass.
const LONGEST_MS: u32 = 60_000;

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Control {
    Start,
    Restart,
    Stop,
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
#[derive(Serialize)]
pub struct Panel {
    file: String,
    /// The id of its session.
    source: u32,
    #[serde(flatten)]
    switches: Switches,
    speed: f64,
}

/// It runs one chart at a time.
pub struct Simulator {
    hub: Hub,
    stand_ins: StandIns,
    active: Option<Active>,
}

struct Active {
    file: String,
    session: u32,
    run: Run,
    orders: UnboundedReceiver<Order>,
    speed: f64,
    ticked_at: Instant,
    /// The time that has passed, and is less than a frame.
    owed: Duration,
}

impl Simulator {
    pub fn new(hub: Hub) -> Self {
        Self { hub, stand_ins: StandIns::default(), active: None }
    }

    pub fn file(&self) -> Option<String> {
        Some(self.active.as_ref()?.file.clone())
    }

    pub fn panel(&self) -> Option<Panel> {
        let Active { file, session, run, speed, .. } = self.active.as_ref()?;
        Some(Panel {
            file: file.clone(),
            source: *session,
            switches: run.switches.clone(),
            speed: *speed,
        })
    }

    /// Starts a chart, paused, in place of any other. It fails if Studio has too many sources.
    pub fn start(&mut self, file: &str, checked: Checked) -> Result<(), String> {
        self.control(Control::Stop);
        let name = format!("Simulation of {file}");
        let session = self.hub.lock().open(Kind::Game, name.clone())?;
        let (sender, orders) = unbounded_channel();
        self.hub.change(session, |it| it.control.orders = Some(sender));

        let mut switches = Switches::default();
        let table = self.stand_ins.table(file, checked, &mut switches);
        self.active = Some(Active {
            file: file.into(),
            session,
            run: Run::new(name, table, switches),
            orders,
            speed: 1.0,
            ticked_at: Instant::now(),
            owed: Duration::ZERO,
        });
        self.report();
        Ok(())
    }

    /// Goes on with an edited chart.
    pub fn reload(&mut self, checked: Checked) {
        if let Some(Active { file, run, .. }) = &mut self.active {
            let table = self.stand_ins.table(file, checked, &mut run.switches);
            run.reload(table);
            self.report();
        }
    }

    pub fn control(&mut self, control: Control) {
        self.obey_orders();
        let Some(Active { run, session, speed, .. }) = &mut self.active else { return };
        match control {
            Control::Start | Control::Restart => run.restart(),
            Control::Stop => self.hub.lock().remove(*session),
            Control::Guard { name, is_on } => {
                _ = run.switches.guards.entry(name).and_modify(|it| *it = is_on);
            }
            Control::Number { name, value } => {
                _ = run.switches.numbers.entry(name).and_modify(|it| *it = value);
            }
            Control::Advance { ms } => {
                run.is_paused = true;
                run.advance(ms.min(LONGEST_MS).div_ceil(FRAME_MS));
            }
            Control::Speed { speed: new } => *speed = new.clamp(0.01, 100.0),
        }
        self.report();
    }

    /// Carries out the page's orders, and lets real time pass. It is to be called often.
    pub fn tick(&mut self) {
        let has_obeyed = self.obey_orders();
        let Some(Active { run, speed, ticked_at, owed, .. }) = &mut self.active else { return };
        let passed = std::mem::replace(ticked_at, Instant::now()).elapsed();
        // Nobody would see it, and it would push its own history out.
        let is_running = !run.is_paused && !self.hub.lock().is_unattended();
        if is_running {
            let frame = Duration::from_millis(FRAME_MS.into());
            *owed = (*owed + passed.mul_f64(*speed)).min(Duration::from_millis(LONGEST_MS.into()));
            let frames = owed.div_duration_f64(frame) as u32;
            *owed = owed.saturating_sub(frame * frames);
            run.advance(frames);
        }
        if is_running || has_obeyed {
            self.report();
        } else if let Some(Active { session, .. }) = self.active {
            // A game that says nothing is taken to hang. The page has nothing new to show.
            let mut sessions = self.hub.lock();
            let own = sessions.all.iter_mut().filter(|it| it.id == session);
            own.for_each(|it| it.heard_at = Instant::now());
        }
    }

    /// Returns whether there were any.
    fn obey_orders(&mut self) -> bool {
        let Some(Active { run, orders, .. }) = &mut self.active else { return false };
        std::iter::from_fn(|| orders.try_recv().ok()).map(|order| run.obey(order)).count() > 0
    }

    /// Hands the trace to the session. If that has been closed, the simulation ends.
    fn report(&mut self) {
        self.active.take_if(|Active { session, run, .. }| {
            self.hub.change(*session, |session| session.read(&run.take_trace())) != Some(true)
        });
    }
}
