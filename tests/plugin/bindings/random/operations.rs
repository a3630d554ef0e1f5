//! What a game may do to an entity that has machines.

use bevy_detent::prelude::*;
use bevy_ecs::{entity_disabling::Disabled, prelude::*, system::RunSystemOnce};

use super::machines::{BODY, Body, Book, Boots, HAND, Hand, Ledger};
use crate::bindings::{reloads::Versions, soldier::Holster};

fn new_body(world: &World) -> StateMachine<Body> {
    match world.resource::<Book>().roll(3) {
        0 => Versions::<Body>::machine(world),
        1 => StateMachine::new(&BODY).starting_in(Body::Armed),
        _ => StateMachine::new(&BODY),
    }
}

pub fn spawn(world: &mut World) {
    let (body, entity) = (new_body(world), world.spawn_empty().id());
    let book = world.resource::<Book>();
    let ledger = Ledger { unknown_for: book.pages().reloading_for, ..Ledger::default() };
    book.pages().ledgers.insert(entity, ledger);
    world.entity_mut(entity).insert((body, StateMachine::new(&HAND), Boots, Holster));
}

fn any_entity(book: &Book) -> Option<Entity> {
    let pages = &mut *book.pages();
    pages.rng.choice(pages.ledgers.keys().copied())
}

/// A system that makes some calls whose effects wait until it has ended.
pub fn call_at_once(mut machines: Machines<Body>, book: Res<Book>) {
    while book.may_answer()
        && let Some(entity) = any_entity(&book)
    {
        book.pages().story.push(format!("  {entity} is called at once"));
        match book.roll(4) {
            0 => _ = machines.send(entity, book.order()),
            1 => _ = machines.restart(entity),
            _ => _ = machines.request(entity, book.state()),
        }
    }
}

/// An operation from a system. `is_late` if the frame's update is over.
pub fn operate(world: &mut World, is_late: bool) {
    let book = world.resource::<Book>().clone();
    while book.roll(3) == 0
        && let Some(entity) = any_entity(&book)
    {
        operate_on(world, entity, is_late);
    }
}

/// An operation from an observer or a callback, mostly on its own entity.
pub fn operate_near(world: &mut World, own: Entity) {
    let book = world.resource::<Book>().clone();
    let other = any_entity(&book).filter(|_| book.roll(3) == 0);
    operate_on(world, other.unwrap_or(own), true);
}

type Operation = fn(&mut EntityWorldMut, &Book);

/// Each has its callbacks, or changes no state.
const CALLS: &[(&str, Operation)] = &[
    ("request", |it, book| _ = it.request(book.state())),
    ("request both", |it, _| _ = it.request(Body::Armed).request(Hand::Fire)),
    ("request of the submachine", |it, _| _ = it.request(Hand::Ready)),
    ("send", |it, book| _ = it.send::<Body>(book.order())),
    ("push", |it, book| _ = it.push(book.state())),
    ("pop", |it, _| _ = it.pop::<Body>()),
    ("restart", |it, _| _ = it.restart::<Body>()),
    ("reenter", |it, _| _ = it.reenter(Body::Armed)),
    ("stop", |it, _| _ = it.stop::<Body>()),
    ("start", |it, _| _ = it.start::<Body>()),
    ("defer", |it, book| with(it, |body: &mut StateMachine<Body>| _ = body.defer(book.state()))),
    ("post", |it, book| {
        with(it, |body: &mut StateMachine<Body>| body.post(book.order()));
    }),
    ("call the submachine at once", |it, _| {
        let entity = it.id();
        let call = move |mut hands: Machines<Hand>| _ = hands.request(entity, Hand::Fire);
        it.world_scope(|world| world.run_system_once(call).unwrap());
    }),
    ("disable", |it, _| _ = it.insert(Disabled)),
    ("take the boots", |it, _| _ = it.remove::<Boots>()),
    ("take the holster", |it, _| _ = it.remove::<Holster>()),
    ("mend", mend),
    ("mend", mend),
    ("mend", mend),
    ("mend", mend),
    ("record", |it, _| _ = it.insert(RecordTransitions::last(4))),
    ("snapshot", snapshot),
    ("snapshot", snapshot),
    ("despawn", |it, _| replace_entity(it)),
    ("stop and despawn", |it, _| replace_entity(it.stop::<Body>())),
    ("clone", clone),
    ("reload", reload),
];

