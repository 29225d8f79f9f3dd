//! Statements that offer to a best-so-far, accumulate, and cancel.

use super::values::Form;
use super::{Grower, Place};
use crate::kind::Kind;
use crate::tree::{Endless, Shared, Statement, Value};

impl Grower<'_> {
    pub(super) fn contribution(&mut self, to: Shared) -> Option<Vec<Statement>> {
        Some(vec![Statement::Contribute(to, self.value(false))])
    }

    pub(super) fn scopes(&mut self) -> Option<Vec<Statement>> {
        let value = self.value(false);
        Some(vec![Statement::Scopes(self.declare(Kind::U64, Form::Fixed, false).0, value)])
    }

    /// The endless trees are awaited by thread tasks.
    pub(super) fn cancellation(&mut self, place: Place) -> Option<Vec<Statement>> {
        (place.may_wait && !self.is_joint()).then(|| {
            let (tree, depth, into) = (self.dice.pick(&Endless::ALL), self.below(false, 8), self.slots(1));
            if !self.endless.contains(&tree) {
                self.endless.push(tree);
            }
            vec![Statement::Cancel { into, tree, depth }, self.take_in(false, Value::of(into))]
        })
    }
}
