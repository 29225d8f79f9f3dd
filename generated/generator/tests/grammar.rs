//! What the seeds of a bundle hold.

use std::ops::Range;

use gtap_generator::{Contents, Program};

/// Without their spaces.
fn sources(seeds: Range<u32>) -> Vec<String> {
    seeds.map(|seed| String::from_iter(Program::new(seed).source().split_whitespace())).collect()
}

/// The `forms` that fewer than `least` of the `sources` have.
fn rare<'a>(forms: &'a str, sources: &[impl AsRef<str>], least: usize) -> Vec<&'a str> {
    let is_rare = |form: &&str| sources.iter().filter(|source| source.as_ref().contains(form)).count() < least;
    forms.split(' ').filter(is_rare).collect()
}

#[test]
fn a_hundred_seeds_use_every_form() {
    let forms = "join( join3( join4( Group::new for_each( map( =reduce( detach( .queue( match while break; continue; \
        should_stop() Scratch::filled ;12] #[inline(never)] .push( .reserve( ticket u32s i32s u64s i64s fetch_add \
        fetch_sub fetch_min fetch_max fetch_and fetch_or fetch_xor task(block,each block.barrier block.scratch \
        block.reduce block.scan block.broadcast block.any";
    assert_eq!(rare(forms, &sources(0..100), 2), [""; 0]);
}

#[test]
fn twenty_more_use_every_form_of_walk() {
    let sources = sources(100..120);
    let starts = ".run(walk =walk join(walk .spawn(walk detach(walk";
    assert_eq!(rare(starts, &sources, 1), [""; 0]);

    let modules = sources.iter().map(|source| source.split_once("program!").unwrap().0.replace("from_fn", "FromFn"));
    let functions = Vec::from_iter(modules.flat_map(|module| Vec::from_iter(module.split("fn").map(String::from))));
    assert!(functions.iter().any(|function| function.starts_with("item") && function.contains("Node::new")));

    let walks = Vec::from_iter(functions.iter().filter(|function| function.starts_with("walk")));
    let forms = "node:u32 [u32;2] [u32;3] [u32;35] &mutu32 &mutu64 &mutf64 &mutTally level/1 level/8 (0..count).map \
        (0..count).filter FromFn .take( .chain( break'block";
    assert_eq!(rare(forms, &walks, 1), [""; 0]);

    let halves = walks.iter().map(|walk| walk.split_once("letcount=").unwrap());
    let (bodies, closures): (Vec<_>, Vec<_>) = halves.unzip();
    let effects = "while u32s u64s f32s fetch_add best.load() .list. Scratch::filled detach(";
    assert_eq!((rare(effects, &bodies, 1), rare(effects, &closures, 1)), (vec![], vec![]));
}

#[test]
fn twenty_more_use_all_that_searches_share() {
    let (blocks, threads): (Vec<_>, Vec<_>) = sources(120..140).into_iter().partition(|it| it.contains("task(block"));
    let shared = "least.offer( first.offer( sum.update( =scopes(";
    assert_eq!((rare(shared, &blocks, 1), rare(shared, &threads, 3)), (vec![], vec![]));
    assert_eq!(rare("=endless_tasks( =endless_walk(", &threads, 2), [""; 0]);
}

#[test]
fn twenty_more_mix_warp_tasks_with_others() {
    let sources = sources(140..160);
    assert_eq!(rare("block:Warp", &sources, 20), [""; 0]);
    let forms =
        "#[task] #[task(each #[walk #[task(warp)] task(warp,each block.barrier block.scratch block.reduce block.scan";
    assert_eq!(rare(forms, &sources, 2), [""; 0]);
}

#[test]
fn walks_grow_large_enough_for_a_gpu() {
    for seed in 100..107 {
        let nodes = Program::new(seed).trial(1, 16_000_000).nodes();
        assert!(nodes > 200_000, "seed {seed} has {nodes} nodes");
    }
}

#[test]
fn a_seed_fixes_its_program() {
    assert_eq!(Program::new(7).source(), Program::new(7).source());
    assert_ne!(Program::new(7).source(), Program::new(10).source().replace("_10", "_7"));
}

#[test]
fn a_run_that_does_nothing_is_wrong() {
    for seed in 0..12 {
        let trial = Program::new(seed).trial(32, 300_000);
        assert!(trial.tasks() > 1 && !trial.differences(0, &Contents::initial()).is_empty(), "seed {seed}");
    }
}
