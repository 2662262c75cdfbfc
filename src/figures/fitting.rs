//! Measuring text in the bundled font, and making it fit.

use skrifa::instance::{LocationRef, Size};
use skrifa::{FontRef, MetadataProvider};

use super::fonts;

/// With fewer letters, "parahippocampal" would read like "paracentral".
const SHORTEST_WORD: usize = 5;

pub fn text_width(text: &str, size: f32) -> f32 {
    let font = FontRef::new(fonts::REGULAR).expect("the bundled font is valid");
    let (glyphs, metrics) =
        (font.charmap(), font.glyph_metrics(Size::new(size), LocationRef::default()));
    let advance = |letter| glyphs.map(letter).and_then(|glyph| metrics.advance_width(glyph));
    text.chars().map(|letter| advance(letter).unwrap_or(size)).sum()
}

/// Abbreviates the long words of a text that is too wide. If that is not enough it drops the
/// middle, since similar names differ at their ends.
pub fn shortened(text: &str, size: f32, width: f32) -> String {
    let mut short = text.to_owned();
    for letters in (SHORTEST_WORD..16).rev() {
        if text_width(&short, size) <= width {
            return short;
        }
        short =
            text.split(' ').map(|word| abbreviated(word, letters)).collect::<Vec<_>>().join(" ");
    }
    let full = text_width(&short, size);
    if full <= width {
        return short;
    }
    let letters: Vec<char> = short.chars().collect();
    let kept = (letters.len() as f32 * (width - size) / full / 2.0) as usize;
    letters[..kept].iter().chain(&['…']).chain(&letters[letters.len() - kept..]).collect()
}

fn abbreviated(word: &str, letters: usize) -> String {
    let is_long =
        word.len() > letters + 1 && word.bytes().all(|letter| letter.is_ascii_lowercase());
    if is_long { format!("{}.", &word[..letters]) } else { word.to_owned() }
}
