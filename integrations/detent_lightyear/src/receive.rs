//! What a client does with packets: it overwrites a replica, and confirms a prediction.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_detent::{Replica, StateMachine, Status};
use bevy_replicon::{
    bytes::Bytes,
    prelude::RuleFns,
    shared::replication::{deferred_entity::DeferredEntity, registry::ctx::WriteCtx},
};
use detent_replicon::{
    MachinePacket, Networked,
    shared::{self, Arrival, MOST_TICKS, Pending},
};
use lightyear::prelude::*;

use crate::history::{Histories, Newest};

/// Keeps a packet with the server's tick.
pub(crate) fn write<M: Networked>(
    ctx: &mut WriteCtx,
    rule_fns: &RuleFns<MachinePacket<M>>,
    entity: &mut DeferredEntity,
    message: &mut Bytes,
) -> Result {
    let mut packet = rule_fns.deserialize(ctx, message)?;
    let tick = entity.resource::<ReplicationCheckpointMap>().get(ctx.message_tick);
    packet.set_tick(tick.ok_or("a machine's packet came without the server's tick")?.0);
    match entity.get_mut::<MachinePacket<M>>() {
        Some(mut waiting) => waiting.append(packet),
        None => _ = entity.insert(packet),
    }
    Ok(())
}

type Marks = (Has<Predicted>, Has<PreSpawned>);

pub(crate) fn read<M: Networked>(
    world: &mut World,
    mut pending: Local<Pending<M>>,
    known: &mut QueryState<(Entity, &Newest<M>, Marks), Allow<Disabled>>,
) {
    let mut entities = pending.entities(world);
    let has_switched = |(entity, newest, (predicted, prespawned)): (_, &Newest<M>, _)| {
        (newest.filled.is_some() != (predicted || prespawned)).then_some(entity)
    };
    entities.extend(known.iter(world).filter_map(has_switched));
    for entity in entities {
        let Ok(mut entity) = world.get_entity_mut(entity) else { continue };
        let is_predicted = entity.contains::<Predicted>() || entity.contains::<PreSpawned>();
        if !is_predicted {
            entity.insert_if_new(Replica);
        }
        if shared::prepare::<M>(&mut entity) && !entity.is_despawned() {
            entity.remove::<(Newest<M>, Histories<M>)>();
        }
        let arrivals = shared::read::<M>(&mut entity);
        if entity.is_despawned() {
            continue;
        }
        // One that the client spawned itself is ahead of the server already.
        let is_own = !entity.contains::<Newest<M>>()
            && entity.get::<StateMachine<M>>().is_some_and(Status::is_running);
        let has_news = note_newest(&mut entity, &arrivals);
        if is_predicted {
            confirm(entity, arrivals, has_news, is_own);
        } else {
            overwrite::<M>(entity, has_news);
        }
    }
}

/// True if the last of `arrivals` is newer than all before it.
fn note_newest<M: Networked>(entity: &mut EntityWorldMut, arrivals: &[Arrival<M>]) -> bool {
    let known = entity.get::<Newest<M>>();
    let is_newer = |it: &&Arrival<M>| known.is_none_or(|known| known.sent < Tick(it.tick));
    let Some(last) = arrivals.last().filter(is_newer) else { return false };
    let (tick, filled) = (Tick(last.tick), known.and_then(|it| it.filled));
    entity.insert(Newest { sent: tick, tick, machine: last.machine.clone(), filled });
    true
}

/// The server's machine at `tick`, if it has only waited since its newest packet.
fn expected_at<M: Networked>(
    entity: &EntityWorldMut,
    tick: Option<Tick>,
) -> Option<StateMachine<M>> {
    let newest = entity.get::<Newest<M>>()?;
    let (mut machine, step) = (newest.machine.clone(), entity.resource::<Time<Fixed>>().timestep());
    let ticks = tick.map_or(0, |tick| tick - newest.tick);
    (0..ticks.min(MOST_TICKS.cast_signed())).for_each(|_| machine.advance_clocks(step));
    Some(machine)
}

/// A packet that was sent again, or that waited for its chart, is older than the last one heard.
fn overwrite<M: Networked>(mut entity: EntityWorldMut, has_news: bool) {
    let was_predicted =
        entity.get_mut::<Newest<M>>().is_some_and(|mut it| it.filled.take().is_some());
    let last_heard = entity.get_resource::<ServerMutateTicks>().map(ServerMutateTicks::last_tick);
    let now = last_heard.and_then(|tick| entity.resource::<ReplicationCheckpointMap>().get(tick));
    if was_predicted {
        entity.remove::<Histories<M>>();
    }
    if (has_news || was_predicted)
        && let Some(machine) = expected_at::<M>(&entity, now)
    {
        entity.insert(machine);
    }
}

fn confirm<M: Networked>(
    mut entity: EntityWorldMut,
    arrivals: Vec<Arrival<M>>,
    has_news: bool,
    is_own: bool,
) {
    let Some(mut newest) = entity.get_mut::<Newest<M>>() else { return };
    let is_first = newest.filled.is_none();
    // The ticks after a packet that had to wait for its chart were filled in without it.
    if newest.filled.is_none_or(|filled| has_news && newest.sent <= filled) {
        newest.filled = Some(newest.tick);
        let mut history = ConfirmedHistory::default();
        history.insert_present_explicit(newest.tick, newest.machine.clone());
        entity.insert(history);
    }
    if let Some(mut history) = entity.get_mut::<ConfirmedHistory<StateMachine<M>>>() {
        arrivals
            .into_iter()
            .for_each(|it| history.insert_present_explicit(Tick(it.tick), it.machine));
    }
    let now = entity.resource::<LocalTimeline>().tick();
    if is_first
        && !is_own
        && let Some(machine) = expected_at::<M>(&entity, Some(now))
    {
        // It is a replica for a moment, so that its first states are announced.
        entity.insert((machine, Replica));
        if !entity.is_despawned() {
            entity
                .remove::<Replica>()
                .insert_if_new(PredictionHistory::<StateMachine<M>>::default());
        }
    }
}
