//! Questions answered from the text of a PTX module.

use std::collections::{BTreeSet, HashMap};

/// The comment in each of the recorder's assembly blocks.
const RECORDER_MARK: &str = "// gtap recorder";
const SCOPES: &[&str] = &["cta", "cluster", "gpu", "sys"];

pub fn has_recorder(ptx: &str) -> bool {
    ptx.contains(RECORDER_MARK)
}

/// The atomics and fences outside shared memory that leave their scope to the default.
pub fn unscoped_operations(ptx: &str) -> BTreeSet<&str> {
    let unscoped = |word: &&str| {
        let mut parts = word.split('.');
        matches!(parts.next(), Some("atom" | "red" | "fence"))
            && word.contains('.')
            && !parts.any(|part| part.starts_with("shared") || SCOPES.contains(&part))
    };
    words(ptx).filter(unscoped).collect()
}

/// Whether `entry`, or any function that it reaches, calls through a pointer.
pub fn calls_indirectly(ptx: &str, entry: &str) -> bool {
    let mut unvisited = functions(ptx);
    let mut pending = Vec::from_iter(unvisited.remove(entry));
    while let Some(body) = pending.pop() {
        for word in words(body) {
            // PTX demands one of these for every indirect call.
            if matches!(word, ".callprototype" | ".calltargets") {
                return true;
            }
            pending.extend(unvisited.remove(word));
        }
    }
    false
}

/// Each function's text by its name. A definition follows its declaration, and so replaces it.
fn functions(ptx: &str) -> HashMap<&str, &str> {
    let mut starts = Vec::new();
    let mut offset = 0;
    for line in ptx.split_inclusive('\n') {
        starts.extend(function_name(line).map(|name| (name, offset)));
        offset += line.len();
    }
    let ends = starts.iter().skip(1).map(|&(_, start)| start).chain([ptx.len()]);
    starts.iter().zip(ends).map(|(&(name, start), end)| (name, &ptx[start..end])).collect()
}

/// The name in `.entry name` or `.func [(result)] name`.
fn function_name(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once(".entry ").or_else(|| line.split_once(".func "))?;
    let rest = if rest.trim_start().starts_with('(') { rest.split_once(')')?.1 } else { rest };
    words(rest).next()
}

/// Opcodes, directives, names and operands, without comments.
fn words(ptx: &str) -> impl Iterator<Item = &str> {
    let code = ptx.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
    let is_separator = |c: char| c.is_whitespace() || "(){};,".contains(c);
    code.flat_map(move |line| line.split(is_separator)).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_global_and_generic_operations_need_a_scope() {
        let ptx = "atom.relaxed.gpu.global.add.u32 %r1, [%rd1], 1;\n\
                   atom.shared.add.u32 %r1, [%r2], 1; barrier.red.or.pred %p1, 0, %p2;\n\
                   { .reg .pred p; @p red.global.add.u32 [%rd1], 1;atom.exch.b32 %r1, [%rd1], 1; }\n\
                   fence.acq_rel.gpu; // not atom.add.u32\n";
        let found = Vec::from_iter(unscoped_operations(ptx));
        assert_eq!(found, ["atom.exch.b32", "red.global.add.u32"]);
    }

    #[test]
    fn an_indirect_call_counts_only_for_kernels_that_reach_it() {
        let ptx = ".func  (.param .b32 func_retval0) helper\n()\n;\n\
                   .visible .entry gtap_A()\n{\ncall.uni (retval0), helper, ();\n}\n\
                   .visible .entry gtap_B()\n{\nret; // helper\n}\n\
                   .func  (.param .b32 func_retval0) helper()\n{\n\
                   prototype_0 : .callprototype ()_ ();\ncall %rd1, (), prototype_0;\n}\n";
        assert!(calls_indirectly(ptx, "gtap_A"));
        assert!(!calls_indirectly(ptx, "gtap_B"));
    }
}
