//! Writes a chart in a layout drawn at random, with numbered comments wherever RON allows one.

use fastrand::Rng;
use serde_json::Value;

pub struct Writer<'a> {
    pub rng: &'a mut Rng,
    pub is_json: bool,
    pub comments: usize,
}

impl Writer<'_> {
    fn comment(&mut self, one_in: u8, indent: Option<&str>) -> String {
        if self.is_json || self.rng.u8(..one_in) > 0 {
            return String::new();
        }
        self.comments += 1;
        let words = format!("<{}> ), \"é ]", self.comments);
        match indent {
            Some(indent) => format!("// {words}\n{indent}"),
            None => format!("/* {words} /* // */ */"),
        }
    }

    pub fn write(&mut self, value: &Value, indent: &str) -> String {
        let inner = format!("{indent}  ");
        let (brackets, items): (_, Vec<_>) = match value {
            Value::Array(items) => {
                (["[", "]"], items.iter().map(|it| self.write(it, &inner)).collect())
            }
            Value::Object(keys) => {
                let mut items: Vec<_> =
                    keys.iter().map(|(key, it)| self.entry(key, it, &inner)).collect();
                self.rng.shuffle(&mut items);
                let open = if self.rng.u8(..9) == 0 { "Named (" } else { "(" };
                (if self.is_json { ["{", "}"] } else { [open, ")"] }, items)
            }
            Value::String(text) if !self.is_json && self.rng.bool() => {
                let is_word = text.chars().all(|c| c.is_ascii_alphanumeric());
                return if is_word { text.clone() } else { format!("r#\"{text}\"#") };
            }
            _ => return value.to_string(),
        };
        let (has_lines, count) = (self.rng.bool(), items.len());
        let mut text = String::from(brackets[0]);
        text += &if has_lines { format!("\n{inner}") } else { String::new() };
        for (index, item) in items.into_iter().enumerate() {
            text +=
                &(self.comment(6, has_lines.then_some(&inner)) + &item + &self.comment(15, None));
            if index + 1 < count || (!self.is_json && self.rng.bool()) {
                text += ",";
            }
            text += &match self.comment(6, Some(&inner)) {
                comment if !comment.is_empty() => format!(" {comment}"),
                _ if has_lines => format!("\n{inner}"),
                _ => " ".repeat(self.rng.usize(..2)),
            };
        }
        text + &self.comment(12, None) + brackets[1]
    }

    fn entry(&mut self, key: &str, value: &Value, indent: &str) -> String {
        let key = if self.rng.u8(..20) == 0 { key.to_uppercase() } else { key.into() };
        let (gap, value) = (self.comment(20, None), self.write(value, indent));
        match self.rng.u8(..12) {
            _ if self.is_json => format!("\"{key}\": {value}"),
            0 => format!("{key}: {gap}Some( {value} )"),
            _ => format!("{key}: {gap}{value}"),
        }
    }
}
