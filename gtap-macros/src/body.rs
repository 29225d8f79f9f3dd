//! Rewriting a task's body: each `.await` goes through the scheduler's port.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Item, Macro, Stmt, Token, parse_quote};

/// The most children of a `join`, which an await that cannot be read may be.
const MAX_WIDTH: u32 = 4;

/// The variable that holds the port, out of the user's reach.
pub fn port() -> Ident {
    Ident::new("port", Span::mixed_site())
}

/// Rewrites awaits, and notes what they look like.
///
/// What it notes only sizes the scheduler's lists; `Port::submit` checks it against the real type.
#[derive(Default)]
pub struct Rewriter {
    /// For each wait: the children of its `join` or zero, and whether it may be a range.
    waits: Vec<(u32, bool)>,
    /// Whether any of them is the user's own.
    pub body_waits: bool,
}

impl Rewriter {
    pub fn summary(&self) -> TokenStream {
        let (any, width) = (!self.waits.is_empty(), self.waits.iter().map(|wait| wait.0).max().unwrap_or(0));
        let ranges = self.waits.iter().any(|wait| wait.1);
        let alike = any && self.waits.iter().all(|&wait| wait == (width, false));
        let in_body = self.body_waits;
        quote!(::gtap_kernels::__private::Waits { any: #any, in_body: #in_body, width: #width, ranges: #ranges, alike: #alike })
    }

    /// The expression that takes the port at a task's start.
    pub fn enter() -> TokenStream {
        quote!(unsafe { ::gtap_kernels::__private::Suspend::<__Program, Self, true>::new() }.await)
    }

    /// The expression that awaits `wait`. Nothing but the landing is live across the suspension.
    pub fn wait(&mut self, wait: &impl ToTokens, looks_like: (u32, bool), span: Span) -> TokenStream {
        self.waits.push(looks_like);
        let (port, site) = (port(), self.waits.len() as u32);
        let [value, landing] = ["wait", "landing"].map(|name| Ident::new(name, Span::mixed_site().located_at(span)));
        // The user's own span makes a fault name the line of the `.await`, also inside a macro.
        let submit = quote_spanned!(span=> #port.submit(#value, &mut #landing, #site));
        let empty = quote_spanned!(span=> ::gtap_kernels::__private::Landing::empty());
        let collect = quote_spanned!(span=> ::gtap_kernels::__private::Landing::collect(&mut #landing));
        let suspend = quote_spanned!(span=> .await);
        quote! {
            match #wait {
                #value => {
                    let mut #landing = #empty;
                    unsafe { #submit };
                    #port = unsafe { ::gtap_kernels::__private::Suspend::<__Program, Self, false>::new() }#suspend;
                    unsafe { #collect }
                }
            }
        }
    }
}

fn classify(wait: &Expr) -> (u32, bool) {
    match wait {
        Expr::MethodCall(call) if call.method == "queue" => classify(&call.receiver),
        Expr::MethodCall(call) if call.method == "taskwait" => (0, true),
        Expr::Call(call) => {
            let Expr::Path(function) = &*call.func else { return (MAX_WIDTH, true) };
            match (function.path.segments.last().map(|last| last.ident.to_string()).as_deref(), call.args.len()) {
                (Some("join"), 2) | (Some("join3"), 3) | (Some("join4"), 4) => (call.args.len() as u32, false),
                (Some("for_each" | "map" | "reduce"), 2) => (0, true),
                _ => (1, false),
            }
        }
        _ => (MAX_WIDTH, true),
    }
}

fn mentions_await(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => name == "await",
        TokenTree::Group(group) => mentions_await(group.stream()),
        _ => false,
    })
}

impl VisitMut for Rewriter {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        if matches!(expression, Expr::Async(_) | Expr::Closure(_)) {
            return;
        }
        visit_mut::visit_expr_mut(self, expression);
        if let Expr::Await(wait) = expression {
            self.body_waits = true;
            let rewritten = self.wait(&wait.base, classify(&wait.base), wait.await_token.span);
            // The parentheses keep a `match` at the start of a statement from ending the statement.
            *expression = parse_quote!((#rewritten));
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        if !mentions_await(call.tokens.clone()) {
            return;
        }
        match call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
            Ok(mut arguments) => {
                arguments.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
                call.tokens = arguments.into_token_stream();
            }
            Err(_) => {
                *call = syn::parse_quote_spanned! {call.span()=>
                    ::core::compile_error!("`#[task]` cannot see into this macro: await first, and pass the result in")
                };
            }
        }
    }
}

/// Stamps the lane's clock inside a body's outermost loops and `if` statements, where lanes part.
/// The calls are empty unless the `profiling` feature is on.
pub fn time_lanes(block: &mut Block, is_tail_unit: bool) {
    let (port, count) = (port(), block.stmts.len());
    let lap = Ident::new("_lap", Span::mixed_site());
    let guard: Stmt = parse_quote!(let #lap = ::gtap_kernels::__private::Lap(#port););
    for (index, statement) in block.stmts.iter_mut().enumerate() {
        let Stmt::Expr(expression, semicolon) = statement else { continue };
        let gives_value = index + 1 == count && semicolon.is_none() && !is_tail_unit;
        if gives_value || mentions_await(expression.to_token_stream()) {
            continue;
        }
        match expression {
            Expr::ForLoop(syn::ExprForLoop { body, .. }) | Expr::While(syn::ExprWhile { body, .. }) => {
                body.stmts.insert(0, guard.clone())
            }
            Expr::If(branch) if may_be_slow(branch.clone()) => time_branch(branch, &guard),
            _ => continue,
        }
        // A plain condition ends with a stamp of its own.
        let stamp = (!matches!(expression, Expr::If(branch) if is_plain(&branch.cond))).then(|| quote!(#port.stamp();));
        *statement = parse_quote!({ #stamp #expression; #port.rejoin(); });
    }
}

/// Whether an `if` holds a loop, a macro or a call, other than `.into()` or a constructor. Timing one
/// that only computes would take longer than running it.
fn may_be_slow(mut branch: syn::ExprIf) -> bool {
    struct Search(bool);
    impl VisitMut for Search {
        fn visit_expr_mut(&mut self, expression: &mut Expr) {
            self.0 |= match expression {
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
    search.visit_expr_if_mut(&mut branch);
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
