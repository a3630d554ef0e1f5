//! Parallel states: several picks at once, and a move in each lane that they touch.

use core::ops::Range;

use super::{
    Change, Full, Instance, Move, Pending, Position, Slots, Trace,
    select::{Pick, Search, Verdict},
    transition::{Planned, Timed},
};
use crate::{
    Cause,
    definition::{History, NONE},
    limits::LEAVES,
    table::{Chart, StateKind},
};

/// A state for each lane, or [`NONE`].
#[derive(Clone, Copy)]
struct Lanes([u8; LEAVES]);

impl Lanes {
    const EMPTY: Self = Self([NONE; LEAVES]);

    fn get(&self, lane: u8) -> u8 {
        self.0.get(usize::from(lane)).copied().unwrap_or(NONE)
    }

    fn set(&mut self, lane: u8, row: u8) {
        if let Some(place) = self.0.get_mut(usize::from(lane)) {
            *place = row;
        }
    }
}

/// Gathers the picks of the other regions, and carries them all out.
pub(super) type Take = fn(&mut Instance<'_>, &mut Full<'_>, Search, &Pick) -> bool;

/// That of a chart with this many lanes, which takes no more of the call stack than they need.
pub(super) const fn take_for(lanes: u8) -> Take {
    match lanes {
        ..=2 => with_room::<2>,
        3..=4 => with_room::<4>,
        5..=8 => with_room::<8>,
        _ => with_room::<LEAVES>,
    }
}

fn with_room<const LANES: usize>(
    instance: &mut Instance<'_>,
    host: &mut Full<'_>,
    search: Search,
    first: &Pick,
) -> bool {
    take(instance, host, search, &mut [*first; LANES], &mut [None; LANES], &mut [None; LANES])
}

/// Lets every region pick, and makes one transition of what they picked. Each slice has a place for each
/// lane, and the first pick is there already.
fn take(
    instance: &mut Instance<'_>,
    host: &mut Full<'_>,
    mut search: Search,
    picks: &mut [Pick],
    planned: &mut [Option<Planned>],
    moves: &mut [Option<Timed>],
) -> bool {
    let mut count = 1;
    while let Some(pick) = instance.next_pick(host, &mut search) {
        count = add_pick(instance, host, picks, count, pick);
    }
    #[cfg(feature = "alloc")]
    instance.known.fill(None);
    let Some(picks @ [first, ..]) = picks.get(..count) else { return false };
    // The action of a polled rule may have failed, or asked for the place on the stack that a pick counts on.
    if instance.has_failed()
        || (instance.pending.is_some_and(uses_stack)
            && picks.iter().any(|it| uses_stack(it.pending)))
    {
        return true;
    }
    let counts =
        picks.iter().any(|pick| pick.verdict == Verdict::Moves || instance.acts::<true>(pick));
    if let Some(accepted) = instance.ends_early(host, first, counts) {
        return accepted;
    }

    for (pick, planned) in picks.iter().zip(&mut *planned) {
        if pick.verdict == Verdict::Moves {
            plan_moves(instance, host, pick, moves);
        }
        *planned = Some(instance.planned(*pick));
    }
    let lanes = usize::from(instance.chart().root.lanes);
    instance.transition(host, &*planned, moves.get(..lanes).unwrap_or(&[]));
    true
}

/// Adds a pick to the `count` of the earlier regions, unless it yields to them, and returns how many
/// there are then.
fn add_pick(
    instance: &Instance<'_>,
    host: &mut Full<'_>,
    picks: &mut [Pick],
    count: usize,
    pick: Pick,
) -> usize {
    // An event is held, or refused, only if no region takes it.
    let rank = |pick: &Pick| match pick.verdict {
        Verdict::Moves | Verdict::Stays => 2,
        Verdict::Holds => 1,
        Verdict::Refused => 0,
    };
    let earlier = picks.get(..count).unwrap_or(&[]);
    let at = match earlier.first().map_or(0, rank) {
        2 if rank(&pick) == 2 => count,
        best if rank(&pick) > best => 0,
        _ => return count,
    };
    if let Some(winner) = earlier.iter().find(|earlier| conflict(instance, earlier, &pick)) {
        instance.trace(host, Trace::Conflict(pick.rule, instance.event, winner.rule));
        return count;
    }
    picks.get_mut(at).map_or(count, |place| {
        *place = pick;
        at + 1
    })
}

/// Whether two picks would exit the same state, or both use the stack.
fn conflict(instance: &Instance<'_>, a: &Pick, b: &Pick) -> bool {
    let lanes = |pick: &Pick| lanes_of(instance.chart(), scope(instance, pick).1);
    a.verdict == Verdict::Moves && b.verdict == Verdict::Moves && {
        let (of_a, of_b) = (lanes(a), lanes(b));
        (of_a.start < of_b.end && of_b.start < of_a.end)
            || (uses_stack(a.pending) && uses_stack(b.pending))
    }
}

fn uses_stack(pending: Pending) -> bool {
    matches!(pending.cause, Cause::Push | Cause::Pop)
}

/// The innermost state that a pick keeps, and the state whose lanes it moves.
fn scope(instance: &Instance<'_>, pick: &Pick) -> (u8, u8) {
    if pick.pending.cause == Cause::Reload {
        return (NONE, NONE);
    }
    let kept = instance.innermost_kept::<true>(pick);
    let is_parallel = instance.chart().node(kept).kind == StateKind::Parallel;
    (
        kept,
        if is_parallel { instance.chart().child_towards(kept, pick.pending.target) } else { kept },
    )
}

