//! The shapes of a wait.

use gtap_runtime::{Backend, Result, Runtime};
use gtap_suite::mix;
use gtap_suite::waits::ONE_FUNCTION;

use crate::support::*;

tests! {
    both: own_local_is_resumed_elsewhere, several_waits_in_a_loop, a_wait_with_no_children,
        groups_of_every_size_keep_their_order, a_wide_and_a_deep_task_finish, a_join_takes_up_its_first_child_first;
}

fn sequential_own_local(n: u32) -> u32 {
    let mut local = [n, n + 1, n + 2, n + 3];
    if n >= 2 {
        local[n as usize % 4] = mix(n + n % 4, mix(sequential_own_local(n - 1), sequential_own_local(n - 2)));
    }
    local.into_iter().fold(0, mix)
}

fn own_local_is_resumed_elsewhere(on: Backend) -> Result<()> {
    in_each_mode!(waits, {
        let n = busy_fib(on, IS_BLOCK_MODE);
        for config in [config(on), config(on).tier(0, 0, 0)] {
            let mut runtime = Runtime::new(PROGRAM, config)?;
            assert_eq!(runtime.run(own_local(n))?, sequential_own_local(n));
            assert!(stats(&runtime).steals > 0);
        }
    });
    Ok(())
}

fn sequential_rounds(depth: u32, state: u32) -> u32 {
    (0..depth)
        .fold(state, |state, round| mix(mix(sequential_rounds(round, state), round), sequential_rounds(round, !state)))
}

fn several_waits_in_a_loop(on: Backend) -> Result<()> {
    in_each_mode!(waits, {
        let depth = size(on, if IS_BLOCK_MODE { [3, 6, 8] } else { [5, 8, 11] });
        assert_eq!(runtime(PROGRAM, on)?.run(rounds(depth, 5))?, sequential_rounds(depth, 5));
    });
    Ok(())
}

fn sequential_wide(times: u32, children: u32) -> u32 {
    (0..times).fold(0, |total, _| (0..children).fold(total + 1, mix))
}

fn a_wait_with_no_children(on: Backend) -> Result<()> {
    in_each_mode!(waits, {
        let mut runtime = runtime(PROGRAM, on)?;
        assert_eq!((runtime.run(wide(5, 0))?, stats(&runtime).tasks), (5, 1));
    });
    Ok(())
}

fn groups_of_every_size_keep_their_order(on: Backend) -> Result<()> {
    in_each_mode!(waits, {
        let mut runtime = runtime(PROGRAM, on)?;
        for children in [1, 9, 33, 2, 7, 8, 31, 32, 64, 65, 300].into_iter().take(size(on, [3, 11, 11])) {
            assert_eq!(runtime.run(wide(2, children))?, sequential_wide(2, children), "{children} children");
            assert_eq!(stats(&runtime).tasks, 1 + 2 * u64::from(children));
        }
    });
    Ok(())
}

/// A block-mode segment costs the CPU a fiber for each thread, so there it gets smaller sizes.
fn a_wide_and_a_deep_task_finish(on: Backend) -> Result<()> {
    in_each_mode!(waits, {
        let full = (1_000_000, 100_000);
        let sizes = if IS_BLOCK_MODE { [(20, 10), (2_000, 500), full] } else { [(500, 40), full, full] };
        let (children, depth) = size(on, sizes);
        let mut runtime = runtime(PROGRAM, on)?;
        assert_eq!(runtime.run(wide(1, children))?, sequential_wide(1, children));
        println!("{children} children: {:?}", stats(&runtime));
        assert!(stats(&runtime).steals > 0);
        assert_eq!(runtime.run(chain(depth))?, depth);
        println!("{depth} deep: {:?}", stats(&runtime));
        assert!(stats(&runtime).overflows > 0 || is_small());
    });
    Ok(())
}

fn a_join_takes_up_its_first_child_first(on: Backend) -> Result<()> {
    in_each_mode!(waits, {
        for program in [PROGRAM, ONE_FUNCTION].into_iter().take(if IS_BLOCK_MODE { 1 } else { 2 }) {
            let mut runtime = Runtime::new(program, config(on).workers(1))?;
            let mut leaves = runtime.zeroed(1)?;
            let [first, last] = runtime.run(places_of_the_ends(10, leaves.atomics()))?;
            // A warp runs 32 tasks at once.
            assert!(first < 32 && last >= 1024 - 64, "{first} and {last}");
        }
    });
    Ok(())
}
