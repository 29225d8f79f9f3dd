//! The merge sort against the standard library's sort.

use example_keys::{awkward, reference};
use gtap_runtime::{Backend, Config, Runtime};
use mergesort::{MERGESORT, sort};

fn assert_sorts(config: Config, inputs: impl IntoIterator<Item = Vec<i32>>) {
    let mut runtime = Runtime::new(MERGESORT, config).unwrap();
    for input in inputs {
        let mut keys = runtime.upload(&input).unwrap();
        runtime.run(sort(keys.view_mut())).unwrap();
        example_common::check_all(&keys.to_vec().unwrap(), &reference(input)).unwrap();
    }
}

#[test]
fn sorts_on_a_lane_on_a_warp_and_in_tiles() {
    let inputs = [0, 1, 16, 41, 4_096, 4_097, 25_013].into_iter().flat_map(awkward);
    assert_sorts(Config::default().backend(Backend::Cpu).workers(3), inputs);
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs a GPU"]
fn gpu_sorts_more_keys_than_one_step_is_given() {
    let inputs = awkward(1_000_003).into_iter().chain([example_keys::generate((1 << 27) + 5)]);
    assert_sorts(Config::default().backend(Backend::Cuda), inputs);
}
