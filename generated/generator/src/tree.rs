//! The syntax tree. Programs compute in `u64`; other types carry values between functions.

use crate::kind::Kind;
use crate::memory::{Integer, Update};

/// A random program, whose first function is the root task.
///
/// Every function takes `fuel`, spawns only while it has some, and gives its children less.
pub struct Program {
    pub(crate) seed: u32,
    pub(crate) is_block_mode: bool,
    /// The atomics that are an argument of every function. All others are reached through a `Shared`.
    pub(crate) direct: Option<Integer>,
    pub(crate) functions: Vec<Function>,
    /// The ready-made functions that it also lists.
    pub(crate) endless: Vec<Endless>,
}

impl Program {
    /// Whether its tasks run on blocks.
    pub fn is_block_mode(&self) -> bool {
        self.is_block_mode
    }

    /// How many of its functions are walks.
    pub(crate) fn walks(&self) -> usize {
        self.functions.iter().filter(|function| matches!(function.role, Role::Walk(_))).count()
    }
}

#[derive(Clone)]
pub struct Function {
    pub role: Role,
    /// Whether it runs on all the threads of a block, or in thread mode of a warp.
    pub is_joint: bool,
    pub queues: u64,
    pub parameters: Vec<Variable>,
    pub result: Kind,
    /// How many slots its variables take.
    pub slots: Slot,
    pub body: Vec<Statement>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Task,
    /// The body of a `for_each` or a `map`.
    Each,
    /// The body of a `reduce`.
    Reduce(Operator),
    /// Its result is its total, and its first parameter is the value of a node.
    Walk(Node),
    /// An ordinary function.
    Plain {
        never_inline: bool,
    },
}

impl Role {
    /// Whether its calls can be awaited, joined, spawned and detached.
    pub fn is_spawned(self) -> bool {
        matches!(self, Self::Task | Self::Walk(_))
    }
}

/// The type of a walk's nodes. Each holds a value and a *level*, which is fuel in finer steps.
#[derive(Clone, Copy, PartialEq)]
pub struct Node {
    /// Its size, in fours of bytes.
    pub words: u64,
    pub levels_per_fuel: i32,
}

impl Node {
    /// Whether each child is made from its parent, which the iterator then holds.
    pub fn is_inherited(self) -> bool {
        self.words > 8
    }

    /// What a node keeps of the value `x`.
    pub fn keep(self, x: u64) -> u64 {
        x >> if self.words == 1 { 44 } else { 32 }
    }
}

/// The iterator that a walk returns. A node without fuel has no children.
#[derive(Clone)]
pub struct Children {
    pub iterator: Adapter,
    /// How many indices it goes through.
    pub count: Value,
    /// Drops each index for which it gives less than [`Self::LEAST_KEPT`].
    pub filter: Option<Closure>,
    /// Gives a child's value.
    pub make: Closure,
    /// How many levels a child is below its parent. It reads only the index of `make`.
    pub cost: Value,
}

impl Children {
    pub const LEAST_KEPT: u64 = 1 << 62;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Adapter {
    Range,
    FromFn,
    /// Makes [`Self::ARRAY_LEN`] children at once, whatever the count, and has no filter.
    Array,
    /// An `Option` of the first child, which no filter sees, and then a range.
    Chain,
}

impl Adapter {
    pub const ARRAY_LEN: u64 = 3;
}

/// A closure from an index to a `u64`.
#[derive(Clone)]
pub struct Closure {
    pub index: Slot,
    pub body: Vec<Statement>,
}

/// A variable's number, which is also its place in the interpreter's frame.
pub type Slot = usize;

#[derive(Clone, Copy)]
pub struct Variable(pub Slot, pub Kind);

/// A loop body's item.
pub const ITEM: Variable = Variable(0, Kind::U32);

#[derive(Clone)]
pub enum Value {
    Number(u64),
    Variable(Variable),
    Thread,
    Mix(Box<Value>),
    Binary(Operator, Box<Value>, Box<Value>),
    /// An array's element. The index wraps round.
    Element(Slot, Box<Value>),
}

impl Value {
    pub fn of(slot: Slot) -> Self {
        Self::Variable(Variable(slot, Kind::U64))
    }

    pub fn mixed(self) -> Self {
        Self::Mix(self.into())
    }

