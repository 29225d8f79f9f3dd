//! Having the lanes that run a task's body read the clock where they part and meet, for the profiler.

use proc_macro2::{Ident, Span};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Macro, Stmt, parse_quote};

use crate::body::{awaits, port};

/// Stamps the lane's clock inside a body's outermost loops and `if` statements, where lanes part.
/// The calls are empty unless the `profiling` feature is on.
pub fn time_lanes(block: &mut Block, is_tail_unit: bool) {
    let (port, count) = (port(), block.stmts.len());
    let lap = Ident::new("_lap", Span::mixed_site());
    let guard: Stmt = parse_quote!(let #lap = ::gtap_kernels::__private::Lap(#port););
    for (index, statement) in block.stmts.iter_mut().enumerate() {
        let Stmt::Expr(expression, semicolon) = statement else { continue };
        let gives_value = index + 1 == count && semicolon.is_none() && !is_tail_unit;
        if gives_value || awaits(expression.to_token_stream()) > 0 {
            continue;
        }
        match expression {
            Expr::ForLoop(syn::ExprForLoop { body, .. }) | Expr::While(syn::ExprWhile { body, .. }) => {
                body.stmts.insert(0, guard.clone())
            }
            Expr::If(branch) if may_be_slow(parse_quote!({ #branch })) => time_branch(branch, &guard),
            _ => continue,
        }
        // A plain condition ends with a stamp of its own.
        let stamp = (!matches!(expression, Expr::If(branch) if is_plain(&branch.cond))).then(|| quote!(#port.stamp();));
        *statement = parse_quote!({ #stamp #expression; #port.rejoin(); });
    }
}

/// Whether `code` holds, outside its waits, a loop, a macro or a call other than `.into()` or a constructor.
/// Timing code that only computes would take longer than running it.
pub fn may_be_slow(mut code: Block) -> bool {
    struct Search(bool);
    impl VisitMut for Search {
        fn visit_expr_mut(&mut self, expression: &mut Expr) {
            self.0 |= match expression {
                Expr::Await(_) => return,
                Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) => true,
                Expr::MethodCall(call) => call.method != "into",
                Expr::Call(call) => !matches!(&*call.func, Expr::Path(function) if is_constructor(&function.path)),
                _ => false,
            };
            visit_mut::visit_expr_mut(self, expression);
        }

        fn visit_macro_mut(&mut self, _: &mut Macro) {
            self.0 = true;
        }
    }
    let mut search = Search(false);
    search.visit_block_mut(&mut code);
    search.0
}

fn is_constructor(path: &syn::Path) -> bool {
    path.segments.last().is_some_and(|last| last.ident.to_string().starts_with(char::is_uppercase))
}

/// Whether a condition binds nothing.
fn is_plain(condition: &Expr) -> bool {
    match condition {
        Expr::Let(_) => false,
        Expr::Binary(both) => is_plain(&both.left) && is_plain(&both.right),
        _ => true,
    }
}

fn time_branch(branch: &mut syn::ExprIf, guard: &Stmt) {
    let (port, condition) = (port(), &branch.cond);
    let entry: [Stmt; 2] = [parse_quote!(#port.rejoin();), guard.clone()];
    if is_plain(condition) {
        let holds = Ident::new("holds", Span::mixed_site());
        *branch.cond = parse_quote!({ let #holds: bool = #condition; #port.stamp(); #holds });
    }
    branch.then_branch.stmts.splice(0..0, entry.clone());
    match branch.else_branch.as_mut().map(|(_, otherwise)| &mut **otherwise) {
        Some(Expr::If(next)) => time_branch(next, guard),
        Some(Expr::Block(last)) => drop(last.block.stmts.splice(0..0, entry)),
        _ => {}
    }
}
