//! The manual stays whole: every page is run as a doctest, and every link leads somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The files of a folder that have this extension. None if there is no such folder.
fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(root().join(folder)).into_iter().flatten();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

fn links(markdown: &str) -> Vec<String> {
    Parser::new_ext(markdown, Options::ENABLE_TABLES)
        .filter_map(|event| match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                Some(dest_url.into_string())
            }
            _ => None,
        })
        .collect()
}

/// The anchors that GitHub gives to a page's headings.
fn anchors(markdown: &str) -> Vec<String> {
    let mut anchors = Vec::new();
    let mut heading = String::new();
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                let mut anchor = heading.to_lowercase().replace(' ', "-");
                anchor.retain(|c| c.is_alphanumeric() || c == '-' || c == '_');
                anchors.push(anchor);
            }
            _ => {}
        }
    }
    anchors
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    target.exists() && (anchor.is_empty() || anchors(&read(&target)).iter().any(|a| a == anchor))
}

#[test]
fn every_page_is_run_as_a_doctest() {
    let module = read(&root().join("src/manual.rs"));
    for page in files("docs", "md") {
        let name = page.file_stem().unwrap().to_str().unwrap();
        let line = format!("{} \"docs/{name}.md\"", name.replace('-', "_"));
        assert!(module.contains(&line), "src/manual.rs lacks the line {line}");
    }
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in [".", "docs", "examples"].into_iter().flat_map(|folder| files(folder, "md")) {
        for link in links(&read(&page)) {
            if !link.contains("://") && !leads_somewhere(&page, &link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}

/// docs.rs has only what the package has.
#[test]
fn no_link_of_the_manual_leads_out_of_the_package() {
    let manifest: toml::Table = read(&root().join("Cargo.toml")).parse().unwrap();
    let included = manifest["package"]["include"].as_array().unwrap();
    let prefixes = included.iter().map(|path| path.as_str().unwrap().trim_matches(['/', '*']));
    for page in files("docs", "md").into_iter().chain([root().join("README.md")]) {
        for link in links(&read(&page)).iter().filter(|link| !link.contains("://")) {
            let is_in_docs = page.parent().unwrap().ends_with("docs");
            let path = if is_in_docs { link.strip_prefix("../") } else { Some(&**link) };
            let is_packaged = path.is_none_or(|path| {
                path.starts_with('#') || prefixes.clone().any(|prefix| path.starts_with(prefix))
            });
            assert!(is_packaged, "{}: {link}", page.display());
        }
    }
}
