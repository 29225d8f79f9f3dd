//! Tells cargo what the PTX was made from, so that it is remade when, and only when, that changes.

use std::collections::BTreeSet;
use std::path::PathBuf;

/// The files and environment variables that a device build read.
#[derive(Default)]
pub(crate) struct Inputs {
    pub(crate) files: BTreeSet<PathBuf>,
    pub(crate) variables: BTreeSet<String>,
}

impl Inputs {
    pub(crate) fn watch(&self) {
        // Cargo takes a missing file as changed, every time.
        for file in self.files.iter().filter(|file| file.exists()) {
            println!("cargo:rerun-if-changed={}", file.display());
        }
        self.variables.iter().for_each(|name| watch_variable(name));
    }
}

pub(crate) fn watch_variable(name: &str) {
    println!("cargo:rerun-if-env-changed={name}");
}

/// The prerequisites in cargo's dep-info, a Makefile rule in which only spaces are escaped.
pub(crate) fn files_in(dep_info: &str) -> Vec<PathBuf> {
    let rule = dep_info.lines().next().unwrap_or_default().replace("\\ ", "\0");
    let words = rule.split(' ').skip(1).filter(|word| !word.is_empty());
    words.map(|word| word.replace('\0', " ").into()).collect()
}

/// The variables that rustc's dep-info lists as read by `env!` and `option_env!`.
pub(crate) fn variables_in(dep_info: &str) -> impl Iterator<Item = &str> {
    let entries = dep_info.lines().filter_map(|line| line.strip_prefix("# env-dep:"));
    entries.map(|entry| entry.split_once('=').map_or(entry, |(name, _)| name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_keep_their_spaces() {
        let files = files_in("/my\\ t/liba.a: /my\\ p/lib.rs C:\\p\\b.rs\n");
        assert_eq!(files, [PathBuf::from("/my p/lib.rs"), PathBuf::from("C:\\p\\b.rs")]);
    }

    #[test]
    fn variables_are_listed_whether_set_or_not() {
        let names: Vec<_> = variables_in("a: b\n\n# env-dep:SET=x=y\n# env-dep:UNSET\n").collect();
        assert_eq!(names, ["SET", "UNSET"]);
    }
}
