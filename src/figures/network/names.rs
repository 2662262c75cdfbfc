//! Taking a column's name apart into a side, a region and a measure.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Deserialize)]
pub enum Side {
    #[serde(rename = "L")]
    Left,
    /// On the midline, on both sides, or not stated.
    #[serde(rename = "M")]
    Neither,
    #[serde(rename = "R")]
    Right,
}

impl Side {
    pub fn letter(self) -> &'static str {
        match self {
            Self::Left => "L",
            Self::Neither => "",
            Self::Right => "R",
        }
    }

    pub fn of_word(word: &str) -> Option<Self> {
        SIDES.iter().find(|(name, _)| word.eq_ignore_ascii_case(name)).map(|&(_, side)| side)
    }
}

const SIDES: [(&str, Side); 6] = [
    ("left", Side::Left),
    ("right", Side::Right),
    ("lh", Side::Left),
    ("rh", Side::Right),
    ("l", Side::Left),
    ("r", Side::Right),
];

const MEASURES: &str = "thickness thickavg thickstd thick surfavg surfarea surf area volume vol \
    grayvol gray grey gm gmv meancurv gauscurv curv mean avg std suvr suv mm mm2 mm3";
const FILLERS: &str = "ctx cortex gyrus proper and aparc aseg a2009s 7networks 17networks";

/// ENIGMA's abbreviations and other spellings, with the key of the bundled name.
const SPELLINGS: [(&str, &str); 18] = [
    ("latvent", "lateralventricle"),
    ("thal", "thalamus"),
    ("caud", "caudate"),
    ("put", "putamen"),
    ("pal", "pallidum"),
    ("hippo", "hippocampus"),
    ("amyg", "amygdala"),
    ("accumb", "accumbens"),
    ("nucleusaccumbens", "accumbens"),
    ("globuspallidus", "pallidum"),
    ("ventraldiencephalon", "ventraldc"),
    ("inferiorlateralventricle", "inflatvent"),
    ("thirdventricle", "3rdventricle"),
    ("fourthventricle", "4thventricle"),
    ("x3rdventricle", "3rdventricle"),
    ("x4thventricle", "4thventricle"),
    ("orbitalfrontal", "orbitofrontal"),
    ("banksofsuperiortemporalsulcus", "bankssts"),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub side: Side,
    /// The region's words in lower case, without separators.
    pub key: String,
    /// Such as "thickness"; often empty.
    pub measure: String,
}

impl Name {
    /// Reads the words of a name. One that states both sides has no side and matches no region.
    pub fn parse(name: &str) -> Self {
        let among = |list: &str, word: &str| list.split_whitespace().any(|listed| listed == word);
        let (mut sides, mut key, mut measure) = (Vec::new(), String::new(), String::new());
        for word in words(name) {
            match Side::of_word(&word) {
                Some(side) => sides.push(side),
                None if among(MEASURES, &word) => measure += &word,
                None if among(FILLERS, &word) => {}
                // The digits of "Vis_1_2" must not run together.
                None if word.starts_with(|letter: char| letter.is_ascii_digit())
                    && key.ends_with(|letter: char| letter.is_ascii_digit()) =>
                {
                    key = format!("{key}_{word}");
                }
                None => key += &word,
            }
        }
        sides.dedup();
        match sides[..] {
            [] => Self { side: Side::Neither, key: respelt(&key), measure },
            [side] => Self { side, key: respelt(&key), measure },
            _ => Self { side: Side::Neither, key: name.to_owned(), measure },
        }
    }

    /// The name as it stands, then with a side taken from its first letters, as in "Lthal".
    /// Only a known region confirms the second reading: "lingual" is not a left "ingual".
    pub fn readings(&self) -> impl Iterator<Item = (Side, String)> {
        let joined = SIDES
            .iter()
            .filter(|_| self.side == Side::Neither)
            .filter_map(|&(word, side)| Some((side, respelt(self.key.strip_prefix(word)?))));
        std::iter::once((self.side, self.key.clone())).chain(joined)
    }
}

fn respelt(key: &str) -> String {
    SPELLINGS.iter().find(|(other, _)| *other == key).map_or(key, |(_, usual)| usual).to_owned()
}

/// Splits at punctuation and where a capital follows a small letter.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_small = false;
    for letter in name.chars() {
        if after_small && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
        after_small = letter.is_lowercase();
    }
    spaced.to_lowercase().split_whitespace().map(str::to_owned).collect()
}
