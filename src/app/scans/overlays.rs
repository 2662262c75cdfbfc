//! Which layers lie over the scan. The choice holds from case to case.

use std::path::PathBuf;

use eframe::egui::{ComboBox, Key, RichText, Slider, SliderClamping, Ui};

use super::cases::Case;
use super::reading::{Reading, Verdict};
use crate::app::viewer::presses;
use crate::app::{theme, widgets};
use crate::figures::slices::{ColourMap, Contour, Layer, Picture, Plane, Scale};

/// One map shows at a time, since blended colours would match no colour bar.
#[derive(Clone, Copy, PartialEq)]
enum Map {
    None,
    Alpha,
    Evidence,
    Channel,
    Tiles,
}

pub struct Overlays {
    /// The user's threshold, where it differs from the model's.
    pub threshold: Option<f32>,
    /// The case whose result the user wants to see although the model has not assessed it.
    pub insisted_on: Option<PathBuf>,
    shown: bool,
    outline: bool,
    reference: bool,
    map: Map,
    channel: usize,
    opacity: f32,
}

impl Default for Overlays {
    fn default() -> Self {
        Self {
            threshold: None,
            insisted_on: None,
            shown: true,
            outline: true,
            reference: true,
            map: Map::Alpha,
            channel: 0,
            opacity: 0.6,
        }
    }
}

