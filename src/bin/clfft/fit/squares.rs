//! Nonlinear least squares for a few dozen unknowns, by the method of Levenberg and Marquardt.
//!
//! Each step solves the linear problem at the present point, with a damping that shortens the step.
//! The damping falls after a step that lowers the sum of squares, and rises until one does.

use rayon::prelude::*;

const MOST_STEPS: usize = 200;
/// A step that lowers the sum of squares by less than this share is the last.
const LEAST_GAIN: f64 = 1e-7;
const MOST_DAMPING: f64 = 1e12;
/// For derivatives by differences.
const NUDGE: f64 = 1e-6;

type Matrix = Vec<Vec<f64>>;

pub struct Solution {
    pub point: Vec<f64>,
    /// Of each unknown, if each residual has a standard error of 1.
    pub standard_errors: Vec<f64>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// By Gauss-Jordan elimination, which needs no pivoting since `matrix` is positive definite.
fn inverse(mut matrix: Matrix) -> Matrix {
    for pivot in 0..matrix.len() {
        let divisor = std::mem::replace(&mut matrix[pivot][pivot], 1.0);
        matrix[pivot].iter_mut().for_each(|entry| *entry /= divisor);
        let leading = matrix[pivot].clone();
        for (_, row) in matrix.iter_mut().enumerate().filter(|(index, _)| *index != pivot) {
            let factor = std::mem::take(&mut row[pivot]);
            row.iter_mut().zip(&leading).for_each(|(entry, above)| *entry -= factor * above);
        }
    }
    matrix
}

/// The minimum near `point`. The residuals must depend on every unknown independently.
pub fn minimise(mut point: Vec<f64>, residuals: impl Fn(&[f64]) -> Vec<f64> + Sync) -> Solution {
    let (mut damping, mut curvature) = (1.0, Matrix::new());
    for _ in 0..MOST_STEPS {
        let here = residuals(&point);
        let derivative = |unknown: usize| -> Vec<f64> {
            let mut nudged = point.clone();
            nudged[unknown] += NUDGE;
            residuals(&nudged)
                .iter()
                .zip(&here)
                .map(|(there, here)| (there - here) / NUDGE)
                .collect()
        };
        // No sum is shared between threads, so their number does not change the result.
        let columns: Matrix = (0..point.len()).into_par_iter().map(derivative).collect();
        curvature =
            columns.par_iter().map(|a| columns.iter().map(|b| dot(a, b)).collect()).collect();
        let gradient: Vec<f64> = columns.iter().map(|column| dot(column, &here)).collect();
        let (before, mut gain) = (dot(&here, &here), 0.0);
        while damping < MOST_DAMPING {
            let mut damped = curvature.clone();
            damped.iter_mut().enumerate().for_each(|(index, row)| row[index] += damping);
            let steps = inverse(damped).into_iter().map(|row| dot(&row, &gradient));
            let next: Vec<f64> = point.iter().zip(steps).map(|(from, step)| from - step).collect();
            let after: f64 = residuals(&next).iter().map(|residual| residual * residual).sum();
            if after < before {
                (point, gain, damping) = (next, 1.0 - after / before, damping / 3.0);
                break;
            }
            damping *= 4.0;
        }
        if gain < LEAST_GAIN {
            break;
        }
    }
    let variances = inverse(curvature).into_iter().enumerate().map(|(index, row)| row[index]);
    Solution { point, standard_errors: variances.map(f64::sqrt).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_rosenbrocks_valley() {
        let found = minimise(vec![-1.2, 1.0], |p| vec![10.0 * (p[1] - p[0] * p[0]), 1.0 - p[0]]);
        // The inverse of [[401, -200], [-200, 100]] has 1 and 4.01 on its diagonal.
        let expected = [1.0, 1.0, 1.0, 4.01_f64.sqrt()];
        for (found, expected) in found.point.iter().chain(&found.standard_errors).zip(expected) {
            assert!((found - expected).abs() < 1e-4, "{found} for {expected}");
        }
    }
}
