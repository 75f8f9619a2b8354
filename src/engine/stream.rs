//! A random stream for each purpose, so that no draw disturbs another.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sha2::{Digest, Sha256};

/// What all the streams of one run derive from. The sweep point is left out on purpose: that pairs the runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Seed {
    pub(crate) seed: u64,
    pub(crate) replication: u64,
}

impl Seed {
    pub(crate) fn stream(self, name: &str, purpose: &str) -> Stream {
        let mut key = Sha256::new();
        for number in [self.seed, self.replication, name.len() as u64] {
            key.update(number.to_le_bytes());
        }
        key.update(name);
        key.update(purpose);
        Stream(ChaCha8Rng::from_seed(key.finalize().into()))
    }
}

/// A ChaCha stream that gives the same numbers on every platform.
#[derive(Clone, Debug)]
pub(crate) struct Stream(ChaCha8Rng);

impl Stream {
    /// The stream of one machine, job or tree: the same whatever was drawn from this one or from its siblings.
    pub(crate) fn child(&self, index: u64) -> Self {
        let mut child = ChaCha8Rng::from_seed(self.0.get_seed());
        child.set_stream(self.0.get_stream().wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(index).wrapping_add(1));
        Self(child)
    }

    #[inline]
    pub(crate) fn bits(&mut self) -> u32 {
        self.0.next_u32()
    }

    /// Uniform strictly between 0 and 1.
    #[inline]
    pub(crate) fn uniform(&mut self) -> f64 {
        ((self.0.next_u64() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    /// Uniform from 0 to `count - 1`.
    #[inline]
    pub(crate) fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.0.next_u64()) * count as u128) >> 64) as usize
    }

    /// Exponential with mean 1.
    #[inline]
    pub(crate) fn exponential(&mut self) -> f64 {
        rand_distr::Distribution::sample(&rand_distr::Exp1, &mut self.0)
    }

    /// Normal with mean 0 and variance 1.
    #[inline]
    pub(crate) fn normal(&mut self) -> f64 {
        rand_distr::Distribution::sample(&rand_distr::StandardNormal, &mut self.0)
    }

    pub(crate) fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

/// A random stream for a policy of your own. It depends on the seed and the replication alone, and disturbs no other.
#[derive(Clone, Debug)]
pub struct Random(Stream);

impl Random {
    pub(crate) fn new(stream: Stream) -> Self {
        Self(stream)
    }

    /// A number strictly between 0 and 1.
    pub fn uniform(&mut self) -> f64 {
        self.0.uniform()
    }

    /// A whole number from 0 to `count - 1`, or 0 if `count` is 0.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        self.0.below(count)
    }

    /// Puts `items` in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        self.0.shuffle(items);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_does_not_depend_on_what_was_drawn() {
        let mut stream = Seed { seed: 1, replication: 1 }.stream("pool", "speed");
        let before = stream.child(7).bits();
        stream.bits();
        assert_eq!(stream.child(7).bits(), before);
        assert_ne!(stream.child(8).bits(), before);
    }

    #[test]
    fn names_and_purposes_do_not_run_together() {
        let seed = Seed { seed: 1, replication: 1 };
        assert_ne!(seed.stream("ab", "c").bits(), seed.stream("a", "bc").bits());
    }
}
