//! Data that borrows, and drivers that are generic over their pins.

use core::{cell::Cell, convert::Infallible};

use detent_core::{Borrowed, Owner, prelude::*};
use embedded_hal::digital::{self, Error as _, ErrorType, OutputPin};

trait Coil {
    fn set(&mut self, on: bool) -> Result<(), digital::ErrorKind>;
}

impl<P: OutputPin> Coil for P {
    fn set(&mut self, on: bool) -> Result<(), digital::ErrorKind> {
        self.set_state(on.into()).map_err(|error| error.kind())
    }
}

struct Board<'d> {
    coil: &'d mut dyn Coil,
    fault: &'d mut Option<digital::ErrorKind>,
}

states! { enum Relay { Open, Closed, Faulty } }
events! { enum Input { Pulse, PinFailed(digital::ErrorKind) } }

impl From<digital::ErrorKind> for Input {
    fn from(kind: digital::ErrorKind) -> Self {
        Self::PinFailed(kind)
    }
}

impl Fsm for Relay {
    type Data = Borrowed<Self>;
    type Event = Input;
}

impl Owner for Relay {
    type Data<'d> = Board<'d>;
}

fn keep_fault(board: &mut Board, ctx: &mut Ctx<Relay>) {
    if let Some(&Input::PinFailed(kind)) = ctx.event() {
        *board.fault = Some(kind);
    }
}

fn is_sound(board: &Me<Relay>, _: &Ctx<Relay>) -> bool {
    board.fault.is_none()
}

table! {
    static RELAY: Table<Relay> {
        any { on PinFailed do keep_fault => Faulty; }

        Open { enter |board, ctx| ctx.report(board.coil.set(false)); on Pulse => Closed; }
        Closed { enter |board, ctx| ctx.report(board.coil.set(true)); after 20 ms when is_sound => Open; }
        Faulty {}
    }
}

struct Driver<P> {
    machine: Machine<Relay>,
    pin: P,
}

impl<P: OutputPin> Driver<P> {
    fn new(pin: P) -> Self {
        let mut driver = Self { machine: Machine::new(&RELAY), pin };
        driver.call(|machine, board| machine.start(board).unwrap()).unwrap();
        driver
    }

    fn call(
        &mut self,
        call: impl FnOnce(&mut Machine<Relay>, &mut Board),
    ) -> Result<(), digital::ErrorKind> {
        let mut fault = None;
        call(&mut self.machine, &mut Board { coil: &mut self.pin, fault: &mut fault });
        fault.map_or(Ok(()), Err)
    }
}

/// A pin that borrows, as those of `esp-hal` do.
struct Wired<'d>(&'d Cell<bool>);

impl ErrorType for Wired<'_> {
    type Error = Infallible;
}

impl OutputPin for Wired<'_> {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.0.set(false);
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.0.set(true);
        Ok(())
    }
}

struct StuckLow;

impl ErrorType for StuckLow {
    type Error = digital::ErrorKind;
}

impl OutputPin for StuckLow {
    fn set_low(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Self::Error> {
        Err(digital::ErrorKind::Other)
    }
}

#[test]
fn a_driver_works_on_a_pin_that_borrows() {
    let level = Cell::new(true);
    let mut driver = Driver::new(Wired(&level));
    assert!(!level.get());
    driver.call(|machine, board| assert!(machine.send(board, Input::Pulse))).unwrap();
    assert!(level.get());
    driver.call(|machine, board| machine.update(board, 20)).unwrap();
    assert!(!level.get());
}

#[test]
fn the_same_table_serves_another_pin_whose_error_reaches_the_rules_and_the_caller() {
    let mut driver = Driver::new(StuckLow);
    assert!(driver.machine.is_in(Relay::Open));
    let result = driver.call(|machine, board| _ = machine.send(board, Input::Pulse));
    assert_eq!(result, Err(digital::ErrorKind::Other));
    assert!(driver.machine.is_in(Relay::Faulty));
}

#[test]
fn a_flat_table_works_on_a_bare_reference() {
    states! { enum Counter { Counting } }
    impl Fsm for Counter {
        type Data = Borrowed<Self>;
        type Event = ();
    }
    impl Owner for Counter {
        type Data<'d> = &'d mut [u32];
    }
    table! {
        static COUNTER: Table<Counter> { Counting { update |sums, ctx| sums[1] += ctx.dt_ms(); } }
    }

    let (mut machine, mut sums) = (Machine::new(&COUNTER), [0, 1]);
    machine.start(&mut &mut sums[..]).unwrap();
    machine.update(&mut &mut sums[..], 5);
    assert_eq!(sums, [0, 6]);
}
