//! What must hold at the end of each frame.

use std::collections::BTreeSet;

use bevy_detent::prelude::*;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};

use super::machines::{Ammo, Body, Book, Boots, Hand, Ledger, Low, Noise, SPEEDS, Scoped};
use crate::bindings::soldier::{Holster, Speed};

/// Returns for how many entities the callbacks could be checked too.
pub fn all(world: &mut World) -> usize {
    let book = world.resource::<Book>().clone();
    let pages = &mut *book.pages();
    pages.ledgers.retain(|&entity, _| world.get_entity(entity).is_ok());
    pages.reloading_for = pages.reloading_for.saturating_sub(1);
    let mut query = world.query::<&Scoped>();
    let scoped: Vec<_> = query.iter(world).collect();
    for Scoped(owner, state) in &scoped {
        assert!(pages.ledgers.contains_key(owner), "{state}'s entity outlives {owner}");
    }

    let mut in_full = 0;
    for (&id, ledger) in &mut pages.ledgers {
        let entity = world.entity(id);
        let active: BTreeSet<_> =
            active::<Body>(entity).into_iter().chain(active::<Hand>(entity)).collect();
        // Its save names a state that a reload has taken away, so what is bound is left as it was.
        let is_refused = entity.get::<StateMachine<Body>>().is_some_and(StateMachine::is_waiting);
        if is_refused {
            ledger.unknown_for = ledger.unknown_for.max(2);
        }
        if !std::mem::take(&mut ledger.is_late) && !is_refused {
            components(entity, ledger);
            submachine(entity);
            let own = scoped.iter().filter(|it| it.0 == id).map(|it| &it.1);
            scoped_entities(id, own.collect(), &active, ledger);
        }
        ledger.may_wait &= !entity.contains::<Boots>() || entity.contains::<Disabled>();
        if ledger.may_wait {
            // This frame, the one that mends it, and the next if that is late.
            ledger.unknown_for = ledger.unknown_for.max(3);
        }
        if ledger.unknown_for == 0 {
            assert_eq!(ledger.active, active, "the callbacks of {id} do not balance");
            in_full += 1;
        } else {
            (ledger.unknown_for, ledger.active) = (ledger.unknown_for - 1, active);
            ledger.entered.clear();
        }
    }
    in_full
}

fn active<M: Fsm>(entity: EntityRef) -> Vec<String> {
    let machine = entity.get::<StateMachine<M>>();
    machine.iter().flat_map(|it| it.active()).map(|(name, _)| name.into()).collect()
}

fn is_in<M: Fsm>(entity: EntityRef, state: M) -> bool {
    entity.get::<StateMachine<M>>().is_some_and(|machine| machine.is_in(state))
}

fn components(entity: EntityRef, ledger: &mut Ledger) {
    let id = entity.id();
    let speed = SPEEDS.iter().rev().find(|(state, _)| is_in(entity, *state)).map(|it| Speed(it.1));
    assert_eq!(entity.get(), speed.as_ref(), "{id}");
    assert_eq!(entity.contains::<Ammo>(), is_in(entity, Body::Armed), "{id}");
    let is_low = entity.get::<StateMachine<Body>>().is_some_and(|body| body.is_in("low"));
    assert_eq!(entity.contains::<Low>(), is_low, "{id}");
    let noise = entity.get::<Noise>().map(|noise| noise.0);
    let (stares, fires) = (is_in(entity, Body::Stare), is_in(entity, Hand::Fire));
    ledger.has_jumped_with_noise &= stares || fires;
    if (stares && fires) || ledger.has_jumped_with_noise {
        assert!(noise.is_some(), "{id}");
    } else {
        assert_eq!(noise, stares.then_some("Stare").or(fires.then_some("Fire")), "{id}");
    }
}

fn submachine(entity: EntityRef) {
    if entity.contains::<Holster>() && !entity.contains::<Disabled>() {
        let runs = entity.get::<StateMachine<Hand>>().unwrap().is_running();
        assert_eq!(runs, is_in(entity, Body::Armed), "the submachine of {}", entity.id());
    }
}

fn scoped_entities(id: Entity, scoped: Vec<&String>, active: &BTreeSet<String>, ledger: &Ledger) {
    let states: BTreeSet<String> = scoped.iter().copied().cloned().collect();
    assert_eq!(states.len(), scoped.len(), "{id} has two for one visit: {scoped:?}");
    assert!(states.is_subset(active), "{id} has {states:?} in {active:?}");
    assert!(
        ledger.unknown_for > 0 || ledger.entered.is_subset(&states),
        "{id} has only {states:?} of {:?}",
        ledger.entered
    );
}
