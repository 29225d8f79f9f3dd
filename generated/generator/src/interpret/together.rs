//! Waits and collectives, which all of a task's threads reach together.

use std::slice;

use super::{Flow, Machine, Thread, WAIT_WORK};
use crate::tree::{Call, Collective, Results, Role, Statement, Value, Variable};

impl Machine<'_> {
    pub(super) fn join(&mut self, threads: &mut [Thread], children: &[(Variable, Call)]) -> Option<()> {
        self.charge(WAIT_WORK * threads.len() as u64)?;
        for (into, call) in children {
            let result = self.call(&threads[0].child(call), 0)?;
            threads.iter_mut().for_each(|thread| thread.slots[into.0] = result);
        }
        Some(())
    }

    pub(super) fn group(&mut self, threads: &mut [Thread], fill: &[Statement], results: &Results) -> Option<Flow> {
        let starts = Vec::from_iter(threads.iter().map(|thread| thread.spawned.len()));
        let mut flow = self.block(threads, fill)?;
        let groups = Vec::from_iter(threads.iter_mut().zip(starts).map(|(thread, at)| thread.spawned.split_off(at)));
        // Leaving before the wait drops the group, and its children never run.
        if flow != Flow::Next {
            return Some(flow);
        }
        self.charge(WAIT_WORK * threads.len() as u64)?;
        for (thread, children) in threads.iter_mut().zip(groups) {
            let values: Option<Vec<_>> = children.iter().map(|child| self.call(child, 0)).collect();
            flow = self.each_result(slice::from_mut(thread), &values?, results)?;
        }
        Some(flow)
    }

    pub(super) fn parallel_loop(
        &mut self,
        threads: &mut [Thread],
        count: &Value,
        call: &Call,
        results: &Results,
    ) -> Option<Flow> {
        self.charge(WAIT_WORK * threads.len() as u64)?;
        let child = threads[0].child(call);
        let mut values: Vec<_> =
            (0..threads[0].value(count)).map(|item| self.call(&child, item)).collect::<Option<_>>()?;
        if let Role::Reduce(operator) = self.program.functions[call.function].role {
            values = Vec::from_iter(values.into_iter().reduce(|a, b| results.item.1.keep(operator.apply(a, b))));
        }
        self.each_result(threads, &values, results)
    }

    fn each_result(&mut self, threads: &mut [Thread], values: &[u64], results: &Results) -> Option<Flow> {
        for &value in values {
            threads.iter_mut().for_each(|thread| thread.slots[results.item.0] = value);
            if let Some(flow) = self.block(threads, &results.body)?.after_turn() {
                return Some(flow);
            }
        }
        Some(Flow::Next)
    }
}

impl Collective {
    pub(super) fn run(&self, threads: &mut [Thread], Variable(into, kind): Variable, value: &Value) {
        let values = Vec::from_iter(threads.iter().map(|thread| kind.keep(thread.value(value))));
        let total = match self {
            Self::Reduce(operator) => values[1..].iter().fold(values[0], |a, &b| operator.apply(a, b)),
            Self::Any => values.contains(&0).into(),
            _ => values.iter().fold(0u64, |a, &b| a.wrapping_add(b)),
        };
        let mut before = 0u64;
        for (thread, &own) in threads.iter_mut().zip(&values) {
            thread.slots[into] = kind.keep(match self {
                Self::Reduce(_) | Self::Any => total,
                Self::Scan => before ^ total,
                Self::Broadcast { thread: from } | Self::Exchange { thread: from } => {
                    values[thread.value(from) as usize % values.len()]
                }
            });
            before = before.wrapping_add(own);
        }
    }
}
