//! Random chart files with small times, and claims about them.

use fastrand::Rng;

/// The longest time that a chart has, in milliseconds or ticks.
pub const LONGEST: u32 = 4;

pub struct Design {
    pub text: String,
    /// Two states, of which the first is never active while the second is as the flag says.
    pub never: (String, String, bool),
    /// A state, its time, and whether that is in ticks.
    pub leaves: (String, u32, bool),
    pub can_reach: String,
    pub requested: Vec<String>,
    /// Whether `a` and `b` are assumed never to be true together.
    pub excludes: bool,
    pub has_stack: bool,
    pub has_chance: bool,
}

#[derive(Default)]
struct State {
    parent: Option<usize>,
    children: Vec<usize>,
    is_parallel: bool,
    is_final: bool,
}

struct Generator {
    rng: Rng,
    states: Vec<State>,
    has_ticks: bool,
    has_stack: bool,
    /// Whether it may have `best`, a guard's `for`, and input buffers.
    is_rich: bool,
    /// How many more parts may use chance, and how many may keep a clock of their own.
    chances: u32,
    timers: u32,
    requested: Vec<String>,
}

pub fn design(seed: u64) -> Design {
    let mut rng = Rng::with_seed(seed);
    let (has_ticks, has_stack) = (rng.u32(..4) == 0, rng.u32(..6) == 0);
    let mut it = Generator {
        rng,
        states: Vec::new(),
        has_ticks,
        has_stack,
        is_rich: matches!(seed % 5, 0 | 4),
        chances: 2,
        timers: 2,
        requested: Vec::new(),
    };
    let top = it.children(None, 0);
    let states: Vec<_> = top.iter().map(|&row| it.state(row)).collect();
    let any = if it.one_in(4) { it.rule(None) } else { String::new() };
    let never = (it.name(), it.name(), it.one_in(2));
    let (leaves, can_reach) = ((it.name(), it.rng.u32(..=LONGEST + 1), has_ticks), it.name());
    let excludes = it.one_in(4);
    let text = format!(
        "(stack: {}, queue: 2, events: [X, Y, Z], any: [{any}], assume: [{}],\n\
         claims: [(never: \"in({}) && {}in({})\"), (leaves: {}, within: \"{} {}\"), (can_reach: {can_reach})],\n\
         states: [\n{}])",
        u8::from(has_stack) * 2,
        if excludes { "\"!a || !b\"" } else { "" },
        never.0,
        if never.2 { "" } else { "!" },
        never.1,
        leaves.0,
        leaves.1,
        if has_ticks { "ticks" } else { "ms" },
        states.concat(),
    );
    Design {
        text,
        never,
        leaves,
        can_reach,
        requested: it.requested,
        excludes,
        has_stack,
        has_chance: it.chances < 2,
    }
}

