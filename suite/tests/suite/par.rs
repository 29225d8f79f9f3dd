//! The `par_` steps, against `std`. `GTAP_SEED=N` tries other inputs.

use std::fmt::Debug;

use gtap_kernels::{Plain, Program};
use gtap_runtime::{Backend, Result, Runtime};
use gtap_suite::par::*;
use gtap_suite::{Random, mix};

use crate::memory::random_numbers;
use crate::support::*;

tests! {
    both: algorithms_on_bytes, algorithms_on_floats_with_nans, algorithms_on_triples, algorithms_on_the_largest_elements,
        loops_visit_each_item_once, many_tasks_await_steps_that_use_their_variables, keys_with_an_order_need_no_closure,
        sums_of_floats_do_not_depend_on_the_schedule, mistakes_are_faults_and_the_next_run_works,
        a_fickle_order_ends_and_stays_inside_its_view, a_loop_of_slow_items_ends_with_the_run;
}

pub const STEPS: [Step; 13] = [
    Step::Reduce,
    Step::Histogram { bins: 1 },
    Step::Histogram { bins: 256 },
    Step::Histogram { bins: 1025 },
    Step::Fill,
    Step::Copy,
    Step::Scan,
    Step::ExclusiveScan,
    Step::Partition { below: 100 },
    Step::Partition { below: 1 << 31 },
    Step::Partition { below: u32::MAX - (1 << 20) },
    Step::Select,
    Step::Sort,
];

/// An array in parts, each of which has a pattern of its own.
pub struct Input<T> {
    pub values: Vec<T>,
    pub edges: Vec<u32>,
}

impl<T: Keyed + Debug> Input<T> {
    pub fn new(lengths: impl IntoIterator<Item = u32>, seed: u32) -> Self {
        let (mut random, mut values, mut edges) = (Random(seed), Vec::new(), vec![0]);
        for len in lengths {
            let (pattern, step) = (random.below(8), u32::MAX / len.max(1));
            values.extend((0..len).map(|index| {
                let bits = match pattern {
                    0 => 0xabcd_ef01,
                    1 => index * step,
                    2 => !(index * step),
                    3 => [f32::NAN, -f32::NAN, 0.0, -0.0, f32::INFINITY][random.below(5) as usize].to_bits(),
                    _ => random.below(u32::MAX),
                };
                T::new(bits, index)
            }));
            edges.push(values.len() as u32);
        }
        Self { values, edges }
    }

    /// Checks what `step` left in the array, and the parts' outputs.
    pub fn check(&self, step: Step, values: &[T], outputs: &[u32], label: &str) {
        for (edges, &output) in self.edges.windows(2).zip(outputs) {
            let part = edges[0] as usize..edges[1] as usize;
            let is_right = is_right(step, self.values[part.clone()].to_vec(), &values[part.clone()], output);
            assert!(is_right, "{label}: {step:?} of {} elements is wrong, at {part:?}", part.len());
        }
    }
}

fn bytes<T: Keyed>(values: &[T]) -> Vec<&[u8]> {
    values.iter().map(bytemuck::bytes_of).collect()
}

fn is_permutation<T: Keyed>(one: &[T], other: &[T]) -> bool {
    let digest = |values: &[T]| values.iter().map(|value| u64::from(mix(value.digest(), value.key()))).sum::<u64>();
    digest(one) == digest(other)
}

fn is_right<T: Keyed>(step: Step, mut values: Vec<T>, found: &[T], output: u32) -> bool {
    let (len, mut expected) = (values.len(), 0);
    match step {
        Step::Reduce => {
            expected = values.iter().map(T::digest).reduce(|a, b| a ^ b).map_or(7, |all| mix(all, len as u32))
        }
        Step::Histogram { bins } => {
            let mut counts = vec![0; bins as usize];
            values.iter().for_each(|value| counts[(value.key() % bins) as usize] += 1);
            expected = counts.into_iter().fold(0, mix);
        }
        Step::Fill => values.fill(sample()),
        Step::Copy => values.copy_within(..len / 2, len / 2),
        Step::Scan => (1..len).for_each(|index| values[index] = values[index - 1].then(values[index])),
        Step::ExclusiveScan => {
            let total =
                values.iter_mut().fold(sample::<T>(), |total, value| total.then(std::mem::replace(value, total)));
            expected = total.digest();
        }
        Step::Partition { below } => {
            let is_split = (0..).zip(found).all(|(index, value)| (value.key() < below) == (index < output));
            return is_split && output as usize <= len && is_permutation(&values, found);
        }
        Step::Select if len == 0 => {}
        Step::Select => {
            let (index, key) = (nth(len), values.select_nth_unstable_by_key(nth(len), T::key).1.key());
            let is_on_its_side =
                |(at, value): (usize, &T)| value.key() == key || value.key().cmp(&key) == at.cmp(&index);
            return output == key && found.iter().enumerate().all(is_on_its_side) && is_permutation(&values, found);
        }
        Step::Sort => values.sort_by_key(T::key),
    }
    output == expected && bytes(&values) == bytes(found)
}

