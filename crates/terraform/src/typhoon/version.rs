//! Which module, and which release of it, a call means.

use gkeel_diag::{Diagnostic, Span, rule};
use gkeel_workers::Release;

use super::TyphoonCall;
use crate::ReaderState;
use crate::inputs::{Module, ModuleVersion, Pin};

pub const FIRST_FOR_TERRAFORM_0_12: ModuleVersion = ModuleVersion(1, 15, 0);
/// After this, the `container-linux` module was renamed to `flatcar-linux`.
const LAST_CONTAINER_LINUX: ModuleVersion = ModuleVersion(1, 19, 3);

/// The module that a local `source` is a copy of. In 2018, Typhoon's cluster module called the
/// folder beside it by its bare name, which no later Terraform accepts.
pub fn local_copy(source: &str, has_argument: impl Fn(&str) -> bool) -> Option<Module> {
    if source == "workers" && ["cluster_name", "ssh_authorized_key"].into_iter().all(has_argument) {
        return Module::typhoon("google-cloud/container-linux/kubernetes/workers");
    }
    Module::typhoon(source).filter(|_| source.starts_with(['.', '/']))
}

pub fn copy_is_not_read(source: Option<Span>) -> Diagnostic {
    let message = "this is read as Typhoon's own module, so an edit of the copy has no effect";
    let warning = Diagnostic::warning(rule::MODULE_VERSION_UNKNOWN, message).at(source);
    warning.help("a Git source with a `ref` says which release is meant")
}

/// Whether `count` on this call is the number of machines, as it was before Terraform reserved it.
pub fn count_is_size<'a>(
    module: Module,
    pin: Pin<'_>,
    arguments: impl IntoIterator<Item = &'a str>,
) -> bool {
    let arguments: Vec<_> = arguments.into_iter().filter(|name| *name != "count").collect();
    let version = tag(pin).or_else(|| guess(module, &arguments)).max(module.versions().next());
    version.is_some_and(|version| module.input_names(version).any(|name| name == "count"))
}

pub fn of(call: &TyphoonCall<'_>, reading: &mut ReaderState<'_>) -> ModuleVersion {
    let arguments: Vec<_> =
        call.arguments.as_map().into_iter().flatten().map(|(name, _)| name.as_str()).collect();
    let version = guess(call.module, &arguments).filter(|_| tag(call.pin).is_none());
    let version = version.unwrap_or_else(|| call.module.resolve(call.pin, call.source, reading));
    if is_retired(call.module) { version.min(LAST_CONTAINER_LINUX) } else { version }
}

/// The kubelet that the release ran, if there still is an image of it.
pub fn kubelet(pin: Pin<'_>, version: ModuleVersion) -> Release {
    let own = release(tag(pin).unwrap_or(version));
    if own < Release::FIRST_KUBELET_IMAGE { Release::CURRENT } else { own }
}

pub fn release(version @ ModuleVersion(major, minor, patch): ModuleVersion) -> Release {
    if version == ModuleVersion::HEAD { Release::CURRENT } else { Release(major, minor, patch) }
}

fn tag(pin: Pin<'_>) -> Option<ModuleVersion> {
    match pin {
        Pin::Ref(tag) if tag.contains('.') => ModuleVersion::parse(tag),
        _ => None,
    }
}

fn is_retired(module: Module) -> bool {
    module.name == "container-linux"
}

/// The release to assume when a retired module is pinned to a commit or a branch: the oldest one
/// that knows the most of the call's arguments.
fn guess(module: Module, arguments: &[&str]) -> Option<ModuleVersion> {
    let known = |version: &ModuleVersion| {
        module.input_names(*version).filter(|it| arguments.contains(it)).count()
    };
    let versions = is_retired(module).then(|| module.versions())?;
    versions.min_by_key(|version| std::cmp::Reverse(known(version)))
}
