//! The states and rules of the scenarios that were played on `XState`.

use detent_core::{Callback, Events, GuardDef, History, RuleDef, StateDef, prelude::*};
use serde_json::json;

use crate::conformance::{
    scenario::{Guard, Memory, Row, Rule, State, StateKind},
    script::{Scripted, act, event, leak, number, record},
};

pub fn state<M: Scripted>(row: &Row) -> StateDef<M> {
    let mut state = StateDef::<M>::new(leak(row.state.key::<M>().name()))
        .enter(enter::<M>)
        .exit(|me, ctx| record::<M>(me, ctx, "exit"));
    if let Some(parent) = &row.parent {
        state = state.parent(leak(parent));
    }
    if let Some(initial) = &row.initial {
        state = state.initial(leak(initial));
    }
    state = match row.history {
        Some(Memory::Shallow) => state.history(History::Shallow),
        Some(Memory::Deep) => state.history(History::Deep),
        None => state,
    };
    state = match row.kind {
        StateKind::Plain => state,
        StateKind::Parallel => state.parallel(),
        StateKind::Final => state.final_state(),
    };
    let always = row.always.iter().map(|it| rule(it).always());
    let done = row.done.iter().map(|it| rule(it).done());
    row.on.iter().map(rule).chain(always).chain(done).fold(state, StateDef::rule)
}

pub fn rule<M: Scripted>(rule: &Rule) -> RuleDef<M> {
    let mut def = rule.to.as_deref().map_or_else(RuleDef::stay, |to| RuleDef::to(leak(to)));
    if let Some(name) = &rule.event {
        def = def.on(event(name).name());
    }
    if let Some(guard) = &rule.guard {
        def = def.guard(match guard {
            Guard::Name(name) | Guard::Flag { flag: name, not: false } => flag(name),
            Guard::Flag { flag: name, not: true } => !flag(name),
            Guard::In { r#in } => GuardDef::is_in(leak(r#in)),
        });
    }
    if let Some(name) = rule.action.as_ref().map(|action| &action.name) {
        def = def.action(leak(name), action(name));
    }
    if rule.reenter { def.reenter() } else { def }
}

fn enter<M: Scripted>(me: &mut Me<M>, ctx: &mut Ctx<M>) {
    record::<M>(me, ctx, "enter");
    let state = State::Name(ctx.state_name().into());
    let row = M::script(me).rows.iter().find(|row| row.state == state).unwrap();
    let effects = row.enter.clone().unwrap_or_default();
    act(me, ctx, &effects, 0);
}

// A table's functions capture nothing, so each flag and each action has one of its own.

fn flag<M: Scripted>(name: &str) -> GuardDef<M> {
    macro_rules! guards {
        ($($n:literal)*) => { [$(|me, _| M::script(me).guards[$n]),*] };
    }
    let guards: [detent_core::Guard<M>; 8] = guards!(0 1 2 3 4 5 6 7);
    GuardDef::new(leak(name), guards[number(name, 'g')])
}

fn action<M: Scripted>(name: &str) -> Callback<M> {
    macro_rules! actions {
        ($($n:literal)*) => { [$(|me, ctx| run::<M>(me, ctx, concat!("a", $n))),*] };
    }
    let actions: [Callback<M>; 64] = actions!(
        0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63
    );
    actions[number(name, 'a')]
}

fn run<M: Scripted>(me: &mut Me<M>, ctx: &mut Ctx<M>, name: &str) {
    let script = M::script_mut(me);
    script.calls.push(json!({ "call": "action", "name": name }));
    let effects = script.actions.iter().find(|it| it.name == name).unwrap().effects.clone();
    act(me, ctx, &effects, 0);
}
