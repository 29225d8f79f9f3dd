//! The tutorial's library, and each page that has Rust code as a module of doctests.

#![no_std]

include!(concat!(env!("OUT_DIR"), "/primes.rs"));

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    readme: "../../README.md",
    configuration: "../configuration.md",
    integration: "../integration.md",
    long_runs: "../long-runs.md",
    modes: "../modes.md",
    parallel_steps: "../parallel-steps.md",
    profiling: "../profiling.md",
    rules: "../rules.md",
    searches: "../searches.md",
    tutorial: "../tutorial.md",
    walks: "../walks.md",
}
