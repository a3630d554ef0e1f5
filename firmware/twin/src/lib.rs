//! The lamp on a Bevy entity. Its tables and callbacks are those that the chip runs.

use bevy_app::prelude::*;
use bevy_detent::{Recording, prelude::*};
use bevy_ecs::prelude::*;
use lamp::{CONTACT, Contact, GESTURE, Gesture, Led, MODE, Mode, Presses, Readout, Switch};

/// Runs every [`lamp`](fn@lamp).
pub fn plugin(app: &mut App) {
    app.add_plugins((
        FsmPlugin::<Contact>::default(),
        FsmPlugin::<Gesture>::default(),
        FsmPlugin::<Mode>::default(),
    ))
    .add_systems(PostUpdate, (send_keys, send_presses).chain());
}

/// The components of a lamp. Its button is `down` in `PlainData<Switch>`.
pub fn lamp() -> impl Bundle {
    (
        (StateMachine::new(&CONTACT), PlainData(Switch::default())),
        (StateMachine::new(&GESTURE), PlainData(Presses::default())),
        (StateMachine::new(&MODE), PlainData(Led::default())),
        RecordTransitions::last(lamp::RECORDS as u16),
    )
}

fn send_keys(
    mut switches: Query<(Entity, &mut PlainData<Switch>)>,
    mut gestures: Machines<Gesture>,
) -> Result {
    for (entity, mut switch) in &mut switches {
        if let Some(key) = switch.0.key.take() {
            gestures.send(entity, key)?;
        }
    }
    Ok(())
}

fn send_presses(
    mut detectors: Query<(Entity, &mut PlainData<Presses>)>,
    mut modes: Machines<Mode>,
) -> Result {
    for (entity, mut presses) in &mut detectors {
        if let Some(press) = presses.0.press.take() {
            modes.send(entity, press)?;
        }
    }
    Ok(())
}

/// Where a lamp is, and what its machines did lately. `None` if the entity is not a lamp.
pub fn inspect(lamp: EntityRef<'_>) -> Option<(Readout, [Recording<'_>; 3])> {
    let contact = lamp.get::<StateMachine<Contact>>()?;
    let gesture = lamp.get::<StateMachine<Gesture>>()?;
    let mode = lamp.get::<StateMachine<Mode>>()?;
    let readout = Readout {
        contact: contact.current(),
        gesture: gesture.current(),
        mode: mode.current(),
        lit: lamp.get::<PlainData<Led>>()?.0.lit,
    };
    Some((readout, [contact.recording()?, gesture.recording()?, mode.recording()?]))
}
