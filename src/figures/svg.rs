//! Saving a drawing as SVG, with its text still editable, or as PNG.

use std::path::Path;

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, Font, FontData, FontKey, FontResolver};

use super::drawing::{Anchor, Colour, Drawing, Point, RIM_WIDTH, Shape, Text, dashes};
use super::fonts;
use crate::{Error, Result, save};

/// Pixels per point: a figure 180 mm wide has more than 300 dots per inch.
const PNG_SCALE: f32 = 3.0;
/// Half the height of a capital letter, in font sizes.
const BASELINE_DROP: f32 = 0.36;

/// Makes text safe inside an XML element or attribute. XML cannot hold most control characters.
pub fn escape(text: &str) -> String {
    let printable = text.replace(
        |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'),
        " ",
    );
    printable.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

pub fn svg(drawing: &Drawing) -> String {
    let (width, height) = (drawing.size.x, drawing.size.y);
    let shapes: Vec<String> = drawing.shapes.iter().map(element).collect();
    format!(
        r##"<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Inter, Helvetica, Arial, sans-serif" stroke-linejoin="round">
<rect width="{width}" height="{height}" fill="#ffffff"/>
{}
</svg>
"##,
        shapes.join("\n")
    )
}

/// Saves SVG or PNG, by the path's extension.
pub fn save_figure(drawing: &Drawing, path: &Path) -> Result<()> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let bytes = match extension.to_str() {
        Some("svg") => svg(drawing).into_bytes(),
        Some("png") => png(drawing),
        _ => {
            let remedy = "End the name in .svg or .png.";
            return Err(
                Error::new("A figure cannot be saved in this format.", remedy).in_file(path)
            );
        }
    };
    save(path, |file| file.write_all(&bytes))
}

fn png(drawing: &Drawing) -> Vec<u8> {
    let resolvers = usvg::Resolvers { font: &BundledFonts, ..Default::default() };
    let tree = usvg::Tree::from_str(&svg(drawing), &usvg::Options::default(), &resolvers);
    let pixels = drawing.size * PNG_SCALE;
    let mut picture = Pixmap::new(pixels.x as u32, pixels.y as u32).expect("a figure has an area");
    let scale = Transform::from_scale(PNG_SCALE, PNG_SCALE);
    resvg::render(&tree.expect("our SVG is valid"), scale, &mut picture.as_mut());
    picture.encode_png().expect("a picture encodes into memory")
}

/// The same letters on every machine, whatever fonts it has.
struct BundledFonts;

impl FontResolver for BundledFonts {
    fn select_font(&self, font: &Font) -> Option<FontKey> {
        Some(FontKey(u64::from(font.weight() > 400)))
    }

    fn select_fallback(&self, _: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        Some(FontData::new(if key.0 == 0 { fonts::REGULAR } else { fonts::SEMIBOLD }, 0))
    }
}

fn element(shape: &Shape) -> String {
    match shape {
        Shape::Line { points, width, colour, dashed } => {
            let [stroke, gap] = dashes(*width);
            let pattern = dashed.then(|| format!(r#" stroke-dasharray="{stroke:.1} {gap:.1}""#));
            format!(
                r#"<polyline points="{}" fill="none" {} stroke-width="{width:.2}"{}/>"#,
                listed(points),
                paint("stroke", *colour),
                pattern.unwrap_or_default()
            )
        }
        Shape::Polygon { points, colour } => {
            format!(r#"<polygon points="{}" {}/>"#, listed(points), paint("fill", *colour))
        }
        Shape::Disc { centre, radius, fill, rim } => format!(
            r#"<circle cx="{:.2}" cy="{:.2}" r="{radius:.2}" {} {} stroke-width="{RIM_WIDTH}"/>"#,
            centre.x,
            centre.y,
            paint("fill", *fill),
            paint("stroke", *rim)
        ),
        Shape::Block { rect, colour } => format!(
            r#"<rect x="{:.2}" y="{:.2}" width="{:.2}" height="{:.2}" {}/>"#,
            rect.min.x,
            rect.min.y,
            rect.size().x,
            rect.size().y,
            paint("fill", *colour)
        ),
        Shape::Text(text) => text_element(text),
        Shape::Clipped { rect, shapes } => {
            let (x, y, width, height) = (rect.min.x, rect.min.y, rect.size().x, rect.size().y);
            let inner = shapes.iter().map(element).collect::<Vec<_>>().join("\n");
            format!(
                r#"<svg x="{x}" y="{y}" width="{width}" height="{height}" viewBox="{x} {y} {width} {height}">{inner}</svg>"#
            )
        }
    }
}

fn text_element(Text { text, at, size, colour, anchor, angle, strong }: &Text) -> String {
    let anchor = match anchor {
        Anchor::Start => "start",
        Anchor::Middle => "middle",
        Anchor::End => "end",
    };
    let turn = (*angle != 0.0).then(|| {
        format!(r#" transform="rotate({:.1} {:.2} {:.2})""#, angle.to_degrees(), at.x, at.y)
    });
    format!(
        r#"<text x="{:.2}" y="{:.2}" font-size="{size:.1}" font-weight="{}" text-anchor="{anchor}" {}{}>{}</text>"#,
        at.x,
        at.y + size * BASELINE_DROP,
        if *strong { 600 } else { 400 },
        paint("fill", *colour),
        turn.unwrap_or_default(),
        escape(text)
    )
}

fn paint(part: &str, [red, green, blue, opacity]: Colour) -> String {
    let colour = format!(r##"{part}="#{red:02x}{green:02x}{blue:02x}""##);
    match opacity {
        0 => format!(r#"{part}="none""#),
        255 => colour,
        _ => format!(r#"{colour} {part}-opacity="{:.2}""#, f32::from(opacity) / 255.0),
    }
}

fn listed(points: &[Point]) -> String {
    points.iter().map(|at| format!("{:.2},{:.2}", at.x, at.y)).collect::<Vec<_>>().join(" ")
}
