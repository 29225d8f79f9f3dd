//! Follows the tutorial in a folder outside the checkout, with gtap taken from a git URL.

use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::process::Run;
use crate::steps::Outcome;
use crate::workspace::{self, PROFILE, Workspace};
use crate::{cargo, gpu, tools};

/// What the tutorial writes for the reader's clone.
const PLACEHOLDER: &str = "file:///path/to/gtap";
/// The tutorial gives each in a block that starts with its name, as a comment.
const FILES: [&str; 4] = ["Cargo.toml", "build.rs", "src/lib.rs", "src/main.rs"];
/// What the tutorial says that its program prints.
const ANSWER: &str = "78498 primes, on ";

pub fn check(workspace: &Workspace) -> Result<Outcome> {
    let source = Snapshot::take(&workspace.target_dir.join("install"))?;
    let dir = env::temp_dir().join(format!("gtap tutorial {}", process::id()));
    fs::create_dir(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
    let package = Package { dir, target_dir: &workspace.target_dir };
    let outcome = package.follow_tutorial(&source);
    tools::remove_dir(&package.dir)?;
    outcome
}

/// The working tree, committed to a repository of its own.
struct Snapshot {
    url: String,
    commit: String,
}

impl Snapshot {
    /// The dates are fixed, so the same files give the same commit, and cargo compiles nothing again.
    fn take(repository: &Path) -> Result<Self> {
        tools::remove_dir(repository)?;
        fs::create_dir_all(repository)?;
        let git = |args: &[&str]| {
            let mut git = Command::new("git");
            git.env("GIT_DIR", repository.join(".git")).env("GIT_WORK_TREE", workspace::root());
            for role in ["AUTHOR", "COMMITTER"] {
                let identity = [("NAME", "xtask"), ("EMAIL", "xtask@localhost"), ("DATE", "2000-01-01T00:00:00Z")];
                git.envs(identity.map(|(field, value)| (format!("GIT_{role}_{field}"), value)));
            }
            git.env_remove("GIT_INDEX_FILE").current_dir(workspace::root()).args(args).read()
        };
        git(&["init", "--quiet"])?;
        git(&["add", "--all"])?;
        git(&["commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message=Snapshot"])?;
        Ok(Self { url: format!("file://{}", repository.display()), commit: git(&["rev-parse", "HEAD"])? })
    }

    /// In a shared target folder, `cargo install` takes another commit's build of the tool for this
    /// one's. A harmless setting that differs with the commit keeps them apart.
    fn own_build(&self) -> Result<String> {
        let units = 256 + u32::from_str_radix(&self.commit[..6], 16)?;
        Ok(format!("--config=profile.dev.package.{PROFILE}.codegen-units={units}"))
    }
}

/// The contents of the code block that starts with the line `first` in `page`.
fn code_block(page: &str, first: &str) -> Result<String> {
    let text = fs::read_to_string(workspace::root().join(page)).with_context(|| format!("cannot read {page}"))?;
    let mut blocks = text.split("```").skip(1).step_by(2).filter_map(|block| Some(block.split_once('\n')?.1));
    let block = blocks.find(|block| block.lines().next() == Some(first));
    block.map(str::to_owned).with_context(|| format!("{page} has no code block that starts with `{first}`"))
}

struct Package<'a> {
    dir: PathBuf,
    target_dir: &'a Path,
}

impl Package<'_> {
    fn follow_tutorial(&self, source: &Snapshot) -> Result<Outcome> {
        self.write(&source.url)?;
        expect_answer(self.cargo("run").arg("--features=profiling"), "(cpu: ")?;
        self.plot(source)?;
        self.build_for_gpu()
    }

    fn write(&self, url: &str) -> Result<()> {
        fs::create_dir(self.dir.join("src"))?;
        for file in FILES {
            let comment = if file.ends_with(".toml") { "#" } else { "//" };
            let mut code = code_block("docs/tutorial.md", &format!("{comment} {file}"))?.replace(PLACEHOLDER, url);
            if file == "src/main.rs" {
                // The doctests have no `cuda` feature, so only this build compiles it.
                code += "#[allow(dead_code)]\n";
                code += &code_block("docs/integration.md", "#[cfg(feature = \"cuda\")]")?;
            }
            fs::write(self.dir.join(file), code)?;
        }
        fs::copy(workspace::root().join("Cargo.lock"), self.dir.join("Cargo.lock"))?;
        Ok(())
    }

    /// With the workspace's target folder, profile and lock file, it reuses most dependencies' builds.
    fn cargo(&self, subcommand: &str) -> Command {
        let mut command = cargo::command(subcommand);
        command.current_dir(&self.dir).env("CARGO_TARGET_DIR", self.target_dir);
        command.env("CARGO_PROFILE_DEV_DEBUG", "line-tables-only");
        command
    }

    fn plot(&self, source: &Snapshot) -> Result<()> {
        let mut install = self.cargo("install");
        install.args(["--debug", "--locked", "--root=tools", "--git", &source.url, PROFILE]);
        // Without `mcp`, half as many crates are compiled.
        install.args(["--no-default-features", "--features=cli", &source.own_build()?]).run()?;
        let tool = self.dir.join("tools/bin").join(PROFILE);
        Command::new(tool).current_dir(&self.dir).args(["plot", "profile"]).run()?;
        ensure!(self.dir.join("profile/timeline.png").is_file(), "{PROFILE} did not write the timeline");
        Ok(())
    }

    fn build_for_gpu(&self) -> Result<Outcome> {
        if let Some(reason) = tools::cuda::unavailable() {
            return Ok(Outcome::Skipped(format!("it passed without `cuda`, but {reason}")));
        }
        let has_gpu = gpu::present();
        let mut command = self.cargo(if has_gpu { "run" } else { "build" });
        command.arg("--features=cuda,profiling").envs(tools::cuda_env()?);
        if has_gpu { expect_answer(&mut command, "(cuda: ") } else { command.run() }?;
        Ok(Outcome::Passed)
    }
}

fn expect_answer(command: &mut Command, backend: &str) -> Result<()> {
    let output = command.read()?;
    print!("{output}");
    ensure!(output.starts_with(ANSWER) && output.contains(backend), "the tutorial's program printed {output:?}");
    Ok(())
}