/// Each may change states with no callback.
const JUMPS: &[(&str, Operation)] = &[
    ("reset", |it, _| _ = it.reset::<Body>()),
    ("remove", |it, _| _ = it.remove::<StateMachine<Body>>()),
    ("insert", |it, _| _ = it.insert(new_body(it.world()))),
    ("insert the submachine", |it, _| _ = it.insert(StateMachine::new(&HAND))),
    ("assign", |it, _| {
        let new = new_body(it.world());
        with(it, |body| *body = new);
    }),
    ("assign the submachine", |it, _| with(it, |hand| *hand = StateMachine::new(&HAND))),
    ("restore", |it, book| restore(it, book, true, false)),
    ("restore the submachine", |it, book| restore(it, book, false, true)),
    ("restore both", |it, book| restore(it, book, true, true)),
    ("load another's save", |it, book| {
        let other = any_entity(book).and_then(|other| it.world().get::<StateMachine<Body>>(other));
        if let Some(save) = other.map(StateMachine::save) {
            it.insert(StateMachine::<Body>::from_save(save));
        }
    }),
];

fn operate_on(world: &mut World, entity: Entity, is_late: bool) {
    let book = world.resource::<Book>().clone();
    let Ok(mut entity) = world.get_entity_mut(entity) else { return };
    let jumps = book.roll(5) == 0;
    let list = if jumps { JUMPS } else { CALLS };
    let (name, operation) = list[book.roll(list.len())];
    book.pages().story.push(format!("  {} {name}", entity.id()));
    match book.pages().ledgers.get_mut(&entity.id()).unwrap() {
        ledger if jumps => forget(ledger, 1, is_late),
        // A machine makes up for what it could not do in its next update.
        ledger => ledger.is_late |= is_late && name == "mend",
    }
    operation(&mut entity, &book);
}

fn forget(ledger: &mut Ledger, frames: u32, is_late: bool) {
    ledger.unknown_for = ledger.unknown_for.max(frames + u32::from(is_late));
    ledger.is_late |= is_late;
    ledger.has_jumped_with_noise = true;
    ledger.may_wait = true;
}

fn with<M: Fsm>(entity: &mut EntityWorldMut, change: impl FnOnce(&mut StateMachine<M>)) {
    if let Some(mut machine) = entity.get_mut() {
        change(&mut machine);
    }
}

fn mend(entity: &mut EntityWorldMut, _: &Book) {
    entity.remove::<Disabled>().insert((Boots, Holster));
}

fn replace_entity(entity: &mut EntityWorldMut) {
    let id = entity.id();
    entity.world_scope(|world| {
        if world.try_despawn(id).is_ok() {
            spawn(world);
        }
    });
}

fn clone(entity: &mut EntityWorldMut, book: &Book) {
    if book.pages().ledgers.len() < 6 && entity.contains::<StateMachine<Body>>() {
        let (clone, mut ledger) =
            (entity.world_scope(|it| it.spawn_empty().id()), Ledger::default());
        forget(&mut ledger, book.pages().reloading_for.max(1), true);
        book.pages().ledgers.insert(clone, ledger);
        entity.clone_with_opt_out(clone, |_| {});
    }
}

fn reload(entity: &mut EntityWorldMut, book: &Book) {
    if book.roll(2) == 0 {
        entity.world_scope(Versions::<Body>::reload);
        book.pages().ledgers.values_mut().for_each(|ledger| forget(ledger, 3, false));
        book.pages().reloading_for = 3;
        book.pages().reloads += 1;
    }
}

fn snapshot(entity: &mut EntityWorldMut, book: &Book) {
    if let (Some(body), Some(hand)) =
        (entity.get::<StateMachine<Body>>(), entity.get::<StateMachine<Hand>>())
    {
        let both = (body.snapshot(), hand.snapshot());
        book.pages().ledgers.get_mut(&entity.id()).unwrap().snapshots.push(both);
    }
}

/// A snapshot of another table is refused, which is fine.
fn restore(entity: &mut EntityWorldMut, book: &Book, body: bool, hand: bool) {
    let snapshots = book.pages().ledgers[&entity.id()].snapshots.clone();
    let Some(kept) = book.pages().rng.choice(snapshots) else { return };
    if body {
        with::<Body>(entity, |machine| _ = machine.restore(&kept.0));
    }
    if hand {
        with::<Hand>(entity, |machine| _ = machine.restore(&kept.1));
    }
}
