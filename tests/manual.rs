//! The book stays whole and short: every page is listed and run as a doctest, every link leads
//! somewhere, and the guides keep to their limits.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: &Path) -> String {
    let text = fs::read_to_string(path);
    text.unwrap_or_else(|error| panic!("{}: {error}", path.display())).replace("\r\n", "\n")
}

/// The Markdown files of a folder.
fn markdown_in(folder: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|found| found == "md")).collect()
}

/// The book's pages, as paths in `docs` with `/`.
fn pages() -> Vec<String> {
    let (mut pages, mut folders) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root().join("docs").join(&folder)).unwrap() {
            let entry = entry.unwrap();
            let path = format!("{folder}{}", entry.file_name().display());
            if entry.path().is_dir() {
                folders.push(path + "/");
            } else if path.ends_with(".md") && path != "SUMMARY.md" {
                pages.push(path);
            }
        }
    }
    pages
}

fn in_docs(page: &str) -> PathBuf {
    root().join("docs").join(page)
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

/// The anchors that GitHub and mdBook give to a page's headings.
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

/// As `wc -w` counts them, without the hidden lines of Rust blocks.
fn words(markdown: &str) -> usize {
    let mut is_rust = false;
    let shown = markdown.lines().filter(|line| {
        if let Some(language) = line.strip_prefix("```") {
            is_rust = language.starts_with("rust");
        }
        !(is_rust && line.trim_start().starts_with("# "))
    });
    shown.flat_map(str::split_whitespace).count()
}

#[test]
fn every_page_is_run_as_a_doctest() {
    let module = read(&root().join("src/manual.rs"));
    for page in pages() {
        let name = page.trim_end_matches(".md").replace(['-', '/'], "_");
        let line = format!("{name} \"docs/{page}\"");
        assert!(module.contains(&line), "src/manual.rs lacks the line {line}");
    }
}

#[test]
fn every_page_is_in_the_summary() {
    let listed = links(&read(&in_docs("SUMMARY.md")));
    for page in pages() {
        assert!(listed.contains(&page), "docs/SUMMARY.md lacks {page}");
    }
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let mut files = Vec::from_iter(pages().iter().map(|page| in_docs(page)));
    files.extend([".", "demo", "examples"].into_iter().flat_map(markdown_in));
    files.push(in_docs("SUMMARY.md"));
    let mut broken = Vec::new();
    for file in files {
        for link in links(&read(&file)) {
            if !link.contains("://") && !leads_somewhere(&file, &link) {
                broken.push(format!("{}: {link}", file.display()));
            }
        }
    }
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}

/// The built book has only what `docs` has.
#[test]
fn no_link_leads_out_of_the_book() {
    for page in pages() {
        for link in links(&read(&in_docs(&page))) {
            assert!(link.matches("../").count() <= page.matches('/').count(), "{page}: {link}");
        }
    }
}

/// The doctests load the file, and the reader copies the block.
#[test]
fn a_block_that_names_an_asset_is_that_file() {
    let mut count = 0;
    for page in pages() {
        for rest in read(&in_docs(&page)).split("```ron\n").skip(1) {
            let (block, _) = rest.split_once("```").unwrap();
            if let Some(name) = block.lines().next().unwrap().strip_prefix("// assets/") {
                assert_eq!(block, read(&root().join("assets").join(name)), "{page}");
                count += 1;
            }
        }
    }
    assert!(count > 0);
}

#[test]
fn the_guides_keep_to_their_limits() {
    for (part, limit) in [("guide/", 12_000), ("guide/first-machine", 652), ("firmware/", 4_000)] {
        let pages = pages().into_iter().filter(|page| page.starts_with(part));
        let count: usize = pages.map(|page| words(&read(&in_docs(&page)))).sum();
        assert!(
            (1..=limit).contains(&count),
            "docs/{part} has {count} words, and may have {limit}"
        );
    }
}

/// Such a block is no doctest, so it must be a file that another test compiles.
#[test]
fn an_ignored_block_is_an_include() {
    for page in pages() {
        for rest in read(&in_docs(&page)).split("```rust,ignore\n").skip(1) {
            let (block, _) = rest.split_once("\n```").unwrap();
            let include =
                block.strip_prefix("{{#include ../../").and_then(|it| it.strip_suffix("}}"));
            let (file, anchor) = include.and_then(|it| it.split_once(':')).expect(&page);
            assert!(
                read(&root().join(file)).contains(&format!("ANCHOR: {anchor}\n")),
                "{page}: {block}"
            );
        }
    }
}
