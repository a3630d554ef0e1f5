//! `choose`, `random` and `best`.

use core::ops::Range;

use super::{Decision, Full, Instance, Position, Trace, random};
use crate::{
    Cause,
    definition::{Length, NONE},
    table::{Effect, Rule, Trigger},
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

/// Only a table with `best` links the second.
pub(super) static CHOICES: Choices = choices::<false>();
pub(super) static CHOICES_WITH_SCORES: Choices = choices::<true>();

const fn choices<const SCORES: bool>() -> Choices {
    let (decide, prospects, initial) = (decide::<SCORES>, prospects::<SCORES>, initial::<SCORES>);
    Choices { decide, prospects, initial, act_initial }
}

#[derive(Default)]
pub(super) struct Prospects {
    pub(super) can_fire: bool,
    /// It can have no branch to take.
    can_be_empty: bool,
}

fn decide<const SCORES: bool>(
    instance: &mut Instance<'_>,
    host: &mut Full<'_>,
    index: u16,
) -> Option<u16> {
    let chart = instance.chart();
    match chart.rule(index)?.effect {
        Effect::Choose => chart.branches(index).find_map(|(index, branch)| {
            instance.passes(host, index, branch).then(|| decide::<SCORES>(instance, host, index))?
        }),
        Effect::Random => {
            let drawn =
                draw(instance, host, index).or_else(|| none_counts(instance, host, index))?;
            decide::<SCORES>(instance, host, drawn)
        }
        Effect::Best if SCORES => {
            let (winner, branch) =
                best(instance, host, index).or_else(|| none_counts(instance, host, index))?;
            instance
                .passes(host, winner, branch)
                .then(|| decide::<SCORES>(instance, host, winner))?
        }
        _ => Some(index),
    }
}

fn prospects<const SCORES: bool>(
    instance: &mut Instance<'_>,
    host: &mut Full<'_>,
    index: u16,
) -> Prospects {
    let chart = instance.chart();
    let Some(rule) = chart.rule(index) else { return Prospects::default() };
    if SCORES && rule.effect == Effect::Best {
        return match best(instance, host, index) {
            Some((winner, _)) => prospects::<SCORES>(instance, host, winner),
            None => Prospects { can_fire: false, can_be_empty: true },
        };
    }
    let (mut all, mut has_any) = (Prospects::default(), false);
    for (index, branch) in chart.branches(index) {
        let is_possible = match rule.effect {
            Effect::Random => weight(instance, host, branch) > 0,
            _ => instance.passes(host, index, branch),
        };
        if is_possible {
            let own = prospects::<SCORES>(instance, host, index);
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
    drawn
}

/// Tells that no branch has the weight or the score to be taken.
fn none_counts<T>(instance: &mut Instance<'_>, host: &mut Full<'_>, choice: u16) -> Option<T> {
    let (_, first) = instance.chart().branches(choice).next().filter(|_| instance.is_traced)?;
    instance.has_said_no = true;
    instance.trace(host, Trace::SaidNo(choice, instance.event, first.clauses.end - 1));
    None
}

/// The branch of `best` that wins. Each score is asked once, and none is kept.
pub(super) fn best<'a>(
    instance: &mut Instance<'a>,
    host: &mut Full<'_>,
    choice: u16,
) -> Option<(u16, &'a Rule)> {
    let chart = instance.chart();
    #[cfg(feature = "alloc")]
    if let [Some(known), _] = instance.known {
        return Some((known, chart.rule(known)?));
    }
    // The highest score and its branch: of those whose target is active, and of the others.
    let (mut holder, mut rival) = (None::<(u32, _)>, None::<(u32, _)>);
    for (index, branch) in chart.branches(choice) {
        let score = instance.decided(host, Decision::Score(index));
        let score = score.unwrap_or_else(|| weight(instance, host, branch));
        instance.trace(host, Trace::Scored(index, score));
        // What an `initial` choice finds active is about to be exited.
        let mut inside = (index..branch.end).filter_map(|at| chart.rule(at));
        let is_active = branch.cause != Cause::Start
            && inside.any(|it| it.target != NONE && instance.is_active(it.target));
        let leader = if is_active { &mut holder } else { &mut rival };
        if leader.is_none_or(|(highest, _)| score > highest) {
            *leader = Some((score, (index, branch)));
        }
    }
    let margin = chart.margin(chart.rule(choice)?);
    let to_beat = holder.map_or(0, |(score, _)| score.saturating_add(margin));
    let winner = rival.filter(|&(score, _)| score > to_beat).or(holder);
    winner.filter(|&(score, _)| score > 0).map(|(_, branch)| branch)
}

fn weight(instance: &mut Instance<'_>, host: &mut Full<'_>, branch: &Rule) -> u32 {
    match instance.chart().weight(branch) {
        Some(Length::Fixed(weight)) => weight,
        Some(Length::Read(function)) => host.call(instance, function),
        _ => 0,
    }
}

fn initial<const SCORES: bool>(instance: &mut Instance<'_>, host: &mut Full<'_>, row: u8) -> u8 {
    let chart = instance.chart();
    let Some((index, _)) = chart.rules_of(row).find(|(_, rule)| rule.trigger == Trigger::Initial)
    else {
        return NONE;
    };
    // The state is not active yet, so its functions are told of the current one.
    (instance.state, instance.change) = (NONE, None);
    let Some((index, branch)) =
        decide::<SCORES>(instance, host, index).and_then(|at| Some((at, chart.rule(at)?)))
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
