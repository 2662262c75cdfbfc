//! A network's layers, as data.

use std::array::from_fn;

use serde::{Deserialize, Serialize};

use crate::kernels::Window;

const MOST_LAYERS: usize = 2000;
const MOST_CHANNELS: usize = 8192;
const MOST_KERNEL: usize = 15;
/// How far a grid may be padded to suit the strides.
const MOST_PADDING: usize = 128;

/// No layer has a bias. In a classifier the weights are φ of the parameters and each activation is
/// concave on half of the channels, which makes it monotonic.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "layer", rename_all = "snake_case")]
pub enum Layer {
    Convolution {
        outputs: usize,
        window: Window,
    },
    TransposedConvolution {
        outputs: usize,
        window: Window,
    },
    InstanceNorm,
    Activation {
        leak: f32,
    },
    Sum,
    /// Adds a constant, which is then the value of empty space.
    Offset {
        value: f32,
    },
    MeanPool,
    /// A mean weighted by rank, in which the `half_rank` highest values hold half of the weight.
    RankPool {
        half_rank: f32,
    },
}

impl Layer {
    /// The shape of the layer's weights, if it has any.
    pub fn weight_shape(&self, inputs: usize) -> Option<[usize; 5]> {
        let shape = |Window { kernel: [d, h, w], .. }, rows, columns| [d, h, w, rows, columns];
        match *self {
            Self::Convolution { outputs, window } => Some(shape(window, inputs, outputs)),
            Self::TransposedConvolution { outputs, window } => Some(shape(window, outputs, inputs)),
            _ => None,
        }
    }

    fn is_pool(&self) -> bool {
        matches!(self, Self::MeanPool | Self::RankPool { .. })
    }

