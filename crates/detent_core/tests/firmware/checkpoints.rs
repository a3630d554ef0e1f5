//! State that survives a power cut and a firmware update.

use detent_core::{Checkpoint, Error, ErrorKind, Memory, Queue, prelude::*};

use crate::support::golden;

states! { enum Pump { Idle, Running, Motor, Slow, Fast, Valve, Shut, Open, Service, Priming, Powered } }
events! { #[derive(PartialEq, serde::Serialize, serde::Deserialize)] enum Input { Flush, Dose(u16) } }

impl Fsm for Pump {
    type Data = Plain<u32>;
    type Event = Input;
}

fn log(lines: &mut u32, _: &mut Ctx<Pump>) {
    *lines += 1;
}

table! {
    static OLD: Table<Pump> {
        name "pump";
        stack 2;
        any { hold Flush for 5000 ms; hold Dose; }

        Idle {}
        Service { initial Priming; history shallow; Priming {} }
        Running {
            parallel;
            every 1000 ms do log;
            Motor { initial Slow; Slow { after 2000..3000 ms => Fast; } Fast {} }
            Valve { initial Shut; Shut { after 1 ticks => Open; } Open { after 9 ticks => Shut; } }
        }
    }

    /// States are added, reordered and nested differently.
    static NEW: Table<Pump> {
        name "pump";
        stack 2;
        any { hold Dose; hold Flush for 5000 ms; }

        Powered {
            initial Running;
            Running {
                parallel;
                every 1000 ms do log;
                Valve { initial Shut; Open { after 9 ticks => Shut; } Shut { after 1 ticks => Open; } }
                Motor { initial Slow; Fast {} Slow { after 2000..3000 ms => Fast; } }
            }
            Service { initial Priming; history shallow; Priming {} }
        }
        Idle {}
    }

    static WITHOUT_RUNNING: Table<Pump> { name "pump"; Idle {} }
    static OTHER: Table<Pump> { Idle {} }
}

type Device = Machine<Pump, Memory<200>, (), Queue<Input, 8>>;

fn device(table: &'static Table<Pump>) -> Device {
    Machine::new(table).with_memory_of().with_queue().with_seed(0)
}

/// A machine that uses nearly every part of a checkpoint. The golden file holds it.
fn busy() -> Device {
    let mut machine = device(&OLD);
    machine.set_seed(7);
    machine.start_in(&mut 0, Pump::Service).unwrap();
    machine.push(&mut 0, Pump::Running).unwrap();
    machine.send(&mut 0, Input::Flush);
    [100, 1200, 50].into_iter().for_each(|dt_ms| machine.update(&mut 0, dt_ms));
    machine
}

fn written(machine: &Device, number: u32) -> Vec<u8> {
    machine.checkpoint(number, b"calibration", &mut [0; 512]).unwrap().bytes().to_vec()
}

fn resumed(table: &'static Table<Pump>, bytes: &[u8]) -> Result<Device, Error> {
    let mut machine = device(table);
    machine.load_checkpoint(&Checkpoint::read(bytes)?)?;
    Ok(machine)
}

/// What a machine goes on to do, with its leaves in no particular order.
fn future(mut machine: Device) -> Vec<String> {
    let (mut lines, mut seen) = (0, Vec::new());
    for _ in 0..500 {
        machine.update(&mut lines, 10);
        let mut leaves: Vec<_> = machine.leaves().map(|it| (it, machine.time_in_ms(it))).collect();
        leaves.sort();
        let running = machine.time_in_ms(Pump::Running);
        seen.push(format!("{leaves:?} {running:?} {lines} {}", machine.held_events().count()));
    }
    machine.pop(&mut lines).unwrap();
    seen.push(machine.current_name().unwrap().into());
    seen
}

#[test]
fn it_brings_back_the_machine_and_the_users_bytes_with_no_heap() {
    let (machine, mut page, mut copy) = (busy(), [0xff; 512], device(&OLD));
    let counted = allocation_counter::measure(|| {
        let len = machine.checkpoint(3, b"calibration", &mut page).unwrap().bytes().len();
        assert_eq!(len, machine.checkpoint_len() + 11);
        let read = Checkpoint::read(&page).unwrap();
        assert_eq!((read.number(), read.data()), (3, &b"calibration"[..]));
        assert_eq!((read.table_name(), read.current_name()), ("pump", Some("Slow")));
        copy.load_checkpoint(&read).unwrap();
    });
    assert_eq!((counted.count_total, copy.snapshot()), (0, machine.snapshot()));
}

#[test]
fn every_version_is_read_and_the_newest_is_written() {
    assert_eq!(written(&busy(), 3), golden("checkpoint_v2.bin"));
    for name in ["checkpoint_v1.bin", "checkpoint_v2.bin"] {
        assert_eq!(resumed(&OLD, &golden(name)).unwrap().snapshot(), busy().snapshot());
    }
}

#[test]
fn after_an_update_the_clocks_and_timers_go_on_as_they_would_have() {
    let updated = resumed(&NEW, &written(&busy(), 0)).unwrap();
    assert_eq!(updated.time_in_ms(Pump::Powered), Some(1350));
    assert_eq!(future(updated), future(busy()));
}

#[test]
fn no_flipped_bit_and_no_truncation_is_accepted() {
    for bytes in [written(&busy(), 3), written(&device(&OLD), 0)] {
        let kind = |bytes: &[u8]| Checkpoint::read(bytes).unwrap_err().kind();
        for bit in 0..bytes.len() * 8 {
            let mut page = [&bytes[..], &[0xff; 300]].concat();
            page[bit / 8] ^= 1 << (bit % 8);
            assert_eq!([kind(&page), kind(&page[..bytes.len()])], [ErrorKind::Corrupt; 2], "{bit}");
        }
        for len in 0..bytes.len() {
            let in_erased_flash = [&bytes[..len], &[0xff; 300]].concat();
            assert_eq!(
                [kind(&bytes[..len]), kind(&in_erased_flash)],
                [ErrorKind::Corrupt; 2],
                "{len}"
            );
        }
    }
}

#[test]
fn a_power_cut_at_any_byte_leaves_the_older_slot() {
    let (older, newer) = (written(&busy(), u32::MAX), written(&busy(), 0));
    for len in 0..=newer.len() {
        let slots = [&older[..], &newer[..len]];
        let expected = if len == newer.len() { (1, 0) } else { (0, u32::MAX) };
        let (slot, newest) = Checkpoint::newest(slots).unwrap();
        assert_eq!((slot, newest.number()), expected);
        assert_eq!(Checkpoint::newest(slots.into_iter().rev()).unwrap().0, 1 - expected.0);
    }
}

/// `bytes` with a checksum that fits them.
fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    let (covered, checksum) = bytes.split_last_chunk_mut().unwrap();
    *checksum = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(covered).to_le_bytes();
    bytes
}

