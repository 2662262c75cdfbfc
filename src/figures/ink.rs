//! The colours of drawings.

use super::slices::{ColourMap, Scale};

/// Red, green, blue and opacity.
pub type Colour = [u8; 4];

/// Hue is kept for sign and group, in pairs that colour-blind readers
/// can tell apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ink {
    pub paper: Colour,
    pub text: Colour,
    pub weak: Colour,
}

impl Ink {
    pub const PRINT: Self =
        Self { paper: [255; 4], text: [31, 36, 43, 255], weak: [92, 101, 113, 255] };

    pub fn sign(&self, value: f64) -> Colour {
        self.pick(ColourMap::BlueOrange, if value >= 0.0 { [0.59, 0.81] } else { [0.41, 0.19] })
    }

    /// The colour of a group, unlike those of the signs.
    pub fn group(&self, index: usize) -> Colour {
        match index % 4 {
            0 => self.pick(ColourMap::PurpleGreen, [0.5, 0.62]),
            1 => self.pick(ColourMap::PurpleGreen, [0.34, 0.0]),
            2 => self.sign(1.0),
            _ => self.weak,
        }
    }

    /// An opaque colour, `strength` of the way from the paper to `colour`.
    pub fn tint(&self, colour: Colour, strength: f32) -> Colour {
        std::array::from_fn(|at| {
            let paper = f32::from(self.paper[at]);
            (paper + (f32::from(colour[at]) - paper) * strength).round() as u8
        })
    }

    /// A map's colour at one place for light paper, and at another for dark.
    fn pick(&self, map: ColourMap, places: [f32; 2]) -> Colour {
        let fraction = places[usize::from(self.paper[1] < 128)];
        with_opacity(Scale::centred(map, 1.0).colour(fraction), 1.0)
    }
}

pub fn with_opacity([red, green, blue, _]: Colour, opacity: f32) -> Colour {
    [red, green, blue, (opacity * 255.0) as u8]
}
