//! Numbers and tables for people.

use std::fmt;

/// Stands in a table for what was not recorded.
const UNKNOWN: &str = "-";

/// The unit that suits a time, and the nanoseconds in it.
pub(crate) fn time_unit(ns: f64) -> (&'static str, f64) {
    let units = [("s", 1e9), ("ms", 1e6), ("µs", 1e3)];
    units.into_iter().find(|(_, scale)| ns.abs() >= scale * 0.9995).unwrap_or(("ns", 1.0))
}

/// A time to three figures.
pub(crate) fn time(ns: f64) -> String {
    let (unit, scale) = time_unit(ns);
    let value = ns / scale;
    let decimals = match value.abs() {
        size if size >= 99.95 || scale == 1.0 => 0,
        size if size >= 9.995 => 1,
        _ => 2,
    };
    format!("{value:.decimals$} {unit}")
}

pub(crate) fn nanos(ns: u64) -> String {
    time(ns as f64)
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// A count with commas between its thousands.
pub(crate) fn count(value: u64) -> String {
    match value {
        0..1000 => value.to_string(),
        _ => format!("{},{:03}", count(value / 1000), value % 1000),
    }
}

/// A count of things, such as `1 warp` or `1,584 warps`.
pub(crate) fn counted(value: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(value), if value == 1 { "" } else { "s" })
}

pub(crate) fn known<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| UNKNOWN.to_owned(), show)
}

/// A name from a profile, cut to `most` characters and unable to steer a terminal or break XML.
pub(crate) fn shortened(name: &str, most: usize) -> String {
    let unsafe_to_show = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let safe = name.chars().map(|c| if unsafe_to_show(c) { '\u{fffd}' } else { c });
    if name.chars().count() <= most {
        return safe.collect();
    }
    safe.take(most - 1).chain(['…']).collect()
}

pub(crate) fn name(name: &str) -> String {
    shortened(name, 128)
}

/// Writes rows under a header, the first column to the left and the others to the right.
pub(crate) fn table<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> fmt::Result {
    let rows: Vec<[String; N]> = [header.map(str::to_owned)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    for row in &rows {
        let mut line = format!("{:1$}", row[0], widths[0]);
        for (cell, width) in row.iter().zip(widths).skip(1) {
            line += &format!("  {cell:>width$}");
        }
        writeln!(f, "{}", line.trim_end())?;
    }
    Ok(())
}

/// Writes a paragraph after `lead`, folded to the width of a terminal and indented to match.
pub(crate) fn paragraph(f: &mut fmt::Formatter<'_>, lead: &str, words: &str) -> fmt::Result {
    const WIDTH: usize = 100;
    let indent = lead.chars().count();
    let mut line = lead.to_owned();
    for (index, word) in words.split(' ').enumerate() {
        if index > 0 && line.chars().count() + word.chars().count() > WIDTH {
            writeln!(f, "{}", line.trim_end())?;
            line = " ".repeat(indent);
        }
        line.extend([word, " "]);
    }
    writeln!(f, "{}", line.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_have_three_figures_on_both_sides_of_a_unit() {
        let shown = [0.0, 999.0, 999_700.0, 12_345.0, -2.5e9].map(time);
        assert_eq!(shown, ["0 ns", "999 ns", "1.00 ms", "12.3 µs", "-2.50 s"]);
        assert_eq!(count(331_060_001), "331,060,001");
    }

    #[test]
    fn names_lose_their_control_characters() {
        assert_eq!(shortened("a\x1b[2Jbcdef", 6), "a\u{fffd}[2J…");
    }
}
