//! Arguments, results, generic tasks, maths and printing.

use std::marker::PhantomData;
use std::num::Wrapping;

use gtap_kernels::Plain;
use gtap_runtime::{Backend, Result};
use gtap_suite::data::*;

use crate::support::*;

tests! {
    both: values_of_every_kind_go_down_and_come_back, tasks_in_two_modules_call_each_other,
        generic_tasks_come_from_another_crate, an_unlisted_root_is_refused, maths_matches_the_hosts, a_task_prints;
}

fn values_of_every_kind_go_down_and_come_back(on: Backend) -> Result<()> {
    let first = Record {
        small: (255, -128, -300, true),
        packed: ([-1, 2, -128, 127, -3], [-300, 7, i16::MIN], [true, false, false, true, true, false]),
        letter: '\u{1f980}',
        wide: i128::MIN + 12_345,
        shapes: [Shape::Circle(-0.5), Shape::Box { width: 9, height: i64::MIN }],
        maybe: Some(f64::MIN_POSITIVE),
        outcome: Ok(65_535),
        plain: (Plain(Wrapping(0x8001)), Plain([1, 2, 3, 4, 5, 6, 255].map(Wrapping))),
        range: 3..usize::MAX,
        nothing: ((), PhantomData),
    };
    let second = Record { shapes: [Shape::Point; 2], maybe: None, outcome: Err(Pair(-1, 1)), ..first.clone() };
    let mut runtime = runtime(ECHOES, on)?;
    for depth in [0, 1, 2, 9] {
        for record in [&first, &second] {
            assert_eq!(runtime.run(echo(record.clone(), depth))?, *record);
        }
        assert_eq!(runtime.run(echo(200u8, depth))?, 200);
    }
    Ok(())
}

fn tasks_in_two_modules_call_each_other(on: Backend) -> Result<()> {
    let mut runtime = runtime(MIXED, on)?;
    assert_eq!([runtime.run(even::is_even(100))?, runtime.run(even::is_even(101))?], [true, false]);
    assert_eq!([runtime.run(odd::parity(0))?, runtime.run(odd::parity(7))?], [None, Some('o')]);
    Ok(())
}

fn generic_tasks_come_from_another_crate(on: Backend) -> Result<()> {
    let mut runtime = runtime(MIXED, on)?;
    let bytes = runtime.upload(&Vec::from_iter((0..999).map(|index| (index * 7 % 251) as u8)))?;
    let floats = runtime.upload(&Vec::from_iter((0..777).map(|index| -f64::from(index - 300).abs() - 0.5)))?;
    assert_eq!(runtime.run(both_greatest(bytes.view(), floats.view()))?, (250, -0.5));
    assert_eq!(runtime.run(greatest(bytes.view().slice(..3)))?, 14);
    Ok(())
}

fn an_unlisted_root_is_refused(on: Backend) -> Result<()> {
    assert_refused(runtime(ECHOES, on)?.run(echo(1u16, 0)), &["gtap_suite::data::echo<u16>", "program!"]);
    Ok(())
}

fn maths_matches_the_hosts(on: Backend) -> Result<()> {
    let mut runtime = runtime(MIXED, on)?;
    let mut out = runtime.zeroed(42)?;
    for (x, y) in [(0.375_f64, -2.5_f64), (0.9375, 7.25)] {
        #[rustfmt::skip]
        let expected = [
            x.sqrt(), x.powf(-0.5), x.mul_add(y, x), y.floor(), y.ceil(), y.round(), y.cbrt(), x.hypot(y), y.exp(),
            x.powf(y), x.ln(), x.log2(), x.log10(), y.sin(), y.cos(), y.tan(), x.asin(), x.acos(),
            y.atan(), y.atan2(x), y.tanh(),
        ];
        runtime.run(maths(x, y, out.view_mut()))?;
        for (index, found) in out.to_vec()?.into_iter().enumerate() {
            let (expected, tolerance) = (expected[index % 21], if index < 21 { 1e-15 } else { 1e-6 });
            assert!((found - expected).abs() <= tolerance * expected.abs(), "{index}: {found} is not {expected}");
        }
        let expected = [x.sqrt(), x.powf(-0.5), x.recip(), x.exp(), x.ln(), x.sin(), x.cos()];
        for (found, expected) in runtime.run(fast_maths(x as f32))?.into_iter().zip(expected) {
            assert!((f64::from(found) - expected).abs() < 2e-6, "{found} is not {expected}");
        }
    }
    Ok(())
}

fn a_task_prints(on: Backend) -> Result<()> {
    let output = in_child(on, &[], || runtime(MIXED, on)?.run(greet(7)));
    assert!(String::from_utf8_lossy(&output.stdout).contains("task says +7 and 100%s\n"), "{output:?}");
    Ok(())
}
