//! Rewriting a task's body: each `.await` goes through the scheduler's port.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Arm, Attribute, Block, Expr, Item, Macro, Stmt, Token, parse_quote};

use crate::par;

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
    /// For each wait, an expression for its line.
    lines: Vec<TokenStream>,
    /// How many of them are the user's own.
    pub body_waits: usize,
    /// Whether a macro is given an `.await`, and may do anything with it. Every wait then checks how it is polled.
    pub is_guarded: bool,
    /// For each `par_` step, the `cfg` attributes that it stands under.
    pub steps: Vec<Vec<Attribute>>,
    /// Whether any of them works in the warp's scratch.
    pub stages: bool,
    /// Those around the code that is being visited.
    conditions: Vec<Attribute>,
    /// Whether it is a warp task.
    pub is_warp: bool,
}

impl Rewriter {
    pub fn of(body: &Block) -> Self {
        struct Search(bool);
        impl VisitMut for Search {
            fn visit_macro_mut(&mut self, call: &mut Macro) {
                self.0 |= awaits(call.tokens.clone()) > 0;
            }
        }
        let mut search = Search(false);
        search.visit_block_mut(&mut body.clone());
        Self { is_guarded: search.0, ..Self::default() }
    }

    /// What the scheduler needs to know of `body`, as the user wrote it.
    pub fn summary(&self, body: &Block) -> TokenStream {
        let (any, width) = (!self.waits.is_empty(), self.waits.iter().map(|wait| wait.0).max().unwrap_or(0));
        let ranges = self.waits.iter().any(|wait| wait.1);
        let alike = any && self.waits.iter().all(|&wait| wait == (width, false));
        let (in_body, slow) = (self.body_waits > 0, crate::lanes::may_be_slow(body.clone()));
        let hidden = may_expand(body.to_token_stream()) || awaits(body.to_token_stream()) != self.body_waits;
        let lines = &self.lines;
        quote!(::gtap_kernels::__private::Waits {
            any: #any, in_body: #in_body, width: #width, ranges: #ranges, alike: #alike, slow: #slow, hidden: #hidden,
            file: ::core::file!(), lines: &[#(#lines),*],
        })
    }

    /// Whether `body` may have several children at once, other than the tiles of its steps.
    pub fn fans_out(&self, body: &Block) -> bool {
        let wide_waits = self.waits.iter().filter(|&&wait| wait != (1, false)).count();
        wide_waits > self.steps.len() || mentions(body.to_token_stream(), "detach") > 0
    }

    /// Visits `code`, with the `cfg` attributes that it starts with among the conditions.
    fn under_conditions_of<T: ToTokens>(&mut self, code: &mut T, visit: fn(&mut Self, &mut T)) {
        let leading = |input: ParseStream<'_>| Ok((Attribute::parse_outer(input)?, input.parse::<TokenStream>()?).0);
        let (outer, attributes) = (self.conditions.len(), leading.parse2(code.to_token_stream()).unwrap_or_default());
        self.conditions.extend(attributes.into_iter().filter(|attribute| attribute.path().is_ident("cfg")));
        visit(self, code);
        self.conditions.truncate(outer);
    }

    /// The expression that takes the port at a task's start.
    pub fn enter() -> TokenStream {
        quote!(unsafe { ::gtap_kernels::__private::Suspend::<__Program, Self, true>::new() }.await)
    }

    /// The expression that awaits `wait`. Nothing but the landing is live across the suspension.
    pub fn wait(&mut self, wait: &impl ToTokens, looks_like: (u32, bool), span: Span) -> TokenStream {
        self.waits.push(looks_like);
        self.lines.push(quote_spanned!(span=> ::core::line!()));
        let (port, site) = (port(), self.waits.len() as u32);
        let [value, landing] = ["wait", "landing"].map(|name| Ident::new(name, Span::mixed_site().located_at(span)));
        let suspend = quote_spanned!(span=> .await);
        let (before, site, future) = if self.is_guarded {
            let before =
                quote!(#port = unsafe { ::gtap_kernels::__private::Guarded::<__Program, Self, true>::new() }#suspend;);
            let copy = Ident::new("site", Span::mixed_site());
            (quote!(#before let #copy = #port.site_of_copy(#site, &#landing);), quote!(#copy), quote!(Guarded))
        } else {
            (quote!(), quote!(#site), quote!(Suspend))
        };
        // The user's own span makes a fault name the line of the `.await`, also inside a macro.
        let submit = quote_spanned!(span=> #port.submit(#value, &mut #landing, #site));
        let empty = quote_spanned!(span=> ::gtap_kernels::__private::Landing::empty());
        let collect = quote_spanned!(span=> ::gtap_kernels::__private::Landing::collect::<Self>(&mut #landing));
        let wait = if self.is_warp {
            quote_spanned!(span=> ::gtap_kernels::__private::for_every_lane(#wait))
        } else {
            quote!(#wait)
        };
        quote! {
            match #wait {
                #value => {
                    let mut #landing = #empty;
                    #before
                    unsafe { #submit };
                    #port = unsafe { ::gtap_kernels::__private::#future::<__Program, Self, false>::new() }#suspend;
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

/// How often `await` appears.
pub fn awaits(tokens: TokenStream) -> usize {
    mentions(tokens, "await")
}

fn mentions(tokens: TokenStream, word: &str) -> usize {
    let count = |token| match token {
        TokenTree::Ident(name) => usize::from(name == word),
        TokenTree::Group(group) => mentions(group.stream(), word),
        _ => 0,
    };
    tokens.into_iter().map(count).sum()
}

/// Whether there may be a macro or an attribute, which could expand to an `.await`.
fn may_expand(tokens: TokenStream) -> bool {
    let mut after_bang = false;
    tokens.into_iter().any(|token| {
        let is = |mark| matches!(&token, TokenTree::Punct(punct) if punct.as_char() == mark);
        let is_call = std::mem::replace(&mut after_bang, is('!'));
        is('#') || matches!(&token, TokenTree::Group(group) if is_call || may_expand(group.stream()))
    })
}

impl VisitMut for Rewriter {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        if matches!(expression, Expr::Async(_) | Expr::Closure(_)) {
            return;
        }
        visit_mut::visit_expr_mut(self, expression);
        if let Expr::Await(wait) = expression {
            self.body_waits += 1;
            let span = wait.await_token.span;
            let rewritten =
                match par::as_step(&mut wait.base).map(|(call, first)| (call.args.len() - first, par::stages(call))) {
                    Some((closures, stages)) => {
                        self.stages |= stages;
                        self.steps.push(self.conditions.clone());
                        par::wait(&wait.base, closures, self.steps.len() - 1, |round| self.wait(round, (0, true), span))
                    }
                    None => self.wait(&wait.base, classify(&wait.base), span),
                };
            // The parentheses keep a `match` at the start of a statement from ending the statement.
            let attributes = &wait.attrs;
            *expression = parse_quote!(#(#attributes)* (#rewritten));
        }
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        self.under_conditions_of(statement, visit_mut::visit_stmt_mut);
    }

    fn visit_arm_mut(&mut self, arm: &mut Arm) {
        self.under_conditions_of(arm, visit_mut::visit_arm_mut);
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        if awaits(call.tokens.clone()) == 0 {
            return;
        }
        if visit_arguments(call, |argument| self.visit_expr_mut(argument)).is_err() {
            *call = syn::parse_quote_spanned! {call.span()=>
                ::core::compile_error!("`#[task]` cannot see into this macro: await first, and pass the result in")
            };
        }
    }
}

/// Lets `visit` rewrite each argument of a macro, if they are all expressions.
pub fn visit_arguments(call: &mut Macro, visit: impl FnMut(&mut Expr)) -> syn::Result<()> {
    let mut arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
    let is_assert = ["assert", "debug_assert"].iter().any(|name| call.path.is_ident(name));
    if is_assert && arguments.len() == 1 {
        // Its own message would quote the rewritten condition.
        let message = format!("assertion failed: {}", arguments[0].to_token_stream());
        arguments.extend::<[Expr; 2]>([parse_quote!("{}"), parse_quote!(#message)]);
    }
    arguments.iter_mut().for_each(visit);
    call.tokens = arguments.into_token_stream();
    Ok(())
}
