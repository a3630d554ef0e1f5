//! A table that uses the whole language, to draw and to inspect.

use detent_core::{GuardDef, RuleDef, StateDef, StateInfo, TimeDef, prelude::*};

use self::Knight::*;
use crate::assert_golden;

states! {
    enum Knight {
        Alive, Calm, Rest, Stroll, Whistle, Fight, Jab, Cross, Spent, Flee, Legs, Run, Hide, Voice, Dead
    }
}
events! { enum Input { Jump, Damage, Light, Heavy } }

impl Fsm for Knight {
    type Data = Plain<bool>;
    type Event = Input;
}

fn hurt(_: &mut bool, _: &mut Ctx<Knight>) {}

fn flash(_: &mut bool, _: &mut Ctx<Knight>) {}

fn afraid(is_afraid: &bool, _: &Ctx<Knight>) -> bool {
    *is_afraid
}

fn armed(_: &bool, _: &Ctx<Knight>) -> bool {
    false
}

fn tune(_: &bool, _: &Ctx<Knight>) -> u32 {
    1
}

table! {
    /// He guards the gate.
    static KNIGHT: Table<Knight> {
        any { hold Jump for 100 ms; }

        Alive {
            initial choose { when afraid => Flee; else => Calm; }
            /// Armour does not help.
            on Damage do hurt, flash;
            always when armed && !(afraid || in(Attacking)) => Dead;
            every 1000 ms when armed do hurt;
            choose { when afraid => Flee; when !armed && in(Stroll) do flash => Fight; }

            /// Nothing is near.
            /// He passes the time.
            Calm {
                initial Rest;
                Rest { after 1000..5000 ms => random { 3 => Stroll; tune => Whistle; 1 do hurt; }; }
                Stroll { enter hurt, flash; exit flash; during 100..300 ms => Rest; }
                Whistle { after once tune => Rest; }
            }
            Fight {
                initial Jab;
                done => Fight, reenter;
                Jab {
                    tag Attacking, Quick;
                    on Light | Heavy during 4..=9 ticks do flash => Cross;
                    after 12 ticks => Spent;
                }
                Cross { tag Attacking; hold Light; after 20..30 ticks => Spent; }
                Spent { final; }
            }
            Flee {
                parallel;
                Legs { initial Run; Run { on Heavy => Hide; } Hide { final; } }
                Voice { every 500 ms do flash; }
            }
        }
        Dead { final; }
    }
}

fn rules(table: &'static Table<Knight>) -> Vec<String> {
    let own = table.states().flat_map(|it| it.initial_choice().into_iter().chain(it.rules()));
    table.any_rules().chain(own).map(|rule| rule.to_string()).collect()
}

fn state(state: Knight) -> StateInfo<'static> {
    KNIGHT.states().nth(state as usize).unwrap()
}

#[test]
fn it_is_drawn_with_every_branch_and_each_active_region() {
    let mut knight =
        Machine::new(&KNIGHT).with_memory_of::<{ KNIGHT.memory_bytes() }>().with_seed(0);
    knight.start(&mut true).unwrap();
    assert_golden("diagram-language", &knight.diagram());
}

#[test]
fn its_rules_print_as_they_were_written() {
    let expected = [
        "hold Jump for 100 ms",
        "initial choose { when afraid => Flee; else => Calm; }",
        "on Damage do hurt, flash",
        "always when armed && !(afraid || in(Attacking)) => Dead",
        "every 1000 ms when armed do hurt",
        "choose { when afraid => Flee; when !armed && in(Stroll) do flash => Fight; }",
        "after 1000..5000 ms => random { 3 => Stroll; tune => Whistle; 1 do hurt; }",
        "during 100..300 ms => Rest",
        "after once tune => Rest",
        "done => Fight, reenter",
        "on Light | Heavy during 4..=9 ticks do flash => Cross",
        "after 12 ticks => Spent",
        "after 20..30 ticks => Spent",
        "hold Light",
        "on Heavy => Hide",
        "every 500 ms do flash",
    ];
    assert_eq!(rules(&KNIGHT), expected);
}

#[test]
fn an_inspector_sees_kinds_tags_callbacks_and_descriptions() {
    let names = |is_wanted: fn(&StateInfo<'static>) -> bool| {
        KNIGHT.states().filter(is_wanted).map(|it| it.name()).collect::<Vec<_>>()
    };
    assert_eq!(names(StateInfo::is_final), ["Spent", "Hide", "Dead"]);
    assert_eq!(names(StateInfo::is_parallel), ["Flee"]);
    assert_eq!(names(|it| it.initial().is_some()), ["Calm", "Fight", "Legs"]);
    assert_eq!(state(Jab).tags().collect::<Vec<_>>(), ["Attacking", "Quick"]);
    let callbacks: Vec<_> = state(Stroll).callbacks().collect();
    assert_eq!(callbacks, [("enter", "hurt, flash"), ("exit", "flash")]);

    let damage = state(Alive).rules().next().unwrap();
    assert_eq!((damage.stays(), damage.description()), (true, Some("Armour does not help.")));
    assert_eq!(state(Calm).description(), Some("Nothing is near.\nHe passes the time."));
    assert_eq!(KNIGHT.description(), Some("He guards the gate."));
    let branches = state(Rest).rules().next().unwrap().branches();
    let targets: Vec<_> = branches.map(|it| it.target().map(|target| target.name())).collect();
    assert_eq!(targets, [Some("Stroll"), Some("Whistle"), None]);
}

