//! Puts the states of included files in their places.

use detent_core::{
    host::chart::RuleKind,
    limits::{DEPTH, RULES, STATES},
};

use crate::{
    chart::{Chart, Name, Rule},
    diagnostics::{Report, Span},
    files::{Files, past_limit},
    limits::{FORMER_NAMES, MAX_BYTES},
};

/// The first of `charts`, which has one for each of `files`, with all its parts.
pub(crate) fn expand(files: &Files, charts: &[Chart], report: &mut Report) -> Option<Chart> {
    let mut expander = Expander { files, charts, report, open: Vec::new(), size: Size::default() };
    expander.size.add(&charts[0], files.files[0].bytes.len());
    expander.chart(0, None)
}

/// How large the chart has grown. A part counts each time that it is used.
#[derive(Default)]
struct Size {
    states: usize,
    rules: usize,
    bytes: usize,
}

impl Size {
    fn add(&mut self, chart: &Chart, bytes: usize) {
        self.states += chart.states.len();
        for (_, body) in chart.bodies() {
            self.rules +=
                body.holds.len() + body.rules.iter().flat_map(Rule::with_branches).count();
        }
        self.bytes += bytes;
    }
}

struct Expander<'a> {
    files: &'a Files,
    charts: &'a [Chart],
    report: &'a mut Report,
    /// The files that are being expanded, outermost first.
    open: Vec<usize>,
    size: Size,
}

impl Expander<'_> {
    /// The chart of a file with its parts. `site` is the outermost `include` that led to it.
    fn chart(&mut self, file: usize, site: Option<&Span>) -> Option<Chart> {
        self.open.push(file);
        let mut chart = self.charts[file].clone();
        let mut rows = Vec::new();
        for mut state in std::mem::take(&mut chart.states) {
            state.parent = state.parent.map(|parent| rows[parent]);
            rows.push(chart.states.len());
            let include = state.include.take();
            chart.states.push(state);
            if let Some(include) = include {
                chart.add_part(self.part(&include, site.unwrap_or(&include.span))?);
            }
        }
        self.open.pop();
        Some(chart)
    }

    fn part(&mut self, include: &Name, site: &Span) -> Option<Chart> {
        let file = self.files.position(&include.text)?;
        self.size.add(&self.charts[file], self.files.files[file].bytes.len());
        let (span, message) = if let Some(at) = self.open.iter().position(|&open| open == file) {
            let cycle = self.open[at..].iter().chain([&file]);
            let paths: Vec<_> = cycle.map(|&it| self.files.files[it].place.path.as_str()).collect();
            let cycle = paths.join("` -> `");
            (&include.span, format!("the includes form a cycle, `{cycle}`: remove one of them"))
        } else if self.charts[file].states.is_empty() {
            (&include.span, format!("`{}` has no states to include: add some", include.text))
        } else if let Some(limit) = self.passed_limit() {
            (site, past_limit(limit))
        } else {
            return self.chart(file, Some(site));
        };
        self.report.error(span, message);
        None
    }

    fn passed_limit(&self) -> Option<&'static str> {
        let limits = [
            (self.size.states > STATES, "has more than 255 states"),
            (self.size.rules > RULES, "has more than 4096 rules"),
            (self.size.bytes > MAX_BYTES, "is larger than 1 MiB"),
            (self.open.len() >= DEPTH, "is more than 8 levels deep"),
        ];
        limits.into_iter().find_map(|(is_passed, limit)| is_passed.then_some(limit))
    }
}

impl Chart {
    /// Makes `part` the contents of the last state.
    fn add_part(&mut self, mut part: Self) {
        let row = self.states.len() - 1;
        let owner = &mut self.states[row];

        // The state's own `initial` names one of the part's states, and takes the place of the part's.
        let is_initial = |rule: &mut Rule| rule.kind == RuleKind::Initial;
        let choice: Vec<_> = owner.body.rules.extract_if(.., is_initial).collect();
        if owner.body.initial.is_some() || !choice.is_empty() {
            part.body.initial = owner.body.initial.take();
            part.body.rules.retain_mut(|rule| !is_initial(rule));
            part.body.rules.extend(choice);
        } else if owner.is_parallel.is_none() && !part.body.rules.iter_mut().any(is_initial) {
            part.body.initial.get_or_insert_with(|| part.states[0].name.clone());
        }
        let prefix = format!("{}/", owner.name.text);
        part.resolve_references(Some(&prefix));

        owner.body.initial = part.body.initial;
        owner.body.description = owner.body.description.take().or(part.body.description);
        owner.body.rules.extend(part.body.rules);
        owner.body.holds.extend(part.body.holds);
        let owner = (owner.name.clone(), owner.was.clone());
        for mut state in part.states {
            state.was = former_names((&owner.0, &owner.1), (&state.name, &state.was));
            state.parent = Some(state.parent.map_or(row, |parent| row + 1 + parent));
            state.name.text.insert_str(0, &prefix);
            state.is_included = true;
            self.states.push(state);
        }
        for (own, needed) in [(&mut self.stack, part.stack), (&mut self.queue, part.queue)] {
            *own = [own.take(), needed].into_iter().flatten().max_by_key(|&(size, _)| size);
        }
        self.seed |= part.seed;
        self.events.extend(part.events);
        self.add_former_events(part.former_events);
        self.claims.extend(part.claims);
        self.nones.extend(part.nones);
    }

    /// A part may be used twice, or share an event with the chart around it.
    fn add_former_events(&mut self, of_part: Vec<(Name, Name)>) {
        for (event, was) in of_part {
            let is_same = |(a, b): &(Name, Name)| (&a.text, &b.text) == (&event.text, &was.text);
            if self.former_events.len() <= FORMER_NAMES && !self.former_events.iter().any(is_same) {
                self.former_events.push((event, was));
            }
        }
    }
}

/// Every name that a part's `state` may have had, given those of it and of the state that includes it.
fn former_names(owner: (&Name, &[Name]), state: (&Name, &[Name])) -> Vec<Name> {
    let owners = [owner.0].into_iter().chain(owner.1);
    let pairs =
        owners.flat_map(|outer| [state.0].into_iter().chain(state.1).map(move |it| (outer, it)));
    let join = |(outer, own): (&Name, &Name)| {
        Name::new(format!("{}/{}", outer.text, own.text), own.span.clone())
    };
    pairs.skip(1).take(FORMER_NAMES + 1).map(join).collect()
}
