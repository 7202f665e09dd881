//! Work that is done on another core while this one talks to the cloud.

use std::sync::Arc;

use gkeel_cores::STACK_BYTES;
use gkeel_spec::Spec;

/// With fewer resources than this, there is too little work to hand to a thread.
const MANY_RESOURCES: usize = 64;

/// Starts `work` on a large `spec` at once. For a small one, or if no thread can be had, it is done
/// when its result is awaited.
pub(crate) fn start<T, W>(spec: &Spec, work: W) -> impl Future<Output = T> + use<T, W>
where
    T: Send + 'static,
    W: Fn() -> T + Send + Sync + 'static,
{
    start_if(is_large(spec), work)
}

pub(crate) fn is_large(spec: &Spec) -> bool {
    spec.is_sample || spec.resources.len() >= MANY_RESOURCES
}

pub(crate) fn start_if<T, W>(is_large: bool, work: W) -> impl Future<Output = T> + use<T, W>
where
    T: Send + 'static,
    W: Fn() -> T + Send + Sync + 'static,
{
    let (work, (result, awaited)) = (Arc::new(work), tokio::sync::oneshot::channel());
    if is_large {
        let (thread, work) = (std::thread::Builder::new().stack_size(STACK_BYTES), work.clone());
        drop(thread.spawn(move || drop(result.send(work()))));
    }
    async move { awaited.await.unwrap_or_else(|_| work()) }
}

/// Works on configurations with every core. Two are worth it.
pub(crate) fn map<I: Sync, T: Send>(items: &[I], work: impl Fn(&I) -> T + Send + Sync) -> Vec<T> {
    gkeel_cores::map(items, 2, work)
}
