//! The kd-tree example's build and its queries, each alone.

use bytemuck::zeroed_vec;
use example_common::{check, check_all};
use kdtree::host::{count_nodes, generate, nearest_distances};
use kdtree::{Bounds, KDTREE, Node, Point, Tree, build, query};

use crate::baselines::flat;
use crate::bench::{Bench, Rig, input};
use crate::timing::launches;

/// A tree that the host has built, and each point's distance to the nearest other, in the input's order.
pub struct Built {
    pub points: Vec<Point>,
    pub nodes: Vec<Node>,
    pub distances: Vec<f32>,
}

struct Points {
    random: Vec<Point>,
    nodes: u32,
    /// In the order of the random points.
    distances: Vec<f32>,
}

impl Points {
    fn new(count: usize) -> Self {
        let positions = generate(count);
        let random = positions.iter().zip(0..).map(|(&position, index)| Point { position, index }).collect();
        Self { random, nodes: count_nodes(&positions), distances: nearest_distances(&positions) }
    }

    fn built(&self) -> Built {
        let (mut points, mut nodes) = (self.random.clone(), zeroed_vec(2 * self.random.len()));
        build_on_host(&mut points, 0, &mut nodes);
        Built { distances: self.distances.clone(), points, nodes }
    }
}

fn build_on_host(points: &mut [Point], start: usize, nodes: &mut [Node]) {
    let bounds = points.iter().map(|point| Bounds::of(point.position)).fold(Bounds::EMPTY, Bounds::union);
    nodes[0] = Node { bounds, start: start as u32, len: points.len() as u32 };
    if !nodes[0].is_leaf() {
        let (axis, middle) = bounds.middle_of_widest_side();
        points.sort_unstable_by_key(|point| point.position[axis] >= middle);
        let (low, high) = points.split_at_mut(points.partition_point(|point| point.position[axis] < middle));
        let (low_nodes, high_nodes) = nodes[1..].split_at_mut(Node::room_for(low.len()));
        let high_start = start + low.len();
        rayon::join(|| build_on_host(low, start, low_nodes), || build_on_host(high, high_start, high_nodes));
    }
}

pub fn rows(rig: &Rig) -> Vec<Bench> {
    let scale = rig.size(22, 13);
    let (points, program) = (input(move || Points::new(1 << scale)), || (KDTREE, rig.settings.config()));
    let (for_build, for_tree) = (points.clone(), points.clone());
    let built = input(move || for_tree.built());
    let (for_queries, queries) = (built.clone(), format!("kdtree-{scale}-queries"));
    vec![
        Bench::gtap(&format!("kdtree-{scale}-build"), program(), move |runtime| {
            let count = for_build.random.len();
            let (mut points, mut nodes) = (runtime.upload(&for_build.random)?, runtime.zeroed(2 * count)?);
            runtime.run(build(points.view_mut(), 0, nodes.view_mut()))?;
            let tree = Tree { points: points.view(), nodes: nodes.view() };
            let (mut distances, mut neighbours) = (runtime.zeroed(count)?, runtime.zeroed(count)?);
            runtime.run(query(tree, distances.cells(), neighbours.cells()))?;
            check_all(&distances.to_vec()?, &for_build.distances)?;
            // A row's counts are those of its last run.
            launches(runtime, |runtime| {
                points.copy_from(&for_build.random)?;
                check(runtime.run(build(points.view_mut(), 0, nodes.view_mut()))?, for_build.nodes)
            })
        })
        .needs(&points),
        Bench::gtap(&queries, program(), move |runtime| {
            let (points, nodes) = (runtime.upload(&for_queries.points)?, runtime.upload(&for_queries.nodes)?);
            let tree = Tree { points: points.view(), nodes: nodes.view() };
            let (mut distances, mut neighbours) = (runtime.zeroed(points.len())?, runtime.zeroed(points.len())?);
            let measured =
                launches(runtime, |runtime| Ok(runtime.run(query(tree, distances.cells(), neighbours.cells()))?))?;
            check_all(&distances.to_vec()?, &for_queries.distances).map(|()| measured)
        })
        .needs(&built),
        flat::nearest(&queries, built.clone()).needs(&built),
    ]
}
