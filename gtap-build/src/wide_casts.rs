//! Makes `as` work between floats and 128-bit integers.
//!
//! LLVM compiles those casts to library calls, of which this target has none. It can expand all but
//! the saturating ones in place. Each of those is a call to an intrinsic, which a pass of LLVM's
//! renames to a function of `gtap-kernels`, as a file of ours tells it to.

use std::path::Path;

use crate::error::Result;
use crate::renames::Renames;

const EXPAND: &str = "-Cllvm-args=-expand-fp-convert-bits=64";

const RENAMES: &str = "\
function: { source: llvm.fptoui.sat.i128.f32, target: __gtap_f32_to_u128 }
function: { source: llvm.fptosi.sat.i128.f32, target: __gtap_f32_to_i128 }
function: { source: llvm.fptoui.sat.i128.f64, target: __gtap_f64_to_u128 }
function: { source: llvm.fptosi.sat.i128.f64, target: __gtap_f64_to_i128 }
";

/// The file of renames. There is none if no folder suits it.
pub(crate) struct WideCasts(Option<Renames>);

impl WideCasts {
    /// The caller holds the lock on `device_dir`.
    pub(crate) fn prepare(device_dir: &Path) -> Result<Self> {
        Renames::write(device_dir, RENAMES).map(Self)
    }

    /// The rustc flags, for every crate.
    pub(crate) fn flags(&self) -> Vec<String> {
        self.0.iter().map(Renames::flag).chain([EXPAND.to_owned()]).collect()
    }

    /// What to add to the report of a failed build.
    pub(crate) fn note(&self) -> &'static str {
        if self.0.is_some() {
            return "";
        }
        "\nnote: LLVM's \"unsupported library call operation\" means a cast from a float to `u128` or `i128`, \
         which needs a folder with no spaces in its path: set CARGO_TARGET_DIR or TMPDIR to one"
    }
}
