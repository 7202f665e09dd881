//! Sharing independent work among the cores.

use std::sync::LazyLock;

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The stack of a thread that reads a configuration. Evaluation recurses as deep as the input
/// nests, up to the documented limits.
pub const STACK_BYTES: usize = 256 * 1024 * 1024;

/// None if the system gives no threads.
static POOL: LazyLock<Option<ThreadPool>> =
    LazyLock::new(|| ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().ok());

/// Works on the items with every core if there are at least `many`, and returns the results in their
/// order. Inside such work it takes one item after another, since the other cores are busy.
pub fn map<I: Sync, T: Send>(
    items: &[I],
    many: usize,
    work: impl Fn(&I) -> T + Send + Sync,
) -> Vec<T> {
    let is_shared = items.len() >= many && rayon::current_thread_index().is_none();
    match is_shared.then(|| POOL.as_ref()).flatten() {
        Some(pool) => pool.install(|| items.par_iter().map(work).collect()),
        None => items.iter().map(work).collect(),
    }
}

#[test]
fn results_keep_their_order_and_inner_work_stays_on_its_thread() {
    let items: Vec<_> = (0..500).collect();
    let doubled = map(&items, 2, |item| {
        let own = std::thread::current().id();
        assert_eq!(map(&[(); 9], 2, |()| std::thread::current().id()), [own; 9]);
        item * 2
    });
    assert_eq!(doubled, Vec::from_iter((0..1000).step_by(2)));
}
