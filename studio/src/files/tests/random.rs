//! Random edits, outside changes, undos, saves and restarts. Each thing that either side writes has a
//! mark of its own, such as `mine7x`. `STRESS` sets how many runs there are.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Fixture, typing, undo};

const FILE: &str = "charts/door.fsm.ron";
const STATES: usize = 4;

fn first_text() -> String {
    let states = (0..STATES).map(|at| format!("    // About {at}:\n    (name: \"S{at}\"),\n"));
    format!("(states: [\n{}])\n", states.collect::<String>())
}

fn marks(text: &str) -> BTreeSet<String> {
    let is_mark = |word: &&str| word.starts_with("mine") || word.starts_with("theirs");
    text.split(|c: char| !c.is_alphanumeric()).filter(is_mark).map(String::from).collect()
}

fn theirs(marks: &BTreeSet<String>) -> BTreeSet<String> {
    marks.iter().filter(|mark| mark.starts_with("theirs")).cloned().collect()
}

/// With a line that has `mark` above one of the first comments, or with `mark` at the end of that.
fn with_mark(text: &str, mark: &str, is_new_line: bool, rng: &mut Rng) -> String {
    let line = format!("// About {}:", rng.usize(..STATES));
    let new = if is_new_line { format!("// {mark}\n    {line}") } else { format!("{line} {mark}") };
    text.replacen(&line, &new, 1)
}

struct Run {
    fixture: Fixture,
    /// All the marks that must be in the draft.
    kept: BTreeSet<String>,
    /// For each step that can be undone, the mark that it wrote.
    steps: Vec<String>,
    conflicts: usize,
}

impl Run {
    fn text(&mut self) -> String {
        self.fixture.view()["text"].as_str().unwrap().into()
    }

    fn write(&mut self, mark: String, rng: &mut Rng) {
        let text = self.text();
        let path = json!(["states", rng.usize(..STATES)]);
        match rng.u8(..3) {
            0 => _ = self.fixture.act(typing(&text, &with_mark(&text, &mark, rng.bool(), rng))),
            1 => {
                let edit = json!({ "do": "addState", "parent": [], "name": mark });
                self.fixture.edit(FILE, json!([edit]));
            }
            _ => {
                let edit = json!({ "do": "append", "path": path, "key": "tags", "value": mark });
                self.fixture.edit(FILE, json!([edit]));
            }
        }
        self.kept.insert(mark.clone());
        self.steps.push(mark);
    }

    /// Takes a side in each clash, which is the one way to lose a mark.
    fn decide(&mut self, clashes: &[Value], rng: &mut Rng) {
        let mut sides = Vec::new();
        for clash in clashes {
            let side = rng.choice(["mine", "theirs", "both"]).unwrap();
            let [mine, theirs] = ["mine", "theirs"].map(|it| marks(clash[it].as_str().unwrap()));
            let lost = match side {
                "mine" => &theirs - &mine,
                "theirs" => &mine - &theirs,
                _ => BTreeSet::new(),
            };
            self.kept = &self.kept - &lost;
            // The file may still have what was undone after it was saved.
            self.kept.extend(theirs.into_iter().filter(|_| side != "mine"));
            sides.push(side);
        }
        self.fixture.resolve(json!(sides));
        self.conflicts += 1;
        // What comes before is undone only at the end.
        self.steps.clear();
    }

    fn undo(&mut self) {
        let Some(mark) = self.steps.pop() else { return };
        let is_left = self.fixture.ask(undo())["notes"] != json!([]);
        if !is_left {
            self.kept.remove(&mark);
        }
    }
}

#[test]
fn nothing_is_lost_unless_the_user_chose_so_and_undoing_all_gives_the_first_bytes() {
    let runs = std::env::var("STRESS").map_or(40, |it| it.parse().unwrap());
    let mut conflicts = 0;
    for seed in 0..runs {
        let (rng, first) = (&mut Rng::with_seed(seed), first_text());
        let (kept, steps) = Default::default();
        let mut run = Run { fixture: Fixture::new(&first), kept, steps, conflicts: 0 };
        // In every other run, the other program keeps to lines of its own.
        let shares_lines = seed % 2 == 1;
        for turn in 0..30 {
            match rng.u8(..10) {
                0..4 => run.write(format!("mine{turn}x"), rng),
                4 | 5 => {
                    let (mark, old) = (format!("theirs{turn}x"), run.fixture.on_disk());
                    let new = match shares_lines {
                        true => with_mark(&old, &mark, rng.bool(), rng),
                        false => format!("// {mark}\n{old}"),
                    };
                    run.fixture.save_elsewhere(&new);
                    run.kept.insert(mark);
                }
                6 | 7 => run.undo(),
                8 => _ = run.fixture.act(json!({ "do": "save", "despiteErrors": true })),
                _ => {}
            }
            if rng.u8(..5) == 0 {
                run.fixture = run.fixture.restart();
            }
            if let Some(clashes) = run.fixture.conflicts()[0]["clashes"].as_array() {
                run.decide(clashes, rng);
            }
            let text = run.text();
            assert_eq!(marks(&text), run.kept, "seed {seed}, turn {turn}:\n{text}");
        }

        while run.fixture.view()["canUndo"] == true {
            run.fixture.act(undo());
        }
        let text = run.text();
        assert!(theirs(&run.kept).is_subset(&marks(&text)), "seed {seed}:\n{text}");
        if !shares_lines {
            let own = text.split_inclusive('\n').filter(|line| !line.starts_with("// theirs"));
            assert_eq!(own.collect::<String>(), first, "seed {seed}");
        }
        conflicts += run.conflicts;
    }
    assert!(conflicts as u64 > runs / 8, "only {conflicts} conflicts");
}
