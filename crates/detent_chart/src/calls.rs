//! The text of a function with arguments: `play("run", 1.5)`.

use std::ops::Range;

use crate::{
    arguments::{Parameter, Value},
    chart::{Invocation, Name},
    diagnostics::{Report, Span},
    files::Files,
    names::{quoted_length, tidy},
};

/// What stands between two parentheses.
pub(crate) struct Parenthesized {
    /// The parts between commas, without the spaces around them.
    pub(crate) arguments: Vec<Range<usize>>,
    /// The position after the `)`.
    pub(crate) end: usize,
}

/// Reads from the `(` at `open` to the `)` that closes it. An argument in quotes may hold anything.
pub(crate) fn parenthesized(text: &str, open: usize) -> Result<Parenthesized, &'static str> {
    let mut arguments = Vec::new();
    let mut depth = 0_usize;
    let (mut start, mut at) = (open + 1, open + 1);
    loop {
        if at == start {
            start = text.len() - text[start..].trim_start().len();
            at = start + quoted_length(&text[start..])?;
        }
        at += text[at..].find(['(', ')', ',']).ok_or("a `)` is missing")?;
        let symbol = text.as_bytes()[at];
        let end = start + text[start..at].trim_end().len();
        at += 1;
        match (symbol, depth) {
            (b',', 0) => {
                arguments.push(start..end);
                start = at;
            }
            (b')', 0) => {
                arguments.extend((start < end).then_some(start..end));
                return Ok(Parenthesized { arguments, end: at });
            }
            (b'(', _) => depth += 1,
            (b')', _) => depth -= 1,
            _ => {}
        }
    }
}

/// How a file might call a function.
pub(crate) fn example(function: &str, parameters: &[Parameter]) -> String {
    call_text(function, parameters.iter().map(Parameter::example))
}

fn call_text(function: &str, arguments: impl Iterator<Item: ToString>) -> String {
    let arguments: Vec<_> = arguments.map(|it| it.to_string()).collect();
    if arguments.is_empty() {
        function.into()
    } else {
        format!("{function}({})", arguments.join(", "))
    }
}

impl Name {
    /// Makes it a call of `function` in its one spelling, or reports why it is none. Its arguments
    /// follow the `(` at `open`.
    pub(crate) fn read_call(
        &mut self,
        function: &str,
        parameters: &[Parameter],
        open: Option<usize>,
        files: &Files,
        report: &mut Report,
    ) {
        let written = match open.map(|open| parenthesized(&self.text, open)) {
            None => Vec::new(),
            Some(Ok(Parenthesized { arguments, end })) if end == self.text.len() => arguments,
            Some(Ok(Parenthesized { end, .. })) => {
                let message = "nothing may follow a function's `)`: write several as a list";
                return report.error(&self.part(end..self.text.len(), files).span, message);
            }
            Some(Err(cause)) => {
                return report.error(&self.span, format_args!("in `{:.60}`, {cause}", self.text));
            }
        };
        if written.len() != parameters.len() {
            let example = example(function, parameters);
            let given = written.len();
            let takes = match parameters.len() {
                0 => "no arguments".into(),
                1 => "1 argument".into(),
                count => format!("{count} arguments"),
            };
            let message =
                format_args!("`{function}` takes {takes}, not {given}: write it as `{example}`");
            return report.error(&self.span, message);
        }

        let mut values: Vec<Value> = Vec::new();
        for ((range, parameter), number) in written.into_iter().zip(parameters).zip(1..) {
            let text = &self.text[range.clone()];
            values.extend(parameter.read(text).or_else(|| {
                let expected = parameter.expected();
                let message = format_args!(
                    "argument {number} of `{function}` takes {expected}, not `{text:.60}`"
                );
                report.error(&self.part(range, files).span, message);
                None
            }));
        }
        self.text = call_text(function, values.iter());
        self.call = Some(Invocation { function: function.into(), values }.into());
    }

    /// A part of its text. That has its own place in the file, unless escapes hide it.
    pub(crate) fn part(&self, range: Range<usize>, files: &Files) -> Self {
        let text = &self.text;
        let range = text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end);
        let span = self.span_of(&range, files).unwrap_or(self.span.clone());
        Self::new(tidy(&text[range]), span)
    }

    fn span_of(&self, range: &Range<usize>, files: &Files) -> Option<Span> {
        // The text is what was written, less the quotes and the backslashes.
        let mut written = files.written(&self.span)?.char_indices();
        let mut span: Option<Span> = None;
        for (at, c) in self.text[..range.end].char_indices() {
            let found = self.span.start + written.find(|&(_, other)| other == c)?.0;
            if at >= range.start {
                span.get_or_insert(found..found).end = found + c.len_utf8();
            }
        }
        span
    }
}
