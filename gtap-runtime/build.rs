//! Tells `gtap-build`, in the packages that depend on this one, which features are on.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=cuda={}", u8::from(cfg!(feature = "cuda")));
    println!("cargo::metadata=profiling={}", u8::from(cfg!(feature = "profiling")));
}
