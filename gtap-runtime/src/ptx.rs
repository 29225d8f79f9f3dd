//! Cutting a package's PTX down to one program, since the driver compiles all that it is given.

const ENTRY: &str = ".visible .entry ";

/// `ptx` without the kernels of programs other than `entry`. Only a program's kernel has a shape.
pub fn with_one_program(ptx: &str, entry: &str) -> String {
    let shapes = Vec::from_iter(ptx.lines().filter(|line| line.starts_with(".visible .global")));
    let is_other = |name: &str| name != entry && shapes.iter().any(|line| line.contains(&format!(" {name}_shape[")));
    let (mut kept, mut rest) = (String::with_capacity(ptx.len()), ptx);
    while let Some((before, kernel)) = rest.split_once(ENTRY) {
        // Braces inside a kernel are indented.
        let (kernel, after) = kernel.split_at(kernel.find("\n}\n").map_or(kernel.len(), |end| end + 3));
        kept.push_str(before);
        if !kernel.split_once('(').is_some_and(|(name, _)| is_other(name)) {
            kept.extend([ENTRY, kernel]);
        }
        rest = after;
    }
    kept + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel(name: &str) -> String {
        format!("{ENTRY}{name}(\n\t.param .u64 p\n)\n{{\n\t{{\n\tcall f;\n\t}}\n\tret;\n}}\n")
    }

    #[test]
    fn only_other_programs_are_cut() {
        let shapes = ["A", "AB"].map(|name| format!(".visible .global .align 4 .b8 gtap_{name}_shape[36];\n")).concat();
        let [a, ab, clock] = ["gtap_A", "gtap_AB", "gtap_read_clock"].map(kernel);
        let function = ".func f()\n{\n\tret;\n}\n";
        let all = format!("{shapes}{a}{function}{ab}{clock}");
        assert_eq!(with_one_program(&all, "gtap_A"), format!("{shapes}{a}{function}{clock}"));
        assert_eq!(with_one_program(&all, "gtap_AB"), format!("{shapes}{function}{ab}{clock}"));
    }
}
