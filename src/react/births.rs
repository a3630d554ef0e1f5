//! The birth numbers of one type's machines, which give them their order and their default seeds.

use std::{collections::VecDeque, time::Duration};

use bevy_ecs::{change_detection::Tick, prelude::*};
use bevy_platform::collections::HashMap;
use bevy_time::Time;
use detent_core::{Fsm, Status};

use crate::{machine::StateMachine, names};

/// How many frames with births are remembered, for a rollback to go back to.
const FRAMES: usize = 1024;

/// How many charts are remembered, so that their machines can be spawned with no more ado.
const CHARTS: usize = 128;

#[derive(Default)]
pub(crate) struct Births {
    /// Whether the plugin has the components that chart files list.
    pub(crate) binds_lists: bool,
    last: u32,
    /// By the entity's index, the number of its machine, or 0.
    seats: Vec<u32>,
    /// The machines that have come with a number since the last update, and whether from a save.
    arrivals: Vec<(Entity, bool)>,
    /// While there are some, how many machines have each number.
    counts: HashMap<u32, u32>,
    /// The time of each frame with births, and the last number before it.
    frames: VecDeque<(Duration, u32)>,
    time_written: Tick,
    /// The time of a frame that has had no birth yet.
    now: Option<Duration>,
    charts: VecDeque<usize>,
}

/// What [`Births::note_time`] needs of `Time`, unless that stands still.
#[inline]
pub(crate) fn time(world: &World) -> Option<(Tick, Duration)> {
    let time = world.get_resource_ref::<Time>()?;
    (!time.delta().is_zero()).then(|| (time.last_changed(), time.elapsed()))
}

impl Births {
    /// The number of the machine that was last seen on `entity`, or 0.
    #[inline]
    pub(crate) fn of(&self, entity: Entity) -> u32 {
        self.seats.get(entity.index_u32() as usize).copied().unwrap_or(0)
    }

    /// Call before a birth.
    #[inline]
    pub(crate) fn note_time(&mut self, time: Option<(Tick, Duration)>) {
        if let Some((written, now)) = time.filter(|it| it.0 != self.time_written) {
            (self.time_written, self.now) = (written, Some(now));
        }
    }

    /// If `Time` has been rolled back, so is the count, and a frame that is played again gives the same
    /// numbers.
    #[cold]
    fn begin_frame(&mut self, now: Duration) {
        let at = self.frames.partition_point(|&(time, _)| time < now);
        let before = self.frames.get(at).map_or(self.last, |&(_, last)| last);
        if before != self.last {
            self.last = self.seats.iter().copied().fold(before, u32::max);
        }
        self.frames.truncate(at);
        self.frames.drain(..at.saturating_sub(FRAMES - 1));
        self.frames.push_back((now, before));
    }

    /// The number of a new machine on `entity`.
    #[inline]
    pub(crate) fn next<M: Fsm>(&mut self, entity: Entity) -> u32 {
        self.now.take().into_iter().for_each(|now| self.begin_frame(now));
        self.last = self.last % StateMachine::<M>::LAST_BIRTH + 1;
        self.set(entity, self.last);
        self.last
    }

    #[inline]
    pub(crate) fn set(&mut self, entity: Entity, birth: u32) {
        let index = entity.index_u32() as usize;
        if self.seats.len() <= index {
            self.seats.resize(index + 1, 0);
        }
        let old = std::mem::replace(&mut self.seats[index], birth);
        if !self.counts.is_empty() {
            self.counts.entry(old).and_modify(|count| *count = count.saturating_sub(1));
            *self.counts.entry(birth).or_default() += 1;
        }
    }

    /// Whether the names of the chart with this key have been noted lately.
    #[inline]
    pub(crate) fn has_seen(&self, key: usize) -> bool {
        self.charts.iter().rev().any(|&seen| seen == key)
    }

    /// Takes note of a machine's chart, unless that has been done lately.
    pub(crate) fn note_chart<M: Fsm>(&mut self, entity: Entity, machine: &StateMachine<M>) {
        if let Some(table) = machine.table()
            && !self.has_seen(table.chart().key())
        {
            self.charts.drain(..self.charts.len().saturating_sub(CHARTS));
            self.charts.push_back(table.chart().key());
            names::add_chart::<M>(table.chart(), machine.static_chart());
            if !(self.binds_lists || table.chart().components().is_empty()) {
                let what = "its chart lists components, which the plugin does not know: give it the registry by `with_chart_components`";
                crate::mistakes::warn(format_args!("{} of {entity}", M::TYPE_NAME), None, what);
            }
            #[cfg(feature = "checker")]
            crate::checker::search(table);
        }
    }

    /// Takes note of a machine that has come onto `entity`, in whatever way.
    pub(crate) fn admit<M: Fsm>(&mut self, entity: Entity, machine: &mut StateMachine<M>) {
        self.note_chart(entity, machine);
        let own = machine.birth();
        if own != 0 && own != self.of(entity) {
            if self.counts.is_empty() {
                self.seats
                    .iter()
                    .chain(&[0])
                    .for_each(|&birth| *self.counts.entry(birth).or_default() += 1);
            }
            let has_run = machine.is_running()
                || machine.waiting().is_some_and(|it| it.save.current_name().is_some());
            self.arrivals.push((entity, machine.is_waiting()));
            if has_run || self.counts.get(&own).is_none_or(|&count| count == 0) {
                self.last = self.last.max(own);
                self.set(entity, own);
            }
        }
        if own == 0 || own != self.of(entity) {
            machine.set_birth(self.next::<M>(entity));
        }
        if machine.is_running() && machine.view().lacks_seed() {
            // Its table has gained chance since it was saved, and each copy is to differ.
            if self.counts.get(&machine.birth()) > Some(&1) {
                machine.set_birth(self.next::<M>(entity));
            }
            machine.ensure_seed();
        }
    }

    pub(crate) fn has_arrivals(&self) -> bool {
        !self.arrivals.is_empty()
    }

    /// New numbers for the arrivals whose own are in use. That is judged only now, since a copy may come
    /// before its original goes. Saves that came together stay in their order.
    pub(super) fn renumber_copies<M: Fsm>(&mut self) -> Vec<(Entity, u32)> {
        let mut arrivals = std::mem::take(&mut self.arrivals);
        arrivals.sort_by_key(|&(entity, _)| self.of(entity));
        let is_copy = |births: &Self, entity| {
            births.of(entity) != 0 && births.counts.get(&births.of(entity)) > Some(&1)
        };
        let saves_collide =
            arrivals.iter().any(|&(entity, is_save)| is_save && is_copy(self, entity));
        let mut numbers = Vec::new();
        for (entity, is_save) in arrivals {
            if is_copy(self, entity) || (is_save && saves_collide && self.of(entity) != 0) {
                numbers.push((entity, self.next::<M>(entity)));
            }
        }
        self.counts = HashMap::default();
        numbers
    }
}
