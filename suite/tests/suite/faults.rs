//! Every fault is an error that says what happened, and the next run works.

use std::time::Instant;

use gtap_runtime::{Backend, Error, Fault, FaultKind, Result, Runtime};
use gtap_suite::collectives::{Dissent, agree_after_parting, disagree};
use gtap_suite::memory::{ATOMICS, sum_primes};
use gtap_suite::trouble::{Misstep, SOURCE};

use crate::collectives::with_blocks_of;
use crate::support::*;

tests! {
    both: each_fault_names_its_task_line_and_cause, a_full_append_list_faults, threads_that_disagree_fault,
        running_out_of_task_memory_names_the_budget, the_function_that_fills_task_memory_is_named_whichever_asks_last,
        a_fault_in_a_replay_is_reported;
}

/// A misstep, what the line at fault holds, and what the error says.
const CASES: [(Misstep, &str, &str); 10] = [
    (Misstep::Index, "Misstep::Index", "the len is 2 but the index is 8"),
    (Misstep::Assert, "Misstep::Assert", "2 cells are too many"),
    (Misstep::Unwrap, "Misstep::Unwrap", "`Option::unwrap()` on a `None`"),
    (Misstep::FullScratch, "Misstep::FullScratch", "the scratch is full"),
    (Misstep::MakeLasting, "Misstep::MakeLasting", "only the host can make a `Lasting`"),
    (Misstep::HiddenAwait, "", "await it outside the macro"),
    (Misstep::Queue, "Misstep::Queue", "queue index 5 is out of range"),
    (Misstep::StopWithAnotherType, "Misstep::StopWithAnotherType", "not of the root task's result type"),
    (Misstep::SpawnUnlisted, "Misstep::SpawnUnlisted", "`gtap_suite::trouble::unlisted`, which the program does not"),
    (Misstep::TooManyItems, "Misstep::TooManyItems", "2147483648 children"),
];

#[track_caller]
fn assert_explained(fault: &Fault, on: Backend, line_holds: &str, message: &str) {
    assert!(fault.task.starts_with("gtap_suite::trouble::") && fault.task.ends_with("::leaves"), "{fault}");
    if !line_holds.is_empty() {
        let location = fault.location.as_ref().unwrap();
        let line = SOURCE.lines().nth(location.line as usize - 1).unwrap_or_default();
        assert!(location.file.ends_with("trouble.rs") && line.contains(line_holds), "{fault}");
    }
    let may_lack_message = on == Backend::Cuda && !cfg!(debug_assertions);
    let message = match fault.kind {
        FaultKind::Panic { message: None, .. } if may_lack_message => "GTAP_PANIC_MESSAGES=1",
        _ => message,
    };
    assert!(fault.to_string().contains(message), "{fault}");
}

fn each_fault_names_its_task_line_and_cause(on: Backend) -> Result<()> {
    in_each_mode!(trouble, {
        let (mut runtime, deep) =
            (runtime(PROGRAM, on)?, size(on, if IS_BLOCK_MODE { [1, 6, 12] } else { [3, 12, 18] }));
        for (depth, (misstep, line_holds, message)) in [0, deep].into_iter().flat_map(|d| CASES.map(|case| (d, case))) {
            let mut cells = runtime.zeroed(2)?;
            assert_explained(&fault_of(runtime.run(leaves(depth, misstep, cells.cells()))), on, line_holds, message);
            assert_eq!(cells.to_vec()?, [77, 0], "{misstep:?}");
            assert_eq!(runtime.run(leaves(depth, Misstep::None, cells.cells()))?, 1 << depth, "after {misstep:?}");
        }
    });
    Ok(())
}

fn a_full_append_list_faults(on: Backend) -> Result<()> {
    let fault = fault_of(runtime(ATOMICS, on)?.run(sum_primes(1000, 167)));
    assert!(fault.task.ends_with("keep_if_prime") && matches!(fault.kind, FaultKind::Panic { .. }), "{fault}");
    Ok(())
}

pub const DISSENTS: [Dissent; 9] = {
    use Dissent::*;

    [Return, SkipBarrier, OtherBarrier, OtherCaller(0), OtherCaller(1), OtherCaller(2), SkipWait, OtherWait, Panic]
};

fn threads_that_disagree_fault(on: Backend) -> Result<()> {
    use Dissent::*;

    let mut runtime = with_blocks_of(96, on)?;
    for dissenter in [0, 1, 32, 95] {
        for dissent in DISSENTS {
            let fault = fault_of(runtime.run(disagree(dissenter, dissent)));
            assert_eq!(fault.task, "gtap_suite::collectives::disagree");
            assert_eq!(
                matches!(fault.kind, FaultKind::Disagreement { .. }),
                dissent != Panic,
                "{dissenter}, {dissent:?}: {fault}"
            );
            assert_eq!(runtime.run(disagree(dissenter, None))?, 4);
        }
    }
    assert_eq!(runtime.run(agree_after_parting(4))?, 31 * 96);
    Ok(())
}

fn running_out_of_task_memory_names_the_budget(on: Backend) -> Result<()> {
    in_each_mode!(trouble, {
        let budget = size(on, [256 << 10, 2 << 20, 256 << 20]);
        let mut runtime = Runtime::new(PROGRAM, config(on).memory_budget(budget))?;
        let (mut cells, start) = (runtime.zeroed(1)?, Instant::now());
        let result = runtime.run(endless());
        println!("endless recursion filled {budget} bytes and was reported in {:?}", start.elapsed());
        assert!(
            matches!(result, Err(Error::TaskMemory { budget: told, used, .. }) if told == budget && used > budget / 2),
            "{result:?}"
        );
        assert_refused(result, &["MiB", "`memory_budget`", "GTAP_MEMORY_BUDGET", "::endless`"]);
        let result = runtime.run(leaves(3, Misstep::HugeScratch, cells.cells()));
        assert!(matches!(result, Err(Error::TaskMemory { requested: 0x800_0000_0000, .. })), "{result:?}");
        assert_refused(result, &["::leaves`"]);
        assert_eq!(runtime.run(leaves(3, Misstep::None, cells.cells()))?, 8);
    });
    Ok(())
}

fn the_function_that_fills_task_memory_is_named_whichever_asks_last(on: Backend) -> Result<()> {
    in_each_mode!(trouble, {
        for budget in (0..4).map(|step| (256 + 7 * step) << 10) {
            let mut runtime = Runtime::new(PROGRAM, config(on).workers(1).memory_budget(budget))?;
            assert_refused(runtime.run(bottomless()), &["::bottomless`", "recursion that never ends"]);
        }
    });
    Ok(())
}

fn a_fault_in_a_replay_is_reported(on: Backend) -> Result<()> {
    in_each_mode!(trouble, {
        let mut runtime = runtime(PROGRAM, on)?;
        let (mut cells, stream) = (runtime.zeroed(2)?, runtime.stream()?);
        let bad = runtime.capture(leaves(3, Misstep::Index, cells.cells()))?;
        let good = runtime.capture(leaves(3, Misstep::None, cells.cells()))?;
        for _ in 0..2 {
            let (first, second) = (bad.replay(&stream)?, good.replay(&stream)?);
            assert_eq!(second.wait()?, 8);
            assert_explained(&fault_of(first.wait()), on, CASES[0].1, CASES[0].2);
        }
    });
    Ok(())
}
