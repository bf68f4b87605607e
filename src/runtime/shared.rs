//! A bounded cache in which each value is made once, however many threads ask at the same time.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasherDefault, DefaultHasher, Hash};
use std::sync::{Arc, Mutex, Weak};

use super::lock;
use crate::error::Result;

/// Locked while its value is being made.
type Slot<V> = Arc<Mutex<Weak<V>>>;

/// A value can be found for as long as anyone uses it. The cache itself holds on only to the
/// most recent ones, up to a total weight.
pub(super) struct Shared<K, V> {
    budget: u64,
    state: Mutex<State<K, V>>,
}

struct State<K, V> {
    slots: HashMap<K, Slot<V>, BuildHasherDefault<DefaultHasher>>,
    recent: VecDeque<(Arc<V>, u64)>,
}

impl<K, V> State<K, V> {
    const fn new() -> Self {
        Self { slots: HashMap::with_hasher(BuildHasherDefault::new()), recent: VecDeque::new() }
    }
}

impl<K: Clone + Eq + Hash, V> Shared<K, V> {
    pub const fn new(budget: u64) -> Self {
        Self { budget, state: Mutex::new(State::new()) }
    }

    /// The value, if it can be had without waiting.
    pub fn peek(&self, key: &K) -> Option<Arc<V>> {
        lock(&self.state).slots.get(key)?.try_lock().ok()?.upgrade()
    }

    /// A failure is not remembered: the next caller tries again.
    pub fn get(&self, key: &K, weight: u64, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let slot = self.slot(key);
        let mut held = lock(&slot);
        let value = held.upgrade().map_or_else(|| make().map(Arc::new), Ok)?;
        *held = Arc::downgrade(&value);
        drop(held);
        // Releasing can be slow, so it happens here, outside the lock.
        drop(self.keep(&value, weight));
        Ok(value)
    }

    pub fn clear(&self) {
        let _released_outside_the_lock = std::mem::replace(&mut *lock(&self.state), State::new());
    }

    fn slot(&self, key: &K) -> Slot<V> {
        let slots = &mut lock(&self.state).slots;
        if let Some(slot) = slots.get(key) {
            return slot.clone();
        }
        // A slot that nobody else holds cannot be locked, so this does not wait.
        slots.retain(|_, slot| Arc::strong_count(slot) > 1 || lock(slot).strong_count() > 0);
        slots.entry(key.clone()).or_default().clone()
    }

    /// Makes `value` the most recent, and returns what that pushes out.
    fn keep(&self, value: &Arc<V>, weight: u64) -> Vec<(Arc<V>, u64)> {
        if weight > self.budget {
            return Vec::new();
        }
        let recent = &mut lock(&self.state).recent;
        recent.retain(|(other, _)| !Arc::ptr_eq(other, value));
        recent.push_front((value.clone(), weight));
        let mut total = 0;
        let fitting = recent.iter().take_while(|(_, weight)| {
            total += weight;
            total <= self.budget
        });
        let kept = fitting.count();
        recent.drain(kept..).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

    use super::*;
    use crate::error::{Error, ErrorKind};

    #[test]
    fn keeps_the_recent_and_finds_the_used() {
        let cache = Shared::new(10);
        let used = cache.get(&0, 11, || Ok(0)).unwrap();
        for key in 1..1000 {
            cache.get(&key, 2, || Ok(key)).unwrap();
            cache.get(&1, 2, || Ok(key)).unwrap();
        }
        let found: Vec<_> = (0..1000).filter_map(|key| cache.peek(&key).map(|v| *v)).collect();
        assert_eq!(found, [0, 1, 996, 997, 998, 999]);
        assert!(lock(&cache.state).slots.len() <= 7);
        drop(used);
        assert_eq!(cache.peek(&0), None);
    }

    #[test]
    fn one_thread_makes_a_value_while_other_keys_stay_open() {
        let (cache, made, started) = (Shared::new(10), AtomicU32::new(0), Barrier::new(8));
        let make = || {
            made.fetch_add(1, Relaxed);
            cache.get(&"other", 1, || Ok(6)).map(|other| *other + 1)
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    started.wait();
                    assert_eq!(*cache.get(&"key", 1, make).unwrap(), 7);
                });
            }
        });
        assert_eq!(made.into_inner(), 1);
    }

    #[test]
    fn a_failure_is_forgotten() {
        let cache = Shared::new(10);
        assert!(cache.get(&1, 1, || Err(Error::new(ErrorKind::Bug, "first try"))).is_err());
        assert_eq!(*cache.get(&1, 1, || Ok(5)).unwrap(), 5);
    }
}
