//! The sequential run: one task at a time, and a block's threads in turn.

mod statements;
mod thread;
mod together;
mod walk;

use thread::Thread;

use crate::tree::{ITEM, Program, Role, Statement};
use crate::{Contents, Input};

/// Work beyond one unit a statement, for each thread. These stand for memory as well as time:
/// bounding the work bounds the frames, groups and appended items that can exist at once.
const TASK_WORK: u64 = 8;
const WAIT_WORK: u64 = 128;
const APPEND_WORK: u64 = 32;

pub struct Answer {
    pub result: u64,
    pub contents: Contents,
    pub tasks: u64,
    pub nodes: u64,
    pub work: u64,
    /// For each function, whether it ran.
    pub reached: Vec<bool>,
}

/// The answer, unless it takes more work than `limit`.
pub fn run(program: &Program, block_size: u32, input: Input, limit: u64) -> Option<Answer> {
    let reached = vec![false; program.functions.len()];
    let answer = Answer { result: 0, contents: Contents::initial(), tasks: 0, nodes: 0, work: 0, reached };
    let threads = if program.is_block_mode { block_size.into() } else { 32 };
    let mut machine = Machine { program, threads, limit, answer };
    let arguments = vec![input.value; program.functions[0].parameters.len()];
    let result = machine.call(&Child { function: 0, fuel: input.fuel, arguments }, 0)?;
    Some(Answer { result, ..machine.answer })
}

/// Its methods give `None` once the work has passed the limit.
struct Machine<'a> {
    program: &'a Program,
    /// Those of a block, or else of a warp.
    threads: u64,
    limit: u64,
    answer: Answer,
}

/// A call whose arguments are known.
struct Child {
    function: usize,
    fuel: i32,
    arguments: Vec<u64>,
}

/// How a statement ends.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
    Return(u64),
}

impl Flow {
    /// How a loop ends after a turn that ended in this way; `None` if it goes on.
    fn after_turn(self) -> Option<Self> {
        match self {
            Self::Next | Self::Continue => None,
            Self::Break => Some(Self::Next),
            Self::Return(_) => Some(self),
        }
    }
}

impl Machine<'_> {
    fn charge(&mut self, work: u64) -> Option<()> {
        self.answer.work += work;
        (self.answer.work <= self.limit).then_some(())
    }

    fn call(&mut self, child: &Child, item: u64) -> Option<u64> {
        let function = &self.program.functions[child.function];
        let is_task = !matches!(function.role, Role::Plain { .. });
        let count = if function.is_joint { self.threads } else { 1 };
        self.charge(TASK_WORK * count)?;
        self.answer.tasks += u64::from(is_task);
        self.answer.reached[child.function] = true;

        let mut slots = vec![0; function.slots];
        slots[ITEM.0] = item;
        for (parameter, &argument) in function.parameters.iter().zip(&child.arguments) {
            slots[parameter.0] = parameter.1.keep(argument);
        }
        let frames = std::iter::repeat_n(slots, count as usize).zip(0..);
        let mut threads = Vec::from_iter(frames.map(|(slots, number)| Thread::new(number, child.fuel, slots)));
        match function.role {
            Role::Walk(node) => self.walk(&mut threads[0], function, node),
            _ => self.returned(&mut threads, &function.body).map(|result| function.result.keep(result)),
        }
    }

    /// The value of a function's body, a closure's or a labelled block's.
    fn returned(&mut self, threads: &mut [Thread], body: &[Statement]) -> Option<u64> {
        match self.block(threads, body)? {
            Flow::Return(result) => Some(result),
            _ => unreachable!("every body ends by returning"),
        }
    }
}
