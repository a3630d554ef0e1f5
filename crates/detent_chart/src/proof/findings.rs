//! What a check has found.

use std::fmt;

use detent_core::{
    RuleInfo,
    host::{Chart, View},
};

use crate::{
    diagnostics::{Diagnostics, Found, Severity},
    files::Files,
    run::Run,
};

/// How each message ends that only says that the limit was met.
pub(super) const TOO_LARGE: &str = "the search met its limit; split the chart, shorten its queue \
                                    or its counts of ticks, or raise the limit";

/// What a warning is about.
#[derive(Clone, Copy)]
pub(super) enum Subject {
    State(u8),
    Rule(u16),
}

/// A rule as it is written, and where.
pub(super) fn describe_rule(chart: &Chart, index: u16) -> String {
    let view = View::stopped(chart);
    let rule = RuleInfo::new(view, index).expect("it is one of the chart's");
    let text = match rule.branches().next() {
        Some(_) if rule.label().to_string().is_empty() => {
            chart.rules[usize::from(index)].effect.choice().unwrap_or_default().into()
        }
        Some(_) => rule.label().to_string(),
        None => rule.to_string(),
    };
    format!("`{text}` in `{}`", view.name(chart.rules[usize::from(index)].state).unwrap_or("any"))
}

/// A claim that is not proved, which is an error, or a warning. It prints with its run.
#[derive(Clone, Debug)]
pub struct Finding(pub(super) Found);

impl Finding {
    /// Whether it is an error or a warning.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// The cause and the cure, on one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The shortest run that shows it. What can never happen has none.
    pub fn run(&self) -> Option<&Run> {
        self.0.run.as_ref()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.severity(), self.message())?;
        self.run().map_or(Ok(()), |run| write!(f, "\n{run}"))
    }
}

/// The outcome of [`Claims::check`](super::Claims::check). It prints each finding.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub(super) all: Vec<Finding>,
    pub(super) proved: usize,
    pub(super) configurations: usize,
    pub(super) is_complete: bool,
    pub(super) work: u64,
}

impl Findings {
    /// The errors, in the order of the claims, and then the warnings.
    pub fn iter(&self) -> std::slice::Iter<'_, Finding> {
        self.all.iter()
    }

    /// Whether every claim is proved, and there is nothing to warn of.
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// How many claims are proved.
    pub fn proved(&self) -> usize {
        self.proved
    }

    /// How many configurations were reached. They differ in their active states, history, stack,
    /// held events or counts of ticks, and not in their clocks.
    pub fn configurations(&self) -> usize {
        self.configurations
    }

    /// Whether the check stayed within its [limit](super::Claims::limit).
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// How much of that limit it used.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// Without what only says that the limit was met, for a check that was [quick](super::Claims::QUICK).
    #[must_use]
    pub fn certain(mut self) -> Self {
        self.all.retain(|finding| !finding.message().ends_with(TOO_LARGE));
        self
    }

    /// Each finding at its line, in the files that the chart was read from.
    pub fn in_files(&self, files: &Files) -> Diagnostics {
        Diagnostics::new(self.iter().map(|it| it.0.clone()).collect(), files.iter())
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut findings = self.iter().enumerate();
        findings.try_for_each(|(at, it)| write!(f, "{}{it}", if at == 0 { "" } else { "\n" }))
    }
}
