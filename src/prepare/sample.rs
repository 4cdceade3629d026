//! Samples of a tall table, in which small classes stay whole and the large ones share the rest equally.

use super::view::View;
use anyhow::Result;
use std::ops::Range;

/// However many classes there are, each keeps enough rows for one in each fold.
const LEAST_PER_CLASS: usize = 5;

impl View<'_> {
    /// At most about `most` rows, each weighted by how many it stands for.
    pub fn sample(&self, most: usize) -> Result<Self> {
        if self.n_rows() <= most { Ok(self.clone()) } else { Ok(self.sample_with_rows(most)?.1) }
    }

    /// Also gives the rows that the sample took.
    pub fn sample_with_rows(&self, most: usize) -> Result<(Vec<u32>, Self)> {
        if self.n_rows() <= most {
            return Ok(((0..self.n_rows() as u32).collect(), self.clone()));
        }
        let (keys, quota) = (self.keys()?, self.quota(most));
        let (mut rows, mut weights) = (Vec::with_capacity(most), Vec::with_capacity(most));
        for class in self.target.sampled_apart() {
            let mut lowest = keys[class.clone()].to_vec();
            let edge = if class.len() > quota { *lowest.select_nth_unstable(quota).1 } else { u32::MAX };
            let stands_for = class.len() as f64 / class.len().min(quota) as f64;
            for row in class.clone().filter(|&row| keys[row] < edge) {
                rows.push(row as u32);
                weights.push(self.rows.weight(row) * stands_for);
            }
        }
        let mut sample = self.take(&rows);
        sample.rows.weights = Some(weights.into());
        Ok((rows, sample))
    }

    /// Like [`Self::sample`], but evenly spaced, for figures that are only shown and must cost next to nothing.
    pub fn thinned(&self, most: usize) -> Vec<u32> {
        let quota = self.quota(most);
        let spaced = |class: &Range<usize>| {
            let (start, length, n) = (class.start, class.len(), class.len().min(quota));
            (0..n).map(move |index| (start + (2 * index + 1) * length / (2 * n)) as u32)
        };
        self.target.sampled_apart().iter().flat_map(spaced).collect()
    }

    /// The most rows that a class may bring to a sample.
    fn quota(&self, most: usize) -> usize {
        let mut sizes: Vec<usize> = self.target.sampled_apart().iter().map(Range::len).collect();
        sizes.sort_unstable();
        let mut left = most;
        for (index, &size) in sizes.iter().enumerate() {
            let even = left / (sizes.len() - index);
            if size > even {
                return even.max(LEAST_PER_CLASS);
            }
            left -= size;
        }
        usize::MAX
    }
}
