//! Gaussian smoothing.

/// Smooths values on a grid of `shape`, with zeros beyond its edge. `sigma` is in voxels.
pub fn smooth(values: &[f32], shape: [usize; 3], sigma: f32) -> Vec<f32> {
    let reach = (2.5 * sigma).ceil() as usize;
    let bell: Vec<f32> =
        (0..=reach).map(|distance| (-0.5 * (distance as f32 / sigma).powi(2)).exp()).collect();
    let sum = 2.0 * bell.iter().sum::<f32>() - bell[0];
    (0..3).fold(values.to_vec(), |source, axis| {
        let stride: usize = shape[..axis].iter().product();
        let line = stride * shape[axis];
        let mut smoothed: Vec<f32> = source.iter().map(|value| value * bell[0] / sum).collect();
        for (smoothed, source) in smoothed.chunks_mut(line).zip(source.chunks(line)) {
            for (distance, weight) in bell.iter().enumerate().take(shape[axis]).skip(1) {
                let (shift, weight) = (distance * stride, weight / sum);
                smoothed
                    .iter_mut()
                    .zip(&source[shift..])
                    .for_each(|(out, value)| *out += weight * value);
                smoothed[shift..]
                    .iter_mut()
                    .zip(source)
                    .for_each(|(out, value)| *out += weight * value);
            }
        }
        smoothed
    })
}
