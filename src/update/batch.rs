//! The fast path: one thread's share of an update.
//!
//! Calling each machine's callback in storage order mispredicts a jump for nearly every entity. So
//! machines are taken a block at a time, in two passes:
//!
//! 1. [`Block::add`] advances each machine's clocks, in storage order. Most machines that only wait
//!    for a timeout need nothing more. The others go into the block, with their state as a key.
//! 2. [`Block::run`] takes one state at a time, and sweeps the machines that have it. Every jump
//!    in a sweep goes the same way as for the machine before.
//!
//! A machine with anything unusual about it (not started, a deferred request, a recorder, its own
//! speed, named states) has the key [`ALONE`], and takes a [`Turn`] of its own.
//!
//! The order between entities does not show: see [`Sinks::drain`].

use std::hint::cold_path;

use bevy_ecs::{prelude::*, query::QueryItem};
use detent_core::{
    Table,
    host::{NONE, Pace, Sweep, sweep},
};

use super::{
    Shared, Sinks, Turn,
    listener::Listener,
    places::{BLOCK, Places},
    sink::Sink,
};
use crate::{
    EcsAccess, EcsFsm, StateMachine,
    access::{QueryOf, Visit},
    machine::Storage,
};

const ALONE: u8 = NONE;

type Item<'w, 's, M> = (Entity, Mut<'w, StateMachine<M>>, QueryItem<'w, 's, QueryOf<M>>);

/// A block and how full it is, for a parallel query. That has no way to say that it is done, so
/// the last block is run on drop.
pub(super) struct Batch<'a, 'w, 's, 'pw, 'ps, M: EcsFsm> {
    block: Box<Block<'a, 'w, 's, 'pw, 'ps, M>>,
    len: usize,
}

impl<'a, 'w, 's, 'pw, 'ps, M: EcsFsm> Batch<'a, 'w, 's, 'pw, 'ps, M> {
    #[inline(always)]
    pub(super) fn new(shared: &'a Shared<'a, 'pw, 'ps, M>, sinks: &'a Sinks<M>) -> Self {
        Self { block: Block::new(shared, sinks), len: 0 }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, item: Item<'w, 's, M>) {
        self.len = self.block.add(self.len, item);
    }

    /// Adds all of `items`, with the length in a register.
    #[inline(always)]
    pub(super) fn add_all(mut self, items: impl Iterator<Item = Item<'w, 's, M>>) {
        let block = &mut *self.block;
        self.len = items.fold(
            0,
            #[inline(always)]
            move |len, item| block.add(len, item),
        );
    }
}

impl<M: EcsFsm> Drop for Batch<'_, '_, '_, '_, '_, M> {
    #[inline(always)]
    fn drop(&mut self) {
        self.block.close(self.len);
    }
}

struct Block<'a, 'w, 's, 'pw, 'ps, M: EcsFsm> {
    items: [Option<Item<'w, 's, M>>; BLOCK],
    keys: [u8; BLOCK],
    /// The table of the batch's first small machine. Most crowds have only one.
    usual: Option<&'static Table<M>>,
    /// By row, the usual table's [`quiet_ms`](detent_core::host::Node::quiet_ms).
    quiet_ms: [u32; ALONE as usize],
    /// The places whose machine is not a small one of the usual table.
    unusual: Places,
    dt_ms: u32,
    shared: &'a Shared<'a, 'pw, 'ps, M>,
    sinks: &'a Sinks<M>,
    sink: Sink<M>,
}

impl<'a, 'w, 's, 'pw, 'ps, M: EcsFsm> Block<'a, 'w, 's, 'pw, 'ps, M> {
    #[inline(never)]
    fn new(shared: &'a Shared<'a, 'pw, 'ps, M>, sinks: &'a Sinks<M>) -> Box<Self> {
        Box::new(Self {
            items: [const { None }; BLOCK],
            keys: [ALONE; BLOCK],
            usual: None,
            quiet_ms: [0; ALONE as usize],
            unusual: Places::default(),
            dt_ms: shared.frame.dt_ms,
            shared,
            sinks,
            sink: sinks.take(),
        })
    }

    /// The first pass, for a block that holds `len` machines. Returns how many it holds then.
    ///
    /// This is inlined into Bevy's loops, and is written to load as little as it can.
    #[inline(always)]
    fn add(&mut self, len: usize, mut item: Item<'w, 's, M>) -> usize {
        let at = len % BLOCK;
        let machine = &mut item.1.bypass_change_detection().0;
        if let Storage::Small(core) = machine
            && self.usual.is_some_and(|usual| std::ptr::eq(usual, core.table))
            && let row = core.cursor.row_if_idle()
            && let Some(&quiet_ms) = self.quiet_ms.get(row)
        {
            core.cursor.advance(self.dt_ms);
            if core.cursor.time_ms < quiet_ms {
                return at;
            }
            self.keys[at] = row as u8;
        } else {
            cold_path();
            if !self.admit_unusual(at, machine) {
                return at;
            }
        }
        self.items[at] = Some(item);
        if at + 1 == BLOCK {
            cold_path();
            self.run(BLOCK);
            return 0;
        }
        at + 1
    }

