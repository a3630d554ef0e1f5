//! All that chart files may name in a program, without the program.

use std::collections::BTreeMap;

use detent_core::host::OneLine;
use serde::{Deserialize, Serialize};

use crate::{
    arguments::Parameter,
    calls::example,
    chart::{Chart, FunctionKind, Name},
    diagnostics::{BYTE_ORDER_MARK, Report},
    files::Files,
    names::NameSet,
};

/// The version of the manifest's own format.
pub(crate) const VERSION: u32 = 2;

/// What a game has registered: its states, its events, and its functions with the types of their
/// arguments.
///
/// Get one from [`Registry::manifest`](crate::Registry::manifest), and store it with
/// [`to_json`](Self::to_json). With it, `detent check --manifest` finds all that the game would.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manifest(pub(crate) Contents);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Contents {
    pub(crate) version: u32,
    pub(crate) machine: String,
    pub(crate) states: Vec<String>,
    pub(crate) events: Vec<String>,
    pub(crate) callbacks: Signatures,
    pub(crate) guards: Signatures,
    pub(crate) delays: Signatures,
    /// Version 1 has none.
    #[serde(default)]
    pub(crate) components: Signatures,
}

type Signatures = BTreeMap<String, Vec<Parameter>>;

/// Why text is not a [`Manifest`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ManifestError {
    /// It is in this version of the format, which is newer than this release.
    #[error(
        "the manifest is in version {0}, and this release reads up to version {VERSION}: update Detent"
    )]
    NewerVersion(u32),
    /// It is not what [`Manifest::to_json`] writes, for this reason.
    #[error(
        "this is not a manifest ({}): write one with `registry.manifest().to_json()`",
        OneLine(.0)
    )]
    Malformed(String),
}

impl Manifest {
    /// It as the text of a file.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(&self.0).expect("every key is text") + "\n"
    }

    /// Reads what [`to_json`](Self::to_json) wrote.
    pub fn from_json(text: &str) -> Result<Self, ManifestError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        let malformed = |error| ManifestError::Malformed(format!("{error}"));
        match serde_json::from_str(text).map_err(malformed)? {
            Versioned { version } if version > VERSION => Err(ManifestError::NewerVersion(version)),
            _ => Ok(Self(Contents {
                version: VERSION,
                ..serde_json::from_str(text).map_err(malformed)?
            })),
        }
    }

    pub(crate) fn functions(&self, kind: FunctionKind) -> &Signatures {
        match kind {
            FunctionKind::Callback => &self.0.callbacks,
            FunctionKind::Guard => &self.0.guards,
            FunctionKind::Delay => &self.0.delays,
            FunctionKind::Component => &self.0.components,
        }
    }

    pub(crate) fn known(&self, kind: FunctionKind) -> NameSet<'_> {
        NameSet::new(self.functions(kind).keys().map(String::as_str))
    }

    /// Spells each function as it was registered, reads its arguments, and reports what does not fit.
    pub(crate) fn read_calls(&self, chart: &mut Chart, files: &Files, report: &mut Report) {
        let known = FunctionKind::ALL.map(|it| self.known(it));
        chart.each_function(|kind, name| {
            let known = &known[kind as usize];
            let whole = known.resolve(&name.text);
            let open = name.text.find('(').filter(|_| whole.is_none());
            let head = &name.text[..open.unwrap_or(name.text.len())];
            match whole.or_else(|| known.resolve(head)) {
                Some(function) => {
                    name.read_call(function, &self.functions(kind)[function], open, files, report);
                }
                None => {
                    let text = &name.text;
                    let hint = known.hint(head);
                    let also = if kind == FunctionKind::Delay { ", weight or score" } else { "" };
                    let with = if open.is_some() { "_with" } else { "" };
                    let message = format_args!(
                        "there is no {kind}{also} `{text}`: register it with \
                         `Registry::{kind}{with}`{hint}"
                    );
                    report.error(&name.span, message);
                }
            }
        });
    }

    /// Spells a state as its variant, if the two mean each other and nothing else.
    pub(crate) fn adopt_variants(&self, chart: &mut Chart) {
        let variants = NameSet::new(self.0.states.iter().map(String::as_str));
        let states = NameSet::new(chart.names());
        let adopted: Vec<_> = (chart.names().enumerate())
            .filter_map(|(row, name)| Some((row, variants.resolve(name)?)))
            .filter(|&(row, variant)| states.find(variant) == Some(row))
            .collect();
        for (row, variant) in adopted {
            chart.states[row].name.text = variant.into();
        }
    }

    /// A misspelt variant would be a state of the file's own, and code would never see it.
    pub(crate) fn warn_of_near_variants(&self, chart: &Chart, report: &mut Report) {
        let variants = self.0.states.iter().map(String::as_str);
        let left_out: Vec<_> =
            variants.filter(|&it| chart.names().all(|name| name != it)).collect();
        let known = NameSet::new(left_out.iter().copied());
        for state in chart.states.iter().filter(|state| !state.is_included) {
            let Name { text, span, .. } = &state.name;
            if !self.0.states.contains(text)
                && let Some(index) = known.typo(text)
            {
                let of = &self.0.machine;
                let meant = left_out[index];
                let message = format_args!(
                    "state `{text}` is not a variant of `{of}`, so code can reach it only by name; \
                     did you mean `{meant}`?"
                );
                report.warn(span, message);
            }
        }
    }
}

/// How a file might call each function of this kind that a game has registered.
pub fn examples(manifest: &Manifest, kind: FunctionKind) -> Vec<String> {
    manifest.functions(kind).iter().map(|(name, it)| example(name, it)).collect()
}
