//! Estimating the nodes under a frontier, by going down a level at a time with a sample of each.
//!
//! A node of a sample stands for all that it was drawn from, as in Knuth's probes (1975). A wide sample is far
//! steadier than many single probes, and the walk's own kernel takes it.

use std::time::{Duration, Instant};

use super::frontier::{Frontier, Nodes};
use crate::error::Result;

/// A tree that is deeper than this, or whose levels take longer, gets no estimate.
const MOST_LEVELS: u32 = 512;
const MOST_TIME: Duration = Duration::from_secs(3);
/// A few shallow nodes hold most of the work, so the first sample is as large as the frontier. Their descendants soon
/// outnumber the rest, so each later one is a quarter as large, down to this.
const LEAST_SAMPLE: u32 = 2048;

/// `descend(nodes, stride, room)` visits one in each `stride` of the nodes, leaves their children in the room, and says
/// how many there were; or nothing, if the walk did not get so far. A sample is kept within `affordable` nodes.
pub fn nodes_under(
    frontier: &Frontier,
    affordable: u64,
    mut descend: impl FnMut(&Nodes, u32, &Nodes) -> Result<Option<u32>>,
) -> Result<Option<f64>> {
    let (began, mut rooms) = (Instant::now(), frontier.room.split_at(frontier.room.len / 2));
    let mut most = u64::from(frontier.nodes.len).min(affordable).max(LEAST_SAMPLE.into());
    let (mut level, mut sample) = (frontier.nodes.clone(), most as u32);
    let (mut weight, mut sum) = (1.0, f64::from(level.len));
    for _ in (0..MOST_LEVELS).take_while(|_| began.elapsed() < MOST_TIME) {
        let stride = level.len.div_ceil(sample);
        let (draws, room) = (level.len.div_ceil(stride), rooms[0].len);
        let children = match descend(&level, stride, &rooms[0])? {
            Some(0) => return Ok(Some(sum)),
            Some(children) if children <= room || draws > 1 => children,
            _ => return Ok(None),
        };
        most = (most / 4).max(LEAST_SAMPLE.into());
        // If nodes go on having that many children, the next sample's fill three quarters of a room.
        sample = (u64::from(draws) * u64::from(room / 4 * 3) / u64::from(children)).clamp(1, most) as u32;
        if children <= room {
            [level, _] = rooms[0].split_at(children);
            rooms.reverse();
            weight *= f64::from(stride);
            sum += weight * f64::from(children);
        }
    }
    Ok(None)
}
