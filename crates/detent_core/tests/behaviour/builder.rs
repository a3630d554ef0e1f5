//! Tables built at run time, and their mistakes.

use detent_core::{History, RuleDef, StateDef, TableBuilder, TableErrorKind::*};

use crate::support::*;

type Builder = TableBuilder<State>;

fn with(states: impl IntoIterator<Item = StateDef<State>>) -> Builder {
    states.into_iter().fold(Table::builder("built"), Builder::state)
}

fn with_rule(rule: RuleDef<State>) -> Builder {
    with([StateDef::new(B), StateDef::new(A).rule(rule)])
}

fn numbered(number: usize) -> &'static str {
    format!("N{number}").leak()
}

fn flat_of(count: usize) -> Builder {
    with((0..count).map(|number| StateDef::new(numbered(number))))
}

fn chain_of(levels: usize) -> Builder {
    with((0..levels).map(|level| {
        let state = StateDef::new(numbered(level));
        let state = if level > 0 { state.parent(numbered(level - 1)) } else { state };
        if level + 1 < levels { state.initial(numbered(level + 1)) } else { state }
    }))
}

fn histories(count: usize) -> Builder {
    with((0..count).flat_map(|number| {
        let (parent, child) = (numbered(number), numbered(100 + number));
        [
            StateDef::new(parent).initial(child).history(History::Deep),
            StateDef::new(child).parent(parent),
        ]
    }))
}

fn rules(count: usize) -> Builder {
    (0..count).fold(with([StateDef::new(A)]), |table, _| table.any(RuleDef::to(A).on("Go")))
}

#[test]
fn a_built_table_runs_with_variants_and_names_of_its_own() {
    let table = with([
        StateDef::<State>::new("Amber")
            .enter(enter)
            .update(update)
            .rule(RuleDef::<State>::pop().after("p", patience)),
        StateDef::new(A)
            .exit(exit)
            .rule(RuleDef::<State>::push("Amber").on("Go").when("ready", ready)),
    ]);
    let table = table.initial(A).stack(1).build().unwrap();
    assert_eq!(format!("{table:?}"), r#"Table<State> "built" ["Amber", "A"]"#);
    let (mut machine, mut log) = started(table);
    (log.ready, log.patience_ms) = (true, 10);
    machine.send(&mut log, Input::Go);
    assert_eq!((machine.current(), machine.current_name()), (None, Some("Amber")));
    machine.update(&mut log, 10);
    assert_eq!((&*log.take(), machine.current()), ("exit A, enter Amber, update Amber", Some(A)));
}

#[test]
fn tables_at_each_limit_are_accepted() {
    for (table, states) in [
        (flat_of(255), 255),
        (chain_of(8), 8),
        (histories(32), 64),
        (rules(4096), 1),
        (flat_of(1).stack(8), 1),
    ] {
        let table = table.build().unwrap();
        assert_eq!(table.states().count(), states);
        let (mut machine, mut log) = started(table);
        let last = table.states().last().unwrap().name();
        machine.request(&mut log, last).unwrap();
        machine.update(&mut log, 3);
        assert_eq!((machine.current_name(), machine.time_in_state_ms()), (Some(last), 3));
    }
}

#[test]
fn a_mistake_in_the_whole_names_the_table() {
    for (table, kind, says) in [
        (with([]), Empty, "has no states"),
        (flat_of(256), TooManyStates, "has more than 255 states"),
        (flat_of(50_000), TooManyStates, "has more than 255 states"),
        (rules(4097), TooManyRules, "has more than 4096 rules"),
        (histories(33), TooManyHistories, "has more than 32 states with history"),
        (flat_of(1).stack(9), StackTooDeep, "declares a stack deeper than 8"),
        (flat_of(1).stack(256), StackTooDeep, "declares a stack deeper than 8"),
        (flat_of(1).initial(B), UnknownStart, "starts in `B`"),
        (flat_of(1).any(RuleDef::to(B).on("Go")), UnknownTarget, "has a rule that goes to `B`"),
    ] {
        let error = table.build().unwrap_err();
        assert_eq!((error.kind(), error.state()), (kind, None));
        assert!(error.to_string().starts_with(&format!("table `built` {says}")), "{error}");
    }
}

#[test]
fn a_mistake_in_a_state_names_it() {
    let [a, b, c] = [A, B, C].map(|state| move || StateDef::new(state));
    for (table, kind, says) in [
        (with([a(), b(), StateDef::new("A")]), DuplicateState, "is listed twice"),
        (with([a().parent(B)]), UnknownParent, "has the parent `B`"),
        (with([a().parent(A)]), ParentCycle, "lies inside itself"),
        (with([c().parent(A), a().parent(B), b().parent(A)]), ParentCycle, "lies inside itself"),
        (with([a(), b().parent(A)]), MissingInitial, "has children but no `initial`"),
        (with([a().initial(B), b()]), InitialNotChild, "has the initial state `B`"),
        (with([a().history(History::Deep)]), HistoryOnLeaf, "has history but no children"),
        (with_rule(RuleDef::to(C).on("Go")), UnknownTarget, "has a rule that goes to `C`"),
        (with_rule(RuleDef::to(B).on("go")), UnknownEvent, "has a rule on `go`"),
        (with_rule(RuleDef::to(B)), NoTrigger, "has a rule that nothing triggers"),
        (with_rule(RuleDef::to(B).on("Go").after_ms(1)), EventAndTime, "has a rule with both"),
        (with_rule(RuleDef::to(B).on("Go").carry()), CarryWithoutTime, "has a rule with `carry`"),
        (with_rule(RuleDef::pop().on("Go")), NoStack, "has a rule that pushes or pops"),
    ] {
        let error = table.build().unwrap_err();
        assert_eq!((error.kind(), error.state()), (kind, Some("A")));
        assert!(error.to_string().starts_with(&format!("state `A` {says}")), "{error}");
    }
    for levels in [9, 255] {
        let error = chain_of(levels).build().unwrap_err();
        assert_eq!((error.kind(), error.state()), (TooDeep, Some("N8")));
    }
}