    fn is_well_formed(&self) -> bool {
        match *self {
            Self::Convolution { outputs, window }
            | Self::TransposedConvolution { outputs, window } => {
                let fits = |axis: usize| {
                    (window.padding[axis].saturating_add(1)..=MOST_KERNEL)
                        .contains(&window.kernel[axis])
                        && (1..=MOST_KERNEL).contains(&window.stride[axis])
                };
                (1..=MOST_CHANNELS).contains(&outputs) && (0..3).all(fits)
            }
            Self::Activation { leak } => (0.0..=1.0).contains(&leak),
            Self::Offset { value } => value.is_finite(),
            Self::RankPool { half_rank } => half_rank.is_normal() && half_rank > 0.0,
            Self::InstanceNorm | Self::Sum | Self::MeanPool => true,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Node {
    #[serde(flatten)]
    layer: Layer,
    /// Earlier results: 0 is the graph's input, and `n` the output of its `n`-th node.
    from: Vec<usize>,
}

/// Layers in an order in which they can run. The last one gives the result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Graph(Vec<Node>);

impl Graph {
    /// Appends layers, each fed by the one before, and returns the last result's number.
    pub fn then(&mut self, layers: impl IntoIterator<Item = Layer>) -> usize {
        for layer in layers {
            self.0.push(Node { layer, from: vec![self.0.len()] });
        }
        self.0.len()
    }

    /// Appends the sum of the last result and an earlier one.
    pub fn add(&mut self, earlier: usize) {
        self.0.push(Node { layer: Layer::Sum, from: vec![self.0.len(), earlier] });
    }

    /// Passes a value through the graph. Each result is moved into its last user, which frees
    /// tensors early and lets layers work in place.
    pub fn run<T: Clone>(&self, input: T, mut apply: impl FnMut(Layer, Vec<T>) -> T) -> T {
        let mut uses = vec![0usize; self.0.len()];
        self.0.iter().flat_map(|node| &node.from).for_each(|&source| uses[source] += 1);
        let mut results = vec![Some(input)];
        for node in &self.0 {
            let fetch = |&source: &usize| {
                uses[source] -= 1;
                if uses[source] == 0 { results[source].take() } else { results[source].clone() }
            };
            let inputs = node.from.iter().filter_map(fetch).collect();
            results.push(Some(apply(node.layer, inputs)));
        }
        results.pop().flatten().expect("nothing uses the last result")
    }

    /// The shapes of the weights, and the channels of the result: zero if a sum's inputs disagree.
    fn weight_shapes(&self, inputs: usize) -> (Vec<[usize; 5]>, usize) {
        let mut shapes = Vec::new();
        let channels = self.run(inputs, |layer, inputs| {
            shapes.extend(layer.weight_shape(inputs[0]));
            match layer {
                _ if inputs.iter().any(|&channels| channels == 0 || channels != inputs[0]) => 0,
                Layer::Convolution { outputs, .. }
                | Layer::TransposedConvolution { outputs, .. } => outputs,
                _ => inputs[0],
            }
        });
        (shapes, channels)
    }

    /// The result's extent: zero along an axis where the input is too small or a sum's inputs disagree.
    fn extent(&self, input: [usize; 3]) -> [usize; 3] {
        self.run(input, |layer, inputs| {
            let output = match layer {
                Layer::Convolution { window, .. } => window.output(inputs[0]),
                Layer::TransposedConvolution { window, .. } => window.transposed_output(inputs[0]),
                Layer::MeanPool | Layer::RankPool { .. } => [1; 3],
                _ => inputs[0],
            };
            from_fn(|axis| {
                let sound =
                    inputs.iter().all(|other| other[axis] > 0 && other[axis] == inputs[0][axis]);
                if sound && output[axis] <= usize::from(u16::MAX) { output[axis] } else { 0 }
            })
        })
    }

    fn is_well_formed(&self) -> bool {
        let is_sound = |(index, node): (usize, &Node)| {
            node.layer.is_well_formed()
                && node.from.len() == if node.layer == Layer::Sum { 2 } else { 1 }
                && node.from.iter().all(|&source| source <= index)
        };
        self.0.len() <= MOST_LAYERS && self.0.iter().enumerate().all(is_sound)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Architecture {
    pub inputs: usize,
    /// E, whose result has its input's grid.
    pub encoder: Graph,
    /// M, whose result is one logit.
    pub classifier: Graph,
}

impl Architecture {
    pub fn feature_channels(&self) -> usize {
        self.encoder.weight_shapes(self.inputs).1
    }

    /// The shapes of the encoder's weights, and of the classifier's.
    pub fn weight_shapes(&self) -> [Vec<[usize; 5]>; 2] {
        let (encoder, features) = self.encoder.weight_shapes(self.inputs);
        [encoder, self.classifier.weight_shapes(features).0]
    }

    /// The smallest grid of at least `shape`, first axis fastest, that the strides accept.
    pub fn fit(&self, shape: [usize; 3]) -> [usize; 3] {
        from_fn(|axis| self.fit_axis(axis, shape[axis]).unwrap_or(shape[axis]))
    }

    fn fit_axis(&self, grid_axis: usize, length: usize) -> Option<usize> {
        // Tensors list their slowest axis first.
        let axis = 2 - grid_axis;
        (length..length + MOST_PADDING).find(|&length| {
            self.encoder.extent([length; 3])[axis] == length
                && self.classifier.extent([length; 3])[axis] == 1
        })
    }

    /// Says what keeps this from being an encoder and a monotonic, calibrated classifier.
    pub fn check(&self) -> Result<(), &'static str> {
        let require = |holds: bool, fault| if holds { Ok(()) } else { Err(fault) };
        let layers = || self.classifier.0.iter().map(|node| node.layer);
        require(
            (1..=MOST_CHANNELS).contains(&self.inputs)
                && self.encoder.is_well_formed()
                && self.classifier.is_well_formed(),
            "a layer is malformed or beyond the size limits",
        )?;
        require(
            !layers().any(|layer| matches!(layer, Layer::InstanceNorm | Layer::Offset { .. })),
            "the classifier has a norm or an offset, so it would not be monotonic and calibrated",
        )?;
        require(
            layers().next_back().is_some_and(|layer| layer.is_pool())
                && self.classifier.weight_shapes(self.feature_channels()).1 == 1,
            "the layers' channels do not lead to one logit",
        )?;
        require(
            (0..3).all(|axis| (1..=512).all(|length| self.fit_axis(axis, length).is_some())),
            "the encoder does not keep the scan's grid",
        )
    }
}
