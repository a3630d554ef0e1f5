//! Sizes, and that table machines never allocate.

use detent_core::Snapshot;

use crate::support::*;

#[test]
fn a_flat_machine_is_eight_bytes_and_a_pointer() {
    assert_eq!(size_of::<Machine<State>>(), 8 + size_of::<usize>());
    assert_eq!(size_of::<Memory>(), 68 + 20, "with room for what a load leaves to do");
}

#[test]
fn table_machines_never_allocate() {
    states! { enum Pump { Off, On, Slow, Fast, Unlisted } }
    impl Fsm for Pump {
        type Data = Plain<u32>;
        type Event = Input;
    }
    fn restless(calls: &mut u32, ctx: &mut Ctx<Pump>) {
        *calls += 1;
        match *calls % 7 {
            0 => ctx.request(Pump::Unlisted),
            1 => ctx.send(Input::Jump(3)),
            2 => ctx.push(Pump::Off),
            3 => ctx.defer("Off"),
            4 => ctx.pop(),
            5 => ctx.restart(),
            _ => ctx.request(Pump::On),
        };
    }
    table! {
        static PLAIN: Table<Pump> { Off { update restless; } On { enter restless; update restless; } }
        static CHART: Table<Pump> {
            stack 2;
            Off { enter restless; after 20 ms => On, carry; }
            On {
                initial Slow; history deep; update restless; exit restless;
                Slow { on Jump => Fast; }
                Fast { when |calls, _| calls % 2 == 0 => Slow; }
            }
        }
    }
    macro_rules! exercise {
        ($machine:expr) => {{
            let (mut machine, mut calls) = ($machine, 0);
            let counted = allocation_counter::measure(|| {
                for _ in 0..100 {
                    machine.start(&mut calls).unwrap();
                    (0..5).for_each(|_| machine.update(&mut calls, 16));
                    machine.send(&mut calls, Input::Jump(1));
                    machine.request(&mut calls, Pump::Unlisted).unwrap_err();
                    machine.due_in_ms(&mut calls);
                    let mut bytes = [0; _];
                    machine.snapshot().write_bytes(&mut bytes).unwrap();
                    machine.restore(&Snapshot::from_bytes(&bytes).unwrap()).unwrap();
                    machine.stop(&mut calls);
                }
            });
            assert!(calls >= 500);
            counted.count_total
        }};
    }
    assert_eq!(exercise!(Machine::new(&PLAIN)), 0);
    assert_eq!(exercise!(Machine::new(&CHART).with_memory().with_recorder::<8>()), 0);
    let control = allocation_counter::measure(|| drop(std::hint::black_box(Box::new(1))));
    assert_eq!(control.count_total, 1);
}

#[test]
#[cfg(feature = "alloc")]
fn a_named_machine_resolves_names_without_allocating() {
    let (mut machine, mut log) = (NamedMachine::<State>::new("quiet"), Log::default());
    machine.add_fn("Ping", asks!(request("Pong"))).unwrap();
    machine.add_fn("Pong", asks!(defer("Ping"))).unwrap();
    let counted = allocation_counter::measure(|| {
        machine.request(&mut log, "Ping").unwrap();
        (0..9).for_each(|_| machine.update(&mut log, 1));
    });
    assert_eq!((counted.count_total, machine.current_name()), (0, Some("Pong")));
}
