//! Marking the branches and loops of a task that hand its `Block` or `Warp` to other code.
//!
//! Threads that meet at a barrier in that code must have come through the same ones.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, Item, Local, Pat, Stmt, parse_quote};

/// `Block`'s own methods. Those with a barrier know their caller's line.
const METHODS: [&str; 9] = ["thread", "size", "share", "barrier", "scratch", "broadcast", "reduce", "any", "scan"];

/// `block` is the pattern of the task's `Block` or `Warp` parameter.
pub fn mark(body: &mut Block, block: &Pat) {
    if let Pat::Ident(block) = block {
        Marker { holders: vec![block.ident.clone()], marks: 0 }.visit_block_mut(body);
    }
}

struct Marker {
    /// The parameter, then the variables that seem to hold it. A wrong guess costs only a mark.
    holders: Vec<Ident>,
    marks: u32,
}

impl Marker {
    /// Whether `tokens` use a holder, other than to call one of `methods` on the parameter.
    fn uses(&self, tokens: TokenStream, methods: &[&str]) -> bool {
        let tokens = Vec::from_iter(tokens);
        (0..tokens.len()).any(|at| match &tokens[at..] {
            [TokenTree::Group(group), ..] => self.uses(group.stream(), methods),
            [TokenTree::Ident(name), TokenTree::Punct(dot), TokenTree::Ident(method), ..]
                if *name == self.holders[0] && dot.as_char() == '.' && methods.iter().any(|known| method == known) =>
            {
                false
            }
            [TokenTree::Ident(name), ..] => self.holders.contains(name),
            _ => false,
        })
    }

    /// The statement that marks `code`, if it hands the block on.
    fn guard(&mut self, code: &impl ToTokens) -> Option<Stmt> {
        self.uses(code.to_token_stream(), &METHODS).then(|| {
            self.marks += 1;
            // Spread over all bits, so that no nest of arms is likely to cancel out.
            let spread = self.marks.wrapping_mul(0x9e37_79b1);
            let (name, mark) =
                (Ident::new("_arm", Span::mixed_site()), (spread ^ spread >> 15).wrapping_mul(0x85eb_ca6b));
            let mode = quote!(<Self as ::gtap_kernels::Function>::Mode);
            parse_quote!(let #name = unsafe { ::gtap_kernels::__private::Arm::<#mark, #mode>::enter() };)
        })
    }

    fn mark_block(&mut self, block: &mut Block) {
        block.stmts.splice(0..0, self.guard(block));
    }

    fn mark_expression(&mut self, expression: &mut Expr) {
        match expression {
            Expr::Block(plain) => self.mark_block(&mut plain.block),
            // It cannot go in braces.
            Expr::Let(_) => {}
            _ => {
                if let Some(guard) = self.guard(expression) {
                    *expression = parse_quote!({ #guard #expression });
                }
            }
        }
    }

    fn may_hold(&self, value: &Expr) -> bool {
        let is_constructor = |function: &Expr| {
            let Expr::Path(function) = function else { return false };
            function.path.segments.iter().any(|segment| segment.ident.to_string().starts_with(char::is_uppercase))
        };
        match value {
            Expr::Closure(_) => self.uses(value.to_token_stream(), &[]),
            Expr::Call(call) if !is_constructor(&call.func) => false,
            Expr::Call(_) | Expr::Struct(_) | Expr::Path(_) | Expr::Reference(_) | Expr::Tuple(_) => {
                self.uses(value.to_token_stream(), &METHODS)
            }
            _ => false,
        }
    }
}

impl VisitMut for Marker {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        if let Expr::Const(_) = expression {
            return;
        }
        visit_mut::visit_expr_mut(self, expression);
        match expression {
            Expr::If(branch) => {
                self.mark_block(&mut branch.then_branch);
                branch.else_branch.iter_mut().for_each(|(_, otherwise)| self.mark_expression(otherwise));
            }
            Expr::Match(choice) => choice.arms.iter_mut().for_each(|arm| self.mark_expression(&mut arm.body)),
            Expr::Binary(both) if matches!(both.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.mark_expression(&mut both.right)
            }
            Expr::ForLoop(syn::ExprForLoop { body, .. })
            | Expr::While(syn::ExprWhile { body, .. })
            | Expr::Loop(syn::ExprLoop { body, .. }) => self.mark_block(body),
            _ => {}
        }
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        visit_mut::visit_local_mut(self, local);
        let Some(init) = &mut local.init else { return };
        init.diverge.iter_mut().for_each(|(_, otherwise)| self.mark_expression(otherwise));
        if self.may_hold(&init.expr) {
            Names(&mut self.holders).visit_pat_mut(&mut local.pat);
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

/// Collects the names that a pattern binds.
struct Names<'a>(&'a mut Vec<Ident>);

impl VisitMut for Names<'_> {
    fn visit_pat_ident_mut(&mut self, name: &mut syn::PatIdent) {
        self.0.push(name.ident.clone());
    }
}
