//! The samples are embedded, and cargo would not otherwise notice a new file among them.

fn main() {
    println!("cargo::rerun-if-changed=src/adopt/reader");
    println!("cargo::rerun-if-changed=src/cli/careless");
    println!("cargo::rerun-if-changed=sample-skills");
}
