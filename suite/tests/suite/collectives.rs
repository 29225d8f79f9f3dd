//! What only block mode has.

use gtap_kernels::Lasting;
use gtap_runtime::{Backend, Result, Runtime};
use gtap_suite::collectives::*;

use crate::support::*;

tests! {
    both: collectives_are_right_at_every_block_size, two_sections_of_thread_0_keep_their_barriers,
        every_thread_spawns_and_keeps_its_locals;
}

const BLOCK_SIZES: [usize; 4] = [32, 96, 256, 1024];

pub fn with_blocks_of(threads: usize, on: Backend) -> Result<Runtime> {
    Runtime::new(COLLECTIVES, config(on).block_size(threads as u32).block_scratch(SCRATCH_BYTES * threads))
}

pub fn expected_row(thread: usize, threads: usize) -> [u32; COLUMNS] {
    let up_to = |end| (0..end).map(contribution).fold([0, 1], combine)[0];
    let (mirror, share) = (threads - 1 - thread, (5 + thread..1000).step_by(threads).sum::<usize>());
    let mirrored = u32::from(mirror as u8) ^ contribution(mirror)[0];
    [up_to(thread), up_to(threads), up_to(threads), contribution(threads - 2)[0], 1, mirrored, share as u32]
}

fn collectives_are_right_at_every_block_size(on: Backend) -> Result<()> {
    for &threads in &BLOCK_SIZES[..size(on, [2, 4, 4])] {
        let mut runtime = with_blocks_of(threads, on)?;
        let mut out = runtime.zeroed(threads)?;
        assert_eq!(runtime.run(collectives(out.cells()))?, threads);
        for (thread, row) in out.to_vec()?.into_iter().enumerate() {
            assert_eq!(row, expected_row(thread, threads), "thread {thread} of {threads}");
        }
    }
    Ok(())
}

fn two_sections_of_thread_0_keep_their_barriers(on: Backend) -> Result<()> {
    for &threads in &BLOCK_SIZES[..size(on, [2, 4, 4])] {
        assert_eq!(with_blocks_of(threads, on)?.run(two_sections(size(on, [2, 5, 1000])))?, 0, "{threads} threads");
    }
    Ok(())
}

fn every_thread_spawns_and_keeps_its_locals(on: Backend) -> Result<()> {
    for &threads in &BLOCK_SIZES[size(on, [1..2, 0..2, 0..4])] {
        let mut runtime = with_blocks_of(threads, on)?;
        let mut counts = runtime.zeroed(threads)?;
        assert_eq!(runtime.run(spawn_from_all(Lasting::new(counts.atomics())))?, threads as u32);
        assert_eq!(counts.to_vec()?, vec![11; threads]);
        assert!(stats(&runtime).steals > 0);
    }
    Ok(())
}
