use gtap_runtime::{Backend, ExportOptions, Result};
use gtap_suite::trouble::thread::{PROGRAM, spin};

use crate::support::*;

tests!(both: an_export_says_that_profiling_is_disabled);

fn an_export_says_that_profiling_is_disabled(on: Backend) -> Result<()> {
    let (mut runtime, parent) = (runtime(PROGRAM, on)?, tempfile::tempdir().unwrap());
    let _phase = runtime.phase("unrecorded");
    runtime.run(spin(0, 2))?;
    runtime.reset_profile();
    assert_refused(runtime.export_profile(ExportOptions::new(parent.path().join("profile"))), &["profiling disabled"]);
    assert_eq!(parent.path().read_dir().unwrap().count(), 0);
    Ok(())
}
