//! How many of the lines that a workload touches a cache should not hold.
//!
//! Simulating a last-level cache takes millions of operations just to fill it. This model needs
//! only a sample. It infers how popular the lines of each array are from how often they recur, and
//! then applies Che's approximation: a cache keeps a line for a certain time after its last use,
//! and that time is the one at which the lines kept just fill it.

use std::collections::BTreeMap;
use std::iter::successors;

use itertools::Itertools;

use crate::terms::Array;

/// A line seen this often has told its own rate of use.
const OFTEN: usize = 24;

/// The ratio between neighbouring rates that rarer lines may be given.
const RATE_STEP: f64 = 1.25;

const FITTING_PASSES: usize = 400;

/// A cache, in the terms of the model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Geometry {
    /// The lines that it holds.
    pub lines: f64,
    /// With one way a line's stay is a matter of chance, and with many it is as long as any other's.
    pub ways: f64,
}

/// How the lines of one array are used.
#[derive(Clone, Debug, PartialEq)]
pub struct Popularity {
    /// All the lines of the array, used or not.
    lines: f64,
    classes: Vec<Class>,
}

/// Lines that are used equally often.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Class {
    /// Touches of one line, an operation.
    rate: f64,
    /// Touches of all these lines, an operation.
    touches: f64,
}

impl Popularity {
    /// From `touched`, the numbers of the lines that `operations` touched in an array of `lines`.
    pub fn infer(mut touched: Vec<usize>, operations: usize, lines: usize) -> Self {
        touched.sort_unstable();
        let mut touches_by_count = BTreeMap::<usize, f64>::new();
        for (count, _) in touched.iter().dedup_with_count() {
            *touches_by_count.entry(count).or_default() += count as f64;
        }
        let often = touches_by_count.split_off(&OFTEN);
        let even = touches_by_count.values().sum::<f64>() / lines as f64;
        let known = often.into_iter().map(|(count, touches)| (count as f64, touches));
        let classes = known.chain(fit_rare(&touches_by_count, even)).map(|(count, touches)| {
            Class { rate: count / operations as f64, touches: touches / operations as f64 }
        });
        Self { lines: lines as f64, classes: classes.collect() }
    }

    /// Lines touched an operation.
    pub fn touches(&self) -> f64 {
        self.classes.iter().map(|class| class.touches).sum()
    }

    /// The lines held, if a line stays for `stay` operations on average.
    fn held(&self, stay: f64, ways: f64) -> f64 {
        let held = |class: &Class| class.touches / class.rate * (1.0 - class.gone(stay, ways));
        self.classes.iter().map(held).sum::<f64>().min(self.lines)
    }
}

impl Class {
    /// The chance that a line is not cached. It leaves when `ways` others have come to its set, so
    /// its stay has a gamma distribution.
    fn gone(&self, stay: f64, ways: f64) -> f64 {
        (1.0 + self.rate * stay / ways).powf(-ways)
    }
}

/// Shares out the touches of rarely seen lines among expected counts, by maximum likelihood. Given
/// one touch, the other touches of its line are Poisson, so this fits a mixture of Poissons. `even`
/// is the count that all lines would have if they were alike.
fn fit_rare(touches_by_count: &BTreeMap<usize, f64>, even: f64) -> Vec<(f64, f64)> {
    if touches_by_count.is_empty() {
        return Vec::new();
    }
    let means = successors(Some(even / RATE_STEP.powi(6)), |mean| Some(mean * RATE_STEP))
        .take_while(|&mean| mean < 2.0 * OFTEN as f64)
        .collect_vec();
    // A factor that is the same for all means cancels, so the factorial is left out.
    let likelihoods = |count: usize| {
        means.iter().map(|mean| mean.powi(count as i32 - 1) * (-mean).exp()).collect_vec()
    };
    let seen = touches_by_count.iter().map(|(&count, &touches)| (likelihoods(count), touches));
    let seen = seen.collect_vec();
    // Where the sample cannot tell, lines are taken to be nearly alike.
    let mut weights = means.iter().map(|mean| (mean / even).min(even / mean).powi(3)).collect_vec();
    for _ in 0..FITTING_PASSES {
        let mut next = vec![0.0; means.len()];
        for (likelihoods, touches) in &seen {
            let joint = || likelihoods.iter().zip(&weights).map(|(chance, weight)| chance * weight);
            let scale = touches / joint().sum::<f64>();
            next.iter_mut().zip(joint()).for_each(|(next, joint)| *next += joint * scale);
        }
        // Weights that died out would become subnormal, and slow.
        weights = next.into_iter().map(|weight| weight.max(1e-30)).collect();
    }
    means.into_iter().zip(weights).collect()
}

/// The misses an operation of each array, when they all share `cache`.
pub fn misses(arrays: &BTreeMap<Array, Popularity>, cache: Geometry) -> BTreeMap<Array, f64> {
    let held = |stay| arrays.values().map(|array| array.held(stay, cache.ways)).sum::<f64>();
    let stay = if held(f64::INFINITY) <= cache.lines {
        f64::INFINITY
    } else {
        let (mut short, mut long) = (1e-3_f64, 1e15);
        for _ in 0..40 {
            let middle = (short * long).sqrt();
            *(if held(middle) < cache.lines { &mut short } else { &mut long }) = middle;
        }
        long
    };
    let missed = |class: &Class| class.touches * class.gone(stay, cache.ways);
    let of_array = |used: &Popularity| used.classes.iter().map(missed).fold(0.0, |a, b| a + b);
    arrays.iter().map(|(&array, used)| (array, of_array(used))).collect()
}
