//! Statements that spawn.

use super::control::MOST_DEPTH;
use super::values::Form;
use super::{Grower, Place, Way};
use crate::kind::Kind;
use crate::tree::Operator::{Add, Max, Xor};
use crate::tree::{Results, Role, Slot, Statement, Test, Value, Variable};

impl Grower<'_> {
    pub(super) fn wait(&mut self, place: Place) -> Option<Vec<Statement>> {
        if !place.may_wait || place.depth > MOST_DEPTH {
            return None;
        }
        self.statements += 2;
        match self.dice.between(0, 9) {
            0..=4 => self.group(place),
            5 | 6 => self.parallel_loop(place).or_else(|| self.join(place)),
            _ => self.join(place),
        }
    }

    fn any_task(&mut self) -> Option<usize> {
        let result = self.result_kind();
        self.callee(Role::Task, result, |function| function.role.is_spawned())
    }

    /// Where the waiting task resumes.
    fn queue(&mut self) -> Option<Value> {
        let queues = self.functions[self.current].queues;
        (queues > 1).then(|| self.below(false, queues))
    }

    fn join(&mut self, place: Place) -> Option<Vec<Statement>> {
        let (width, mut children) = (self.dice.pick(&[1, 1, 2, 2, 2, 3, 4]), Vec::new());
        for _ in 0..width {
            let function = self.any_task()?;
            self.note_start(function, if width == 1 { Way::Alone } else { Way::Joined });
            children.push((Variable(self.slots(1), self.functions[function].result), self.call(function, width)));
        }
        let results = children.iter().filter(|(into, _)| into.1 != Kind::Unit).map(|&(into, _)| Value::Variable(into));
        let taken_in = results.reduce(|a, b| a.mixed().with(Add, b)).map(|all| self.take_in(place.together, all));
        let queue = self.queue().filter(|_| width > 1);
        Some([Statement::Join { children, queue }].into_iter().chain(taken_in).collect())
    }

    /// Each of several threads fills its own group, and reads its own results.
    fn group(&mut self, place: Place) -> Option<Vec<Statement>> {
        let (function, group) = (self.any_task()?, self.slots(1));
        self.note_start(function, Way::Grouped);
        let result = self.functions[function].result;
        let inner = if place.together { place.apart() } else { place };
        let mut fill = self.spawns(inner, group, function);
        if self.dice.one_in(3) {
            let other = self.callee(Role::Task, result, |it| it.role.is_spawned() && it.result == result)?;
            let spawn = Statement::Spawn(group, self.call(other, 4));
            let test = if place.together { self.rare_test(false, 32) } else { self.test(false) };
            fill.push(Statement::If(test, vec![spawn], Vec::new()));
        }
        if place.together {
            fill = vec![Statement::Apart(fill)];
        }
        Some(vec![Statement::Group { group, fill, queue: self.queue(), results: self.results(inner.looped(), result) }])
    }

    /// A loop that spawns on some or all of its turns.
    fn spawns(&mut self, place: Place, group: Slot, function: usize) -> Vec<Statement> {
        let most = if self.is_joint() { 3 } else { self.dice.pick(&[3, 4, 4, 6, 12]) };
        let is_sparse = self.is_joint() && self.dice.one_in(2);
        let siblings = if self.is_joint() && !is_sparse { 64 } else { most };
        let count = self.count(false, most);
        self.statements += 2;
        self.scoped(|grower| {
            let index = grower.declare(Kind::U64, Form::Fixed, false).0;
            let mut call = grower.call(function, siblings);
            call.arguments[0] = Value::of(grower.scope.own).with(Add, Value::of(index));
            let mut body = vec![Statement::Spawn(group, call)];
            if is_sparse {
                body = vec![Statement::If(grower.rare_test(false, 16), body, Vec::new())];
            } else if grower.dice.one_in(2) {
                body = vec![Statement::If(grower.test(false), body, Vec::new())];
            }
            if grower.dice.one_in(4) {
                body.splice(..0, grower.block(place.looped(), 1, 1));
            }
            vec![Statement::For { index, count, body }]
        })
    }

    fn results(&mut self, place: Place, kind: Kind) -> Results {
        let item = Variable(self.slots(1), kind);
        if kind == Kind::Unit {
            return Results { item, body: Vec::new() };
        }
        let mut body = vec![self.take_in(place.together, Value::Variable(item))];
        if self.dice.one_in(4) {
            body.extend(self.block(place, 1, 1));
        }
        Results { item, body }
    }

    fn parallel_loop(&mut self, place: Place) -> Option<Vec<Statement>> {
        let (role, result) = match self.dice.between(0, 2) {
            0 => (Role::Reduce(self.dice.pick(&[Add, Xor, Max])), self.dice.pick(&[Kind::U32, Kind::U64])),
            1 if !self.is_joint() => (Role::Each, self.result_kind()),
            _ => (Role::Each, Kind::Unit),
        };
        let may_map = !self.is_joint();
        let function = self.callee(role, result, |function| match function.role {
            Role::Each => may_map || function.result == Kind::Unit,
            role => matches!(role, Role::Reduce(_)),
        })?;
        let most = self.dice.pick(if self.is_joint() { &[3, 5, 12] } else { &[5, 40, 300] });
        let (count, call) = (self.count(place.together, most), self.call(function, most));
        // A reduction has one result, and so no loop to leave.
        let inner = Place { in_loop: self.functions[function].role == Role::Each, ..place.nested() };
        let results = self.results(inner, self.functions[function].result);
        Some(vec![Statement::Loop { count, call, queue: self.queue(), results }])
    }

    pub(super) fn detach(&mut self, place: Place) -> Option<Vec<Statement>> {
        if self.in_plain_function() || place.together {
            return None;
        }
        let function = self.callee(Role::Task, Kind::Unit, |it| it.role.is_spawned() && it.result == Kind::Unit)?;
        let mut statement = Statement::Detach(self.call(function, 4));
        self.note_start(function, Way::Detached);
        if self.is_joint() || self.is_walk(self.current) {
            statement = Statement::If(self.rare_test(false, 32), vec![statement], Vec::new());
        }
        Some(vec![if place.may_wait { statement } else { Statement::If(Test::HasFuel, vec![statement], Vec::new()) }])
    }
}
