//! One suite for both back ends, against sequential answers.
//!
//! A test is a function of the back end. `tests!` lists it once under `cpu`, and once under `gpu`,
//! where it is ignored unless asked for. `GTAP_TEST_SMALL=1` shrinks the sizes and the grid for a sanitizer.

#[macro_use]
mod support;

mod arithmetic;
mod collectives;
mod data;
mod drops;
mod endurance;
#[cfg(feature = "cuda")]
mod enqueueing;
mod faults;
mod fib;
#[cfg(unix)]
mod forking;
mod freeing;
#[cfg(feature = "cuda")]
mod interop;
mod launch;
mod loops;
mod macros;
mod memory;
mod names;
mod par;
mod parting;
mod pool;
mod profile;
mod recursion;
mod root_loops;
mod root_values;
mod searches;
mod settings;
mod sharing;
mod simulation;
mod stopping;
mod syntax;
mod tree;
mod waits;
mod walks;
mod warps;
