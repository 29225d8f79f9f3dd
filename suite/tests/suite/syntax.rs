//! Ordinary Rust in a task's body and signature compiles, and does what it says.

#![forbid(unsafe_code)]
#![deny(unused)]

use gtap_kernels::{Group, Parallel, View, join, program, task};
use gtap_runtime::{Backend, Result};

use crate::support::*;

tests! {
    both: ;
    cpu: patterns_loops_and_early_returns_work, a_wait_obeys_its_cfg;
    gpu: a_program_outside_the_library_has_no_kernel;
}

#[task]
async fn halve((low, high): (u32, u32), _: u8) -> Result<u32, u32> {
    if high - low == 1 {
        return if low == 13 { Err(low) } else { Ok(low) };
    }
    let middle = low.midpoint(high);
    let (a, b) = join(halve((low, middle), 0), halve((middle, high), 0)).await;
    Ok(a? + b?)
}

#[task]
async fn tail<'a, const SKIP: usize>(values: View<'a, u32>) -> View<'a, u32> {
    values.slice(SKIP..)
}

#[task]
async fn control_flow(values: View<'_, u32>) -> Option<u32> {
    // The names of the macro's own variables are free to use.
    let (mut port, wait, landing) = (0, 1, 2);
    'outer: for &end in tail::<1>(values).await.iter() {
        if let Ok(sum) = halve((0, end), 0).await {
            port += sum;
            continue 'outer;
        }
        break;
    }
    if port == 0 {
        return None;
    } else if let Some(&first) = values.first() {
        port += first;
    }
    assert_eq!(halve((wait, landing), 0).await, Ok(1));
    Group::<()>::default().taskwait().await.for_each(drop);
    halve((port, port + 1), 0).await.ok()
}

#[task]
async fn fail() {
    panic!("a statement ran that `cfg` had taken out");
}

#[task]
async fn configured(values: View<'_, u32>) -> Option<u32> {
    #[cfg(false)]
    fail().await;
    #[cfg(false)]
    {
        values.par_for_each(|_| panic!("so did a step")).await;
    }
    match values.len() {
        #[cfg(false)]
        1.. => values.par_reduce(|_| 0, u32::min).await,
        #[cfg(true)]
        _ => values.par_reduce(|&value| value, u32::max).await,
    }
}

program!(ALL: halve, tail<1>, control_flow, fail, configured);

fn patterns_loops_and_early_returns_work(on: Backend) -> Result<()> {
    let mut runtime = runtime(ALL, on)?;
    let values = runtime.upload(&[100, 3, 4, 20, 5])?;
    assert_eq!(runtime.run(control_flow(values.view()))?, Some(109));
    Ok(())
}

fn a_wait_obeys_its_cfg(on: Backend) -> Result<()> {
    let mut runtime = runtime(ALL, on)?;
    let values = runtime.upload(&Vec::from_iter(0..500))?;
    assert_eq!(runtime.run(configured(values.view()))?, Some(499));
    Ok(())
}

fn a_program_outside_the_library_has_no_kernel(on: Backend) -> Result<()> {
    assert_refused(runtime(ALL, on), &["`gtap_ALL`", "in the package's library"]);
    Ok(())
}
