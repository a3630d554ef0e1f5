//! Where a chart's picture has each thing, as it is kept beside the chart.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Positions {
    /// The left, top, width and height of each state, and of each mark such as a choice.
    boxes: BTreeMap<String, [i32; 4]>,
    #[serde(default)]
    arrows: BTreeMap<String, Arrow>,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Arrow {
    points: Vec<[i32; 2]>,
    /// The middle of its label.
    label: Option<[i32; 2]>,
}

impl Positions {
    /// Reads a position file, or says why it is none.
    pub fn from_json(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let text = text.trim_start_matches('\u{feff}');
        match serde_json::from_str(text).map_err(|error| error.to_string())? {
            Versioned { version } if version > VERSION => {
                Err(format!("it is in version {version}, which only a newer Studio reads"))
            }
            _ => serde_json::from_str(text).map_err(|error| error.to_string()),
        }
    }

    /// With new names, by old ones, for its states. The page's `placement.ts` makes these keys.
    pub fn renamed(&self, names: &BTreeMap<&str, &str>) -> Self {
        let state = |name: &str| names.get(name).copied().unwrap_or(name).to_owned();
        let node = |key: &str| match key.split_once(" of ").filter(|_| key.starts_with(" choice "))
        {
            Some((choice, owner)) => format!("{choice} of {}", state(owner)),
            None => state(key),
        };
        let arrow = |key: &str| {
            // A name may have an arrow in it too.
            let mut ends =
                key.match_indices(" -> ").map(|(at, it)| (&key[..at], &key[at + it.len()..]));
            let ends =
                ends.find(|(from, to)| [from, to].iter().all(|it| self.boxes.contains_key(**it)));
            ends.map_or(key.into(), |(from, to)| format!("{} -> {}", node(from), node(to)))
        };
        Self {
            boxes: self.boxes.iter().map(|(key, &place)| (node(key), place)).collect(),
            arrows: self.arrows.iter().map(|(key, route)| (arrow(key), route.clone())).collect(),
        }
    }

    /// With a line for each thing, so that version control can merge it.
    pub fn to_json(&self) -> String {
        fn lines(things: &BTreeMap<String, impl Serialize>) -> String {
            let line = |(name, place)| format!("\n    {}: {}", json!(name), json!(place));
            things.iter().map(line).collect::<Vec<_>>().join(",")
        }
        let (boxes, arrows) = (lines(&self.boxes), lines(&self.arrows));
        format!(
            "{{\n  \"version\": {VERSION},\n  \"boxes\": {{{boxes}\n  }},\n  \"arrows\": {{{arrows}\n  }}\n}}\n"
        )
    }
}
