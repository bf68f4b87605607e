//! A bounded cache in which each value is made once, however many threads ask at the same time.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::sync::{Arc, Mutex, Weak};

use crate::error::{Result, lock};

/// Locked while its value is being made.
type CacheSlot<V> = Arc<Mutex<Weak<V>>>;

/// A value can be found for as long as anyone uses it. The cache itself holds on only to the
/// most recent ones, up to a total weight.
pub(super) struct Cache<K, V> {
    budget: u64,
    contents: Mutex<Contents<K, V>>,
}

struct Contents<K, V> {
    slots: HashMap<K, CacheSlot<V>>,
    /// The most recent is first.
    recent: VecDeque<Kept<V>>,
}

struct Kept<V> {
    value: Arc<V>,
    weight: u64,
}

impl<K: Clone + Eq + Hash, V> Cache<K, V> {
    pub fn new(budget: u64) -> Self {
        let contents = Contents { slots: HashMap::new(), recent: VecDeque::new() };
        Self { budget, contents: Mutex::new(contents) }
    }

    /// The value, if it can be had without waiting.
    pub fn peek(&self, key: &K) -> Option<Arc<V>> {
        lock(&self.contents).slots.get(key)?.try_lock().ok()?.upgrade()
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

    /// Lets go of the values that nobody else uses. The others can still be found.
    pub fn release_idle(&self) {
        let recent = std::mem::take(&mut lock(&self.contents).recent);
        drop(recent);
        let slots = &mut lock(&self.contents).slots;
        slots.retain(|_, slot| Self::is_used(slot));
        slots.shrink_to_fit();
    }

    pub fn keeps_nothing(&self) -> bool {
        lock(&self.contents).recent.is_empty()
    }

    /// A slot that nobody else holds cannot be locked, so this does not wait.
    fn is_used(slot: &CacheSlot<V>) -> bool {
        Arc::strong_count(slot) > 1 || lock(slot).strong_count() > 0
    }

    fn slot(&self, key: &K) -> CacheSlot<V> {
        let slots = &mut lock(&self.contents).slots;
        if let Some(slot) = slots.get(key) {
            return slot.clone();
        }
        slots.retain(|_, slot| Self::is_used(slot));
        slots.entry(key.clone()).or_default().clone()
    }

    /// Makes `value` the most recent, and returns what that pushes out.
    fn keep(&self, value: &Arc<V>, weight: u64) -> Vec<Kept<V>> {
        if weight > self.budget {
            return Vec::new();
        }
        let recent = &mut lock(&self.contents).recent;
        recent.retain(|other| !Arc::ptr_eq(&other.value, value));
        recent.push_front(Kept { value: value.clone(), weight });
        let mut total = 0;
        let fitting = recent.iter().take_while(|kept| {
            total += kept.weight;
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
        let cache = Cache::new(10);
        let used = cache.get(&0, 11, || Ok(0)).unwrap();
        for key in 1..1000 {
            cache.get(&key, 2, || Ok(key)).unwrap();
            cache.get(&1, 2, || Ok(key)).unwrap();
        }
        let found: Vec<_> = (0..1000).filter_map(|key| cache.peek(&key).map(|v| *v)).collect();
        assert_eq!(found, [0, 1, 996, 997, 998, 999]);
        assert!(lock(&cache.contents).slots.len() <= 7);
        cache.release_idle();
        assert_eq!((cache.peek(&0).as_deref(), cache.peek(&1)), (Some(&0), None));
        drop(used);
        assert_eq!(cache.peek(&0), None);
    }

    #[test]
    fn one_thread_makes_a_value_while_other_keys_stay_open() {
        let (cache, made, started) = (Cache::new(10), AtomicU32::new(0), Barrier::new(8));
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
        let cache = Cache::new(10);
        assert!(cache.get(&1, 1, || Err(Error::new(ErrorKind::Bug, "first try"))).is_err());
        assert_eq!(*cache.get(&1, 1, || Ok(5)).unwrap(), 5);
    }
}
