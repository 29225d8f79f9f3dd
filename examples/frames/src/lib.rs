//! Edge detection on one frame: blur, Sobel and threshold, over a quadtree of tiles.
//!
//! A frame is one byte a pixel, row by row, and its border repeats outwards.

#![no_std]
#![forbid(unsafe_code)]

use gtap_kernels::{Block, BlockScratch, Cells, Data, View, join4, program, task};

/// A pixel is on an edge if its two Sobel gradients add up to at least this.
pub const THRESHOLD: u32 = 96;
/// The bytes of scratch that a block needs: a tile before and after the blur.
pub const BLOCK_SCRATCH: usize = 2 * PITCH * PITCH;
/// The length of a row in scratch.
const PITCH: usize = 64;
/// The longest side of a tile, which leaves room for the two pixels that the filters read around it.
const TILE: u32 = PITCH as u32 - 4;

/// A frame, and where its edges go: 255 on an edge, and 0 elsewhere.
#[derive(Clone, Copy, Data)]
pub struct Frame<'a> {
    /// The pixels of a row.
    pub width: u32,
    /// The rows.
    pub height: u32,
    /// The picture.
    pub pixels: View<'a, u8>,
    /// The result.
    pub edges: Cells<'a, u8>,
}

/// A rectangle of a frame.
#[derive(Clone, Copy, Data)]
pub struct Area {
    left: u32,
    top: u32,
    width: u32,
    height: u32,
}

impl Frame<'_> {
    /// All of the frame.
    pub fn whole(&self) -> Area {
        Area { left: 0, top: 0, width: self.width, height: self.height }
    }
}

impl Area {
    fn quarters(self) -> [Self; 4] {
        let (west, north) = (self.width / 2, self.height / 2);
        let columns = [(self.left, west), (self.left + west, self.width - west)];
        let rows = [(self.top, north), (self.top + north, self.height - north)];
        core::array::from_fn(|index| {
            let ((left, width), (top, height)) = (columns[index % 2], rows[index / 2]);
            Self { left, top, width, height }
        })
    }

    /// This thread's share of the tile and a `margin` around it: places in scratch, with their x and y.
    fn share(self, block: Block, margin: u32) -> impl Iterator<Item = (usize, u32, u32)> {
        let places = block.share(0..(self.height + 2 * margin) as usize * PITCH);
        let pixels = places.map(|place| (place, (place % PITCH) as u32, (place / PITCH) as u32));
        pixels.filter(move |&(_, x, _)| x < self.width + 2 * margin)
    }
}

/// Finds the edges in one `area` of a frame.
#[task(block)]
pub async fn find_edges(block: Block, frame: Frame<'_>, area: Area) {
    if area.width <= TILE && area.height <= TILE {
        return filter_tile(block, frame, area);
    }
    if area.width > 0 && area.height > 0 {
        let [a, b, c, d] = area.quarters();
        join4(find_edges(frame, a), find_edges(frame, b), find_edges(frame, c), find_edges(frame, d)).await;
    }
}

#[inline(always)]
fn filter_tile(block: Block, frame: Frame<'_>, tile: Area) {
    let (sharp, blurred) = block.scratch::<u8>().split_off::<u8>(PITCH * PITCH);
    let index = |x: u32, y: u32| y as usize * frame.width as usize + x as usize;
    for (place, x, y) in tile.share(block, 2) {
        let x = (tile.left + x).saturating_sub(2).min(frame.width - 1);
        let y = (tile.top + y).saturating_sub(2).min(frame.height - 1);
        sharp.set(place, frame.pixels[index(x, y)]);
    }
    block.barrier();
    for (place, ..) in tile.share(block, 1) {
        blurred.set(place, (smooth(window(sharp, place).map(smooth)) / 16) as u8);
    }
    block.barrier();
    for (place, x, y) in tile.share(block, 0) {
        let rows = window(blurred, place);
        let across = smooth(rows.map(|row| row[2])).abs_diff(smooth(rows.map(|row| row[0])));
        let down = smooth(rows[2]).abs_diff(smooth(rows[0]));
        frame.edges.set(index(tile.left + x, tile.top + y), if across + down >= THRESHOLD { 255 } else { 0 });
    }
}

/// The three rows of three pixels whose first is at `place`.
#[inline(always)]
fn window(pixels: BlockScratch<u8>, place: usize) -> [[u32; 3]; 3] {
    let row = |start: usize| [pixels.get(start).into(), pixels.get(start + 1).into(), pixels.get(start + 2).into()];
    [row(place), row(place + PITCH), row(place + 2 * PITCH)]
}

fn smooth([a, b, c]: [u32; 3]) -> u32 {
    a + 2 * b + c
}

program!(
    /// Edge detection. It needs [`BLOCK_SCRATCH`].
    pub FRAMES: find_edges
);
