//! Random access to a query's items, a block of rows at a time. It is the crate's only `unsafe`.
//!
//! Bevy's safe ways in are an iterator, which cannot go back, and `Query::get`, which looks the
//! entity up. Kernels visit a block's rows several times and in any order, for any query data. So
//! this does what Bevy's `QueryIter` does, through the same public traits, with an index in place
//! of a cursor.
//!
//! # Why it is sound
//!
//! 1. **Access.** [`Rows`] registers the access of a `Query<Q, Own>`, by calling that parameter's own
//!    methods. It fetches with a second `Q::State`, since Bevy's is private. That is made from the
//!    same world, and is asserted to need no more access than the first, nested queries included.
//! 2. **Only matched rows.** A [`Span`] is made from the archetypes that the query's state has just
//!    matched, in this run of the system, and no entity can move while a system with shared access
//!    runs. It names rows of a table or of an archetype that exist and belong to those archetypes.
//!    [`ByEntity`] gives the row where an entity is, if the query has matched an entity of its
//!    archetype. [`FetchSource::rows_of`] asserts that the second state matches too.
//! 3. **Spans do not overlap.** An entity is in one archetype and one table row, and each is put in
//!    one span.
//! 4. **Each span is handed out once.** [`Blocks::next`] takes an index from an atomic counter.
//!    `Blocks` borrows `Rows` mutably, so nothing else can use the query while a block lives. So does
//!    `ByEntity`, which has one block out at a time, since that borrows it mutably.
//! 5. **One item of a block at a time.** [`Block::get`] checks its index, and its item borrows the
//!    block mutably, as does a [`reborrow`](Block::reborrow). Items of different blocks are of
//!    different entities, which `IterQueryData` promises may be alive together, as in `par_iter`.
//!    A row may be fetched again once its earlier item is dead, and `reborrow` clones the fetch as
//!    Bevy's own cursor does.
//! 6. **Threads.** `Blocks` is `Sync` by its fields alone. Each fetch is made on the thread that uses
//!    it, again as in `par_iter`.

#![allow(unsafe_code, reason = "Bevy has no safe random access to the rows of any query data")]

use std::{
    ops::Range,
    sync::atomic::{AtomicUsize, Ordering},
};

use bevy_ecs::{
    archetype::{Archetype, ArchetypeEntity, ArchetypeId},
    change_detection::Tick,
    prelude::*,
    query::{FilteredAccess, FilteredAccessSet, IterQueryData},
    storage::{Table, TableId, TableRow},
    system::{SystemAccess, SystemMeta, SystemParam, SystemParamValidationError},
    world::unsafe_world_cell::UnsafeWorldCell,
};
use nonmax::NonMaxU32;

const UNSTEADY: &str = "the query data must ask for the same each time that its state is made";

/// The entities whose machines run here. It is decided by archetype, so rows need no test.
type Own = Without<crate::replica::Replica>;

/// A system parameter with the access of `Query<Q, Own>`.
pub(crate) struct Rows<'w, 's, Q: IterQueryData + 'static> {
    world: UnsafeWorldCell<'w>,
    state: &'s mut State<Q>,
    last_run: Tick,
    this_run: Tick,
}

pub(crate) struct State<Q: IterQueryData + 'static> {
    query: QueryState<Q, Own>,
    fetch: Q::State,
    spans: Vec<Span>,
    /// Scratch: the matched archetypes that have entities, by table.
    archetypes: Vec<(TableId, ArchetypeId)>,
    /// Scratch: by row, for a table of which only some rows match.
    is_matched: Vec<bool>,
}

/// The rows of one block: of the archetype's table if `Q::IS_DENSE`, and otherwise of the archetype.
struct Span {
    archetype: ArchetypeId,
    rows: Range<u32>,
}

// SAFETY: see 1 in the module's comment.
unsafe impl<Q: IterQueryData + 'static> SystemParam for Rows<'_, '_, Q> {
    type State = State<Q>;
    type Item<'w, 's> = Rows<'w, 's, Q>;

    fn init_state(world: &mut World) -> State<Q> {
        let (query, fetch) = (Query::<Q, Own>::init_state(world), Q::init_state(world));
        let mut needed = FilteredAccess::default();
        Q::update_component_access(&fetch, &mut needed);
        assert!(needed.access().is_subset(query.component_access().access()), "{UNSTEADY}");
        State { query, fetch, spans: Vec::new(), archetypes: Vec::new(), is_matched: Vec::new() }
    }

    fn init_access(
        state: &State<Q>,
        meta: &mut SystemMeta,
        access: &mut SystemAccess,
        world: &mut World,
    ) {
        Query::<Q, Own>::init_access(&state.query, meta, access, world);

        let (mut first, mut second) = (FilteredAccessSet::new(), FilteredAccessSet::new());
        let world = world.as_unsafe_world_cell_readonly();
        state.query.init_access(None, &mut first, world);
        second.add(state.query.component_access().clone());
        Q::init_nested_access(&state.fetch, None, &mut second, world);
        assert!(first == second, "{UNSTEADY}");
    }

    unsafe fn get_param<'w, 's>(
        state: &'s mut State<Q>,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        this_run: Tick,
    ) -> Result<Rows<'w, 's, Q>, SystemParamValidationError> {
        // This also checks that it is the world that the state was made from.
        state.query.update_archetypes_unsafe_world_cell(world);
        Q::update_archetypes(&mut state.fetch, world);
        Ok(Rows { world, state, last_run: meta.get_last_run(), this_run })
    }
}