    /// The first pass for any other machine. Returns whether it needs the place `at`.
    #[inline(never)]
    fn admit_unusual(&mut self, at: usize, machine: &mut Storage<M>) -> bool {
        let (table, cursor, memory) = match machine {
            Storage::Small(core) => {
                if self.usual.is_none() {
                    self.usual = Some(core.table);
                    let nodes = core.table.shape().nodes;
                    self.quiet_ms.iter_mut().zip(nodes).for_each(|(ms, node)| *ms = node.quiet_ms);
                }
                (Some(core.table), &mut core.cursor, None)
            }
            Storage::Full(full) => (
                full.table().filter(|_| full.is_ordinary()),
                &mut full.cursor,
                Some(&mut full.memory),
            ),
        };
        self.keys[at] = ALONE;
        if let Some(node) = table.and_then(|table| table.shape().nodes.get(cursor.row_if_idle())) {
            cursor.advance(self.dt_ms);
            if let Some(memory) = memory {
                memory.advance(node.depth, self.dt_ms);
            }
            if cursor.time_ms < node.quiet_ms {
                return false;
            }
            self.keys[at] = cursor.current;
        }
        self.unusual.insert(at);
        true
    }

    #[inline(never)]
    fn close(&mut self, len: usize) {
        if !std::thread::panicking() {
            self.run(len);
            self.sinks.give_back(std::mem::take(&mut self.sink));
        }
    }

    /// Updates the first `len` machines.
    #[inline(never)]
    fn run(&mut self, len: usize) {
        let mut left = Places::before(len);
        while let Some(first) = left.first() {
            let key = self.keys[first];
            let group = left.take(&self.keys, key);
            match self.items[first].as_ref().and_then(|(_, machine, _)| machine.table()) {
                Some(table) if key != ALONE => self.sweep(table, key, group, &mut left),
                _ => self.take_turns(group),
            }
        }
        self.unusual = Places::default();
    }

    #[inline(never)]
    fn take_turns(&mut self, group: Places) {
        group.each(&mut self.items, |_, (entity, machine, item)| {
            let (shared, sink) = (self.shared, &mut self.sink);
            Turn { entity: *entity, machine, item, shared, sink }.update();
        });
    }

    /// Updates those of `group` that run `table`, and adds the rest to `others`.
    #[inline(never)]
    fn sweep(&mut self, table: &'static Table<M>, leaf: u8, group: Places, others: &mut Places) {
        let Shared { frame, param, wanted } = *self.shared;
        let Sink { queue, effects, agenda, .. } = &mut self.sink;
        let env = M::Data::env(
            param,
            Visit { entity: Entity::PLACEHOLDER, frame, queue, speed: Pace::UNIT },
        );
        let mut listener = Listener::new(effects, wanted, None, false);
        sweep((table, leaf), frame.dt_ms, agenda, env, &mut listener, |sweep| {
            if let Some(update) = sweep.lone_update().filter(|_| !group.overlaps(self.unusual)) {
                group.each(
                    &mut self.items,
                    #[inline(always)]
                    |_, item| {
                        let Storage::Small(core) = &item.1.0 else { return };
                        let cursor = core.cursor;
                        M::Data::visit(sweep.host().0, item.0);
                        let asked = sweep.update_with(update, cursor, M::Data::me(&mut item.2));
                        end_turn(sweep, item, asked);
                    },
                );
            } else {
                group.each(
                    &mut self.items,
                    #[inline(always)]
                    |at, item| {
                        let Some((cursor, memory)) = item.1.0.in_table(table) else {
                            return others.insert(at);
                        };
                        M::Data::visit(sweep.host().0, item.0);
                        let asked = sweep.update(cursor, memory, M::Data::me(&mut item.2));
                        end_turn(sweep, item, asked);
                    },
                );
            }
        });
    }
}

#[inline(always)]
fn end_turn<M: EcsFsm>(
    sweep: &mut Sweep<'_, '_, '_, '_, M, Listener<'_, M>>,
    item: &mut Item<'_, '_, M>,
    asked: bool,
) {
    if asked || M::Data::has_commands(sweep.host().0) {
        end_eventful_turn(sweep, item, asked);
    }
}

#[inline(never)]
fn end_eventful_turn<M: EcsFsm>(
    sweep: &mut Sweep<'_, '_, '_, '_, M, Listener<'_, M>>,
    (entity, machine, item): &mut Item<'_, '_, M>,
    asked: bool,
) {
    let parts = machine.bypass_change_detection().0.parts();
    let transitions =
        if asked { sweep.finish(parts.cursor, parts.memory, M::Data::me(item)) } else { 0 };
    let (env, listener) = sweep.host();
    listener.effects.count(transitions, machine);
    listener.effects.end_turn(*entity, M::Data::queue(env));
}
