//! Statements that write: to locals, to atomics and to the list.

use super::values::{Form, Local};
use super::{Grower, Place};
use crate::kind::Kind;
use crate::memory::{Integer, REGION, Update};
use crate::tree::Operator::{Add, Xor};
use crate::tree::{Statement, Value, Variable};

impl Grower<'_> {
    pub(super) fn local(&mut self, place: Place) -> Option<Vec<Statement>> {
        let uniform = place.together && self.dice.one_in(2);
        let value = self.value(uniform);
        Some(vec![Statement::Let(self.declare(Kind::U64, Form::Mutable, uniform).0, value)])
    }

    pub(super) fn assignment(&mut self, place: Place) -> Option<Vec<Statement>> {
        let may_change = |local: &&Local| local.form != Form::Fixed && (place.together || !local.uniform);
        let locals = Vec::from_iter(self.scope.locals.iter().filter(may_change).copied());
        if locals.is_empty() {
            return None;
        }
        let Local { variable: Variable(slot, _), form, uniform } = self.dice.pick(&locals);
        let value = self.value(uniform);
        Some(vec![match form {
            Form::Array => Statement::Store { array: slot, index: self.value(false), value },
            _ => Statement::Assign(slot, Value::of(slot).with(Xor, value)),
        }])
    }

    /// An array or a `Scratch`. The longer array makes a future too large for a frame.
    pub(super) fn array(&mut self, place: Place) -> Option<Vec<Statement>> {
        if self.in_plain_function() || place.in_loop {
            return None;
        }
        let len = if self.is_block_mode || self.is_joint() { 3 } else { self.dice.pick(&[3, 12, 12]) };
        let (slot, fill) = (self.slots(1 + len), self.value(false));
        let declaration = if self.dice.one_in(2) {
            Statement::Array { slot, len, fill }
        } else {
            Statement::Scratch { slot, len: self.below(false, len).with(Add, Value::Number(1)), fill }
        };
        let store = Statement::Store { array: slot, index: self.value(false), value: self.value(false) };
        self.scope.locals.push(Local { variable: Variable(slot, Kind::U64), form: Form::Array, uniform: false });
        Some(vec![declaration, store])
    }

    fn integer(&mut self) -> Integer {
        let any = self.dice.pick(&[Integer::U32, Integer::I32, Integer::U64, Integer::I64]);
        if self.dice.one_in(5) { any } else { self.favourite }
    }

    /// Most are additions, as in real programs.
    pub(super) fn atomic(&mut self) -> Option<Vec<Statement>> {
        let other = self.dice.pick(&[Update::Sub, Update::Min, Update::Max, Update::And, Update::Or, Update::Xor]);
        let update = if self.dice.one_in(3) { other } else { Update::Add };
        let counts = matches!(update, Update::Add | Update::Sub) && !self.dice.one_in(3);
        let amount = if counts { Value::Number(self.dice.pick(&[1, 1, 1, 3])) } else { self.value(false) };
        Some(vec![self.update(update, amount)])
    }

    /// An update of one common cell, or of scattered ones.
    pub(super) fn update(&mut self, update: Update, amount: Value) -> Statement {
        let mut cell = Value::Number(update.first_cell());
        if self.dice.one_in(4) {
            let cells = self.dice.pick(&[2, REGION]);
            cell = self.below(false, cells).with(Add, cell);
        }
        Statement::Atomic { integer: self.integer(), update, cell, amount }
    }

    pub(super) fn improvement(&mut self) -> Option<Vec<Statement>> {
        Some(vec![Statement::Improve(self.integer(), self.value(false))])
    }

    pub(super) fn float_max(&mut self) -> Option<Vec<Statement>> {
        let cell = if self.dice.one_in(2) { Value::Number(0) } else { self.below(false, REGION) };
        Some(vec![Statement::FloatMax { cell, value: self.value(false) }])
    }

    pub(super) fn tickets(&mut self) -> Option<Vec<Statement>> {
        let count = if self.dice.one_in(2) { Value::Number(1) } else { self.below(false, 4) };
        Some(vec![Statement::Tickets { integer: self.integer(), count }])
    }

    pub(super) fn append(&mut self) -> Option<Vec<Statement>> {
        let value = self.value(false);
        Some(vec![if self.dice.one_in(3) {
            Statement::Reserve { count: self.count(false, 3), first: value }
        } else {
            Statement::Push(value)
        }])
    }
}