impl<Q: IterQueryData + 'static> Rows<'_, '_, Q> {
    /// The same rows as an ordinary query.
    pub(crate) fn query(&mut self) -> Query<'_, '_, Q, Own> {
        // SAFETY: the system has the query's access (1), and the query borrows `self` mutably (4).
        unsafe {
            self.state.query.query_unchecked_manual_with_ticks(
                self.world,
                self.last_run,
                self.this_run,
            )
        }
    }

    /// The rows in blocks of up to `len`, which any number of threads may take.
    pub(crate) fn blocks(&mut self, len: u16) -> Blocks<'_, Q> {
        let State { query, fetch, spans, archetypes, is_matched } = &mut *self.state;
        let all = self.world.archetypes();
        archetypes.clear();
        archetypes.extend(
            query
                .matched_archetypes()
                .filter(|&id| !all[id].is_empty())
                .map(|id| (all[id].table_id(), id)),
        );
        archetypes.sort_unstable_by_key(|(table, archetype)| (table.as_u32(), archetype.index()));

        spans.clear();
        let mut add = |archetype: ArchetypeId, rows: Range<u32>| {
            let starts = rows.clone().step_by(len.into());
            spans.extend(starts.map(|start| Span {
                archetype,
                rows: start..rows.end.min(start.saturating_add(len.into())),
            }));
        };
        for of_table in archetypes.chunk_by(|a, b| a.0 == b.0) {
            let (first, each) = (of_table[0].1, || of_table.iter().map(|&(_, id)| &all[id]));
            let rows = table_of(self.world, &all[first]).entity_count();
            if !Q::IS_DENSE {
                each().for_each(|archetype| add(archetype.id(), 0..archetype.len()));
            } else if each().map(Archetype::len).sum::<u32>() == rows {
                add(first, 0..rows);
            } else {
                // A disabling component in a sparse set hides some of the table's rows.
                is_matched.clear();
                is_matched.resize(rows as usize, false);
                for entity in each().flat_map(Archetype::entities) {
                    is_matched[entity.table_row().index()] = true;
                }
                let mut start = 0;
                for run in is_matched.chunk_by(bool::eq) {
                    let end = start + run.len() as u32;
                    add(first, if run[0] { start..end } else { 0..0 });
                    start = end;
                }
            }
        }
        let Self { world, last_run, this_run, .. } = *self;
        let source = FetchSource { world, state: fetch, last_run, this_run };
        Blocks { source, spans, taken: AtomicUsize::new(0) }
    }

    /// The rows one at a time, in any order.
    pub(crate) fn by_entity(&mut self) -> ByEntity<'_, Q> {
        let Self { world, last_run, this_run, .. } = *self;
        let State { query, fetch, .. } = &*self.state;
        // SAFETY: as in `query`. It is asked only in `ByEntity::turn_to`, when no block is lent out, and
        // so no other item is alive (4).
        let query = unsafe { query.query_unchecked_manual_with_ticks(world, last_run, this_run) };
        ByEntity {
            source: FetchSource { world, state: fetch, last_run, this_run },
            query,
            last: None,
        }
    }
}

fn table_of<'w>(world: UnsafeWorldCell<'w>, archetype: &Archetype) -> &'w Table {
    // SAFETY: this module reads only a table's length and entities, which cannot change while the system
    // runs (2), and passes it to `Q`, which takes only the columns that it has registered (1).
    unsafe { &world.storages().tables[archetype.table_id()] }
}

/// What a fetch is made from.
struct FetchSource<'r, Q: IterQueryData> {
    world: UnsafeWorldCell<'r>,
    state: &'r Q::State,
    last_run: Tick,
    this_run: Tick,
}

impl<'r, Q: IterQueryData> FetchSource<'r, Q> {
    /// All rows of a matched archetype's table if `Q::IS_DENSE`, and otherwise of the archetype. Some may
    /// be hidden or another thread's, so callers hand out just a part, by [`Block::only`].
    fn rows_of(&self, archetype: ArchetypeId) -> Block<'r, Q> {
        let archetype = &self.world.archetypes()[archetype];
        assert!(Q::matches_component_set(self.state, &|id| archetype.contains(id)), "{UNSTEADY}");
        let table = table_of(self.world, archetype);