impl Overlays {
    /// The case's reading, if it is to be shown.
    pub fn reading<'a>(&self, case: &'a Case) -> Option<&'a Reading> {
        let insisted = self.insisted_on.as_ref() == Some(&case.path);
        case.reading().filter(|reading| insisted || reading.verdict() != Verdict::NotAssessed)
    }

    pub fn threshold(&self, reading: &Reading) -> f32 {
        self.threshold.unwrap_or(reading.explanation.threshold)
    }

    pub fn picture(&self, scan: Layer, case: &Case) -> Picture {
        let mut picture = Picture { layers: vec![scan], contours: Vec::new() };
        if !self.shown {
            return picture;
        }
        if let Some(reference) = case.reference().filter(|_| self.reference) {
            picture.contours.push(Contour::reference(&reference.mask));
        }
        let Some(reading) = self.reading(case) else { return picture };
        picture.layers.extend(self.map_layer(reading));
        if self.outline && reading.explanation.is_positive() {
            picture.contours.push(Contour::lesion(&reading.alpha, self.threshold(reading)));
        }
        picture
    }

    /// Each channel over the scan, if they are to be tiled.
    pub fn tiles(&self, picture: &Picture, case: &Case) -> Option<Vec<(String, Picture)>> {
        let reading = self.reading(case).filter(|_| self.map == Map::Tiles && self.shown)?;
        let tile = |channel| {
            let layer = self.channel_layer(reading, channel)?;
            let (title, layers) = (layer.name.clone(), vec![picture.layers[0].clone(), layer]);
            Some((title, Picture { layers, contours: picture.contours.clone() }))
        };
        (0..reading.features.len()).map(tile).collect()
    }

    pub fn show_channel(&mut self, channel: usize) {
        (self.channel, self.map, self.shown) = (channel, Map::Channel, true);
    }

    pub fn follow_keys(&mut self, ui: &Ui, case: &Case) {
        self.shown ^= presses(ui, Key::S) % 2 == 1;
        let steps = presses(ui, Key::D) - presses(ui, Key::A);
        self.opacity = (self.opacity + 0.1 * steps as f32).clamp(0.0, 1.0);
        let channels = self.reading(case).map_or(0, |reading| reading.features.len());
        self.channel = if channels > 0 { self.channel.min(channels - 1) } else { self.channel };
        let steps = presses(ui, Key::CloseBracket) - presses(ui, Key::OpenBracket);
        if channels > 0 && steps != 0 {
            let steps = if self.map == Map::Channel { steps } else { 0 };
            self.show_channel((self.channel as i32 + steps).rem_euclid(channels as i32) as usize);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, case: &Case, tiled_plane: &mut Plane) {
        if self.reading(case).is_none() && case.reference().is_none() {
            return;
        }
        ui.add_space(6.0);
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.checkbox(&mut self.shown, RichText::new("Overlays").font(theme::strong(13.0)))
            .on_hover_text("Switch them all off to see the scan alone (S).");
        ui.add_enabled_ui(self.shown, |ui| {
            ui.indent("layers", |ui| {
                if self.reading(case).is_some() {
                    ui.checkbox(&mut self.outline, "Outline")
                        .on_hover_text("Where α exceeds the threshold.");
                }
                if case.reference().is_some() {
                    ui.checkbox(&mut self.reference, "Reference mask");
                }
                if let Some(reading) = self.reading(case) {
                    ui.add_space(6.0);
                    self.map_choice(ui, reading.features.len(), tiled_plane);
                    self.opacity_slider(ui);
                }
            });
        });
    }

    fn map_choice(&mut self, ui: &mut Ui, channels: usize, tiled_plane: &mut Plane) {
        ui.radio_value(&mut self.map, Map::Alpha, "α map").on_hover_text(
            "How far the model's features must be lowered at each place for it to find nothing.",
        );
        ui.radio_value(&mut self.map, Map::Evidence, "Evidence").on_hover_text(
            "Each voxel's share of the decision: orange speaks for a lesion, blue against one.",
        );
        ui.horizontal(|ui| {
            ui.radio_value(&mut self.map, Map::Channel, "Feature channel").on_hover_text(
                "What the model's encoder sees. Green, above zero, counts towards a lesion. \
                 [ and ] step through the channels.",
            );
            let mut channel = self.channel;
            let choice = ComboBox::from_id_salt("channel").width(48.0);
            let choice =
                choice.show_index(ui, &mut channel, channels, |index| (index + 1).to_string());
            if choice.accessible_name("Channel number").changed() {
                self.show_channel(channel);
            }
        });
        ui.radio_value(&mut self.map, Map::Tiles, "All channels, tiled")
            .on_hover_text("Double-click a tile to open it.");
        if self.map == Map::Tiles {
            widgets::segmented(ui, tiled_plane, Plane::ALL.map(|plane| (plane, plane.name())));
        }
        ui.radio_value(&mut self.map, Map::None, "No map");
    }

    fn opacity_slider(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.label("Opacity").on_hover_text("A and D make the maps less and more opaque.");
            ui.spacing_mut().slider_width = ui.available_width() - 46.0;
            let slider = Slider::new(&mut self.opacity, 0.0..=1.0).clamping(SliderClamping::Edits);
            ui.add(slider.show_value(false)).accessible_name("Opacity of the maps");
            widgets::hint(ui, format!("{:.0}%", self.opacity * 100.0));
        });
    }

    fn map_layer(&self, reading: &Reading) -> Option<Layer> {
        let alpha = |name: &str, map| {
            Layer::new(
                name,
                &reading.alpha,
                Scale { map, low: 0.0, high: reading.alpha_limit },
                self.opacity,
            )
        };
        match self.map {
            Map::None => None,
            Map::Alpha if reading.explanation.is_positive() => {
                Some(alpha("α", ColourMap::Heat { solid_from: self.threshold(reading) }))
            }
            Map::Alpha => Some(alpha("α, sub-threshold", ColourMap::Slate)),
            Map::Evidence => {
                let scale = Scale::centred(ColourMap::BlueOrange, reading.evidence_limit);
                Some(Layer::new("Evidence", &reading.evidence, scale, self.opacity))
            }
            Map::Channel | Map::Tiles => self.channel_layer(reading, self.channel),
        }
    }

    fn channel_layer(&self, reading: &Reading, channel: usize) -> Option<Layer> {
        let scale = Scale::centred(ColourMap::PurpleGreen, reading.feature_limit);
        let (name, volume) = (format!("Channel {}", channel + 1), reading.features.get(channel)?);
        Some(Layer { tissue_only: true, ..Layer::new(name, volume, scale, self.opacity) })
    }
}
