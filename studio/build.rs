//! Builds the page, or takes the one that the package carries, and embeds it.

use std::{env, fs, io, path::Path, process::Command};

fn main() {
    if let Err(error) = embed() {
        println!("cargo::error={error}");
    }
}

fn embed() -> io::Result<()> {
    if Path::new("page/package.json").exists() {
        build()?;
    }
    let built = fs::read_dir("page/dist").map_err(|_| {
        io::Error::other("this package has no page: run `cargo build` before `cargo package`")
    })?;
    let out = env::var_os("OUT_DIR").expect("Cargo sets it");
    let mut list = String::new();
    for file in built {
        let file = file?;
        let copy = Path::new(&out).join(file.file_name());
        fs::copy(file.path(), &copy)?;
        list += &format!("({:?}, include_bytes!({copy:?})),\n", file.file_name());
    }
    fs::write(Path::new(&out).join("page.rs"), format!("&[{list}]"))
}

fn build() -> io::Result<()> {
    for input in ["src", "build.mjs", "package-lock.json"] {
        println!("cargo::rerun-if-changed=page/{input}");
    }
    let changed = |path| fs::metadata(path).and_then(|file| file.modified()).ok();
    if changed("page/node_modules/.package-lock.json") < changed("page/package-lock.json") {
        npm(&["ci", "--omit=dev", "--no-audit", "--no-fund"])?;
    }
    npm(&["run", "build"])
}

fn npm(arguments: &[&str]) -> io::Result<()> {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let status =
        Command::new(program).args(arguments).current_dir("page").status().map_err(|_| {
            io::Error::other(
                "building Studio from a clone needs Node 20 or later, with `npm` on the PATH",
            )
        })?;
    let failed =
        || io::Error::other(format!("`npm {}` failed in studio/page", arguments.join(" ")));
    status.success().then_some(()).ok_or_else(failed)
}
