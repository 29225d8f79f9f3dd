//! Temporary.
use fib::*;
use gtap_runtime::*;
fn main() -> Result<()> {
    let mut r = Runtime::new(FIB, Config::default())?;
    for n in [0, 1, 2, 5, 10, 20, 30, 35] {
        println!("{n} {:?} {:?}", r.run(fib(n))?, r.stats());
    }
    let mut r = Runtime::new(FIB_WITH_CUTOFF, Config::default())?;
    for n in [0, 1, 2, 5, 10, 20, 30] {
        println!("{n} {:?} {:?}", r.run(fib_with_cutoff(n, 5, 3))?, r.stats());
    }
    let mut r = Runtime::new(FIB_BY_BLOCKS, Config::default())?;
    for n in [0, 1, 2, 5, 10, 20] {
        println!("{n} {:?} {:?}", r.run(fib_by_blocks(n, 0))?, r.stats());
    }
    Ok(())
}