impl Generator {
    fn one_in(&mut self, cases: u32) -> bool {
        self.rng.u32(..cases) == 0
    }

    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.rng.usize(..options.len())]
    }

    fn name(&mut self) -> String {
        format!("S{}", self.rng.usize(..self.states.len()))
    }

    fn children(&mut self, parent: Option<usize>, depth: u32) -> Vec<usize> {
        let are_regions = parent.is_some_and(|row| self.states[row].is_parallel);
        let count = if are_regions { 2 } else { self.rng.usize(2..=3) };
        let child = |at: usize| {
            let row = self.states.len();
            let is_parent = row < 6 && depth < 3 && (are_regions || self.one_in(3));
            let is_parallel = is_parent && !are_regions && depth == 0 && self.one_in(2);
            let is_final = !is_parent && !are_regions && at > 0 && self.one_in(6);
            self.states.push(State { parent, is_parallel, is_final, children: Vec::new() });
            if is_parent {
                self.states[row].children = self.children(Some(row), depth + 1);
            }
            row
        };
        (0..count).map(child).collect()
    }

    fn state(&mut self, row: usize) -> String {
        let State { children, is_parallel, is_final, .. } = &self.states[row];
        let (children, is_parallel, is_final) = (children.clone(), *is_parallel, *is_final);
        let mut keys = format!("name: S{row}, parallel: {is_parallel}, final: {is_final}");
        keys += self.pick(&["", "", "", ", enter: act", ", exit: act", ", update: act"]);
        if self.one_in(20) {
            keys += ", requested: true";
            self.requested.push(format!("S{row}"));
        }
        if let (&[first, second, ..], false) = (&children[..], is_parallel) {
            keys += self.pick(&["", "", ", history: shallow", ", history: deep"]);
            keys += &match self.one_in(6) {
                true => format!(", initial: (choose: [(when: a, to: S{second}), (to: S{first})])"),
                false => format!(", initial: S{first}"),
            };
        }
        if !is_final {
            if self.one_in(10) {
                let holds = [
                    ", hold: X",
                    ", hold: (event: X, for: 2)",
                    ", hold: (event: Y, for: 3)",
                    ", hold: (event: X, for: 3, latest: true)",
                    ", hold: (event: Y, for: \"2 ticks\")",
                ];
                keys += self.pick(if self.is_rich { &holds } else { &holds[..3] });
            }
            let count =
                if children.is_empty() { self.rng.usize(1..=3) } else { self.rng.usize(..2) };
            let rules: String = (0..count).map(|_| self.rule(Some(row))).collect();
            keys += &format!(", rules: [{rules}]");
        }
        let inside: String = children.iter().map(|&child| self.state(child)).collect();
        format!("({keys}, states: [\n{inside}]),\n").replace(", states: [\n]", "")
    }

    fn guard(&mut self) -> String {
        let guard = self.pick(&["a", "b", "!a", "a && b", "a || !b", "in(_)", "!in(_) && a"]);
        format!("when: \"{}\"", guard.replace('_', &self.name()))
    }

    fn unit(&mut self) -> &'static str {
        if self.has_ticks && self.one_in(2) { "ticks" } else { "ms" }
    }

    /// An `after` or an `every`, and whether it can carry.
    fn timer(&mut self) -> (String, bool) {
        let (time, unit) = (self.rng.u32(1..=LONGEST), self.unit());
        let key = if self.timers > 0 && self.one_in(4) { "every" } else { "after" };
        self.timers -= u32::from(key == "every");
        let text = match self.rng.u32(..16) {
            0 | 1 if self.chances > 0 && (key == "after" || self.one_in(4)) => {
                self.chances -= 1;
                format!("{key}: \"{}..={} {unit}\"", time.min(LONGEST - 1), (time + 2).min(LONGEST))
            }
            2 if key == "after" || self.one_in(4) => format!("{key}: wait"),
            3 if self.timers > 0 && key == "after" => {
                self.timers -= 1;
                format!("{key}: wait_once, once: true")
            }
            4 if key == "after" => format!("after: \"0 {unit}\""),
            _ => format!("{key}: \"{time} {unit}\""),
        };
        (text, key == "after" && unit == "ms")
    }

    /// Mostly a state beside `row`.
    fn target(&mut self, row: Option<usize>) -> String {
        let parent = row.and_then(|row| self.states[row].parent);
        let is_beside = |&other: &usize| self.states[other].parent == parent && Some(other) != row;
        let beside: Vec<_> = (0..self.states.len()).filter(is_beside).collect();
        if self.one_in(4) {
            self.name()
        } else {
            format!("S{}", beside[self.rng.usize(..beside.len())])
        }
    }

    fn rule(&mut self, row: Option<usize>) -> String {
        let is_parent = row.is_some_and(|row| !self.states[row].children.is_empty());
        let (mut keys, mut can_carry, mut can_stay) = (Vec::new(), false, true);
        match self.rng.u32(..12) {
            0..=3 => keys.push(format!("on: {}", self.pick(&["X", "Y"]))),
            4 | 5 => {
                keys.push(self.guard());
                if self.is_rich && self.timers > 0 && self.one_in(2) {
                    self.timers -= 1;
                    keys.push(format!("for: \"{} {}\"", self.rng.u32(1..=LONGEST), self.unit()));
                }
            }
            6 if is_parent => keys.push("done: true".into()),
            6 => {
                keys.extend(["always: true".into(), self.guard()]);
                can_stay = false;
            }
            _ => {
                let timer = self.timer();
                keys.push(timer.0);
                can_carry = timer.1;
            }
        }
        if !keys.iter().any(|key| key.starts_with("when")) && self.one_in(4) {
            keys.push(self.guard());
        }
        if self.one_in(6) {
            let (first, unit) = (self.rng.u32(..LONGEST), self.unit());
            keys.push(format!("during: \"{first}..={} {unit}\"", self.rng.u32(first..LONGEST)));
        }
        let [first, second] = [(); 2].map(|()| self.target(row));
        keys.push(match self.rng.u32(..16) {
            0 | 1 if can_stay => return format!("({}, do: act),", keys.join(", ")),
            2 => format!("choose: [({}, to: {first}), (to: {second})]", self.guard()),
            3 if self.chances > 0 && can_stay => {
                self.chances -= 1;
                let weight = self.pick(&["0", "1", "weight"]);
                format!(
                    "random: [(weight: {weight}, to: {first}), (weight: {}, to: {second})]",
                    self.pick(&["1", "weight"])
                )
            }
            4..=6 if self.has_stack => format!("push: {first}"),
            7..=9 if self.has_stack => return format!("({}, pop: true),", keys.join(", ")),
            10 => format!("to: {first}, reenter: true"),
            12 | 13 if self.is_rich && can_stay => format!(
                "margin: {}, best: [(score: {}, to: {first}), (score: {}, to: {second})]",
                self.rng.u32(..2),
                self.pick(&["1", "2", "hunger"]),
                self.pick(&["1", "fear"])
            ),
            11 => format!("to: {first}, do: act"),
            _ => format!("to: {first}"),
        });
        if can_carry && self.one_in(5) {
            keys.push("carry: true".into());
        }
        format!("({}),", keys.join(", "))
    }
}