fn lanes_of(chart: &Chart, row: u8) -> Range<u8> {
    let node = chart.node(row);
    node.lane..node.lane + node.lanes
}

/// Fills in the moves of a pick's lanes.
fn plan_moves(
    instance: &mut Instance<'_>,
    host: &mut Full<'_>,
    pick: &Pick,
    moves: &mut [Option<Timed>],
) {
    let (chart, cause, (kept, moved)) =
        (instance.chart(), pick.pending.cause, scope(instance, pick));
    let node = chart.node(kept);
    if kept != NONE
        && node.lanes == 1
        && !uses_stack(pick.pending)
        && let Some(place) = moves.get_mut(usize::from(node.lane))
    {
        *place = Some(instance.plan_move(host, pick, instance.leaf(node.lane), kept));
        return;
    }
    let mut old = Lanes::EMPTY;
    lanes_of(chart, NONE).for_each(|lane| old.set(lane, instance.leaf(lane)));
    // A reload exits nothing, and enters what is missing below the states that have survived it.
    let is_reload = cause == Cause::Reload;
    // Where one lane's share of the way from `leaf` outwards ends.
    let boundary = |instance: &Instance<'_>, lane, leaf| {
        let is_kept = |row| row == kept || (is_reload && instance.is_active(row));
        chart
            .outwards(leaf)
            .find(|&row| is_kept(row) || chart.node(row).lane != lane)
            .unwrap_or(NONE)
    };

    instance.use_stack(cause, instance.view().around_the_leaves());
    for lane in lanes_of(chart, moved) {
        instance.record_history::<true>(old.get(lane), boundary(instance, lane, old.get(lane)));
    }
    let mut target = pick.pending.target;
    if usize::from(target) == chart.labels.len() && target != NONE {
        target = instance.step_down(host, target).unwrap_or(NONE);
    }
    let (mut goals, mut new) = (if is_reload { old } else { Lanes::EMPTY }, Lanes::EMPTY);
    if target != NONE {
        goals.set(chart.node(target).lane, target);
        descend(instance, host, chart.child_towards(kept, target), &mut goals, &mut new);
    }

    let mut all_new = old;
    lanes_of(chart, moved).for_each(|lane| all_new.set(lane, new.get(lane)));
    // From the leaf of the rule's own region if that moves, to the first leaf of the target.
    let own_lane = chart.rule(pick.rule).map_or(0, |rule| chart.node(rule.state).lane);
    let left =
        if lanes_of(chart, moved).contains(&own_lane) { own_lane } else { chart.node(moved).lane };
    let mut whole =
        Some(Change { cause, from: old.get(left), to: new.get(chart.node(target).lane) });
    for (lane, place) in (0..).zip(moves).filter(|(lane, _)| lanes_of(chart, moved).contains(lane))
    {
        let (from, to) = (old.get(lane), new.get(lane));
        if from != to || !(is_reload || from == NONE) {
            // A new region comes from the state that it was added to, and from no other's leaf.
            let came_from = match is_reload {
                true => chart.outwards(to).find(|&row| instance.is_active(row)).unwrap_or(NONE),
                false => seen_from(chart, to, &old),
            };
            let enter = Change { cause, from: came_from, to };
            let step = Move {
                exit: Change { cause, from, to: seen_from(chart, from, &all_new) },
                enter,
                whole: whole.take().map(|whole| if is_reload { enter } else { whole }),
                kept_behind: boundary(instance, lane, from),
                kept_ahead: boundary(instance, lane, to),
                rule: pick.rule,
                event: instance.event.unwrap_or(NONE),
                is_joined: false,
            };
            *place = Some((step, instance.carried(pick)));
        }
    }
}

/// Finds the leaves that entering `row` ends in. It heads for the `goals` where they lie inside.
fn descend(
    instance: &mut Instance<'_>,
    host: &mut Full<'_>,
    row: u8,
    goals: &mut Lanes,
    leaves: &mut Lanes,
) {
    let chart = instance.chart();
    let node = chart.node(row);
    if node.kind == StateKind::Parallel {
        return chart
            .regions(row)
            .for_each(|region| descend(instance, host, region, goals, leaves));
    }
    let towards_goal = |goals: &Lanes| {
        lanes_of(chart, row)
            .map(|lane| chart.child_towards(row, goals.get(lane)))
            .find(|&child| child != NONE)
    };
    if node.history == Some(History::Deep) && towards_goal(goals).is_none() {
        for (index, lane) in (0..).zip(lanes_of(chart, row)) {
            goals.set(lane, instance.memory.row(node.last_leaves, index));
        }
    }
    match towards_goal(goals).or_else(|| instance.step_down(host, row)) {
        Some(child) => descend(instance, host, child, goals, leaves),
        None => leaves.set(node.lane, row),
    }
}

/// The leaf among `leaves` that is in the same region as `leaf`. If that region is not among them,
/// it is that of the region around it, and so on out to the first leaf.
fn seen_from(chart: &Chart, leaf: u8, leaves: &Lanes) -> u8 {
    let regions = chart
        .outwards(leaf)
        .filter(|&row| chart.node(chart.parent(row)).kind == StateKind::Parallel);
    let mut own_leaves = regions.map(|region| (region, leaves.get(chart.node(region).lane)));
    own_leaves
        .find(|&(region, leaf)| chart.contains(region, leaf))
        .map_or(leaves.get(0), |(_, leaf)| leaf)
}
