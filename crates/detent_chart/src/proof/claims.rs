//! A chart with what is claimed of it.

use std::{collections::BTreeSet, fmt, sync::Arc};

use detent_core::{
    Fsm, Table,
    host::{
        self, Function, View,
        chart::{Hook, Unit},
        search::Program,
    },
};

use super::{
    budget::{Budget, Progress},
    findings::{Finding, Findings},
    formula::states_and_tags,
    inquiry::Inquiry,
    judge::judge,
    model::Model,
    search::Options,
    stepper::Mode,
    watch::Watch,
    written::Written,
};
use crate::{
    chart::{Claim, ClaimKind, Name},
    diagnostics::Report,
    names::{NameSet, tidy},
    syntax::Kind,
    times::{DURATION, duration},
};

/// A table, and what is claimed of it. Checking them searches all that the table can do.
///
/// ```
/// use detent_chart::Claims;
/// use detent_core::prelude::*;
///
/// states! { enum Orc { Idle, Stunned } }
/// events! { enum Input { Hit } }
/// impl Fsm for Orc {
///     type Data = Plain<()>;
///     type Event = Input;
/// }
/// table! {
///     static ORC: Table<Orc> {
///         Idle { on Hit => Stunned; }
///         Stunned { after 2000 ms => Idle; }
///     }
/// }
///
/// Claims::of(&ORC).leaves("Stunned", "2 s").can_reach("Idle").assert();
/// ```
///
/// A chart file has its own. [`Checked::claims`](crate::Checked::claims) gives them with no program.
#[derive(Clone)]
#[must_use]
pub struct Claims {
    program: Arc<Program>,
    callbacks: Vec<bool>,
    written: Written,
    /// The mistakes in how they are written.
    mistakes: Report,
    limit: u64,
}

impl Claims {
    /// The [limit](Self::limit) of a check that is given none. It is enough for about a million
    /// configurations, and takes some seconds and under 1 GB in an optimised build.
    pub const LIMIT: u64 = 1_600_000_000;

    /// A limit for a check that nobody waits for. It is enough for most charts that people write.
    pub const QUICK: u64 = 10_000_000;

    /// A table with the claims of its file. A `table!` has none yet, and checking it finds the warnings.
    pub fn of<M: Fsm>(table: &Table<M>) -> Self {
        let written = table.attachment.as_ref().and_then(|it| it.downcast_ref()).cloned();
        let exists = |function| !matches!(table.function(function), Function::Absent);
        Self::new(table.chart(), exists, written.unwrap_or_default())
    }

    /// `exists` says whether a state has a callback.
    pub(crate) fn new(chart: &host::Chart, exists: impl Fn(u16) -> bool, written: Written) -> Self {
        Self {
            program: Program::of(chart.clone()).into(),
            callbacks: (0..(chart.labels.len() * Hook::COUNT) as u16).map(exists).collect(),
            written,
            mistakes: Report::default(),
            limit: Self::LIMIT,
        }
    }

    /// Claims that a condition is true between no two calls, such as `in(Heating) && in(Open)`.
    pub fn never(self, condition: &str) -> Self {
        self.with(ClaimKind::Never, condition)
    }

    /// Claims that a state or tag is never active for longer than a time, such as `3 s` or
    /// `12 ticks`, if updates come on time.
    pub fn leaves(mut self, state: &str, within: &str) -> Self {
        let (length, unit) = duration(&Kind::Text(within.into())).unwrap_or_else(|| {
            self.mistakes.error(&(0..0), format_args!("`leaves` takes {DURATION}, not `{within}`"));
            (0, Unit::Ms)
        });
        self.with(ClaimKind::Leaves(length, unit), state)
    }

    /// Claims that some run leads to a state or tag from everywhere but a top-level final state.
    pub fn can_reach(self, state: &str) -> Self {
        self.with(ClaimKind::CanReach, state)
    }

    /// Tells the checker that a condition on guards is always true, such as `!near || !far`.
    pub fn assume(self, condition: &str) -> Self {
        self.with(ClaimKind::Assume, condition)
    }

    /// Sets how much work a check may do. A unit is a few nanoseconds, and it keeps a byte for two at most. The same
    /// limit gives the same findings on every computer.
    pub fn limit(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    fn with(mut self, kind: ClaimKind, text: &str) -> Self {
        let mut claim = Claim::new(kind, Name::new(tidy(text), 0..0));
        let part = |whole: &Name, range| Name::new(tidy(whole.text.get(range).unwrap_or("")), 0..0);
        claim.parse(part, &mut self.mistakes);
        let known = states_and_tags(View::stopped(&self.program.chart)).map(|(name, _)| name);
        claim.check(&NameSet::new(known), &mut self.mistakes);
        self.written.claims.push(claim);
        self
    }

    /// Proves the claims, and looks for mistakes that need none.
    pub fn check(&self) -> Findings {
        self.check_with_progress(|_| {})
    }

    /// The same, with a call of `report` several times a second.
    pub fn check_with_progress(&self, report: impl Fn(Progress)) -> Findings {
        if self.mistakes.errors() > 0 {
            let all = self.mistakes.found.iter().cloned().map(Finding).collect();
            return Findings { all, ..Findings::default() };
        }
        judge(&self.model(), &self.written, &Budget::new(self.limit, &report))
    }

    /// Checks, in a test.
    ///
    /// # Panics
    ///
    /// If a claim is not proved or there is a warning, with each and its run.
    #[track_caller]
    pub fn assert(&self) {
        let findings = self.check();
        assert!(findings.is_empty(), "in the chart `{}`:\n{findings}", self.program.chart.name());
    }

    /// Each set of states that can be active between two calls, for tests of the checker. `None` if
    /// that is not known exactly.
    #[doc(hidden)]
    pub fn reachable(&self) -> Option<BTreeSet<Vec<String>>> {
        let model = self.model();
        let budget = Budget::new(self.limit, &|_| {});
        let inquiry = Inquiry::new(&model, &budget, Mode::default(), Options::default());
        let inquiry = if inquiry.search.has_merged {
            inquiry.strictly(None).filter(|_| !inquiry.graph.is_loose)?
        } else {
            inquiry
        };
        let name = |row: u8| model.name(row).to_owned();
        let sets = inquiry.resting().map(|view| view.active_rows().map(name).collect());
        (!inquiry.graph.is_loose && inquiry.search.is_complete).then(|| sets.collect())
    }

    /// What checks the claims on a machine as it runs, for the test rig.
    ///
    /// # Panics
    ///
    /// If one is written wrong.
    #[doc(hidden)]
    #[track_caller]
    pub fn watch(&self) -> Watch {
        assert!(self.mistakes.errors() == 0, "{}", self.check());
        let claims =
            self.model().claims.into_iter().map(|(claim, formula)| (claim.clone(), formula));
        Watch::new(self.program.clone(), claims)
    }

    fn model(&self) -> Model<'_> {
        Model::new(&self.program, &self.callbacks, &self.written.claims)
    }
}

impl fmt::Debug for Claims {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Claims of {:?} ", self.program.chart.name())?;
        f.debug_list().entries(self.written.claims.iter().map(Claim::to_string)).finish()
    }
}
