//! From values to colours. No map relies on telling red from green.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColourMap {
    Grey,
    /// Fades in from the scale's low end, and is solid from this value on.
    Heat {
        solid_from: f32,
    },
    /// Muted, for a map that must not be taken for a finding.
    Slate,
    /// Diverging, and clear in the middle.
    BlueOrange,
    /// Diverging, and clear in the middle.
    PurpleGreen,
}

/// A colour map stretched over a range of values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub map: ColourMap,
    pub low: f32,
    pub high: f32,
}

/// Odd, so that the middle of a diverging map has an entry of its own.
const LEVELS: usize = 255;

impl Scale {
    pub fn centred(map: ColourMap, limit: f32) -> Self {
        Self { map, low: -limit, high: limit }
    }

    /// Red, green, blue and opacity at a fraction of the way from `low` to `high`.
    pub fn colour(&self, fraction: f32) -> [u8; 4] {
        let along = f64::from(fraction);
        let (colour, opacity) = match self.map {
            ColourMap::Grey => ([(fraction * 255.0).round() as u8; 3], 1.0),
            ColourMap::Heat { solid_from } => {
                let solid = ((solid_from - self.low) / (self.high - self.low)).max(1e-3);
                let colour = colorous::INFERNO.eval_continuous(0.14 + 0.72 * along);
                (colour.as_array(), (fraction / solid).min(1.0).powi(3))
            }
            ColourMap::Slate => ([125, 160, 205], fraction),
            ColourMap::BlueOrange => diverging(fraction, BLUES, ORANGES),
            ColourMap::PurpleGreen => diverging(fraction, PURPLES, GREENS),
        };
        [colour[0], colour[1], colour[2], (opacity * 255.0).round() as u8]
    }

    /// Lays `values` over opaque `pixels`, leaving those under non-finite values as they are.
    pub fn blend(&self, values: &[f32], opacity: f32, pixels: &mut [[u8; 4]]) {
        let last = (LEVELS - 1) as f32;
        let table: [_; LEVELS] = std::array::from_fn(|level| {
            let [red, green, blue, solid] = self.colour(level as f32 / last).map(u16::from);
            let weight = (f32::from(solid) / 255.0 * opacity.clamp(0.0, 1.0) * 256.0) as u16;
            ([red, green, blue, 255].map(|channel| channel * weight), 256 - weight)
        });
        let levels_per_unit = last / (self.high - self.low);
        for (value, pixel) in values.iter().zip(pixels).filter(|(value, _)| value.is_finite()) {
            let level = ((value - self.low) * levels_per_unit + 0.5) as u8;
            let (added, kept) = table[usize::from(level).min(LEVELS - 1)];
            for (channel, added) in pixel.iter_mut().zip(added) {
                *channel = ((u16::from(*channel) * kept + added) >> 8) as u8;
            }
        }
    }
}

/// Each arm grows lighter towards its end, to stand out on a dark scan.
type Arm = [[f32; 3]; 2];
const BLUES: Arm = [[20.0, 80.0, 220.0], [110.0, 205.0, 255.0]];
const ORANGES: Arm = [[220.0, 75.0, 10.0], [255.0, 190.0, 70.0]];
const PURPLES: Arm = [[95.0, 45.0, 175.0], [165.0, 120.0, 240.0]];
const GREENS: Arm = [[30.0, 150.0, 60.0], [175.0, 240.0, 80.0]];

fn diverging(fraction: f32, negative: Arm, positive: Arm) -> ([u8; 3], f32) {
    let [inner, outer] = if fraction < 0.5 { negative } else { positive };
    let strength = (2.0 * fraction - 1.0).abs();
    let colour = std::array::from_fn(|at| (inner[at] + (outer[at] - inner[at]) * strength) as u8);
    (colour, (strength * 1.6).min(1.0))
}

/// Three significant digits, or a whole number if it has more.
pub fn short_number(value: f32) -> String {
    let text = match value.abs() {
        0.0 => "0".to_owned(),
        size if !size.is_finite() => value.to_string(),
        size if !(1e-3..1e6).contains(&size) => format!("{value:.1e}"),
        size => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
    };
    text.replace('-', "−")
}
