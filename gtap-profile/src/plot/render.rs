//! Turning a figure into the bytes of a file.

use std::io;

use ab_glyph::{Font, FontRef, ScaleFont};
use base64::Engine;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::figure::{Align, Figure, Raster, Shape, Text, WIDTH};
use super::palette::{self, INK, PAPER};

fn rgb([red, green, blue]: palette::Color) -> RGBColor {
    RGBColor(red, green, blue)
}

fn failure(error: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("cannot draw: {error}"))
}

pub(super) fn png(figure: &Figure) -> io::Result<Vec<u8>> {
    let size = (WIDTH as u32, figure.height as u32);
    let mut pixels = vec![PAPER; (size.0 * size.1) as usize];
    let mut backend = BitMapBackend::with_buffer(pixels.as_flattened_mut(), size);
    for raster in &figure.rasters {
        backend.blit_bitmap(raster.at, raster.size(), raster.pixels.as_flattened()).map_err(failure)?;
    }
    let area = backend.into_drawing_area();
    // The bitmap back end includes a rectangle's far corner.
    draw_shapes(figure, &area, 1)?;
    let font = FontRef::try_from_slice(dejavu::sans::regular()).map_err(failure)?;
    figure.texts.iter().for_each(|text| draw_glyphs(text, &font, &area));
    drop(area);
    encode(&pixels, size)
}

pub(super) fn svg(figure: &Figure) -> io::Result<Vec<u8>> {
    let mut document = String::new();
    let area = SVGBackend::with_string(&mut document, (WIDTH as u32, figure.height as u32)).into_drawing_area();
    draw_shapes(figure, &area, 0)?;
    for text in &figure.texts {
        let anchor = match text.align {
            Align::Left => HPos::Left,
            Align::Center => HPos::Center,
            Align::Right => HPos::Right,
        };
        // plotters divides a font's size by 1.24 to get its em.
        let font = ("DejaVu Sans, Verdana, sans-serif", text.size * 1.24).into_font();
        let style = font.color(&rgb(INK)).pos(Pos::new(anchor, VPos::Center));
        area.draw_text(&text.words, &style, text.at).map_err(failure)?;
    }
    area.present().map_err(failure)?;
    drop(area);

    // plotters would write a raster as one element a pixel.
    let mut under = String::from("\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>");
    for raster in &figure.rasters {
        under += &image_element(raster)?;
    }
    document.insert_str(document.find('>').map_or(0, |root| root + 1), &under);
    Ok(document.into_bytes())
}

fn draw_shapes<B: DrawingBackend>(figure: &Figure, area: &DrawingArea<B, Shift>, inset: i32) -> io::Result<()> {
    let drawn = figure.shapes.iter().try_for_each(|shape| match shape {
        Shape::Rectangle([from, to], color) => {
            area.draw(&Rectangle::new([*from, (to.0 - inset, to.1 - inset)], rgb(*color).filled()))
        }
        Shape::Line(points, color) => area.draw(&PathElement::new(points.clone(), rgb(*color))),
    });
    drawn.map_err(failure)
}

/// plotters' own text ignores glyphs' side bearings, and needs its font in a process-wide table.
fn draw_glyphs(text: &Text, font: &FontRef, area: &DrawingArea<BitMapBackend, Shift>) {
    let font = font.as_scaled(text.size * font.height_unscaled() / font.units_per_em().unwrap_or(2048.0));
    let width: f32 = text.words.chars().map(|c| font.h_advance(font.glyph_id(c))).sum();
    let mut x = text.at.0 as f32
        - match text.align {
            Align::Left => 0.0,
            Align::Center => width / 2.0,
            Align::Right => width,
        };
    let baseline = (text.at.1 as f32 + text.size * 0.36).round();
    for id in text.words.chars().map(|c| font.glyph_id(c)) {
        if let Some(outline) = font.outline_glyph(id.with_scale_and_position(font.scale(), (x, baseline))) {
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, coverage| {
                let at = (corner.x as i32 + x as i32, corner.y as i32 + y as i32);
                // Drawing in memory cannot fail: a pixel outside the picture is skipped.
                let _ = area.draw_pixel(at, &rgb(INK).mix(coverage.min(1.0).into()));
            });
        }
        x += font.h_advance(id);
    }
}

fn image_element(raster: &Raster) -> io::Result<String> {
    let ((x, y), (width, height)) = (raster.at, raster.size());
    let data = base64::engine::general_purpose::STANDARD.encode(encode(&raster.pixels, raster.size())?);
    Ok(format!(
        "\n<image x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" \
         style=\"image-rendering:pixelated\" href=\"data:image/png;base64,{data}\"/>"
    ))
}

fn encode(pixels: &[palette::Color], (width, height): (u32, u32)) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;
    Ok(bytes)
}
