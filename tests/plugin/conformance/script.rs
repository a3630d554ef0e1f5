//! Turns a scenario into a table or into state objects, whose callbacks record themselves.

use detent_core::{StateDef, States, TableBuilder, host::Key, prelude::*};
use serde_json::{Value, json};

use crate::conformance::{
    chart,
    scenario::{Action, Effect, Kind, Object, Op, Row, Scenario, State},
};

/// Declares an enum with a variant for every id.
macro_rules! every_id {
    ($name:ident) => {
        detent_core::states! {
            pub enum $name {
                S0, S1, S2, S3, S4, S5, S6, S7, S8, S9, S10, S11, S12, S13, S14, S15, S16, S17,
                S18, S19, S20, S21, S22, S23, S24, S25, S26, S27, S28, S29, S30, S31, S32, S33,
                S34, S35, S36, S37, S38, S39, S40, S41, S42, S43, S44, S45, S46, S47, S48, S49,
                S50, S51, S52, S53, S54, S55, S56, S57, S58, S59, S60, S61, S62, S63, S64, S65,
                S66, S67, S68, S69, S70, S71, S72, S73, S74, S75, S76, S77, S78, S79, S80, S81,
                S82, S83, S84, S85, S86, S87, S88, S89, S90, S91, S92, S93, S94, S95, S96, S97,
                S98, S99, S100, S101, S102, S103, S104, S105, S106, S107, S108, S109, S110,
                S111, S112, S113, S114, S115, S116, S117, S118, S119, S120, S121, S122, S123,
                S124, S125, S126, S127, S128, S129, S130, S131, S132, S133, S134, S135, S136,
                S137, S138, S139, S140, S141, S142, S143, S144, S145, S146, S147, S148, S149,
                S150, S151, S152, S153, S154, S155, S156, S157, S158, S159, S160, S161, S162,
                S163, S164, S165, S166, S167, S168, S169, S170, S171, S172, S173, S174, S175,
                S176, S177, S178, S179, S180, S181, S182, S183, S184, S185, S186, S187, S188,
                S189, S190, S191, S192, S193, S194, S195, S196, S197, S198, S199, S200, S201,
                S202, S203, S204, S205, S206, S207, S208, S209, S210, S211, S212, S213, S214,
                S215, S216, S217, S218, S219, S220, S221, S222, S223, S224, S225, S226, S227,
                S228, S229, S230, S231, S232, S233, S234, S235, S236, S237, S238, S239, S240,
                S241, S242, S243, S244, S245, S246, S247, S248, S249, S250, S251, S252, S253,
                S254,
            }
        }
    };
}

events! {
    pub enum Event { E0, E1, E2, E3, E4, E5, E6, E7 }
}

/// The variant that stands for the recordings' `e0`, `e1` and so on.
pub fn event(name: &str) -> Event {
    use Event::*;
    [E0, E1, E2, E3, E4, E5, E6, E7][number(name, 'e')].clone()
}

/// The 3 of `e3`.
pub fn number(name: &str, prefix: char) -> usize {
    let number = name.strip_prefix(prefix).and_then(|digits| digits.parse().ok());
    number.unwrap_or_else(|| panic!("`{name}` is not {prefix} and a number"))
}

/// What callbacks work on: what they are to do, and what they have done.
pub struct Script {
    pub rows: Vec<Row>,
    pub actions: Vec<Action>,
    pub guards: [bool; 8],
    pub calls: Vec<Value>,
}

impl Script {
    pub fn new(scenario: &Scenario) -> Self {
        let rows = scenario.states.clone();
        let rules = rows.iter().flat_map(|row| [&row.on, &row.always, &row.done]).flatten();
        let actions = rules.chain(&scenario.any).filter_map(|rule| rule.action.clone()).collect();
        Self { rows, actions, guards: [false; 8], calls: Vec::new() }
    }

    pub fn set_guard(&mut self, name: &str, value: bool) {
        self.guards[number(name, 'g')] = value;
    }
}

/// A machine type whose data holds a [`Script`].
pub trait Scripted: Fsm<Event = Event> {
    fn script<'a>(me: &'a Me<Self>) -> &'a Script;
    fn script_mut<'a>(me: &'a mut Me<Self>) -> &'a mut Script;
}