/// Lengths around the edges of a lane's share, a row, a chunk and a tile, and random ones up to `most`.
fn lengths(random: &mut Random, most: u32) -> Vec<u32> {
    let edges = [0, 1, 2, 3, 16, 17, 32, 33, 64, 65, 96, 161, 480, 481, 512, 513, 1024, 1025, 4096, 4097];
    edges.into_iter().chain((0..12).map(|_| random.below(most) >> (2 * random.below(5)))).chain([most]).collect()
}

fn algorithms<T: Keyed + Debug>(program: Program, on: Backend) -> Result<()> {
    let first = std::env::var("GTAP_SEED").map_or(size_of::<T>() as u32, |seed| seed.parse().unwrap());
    let (mut runtime, mut steals) = (runtime(program, on)?, 0);
    for (seed, step) in (100 * first..).zip(STEPS.repeat(size(on, [1, 1, 4]))) {
        let most = size(on, [9000, 17_000, 3_000_000 / size_of::<T>().isqrt() as u32]);
        let input = Input::<T>::new(lengths(&mut Random(!seed), most), seed);
        let (mut values, edges) = (runtime.upload(&input.values)?, runtime.upload(&input.edges)?);
        let mut outputs = runtime.zeroed(input.edges.len() - 1)?;
        runtime.run(on_parts(step, values.view_mut(), edges.view(), outputs.cells()))?;
        input.check(step, &values.to_vec()?, &outputs.to_vec()?, &format!("GTAP_SEED={first}"));
        steals += stats(&runtime).steals;
    }
    assert!(steals > 0);
    Ok(())
}

fn algorithms_on_bytes(on: Backend) -> Result<()> {
    algorithms::<u8>(OF_BYTES, on)
}

fn algorithms_on_floats_with_nans(on: Backend) -> Result<()> {
    algorithms::<f32>(OF_FLOATS, on)
}

fn algorithms_on_triples(on: Backend) -> Result<()> {
    algorithms::<[u32; 3]>(OF_TRIPLES, on)
}

fn algorithms_on_the_largest_elements(on: Backend) -> Result<()> {
    algorithms::<[u32; 16]>(OF_LARGEST, on)
}

fn loops_visit_each_item_once(on: Backend) -> Result<()> {
    let mut runtime = runtime(LOOPS, on)?;
    for len in [0, 1, 31, 33, 65, 513, 4097, size(on, [9001, 50_001, 5_000_011])] {
        let x = Vec::from_iter(random_numbers(len).into_iter().map(|bits| bits >> 12));
        // The last elements are outside the loops.
        let (xs, mut y, mut wide) = (runtime.upload(&x)?, runtime.upload(&vec![1; len + 1])?, runtime.zeroed(len + 1)?);
        let sum =
            runtime.run(loops(Plain([3, 0]), xs.view(), y.view_mut().slice(..len), wide.view_mut().slice(..len)))?;
        assert_eq!(sum, x.iter().zip(-5..).map(|(x, index)| i64::from(*x as u8) * index).sum::<i64>());
        let mut expected = Vec::from_iter(x.iter().zip(0..).map(|(x, index)| 1 + 3 * x + index));
        expected.chunks_mut(7).for_each(<[u32]>::reverse);
        assert!(y.to_vec()?.into_iter().eq(expected.into_iter().chain([1])), "{len} items");
        assert!(wide.to_vec()?.into_iter().eq(x.iter().chain(&[0]).map(|&x| [0, 0, 0, x.into(), 0])), "{len} items");
    }
    Ok(())
}

fn many_tasks_await_steps_that_use_their_variables(on: Backend) -> Result<()> {
    let (mut runtime, values) = (runtime(LOOPS, on)?, random_numbers(9000));
    let (buffer, mut counts) = (runtime.upload(&values)?, runtime.zeroed(size(on, [12, 100, 20_000]))?);
    runtime.run(count_in_rows(buffer.view(), counts.cells()))?;
    for (row, count) in counts.to_vec()?.into_iter().enumerate() {
        let multiples =
            values[..values.len() >> (row % 12)].iter().filter(|value| value.is_multiple_of(row as u32 + 3));
        assert_eq!(count as usize, 2 * multiples.count(), "row {row}");
    }
    Ok(())
}

