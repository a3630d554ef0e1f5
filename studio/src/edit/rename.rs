//! Renaming a state, in its own file, in the parts that it includes and in the charts that include it.

use std::{collections::BTreeMap, ops::Range};

use detent_chart::tools::{self, Outline, Reference};

use super::{Document, Refusal, Step, Texts, join, states::checked_name, text_of};

/// A value's file and first byte.
type Place = (String, usize);

impl Texts {
    /// These texts, with the state at `path` called `name`.
    pub(super) fn renamed(
        &self,
        own: &Document,
        path: &[Step],
        name: &str,
    ) -> Result<Self, Refusal> {
        let name = checked_name(name)?;
        let declared = own.node(&join(path, "name"))?;
        let old = tools::tidy(text_of(declared).ok_or(Refusal::Gone)?);

        // For each value, the parts of its text that get the new name.
        let mut changes: BTreeMap<Place, BTreeMap<usize, (Range<usize>, String)>> = BTreeMap::new();
        let whole = (0, (0..old.len(), name.clone()));
        changes.insert((own.file.clone(), declared.span.start), [whole].into());
        let mut documents = BTreeMap::new();
        for (chart, files) in self.charts_with(&[&own.file]) {
            let outline = self.outline(chart)?;
            let file = files.iter().position(|file| *file == own.file).ok_or(Refusal::Gone)?;
            let rows = own.rows(&outline, file, path)?;
            for &row in &rows {
                let full = &outline.states[row].name;
                let full = format!("{}{name}", full.strip_suffix(&old).unwrap_or_default());
                if name != old && outline.states.iter().any(|state| state.name == full) {
                    return Err(Refusal::NameTaken(full));
                }
            }
            for reference in &outline.references {
                let Some(end) = rows.iter().find_map(|&row| end_in(&outline, reference, row))
                else {
                    continue;
                };
                let file = &files[reference.at.file];
                if !documents.contains_key(file) {
                    documents.insert(file.clone(), Document::new(file, &self.0[file])?);
                }
                let (_, node) = documents[file].find(reference.at.byte);
                let text = tools::tidy(text_of(node).ok_or(Refusal::Gone)?);
                let part = reference.part.clone().unwrap_or(0..text.len());
                let meant = &outline.states[reference.state.ok_or(Refusal::Gone)?].name;
                let is_guard = reference.part.is_some();
                let renamed = end.saturating_sub(old.len())..end;
                if let Some(new) = rewritten(&text[part.clone()], is_guard, meant, renamed, &name) {
                    let parts = changes.entry((file.clone(), node.span.start)).or_default();
                    parts.insert(part.start, (part, new));
                }
            }
        }

        let mut texts = self.clone();
        let mut changed: Vec<&String> = changes.keys().map(|(file, _)| file).collect();
        changed.dedup();
        for &file in &changed {
            let mut document = Document::new(file, &self.0[file])?;
            let splices =
                changes.iter().filter(|((it, _), _)| it == file).map(|((_, at), parts)| {
                    let (path, node) = document.find(*at);
                    let mut text = tools::tidy(text_of(node).unwrap_or_default());
                    parts
                        .values()
                        .rev()
                        .for_each(|(part, new)| text.replace_range(part.clone(), new));
                    document.replacement(&path, &text.into())
                });
            document.splice(splices.collect::<Result<_, _>>()?)?;
            texts.0.insert(file.clone(), document.text);
        }
        for (chart, _) in self.charts_with(&changed) {
            let (before, after) = (self.outline(chart)?, texts.outline(chart)?);
            let mut pairs = before.references.iter().zip(&after.references);
            // A name that meant nothing may come to mean this state.
            if before.references.len() != after.references.len()
                || pairs.any(|(old, new)| old.state.is_some() && old.state != new.state)
            {
                return Err(Refusal::ChangesMeaning(chart.clone()));
            }
        }
        Ok(texts)
    }

    /// Each chart that is or includes one of `wanted`, with the paths of its files.
    fn charts_with(&self, wanted: &[&String]) -> Vec<(&String, Vec<String>)> {
        let charts = self.0.keys().map(|chart| {
            (chart, self.files(chart).iter().map(|(path, _)| path.to_owned()).collect::<Vec<_>>())
        });
        charts.filter(|(_, files)| wanted.iter().any(|file| files.contains(file))).collect()
    }
}

/// If the name of the state at `row` is part of the name that `reference` means, where it ends.
fn end_in(outline: &Outline, reference: &Reference, row: usize) -> Option<usize> {
    let states = &outline.states;
    let mut inner = reference.state?;
    while inner != row {
        // Only a state that includes gives its name to those inside it.
        let file = states[inner].at.file;
        let mut outwards = std::iter::successors(Some(inner), |&row| states[row].parent);
        inner = outwards.find(|&row| states[row].at.file != file)?;
    }
    Some(states[row].name.len())
}

/// A reference to `meant`, with `name` for the `renamed` part of that. `None` if the reference is
/// inside a part, and leaves out the state that is renamed.
fn rewritten(
    written: &str,
    is_guard: bool,
    meant: &str,
    renamed: Range<usize>,
    name: &str,
) -> Option<String> {
    let slashes = written.matches('/').count();
    let start = meant.rmatch_indices('/').nth(slashes).map_or(0, |(at, _)| at + 1);
    let new = format!("{}{name}{}", meant.get(start..renamed.start)?, &meant[renamed.end..]);
    let needs_quotes = new.contains(['(', ')', ',', '\'', '"']);
    Some(if is_guard && (needs_quotes || tools::unquote(written.trim()).is_some()) {
        format!("'{}'", new.replace('\\', r"\\").replace('\'', r"\'"))
    } else {
        new
    })
}