impl State {
    /// The state as an argument. The id 255 fits no enum, so it is a name that no table has.
    pub fn key<M: States>(&self) -> Key<'_, M> {
        match self {
            Self::Id(id) => M::from_id(*id).map_or(Key::Name("S255"), Key::Variant),
            Self::Name(name) => Key::Name(name),
        }
    }
}

/// The table of any scenario but a `named-` one.
pub fn table<M: Scripted>(scenario: &Scenario) -> TableBuilder<M> {
    let mut table = Table::builder("recorded");
    if let Some(initial) = &scenario.initial {
        table = table.initial(leak(initial));
    }
    table = scenario.any.iter().map(chart::rule).fold(table, TableBuilder::any);
    let state = if scenario.kind == Kind::Table { table_state } else { chart::state };
    scenario.states.iter().map(state).fold(table, TableBuilder::state)
}

pub fn leak(name: &str) -> &'static str {
    String::from(name).leak()
}

fn table_state<M: Scripted>(row: &Row) -> StateDef<M> {
    let mut state = StateDef::<M>::new(leak(row.state.key::<M>().name()));
    if row.enter.is_some() {
        state = state.enter(|me, ctx| {
            let call = json!({ "call": "enter", "from": ctx.from().map(M::id) });
            table_call::<M>(me, ctx, call, |row| &row.enter);
        });
    }
    if row.update.is_some() {
        state = state.update(|me, ctx| {
            let call = json!({ "call": "update", "dt_ms": ctx.dt_ms() });
            table_call::<M>(me, ctx, call, |row| &row.update);
        });
    }
    if row.exit.is_some() {
        state = state.exit(|me, ctx| {
            let call = json!({ "call": "exit", "to": ctx.to().map(M::id) });
            table_call::<M>(me, ctx, call, |row| &row.exit);
        });
    }
    state
}

fn table_call<M: Scripted>(
    me: &mut Me<M>,
    ctx: &mut Ctx<M>,
    mut call: Value,
    effects: fn(&Row) -> &Option<Vec<Effect>>,
) {
    let (script, id) = (M::script_mut(me), ctx.state().unwrap().id());
    call["state"] = id.into();
    call["time_ms"] = ctx.time_in_state_ms().into();
    script.calls.push(call);
    let row = script.rows.iter().find(|row| row.state == State::Id(id)).unwrap();
    let effects = effects(row).clone().unwrap();
    act(me, ctx, &effects, 0);
}

/// Does what a callback is to do.
pub fn act<M: Scripted>(me: &mut Me<M>, ctx: &mut Ctx<M>, effects: &[Effect], update_number: u32) {
    for effect in effects {
        match effect {
            Effect::Send { send } => drop(ctx.send(event(send))),
            Effect::Set { set, value } => M::script_mut(me).set_guard(set, *value),
            Effect::Ask { if_time_at_least, on_update_number, .. }
                if ctx.time_in_state_ms() < *if_time_at_least
                    || on_update_number.is_some_and(|number| number != update_number) => {}
            Effect::Ask { op, .. } => drop(match op {
                Op::Request { state } => ctx.request(state.key()),
                Op::Delay { state } => ctx.defer(state.key()),
                Op::Restart => ctx.restart(),
                other => panic!("a callback cannot do {other:?}"),
            }),
        }
    }
}

pub fn record<M: Scripted>(me: &mut Me<M>, ctx: &Ctx<M>, call: &str) {
    M::script_mut(me).calls.push(json!({ "call": call, "state": ctx.state_name() }));
}

impl<M: Scripted> NamedState<M> for Object {
    fn enter(&mut self, me: &mut Me<M>, ctx: &mut Ctx<M>) {
        record::<M>(me, ctx, "enter");
        act(me, ctx, &self.enter, self.updates);
    }

    fn update(&mut self, me: &mut Me<M>, ctx: &mut Ctx<M>) {
        self.updates += 1;
        let call = json!({ "call": "update", "state": self.state, "dt_ms": ctx.dt_ms() });
        M::script_mut(me).calls.push(call);
        act(me, ctx, &self.update, self.updates);
    }

    fn exit(&mut self, me: &mut Me<M>, ctx: &mut Ctx<M>) {
        record::<M>(me, ctx, "exit");
        act(me, ctx, &self.exit, self.updates);
    }
}
