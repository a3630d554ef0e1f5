//! A main loop on a hardware counter, and results that come late.

use detent_core::{TickClock, Visit, Visits, prelude::*};

states! { enum Step { Idle, Short, Long, A, B } }
events! { enum Input { Go, Done(Visit) } }

#[derive(Default)]
struct Jobs {
    visits: Visits,
    started: Vec<Visit>,
}

impl Fsm for Step {
    type Data = Plain<Jobs>;
    type Event = Input;
}

fn start_job(jobs: &mut Jobs, ctx: &mut Ctx<Step>) {
    jobs.started.push(jobs.visits.begin(ctx));
}

fn is_current(jobs: &Jobs, ctx: &Ctx<Step>) -> bool {
    matches!(ctx.event(), Some(&Input::Done(visit)) if jobs.visits.is_current(visit, ctx))
}

table! {
    static STEPS: Table<Step> {
        Idle { on Go => Short; }
        Short { after 1 ms => Idle; }
        Long { after 7_200_000 ms => Idle; }
        A { enter start_job; on Done when is_current => Idle; after 10 ms => B; }
        B { enter start_job; on Done when is_current => Idle; after 10 ms => Idle; }
    }
}

fn started_in(state: Step) -> (Machine<Step>, Jobs) {
    let (mut machine, mut jobs) = (Machine::new(&STEPS), Jobs::default());
    machine.start_in(&mut jobs, state).unwrap();
    (machine, jobs)
}

#[test]
fn dropping_the_fraction_makes_a_timeout_take_at_least_its_time() {
    let microseconds_in_short = |drops_fraction| {
        let ((mut machine, mut jobs), mut clock) =
            (started_in(Step::Idle), TickClock::<1_000_000>::new(0));
        machine.update(&mut jobs, clock.dt_ms(999));
        if machine.send(&mut jobs, Input::Go) && drops_fraction {
            clock.drop_fraction();
        }
        (1..).find(|us| {
            machine.update(&mut jobs, clock.dt_ms(999 + us));
            machine.is_in(Step::Idle)
        })
    };
    assert_eq!([false, true].map(microseconds_in_short), [Some(1), Some(1000)]);
}

/// The ticks until `Long` times out, for a loop that sleeps as long as the clock says.
fn ticks_in_long<const HZ: u32, const BITS: u32>() -> u64 {
    let (mut machine, mut jobs) = started_in(Step::Long);
    let (mut clock, mut now) = (TickClock::<HZ, BITS>::new(0), 0_u64);
    while machine.is_in(Step::Long) {
        now += u64::from(clock.sleep_ticks(machine.due_in_ms(&mut jobs)));
        machine.update(&mut jobs, clock.dt_ms((now % (1 << BITS)) as u32));
    }
    now
}

#[test]
fn a_timeout_longer_than_the_counters_range_fires_on_time() {
    assert_eq!(ticks_in_long::<1_000_000, 32>(), 7200 * 1_000_000);
    assert_eq!(ticks_in_long::<32_768, 24>(), 7200 * 32_768);
    assert_eq!(ticks_in_long::<100, 8>(), 7200 * 100);
}

#[test]
fn a_sleep_allows_for_the_fraction_and_is_never_endless() {
    let mut clock = TickClock::<1_000_000>::new(0);
    clock.dt_ms(300);
    let sleeps = [Some(0), Some(2), None].map(|due| clock.sleep_ticks(due));
    assert_eq!(sleeps, [0, 1700, 1 << 31]);
}

#[test]
fn a_result_of_an_earlier_visit_is_told_from_the_current_one() {
    let (mut machine, mut jobs) = started_in(Step::A);
    machine.update(&mut jobs, 10);
    let [of_a, of_b] = jobs.started[..] else { panic!("two jobs have started") };
    assert!(!machine.send(&mut jobs, Input::Done(of_a)));
    assert!(machine.send(&mut jobs, Input::Done(of_b)));
    // No later job has begun, but its state has been left.
    assert!(!jobs.visits.is_current(of_b, &machine));
}
