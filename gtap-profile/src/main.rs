//! The `gtap-profile` command.

#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    gtap_profile::cli::main()
}
