//! The optional parts of the engine. A table points at those that it uses, so that the linker
//! leaves the others out.

use super::{
    DynHost, Host, Instance, Op, Outcome, Position, View,
    choice::{CHOICES, CHOICES_WITH_SCORES, Choices},
    done::{FINALS, Finals},
    hold::{HOLDS, HOLDS_WITH_BUFFERS, Holds},
    lasting::TIMERS_WITH_LASTING,
    regions,
    timers::{TIMERS, Timers},
};
use crate::{
    limits::{DEPTH, MEMORY},
    table::{Chart, Test},
};

/// A chart, with the parts of the engine that it needs.
#[repr(C)]
pub struct Program {
    /// The chart.
    pub chart: Chart,
    pub(super) extensions: Extensions,
    /// The form of the engine that runs it, if no tracer asks for the full one.
    /// `None` for a table that the flat shortcut runs.
    pub(crate) engine: Option<Perform>,
    /// Whether that is the basic one.
    is_basic: bool,
    /// The form that runs it even if it is flat.
    #[cfg(feature = "trace")]
    own_engine: Perform,
}

pub(crate) type Perform = fn(&mut Instance<'_>, &mut dyn Host, Op) -> Outcome;

pub(super) struct Extensions {
    pub(super) is_in: Option<fn(&View<'_>, &Test) -> bool>,
    pub(super) choices: Option<&'static Choices>,
    pub(super) finals: Option<&'static Finals>,
    pub(super) holds: Option<&'static Holds>,
    pub(super) timers: Option<&'static Timers>,
    pub(super) regions: Option<regions::Take>,
}

impl Extensions {
    pub(super) const NONE: Self =
        Self { is_in: None, choices: None, finals: None, holds: None, timers: None, regions: None };
}

impl Program {
    /// The program of the named machines whose events are `E`.
    #[cfg(feature = "alloc")]
    pub(crate) fn named<E: crate::Events>() -> &'static Self {
        const { &Self::new(Chart::named(E::NAMES), false) }
    }

    pub(crate) const fn new(chart: Chart, has_shortcut: bool) -> Self {
        let uses = chart.uses;
        let extensions = Extensions {
            is_in: if uses.is_in { Some(is_in) } else { None },
            choices: if uses.scores {
                Some(&CHOICES_WITH_SCORES)
            } else if uses.choices {
                Some(&CHOICES)
            } else {
                None
            },
            finals: if uses.finals { Some(&FINALS) } else { None },
            holds: if uses.buffers {
                Some(&HOLDS_WITH_BUFFERS)
            } else if uses.holds {
                Some(&HOLDS)
            } else {
                None
            },
            timers: if uses.lasting_guards {
                Some(&TIMERS_WITH_LASTING)
            } else if uses.timers {
                Some(&TIMERS)
            } else {
                None
            },
            regions: if uses.regions { Some(regions::take_for(chart.root.lanes)) } else { None },
        };
        let is_basic = !(uses.actions || uses.always)
            && matches!(
                extensions,
                Extensions {
                    is_in: None,
                    choices: None,
                    finals: None,
                    holds: None,
                    timers: None,
                    regions: None
                }
            );
        let engine: Perform = match (uses.done || uses.initial_actions, uses.regions) {
            _ if is_basic => basic,
            (false, _) => full,
            (true, false) => with_scratch::<DEPTH, DEPTH>,
            // Each active parent has a clock, which bounds how many can decide or be done at once.
            (true, true) if chart.memory.size <= 32 => with_scratch::<DEPTH, { 2 * DEPTH }>,
            (true, true) => with_scratch::<{ MEMORY / 4 }, { MEMORY / 4 }>,
        };
        Self {
            engine: if has_shortcut { None } else { Some(engine) },
            chart,
            extensions,
            is_basic,
            #[cfg(feature = "trace")]
            own_engine: engine,
        }
    }

    /// The form of the engine for a machine that has a tracer.
    #[inline(always)]
    pub(crate) fn telling_engine(&self) -> Option<Perform> {
        self.engine.filter(|_| !self.is_basic).or(Some(full))
    }

    /// The same for a tracer that needs no [`Stage`](super::Stage), and decides nothing.
    #[inline(always)]
    pub(crate) fn recording_engine(&self) -> Option<Perform> {
        #[cfg(feature = "trace")]
        return Some(self.own_engine);
        #[cfg(not(feature = "trace"))]
        self.telling_engine()
    }
}

#[inline(never)]
fn basic(instance: &mut Instance<'_>, host: &mut dyn Host, op: Op) -> Outcome {
    let host = &mut DynHost::<false>(host);
    instance.begin(host, op);
    let taken = instance.run_to_completion(host);
    instance.outcome(taken)
}

#[inline(never)]
fn full(instance: &mut Instance<'_>, host: &mut dyn Host, op: Op) -> Outcome {
    let host = &mut DynHost::<true>(host);
    instance.begin(host, op);
    let taken = instance.run_to_completion(host);
    instance.outcome(taken)
}

pub(super) fn is_in(view: &View<'_>, test: &Test) -> bool {
    match *test {
        Test::In(row) => view.is_active(row),
        Test::HasTag(id) => view.has_tag(id),
        _ => false,
    }
}

/// Makes a call with room for the `initial` choices of one transition, and the notices of all.
fn with_scratch<const BRANCHES: usize, const NOTICES: usize>(
    instance: &mut Instance<'_>,
    host: &mut dyn Host,
    op: Op,
) -> Outcome {
    let (mut branches, mut notices) = ([0; BRANCHES], [Default::default(); NOTICES]);
    let mut scratch = super::instance::Scratch::new(&mut branches, &mut notices);
    let mut inner = Instance::new(instance.cursor, instance.program, instance.memory);
    inner.scratch = Some(&mut scratch);
    inner.is_traced = instance.is_traced;
    inner.skips_rules = instance.skips_rules;
    full(&mut inner, host, op)
}
