//! Judges each claim of a chart, and gathers the warnings.

use detent_core::host::{NONE, Position, View, chart::Condition};

use super::{
    budget::Budget,
    findings::{Finding, Findings, Subject, TOO_LARGE},
    inquiry::{Goal, Inquiry, Verdict},
    model::Model,
    path::Mark,
    search::Options,
    stepper::Mode,
    warnings,
    written::Written,
};
use crate::{
    chart::ClaimKind,
    diagnostics::{Found, Severity},
};

impl Findings {
    fn add(&mut self, found: Found) {
        self.all.push(Finding(found));
    }
}

pub(super) fn judge(model: &Model<'_>, written: &Written, budget: &Budget<'_>) -> Findings {
    let inquiry = Inquiry::new(model, budget, Mode::default(), Options::default());
    let mut findings =
        Findings { configurations: inquiry.resting().count(), ..Findings::default() };
    let assumed = || written.claims.iter().filter(|claim| claim.kind == ClaimKind::Assume);
    if let Some(first) =
        assumed().next().filter(|_| inquiry.search.marks.contains_key(&Mark::Contradiction))
    {
        let message = "the assumptions cannot all be true, so nothing is proved: fix or remove one";
        let run = inquiry.of_mark(Mark::Contradiction).run();
        findings.add(Found { run, ..Found::new(Severity::Error, &first.span, message) });
        return findings;
    }

    for (index, (claim, _)) in model.claims.iter().enumerate() {
        let verdict = of_claim(&inquiry, index);
        let outcome = match (&verdict, claim.kind) {
            (Verdict::Never, _) => {
                findings.proved += 1;
                continue;
            }
            (Verdict::Happens(_), ClaimKind::Never) => "fails: this run makes it true".into(),
            (Verdict::Happens(_), ClaimKind::CanReach) => {
                "fails: after this run, nothing leads there".into()
            }
            (Verdict::Happens(_), _) => "fails: in this run it is active for longer".into(),
            (Verdict::TooLarge, _) => format!("is not proved: {TOO_LARGE}"),
            (Verdict::Unsure, _) => {
                "is not proved: it may depend on where an endless chain is cut, or on a period \
                 that is drawn or computed; end the chain, or give `every` a fixed time"
                    .into()
            }
        };
        let states = claim.condition.iter().filter_map(|it| match it {
            Condition::In(name) => Some(name.text.clone()),
            _ => None,
        });
        let found =
            Found::new(Severity::Error, &claim.span, format!("the claim `{claim}` {outcome}"));
        findings.add(Found { run: verdict.run(), states: states.collect(), ..found });
    }

    for condition in assumed().flat_map(|claim| &claim.condition) {
        if let Condition::Function(name) = condition
            && !model.asked.has(&name.text)
        {
            let message = format!(
                "no rule asks `{}`: spell it as the rules do, or remove the assumption",
                name.text
            );
            findings.add(Found::new(Severity::Warning, &name.span, message));
        }
    }
    for (subject, message, run) in warnings::all(&inquiry) {
        let (span, row) = match subject {
            Subject::State(row) => (written.states.get(usize::from(row)), row),
            Subject::Rule(index) => {
                (written.rules.get(usize::from(index)), model.chart.rules[usize::from(index)].state)
            }
        };
        let states = Vec::from_iter((row != NONE).then(|| model.name(row).into()));
        let found = Found::new(Severity::Warning, span.unwrap_or(&(0..0)), message);
        findings.add(Found { run, states, ..found });
    }
    if budget.is_spent() {
        let message = format!("the chart is not proved free of mistakes: {TOO_LARGE}");
        findings.add(Found::new(Severity::Warning, &(0..0), message));
    }
    Findings { is_complete: !budget.is_spent(), work: budget.used(), ..findings }
}

/// Whether the claim with this index can be broken.
fn of_claim(inquiry: &Inquiry<'_>, index: usize) -> Verdict {
    let (model, budget) = (inquiry.graph.stepper.model, inquiry.graph.stepper.budget);
    let (claim, state) = &model.claims[index];
    let mark = Mark::Broken(index as u16);
    match claim.kind {
        ClaimKind::Leaves(..) => {
            let mode = Mode { leaves: Some(index), ..Mode::default() };
            Inquiry::new(model, budget, mode, Options { until: Some(mark), ..Options::default() })
                .of_mark(mark)
        }
        ClaimKind::CanReach => {
            let blame = |view: &View<'_>| (!state.holds(view) && !view.is_finished()).then_some(0);
            let goal = Goal { is_reached: &|_, _, to| state.holds(to), blame: &blame };
            inquiry.of_traps(&goal).pop().map_or(Verdict::Never, |(_, verdict)| verdict)
        }
        ClaimKind::Never | ClaimKind::Assume => inquiry.of_mark(mark),
    }
}
