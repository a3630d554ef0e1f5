//! The core's modules import one way, and so do the plugin's: `lib.rs` lists them in groups, from the bottom layer up.
//! In the crates of charts and traces, no files import each other in a circle.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use proc_macro2::{TokenStream, TokenTree};

const CORE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
const PLUGIN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../src");
const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../detent_chart/src");
const TRACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../detent_trace/src");

/// By module, the other modules that it imports from.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn read(source: &str, path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(source).join(path)).unwrap().replace("\r\n", "\n")
}

/// Each module, with the number of its group.
fn layers(source: &str) -> BTreeMap<String, usize> {
    let name = |line: &str| {
        Some(line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';')?.to_owned())
    };
    let text = read(source, "lib.rs");
    let groups = text.split("\n\n").enumerate();
    groups.flat_map(|(at, group)| group.lines().filter_map(name).map(move |it| (it, at))).collect()
}

/// The module that `name` is, or that the crate's root takes it from.
fn module_of(source: &str, name: &str) -> String {
    if layers(source).contains_key(name) {
        return name.into();
    }
    let text = read(source, "lib.rs");
    let exports = text.split("\npub use ").skip(1).filter_map(|it| it.split(';').next());
    let mut exports = exports.filter_map(|export| export.split_once("::"));
    let has_name =
        |names: &str| names.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| it == name);
    exports.find(|(_, names)| has_name(names)).map_or(name, |(module, _)| module).into()
}

/// The first name of each path that starts with `root`. The `$crate` of a macro is a user's path.
fn names_after(root: &str, code: TokenStream) -> Vec<String> {
    let (tokens, mut names) = (Vec::from_iter(code), Vec::new());
    let is = |at: usize, text: &str| match tokens.get(at) {
        None | Some(TokenTree::Group(_)) => false,
        Some(token) => token.to_string() == text,
    };
    for (at, token) in tokens.iter().enumerate() {
        let follows_root = at >= 3 && is(at - 3, root) && is(at - 1, ":");
        match token {
            TokenTree::Group(list) if follows_root => {
                let list = Vec::from_iter(list.stream().into_iter().map(|it| it.to_string()));
                names.extend(list.split(|it| it == ",").filter_map(<[_]>::first).cloned());
            }
            TokenTree::Group(group) => names.extend(names_after(root, group.stream())),
            _ if follows_root && !is(at.wrapping_sub(4), "$") => names.push(token.to_string()),
            _ => {}
        }
    }
    names
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

fn imports(source: &str) -> Imports {
    let of_module = |module: String| {
        let without_tests = |text: String| text.split("#[cfg(test)]").next()?.parse().ok();
        let code = |path: &Path| without_tests(read(source, path)).unwrap();
        let (own, inner) = (format!("{module}.rs"), files_in(&Path::new(source).join(&module)));
        let files = inner.iter().map(PathBuf::as_path).chain([own.as_ref()]);
        let names = files.flat_map(|file| names_after("crate", code(file)));
        let names = names.chain(names_after("super", code(own.as_ref())));
        let others =
            names.map(|name| module_of(source, &name)).filter(|other| *other != module).collect();
        (module, others)
    };
    layers(source).into_keys().map(of_module).collect()
}

/// The imports among the files in a module's folder. They name each other, and nothing of the module.
fn inner_imports(folder: &Path) -> Imports {
    let of_file = |file: PathBuf| {
        let code = fs::read_to_string(&file).unwrap().parse().unwrap();
        let others = BTreeSet::from_iter(names_after("super", code));
        for other in &others {
            assert!(
                folder.join(format!("{other}.rs")).exists(),
                "{file:?} imports from its parent"
            );
        }
        (file.file_stem().unwrap().to_str().unwrap().to_owned(), others)
    };
    files_in(folder).into_iter().map(of_file).collect()
}

#[test]
fn no_module_imports_from_a_later_group() {
    for (source, (user, used)) in [(CORE, ("engine", "table")), (PLUGIN, ("update", "react"))] {
        let (layers, imports) = (layers(source), imports(source));
        assert!(imports[user].contains(used));
        for (module, others) in &imports {
            for other in others {
                let is_below = layers.get(other).is_some_and(|layer| *layer <= layers[module]);
                assert!(is_below, "`{module}` imports from `{other}`, which is not below it");
            }
        }
    }
}

#[test]
fn no_modules_import_from_each_other() {
    let folders = [CHART, TRACE].into_iter().flat_map(|source| {
        layers(source).into_keys().map(move |module| Path::new(source).join(module))
    });
    let inner = folders.map(|folder| inner_imports(&folder));
    for mut left in [CORE, PLUGIN, CHART, TRACE].map(imports).into_iter().chain(inner) {
        while let Some(free) =
            left.keys().find(|&module| left[module].iter().all(|other| !left.contains_key(other)))
        {
            left.remove(&free.clone());
        }
        assert_eq!(left, Imports::new(), "these are in a cycle, or import from one");
    }
}
