//! Every form that the macros accept.

use detent_core::{Events, States};

use crate::support::*;

mod callbacks {
    pub use crate::support::{exit as leave, ready as is_ready};
}

#[test]
fn states_know_their_ids_and_names() {
    states! { enum Nothing {} }
    assert_eq!((B.id(), B.name(), A1.id()), (254, "B", 101));
    assert_eq!([0, 1, 255].map(State::from_id), [Some(C), None, None]);
    assert_eq!(["A2", "a2"].map(State::from_name), [Some(A2), None]);
    assert_eq!((State::ALL.len(), Nothing::ALL.len()), (11, 0));
}

#[test]
fn events_of_every_shape_know_their_names() {
    let events = [Input::Back, Input::Jump(1), Input::Hit { damage: 2 }];
    assert_eq!(events.each_ref().map(Events::name), ["Back", "Jump", "Hit"]);
    assert!(matches!(events[1], Input::Jump(1)));
}

#[test]
fn the_lines_before_the_states_come_in_any_order() {
    const DEPTH: usize = 1;
    table! {
        /// Attributes and visibility pass through.
        pub(crate) static TABLE: Table<State> {
            any { on Go => push A; }
            stack DEPTH + 1;
            initial B2;
            any { on Back => pop; }
            name "door";
            A {}
            B { initial B1; B1 {} B2 {} }
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    assert_eq!((TABLE.name(), machine.table_name(), FLAT.name()), ("door", "door", "FLAT"));
    assert_eq!(
        TABLE.states().map(|state| state.name()).collect::<Vec<_>>(),
        ["A", "B", "B1", "B2"]
    );
    assert_eq!([(); 3].map(|()| machine.send(&mut log, Input::Go)), [true, true, false]);
    assert_eq!([(); 3].map(|()| machine.send(&mut log, Input::Back)), [true, true, false]);
    assert_eq!(machine.current(), Some(B2));
}

#[test]
fn the_lines_of_a_state_come_in_any_order_and_take_doc_comments() {
    table! {
        static TABLE: Table<State> {
            /// On a line of the table.
            initial A;
            /// On a state.
            A {
                /// On a child.
                A1 { exit callbacks::leave; }
                /// On a line.
                enter |log, _| log.note("closure");
                A2 {}
                on Go => A, reenter;
                initial A1;
                X {}
                /// On a last child.
                Y {}
            }
            /// On a later state.
            B {}
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    machine.send(&mut log, Input::Go);
    assert_eq!(log.take(), "exit A1, closure");
    assert_eq!(
        TABLE.states().map(|state| state.name()).collect::<Vec<_>>(),
        ["A", "A1", "A2", "X", "Y", "B"]
    );
}

#[test]
fn times_are_literals_constants_expressions_or_functions() {
    const SECOND: u32 = 1000;
    table! {
        static TABLE: Table<State> {
            A { after 1_500 ms => B; }
            B { after SECOND ms when |log, _| log.ready => C; }
            C { after (2 * SECOND) ms => D, reenter, carry; }
            D { after patience when callbacks::is_ready => X, carry, reenter; }
            X { after (|log, _| log.patience_ms * 2) => Y; }
            Y { when |_, ctx| ctx.time_in_state_ms() >= 1 => A; }
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    (log.ready, log.patience_ms) = (true, 7);
    for (ms, next) in [(1500, B), (1000, C), (2000, D), (7, X), (14, Y), (1, A)] {
        machine.update(&mut log, ms - 1);
        assert!(!machine.is_in(next));
        machine.update(&mut log, 1);
        assert_eq!(machine.current(), Some(next));
    }
}

#[test]
fn a_table_may_have_255_states_flat_or_under_one_parent() {
    macro_rules! tables {
        ($($state:ident)*) => {
            states! { enum Many { S0, $($state),* } }
            table! {
                static WIDE: Table<Many> { S0 {} $($state { update |seen, ctx| *seen = ctx.state(); })* }
                static UNDER_ONE: Table<Many> {
                    S0 { initial S254; history deep; $($state { after 1 ms => S1; })* }
                }
            }
        };
    }
    tables! {
        S1 S2 S3 S4 S5 S6 S7 S8 S9 S10 S11 S12 S13 S14 S15 S16 S17 S18 S19 S20 S21 S22 S23
        S24 S25 S26 S27 S28 S29 S30 S31 S32 S33 S34 S35 S36 S37 S38 S39 S40 S41 S42 S43 S44
        S45 S46 S47 S48 S49 S50 S51 S52 S53 S54 S55 S56 S57 S58 S59 S60 S61 S62 S63 S64 S65
        S66 S67 S68 S69 S70 S71 S72 S73 S74 S75 S76 S77 S78 S79 S80 S81 S82 S83 S84 S85 S86
        S87 S88 S89 S90 S91 S92 S93 S94 S95 S96 S97 S98 S99 S100 S101 S102 S103 S104 S105
        S106 S107 S108 S109 S110 S111 S112 S113 S114 S115 S116 S117 S118 S119 S120 S121 S122
        S123 S124 S125 S126 S127 S128 S129 S130 S131 S132 S133 S134 S135 S136 S137 S138 S139
        S140 S141 S142 S143 S144 S145 S146 S147 S148 S149 S150 S151 S152 S153 S154 S155 S156
        S157 S158 S159 S160 S161 S162 S163 S164 S165 S166 S167 S168 S169 S170 S171 S172 S173
        S174 S175 S176 S177 S178 S179 S180 S181 S182 S183 S184 S185 S186 S187 S188 S189 S190
        S191 S192 S193 S194 S195 S196 S197 S198 S199 S200 S201 S202 S203 S204 S205 S206 S207
        S208 S209 S210 S211 S212 S213 S214 S215 S216 S217 S218 S219 S220 S221 S222 S223 S224
        S225 S226 S227 S228 S229 S230 S231 S232 S233 S234 S235 S236 S237 S238 S239 S240 S241
        S242 S243 S244 S245 S246 S247 S248 S249 S250 S251 S252 S253 S254
    }
    impl Fsm for Many {
        type Data = Plain<Option<Many>>;
        type Event = ();
    }
    let (mut wide, mut seen) = (Machine::new(&WIDE), None);
    wide.update(&mut seen, 1);
    assert_eq!(seen, None);
    for &state in &Many::ALL[1..] {
        wide.defer(state).unwrap();
        wide.request(&mut seen, Many::S0).unwrap();
        (0..2).for_each(|_| wide.update(&mut seen, 1));
        assert_eq!((seen, wide.time_in_state_ms()), (Some(state), 2));
    }
    let mut nested = Machine::new(&UNDER_ONE).with_memory();
    nested.start(&mut seen).unwrap();
    nested.update(&mut seen, 1);
    assert_eq!((nested.previous(), nested.current()), (Some(Many::S254), Some(Many::S1)));
}
