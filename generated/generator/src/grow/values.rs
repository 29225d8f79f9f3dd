//! The variables in scope, and random values made from them.

use super::Grower;
use crate::kind::Kind;
use crate::tree::Operator::{Add, Max, Multiply, Remainder, ShiftRight, Xor};
use crate::tree::{Slot, Statement, Test, Value, Variable};

#[derive(Default)]
pub struct Scope {
    pub locals: Vec<Local>,
    /// A well-mixed variable that is the same on all of a block's threads.
    pub key: Slot,
    /// A well-mixed variable that takes in what a thread computes. In thread mode it is the key.
    pub own: Slot,
    /// In a walk's labelled block, how many children an early exit leaves the node.
    pub early_count: Option<u64>,
    /// The type of the walk's total, where there is one to add to.
    pub total: Option<Kind>,
}

#[derive(Clone, Copy)]
pub struct Local {
    pub variable: Variable,
    pub form: Form,
    /// Whether all of a block's threads have the same value.
    pub uniform: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Fixed,
    Mutable,
    Array,
}

impl Grower<'_> {
    /// Takes `count` slots of the current function, and gives the first.
    pub(super) fn slots(&mut self, count: u64) -> Slot {
        let slots = &mut self.functions[self.current].slots;
        std::mem::replace(slots, *slots + count as usize)
    }

    pub(super) fn declare(&mut self, kind: Kind, form: Form, uniform: bool) -> Variable {
        let variable = Variable(self.slots(1), kind);
        self.scope.locals.push(Local { variable, form, uniform });
        variable
    }

    /// The key, if the value must be `uniform`.
    pub(super) fn accumulator(&self, uniform: bool) -> Slot {
        if uniform { self.scope.key } else { self.scope.own }
    }

    /// Makes `value` show in the function's result.
    pub(super) fn take_in(&self, uniform: bool, value: Value) -> Statement {
        let slot = self.accumulator(uniform);
        Statement::Assign(slot, Value::of(slot).with(Xor, value).mixed())
    }

    /// Takes in the changeable locals from number `first` on, which keeps them alive until here.
    pub(super) fn use_locals(&self, first: usize) -> Option<Statement> {
        let locals = self.scope.locals[first..].iter().filter(|local| local.form != Form::Fixed);
        let sum = locals.map(|local| self.read(local)).reduce(|a, b| a.with(Add, b))?;
        Some(self.take_in(false, sum))
    }

    fn read(&self, local: &Local) -> Value {
        match local.form {
            Form::Array => Value::Element(local.variable.0, Value::of(self.scope.own).into()),
            _ => Value::Variable(local.variable),
        }
    }

    /// A value with many random bits, which most often depends on the newest variable.
    pub(super) fn value(&mut self, uniform: bool) -> Value {
        let base = Value::of(self.accumulator(uniform));
        let locals = Vec::from_iter(self.scope.locals.iter().filter(|local| local.uniform || !uniform).copied());
        let other = match (self.dice.between(0, 5), locals.last()) {
            (0, _) => return base,
            (1..=3, Some(newest)) => self.read(newest),
            (4, Some(_)) => {
                let local = self.dice.pick(&locals);
                self.read(&local)
            }
            _ => return base.with(Multiply, Value::Number(self.dice.between(1, 499) * 2 + 1)),
        };
        match self.dice.pick(&[Xor, Xor, Xor, Add, Add, Max]) {
            Max => base.with(Max, other),
            operator => base.with(operator, other).mixed(),
        }
    }

    /// A value below `bound`.
    pub(super) fn below(&mut self, uniform: bool, bound: u64) -> Value {
        let value = if self.is_joint() && !uniform && self.dice.one_in(3) {
            Value::Thread
        } else {
            self.value(uniform).with(ShiftRight, Value::Number(self.dice.between(20, 52)))
        };
        value.with(Remainder, Value::Number(bound))
    }

    /// A constant from 1 to `most`, or a value from 0 to `most`.
    pub(super) fn count(&mut self, uniform: bool, most: u64) -> Value {
        if self.dice.one_in(3) { Value::Number(self.dice.between(1, most)) } else { self.below(uniform, most + 1) }
    }

    pub(super) fn test(&mut self, uniform: bool) -> Test {
        let bound = self.dice.between(2, 4);
        match self.dice.between(0, 4) {
            0 => Test::Less(self.value(uniform), self.value(uniform).mixed()),
            1 | 2 => Test::Zero(self.below(uniform, bound)),
            _ => Test::NotZero(self.below(uniform, bound)),
        }
    }

    /// A test that holds about once in `count` times.
    pub(super) fn rare_test(&mut self, uniform: bool, count: u64) -> Test {
        Test::Zero(self.below(uniform, count))
    }
}
