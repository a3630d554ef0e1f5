//! The ratios that the comparison prints, and the contenders that each is made from.

use std::collections::HashMap;

/// The run of the skirmish table that had the most entities.
pub const LARGEST_SKIRMISH: &str = "skirmish, largest";

/// What a contender takes for each entity.
#[derive(Clone, Copy)]
pub struct Figures {
    pub ns: f64,
    pub bytes: f64,
}

/// Figures by table and contender.
#[derive(Default)]
pub struct Results(HashMap<(&'static str, &'static str), Figures>);

impl Results {
    pub fn add(&mut self, table: &'static str, rows: &[(&'static str, Figures)]) {
        self.0.extend(rows.iter().map(|&(contender, figures)| ((table, contender), figures)));
    }
}

/// A figure of `ours` over that of the best of `others`, in the worst of `tables`.
pub struct Ratio {
    pub name: &'static str,
    tables: Names,
    ours: &'static str,
    others: Names,
    figure: fn(&Figures) -> f64,
}

type Names = &'static [&'static str];

const fn time(name: &'static str, tables: Names, ours: &'static str, others: Names) -> Ratio {
    Ratio { name, tables, ours, others, figure: |it| it.ns }
}

const fn heap(name: &'static str, tables: Names, ours: &'static str, others: Names) -> Ratio {
    Ratio { name, tables, ours, others, figure: |it| it.bytes }
}

const CALM: Names = &["options, calm"];
const CHURN: Names = &["options, churn"];
const BOTH: Names = &["options, calm", "options, churn"];
const PEERS: Names = &["bevy_fsm", "moonshine-behavior", "statig"];
const PLUGINS: Names = &["bevy_fsm", "moonshine-behavior"];

pub static RATIOS: &[Ratio] = &[
    time("churn_vs_hand", CHURN, "messages", &["messages by hand"]),
    time("chart_churn_vs_hand", CHURN, "loaded chart, messages", &["messages by hand"]),
    time("observers_vs_hand", CHURN, "observers", &["observers by hand"]),
    time("components_vs_hand", BOTH, "state components", &["markers by hand"]),
    time("writing_vs_hand", CALM, "EcsMut", &["ResMut by hand"]),
    time("named_vs_hand", BOTH, "named machine", &["boxed states by hand"]),
    time("many_charts", CALM, "100 loaded charts", &["loaded chart"]),
    time("calm_vs_best_peer", &["crowd, calm"], "Detent", PEERS),
    time("churn_vs_best_plugin", &["crowd, churn"], "Detent", PLUGINS),
    time("calm_vs_branching_match", &["crowd, calm"], "Detent", &["match with branches"]),
    time("skirmish_vs_match", &["skirmish"], "Detent", &["match"]),
    time("dormant_vs_match", &["dormant"], "Detent", &["match"]),
    time("rules_vs_callbacks", CALM, "declared rules", &["Detent"]),
    time("choices_vs_callbacks", CALM, "guards and choices", &["Detent"]),
    time("chart_vs_flat", CALM, "loaded chart", &["Detent"]),
    time("regions_vs_two_machines", &["regions, calm"], "two regions", &["two flat machines"]),
    time("spawn_vs_bare", &["scaling"], "Detent", &["bare"]),
    time("scoped_growth", &["scaling"], "5,000 scoped", &["500 scoped"]),
    time("two_threads", &[LARGEST_SKIRMISH], "Detent, two threads", &["Detent"]),
    time("growth", &["growth, calm"], "1,000,000", &["100,000"]),
    heap("chart_heap_vs_flat", BOTH, "loaded chart", &["Detent"]),
    heap("components_heap_vs_hand", BOTH, "state components", &["markers by hand"]),
];

impl Ratio {
    pub fn needs(&self, table: &str, contender: &str) -> bool {
        let is_table = |&it: &&str| it == table || (it == LARGEST_SKIRMISH && table == "skirmish");
        self.tables.iter().any(is_table)
            && (self.ours == contender || self.others.contains(&contender))
    }

    /// Its value, if all its contenders have run.
    pub fn of(&self, results: &Results) -> Option<f64> {
        self.tables.iter().try_fold(0.0, |worst, &table| {
            let figure = |contender| results.0.get(&(table, contender)).map(self.figure);
            let best =
                self.others.iter().try_fold(f64::INFINITY, |best, &it| Some(figure(it)?.min(best)));
            Some((figure(self.ours)? / best?).max(worst))
        })
    }
}

/// The ratios of these names, or all of them if there are no names.
pub fn named(names: &[String]) -> Result<Vec<&'static Ratio>, String> {
    if names.is_empty() {
        return Ok(RATIOS.iter().collect());
    }
    let find = |name: &String| {
        RATIOS.iter().find(|ratio| ratio.name == name).ok_or_else(|| {
            let known: Vec<_> = RATIOS.iter().map(|ratio| ratio.name).collect();
            format!("no ratio is named {name}: there are {} and studio_attached", known.join(", "))
        })
    };
    // `run` leaves that one to the program in studio.rs.
    names.iter().filter(|name| *name != "studio_attached").map(find).collect()
}
