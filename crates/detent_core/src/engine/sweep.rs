//! Updating many machines that are in the same state of the same table.
//!
//! An update of one machine sets up a [`Run`] and a context, walks the tree to find its callbacks
//! and rules, and reaches each through the host. A sweep does those once for the whole group. For
//! each machine it then only copies the cursor and calls the functions, and it turns to the
//! transition routine when one of them leads somewhere.

use alloc::vec::Vec;

use crate::{
    Callback, Ctx, Fsm, Me, Table,
    engine::{
        Cursor, Hook, Memory, NONE, Probe, Run, Watch, chart, ops,
        runner::{Runner, Watched},
    },
    fsm::Env,
    table::{Probes, Rule},
};

/// The tables whose steps are kept. Reloads can make any number.
const TABLES_KEPT: usize = 32;

/// The steps of an update for each table and current state, worked out when first needed.
pub struct Agenda<M: Fsm>(Vec<(&'static Table<M>, Vec<Option<Vec<Step<M>>>>)>);

impl<M: Fsm> Default for Agenda<M> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<M: Fsm> Agenda<M> {
    #[inline]
    fn steps(&mut self, table: &'static Table<M>, leaf: u8) -> &[Step<M>] {
        let known = self.0.iter().position(|&(known, _)| core::ptr::eq(known, table));
        let at = known.unwrap_or_else(|| {
            self.0.truncate(TABLES_KEPT - 1);
            self.0.insert(0, (table, table.shape().nodes.iter().map(|_| None).collect()));
            0
        });
        self.0[at].1[usize::from(leaf)].get_or_insert_with(|| Self::work_out(table, leaf))
    }

    #[cold]
    fn work_out(table: &'static Table<M>, leaf: u8) -> Vec<Step<M>> {
        let (layout, mut steps) = (table.layout(), Vec::new());
        chart::walk_agenda(layout, leaf, |row, rule| {
            let clock = if row == leaf || row == NONE { NONE } else { layout.node(row).depth };
            let work = match rule {
                Some((index, rule)) => {
                    Some(Work::Poll(index, rule, table.probes[usize::from(index)]))
                }
                None => table.callback(Hook::Update, row).map(Work::Update),
            };
            steps.extend(work.map(|work| Step { row, clock, work }));
            false
        });
        steps
    }
}

struct Step<M: Fsm> {
    row: u8,
    /// The depth of an ancestor's clock, or past every depth for the current state's.
    clock: u8,
    work: Work<M>,
}

enum Work<M: Fsm> {
    Update(Callback<M>),
    Poll(u16, &'static Rule, Probes<M>),
}

/// A group's update, under way.
pub struct Sweep<'r, 'a, 'w: 'a, 's: 'a, M: Fsm, W> {
    ctx: Ctx<'r, 'a, 'w, 's, M>,
    run: &'r Run<'r>,
    steps: &'r [Step<M>],
    table: &'static Table<M>,
    watch: &'r mut W,
}

/// Calls `members` with a sweep for machines of `table` whose current state is `leaf`.
///
/// `watch` is not told which guards say no, so a machine that records cannot be swept.
#[inline(always)]
pub fn sweep<'a, 'w, 's, M: Fsm, W: Watch<M>>(
    (table, leaf): (&'static Table<M>, u8),
    dt_ms: u32,
    agenda: &mut Agenda<M>,
    env: Env<'a, 'w, 's, M>,
    watch: &mut W,
    members: impl FnOnce(&mut Sweep<'_, 'a, 'w, 's, M, W>),
) {
    let layout = table.layout();
    let steps = agenda.steps(table, leaf);
    let mut memory = Memory::EMPTY;
    let cells = layout.shape.needs_memory().then(|| memory.cells());
    let run = Run::new(&Cursor::STOPPED, layout, cells.as_ref());
    run.dt_ms.set(dt_ms);
    members(&mut Sweep { ctx: Ctx::for_run(&run, env), run: &run, steps, table, watch });
}

impl<'a, 'w, 's, M: Fsm, W: Watch<M>> Sweep<'_, 'a, 'w, 's, M, W> {
    /// What the caller passed in, to use between machines.
    #[inline(always)]
    pub fn host(&mut self) -> (&mut Env<'a, 'w, 's, M>, &mut W) {
        (&mut self.ctx.env, self.watch)
    }

    /// The group's `update` callback, if that is all that its update has to do.
    #[inline(always)]
    pub fn lone_update(&self) -> Option<Callback<M>> {
        match self.steps {
            [Step { work: Work::Update(update), clock: NONE, row }]
                if self.run.memory.is_none() =>
            {
                self.run.focus.set(*row);
                Some(*update)
            }
            _ => None,
        }
    }

    /// [`update`](Self::update) for a group that has a [`lone_update`](Self::lone_update).
    #[inline(always)]
    pub fn update_with(
        &mut self,
        update: Callback<M>,
        cursor: Cursor,
        me: &mut Me<'_, '_, M>,
    ) -> bool {
        self.ctx.swept.time_ms = Some(cursor.time_ms);
        self.run.cursor.load(cursor);
        update(me, &mut self.ctx);
        self.ctx.swept.asked
    }

    /// Runs one machine's callbacks and rules. Its clocks have advanced, and it has no deferred
    /// request. If the answer is true, call [`finish`](Self::finish) for it next.
    #[inline(always)]
    pub fn update(
        &mut self,
        cursor: &Cursor,
        memory: Option<&Memory>,
        me: &mut Me<'_, '_, M>,
    ) -> bool {
        let (run, ctx) = (self.run, &mut self.ctx);
        let cursor = *cursor;
        run.cursor.load(cursor);
        if let (Some(cells), Some(memory)) = (run.memory, memory) {
            cells.set(*memory);
        }
        for step in self.steps {
            let ancestor = memory.and_then(|memory| memory.clocks.get(usize::from(step.clock)));
            let time_ms = *ancestor.unwrap_or(&cursor.time_ms);
            ctx.swept.time_ms = Some(time_ms);
            run.focus.set(step.row);
            let leads_somewhere = match &step.work {
                Work::Update(update) => {
                    update(me, ctx);
                    ctx.swept.asked && run.goal.get().is_some()
                }
                Work::Poll(index, rule, probes) => {
                    chart::poll(run, time_ms, *index, rule, |probe| match probe {
                        Probe::Guard(_) => probes.guard.is_none_or(|guard| guard(me, ctx)).into(),
                        Probe::Delay(_) => probes.delay.map_or(0, |delay| delay(me, ctx)),
                    })
                }
            };
            if leads_somewhere {
                return true;
            }
        }
        ctx.swept.asked
    }

    /// Does what the last machine's update asked for, and returns the number of transitions.
    #[inline(always)]
    pub fn finish(
        &mut self,
        cursor: &mut Cursor,
        memory: Option<&mut Memory>,
        me: &mut Me<'_, '_, M>,
    ) -> u8 {
        let run = self.run;
        let focus = run.focus.get();
        self.ctx.swept.time_ms = None;
        let mut host =
            Watched::new(Runner::<M, _, _>::new(&mut self.ctx, me, self.table), run, self.watch);
        host.note_refusal();
        host.perform(ops::finish, ());

        run.cursor.store(cursor);
        if let (Some(cells), Some(memory)) = (run.memory, memory) {
            *memory = cells.get();
        }
        self.ctx.swept.asked = false;
        run.focus.set(focus);
        run.crossing.set(None);
        run.declared.set(None);
        run.spent.replace(0)
    }
}
