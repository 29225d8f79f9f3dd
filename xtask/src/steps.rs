//! Runs a list of named steps to the end, and sums up what passed, failed and was skipped.

use std::time::Instant;

use anyhow::{Result, ensure};
use lexopt::{Arg, Parser, ValueExt};

use crate::workspace::Workspace;

pub struct Step {
    pub name: &'static str,
    pub about: &'static str,
    pub run: fn(&Workspace) -> Result<Outcome>,
}

pub enum Outcome {
    Passed,
    /// This machine lacks something, which the text names.
    Skipped(String),
}

#[derive(Default)]
struct Selection {
    /// Every step, if empty.
    only: Vec<String>,
    required: Vec<String>,
}

impl Selection {
    fn parse(steps: &[Step], mut args: Parser) -> Result<Self> {
        let mut selection = Self::default();
        while let Some(arg) = args.next()? {
            match arg {
                Arg::Value(name) => selection.only.push(name.string()?),
                Arg::Long("require") => selection.required.push(args.value()?.string()?),
                other => return Err(crate::unexpected(other)),
            }
        }
        let known = Vec::from_iter(steps.iter().map(|step| step.name));
        for name in selection.only.iter().chain(&selection.required) {
            let choices = known.join(", ");
            ensure!(known.contains(&&**name), "there is no step `{name}`; choose from {choices}");
        }
        Ok(selection)
    }

    fn requires(&self, step: &Step) -> bool {
        self.required.iter().any(|name| name == step.name)
    }

    fn includes(&self, step: &Step) -> bool {
        self.only.is_empty() || self.only.iter().any(|name| name == step.name) || self.requires(step)
    }
}

pub fn run(steps: &[Step], args: Parser) -> Result<()> {
    let selection = Selection::parse(steps, args)?;
    let workspace = Workspace::load()?;
    let mut summary = String::new();
    let mut failed = Vec::new();
    for step in steps.iter().filter(|step| selection.includes(step)) {
        println!("\n=== {}: {}", step.name, step.about);
        let start = Instant::now();
        let verdict = verdict((step.run)(&workspace), selection.requires(step));
        let verdict = verdict.unwrap_or_else(|error| {
            failed.push(step.name);
            format!("FAILED: {error:#}")
        });
        let line = format!("{:<10}{:>5} s  {verdict}\n", step.name, start.elapsed().as_secs());
        print!("--- {line}");
        summary += &line;
    }
    print!("\n=== summary\n{summary}");
    ensure!(failed.is_empty(), "these steps failed: {}", failed.join(", "));
    Ok(())
}

fn verdict(outcome: Result<Outcome>, required: bool) -> Result<String> {
    match outcome? {
        Outcome::Passed => Ok("passed".to_owned()),
        Outcome::Skipped(reason) => {
            ensure!(!required, "it is required, but {reason}");
            Ok(format!("SKIPPED: {reason}"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skip_fails_only_a_required_step() {
        let skip = || Ok(Outcome::Skipped("no GPU".to_owned()));
        assert_eq!(verdict(skip(), false).unwrap(), "SKIPPED: no GPU");
        assert!(verdict(skip(), true).is_err());
    }

    #[test]
    fn a_mistyped_step_is_refused_with_the_choices() {
        let parsed = Selection::parse(crate::test::STEPS, Parser::from_args(["--require", "gpus"]));
        let error = parsed.err().unwrap().to_string();
        assert!(error.contains("`gpus`") && error.contains("viewers"), "{error}");
    }
}
