// Written by `detent rust` from "tests/charts/tea-urn.fsm.ron". Edit that file, and not this one.

detent_core::states! {
    #[allow(missing_docs, non_camel_case_types, reason = "the chart names the states")]
    pub enum TeaUrn {
        Cold,
        _2_Hot,
        Left,
        Left_Heat,
        Left_Check,
        Left_Boiled,
        Right,
        Right_Heat,
        Right_Check,
        Right_Boiled,
        pop_,
        Worn_out,
    }
}

detent_core::table! {
    #[doc = "An urn. */ \"Quotes\"\nand a second line."]
    #[allow(missing_docs, reason = "it is generated")]
    pub static TEA_URN: Table<TeaUrn> {
        name "tests/charts/tea-urn.fsm.ron";
        stack 2;
        queue 4;
        seed;
        initial choose {
            when is_odd => pop_;
            else => Cold;
        };
        any {
            on Menu when !in(pop_) => push pop_;
            on Reset => Cold, reenter;
            hold Pour for 300 ms;
            hold latest Menu for 4 ticks;
        }
        #[doc = "Nothing heats."]
        Cold {
            tag Safe;
            enter count, say("a \"b\"");
            on Power | Pour during 20..=899 ms when !(is_odd && above(3)) || in(Safe) && above(7) => _2_Hot;
            every 3 ticks do count;
            choose {
                when above(60) => Worn_out;
                when above(55) => pop_;
            }, reenter;
            after 100..400 ms => random {
                2 => _2_Hot;
                LUCK() do count => pop_;
            };
        }
        _2_Hot {
            parallel;
            update count;
            done => Cold;
            on Pour during 2.. ticks do count;
            when is_odd for 100 ms => best margin 20 {
                LUCK() => Cold;
                scaled(0.7) do count;
                60 => _2_Hot;
            };
            hold Power;
            Left {
                initial Left_Heat;
                history deep;
                Left_Heat {
                    after 50 ms => Left_Check;
                }
                Left_Check {
                    always => choose {
                        when is_odd => Left_Heat;
                        else => Left_Boiled;
                    };
                }
                Left_Boiled {
                    final;
                }
            }
            Right {
                initial Right_Heat;
                Right_Heat {
                    after 50 ms => Right_Check;
                }
                Right_Check {
                    always => choose {
                        when is_odd => Right_Heat;
                        else => Right_Boiled;
                    };
                }
                Right_Boiled {
                    final;
                }
            }
        }
        pop_ {
            exit count;
            after LUCK => pop;
            after once scaled(0.5) => Cold, carry;
        }
        Worn_out {
            final;
        }
    }
}
