//! Links for QEMU's `virt` board, and writes the tables that are too long to write out.

mod cases;

use std::{env, error::Error, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=memory.x");
    println!("cargo::rustc-link-search={}", package.display());
    println!("cargo::rustc-link-arg=-Tmemory.x");
    println!("cargo::rustc-link-arg=-Tlink.x");

    let states = |count| (0..count).map(|id| format!("S{id}")).collect::<Vec<_>>();
    fs::write(
        out.join("large.rs"),
        format!("counting!(Large, LARGE: {});", states(200).join(" ")),
    )?;

    println!("cargo::rerun-if-env-changed=CONFORMANCE_DIR");
    let folder = env::var_os("CONFORMANCE_DIR").filter(|folder| !folder.is_empty());
    let folder = folder.map_or_else(|| package.join("../../tests/conformance"), PathBuf::from);
    println!("cargo::rerun-if-changed={}", folder.display());
    let cases = cases::as_rust(&folder)
        .map_err(|error| format!("cannot use the recordings in {}: {error}", folder.display()))?;
    let ids = states(255).join(", ");
    fs::write(out.join("cases.rs"), format!("states! {{ enum Id {{ {ids} }} }}\n{cases}"))?;
    Ok(())
}
