//! All the machines of one table, at one moment.

use detent_trace::studio::{Counted, Effect, Listed, Trigger};
use serde::Serialize;

use super::list::Row;
use crate::model::{Chart, Session, Table, Tally};

/// Rates are means over about this time.
const RATE_MS: u64 = 2000;
/// The most transitions that code has asked for that are drawn.
pub const ASKED: usize = 200;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct CrowdView<'a> {
    machines: u32,
    /// By row: the machines in it, and whether any has ever been.
    present: Vec<u64>,
    reached: Vec<bool>,
    /// By index. `None` for a `hold` or an `initial` choice, of which a trace does not tell.
    fired: Vec<Option<Rate>>,
    asked: Vec<Asked>,
    /// `None` for a board, which has one machine.
    odd: Option<Odd<'a>>,
}

#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct Rate {
    total: u64,
    per_second: f32,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Asked {
    from: u8,
    to: u8,
    #[serde(flatten)]
    rate: Rate,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct Odd<'a> {
    stuck: Few<'a>,
    flapping: Few<'a>,
    stuck_ms: u32,
    flaps: u16,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Few<'a> {
    total: u32,
    rows: Vec<Row<'a>>,
}

impl<'a> CrowdView<'a> {
    pub fn new(session: &Session, table: &'a Table, time_ms: u64) -> Self {
        static NOTHING: Tally = Tally::EMPTY;
        let (chart, crowd) = (&*table.chart, &table.crowd);
        let now = crowd.at(time_ms).unwrap_or(&NOTHING);
        // A board's machine is counted only when it moves.
        let end_ms = if table.is_alone { time_ms } else { now.time_ms };
        let before =
            crowd.at(end_ms.saturating_sub(RATE_MS)).or(crowd.tallies.first()).unwrap_or(now);
        let seconds = match table.is_alone {
            true => RATE_MS,
            false => now.time_ms.saturating_sub(before.time_ms).max(1),
        } as f32
            / 1000.0;
        let rate = |counted, key| {
            let total = now.count(counted, key);
            Rate {
                total,
                per_second: total.saturating_sub(before.count(counted, key)) as f32 / seconds,
            }
        };

        let mut present = vec![0_u64; chart.states.len()];
        for row in chart.rows() {
            // Each machine in a parallel state is in all its regions, so the first stands for them.
            let is_later_region = |&row: &u8| {
                let parent = chart.parent(row);
                parent.and_then(|it| chart.state(it)).is_some_and(|it| it.is_parallel)
                    && (0..row).any(|other| chart.parent(other) == parent)
            };
            let count = now.count(Counted::Present, row.into());
            for around in chart.outwards(row).filter(|_| count > 0) {
                present[usize::from(around)] = present[usize::from(around)].saturating_add(count);
                if is_later_region(&around) {
                    break;
                }
            }
        }
        let is_reached =
            |row: u8| now.count(Counted::Entered, row.into()) > 0 || present[usize::from(row)] > 0;
        let asked = now.counts(Counted::Asked).map(|(key, _)| (key, key.to_be_bytes()));
        let asked = asked.filter(|(_, rows)| rows.iter().all(|&row| chart.state(row).is_some()));
        let asked =
            asked.map(|(key, [from, to])| Asked { from, to, rate: rate(Counted::Asked, key) });

        let few = |total, listed: &'a [Listed]| Few {
            total,
            rows: listed.iter().map(|it| Row::listed(it, chart)).collect(),
        };
        let odd = (!table.is_alone).then(|| Odd {
            stuck: few(now.totals.stuck, &now.stuck),
            flapping: few(now.totals.flapping, &now.flapping),
            stuck_ms: session.control.limits.stuck_ms,
            flaps: session.control.limits.flaps,
        });
        Self {
            machines: now.totals.machines,
            reached: chart.rows().map(is_reached).collect(),
            present,
            fired: fired(chart, |index| rate(Counted::Fired, index)),
            asked: asked.take(ASKED).collect(),
            odd,
        }
    }
}

/// A choice has fired as often as its branches together.
fn fired(chart: &Chart, own: impl Fn(u16) -> Rate) -> Vec<Option<Rate>> {
    let is_told = |index| {
        let root = chart.rule(chart.root(index));
        root.is_some_and(|it| {
            it.effect != Effect::Hold && !matches!(it.trigger, Trigger::Initial | Trigger::Branch)
        })
    };
    let mut rates: Vec<_> =
        chart.indexed_rules().map(|(at, _)| is_told(at).then(Rate::default)).collect();
    for (index, _) in chart.indexed_rules() {
        let Rate { total, per_second } = own(index);
        for around in chart.choices(index) {
            if let Some(sum) = &mut rates[usize::from(around)] {
                *sum = Rate {
                    total: sum.total.saturating_add(total),
                    per_second: sum.per_second + per_second,
                };
            }
        }
    }
    rates
}
