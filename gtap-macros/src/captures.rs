//! Finding the task's variables that the closures of its `par_` steps use.
//!
//! A macro sees only names, so this is a guess. One that is missed is a compile error, never a capture unchecked.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, Item, Local, Macro, Pat};

use crate::body::{awaits, visit_arguments};
use crate::par;

/// Has each step's closures in `body` take their variables as one value. `parameters` are the task's.
pub fn enclose_all(body: &mut Block, parameters: impl Iterator<Item = Pat>) {
    let mut scopes = Scopes::default();
    parameters.for_each(|mut parameter| scopes.visit_pat_mut(&mut parameter));
    scopes.visit_block_mut(body);
}

#[derive(Default)]
struct Scopes {
    /// The variables in scope, innermost last.
    bound: Vec<Ident>,
    /// Inside a step's closure: how many of those are outside it, and the ones of those that it uses.
    outside: usize,
    used: Vec<Ident>,
}

impl Scopes {
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let len = self.bound.len();
        visit(self);
        self.bound.truncate(len);
    }

    fn is_outside(&self, name: &Ident) -> bool {
        self.bound.iter().rposition(|bound| bound == name).is_some_and(|place| place < self.outside)
    }

    /// Whether `expression` assigns to such a variable. rustc would refuse that too, but with advice that cannot work.
    fn changes_a_copy(&self, expression: &Expr) -> bool {
        let target = match expression {
            Expr::Assign(assignment) => &assignment.left,
            Expr::Binary(update) if is_update(update.op) => &update.left,
            _ => return false,
        };
        matches!(&**target, Expr::Path(target) if target.path.get_ident().is_some_and(|name| self.is_outside(name)))
    }

    fn note_use(&mut self, name: &Ident) {
        if self.is_outside(name) && !self.used.contains(name) {
            self.used.push(name.clone());
        }
    }

    /// Any name but a field's or a method's may be a use, and so may one between a format string's braces.
    fn note_uses(&mut self, tokens: TokenStream) {
        let mut dots = 0;
        for token in tokens {
            match &token {
                TokenTree::Group(group) => self.note_uses(group.stream()),
                TokenTree::Ident(name) if dots != 1 => self.note_use(name),
                TokenTree::Literal(literal) => {
                    let text = literal.to_string();
                    let is_named = |name: &&Ident| {
                        [format!("{{{name}}}"), format!("{{{name}:")].iter().any(|form| text.contains(form))
                    };
                    Vec::from_iter(self.bound.iter().filter(is_named).cloned())
                        .iter()
                        .for_each(|name| self.note_use(name));
                }
                _ => {}
            }
            dots = if matches!(token, TokenTree::Punct(mark) if mark.as_char() == '.') { dots + 1 } else { 0 };
        }
    }

    fn visit_step(&mut self, call: &mut syn::ExprMethodCall, first_closure: usize) {
        self.visit_expr_mut(&mut call.receiver);
        for (place, argument) in call.args.iter_mut().enumerate() {
            let Some(number) = place.checked_sub(first_closure) else {
                self.visit_expr_mut(argument);
                continue;
            };
            self.outside = if let Expr::Closure(_) = argument { self.bound.len() } else { 0 };
            self.visit_expr_mut(argument);
            self.outside = 0;
            par::enclose(argument, number, &std::mem::take(&mut self.used));
        }
    }
}

/// Whether it is `+=` or the like.
fn is_update(operator: BinOp) -> bool {
    let is_comparison = matches!(operator, BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Le(_) | BinOp::Ge(_));
    !is_comparison && operator.to_token_stream().to_string().ends_with('=')
}

impl VisitMut for Scopes {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        match expression {
            _ if self.changes_a_copy(expression) => {
                let message =
                    "the closure of a `par_` step has only a copy of this variable: use `par_reduce` or `Atomics`";
                *expression = Expr::Verbatim(syn::Error::new_spanned(&*expression, message).into_compile_error());
            }
            Expr::Await(wait) => match par::as_step(&mut wait.base) {
                Some((call, first_closure)) => self.visit_step(call, first_closure),
                None => self.visit_expr_mut(&mut wait.base),
            },
            Expr::Path(path) => path.path.get_ident().into_iter().for_each(|name| self.note_use(name)),
            Expr::Closure(_) | Expr::While(_) => self.scoped(|scopes| visit_mut::visit_expr_mut(scopes, expression)),
            Expr::If(branch) => {
                self.scoped(|scopes| {
                    scopes.visit_expr_mut(&mut branch.cond);
                    scopes.visit_block_mut(&mut branch.then_branch);
                });
                branch.else_branch.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
            }
            Expr::Let(binding) => {
                self.visit_expr_mut(&mut binding.expr);
                self.visit_pat_mut(&mut binding.pat);
            }
            Expr::ForLoop(turns) => {
                self.visit_expr_mut(&mut turns.expr);
                self.scoped(|scopes| {
                    scopes.visit_pat_mut(&mut turns.pat);
                    scopes.visit_block_mut(&mut turns.body);
                });
            }
            _ => visit_mut::visit_expr_mut(self, expression),
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.scoped(|scopes| visit_mut::visit_block_mut(scopes, block));
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|scopes| visit_mut::visit_arm_mut(scopes, arm));
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_pat_ident_mut(&mut self, name: &mut syn::PatIdent) {
        // A constant or a variant looks like a binding, but for its capital.
        if !name.ident.to_string().starts_with(char::is_uppercase) {
            self.bound.push(name.ident.clone());
        }
        visit_mut::visit_pat_ident_mut(self, name);
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        if awaits(call.tokens.clone()) > 0 {
            // The rewriter reports arguments that cannot be read.
            _ = visit_arguments(call, |argument| self.visit_expr_mut(argument));
        } else {
            self.note_uses(call.tokens.clone());
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
