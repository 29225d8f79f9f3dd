//! Copies the tutorial's library out of its page, for the other pages' code to import.

use std::path::Path;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=tutorial.md");
    let page = fs::read_to_string("tutorial.md").expect("the tutorial is readable");
    let after_attribute = page.split_once("#![no_std]").map(|(_, rest)| rest);
    let (library, _) = after_attribute.and_then(|rest| rest.split_once("```")).expect("the tutorial has a library");
    let out_dir = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out_dir).join("primes.rs"), library).expect("OUT_DIR is writable");
}
