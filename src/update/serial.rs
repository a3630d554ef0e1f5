//! The update of a type whose callbacks write their parameter: one machine at a time, in order.
//!
//! It holds the parameter for as long as it can, and lets go only after a machine that has left something
//! to apply, so that each sees all that those before it did.
//!
//! The processor mispredicts which function each machine calls, and finds that out only once it knows the
//! machine's group. So the groups are guessed beforehand, in the pass that puts the machines in order.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy_ecs::{
    entity::{Entities, EntityAllocator},
    prelude::*,
    system::{StaticSystemParam, SystemParamItem, SystemState},
};
use detent_core::host::{Next, Outbox, Pace, Question, Reply, Step};

use super::{crowd::Crowd, groups::Groups};
use crate::{
    access::{Bridge, ByEntity, Caller, EcsFsm, Frame, ParamOf, ParamRef, Refusals, RowOf, Rows},
    call::Context,
    react::{self, Buffers, InOrder, Runtime, Scopes},
    replica::Replica,
};

/// What is kept from frame to frame.
#[derive(Resource)]
struct Serial<M: EcsFsm>(Option<Box<Kept<M>>>);

struct Kept<M: EcsFsm> {
    state: SystemState<Params<M>>,
    all: QueryState<(Entity, RowOf<M>), Without<Replica>>,
    groups: Groups<M>,
    order: InOrder,
}

/// What it takes of the world.
type Params<M> = (
    Rows<'static, 'static, RowOf<M>>,
    StaticSystemParam<'static, 'static, ParamOf<M>>,
    (ResMut<'static, Runtime<M>>, Res<'static, Scopes>),
    (&'static Entities, &'static EntityAllocator),
);

/// Where [`run`] has left a machine's update.
enum LeftAt {
    Start,
    /// Its clocks have advanced, and it has come so far in the plan of the group with this index. It may
    /// have the answer to that step.
    Plan(usize, Next, Option<u32>),
}

pub(super) fn update<M: EcsFsm>(world: &mut World) {
    react::drain::<M>(world);
    let kept = world.get_resource_mut::<Serial<M>>().and_then(|mut serial| serial.0.take());
    let mut kept = kept.unwrap_or_else(|| {
        let (groups, order) = Default::default();
        Box::new(Kept {
            state: SystemState::new(world),
            all: world.query_filtered(),
            groups,
            order,
        })
    });
    let Kept { state, all, groups, order } = &mut *kept;
    groups.forget_freed();
    order.fill(
        all.iter(world).map(|(entity, (it, _))| (entity, it.birth(), groups.guess(it).into())),
    );
    if let Some(sort) = world.resource::<Runtime<M>>().settings.user_order {
        order.sort_with(world, sort);
    }
    // Each machine is to see the changes since the last frame, however often the world is let go.
    let last_run = state.meta().get_last_run();
    let mut left = order.iter();
    while left.len() > 0 {
        let is_listened_to = react::is_listened_to::<M>(world);
        state.meta_mut().set_last_run(last_run);
        let Ok(held) = state.get_mut(world) else { break };
        update_while_held(held, &mut left, groups, is_listened_to);
        react::drain::<M>(world);
    }
    drop(left);
    state.apply(world);
    world.get_resource_or_insert_with(|| Serial::<M>(None)).0 = Some(kept);
}

/// Goes on until the log has something for the world. A transition is that only if it `is_listened_to`.
fn update_while_held<M: EcsFsm>(
    (mut rows, mut param, (runtime, scopes), (entities, allocator)): SystemParamItem<Params<M>>,
    left: &mut impl Iterator<Item = (Entity, u32)>,
    groups: &mut Groups<M>,
    is_listened_to: bool,
) {
    let &mut Runtime { clock, settings, ref births, ref mut queue, ref mut buffers, .. } =
        runtime.into_inner();
    let frame = Frame { delta: clock.delta, entities, allocator };
    let context = &Context { frame, clock, settings, scopes: &scopes, births: Some(births) };
    let (mut rows, log) = (rows.by_entity(), &queue.get().log);
    loop {
        let mut entity = Entity::PLACEHOLDER;
        let left = left.inspect(|&(begun, _)| entity = begun);
        let work = || run(left, &mut rows, groups, &mut *param, buffers, context);
        let Some(result) = catch_unwind(AssertUnwindSafe(work)).transpose() else { return };
        let block = rows.block(entity).expect("it has just had one, and nothing has moved");
        let param = ParamRef::Exclusive(&mut *param);
        let mut crowd = Crowd { block, param, buffers, log, context, panicked: Vec::new() };
        match result {
            Ok(LeftAt::Start) => crowd.each(&[0], |_, call| groups.update_alone(call, clock.frame)),
            Ok(LeftAt::Plan(group, next, answer)) => {
                crowd.go_on(0, |call| groups.all[group].follow_plan(call, next, answer));
            }
            Err(payload) => crowd.after_panic(0, payload),
        }
        let log = log.borrow();
        if log.has_work || (is_listened_to && !log.entries.is_empty()) {
            return;
        }
    }
}

/// Updates plain machines for as long as every answer is no, and their functions leave nothing behind.
#[inline(never)]
fn run<M: EcsFsm>(
    left: impl Iterator<Item = (Entity, u32)>,
    rows: &mut ByEntity<'_, RowOf<M>>,
    groups: &mut Groups<M>,
    param: &mut SystemParamItem<'_, '_, ParamOf<M>>,
    Buffers { commands, mailbox, refusals }: &mut Buffers<M>,
    context: &Context<'_>,
) -> Option<LeftAt> {
    let (time, mut refusals) = (context.clock.frame, Refusals(refusals));
    let mut outbox = Outbox::new(mailbox, Some(&mut refusals));
    for (entity, guess) in left {
        let Some(mut block) = rows.block(entity) else { continue };
        let Some((mut machine, mut item)) = block.get(0_u16) else { continue };
        let machine = machine.bypass_change_detection();
        let (random, group) = (machine.spare_random(), groups.correct(guess as usize, machine));
        let (Some(group), Some(mut machine)) = (group, machine.as_plain()) else {
            return Some(LeftAt::Start);
        };
        let plan = &groups.all[group].plan;
        if machine.advance(Some(plan), time) < plan.idle_ms {
            continue;
        }
        let (mut next, table) = (&plan.first, machine.table);
        while let Next::Step(at) = *next {
            let step = &plan.steps[at];
            let time_ms = step.clock(machine.cursor, machine.memory());
            let (answer, has_left_something) = match step.question {
                Question::Function(function) | Question::Delay(function) => {
                    let caller = Caller::new(entity, &context.frame, commands, Pace::UNIT);
                    let env = M::Data::env(ParamRef::Exclusive(&mut *param), caller);
                    let mut ctx =
                        machine.ctx(&mut outbox, (step.state, time_ms), time, random).with_env(env);
                    let returned = table.function(function).call(M::Data::me(&mut item), &mut ctx);
                    let reply = Reply::new(returned, &ctx);
                    let answer = step.function_answer(reply.answer, reply.pending, time_ms);
                    (answer, reply.has_used_outbox || M::Data::has_commands(&ctx))
                }
                Question::After(ms) => (Step::timer_answer(time_ms, ms), false),
                _ => break,
            };
            if answer != 0 || has_left_something {
                return Some(LeftAt::Plan(group, Next::Step(at), Some(answer)));
            }
            next = &step.if_false;
        }
        if *next != Next::Done {
            return Some(LeftAt::Plan(group, *next, None));
        }
    }
    None
}
