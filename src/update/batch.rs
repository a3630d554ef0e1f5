//! The fast path: one thread's share of an update.

use bevy_ecs::{prelude::*, query::QueryItem};

use super::{Shared, Sinks, Turn, sink::Sink};
use crate::{EcsFsm, StateMachine, access::QueryOf, machine::Storage};

const BLOCK: usize = 128;
const END: u8 = u8::MAX;

type Item<'w, 's, M> = (Entity, Mut<'w, StateMachine<M>>, QueryItem<'w, 's, QueryOf<M>>);

pub(super) struct Batch<'a, 'w, 's, 'pw, 'ps, M: EcsFsm>(Box<Block<'a, 'w, 's, 'pw, 'ps, M>>);

struct Block<'a, 'w, 's, 'pw, 'ps, M: EcsFsm> {
    items: Vec<Item<'w, 's, M>>,
    last: [u8; 256],
    before: [u8; BLOCK],
    shared: &'a Shared<'a, 'pw, 'ps, M>,
    sinks: &'a Sinks<M>,
    sink: Sink<M>,
}

impl<'a, 'w, 's, 'pw, 'ps, M: EcsFsm> Batch<'a, 'w, 's, 'pw, 'ps, M> {
    pub(super) fn new(shared: &'a Shared<'a, 'pw, 'ps, M>, sinks: &'a Sinks<M>) -> Self {
        let items = Vec::with_capacity(BLOCK);
        Self(Box::new(Block {
            items,
            last: [END; 256],
            before: [END; BLOCK],
            shared,
            sinks,
            sink: sinks.take(),
        }))
    }

    #[inline(always)]
    pub(super) fn add(&mut self, mut item: Item<'w, 's, M>) {
        let block = &mut *self.0;
        let row = match &mut item.1.bypass_change_detection().0 {
            Storage::Small(core) => {
                let time_ms = core.cursor.time_ms.saturating_add(block.shared.frame.dt_ms);
                let node = core.table.shape().nodes.get(core.cursor.row_if_idle());
                if node.is_some_and(|node| time_ms < node.quiet_ms) {
                    core.cursor.time_ms = time_ms;
                    return;
                }
                core.cursor.current
            }
            Storage::Full(full) => full.cursor.current,
        };
        let at = block.items.len();
        block.before[at % BLOCK] = std::mem::replace(&mut block.last[usize::from(row)], at as u8);
        block.items.push(item);
        if at + 1 == BLOCK {
            block.run();
        }
    }
}

impl<M: EcsFsm> Block<'_, '_, '_, '_, '_, M> {
    #[inline(never)]
    fn run(&mut self) {
        for last in &mut self.last {
            let mut at = std::mem::replace(last, END);
            while let Some((entity, machine, item)) = self.items.get_mut(usize::from(at)) {
                let mut turn = Turn {
                    entity: *entity,
                    machine,
                    item,
                    shared: self.shared,
                    sink: &mut self.sink,
                };
                turn.update();
                turn.finish();
                at = self.before[usize::from(at) % BLOCK];
            }
        }
        self.items.clear();
    }
}

impl<M: EcsFsm> Drop for Block<'_, '_, '_, '_, '_, M> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.run();
            self.sinks.give_back(std::mem::take(&mut self.sink));
        }
    }
}