        // SAFETY: the state is of this world, whose access the system has (1). The archetype matches
        // (2), and the table is its own. `IS_DENSE` says which of the two setters `fetch` needs.
        let fetch = unsafe {
            let mut fetch = Q::init_fetch(self.world, self.state, self.last_run, self.this_run);
            if Q::IS_DENSE {
                Q::set_table(&mut fetch, self.state, table);
            } else {
                Q::set_archetype(&mut fetch, self.state, archetype, table);
            }
            fetch
        };
        let (dense, scattered) = (table.entities(), archetype.entities());
        Block { state: self.state, fetch, first_row: 0, dense, scattered }
    }
}

pub(crate) struct Blocks<'r, Q: IterQueryData> {
    source: FetchSource<'r, Q>,
    spans: &'r [Span],
    taken: AtomicUsize,
}

impl<'r, Q: IterQueryData> Blocks<'r, Q> {
    /// A block that no thread has had, if one is left.
    pub(crate) fn next(&self) -> Option<Block<'r, Q>> {
        let take = |taken: usize| (taken < self.spans.len()).then_some(taken + 1);
        let span = &self.spans
            [self.taken.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).ok()?];
        Some(self.source.rows_of(span.archetype).only(span.rows.clone()))
    }
}

/// Unlike `Query::get`, it keeps its fetch for as long as the entities are of one archetype.
pub(crate) struct ByEntity<'r, Q: IterQueryData> {
    source: FetchSource<'r, Q>,
    /// It only says which entities match.
    query: Query<'r, 'r, Q, Own>,
    last: Option<(ArchetypeId, Block<'r, Q>)>,
}

impl<Q: IterQueryData> ByEntity<'_, Q> {
    /// A block whose only row is the entity's, if that matches.
    #[inline(always)]
    pub(crate) fn block(&mut self, entity: Entity) -> Option<Block<'_, Q>> {
        let at = self.source.world.entities().get_spawned(entity).ok()?;
        if self.last.as_ref().is_none_or(|(archetype, _)| *archetype != at.archetype_id) {
            self.turn_to(entity, at.archetype_id)?;
        }
        let row = if Q::IS_DENSE { at.table_row.index_u32() } else { at.archetype_row.index_u32() };
        Some(self.last.as_mut()?.1.reborrow().only(row..row + 1))
    }

    #[inline(never)]
    fn turn_to(&mut self, entity: Entity, archetype: ArchetypeId) -> Option<()> {
        self.query
            .contains(entity)
            .then(|| self.last = Some((archetype, self.source.rows_of(archetype))))
    }
}

/// Rows that one thread has to itself.
pub(crate) struct Block<'r, Q: IterQueryData> {
    state: &'r Q::State,
    fetch: Q::Fetch<'r>,
    /// If `Q::IS_DENSE`, the entities in the table's rows from `first_row` on.
    dense: &'r [Entity],
    first_row: u32,
    /// If not, the entities with their rows.
    scattered: &'r [ArchetypeEntity],
}

impl<Q: IterQueryData> Block<'_, Q> {
    /// How many rows it has. In a block that has been handed out, each fits a `u16`.
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        if Q::IS_DENSE { self.dense.len() } else { self.scattered.len() }
    }

    /// The same block by value, so that a loop can keep it in registers.
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Block<'_, Q> {
        let Self { state, dense, first_row, scattered, .. } = *self;
        Block { state, fetch: Q::shrink_fetch(self.fetch.clone()), dense, first_row, scattered }
    }

    /// A part of it, of up to `u16::MAX` rows. It must be a whole one, from [`FetchSource::rows_of`].
    #[inline(always)]
    fn only(mut self, rows: Range<u32>) -> Self {
        let range = rows.start as usize..rows.end as usize;
        if Q::IS_DENSE {
            (self.dense, self.first_row) = (&self.dense[range], rows.start);
        } else {
            self.scattered = &self.scattered[range];
        }
        self
    }

    /// The entity in a row, and its row in the table.
    #[inline(always)]
    fn locate(&self, row: usize) -> (Entity, TableRow) {
        if Q::IS_DENSE {
            let entity = self.dense[row];
            // SAFETY: by that bounds check the sum is a row of the table, so less than a `u32` length.
            let index = unsafe { NonMaxU32::new_unchecked(self.first_row + row as u32) };
            (entity, TableRow::new(index))
        } else {
            let entity = &self.scattered[row];
            (entity.id(), entity.table_row())
        }
    }

    /// The entity in a row.
    #[inline(always)]
    pub(crate) fn entity(&self, row: u16) -> Entity {
        self.locate(row.into()).0
    }

    /// The item in a row. `None` if the query data refuses that entity.
    #[inline(always)]
    pub(crate) fn get(&mut self, row: impl Into<usize>) -> Option<Q::Item<'_, '_>> {
        let (entity, table_row) = self.locate(row.into());
        // SAFETY: `fetch` was set to this entity's table or archetype, and the row is the entity's own
        // (2). No other item of this entity is alive (3, 4, 5).
        unsafe { Q::fetch(self.state, &mut self.fetch, entity, table_row) }.map(Q::shrink)
    }
}
