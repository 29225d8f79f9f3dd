//! Finding the walks whose children come from a range, so that lanes can share them.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Block, Expr, ItemFn, RangeLimits, Stmt, parse_quote};

/// If `function` ends in `(a..b)` and then only `map`, `filter` and `filter_map`, and if their closures plainly change
/// nothing that they capture, gives its body with a `Ranged` for that range.
pub fn divisible_body(function: &ItemFn) -> Option<Block> {
    let mut body = (*function.block).clone();
    let Some((Stmt::Expr(children, None), before)) = body.stmts.split_last_mut() else { return None };
    let mut outside = function.sig.inputs.to_token_stream();
    outside.extend(before.iter().map(ToTokens::to_token_stream));
    // Another way out would have another type, and a closure over a generic type is not known to be `Sync`.
    let mut names = Vec::new();
    flatten(outside, &mut names);
    if names.iter().any(|name| name == "return") || function.sig.generics.type_params().next().is_some() {
        return None;
    }
    let mutable = Vec::from_iter(names.windows(2).filter(|pair| pair[0] == "mut").map(|pair| &pair[1]));
    let mut source = children;
    while let Expr::MethodCall(call) = source {
        let is_stateless = match Vec::from_iter(&call.args)[..] {
            [closure @ Expr::Closure(_)] => {
                let mut used = Vec::new();
                flatten(closure.to_token_stream(), &mut used);
                used.iter().all(|name| !mutable.contains(&name))
            }
            // A lone name may be a closure of any kind.
            [Expr::Path(function)] => function.path.get_ident().is_none(),
            _ => false,
        };
        if !is_stateless || !["map", "filter", "filter_map"].iter().any(|name| call.method == name) {
            return None;
        }
        source = &mut call.receiver;
    }
    let range = match &*source {
        Expr::Paren(inner) => &*inner.expr,
        bare => bare,
    };
    let is_half_open = matches!(range, Expr::Range(range)
        if range.start.is_some() && range.end.is_some() && matches!(range.limits, RangeLimits::HalfOpen(_)));
    let ranged = parse_quote!(::gtap_kernels::__private::ranged(#range));
    *source = ranged;
    is_half_open.then_some(body)
}

/// Adds the identifiers and keywords of `tokens`, in order, but for the `mut` of a reference.
fn flatten(tokens: TokenStream, names: &mut Vec<Ident>) {
    let mut follows_borrow = false;
    for token in tokens {
        match &token {
            TokenTree::Ident(name) if !(follows_borrow && name == "mut") => names.push(name.clone()),
            TokenTree::Group(group) => flatten(group.stream(), names),
            _ => {}
        }
        follows_borrow = matches!(token, TokenTree::Punct(mark) if mark.as_char() == '&');
    }
}

#[cfg(test)]
mod tests {
    use quote::quote;

    use super::*;

    fn divides(body: TokenStream) -> bool {
        divisible_body(&parse_quote!(fn f(node: Node, total: &mut u64, mut seed: u32) -> T { #body })).is_some()
    }

    #[test]
    fn only_a_range_with_stateless_adapters_is_divided() {
        assert!(divides(quote!(0..node.len)));
        assert!(divides(quote!(*total += 1; (0..n).filter(|i| i % 2 == 0).map(move |i| { let mut x = i; x += 1; x }))));
        assert!(divides(quote!((a..b).map(Node::new))));
        for body in [
            quote!((0..n).map(move |i| {
                seed += i;
                seed
            })),
            quote!(let mut k = 0; (0..n).map(move |_| { k += 1; k })),
            quote!(let next = counter(); (0..n).map(next)),
            quote!((0..n).rev().map(|i| i)),
            quote!((0..=n).map(|i| i)),
            quote!((0..).map(|i| i)),
            quote!(node.children().map(|i| i)),
            quote!(if n == 0 { return 0..0; } 0..n),
        ] {
            assert!(!divides(body.clone()), "{body}");
        }
    }
}
