//! `choose` and `random`.

use core::ops::Range;

use super::{Decision, Full, Instance, Position, Trace, random};
use crate::{
    definition::{Length, NONE},
    table::{Effect, Rule, Test, Trigger},
};

pub(super) struct Choices {
    /// The branch that a choice takes, which is itself no choice. `None` if it has none to take.
    pub(super) decide: fn(&mut Instance<'_>, &mut Full<'_>, u16) -> Option<u16>,
    /// What a rule that recurs can come to, whatever is drawn.
    pub(super) prospects: fn(&mut Instance<'_>, &mut Full<'_>, u16) -> Prospects,
    /// The child that a state's `initial` choice takes.
    pub(super) initial: fn(&mut Instance<'_>, &mut Full<'_>, u8) -> u8,
    /// Runs the actions of these branches of the scratch.
    pub(super) act_initial: fn(&mut Instance<'_>, &mut Full<'_>, Range<u8>),
}

pub(super) static CHOICES: Choices = Choices { decide, prospects, initial, act_initial };

#[derive(Default)]
pub(super) struct Prospects {
    pub(super) can_fire: bool,
    /// It can have no branch to take.
    can_be_empty: bool,
}

fn decide(instance: &mut Instance<'_>, host: &mut Full<'_>, index: u16) -> Option<u16> {
    let chart = instance.chart();
    match chart.rule(index)?.effect {
        Effect::Choose => chart.branches(index).find_map(|(index, branch)| {
            instance.passes(host, index, branch).then(|| decide(instance, host, index))?
        }),
        Effect::Random => {
            let drawn = draw(instance, host, index)?;
            decide(instance, host, drawn)
        }
        _ => Some(index),
    }
}

fn prospects(instance: &mut Instance<'_>, host: &mut Full<'_>, index: u16) -> Prospects {
    let chart = instance.chart();
    let Some(rule) = chart.rule(index) else { return Prospects::default() };
    let (mut all, mut has_any) = (Prospects::default(), false);
    for (index, branch) in chart.branches(index) {
        let is_possible = match rule.effect {
            Effect::Random => weight(instance, host, branch) > 0,
            _ => instance.passes(host, index, branch),
        };
        if is_possible {
            let own = prospects(instance, host, index);
            all.can_fire |= own.can_fire;
            if rule.effect == Effect::Choose && !own.can_be_empty {
                return Prospects { can_be_empty: false, ..all };
            }
            (all.can_be_empty, has_any) = (all.can_be_empty || own.can_be_empty, true);
        }
    }
    match rule.effect {
        Effect::Choose | Effect::Random => {
            Prospects { can_be_empty: all.can_be_empty || !has_any, ..all }
        }
        _ => Prospects { can_fire: rule.has_effect(instance), can_be_empty: false },
    }
}

/// Lets each branch in turn replace the one drawn so far, by its share of the weights so far. So
/// each weight is read once, and none is kept.
fn draw(instance: &mut Instance<'_>, host: &mut Full<'_>, choice: u16) -> Option<u16> {
    if let Some(branch) = instance.decided(host, Decision::Draw(choice)) {
        return Some(branch as u16);
    }
    let (mut drawn, mut total) = (None, 0_u32);
    for (index, branch) in instance.chart().branches(choice) {
        let weight = weight(instance, host, branch);
        total = total.saturating_add(weight);
        if weight > 0 && random::scale(random::draw(instance.memory), 0, total) < weight {
            drawn = Some(index);
        }
    }
    if drawn.is_none()
        && instance.is_traced
        && let Some((_, first)) = instance.chart().branches(choice).next()
    {
        instance.has_said_no = true;
        instance.trace(host, Trace::SaidNo(choice, instance.event, first.clauses.start));
    }
    drawn
}

fn weight(instance: &mut Instance<'_>, host: &mut Full<'_>, branch: &Rule) -> u32 {
    match instance.chart().clauses_of(branch).last().map(|clause| clause.test) {
        Some(Test::Weight(Length::Fixed(weight))) => weight,
        Some(Test::Weight(Length::Read(function))) => host.call(instance, function),
        _ => 0,
    }
}

fn initial(instance: &mut Instance<'_>, host: &mut Full<'_>, row: u8) -> u8 {
    let chart = instance.chart();
    let Some((index, _)) = chart.rules_of(row).find(|(_, rule)| rule.trigger == Trigger::Initial)
    else {
        return NONE;
    };
    // The state is not active yet, so its functions are told of the current one.
    (instance.state, instance.change) = (NONE, None);
    let Some((index, branch)) =
        decide(instance, host, index).and_then(|at| Some((at, chart.rule(at)?)))
    else {
        return chart.node(row).initial;
    };
    if let Some(scratch) = instance.scratch.as_mut().filter(|_| branch.acts)
        && let Some(place) = scratch.branches.get_mut(usize::from(scratch.branch_count))
    {
        *place = index;
        scratch.branch_count += 1;
    }
    branch.target
}

fn act_initial(instance: &mut Instance<'_>, host: &mut Full<'_>, branches: Range<u8>) {
    for at in branches {
        let scratch = instance.scratch.as_ref();
        if let Some(&index) = scratch.and_then(|scratch| scratch.branches.get(usize::from(at))) {
            instance.state = NONE;
            instance.act_outermost_first(host, index);
        }
    }
}
