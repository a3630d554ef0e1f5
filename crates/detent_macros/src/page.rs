//! A page of the manual as rustdoc needs it, where a link to a file of the package leads nowhere.

use std::{env, fs, io, path::Path};

/// The page at `path` in the package that is being documented, with its links turned to rustdoc's
/// pages and to the files that docs.rs serves.
pub(crate) fn read(path: &str) -> io::Result<String> {
    let var = |name: &str| env::var(name).map_err(io::Error::other);
    let text = fs::read_to_string(Path::new(&var("CARGO_MANIFEST_DIR")?).join(path))?;
    let (name, version) = (var("CARGO_PKG_NAME")?, var("CARGO_PKG_VERSION")?);
    let source = format!("https://docs.rs/crate/{name}/{version}/source/");
    let relink = |link: &str| target(path.starts_with("docs/"), link, &source);
    Ok(replace_between(&replace_between(&text, "](", ')', relink), "src=\"", '"', relink))
}

/// The README is the crate's front page, and `docs/a-page.md` is the module `manual::a_page`.
fn target(is_in_docs: bool, link: &str, source: &str) -> String {
    if link.starts_with('#') || link.contains("://") {
        return link.to_owned();
    }
    let (file, anchor) = link.split_at(link.find('#').unwrap_or(link.len()));
    let (file, root) = match file.strip_prefix("../") {
        Some(file) => (file.to_owned(), "../../"),
        None if is_in_docs => (format!("docs/{file}"), "../../"),
        None => (file.to_owned(), ""),
    };
    match file.strip_prefix("docs/").and_then(|page| page.strip_suffix(".md")) {
        Some(page) => format!("{root}manual/{}/index.html{anchor}", page.replace('-', "_")),
        None if file == "README.md" => format!("{root}index.html{anchor}"),
        None => format!("{source}{file}"),
    }
}

fn replace_between(text: &str, open: &str, close: char, new: impl Fn(&str) -> String) -> String {
    let mut parts = text.split(open);
    let mut replaced = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (inside, rest) = part.split_at(part.find(close).unwrap_or(0));
        replaced.extend([open, &new(inside), rest]);
    }
    replaced
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_lead_to_modules_and_to_the_source() {
        for (is_in_docs, link, expected) in [
            (false, "docs/chart-files.md", "manual/chart_files/index.html"),
            (false, "docs/images/a.png", "source/docs/images/a.png"),
            (false, "https://bevy.org", "https://bevy.org"),
            (true, "charts.md#carry", "../../manual/charts/index.html#carry"),
            (true, "#carry", "#carry"),
            (true, "images/a.png", "source/docs/images/a.png"),
            (true, "../README.md#limits", "../../index.html#limits"),
            (true, "../examples/README.md", "source/examples/README.md"),
        ] {
            assert_eq!(target(is_in_docs, link, "source/"), expected);
        }
        assert_eq!(
            replace_between("[a](b), [c](d)", "](", ')', str::to_uppercase),
            "[a](B), [c](D)"
        );
    }
}