#[test]
fn what_cannot_be_loaded_says_why() {
    let bytes = written(&busy(), 0);
    let kind = |table, bytes| resumed(table, bytes).unwrap_err().kind();
    assert_eq!(kind(&WITHOUT_RUNNING, &bytes), ErrorKind::UnknownState);
    assert_eq!(kind(&OTHER, &bytes), ErrorKind::WrongTable);
    let checkpoint = Checkpoint::read(&bytes).unwrap();
    assert_eq!(
        Machine::new(&OLD).load_checkpoint(&checkpoint).unwrap_err().kind(),
        ErrorKind::NeedsMemory
    );

    let later = sealed([b"DTC\x03", &bytes[4..]].concat());
    let newest = Checkpoint::newest([&[0; 64][..], &later, &[]]);
    assert_eq!(newest.unwrap_err().kind(), ErrorKind::UnknownVersion);

    let mut short = vec![0; bytes.len() - 1];
    let refused = busy().checkpoint(0, b"calibration", &mut short).unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::BufferTooSmall);
}

#[test]
fn the_data_of_held_events_outlasts_new_events_and_a_rename() {
    states! { enum Later { Idle, Running } }
    events! {
        #[derive(serde::Serialize, serde::Deserialize)]
        enum Orders { Start, Rinse, Pour(u16) }
    }
    impl Fsm for Later {
        type Data = Plain<u32>;
        type Event = Orders;
    }
    table! {
        static LATER: Table<Later> {
            name "pump";
            event Pour was "Dose";
            Idle { hold Pour; on Start => Running; }
            Running { on Pour(700) do |poured, _| *poured += 1; }
        }
    }
    let (mut machine, mut poured) = (device(&OLD), 0);
    machine.start(&mut 0).unwrap();
    machine.send(&mut 0, Input::Dose(700));
    let mut later = Machine::new(&LATER).with_memory().with_queue::<8>();
    later.load_checkpoint(&Checkpoint::read(&written(&machine, 0)).unwrap()).unwrap();
    later.send(&mut poured, Orders::Start);
    assert_eq!(poured, 1);
}

#[test]
fn nonsense_under_a_good_checksum_is_refused_or_runs() {
    let (mut rng, mut outcomes) = (fastrand::Rng::with_seed(1), [0; 2]);
    let bytes = written(&busy(), 0);
    for _ in 0..3000 {
        let mut bytes = bytes.clone();
        let at = rng.usize(16..bytes.len());
        bytes[at] = rng.u8(..);
        let machine = resumed(&NEW, &sealed(bytes));
        outcomes[usize::from(machine.is_ok())] += 1;
        if let Ok(mut machine) = machine {
            // This checks all of it.
            device(&NEW).restore(&machine.snapshot()).unwrap();
            machine.update(&mut 0, 5000);
            assert_eq!(machine.leaves().count(), 2);
        }
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}
