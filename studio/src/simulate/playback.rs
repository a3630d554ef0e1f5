//! A run that the checker has found, played step by step.

use std::sync::Arc;

use detent_chart::Step;
use serde::{Deserialize, Serialize};

use super::run::Run;

/// Which step to play up to.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "PlayTo"))]
#[serde(rename_all = "camelCase")]
pub enum To {
    First,
    Next,
    Last,
}

#[derive(Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Playback {
    /// What the run shows.
    finding: String,
    #[serde(skip)]
    steps: Arc<[Step]>,
    /// Each step in words.
    lines: Arc<Vec<String>>,
    played: usize,
    /// Whether the machine has since been made to do something else, so that the rest may not fit.
    has_strayed: bool,
    /// Those of the run when it was reset for the first step.
    #[serde(skip)]
    calls: u64,
}

impl Playback {
    pub fn new(finding: String, steps: &[Step]) -> Self {
        let lines = Arc::new(steps.iter().map(ToString::to_string).collect());
        Self { finding, steps: steps.into(), lines, played: 0, has_strayed: false, calls: 0 }
    }

    /// Takes note of what else has been done to the machine.
    pub fn follow(&mut self, run: &Run) {
        self.has_strayed = run.calls != self.calls;
    }

    /// Pauses, and plays up to that step or to a breakpoint.
    pub fn play(&mut self, run: &mut Run, to: To) {
        run.is_paused = true;
        if to == To::First {
            run.reset();
            (self.played, self.calls) = (0, run.calls);
        }
        self.follow(run);
        while let Some(step) = self.steps.get(self.played).filter(|_| !self.has_strayed) {
            self.played += 1;
            if run.replay(step) || to != To::Last {
                break;
            }
        }
    }
}
