//! The tree's neighbours against a comparison of all pairs, and against the host's tree.

use gtap_runtime::{Backend, Config, Error, Runtime};
use kdtree::host::{Buffers, count_nodes, generate, nearest_distances};
use kdtree::{KDTREE, Position};

fn cpu() -> Runtime {
    Runtime::new(KDTREE, Config::default().backend(Backend::Cpu).workers(3)).unwrap()
}

fn distance(a: Position, b: Position) -> f32 {
    (0..3).map(|axis| (a[axis] - b[axis]) * (a[axis] - b[axis])).sum::<f32>().sqrt()
}

fn by_all_pairs(positions: &[Position]) -> Vec<f32> {
    let others = |index| positions.iter().enumerate().filter(move |(other, _)| *other != index);
    let nearest = |index| others(index).map(|(_, &to)| distance(positions[index], to)).fold(f32::INFINITY, f32::min);
    (0..positions.len()).map(nearest).collect()
}

/// Uniform; in tight clusters; at ever smaller scales; with many copies; all equal; and a float apart.
fn awkward(count: usize) -> [Vec<Position>; 6] {
    let moved = |to: fn(usize, f32) -> f32| {
        Vec::from_iter(generate(count).into_iter().enumerate().map(|(index, position)| position.map(|x| to(index, x))))
    };
    [
        generate(count),
        moved(|index, x| if index % 50 == 0 { 100.0 * x } else { (index % 3) as f32 + x / 1e4 }),
        moved(|index, x| (x - 0.5) * 0.5_f32.powi(index as i32 % 150)),
        moved(|index, x| if index % 9 == 0 { x } else { (2.0 * x).floor() }),
        moved(|_, _| 0.25),
        moved(|_, x| if x < 0.5 { 1.0 } else { 1.0_f32.next_up() }),
    ]
}

fn assert_finds(runtime: &mut Runtime, positions: &[Position], expected: &[f32]) {
    let mut buffers = Buffers::new(runtime, positions).unwrap();
    assert_eq!(buffers.run(runtime).unwrap(), count_nodes(positions));
    example_common::check_all(&buffers.distances.to_vec().unwrap(), expected).unwrap();
    for (index, neighbour) in buffers.neighbours.to_vec().unwrap().into_iter().enumerate() {
        let found = usize::try_from(neighbour).map_or(f32::INFINITY, |to| distance(positions[index], positions[to]));
        assert!(neighbour != index as i32 && found == expected[index], "point {index} has the neighbour {neighbour}");
    }
}

#[test]
fn small_inputs_have_the_neighbours_of_all_pairs() {
    let mut runtime = cpu();
    for positions in [0, 1, 2, 32, 33, 600].into_iter().flat_map(awkward) {
        let expected = by_all_pairs(&positions);
        assert_eq!(nearest_distances(&positions), expected);
        assert_finds(&mut runtime, &positions, &expected);
    }
}

#[test]
fn steps_of_several_tiles_build_the_hosts_tree() {
    let mut runtime = cpu();
    for positions in awkward(9_000) {
        assert_finds(&mut runtime, &positions, &nearest_distances(&positions));
    }
}

#[test]
fn a_node_splits_at_33_points_unless_they_are_equal() {
    assert_eq!([generate(32), generate(33), vec![[1.0; 3]; 99]].map(|positions| count_nodes(&positions)), [1, 3, 1]);
}

#[test]
fn a_coordinate_that_is_not_finite_is_a_fault() {
    let (mut runtime, mut positions) = (cpu(), generate(100));
    positions[70][1] = f32::NAN;
    let result = Buffers::new(&runtime, &positions).unwrap().run(&mut runtime);
    assert!(matches!(&result, Err(Error::Fault(fault)) if fault.to_string().contains("point 70")), "{result:?}");
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs a GPU"]
fn gpu_finds_the_neighbours_of_a_million_points() {
    let mut runtime = Runtime::new(KDTREE, Config::default().backend(Backend::Cuda)).unwrap();
    for positions in awkward(20_000).into_iter().chain([generate(1 << 20)]) {
        assert_finds(&mut runtime, &positions, &nearest_distances(&positions));
    }
}
