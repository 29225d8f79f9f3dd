//! Cilksort against the standard library's sort.

use cilksort::{CILKSORT, sort};
use example_keys::{awkward, reference};
use gtap_runtime::{Backend, Config, Runtime};

fn assert_sorts(config: Config, inputs: impl IntoIterator<Item = Vec<i32>>) {
    let mut runtime = Runtime::new(CILKSORT, config).unwrap();
    for input in inputs {
        let (mut keys, mut spare) = (runtime.upload(&input).unwrap(), runtime.zeroed(input.len()).unwrap());
        runtime.run(sort(keys.view_mut(), spare.view_mut())).unwrap();
        example_common::check_all(&keys.to_vec().unwrap(), &reference(input)).unwrap();
    }
}

#[test]
fn sorts_around_each_threshold() {
    let inputs = [0, 1, 9, 63, 64, 255, 256, 1_000, 20_011].into_iter().flat_map(awkward);
    assert_sorts(Config::default().backend(Backend::Cpu).workers(3), inputs);
}

#[test]
fn keys_follow_the_generator() {
    let first = 123_456_789_u64 * 1_103_515_245 + 12_345;
    assert_eq!(i64::from(example_keys::generate(1)[0]), (first % (1 << 32)) as i64 - (1 << 31));
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs a GPU"]
fn gpu_sorts_a_hundred_million_keys() {
    let inputs = awkward(1_000_003).into_iter().chain([example_keys::generate(100_000_000)]);
    assert_sorts(Config::default().backend(Backend::Cuda), inputs);
}
