//! Writing a program as Rust.

mod statements;
mod together;
mod values;
mod walk;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use values::{combine, name, number};

use crate::kind::Kind;
use crate::tree::{Function, ITEM, Program, Role, Statement};

impl Program {
    /// A module `seed_N` with the tasks, their `program!`, and a `CASE` through which the host runs them.
    pub fn source(&self) -> String {
        let (module, program) = (format_ident!("seed_{}", self.seed), format_ident!("SEED_{}", self.seed));
        let indices = 0..self.functions.len();
        let functions = self.functions.iter().zip(indices.clone());
        let functions =
            functions.map(|(function, index)| Writer { program: self, function, exit: Exit::Function }.function(index));
        let tasks = indices.filter(|&index| !matches!(self.functions[index].role, Role::Plain { .. }));
        let tasks = tasks.map(|index| self.function_name(index).to_token_stream());
        let tasks = tasks.chain(self.endless.iter().map(|tree| tree.name()));
        let case = self.case(&program);
        let tokens = quote! {
            pub mod #module {
                use crate::prelude::*;
                #(#functions)*
                program!(#program: #(#tasks),*);
                #[cfg(not(target_os = "cuda"))]
                pub const CASE: Case = #case;
            }
        };
        prettyplease::unparse(&syn::parse2(tokens).expect("the writer gives valid Rust"))
    }

    fn case(&self, program: &Ident) -> TokenStream {
        let (seed, root, root_name) = (number(self.seed.into()), &self.functions[0], self.function_name(0));
        let arguments = root.arguments(quote!(fuel), std::iter::repeat(quote!(value)));
        let direct = self.direct.map(|integer| integer.field()).map(|field| quote!(Lasting::new(views.#field)));
        let result = root.result.unpack(quote!(result));
        quote! {
            Case {
                seed: #seed,
                program: #program,
                run: |runtime, fuel, value, views| {
                    let memory = runtime.share(views)?;
                    let result = runtime.run(#root_name(#arguments memory.shared(), #direct))?;
                    Ok(#result)
                },
            }
        }
    }

    fn function_name(&self, index: usize) -> Ident {
        match self.functions[index].role {
            Role::Task => format_ident!("task{index}"),
            Role::Each | Role::Reduce(_) => format_ident!("item{index}"),
            Role::Walk(_) => format_ident!("walk{index}"),
            Role::Plain { .. } => format_ident!("plain{index}"),
        }
    }
}

/// Writes one function.
struct Writer<'a> {
    program: &'a Program,
    function: &'a Function,
    exit: Exit,
}

/// What a [`Statement::Return`] leaves.
#[derive(Clone, Copy)]
enum Exit {
    Function,
    Closure,
    Labelled,
}

impl Writer<'_> {
    fn function(&self, index: usize) -> TokenStream {
        let Function { role, parameters, result, body, .. } = self.function;
        let handle = if self.program.is_block_mode { quote!(Block) } else { quote!(Warp) };
        let block = self.function.is_joint.then(|| quote!(block: #handle,));
        let item = matches!(role, Role::Each | Role::Reduce(_)).then(|| name(ITEM.0)).map(|item| quote!(#item: u32,));
        let (names, types): (Vec<_>, Vec<_>) = parameters.iter().map(|it| (name(it.0), it.1.name())).unzip();
        let direct = self.program.direct.map(|integer| {
            let (field, element) = (integer.field(), integer.name());
            quote!(#field: Lasting<Atomics<'_, #element>>)
        });
        let output = (*result != Kind::Unit).then(|| result.name()).map(|result| quote!(-> #result));
        let (start, function, body) = (self.start(), self.program.function_name(index), self.body(body));
        if let Role::Walk(node) = *role {
            let walk = self.walk(node, quote!(memory: Memory<'_>, #direct), body);
            return quote!(#start fn #function #walk);
        }
        quote! {
            #start fn #function(#block #item fuel: i32, #(#names: #types,)* memory: Memory<'_>, #direct) #output {
                #body
            }
        }
    }

    /// What comes before `fn`.
    fn start(&self) -> TokenStream {
        let mode = if self.program.is_block_mode { quote!(block) } else { quote!(warp) };
        let mut options = Vec::from_iter(self.function.is_joint.then_some(mode));
        match self.function.role {
            Role::Plain { never_inline: true } => return quote!(#[inline(never)]),
            Role::Plain { never_inline: false } => return quote!(),
            Role::Walk(_) if self.function.result == Kind::Tally => return quote!(#[walk(merge = Tally::merge)]),
            Role::Walk(_) => return quote!(#[walk]),
            Role::Task => {}
            Role::Each => options.push(quote!(each)),
            Role::Reduce(operator) => {
                let combine = combine(operator, self.function.result);
                options.push(quote!(each, reduce = #combine));
            }
        }
        if self.function.queues > 1 {
            let queues = number(self.function.queues);
            options.push(quote!(queues = #queues));
        }
        if options.is_empty() { quote!(#[task] async) } else { quote!(#[task(#(#options),*)] async) }
    }

    /// The statements of a function, a closure or a labelled block, with a last `return` written as a plain value.
    fn body(&self, statements: &[Statement]) -> TokenStream {
        let (rest, last) = match statements {
            [rest @ .., Statement::Return(value)] => (rest, self.result(value)),
            [rest @ .., Statement::Apart(last)] => (rest, self.body(last)),
            [rest @ .., Statement::Children(children)] => (rest, self.children(children)),
            _ => unreachable!("every body ends by returning"),
        };
        let rest = self.block(rest);
        quote!(#rest #last)
    }
}