/// On a GPU they are so many that the tiles grow, and the pool too.
fn keys_with_an_order_need_no_closure(on: Backend) -> Result<()> {
    let mut runtime = runtime(MISTAKES, on)?;
    let mut keys: Vec<i32> = bytemuck::cast_slice(&random_numbers(size(on, [9001, 70_001, 40_000_003]))).to_vec();
    let mut buffer = runtime.upload(&keys)?;
    let median = runtime.run(order(buffer.view_mut()))?;
    keys.sort_unstable();
    assert!(median == keys[keys.len() / 2] && buffer.to_vec()? == keys);
    assert!(stats(&runtime).steals > 0);
    Ok(())
}

fn sums_of_floats_do_not_depend_on_the_schedule(on: Backend) -> Result<()> {
    let values = Vec::from_iter(random_numbers(20_001).into_iter().map(|bits| (bits >> 8) as f32 / 7.0));
    let setups = [
        (LOOPS, config(Backend::Cpu).workers(1)),
        (LOOPS, config(on)),
        (LOOPS, config(on).workers(5).tier(0, 0, 0)),
        (gtap_suite::sharing::ONLY_STEPS, config(on)),
    ];
    let results = setups.map(|(program, config)| {
        let mut runtime = Runtime::new(program, config)?;
        let mut buffer = runtime.upload(&values)?;
        Ok((runtime.run(add_up(buffer.view_mut()))?.unwrap(), buffer.to_vec()?))
    });
    let results = results.into_iter().collect::<Result<Vec<_>>>()?;
    assert!(results.iter().all(|result| *result == results[0]));
    let ((sum, sums), exact) = (&results[0], values.iter().copied().map(f64::from).sum::<f64>());
    assert_ne!(*sum, values.iter().sum::<f32>(), "these values do not show the order");
    assert!([*sum, sums[20_000]].iter().all(|&sum| (f64::from(sum) / exact - 1.0).abs() < 1e-5));
    Ok(())
}

fn mistakes_are_faults_and_the_next_run_works(on: Backend) -> Result<()> {
    let mut runtime = runtime(MISTAKES, on)?;
    for len in [10, 1000, 10_000] {
        for (mistake, text) in [
            (Mistake::PanicAt(len - 3), "divide by zero"),
            (Mistake::UnequalParts, "differ in length"),
            (Mistake::NoSuchBin, "only 5 counts"),
            (Mistake::NoSuchElement, "no element"),
            (Mistake::TooManyItems, "at most 2147483647"),
            (Mistake::CrookedCast, "multiple of 8 bytes"),
        ] {
            let (mut keys, mut counts) = (runtime.upload(&Vec::from_iter(0..len as i32))?, runtime.zeroed(2)?);
            let fault = fault_of(runtime.run(blunder(mistake, keys.view_mut(), counts.atomics())));
            assert!(fault.task.starts_with("gtap_suite::par::blunder"), "{fault}");
            assert!(on == Backend::Cuda || fault.to_string().contains(text), "{fault}");
            assert_eq!(counts.to_vec()?[1], 0, "{mistake:?}");
            assert_eq!(runtime.run(order(keys.view_mut().slice(..1)))?, keys.to_vec()?[0]);
        }
    }
    Ok(())
}

fn a_fickle_order_ends_and_stays_inside_its_view(on: Backend) -> Result<()> {
    let mut runtime = runtime(MISTAKES, on)?;
    for len in [9, 300, 3000, 20_000] {
        let (mut keys, mut counts) = (runtime.upload(&Vec::from_iter(0..len as i32 + 2))?, runtime.zeroed(2)?);
        runtime.run(blunder(Mistake::NoOrder, keys.view_mut().slice(1..=len), counts.atomics()))?;
        assert_eq!((keys.to_vec()?[0], keys.to_vec()?[len + 1], counts.to_vec()?[1]), (0, len as i32 + 1, 1));
    }
    Ok(())
}

fn a_loop_of_slow_items_ends_with_the_run(on: Backend) -> Result<()> {
    let mut runtime = Runtime::new(MISTAKES, config(on).workers(2))?;
    let (mut keys, mut counts) = (runtime.zeroed(1)?, runtime.zeroed(2)?);
    runtime.run(blunder(Mistake::SlowItems(1_000_000), keys.view_mut(), counts.atomics()))?;
    let counts = counts.to_vec()?;
    assert!((1..=2 * 32).contains(&counts[0]) && counts[1] == 0, "{counts:?}");
    Ok(())
}
