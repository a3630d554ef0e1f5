//! Links each program from its `ROOTS` alone, so that it holds no start-up code.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg=--entry=ROOTS");
}
