//! Telling one visit to a state from the next.

use crate::{States, Status, engine::Position};

/// Numbers the visits that start something, so that a result which comes late can be told from the
/// one that is waited for. Keep it in the machine's data.
///
/// It follows one state at a time. States that are active together each need their own.
/// [`Machine::run`](crate::Machine::run) does all this by itself for async work.
///
/// ```
/// use detent_core::{Visit, Visits, prelude::*};
///
/// #[derive(Default)]
/// struct Sensor { visits: Visits, asked: Vec<Visit> }
///
/// states! { enum Probe { Measuring, Measured } }
/// events! { enum Input { Reading(Visit) } }
/// impl Fsm for Probe {
///     type Data = Plain<Sensor>;
///     type Event = Input;
/// }
///
/// fn is_fresh(sensor: &Sensor, ctx: &Ctx<Probe>) -> bool {
///     matches!(ctx.event(), Some(&Input::Reading(visit)) if sensor.visits.is_current(visit, ctx))
/// }
///
/// table! {
///     static PROBE: Table<Probe> {
///         Measuring {
///             enter |sensor, ctx| sensor.asked.push(sensor.visits.begin(ctx));
///             on Reading when is_fresh => Measured;
///             after 100 ms => Measuring, reenter;
///         }
///         Measured {}
///     }
/// }
///
/// let (mut machine, mut sensor) = (Machine::new(&PROBE), Sensor::default());
/// machine.start(&mut sensor)?;
/// machine.update(&mut sensor, 100);
/// let [late, fresh] = [sensor.asked[0], sensor.asked[1]].map(Input::Reading);
/// assert!(!machine.send(&mut sensor, late));
/// assert!(machine.send(&mut sensor, fresh));
/// # Ok::<(), detent_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Visits {
    last: Option<Visit>,
}

/// One visit to a state, from [`Visits::begin`]. Pass it along with the work, and back with the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Visit {
    number: u32,
    row: u8,
}

impl Visits {
    /// None so far.
    pub const fn new() -> Self {
        Self { last: None }
    }

    /// Numbers the visit that an `enter` callback begins. Earlier ones are over from now on.
    pub fn begin<M: crate::Fsm>(&mut self, ctx: &crate::Ctx<'_, '_, '_, '_, M>) -> Visit {
        let number = self.last.map_or(0, |last| last.number.wrapping_add(1));
        *self.last.insert(Visit { number, row: ctx.row() })
    }

    /// Whether `visit` is the last that began, and `machine` is still in its state. In a guard, pass
    /// the `ctx` as the machine.
    pub fn is_current<M: States>(&self, visit: Visit, machine: &impl Status<M>) -> bool {
        self.last == Some(visit) && machine.view().is_active(visit.row)
    }
}
