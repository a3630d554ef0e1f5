//! Why each rule has not fired, in plain words.
//!
//! No guard is asked again. A reason is what the machine itself last told of the rule, or else what
//! follows from its clocks and from the order in which rules are tried.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use detent_core::ErrorKind;
use detent_trace::studio::{Effect, Phrase, Timer, Trigger, Wait, What};
use serde::Serialize;

use super::words::{capitalized, clock, count, duration};
use crate::model::{Chart, Configuration, Cursor, Entry, History, Rule};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Reason {
    rule: u16,
    /// The state that declares it, and the rule itself.
    owner: String,
    line: String,
    verdict: Verdict,
    text: String,
    /// From 0 to 1, if it waits for time.
    progress: Option<f32>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Refusal {
    rule: u16,
    at: Cursor,
    text: String,
    /// The part of its label that said no, such as `is_ready`.
    clause: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
enum Verdict {
    Waits,
    Counts,
    Refused,
    /// Another rule won.
    Lost,
    Fired,
    Skipped,
}

type Answer = (Verdict, String);

/// A machine at `time_ms`, when the entry at `place` is its last.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub history: &'a History,
    pub place: usize,
    pub time_ms: u64,
}

impl<'a> Moment<'a> {
    fn config(&self) -> &'a Configuration {
        &self.history.entries[self.place].config
    }

    fn chart(&self) -> &'a Chart {
        &self.config().chart
    }

    /// The entries up to this moment that are of the same chart, newest first.
    fn past(&self) -> impl Iterator<Item = &'a Entry> + Clone + use<'a> {
        let chart = &self.config().chart;
        self.history
            .back_from(self.place)
            .take_while(move |it| Arc::ptr_eq(&it.config.chart, chart))
    }

    /// The rules of the active states, innermost first, without their branches.
    fn rules(&self) -> impl Iterator<Item = (u16, &'a Rule)> + use<'a> {
        let (config, chart) = (self.config(), self.chart());
        let owners = config.visits.iter().rev().map(|visit| Some(visit.row));
        let owners = owners.chain(config.visits.first().map(|_| None));
        owners.flat_map(move |owner| {
            let is_own = move |rule: &Rule| {
                rule.state == owner && !matches!(rule.trigger, Trigger::Branch | Trigger::Initial)
            };
            chart.indexed_rules().filter(move |(_, rule)| is_own(rule))
        })
    }

    fn reason(&self, index: u16, rule: &Rule, (verdict, text): Answer) -> Reason {
        let chart = self.chart();
        let timers = self.config().timers_of(index, self.time_ms);
        let timer =
            timers.iter().find(|timer| matches!(timer.wait, Wait::After | Wait::Every | Wait::For));
        Reason {
            rule: index,
            owner: rule.state.map_or("any state", |row| chart.name_of(row)).into(),
            line: chart.line(index),
            verdict,
            text,
            progress: timer.map(|it| (it.elapsed as f32 / it.length.max(1) as f32).min(1.0)),
        }
    }

    /// One for each rule of the active states.
    pub fn reasons(&self) -> Vec<Reason> {
        let rules = self.rules().filter(|_| !self.config().is_finished());
        rules.map(|(index, rule)| self.reason(index, rule, self.answer(index, rule))).collect()
    }

    /// If this moment is that of a rule's transition: the rules and branches that said no before it,
    /// and those that it kept from being tried.
    pub fn rivals(&self) -> Vec<Reason> {
        let entry = &self.history.entries[self.place];
        let (Some(What::Transition(_, Some(winner), event)), Some(place)) =
            (entry.what(), self.place.checked_sub(1))
        else {
            return Vec::new();
        };
        let before = Self { place, time_ms: entry.time_ms, ..*self };
        let rivals = before.rules().filter_map(|(index, rule)| {
            let is_rival = event.map_or(rule.recurs(), |event| rule.events.contains(&event));
            let is_left = |row| entry.config.visit(row).is_none_or(|it| it.serial == entry.serial);
            let answer = match before.answer(index, rule) {
                _ if index == before.chart().root(winner) => return None,
                own @ (Verdict::Refused, _) if !is_rival && rule.state.is_some_and(is_left) => own,
                _ if !is_rival => return None,
                (Verdict::Counts | Verdict::Skipped, _) => return None,
                _ if let Some(lost) = before.lost_to(index, winner, event) => lost,
                own @ (Verdict::Refused | Verdict::Lost, _) => own,
                _ => return None,
            };
            Some(Reason { progress: None, ..before.reason(index, rule, answer) })
        });
        let chart = before.chart();
        let just_before =
            before.past().take_while(|it| it.time_ms == entry.time_ms && !it.is_transition());
        let mut branches: Vec<_> = just_before
            .filter_map(|it| match it.what()? {
                What::SaidNo(index, _, clause)
                    if index != winner && chart.root(index) == chart.root(winner) =>
                {
                    let rule = chart.rule(index).filter(|rule| !rule.is_choice())?;
                    let text =
                        capitalized(&chart.words.text(Phrase::Refusal(index, clause)).to_string());
                    Some(before.reason(index, rule, (Verdict::Refused, text)))
                }
                _ => None,
            })
            .collect();
        for (index, score) in before.scores(chart.root(winner)) {
            let answer = match chart.choices(winner).any(|it| it == index) {
                true => (Verdict::Fired, format!("Won with a score of {score}")),
                false => (Verdict::Lost, format!("Lost with a score of {score}")),
            };
            branches.extend(chart.rule(index).map(|rule| before.reason(index, rule, answer)));
        }
        branches.sort_by_key(|reason| reason.rule);
        branches.dedup_by_key(|reason| reason.rule);
        branches.into_iter().chain(rivals).collect()
    }

    /// The last no of each rule and branch that has not fired since.
    pub fn refusals(&self) -> Vec<Refusal> {
        let (chart, mut told) = (self.chart(), BTreeSet::new());
        let refusal = |entry: &Entry| match entry.what()? {
            What::SaidNo(rule, _, clause) if told.insert(rule) => {
                let text = chart.words.text(Phrase::Refusal(rule, clause)).to_string();
                let clause =
                    text.split_once(' ').and_then(|(_, rest)| rest.rsplit_once(" said no to "));
                let clause = clause.map(|(clause, _)| clause.into());
                Some(Refusal { rule, at: entry.cursor(), text: capitalized(&text), clause })
            }
            What::Transition(_, Some(rule), _) | What::Stayed(rule, _) => {
                told.extend(chart.choices(rule));
                None
            }
            _ => None,
        };
        self.past().filter_map(refusal).collect()
    }

    /// The events that no rule has taken, newest first.
    pub fn untaken(&self) -> impl Iterator<Item = (&'a Entry, String)> + use<'a> {
        let chart = self.chart();
        // The event of the entry after this one, if that was at the same time.
        let mut later = None;
        self.past().filter_map(move |entry| {
            let what = entry.what().filter(|it| !matches!(it, What::Scored(..)))?;
            let next = std::mem::replace(&mut later, event_of(what).map(|it| (it, entry.time_ms)));
            let leaves =
                || entry.config.leaves().map(|it| chart.name_of(it)).collect::<Vec<_>>().join(", ");
            let text = match what {
                What::Refused(ErrorKind::NoRule, event) => {
                    format!(
                        "Nobody took `{}`: there was no rule for it in {}",
                        event.as_str(),
                        leaves()
                    )
                }
                What::SaidNo(rule, Some(event), clause) if next != Some((event, entry.time_ms)) => {
                    let refusal = chart.words.text(Phrase::Refusal(rule, clause));
                    format!("Nobody took `{}`: {refusal}", chart.event_name(event))
                }
                What::Expired(event) => {
                    format!(
                        "Nobody took `{}` in the time that it was held",
                        chart.event_name(event)
                    )
                }
                _ => return None,
            };
            Some((entry, text))
        })
    }

    fn answer(&self, index: u16, rule: &Rule) -> Answer {
        let (config, chart) = (self.config(), self.chart());
        let on_time = config.timers_of(index, self.time_ms).into_iter().find_map(answer_of_timer);
        let events = || {
            let names = rule.events.iter().map(|&kind| format!("`{}`", chart.event_name(kind)));
            names.collect::<Vec<_>>().join(" or ")
        };
        let target = rule.target.filter(|&row| config.visit(row).is_some() && !rule.reenters);
        match rule.trigger {
            _ if rule.effect == Effect::Hold => {
                match rule.events.iter().any(|it| config.held.contains(it)) {
                    true => {
                        (Verdict::Fired, format!("Is holding {} until a state takes it", events()))
                    }
                    false => (Verdict::Waits, format!("Will hold {} if it comes", events())),
                }
            }
            Trigger::Event => {
                let (verdict, last) = self
                    .last_event(index, rule)
                    .unwrap_or((Verdict::Waits, format!("Waits for {}", events())));
                (verdict, on_time.map_or(last.clone(), |(_, window)| format!("{last}. {window}")))
            }
            Trigger::Done => self.last_try(index, rule).unwrap_or_else(|| {
                let owner = rule.state.map_or("the machine", |row| chart.name_of(row));
                (Verdict::Waits, format!("Waits until {owner} reaches a final state"))
            }),
            _ if let Some(row) = target => (
                Verdict::Skipped,
                format!("Passed over, because {} is already active", chart.name_of(row)),
            ),
            _ => on_time
                .or_else(|| self.standings(index))
                .or_else(|| self.last_try(index, rule))
                .unwrap_or_else(|| {
                    let is_timed =
                        rule.label.starts_with("after ") || rule.label.starts_with("every ");
                    match config.timers_of(index, self.time_ms).is_empty() {
                        true if is_timed => {
                            (Verdict::Counts, "Waits for a time that it has not told".into())
                        }
                        _ => (Verdict::Waits, "Will be tried in the next update".into()),
                    }
                }),
        }
    }

    /// The last score of each branch of a rule, since the last transition. One is told only when it
    /// changes, so it may lie far back.
    fn scores(&self, root: u16) -> BTreeMap<u16, u32> {
        let chart = self.chart();
        let is_scored = |(index, rule): &(u16, &Rule)| {
            chart.root(*index) == root
                && rule
                    .choice
                    .and_then(|it| chart.rule(it))
                    .is_some_and(|it| it.effect == Effect::Best)
        };
        let (count, mut scores) =
            (chart.indexed_rules().filter(is_scored).count(), BTreeMap::new());
        for entry in self.history.entries.range(..=self.place).rev() {
            match entry.what() {
                _ if scores.len() == count || entry.is_transition() => break,
                _ if !Arc::ptr_eq(&entry.config.chart, &self.config().chart) => break,
                Some(What::Scored(branch, score)) if chart.root(branch) == root => {
                    scores.entry(branch).or_insert(u32::from_le_bytes(score));
                }
                Some(What::SaidNo(rule, ..)) if rule == root && scores.is_empty() => break,
                _ => {}
            }
        }
        scores
    }

    /// Those, in words.
    fn standings(&self, root: u16) -> Option<Answer> {
        let chart = self.chart();
        let standing = |(branch, score): (u16, u32)| {
            let target = chart.rule(branch).and_then(|it| it.target);
            let name = target.map_or_else(|| chart.line(branch), |row| chart.name_of(row).into());
            let is_active = target.is_some_and(|row| self.config().visit(row).is_some());
            format!("{name} {score}{}", if is_active { " (active)" } else { "" })
        };
        let all: Vec<_> = self.scores(root).into_iter().map(standing).collect();
        (!all.is_empty()).then(|| (Verdict::Waits, format!("Scores: {}", all.join(", "))))
    }

    /// The entries since the rule's state was entered, newest first.
    fn in_visit(&self, rule: &Rule) -> impl Iterator<Item = &'a Entry> + Clone + use<'a> {
        let visit = rule.state.and_then(|row| self.config().visit(row));
        let began = visit.map(|visit| visit.serial);
        self.past().take_while(move |entry| began.is_none_or(|began| entry.serial > began))
    }

    /// What came of the last event that the rule is for.
    fn last_event(&self, index: u16, rule: &Rule) -> Option<Answer> {
        let event = |entry: &Entry| event_of(entry.what()?).filter(|it| rule.events.contains(it));
        let last = self.in_visit(rule).find(|entry| event(entry).is_some())?;
        // The rules that were tried for it before the one that has the last word.
        let earlier =
            self.in_visit(rule).skip_while(|it| it.serial >= last.serial).take_while(|it| {
                let is_refusal = matches!(it.what(), Some(What::SaidNo(..) | What::Conflict(..)));
                it.time_ms == last.time_ms
                    && (matches!(it.what(), Some(What::Scored(..)))
                        || (is_refusal && event(it) == event(last)))
            });
        let (verdict, text) =
            match (self.own_word(index, [last].into_iter().chain(earlier)), last.what()?) {
                (Some(own), _) => own,
                (_, What::Transition(_, Some(winner), event) | What::Stayed(winner, event)) => {
                    self.lost_to(index, winner, event)?
                }
                _ => return None,
            };
        Some((verdict, format!("{text} (at {})", clock(last.time_ms))))
    }

    /// What came of the last try of a rule that takes no event.
    fn last_try(&self, index: u16, rule: &Rule) -> Option<Answer> {
        let since_transition = self.in_visit(rule).take_while(|entry| !entry.is_transition());
        self.own_word(index, since_transition).or_else(|| {
            let last = self.in_visit(rule).find(|entry| entry.is_transition())?;
            let Some(What::Transition(_, Some(winner), None)) = last.what() else { return None };
            self.lost_to(index, winner, None)
        })
    }

    /// The newest that `entries` tell of a rule or of its branches.
    fn own_word(&self, index: u16, entries: impl Iterator<Item = &'a Entry>) -> Option<Answer> {
        let chart = self.chart();
        entries.filter_map(Entry::what).find_map(|what| match what {
            What::SaidNo(rule, _, clause) if chart.root(rule) == index => {
                let refusal = chart.words.text(Phrase::Refusal(rule, clause));
                Some((Verdict::Refused, capitalized(&refusal.to_string())))
            }
            What::Conflict(rule, _, winner) if chart.root(rule) == index => Some((
                Verdict::Lost,
                format!("Dropped for {}, of an earlier region", self.name(winner)),
            )),
            What::Transition(_, Some(rule), _) | What::Stayed(rule, _)
                if chart.root(rule) == index =>
            {
                Some((Verdict::Fired, "Fired".into()))
            }
            _ => None,
        })
    }

    /// If `winner` is tried before the rule, so that its firing left the rule untried.
    fn lost_to(&self, index: u16, winner: u16, event: Option<u8>) -> Option<Answer> {
        let (chart, winner) = (self.chart(), self.chart().root(winner));
        let (own, other) = (chart.rule(index)?, chart.rule(winner)?);
        let are_alike = event.is_some() || (own.recurs() && other.recurs());
        (are_alike && chart.preempts(winner, index)).then(|| {
            let won =
                event.map_or("came".into(), |kind| format!("took `{}`", chart.event_name(kind)));
            (Verdict::Lost, format!("Not tried, because {} {won} first", self.name(winner)))
        })
    }

    /// Such as ``Idle's rule `on Hit → Stunned` ``.
    fn name(&self, index: u16) -> String {
        let chart = self.chart();
        match chart.rule(index).and_then(|rule| rule.state) {
            Some(row) => format!("{}'s rule `{}`", chart.name_of(row), chart.line(index)),
            None => format!("the any-state rule `{}`", chart.line(index)),
        }
    }
}

/// The event that a record is about.
pub fn event_of(what: What) -> Option<u8> {
    match what {
        What::Transition(.., event) | What::Stayed(_, event) => event,
        What::SaidNo(_, event, _) | What::Conflict(_, event, _) => event,
        What::Held(event) => Some(event),
        What::Expired(_) | What::Refused(..) | What::Scored(..) => None,
    }
}

/// `None` if the timer lets its rule be tried.
fn answer_of_timer(Timer { wait, counts_ticks, elapsed, length, .. }: Timer) -> Option<Answer> {
    let time = |it: u32| if counts_ticks { count(it.into(), "tick") } else { duration(it.into()) };
    let left = time(length.saturating_sub(elapsed));
    Some(match wait {
        Wait::Spent => (Verdict::Fired, "Has fired, and does so once in a visit".into()),
        Wait::During(last) if elapsed > last => {
            (Verdict::Skipped, format!("Its window closed {} ago", time(elapsed - last)))
        }
        _ if elapsed >= length => return None,
        Wait::During(_) => (Verdict::Counts, format!("Its window opens in {left}")),
        Wait::For => (
            Verdict::Counts,
            format!("Its guard has passed for {} of {}", time(elapsed), time(length)),
        ),
        Wait::After | Wait::Every => (Verdict::Counts, format!("{left} left of {}", time(length))),
    })
}
