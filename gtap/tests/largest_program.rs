//! A program of the most functions that there may be compiles with rustc's default `recursion_limit`.

use gtap::prelude::*;

#[task]
async fn numbered<const TENS: u32, const ONES: u32>(depth: u32) -> u32 {
    if depth == 0 { 10 * TENS + ONES } else { numbered::<15, 7>(depth - 1).await }
}

macro_rules! largest {
    ($($tens:literal)*) => {
        program!(LARGEST: $(
            numbered<$tens, 0>, numbered<$tens, 1>, numbered<$tens, 2>, numbered<$tens, 3>,
            numbered<$tens, 4>, numbered<$tens, 5>, numbered<$tens, 6>, numbered<$tens, 7>,
        )*);
    };
}

largest!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);

#[test]
fn its_first_middle_and_last_functions_run() -> gtap::Result<()> {
    let mut runtime = Runtime::new(LARGEST, Config::default().backend(Backend::Cpu))?;
    assert_eq!([runtime.run(numbered::<9, 3>(0))?, runtime.run(numbered::<0, 0>(3))?], [93, 157]);
    Ok(())
}
