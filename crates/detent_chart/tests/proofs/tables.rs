//! Claims about a `table!`.

use detent_chart::Claims;
use detent_core::prelude::*;

states! { enum Pump { Idle, Running, Fault, Service } }
events! { enum Input { Byte(u8), Reset } }

impl Fsm for Pump {
    type Data = Plain<u32>;
    type Event = Input;
}

table! {
    static PUMP: Table<Pump> {
        Idle {
            on Byte(1) when is_dry => Fault;
            on Byte(1) when is_full => Running;
        }
        Running { tag Wet; after 3000 ms => Idle; }
        Fault { on Reset => Idle; }
        Service { requested; on Reset => Idle; }
    }
}

table! {
    static BROKEN: Table<Pump> {
        Idle { on Byte(_) => Fault; on Reset when is_dry && !is_dry => Running; }
        Running { after 3000 ms => Idle; }
        Fault {}
    }
}

fn is_dry(level: &u32, _: &Ctx<Pump>) -> bool {
    *level == 0
}

fn is_full(level: &u32, _: &Ctx<Pump>) -> bool {
    *level > 9
}

#[test]
fn a_test_states_each_claim_in_a_line() {
    let claims =
        Claims::of(&PUMP).leaves("Wet", "3 s").can_reach("Idle").never("in(Wet) && in(Fault)");
    assert_eq!(claims.check().proved(), 3);
    claims.assert();
}

#[test]
fn a_run_says_what_each_pattern_and_guard_said() {
    let expected = "\
error: the claim `never in(Running)` fails: this run makes it true
  1. the machine starts: it enters `Idle`
  2. `Byte` comes, `Byte(1)` says yes, `is_dry` says no, `Byte(1)` says yes, `is_full` says yes: it enters `Running`";
    assert_eq!(Claims::of(&PUMP).never("in(Running)").check().to_string(), expected);
    let mut pump = Machine::new(&PUMP);
    pump.start(&mut 10).unwrap();
    assert!(pump.send(&mut 10, Input::Byte(1)) && pump.is_in(Pump::Running));

    let assumed = Claims::of(&PUMP).never("in(Running)").assume("!is_full || is_dry");
    assert_eq!(assumed.check().proved(), 1);
}

#[test]
fn a_table_gets_the_warnings_that_a_file_would() {
    let findings = Claims::of(&BROKEN).check();
    let starts: Vec<_> =
        findings.iter().map(|it| it.message().split(':').next().unwrap()).collect();
    let dead = "`on Reset when is_dry && !is_dry => Running` in `Idle` can never fire";
    assert_eq!(
        starts,
        ["state `Running` is unreachable", dead, "the machine can get stuck in `Fault`"]
    );
}

#[test]
#[should_panic = "in the chart `BROKEN`:\nwarning: state `Running` is unreachable"]
fn a_warning_fails_the_test() {
    Claims::of(&BROKEN).assert();
}

#[test]
fn a_claim_that_is_written_wrong_is_an_error() {
    let findings =
        Claims::of(&PUMP).can_reach("Idel").leaves("Wet", "soon").never("in(Wet").check();
    let text = findings.to_string();
    for words in ["did you mean `Idle`?", "not `soon`", "a `)` is missing"] {
        assert!(findings.proved() == 0 && text.contains(words), "{text}");
    }
}
