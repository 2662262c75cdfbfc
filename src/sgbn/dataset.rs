//! Prepared subjects: what every method learns from.

use nalgebra::DMatrix;

use super::Moments;

#[derive(Clone, Debug)]
pub struct Dataset {
    /// Subjects by regions, complete and standardised over all groups together.
    pub values: DMatrix<f64>,
    pub groups: Vec<usize>,
    pub group_count: usize,
    /// Rows with equal numbers stay together in every resample.
    pub families: Vec<usize>,
    /// Each region's column in the user's table.
    pub columns: Vec<usize>,
}

impl Dataset {
    pub fn subject_count(&self) -> usize {
        self.values.nrows()
    }

    pub fn region_count(&self) -> usize {
        self.values.ncols()
    }

    pub fn rows_of(&self, group: usize) -> Vec<usize> {
        (0..self.subject_count()).filter(|&row| self.groups[row] == group).collect()
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            values: self.values.select_rows(rows),
            groups: pick(&self.groups, rows),
            group_count: self.group_count,
            families: pick(&self.families, rows),
            columns: self.columns.clone(),
        }
    }

    pub fn values_of(&self, group: usize) -> DMatrix<f64> {
        self.values.select_rows(&self.rows_of(group))
    }

    /// One for each group.
    pub fn moments(&self) -> Vec<Moments> {
        (0..self.group_count).map(|group| Moments::of(self.values_of(group))).collect()
    }
}

pub(super) fn pick<T: Copy>(values: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| values[index]).collect()
}
