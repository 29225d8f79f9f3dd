//! Growing a program from a seed.

mod collectives;
mod control;
mod dice;
mod effects;
mod functions;
mod rules;
mod searches;
mod values;
mod waits;
mod walks;

use dice::Dice;
use values::Scope;
use walks::Way;

use crate::interpret::Answer;
use crate::memory::Integer;
use crate::tree::{Endless, Function, Program, Role};

/// The work of the trial that a program must reach to be kept.
const PROBE_WORK: u64 = 300_000;
const MOST_STATEMENTS: usize = 48;
const MOST_STATEMENTS_WITH_WALKS: usize = 64;
const FIRST_SEED_WITH_WALKS: u32 = 100;
const FIRST_SEED_WITH_SEARCHES: u32 = 120;
const FIRST_SEED_WITH_WARPS: u32 = 140;

impl Program {
    /// The program of `seed`. Those from 100 on have walks; from 120 on just the even ones do, and all share what
    /// searches share. Those from 140 on mix warp tasks with thread tasks. Every third of the others with no walks is
    /// in block mode.
    ///
    /// It is the first from the seed's stream that is short, has the functions that the seed asks for, runs them
    /// all, and grows with its fuel.
    pub fn new(seed: u32) -> Self {
        let mut dice = Dice::new(seed);
        let searches = seed >= FIRST_SEED_WITH_SEARCHES;
        let way =
            seed.checked_sub(FIRST_SEED_WITH_WALKS).filter(|_| !searches || seed.is_multiple_of(2)).map(Way::numbered);
        let has_warps = seed >= FIRST_SEED_WITH_WARPS;
        let is_block_mode = way.is_none() && !has_warps && seed % 3 == 2;
        let most_statements = if way.is_some() { MOST_STATEMENTS_WITH_WALKS } else { MOST_STATEMENTS };
        loop {
            let mut grower = Grower { has_warps, ..Grower::new(&mut dice, is_block_mode, way, searches) };
            grower.grow_functions();
            let fits = way.map_or(grower.task_functions() >= 2, |way| grower.ways.contains(&way));
            if grower.statements > most_statements || !fits || has_warps && !grower.is_mixed() {
                continue;
            }
            let direct = grower.dice.one_in(2).then_some(grower.favourite);
            let program = Self { seed, is_block_mode, direct, functions: grower.functions, endless: grower.endless };
            if way.is_some() && seed % 2 == 1 && program.walks() < 2 {
                continue;
            }
            let trial = program.trial(32, PROBE_WORK);
            let grows = trial.answer.work >= PROBE_WORK && trial.input.fuel < 70;
            if grows && !trial.answer.reached.contains(&false) && (way.is_none() || is_mostly_walks(&trial.answer)) {
                return program;
            }
        }
    }
}

/// Whether a run has many nodes for its work, and for its tasks. A warp that starts a walk has one busy lane.
fn is_mostly_walks(answer: &Answer) -> bool {
    answer.nodes >= answer.work / 64 && answer.nodes >= 32 * answer.tasks
}

struct Grower<'a> {
    dice: &'a mut Dice,
    is_block_mode: bool,
    has_warps: bool,
    /// How it must start a walk, if it is to have any.
    way: Option<Way>,
    /// The ways in which it starts walks so far.
    ways: Vec<Way>,
    /// This program's rules, and its weight for each.
    rules: Vec<rules::Rule>,
    weights: Vec<u64>,
    endless: Vec<Endless>,
    /// The type of most of its atomics.
    favourite: Integer,
    most_task_functions: usize,
    /// A call may add one, whose body is grown later.
    functions: Vec<Function>,
    /// The function whose body is being grown.
    current: usize,
    scope: Scope,
    statements: usize,
}

impl<'a> Grower<'a> {
    fn new(dice: &'a mut Dice, is_block_mode: bool, way: Option<Way>, searches: bool) -> Self {
        let (weights, rules) = rules::weighted(dice, way.is_some(), searches).unzip();
        Self {
            is_block_mode,
            has_warps: false,
            way,
            ways: Vec::new(),
            rules,
            weights,
            endless: Vec::new(),
            favourite: dice.pick(&[Integer::U64, Integer::U64, Integer::U64, Integer::I64, Integer::U32, Integer::I32]),
            most_task_functions: dice.between(2, 5) as usize,
            functions: Vec::new(),
            current: 0,
            scope: Scope::default(),
            statements: 0,
            dice,
        }
    }

    fn task_functions(&self) -> usize {
        self.functions.iter().filter(|function| !matches!(function.role, Role::Plain { .. })).count()
    }

    /// Whether it has a warp task, and a thread task or a walk.
    fn is_mixed(&self) -> bool {
        (1..self.task_functions()).contains(&self.functions.iter().filter(|function| function.is_joint).count())
    }

    /// Whether the current function has several threads.
    fn is_joint(&self) -> bool {
        self.functions[self.current].is_joint
    }

    fn is_walk(&self, function: usize) -> bool {
        matches!(self.functions[function].role, Role::Walk(_))
    }

    fn in_plain_function(&self) -> bool {
        matches!(self.functions[self.current].role, Role::Plain { .. })
    }
}

/// What a statement may do, given where it stands.
#[derive(Clone, Copy)]
struct Place {
    /// All the threads of a block or a warp get here together. Never so in a thread task.
    together: bool,
    /// The task has fuel, and if it has several threads they are together.
    may_wait: bool,
    may_return: bool,
    in_loop: bool,
    /// The branches and loops around it.
    depth: u32,
}

impl Place {
    fn nested(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    fn looped(self) -> Self {
        Self { in_loop: true, ..self.nested() }
    }

    /// For threads that go different ways, and must meet again.
    fn apart(self) -> Self {
        Self { together: false, may_wait: false, may_return: false, in_loop: false, ..self }
    }
}
