//! Signatures, bodies and calls.

use super::values::Scope;
use super::{Grower, Place, Way};
use crate::kind::Kind;
use crate::memory::Update;
use crate::tree::Operator::{Add, Xor};
use crate::tree::{Call, Fuel, Function, ITEM, Role, Statement, Test, Value, Variable};

const MOST_PLAIN_FUNCTIONS: usize = 2;
/// How deep a plain function recurses. A GPU thread's stack is small.
const PLAIN_DEPTH: u64 = 2;
/// The further fuel that a task costs in a program with walks, so that the walks outgrow the tasks.
const TASK_TOLL: u64 = 2;

impl Grower<'_> {
    pub(super) fn grow_functions(&mut self) {
        let result = self.result_kind();
        if self.way == Some(Way::Root) {
            let total = self.dice.pick(Kind::TOTALS);
            self.add_walk(total);
            self.ways.push(Way::Root);
        } else {
            self.add_function(Role::Task, result);
        }
        while self.current < self.functions.len() {
            self.functions[self.current].body = match self.functions[self.current].role {
                Role::Walk(node) => self.walk_body(node),
                _ => self.body(),
            };
            self.current += 1;
        }
    }

    pub(super) fn result_kind(&mut self) -> Kind {
        if self.way.is_some() && !self.dice.one_in(4) {
            return self.dice.pick(Kind::TOTALS);
        }
        let kinds = self.dice.pick(&[Kind::WIDE, Kind::WIDE, Kind::WIDE, Kind::WIDE, Kind::NARROW, &[Kind::Unit]]);
        self.dice.pick(kinds)
    }

    pub(super) fn add_function(&mut self, role: Role, result: Kind) -> usize {
        let mut kinds = vec![self.dice.pick(Kind::WIDE)];
        if self.dice.one_in(3) {
            kinds.push(self.dice.pick(&[Kind::WIDE, Kind::NARROW].concat()));
        }
        let parameters = Vec::from_iter((ITEM.0 + 1..).zip(kinds).map(|(slot, kind)| Variable(slot, kind)));
        let is_task = !matches!(role, Role::Plain { .. } | Role::Walk(_));
        let is_joint = is_task && (self.is_block_mode || self.has_warps && self.dice.one_in(2));
        let queues = if !is_joint && role == Role::Task && self.dice.one_in(4) { 2 } else { 1 };
        let slots = ITEM.0 + 1 + parameters.len();
        self.functions.push(Function { role, is_joint, queues, parameters, result, slots, body: Vec::new() });
        self.functions.len() - 1
    }

    /// A task function that `fits`, or a new one with this role and result. A walk may stand in for a plain task.
    pub(super) fn callee(&mut self, role: Role, result: Kind, fits: impl Fn(&Function) -> bool) -> Option<usize> {
        let fitting = Vec::from_iter((0..self.functions.len()).filter(|&index| fits(&self.functions[index])));
        if self.task_functions() < self.most_task_functions && (fitting.is_empty() || self.dice.one_in(2)) {
            let may_walk = self.way.is_some() && role == Role::Task && Kind::TOTALS.contains(&result);
            let walks = may_walk && self.dice.one_in(2);
            return Some(if walks { self.add_walk(result) } else { self.add_function(role, result) });
        }
        (!fitting.is_empty()).then(|| self.dice.pick(&fitting))
    }

    /// A call that is one of about `siblings`: the more there are, the less fuel each gets.
    pub(super) fn call(&mut self, function: usize, siblings: u64) -> Call {
        let toll = if self.way.is_some() && !self.is_walk(function) { TASK_TOLL } else { 0 };
        let cost = Value::Number(2 + 2 * u64::from(siblings.ilog2()) + toll);
        let cost = if self.dice.one_in(3) { cost } else { self.below(false, 4).with(Add, cost) };
        let queues = self.functions[function].queues;
        let queue = (queues > 1).then(|| self.below(false, queues));
        Call { function, fuel: Fuel::Less(cost), arguments: self.arguments(function), queue }
    }

    fn arguments(&mut self, function: usize) -> Vec<Value> {
        self.functions[function].parameters.clone().iter().map(|_| self.value(false)).collect()
    }

    pub(super) fn plain_call(&mut self) -> Option<Vec<Statement>> {
        if self.in_plain_function() {
            return None;
        }
        let is_plain = |&index: &usize| matches!(self.functions[index].role, Role::Plain { .. });
        let mut known = Vec::from_iter((0..self.functions.len()).filter(is_plain));
        if known.is_empty() || known.len() < MOST_PLAIN_FUNCTIONS && self.dice.one_in(3) {
            let (never_inline, result) = (self.dice.one_in(2), self.dice.pick(Kind::WIDE));
            known = vec![self.add_function(Role::Plain { never_inline }, result)];
        }
        let (function, depth) = (self.dice.pick(&known), self.count(false, PLAIN_DEPTH));
        Some(self.call_plainly(function, Fuel::Exactly(depth)))
    }

    fn call_plainly(&mut self, function: usize, fuel: Fuel) -> Vec<Statement> {
        let call = Call { function, fuel, arguments: self.arguments(function), queue: None };
        let into = Variable(self.slots(1), self.functions[function].result);
        vec![Statement::Plain(into, call), self.take_in(false, Value::Variable(into))]
    }

    fn body(&mut self) -> Vec<Statement> {
        let together = self.is_joint();
        let place = Place { together, may_wait: false, may_return: true, in_loop: false, depth: 0 };
        let mut body = self.opening(together);
        if self.in_plain_function() {
            body.extend(self.statements(place.nested(), 1, 2));
            if self.dice.one_in(2) {
                let again = self.call_plainly(self.current, Fuel::Less(Value::Number(1)));
                body.push(Statement::If(Test::HasFuel, again, Vec::new()));
            }
        } else if self.current > 0 && self.dice.one_in(2) {
            body.extend(self.statements(place, 1, 3));
        } else {
            body.extend(self.statements(place.nested(), 0, 2));
            let outer = self.scope.locals.len();
            // Leaves often finish the work in a loop of their own.
            let finishes = !together && self.dice.one_in(2);
            let mut leaf = finishes.then(|| self.open_loop(place)).flatten().unwrap_or_default();
            leaf.extend(self.statements(place, u64::from(!finishes), 1));
            leaf.extend(self.ending(place, outer));
            self.scope.locals.truncate(outer);
            body.push(Statement::If(Test::NoFuel, leaf, Vec::new()));

            let place = Place { may_wait: true, ..place };
            body.extend(self.statements(place, 0, 1));
            body.extend(self.wait(place).into_iter().flatten());
            body.extend(self.statements(place, 0, 1));
        }
        body.extend(self.ending(place, 0));
        body
    }

    /// Starts the accumulators from the arguments.
    pub(super) fn opening(&mut self, together: bool) -> Vec<Statement> {
        let function = &self.functions[self.current];
        let item = matches!(function.role, Role::Each | Role::Reduce(_)).then_some(ITEM);
        let inputs = function.parameters.iter().copied().chain(item).map(Value::Variable);
        let start = inputs.reduce(|a, b| a.mixed().with(Xor, b)).expect("a function has a parameter");
        let key = self.slots(1);
        self.scope = Scope { key, own: if together { self.slots(1) } else { key }, ..Scope::default() };
        let own = Statement::Let(self.scope.own, Value::of(key).with(Add, Value::Thread).mixed());
        self.statements += 2;
        [Statement::Let(key, start.mixed())].into_iter().chain(together.then_some(own)).collect()
    }

    /// Uses the locals from number `first` on, and returns. What the result cannot carry goes to memory.
    fn ending(&mut self, place: Place, first: usize) -> Vec<Statement> {
        let mut ending = Vec::from_iter(self.use_locals(first));
        let reduces = place.together && !self.dice.one_in(3);
        if reduces {
            ending.extend(self.reduction());
        }
        if self.functions[self.current].result == Kind::Unit || place.together && !reduces {
            let update = self.dice.pick(&[Update::Add, Update::Xor]);
            ending.push(self.update(update, Value::of(self.scope.own)));
        }
        self.statements += ending.len() + 1;
        if place.together && self.dice.one_in(4) {
            // Nothing that follows needs the whole block, so each thread may return when it likes.
            let mut last = self.statements(Place { may_return: true, ..place.apart().nested() }, 1, 2);
            last.push(self.leave());
            ending.push(Statement::Apart(last));
        } else {
            ending.push(self.leave());
        }
        ending
    }

    pub(super) fn leave(&self) -> Statement {
        let Scope { key, own, early_count, .. } = self.scope;
        if let Some(count) = early_count {
            return Statement::Return(Value::Number(count));
        }
        Statement::Return(if key == own { Value::of(own) } else { Value::of(own).with(Xor, Value::of(key)) })
    }
}