    pub fn with(self, operator: Operator, other: Self) -> Self {
        Self::Binary(operator, self.into(), other.into())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Multiply,
    Xor,
    Max,
    Remainder,
    ShiftRight,
}

#[derive(Clone)]
pub enum Test {
    Zero(Value),
    NotZero(Value),
    Less(Value, Value),
    HasFuel,
    NoFuel,
    /// `should_stop()`, which is never true in these runs.
    Stopping,
}

#[derive(Clone)]
pub struct Call {
    pub function: usize,
    pub fuel: Fuel,
    pub arguments: Vec<Value>,
    pub queue: Option<Value>,
}

#[derive(Clone)]
pub enum Fuel {
    Exactly(Value),
    /// The caller's fuel, less this much.
    Less(Value),
}

/// What a thread does with each result of a wait.
#[derive(Clone)]
pub struct Results {
    pub item: Variable,
    pub body: Vec<Statement>,
}

#[derive(Clone)]
pub enum Collective {
    Reduce(Operator),
    /// Gives the sum of the threads before, xor the total.
    Scan,
    Broadcast {
        thread: Value,
    },
    /// Whether any thread's value is zero.
    Any,
    /// Each thread reads what another wrote to the block's scratch.
    Exchange {
        thread: Value,
    },
}

/// What a whole search shares.
#[derive(Clone, Copy)]
pub enum Shared {
    /// A best-so-far of numbers.
    Least,
    /// One of paths.
    First,
    /// An accumulator.
    Sum,
}

/// A ready-made tree that ends only by cancelling itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Endless {
    Tasks,
    Walk,
}

impl Endless {
    pub const ALL: [Self; 2] = [Self::Tasks, Self::Walk];
}

#[derive(Clone)]
pub enum Statement {
    Let(Slot, Value),
    Assign(Slot, Value),
    /// An array, whose slot holds its length and is followed by its elements.
    Array {
        slot: Slot,
        len: u64,
        fill: Value,
    },
    /// As an array, with a length that is known only at run time.
    Scratch {
        slot: Slot,
        len: Value,
        fill: Value,
    },
    Store {
        array: Slot,
        index: Value,
        value: Value,
    },

    If(Test, Vec<Statement>, Vec<Statement>),
    /// Arms for 0, 1 and so on; the last takes all the rest.
    Match(Value, Vec<Vec<Statement>>),
    For {
        index: Slot,
        count: Value,
        body: Vec<Statement>,
    },
    /// Each turn starts by mixing `state`, which `test` reads.
    While {
        state: Slot,
        test: Test,
        body: Vec<Statement>,
    },
    Break,
    Continue,
    /// Leaves the innermost labelled block, closure or function.
    Return(Value),
    /// A labelled block, and the variable that takes its value.
    Labelled(Slot, Vec<Statement>),
    Plain(Variable, Call),

    Atomic {
        integer: Integer,
        update: Update,
        cell: Value,
        amount: Value,
    },
    /// Lowers the best so far, if a load shows that the value is less.
    Improve(Integer, Value),
    FloatMax {
        cell: Value,
        value: Value,
    },
    /// Takes `count` numbers from a counter, and marks the cell of each.
    Tickets {
        integer: Integer,
        count: Value,
    },
    Push(Value),
    /// Appends `count` numbers, from `first` up.
    Reserve {
        count: Value,
        first: Value,
    },

    Contribute(Shared, Value),
    /// Cancels two nested scopes as the value's low bits say, and finds which then are cancelled.
    Scopes(Slot, Value),
    /// Awaits a tree in a new scope, which its nodes at `depth` cancel. Just one of them is the first.
    Cancel {
        into: Slot,
        tree: Endless,
        depth: Value,
    },

    /// One awaited call, or a `join` of up to four.
    Join {
        children: Vec<(Variable, Call)>,
        queue: Option<Value>,
    },
    Group {
        group: Slot,
        fill: Vec<Statement>,
        queue: Option<Value>,
        results: Results,
    },
    /// Adds a child to the innermost group that is being filled.
    Spawn(Slot, Call),
    /// A `for_each`, `map` or `reduce`, as the body's role and result decide.
    Loop {
        count: Value,
        call: Call,
        queue: Option<Value>,
        results: Results,
    },
    Detach(Call),

    /// Merges a value into a walk's total.
    Total(Kind, Value),
    /// A walk's last statement.
    Children(Box<Children>),

    /// Statements in which a block's threads may go different ways. Elsewhere they all go the same way.
    Apart(Vec<Statement>),
    Barrier,
    Collective {
        into: Variable,
        value: Value,
        collective: Collective,
    },
}
