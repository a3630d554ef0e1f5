//! The machines of one type that are traced in full.

use std::collections::VecDeque;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use detent_trace::studio::{Monitor, Writer};

use super::tables::Tables;

/// How many of each table are watched from the start, so that they have a past when one is picked.
pub(super) const FIRST: usize = 16;
/// The most that are watched unasked: those, and those that have `RecordTransitions`.
const UNASKED: usize = 192;
/// The most that are watched because Studio picked them. One more takes the place of the oldest.
const PICKED: usize = 64;

#[derive(Default)]
pub(super) struct Watched {
    pub(super) followers: EntityHashMap<Monitor>,
    /// Oldest first.
    picked: VecDeque<Entity>,
    /// Those that were dropped, and are yet to rejoin the crowd.
    pub(super) released: Vec<Entity>,
}

impl Watched {
    pub(super) fn has(&self, entity: Entity) -> bool {
        self.followers.contains_key(&entity)
    }

    pub(super) fn has_room_unasked(&self) -> bool {
        self.followers.len() < UNASKED + self.picked.len()
    }

    /// Notes that one which has just been added was picked, and drops the oldest if they are too many.
    pub(super) fn pick(&mut self, entity: Entity, tables: &mut Tables, out: (&mut Writer, u32)) {
        if self.picked.len() == PICKED {
            self.remove(self.picked[0], false, tables, out);
        }
        self.picked.push_back(entity);
    }

    pub(super) fn remove(
        &mut self,
        entity: Entity,
        is_gone: bool,
        tables: &mut Tables,
        (writer, time_ms): (&mut Writer, u32),
    ) {
        let Some(monitor) = self.followers.remove(&entity) else { return };
        tables.of_source(monitor.table()).into_iter().for_each(|table| table.watched -= 1);
        monitor.end(writer, time_ms, is_gone);
        self.picked.retain(|&it| it != entity);
        self.released.push(entity);
    }
}
