//! Undo and redo, of the user's own steps only. One step may have changed several files.

use std::{collections::BTreeSet, mem};

use serde::{Deserialize, Serialize};

use super::{Failure, Store, folders::chart_of, merge::replay};
use crate::edit::Texts;

/// The text that is kept for undo, for each file. The oldest steps go first.
const MAX_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Direction {
    Undo,
    Redo,
}

/// The steps of one file, the oldest first. It is stored with the file's draft.
#[derive(Default, Serialize, Deserialize)]
pub struct History {
    undo: Vec<Step>,
    redo: Vec<Step>,
}

/// What a step did to one file.
#[derive(Clone, Serialize, Deserialize)]
struct Step {
    /// The same in each file that it changed.
    id: u64,
    /// How many those are.
    files: usize,
    from: String,
    to: String,
}

/// The last of `steps` whose texts fit in `room` bytes.
fn newest(steps: &[Step], mut room: usize) -> &[Step] {
    let is_too_old = |step: &Step| {
        let left = room.checked_sub(step.from.len() + step.to.len());
        room = left.unwrap_or(0);
        left.is_none()
    };
    &steps[steps.iter().rposition(is_too_old).map_or(0, |last| last + 1)..]
}

impl History {
    /// It differs after every step, undo and redo.
    pub fn revision(&self) -> [Option<(u64, usize)>; 2] {
        [&self.undo, &self.redo].map(|steps| steps.last().map(|step| (step.id, step.files)))
    }

    /// The steps nearest to now, with this many bytes of text in each direction.
    pub fn nearest(&self, bytes: usize) -> Self {
        Self { undo: newest(&self.undo, bytes).into(), redo: newest(&self.redo, bytes).into() }
    }

    fn steps(&self, direction: Direction) -> &[Step] {
        if direction == Direction::Undo { &self.undo } else { &self.redo }
    }
}

impl Store {
    /// Gives open files these texts, as one step of the history of `chart`. If it `continues` the
    /// last, as typing does, they are undone together.
    pub(super) fn change(
        &mut self,
        chart: &str,
        Texts(mut texts): Texts,
        continues: bool,
    ) -> Result<(), Failure> {
        texts.retain(|file, text| self.drafts[file].text != *text);
        if texts.is_empty() {
            return Ok(());
        }
        let is_placing = texts.keys().all(|file| chart_of(file).is_some());
        // Positions are undone from their chart.
        let charts: Vec<String> = texts.keys().filter_map(|file| chart_of(file)).collect();
        for chart in charts.into_iter().chain([chart.into()]) {
            let text = self.draft(&chart)?.text.clone();
            texts.entry(chart).or_insert(text);
        }
        texts.keys().try_for_each(|file| self.claim(file))?;

        // What another program has changed in between is no part of the step.
        let is_unbroken = |id: &u64| {
            texts.keys().map(|file| &self.drafts[file]).all(|draft| {
                draft.history.undo.last().is_none_or(|it| it.id != *id || it.to == draft.text)
            })
        };
        let last = self.drafts[chart].history.undo.last().map(|step| step.id);
        let continued = last.filter(|_| continues).filter(is_unbroken);
        let id = continued.unwrap_or_else(|| fastrand::u64(..));

        let mut dropped = BTreeSet::new();
        for (file, to) in texts {
            let draft = self.draft(&file)?;
            let from = mem::replace(&mut draft.text, to.clone());
            let History { undo, redo } = &mut draft.history;
            match undo.last_mut().filter(|step| step.id == id) {
                Some(step) => step.to = to,
                None => undo.push(Step { id, files: 0, from, to }),
            }
            undo.drain(..undo.len() - newest(undo, MAX_BYTES).len());
            if !(is_placing && continued.is_some()) {
                dropped.extend(redo.iter().map(|step| step.id));
            }
        }
        let files = self.holders(Direction::Undo, id).len();
        for History { undo, redo } in self.drafts.values_mut().map(|draft| &mut draft.history) {
            redo.retain(|step| !dropped.contains(&step.id));
            undo.iter_mut().filter(|step| step.id == id).for_each(|step| step.files = files);
        }
        Ok(())
    }

    /// The files that have the step with this id.
    fn holders(&self, direction: Direction, id: u64) -> Vec<String> {
        let has = |history: &History| history.steps(direction).iter().any(|step| step.id == id);
        self.drafts.iter().filter(|(_, it)| has(&it.history)).map(|it| it.0.clone()).collect()
    }

    /// The id and the files of a chart's next step, unless a part of it has been forgotten.
    fn next_step(&self, direction: Direction, chart: &str) -> Option<(u64, Vec<String>)> {
        let step = self.drafts.get(chart)?.history.steps(direction).last()?;
        let files = self.holders(direction, step.id);
        (files.len() == step.files).then_some((step.id, files))
    }

    pub fn can(&self, direction: Direction, chart: &str) -> bool {
        self.next_step(direction, chart).is_some()
    }

    /// Undoes or redoes a step, and keeps what other programs have changed since. Gives false if
    /// they have written over a part of it, which is then left as they have it.
    pub fn step(&mut self, direction: Direction, chart: &str) -> Result<bool, Failure> {
        let Some((id, files)) = self.next_step(direction, chart) else { return Ok(true) };
        for file in &files {
            if self.drafts[file].history.steps(direction).last().is_some_and(|it| it.id != id) {
                return Err(Failure::ChangedSince(chart_of(file).unwrap_or(file.clone())));
            }
        }
        let mut is_whole = true;
        for file in &files {
            let draft = self.draft(file)?;
            let History { undo, redo } = &mut draft.history;
            let (source, sink) =
                if direction == Direction::Undo { (undo, redo) } else { (redo, undo) };
            let Some(step) = source.pop() else { continue };
            let (to, is_replayed) = replay(&step.to, &step.from, &draft.text);
            is_whole &= is_replayed;
            sink.push(Step { from: mem::replace(&mut draft.text, to.clone()), to, ..step });
        }
        self.refresh();
        Ok(is_whole)
    }
}
