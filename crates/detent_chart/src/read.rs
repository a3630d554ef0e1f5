//! From a file to a [`Chart`].

use detent_core::{
    History,
    host::chart::{Condition, Hold, Item, RuleKind, Target, Weight},
    limits::{CHOICE_DEPTH, DEPTH, RULES, STATES},
};

use crate::{
    chart::{Body, Chart, Claim, ClaimKind, Name, Rule, State},
    diagnostics::Report,
    fields::{Field, Fields, whole},
    keys,
    limits::VERSION,
    names::NameSet,
    syntax::{Kind, Source, Value},
};

/// As much of the chart as can be read. It stops at the first state or rule past a limit, and
/// leaves it to the checks of structure to say so.
pub(crate) fn read<'s>(source: Source<'s>, root: Value<'s>, report: &mut Report) -> Option<Chart> {
    let fields = Fields { source, report, nones: Vec::new() };
    Reader { fields, states: Vec::new(), rules: 0 }.chart(root)
}

type ReadItem = for<'s> fn(&mut Fields<'s, '_>, &Field<'s>) -> Option<Item<'static>>;

struct Reader<'s, 'r> {
    fields: Fields<'s, 'r>,
    states: Vec<State>,
    rules: usize,
}

impl<'s> Reader<'s, '_> {
    fn chart(&mut self, root: Value<'s>) -> Option<Chart> {
        self.read_version(&root)?;
        let span = root.span.clone();
        #[rustfmt::skip]
        let [
            version, initial, stack, any, states, description, hold, queue, seed, events,
            claims, assume, schema,
        ] = self.fields.record(root, "a chart", ("states", "[...]"), &keys::CHART)?;

        self.fields.text(schema);
        if let Some(version) = version
            && self.fields.number(&version, "the number 1, 2 or 3") == Some(0)
        {
            self.fields.report.error(&version.value.span, "there is no version 0: write 1, 2 or 3");
        }
        let mut size = |field: Option<Field<'s>>, expected| {
            field.map(|field| {
                (self.fields.number(&field, expected).unwrap_or(1) as usize, field.value.span)
            })
        };
        let stack = size(stack, "a whole number from 0 to 8");
        let queue = size(queue, "a whole number from 1 up");
        let errors = self.fields.report.errors();
        self.states(states, None, 1);
        if self.states.is_empty() && self.fields.report.errors() > errors {
            return None;
        }
        let (events, former_events) = self.events(events);
        Some(Chart {
            span,
            stack,
            queue,
            seed: self.fields.flag(seed).is_some(),
            body: self.body(description, initial, any, hold),
            events,
            former_events,
            claims: self.claims(claims, assume),
            nones: std::mem::take(&mut self.fields.nones),
            states: std::mem::take(&mut self.states),
        })
    }

    /// Comes before all else, since the keys of a newer version would only seem to be mistakes.
    fn read_version(&mut self, root: &Value<'s>) -> Option<()> {
        let Fields { source, report, .. } = &mut self.fields;
        let known = NameSet::new(["version"]);
        if let Kind::Record(entries) = &root.kind
            && let Some((_, slice)) = entries.iter().find(|(key, _)| known.find(key).is_some())
            && let value = source.parse(slice, report)?
            && let Some(version) = whole(&value.kind, "")
            && version > VERSION
        {
            let message = format_args!(
                "the chart is written in version {version} of the format, and this release reads \
                 up to version {VERSION}: update Detent"
            );
            report.error(&value.span, message);
            return None;
        }
        Some(())
    }

    /// The next item of a list, unless enough has been read to refuse the file.
    fn item(&mut self, items: &mut impl Iterator<Item = &'s str>) -> Option<Value<'s>> {
        let Fields { source, report, .. } = &mut self.fields;
        while !report.is_full() && self.states.len() <= STATES && self.rules <= RULES {
            if let Some(value) = source.parse(items.next()?, report) {
                return Some(value);
            }
        }
        None
    }

    fn states(&mut self, list: Option<Field<'s>>, parent: Option<usize>, level: usize) {
        let mut items = self.fields.list(list).into_iter();
        while let Some(value) = self.item(&mut items) {
            self.state(value, parent, level);
        }
    }

    fn state(&mut self, value: Value<'s>, parent: Option<usize>, level: usize) -> Option<()> {
        let span = value.span.clone();
        #[rustfmt::skip]
        let [
            name, enter, update, exit, initial, history, requested, rules, children,
            description, is_final, is_parallel, tags, hold, include, was, components,
        ] = self.fields.record(value, "a state", ("name", "\"Idle\""), &keys::STATE)?;

        if name.is_none() {
            self.fields.report.error(&span, "a state has no `name`: give it one");
        }
        let row = self.states.len();
        let unnamed = || Name::new(format!("#{}", row + 1), span);
        let name = self.fields.name(name);
        let mut include = self.fields.name(include);
        if let Some(include) = include.take_if(|_| children.is_some()) {
            let message =
                "a state takes only one of `include` and `states`: put the `include` in a child";
            self.fields.report.error(&include.span, message);
        }
        let state = State {
            is_placeholder: name.is_none(),
            name: name.unwrap_or_else(unnamed),
            is_included: false,
            parent,
            include,
            history: history.and_then(|field| {
                let words = [("shallow", History::Shallow), ("deep", History::Deep)];
                Some((self.fields.word(&field, &words)?, field.value.span))
            }),
            is_final: self.fields.flag(is_final),
            is_parallel: self.fields.flag(is_parallel),
            tags: self.fields.names(tags),
            was: self.fields.names(was),
            callbacks: [enter, update, exit].map(|field| self.fields.names(field)),
            components: self.fields.names(components),
            requested: self.fields.flag(requested),
            body: self.body(description, initial, rules, hold),
        };
        self.states.push(state);
        if level <= DEPTH {
            self.states(children, Some(row), level + 1);
        }
        Some(())
    }

    fn body(
        &mut self,
        description: Option<Field<'s>>,
        initial: Option<Field<'s>>,
        rules: Option<Field<'s>>,
        hold: Option<Field<'s>>,
    ) -> Body {
        let mut body = Body { description: self.fields.text(description), ..Body::default() };
        match initial {
            Some(Field { value, .. }) if matches!(&value.kind, Kind::Record(keys) if !keys.is_empty()) =>
            {
                body.rules.extend(self.rule(value, RuleKind::Initial, None));
            }
            initial => body.initial = self.fields.name(initial),
        }
        body.rules.extend(self.rules(rules, RuleKind::Ordinary, None));
        let mut holds = self.fields.one_or_many(hold).into_iter();
        while let Some(field) = holds.next().filter(|_| self.rules <= RULES) {
            self.rules += 1;
            body.holds.extend(self.hold(field));
        }
        body
    }

    /// Each is `"Paid"` or `(name: "Paid", was: "Bought")`.
    fn events(&mut self, list: Option<Field<'s>>) -> (Vec<Name>, Vec<(Name, Name)>) {
        let (mut events, mut former) = (Vec::new(), Vec::new());
        for field in self.fields.one_or_many(list) {
            if !matches!(field.value.kind, Kind::Record(_)) {
                events.extend(self.fields.name(Some(field)));
                continue;
            }
            let span = field.value.span.clone();
            let record =
                self.fields.record(field.value, "an event", ("name", "\"Paid\""), &keys::EVENT);
            let Some([name, was]) = record else { continue };
            if name.is_none() {
                self.fields.report.error(&span, "an event has no `name`: give it one");
            }
            let Some(name) = self.fields.name(name) else { continue };
            former.extend(self.fields.names(was).into_iter().map(|was| (name.clone(), was)));
            events.push(name);
        }
        (events, former)
    }

    /// `"Job"` or `(event: "Jump", for: 100, latest: true)`.
    fn hold(&mut self, field: Field<'s>) -> Option<Hold<Name>> {
        let fields = &mut self.fields;
        if !matches!(field.value.kind, Kind::Record(_)) {
            return Some(Hold { event: fields.name(Some(field))?, limit: None, is_latest: false });
        }
        let span = field.value.span.clone();
        let [event, limit, latest] =
            fields.record(field.value, "a held event", ("event", "\"Jump\""), &keys::HELD)?;
        if event.is_none() {
            fields.report.error(&span, "a held event has no `event`: name one");
        }
        let limit = limit.and_then(|limit| fields.duration(&limit));
        let is_latest = fields.flag(latest).is_some();
        Some(Hold { event: fields.name(event)?, limit, is_latest })
    }

    fn claims(&mut self, claims: Option<Field<'s>>, assume: Option<Field<'s>>) -> Vec<Claim> {
        let mut items = self.fields.list(claims).into_iter();
        let mut all = Vec::new();
        while let Some(value) = self.item(&mut items) {
            all.extend(self.claim(value));
        }
        for field in self.fields.one_or_many(assume) {
            let text = self.fields.guard_text(Some(field));
            all.extend(text.map(|text| Claim::new(ClaimKind::Assume, text)));
        }
        all
    }

    fn claim(&mut self, value: Value<'s>) -> Option<Claim> {
        let fields = &mut self.fields;
        let span = value.span.clone();
        let [never, leaves, within, can_reach, description] =
            fields.record(value, "a claim", ("can_reach", "\"Idle\""), &keys::CLAIM)?;
        fields.text(description);
        let claim = match (never, leaves, within, can_reach) {
            (never @ Some(_), None, None, None) => {
                Claim::new(ClaimKind::Never, fields.guard_text(never)?)
            }
            (None, state @ Some(_), Some(within), None) => {
                let (length, unit) = fields.duration(&within)?;
                Claim::new(ClaimKind::Leaves(length, unit), fields.name(state)?)
            }
            (None, None, None, state @ Some(_)) => {
                Claim::new(ClaimKind::CanReach, fields.name(state)?)
            }
            _ => {
                let message =
                    "a claim takes just `never`, or `leaves` with `within`, or `can_reach`";
                fields.report.error(&span, message);
                return None;
            }
        };
        Some(Claim { span, ..claim })
    }

    /// They are the branches of `choice`, if there is one.
    fn rules(
        &mut self,
        list: Option<Field<'s>>,
        kind: RuleKind,
        choice: Option<&Target<Name>>,
    ) -> Vec<Rule> {
        let mut items = self.fields.list(list).into_iter();
        let mut rules = Vec::new();
        while let Some(value) = self.item(&mut items) {
            rules.extend(self.rule(value, kind, choice));
        }
        rules
    }

    fn rule(
        &mut self,
        value: Value<'s>,
        mut kind: RuleKind,
        choice: Option<&Target<Name>>,
    ) -> Option<Rule> {
        let fields = &mut self.fields;
        let span = value.span.clone();
        let errors = fields.report.errors();
        #[rustfmt::skip]
        let [
            on, when, after, to, push, pop, reenter, carry,
            actions, always, done, every, once, during, choose, random, weight, description,
            lasts, best, margin, score,
        ] = fields.record(value, "a rule", ("after", "500, ..."), &keys::RULE)?;
        self.rules += 1;

        let (always, done) = (fields.flag(always), fields.flag(done));
        match (always.as_ref().or(done.as_ref()), kind) {
            (None, _) => {}
            (Some(_), RuleKind::Ordinary) if always.is_none() => kind = RuleKind::Done,
            (Some(_), RuleKind::Ordinary) if done.is_none() => kind = RuleKind::Always,
            (Some(span), _) => fields
                .report
                .error(span, "only a whole rule can be `always` or `done`, and not both"),
        }
        let has_choice = choose.is_some() || random.is_some() || best.is_some();
        let clock_conditions: [(_, ReadItem); _] =
            [(during, |fields, it| fields.window(it).map(Item::During))];
        let has_condition = when.is_some() || clock_conditions.iter().any(|it| it.0.is_some());
        if kind == RuleKind::Initial && (has_condition || !has_choice) {
            fields.report.error(
                &span,
                "`initial` takes a child's name, or just `choose`, `random` or `best`",
            );
        }
        let (weight, misplaced) = match choice {
            Some(Target::Best) => (score, weight),
            _ => (weight, score),
        };
        if let Some(Field { key, value }) = misplaced {
            let message = format_args!(
                "`{key}` does not go here: a branch of `best` has a `score`, and one of `random` a `weight`"
            );
            fields.report.error(&value.span, message);
        }
        let mut rule = Rule {
            kind,
            description: fields.text(description),
            on: fields.names(on),
            timers: fields.timers(after, every, once),
            clock_conditions: (clock_conditions.into_iter())
                .filter_map(|(field, read)| {
                    Some((read(fields, field.as_ref()?)?, field?.value.span))
                })
                .collect(),
            guard: fields.guard_text(when).map(Condition::Function).into_iter().collect(),
            lasts: lasts.and_then(|it| Some((fields.duration(&it)?, it.value.span))),
            margin: margin
                .and_then(|it| Some((fields.number(&it, "a whole number")?, it.value.span))),
            weight: weight.and_then(|weight| read_weight(fields, weight)),
            actions: fields.names(actions),
            target: Target::Stay,
            branches: Vec::new(),
            reenter: fields.flag(reenter).is_some(),
            carry: fields.flag(carry).is_some(),
            has_errors: false,
            span,
        };
        let targets = [
            fields.name(to).map(Target::State),
            fields.name(push).map(Target::Push),
            fields.flag(pop).map(|_| Target::Pop),
            choose.as_ref().map(|_| Target::Choose),
            random.as_ref().map(|_| Target::Random),
            best.as_ref().map(|_| Target::Best),
        ];
        let mut targets = targets.into_iter().flatten();
        rule.target = targets.next().unwrap_or(Target::Stay);
        let level = if let RuleKind::Branch(level) = kind { level } else { 0 };
        if rule.target.is_choice() && usize::from(level) <= CHOICE_DEPTH {
            rule.branches = self.rules(
                choose.or(random).or(best),
                RuleKind::Branch(level + 1),
                Some(&rule.target),
            );
        }
        if targets.next().is_some() {
            self.fields.report.error(
                &rule.span,
                "a rule takes only one of `to`, `push`, `pop`, `choose`, `random` and `best`",
            );
        }
        rule.has_errors = self.fields.report.errors() > errors;
        Some(rule)
    }
}

fn read_weight<'s>(fields: &mut Fields<'s, '_>, field: Field<'s>) -> Option<Weight<Name>> {
    if field.is_name() {
        return fields.name(Some(field)).map(Weight::Read);
    }
    fields.number(&field, "a whole number, or the name of a function").map(Weight::Fixed)
}