#[test]
fn the_builder_can_say_all_of_it() {
    let inside = |parent, state| StateDef::<Knight>::new(state).parent(parent);
    let (to, stay) = (|state: Knight| RuleDef::to(state), RuleDef::<Knight>::stay);
    let (afraid, armed) =
        (|| GuardDef::<Knight>::new("afraid", afraid), || GuardDef::<Knight>::new("armed", armed));
    let is_beaten = armed().and(!afraid().or(GuardDef::is_in("Attacking")));
    let is_bored = (!armed()).and(GuardDef::is_in(Stroll));
    let pastime = RuleDef::random([
        to(Stroll).weight(3),
        to(Whistle).weight_from("tune", tune),
        stay().weight(1).action("hurt", hurt),
    ]);
    let combo = to(Cross).on("Light").or_on("Heavy").during_ticks(4..=9).action("flash", flash);
    let states = [
        StateDef::new(Alive)
            .initial_choice(RuleDef::choose([to(Flee).guard(afraid()), to(Calm)]))
            .rule(stay().on("Damage").action("hurt", hurt).action("flash", flash))
            .rule(to(Dead).always().guard(is_beaten))
            .rule(stay().every(TimeDef::ms(1000)).guard(armed()).action("hurt", hurt))
            .rule(RuleDef::choose([
                to(Flee).guard(afraid()),
                to(Fight).guard(is_bored).action("flash", flash),
            ])),
        inside(Alive, Calm).initial(Rest),
        inside(Calm, Rest).rule(pastime.after_time(TimeDef::random_ms(1000..5000))),
        inside(Calm, Stroll).enter_all(&[hurt, flash]).rule(to(Rest).during_ms(100..300)),
        inside(Calm, Whistle).rule(to(Rest).after_time(TimeDef::<Knight>::once("tune", tune))),
        inside(Alive, Fight).initial(Jab).rule(to(Fight).done().reenter()),
        (inside(Fight, Jab).tag("Attacking").tag("Quick").rule(combo))
            .rule(to(Spent).after_time(TimeDef::ticks(12))),
        (inside(Fight, Cross).tag("Attacking").hold("Light"))
            .rule(to(Spent).after_time(TimeDef::random_ticks(20..30))),
        inside(Fight, Spent).final_state(),
        inside(Alive, Flee).parallel(),
        inside(Flee, Legs).initial(Run),
        inside(Legs, Run).rule(to(Hide).on("Heavy")),
        inside(Legs, Hide).final_state(),
        inside(Flee, Voice).rule(stay().every(TimeDef::ms(500)).action("flash", flash)),
        StateDef::new(Dead).final_state(),
    ];
    let table = Table::builder("KNIGHT").hold_for("Jump", 100);
    let built = states.into_iter().fold(table, detent_core::TableBuilder::state).build().unwrap();
    assert_eq!((rules(built), built.diagram().dot()), (rules(&KNIGHT), KNIGHT.diagram().dot()));

    let [from_macro, from_builder] = [&KNIGHT, built].map(|table| {
        let mut knight =
            Machine::new(table).with_memory_of::<{ KNIGHT.memory_bytes() }>().with_seed(0);
        knight.start(&mut false).unwrap();
        knight.send(&mut false, Input::Damage);
        knight.update(&mut false, 5000);
        knight.snapshot()
    });
    assert_eq!(from_macro, from_builder);
}

#[test]
fn the_builder_runs_each_list_of_callbacks_in_order() {
    fn scare(is_afraid: &mut bool, _: &mut Ctx<Knight>) {
        *is_afraid = true;
    }
    fn turn_around(is_afraid: &mut bool, _: &mut Ctx<Knight>) {
        *is_afraid = !*is_afraid;
    }
    let rest = StateDef::new(Rest).update_all(&[turn_around, scare]);
    let rest = rest.exit_all(&[scare, turn_around]).rule(RuleDef::to(Dead).on("Damage"));
    let table = Table::builder("LISTS").state(rest).state(StateDef::new(Dead)).build().unwrap();

    let (mut knight, mut is_afraid) = (Machine::new(table), false);
    knight.start(&mut is_afraid).unwrap();
    for _ in 0..2 {
        knight.update(&mut is_afraid, 1);
        assert!(is_afraid);
    }
    knight.send(&mut is_afraid, Input::Damage);
    assert_eq!((knight.current(), is_afraid), (Some(Dead), false));
}
