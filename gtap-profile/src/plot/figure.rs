//! A picture as a list of marks, to be rendered as PNG or SVG.

use super::palette::{Color, INK};

pub(super) type Point = (i32, i32);

pub(super) const WIDTH: i32 = 1400;

/// Which part of a text lies at its point. Vertically it is the middle.
#[derive(Clone, Copy)]
pub(super) enum Align {
    Left,
    Center,
    Right,
}

pub(super) struct Text {
    pub at: Point,
    pub align: Align,
    /// The size of the font's em, in pixels.
    pub size: f32,
    pub words: String,
}

pub(super) struct Raster {
    pub at: Point,
    pub width: usize,
    pub pixels: Vec<Color>,
}

pub(super) enum Shape {
    /// From the first corner up to, and not including, the second.
    Rectangle([Point; 2], Color),
    Line(Vec<Point>, Color),
}

/// Rasters lie under shapes, and shapes under texts.
#[derive(Default)]
pub(super) struct Figure {
    pub height: i32,
    pub rasters: Vec<Raster>,
    pub shapes: Vec<Shape>,
    pub texts: Vec<Text>,
}

impl Figure {
    pub fn titled(title: String) -> Self {
        let title = Text { at: (20, 24), align: Align::Left, size: 17.0, words: title };
        Self { texts: vec![title], ..Self::default() }
    }

    pub fn text(&mut self, at: Point, align: Align, words: impl Into<String>) {
        self.texts.push(Text { at, align, size: 13.0, words: words.into() });
    }

    pub fn rectangle(&mut self, from: Point, to: Point, color: Color) {
        if from.0 < to.0 && from.1 < to.1 {
            self.shapes.push(Shape::Rectangle([from, to], color));
        }
    }

    pub fn rule(&mut self, from: Point, to: Point) {
        self.shapes.push(Shape::Line(vec![from, to], INK));
    }

    /// Adds a raster of this size, asking `color` for each pixel from the top left.
    pub fn raster(&mut self, at: Point, (width, height): (usize, usize), color: impl Fn(usize, usize) -> Color) {
        let pixels = (0..width * height).map(|index| color(index % width, index / width)).collect();
        self.rasters.push(Raster { at, width, pixels });
    }
}

impl Raster {
    pub fn size(&self) -> (u32, u32) {
        (self.width as u32, (self.pixels.len() / self.width) as u32)
    }
}
