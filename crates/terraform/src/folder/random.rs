//! The `random` provider, without state.
//!
//! A value comes from a hash of its address. If it ends up in the name of a pool or an account, and
//! the live cluster has one whose name differs in at most that part, the folder is read again with
//! the live value. So it is with a NAT and its live router. Any other value is a guess, which [`super::guesses`] keeps from what is live.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};

use gkeel_gke::PoolView;
use gkeel_hcl::Value;
use gkeel_spec::{ClusterId, Id, Kind, Query, short_hash};
use serde_json::Value as Json;

use super::blocks::Managed;
use super::managed::referred_to;
use super::references::Block;
use crate::ReaderState;

/// A shorter value could turn up in a name by chance.
const SHORTEST_MATCHED: usize = 2;
const HASH_DIGITS: usize = 64;

/// What live resources show each reference to have been. `None` if they leave a choice.
pub type Matches = HashMap<String, Option<String>>;

pub struct Draws<'a> {
    matches: &'a Matches,
    /// Whether a value that would be a guess is unknown instead.
    blind: Cell<bool>,
    drawn: RefCell<Drawn>,
    guessed: RefCell<BTreeSet<String>>,
}

/// The texts that were made up.
#[derive(Default)]
pub struct Drawn {
    /// The first reference that was given each text.
    references: HashMap<String, String>,
    lengths: BTreeSet<usize>,
}

/// A name, cut around the last made-up text in it.
pub struct Split<'n> {
    pub before: &'n str,
    drawn: &'n str,
    after: &'n str,
    reference: &'n String,
}

impl<'a> Draws<'a> {
    pub fn new(matches: &'a Matches, blind: bool) -> Self {
        let (drawn, guessed) = Default::default();
        Self { matches, blind: blind.into(), drawn, guessed }
    }

    /// What was made up, and for which references. Nothing more is made up afterwards.
    pub fn finish(&self) -> (Drawn, BTreeSet<String>) {
        self.blind.set(true);
        (self.drawn.take(), self.guessed.take())
    }

    pub fn attribute(&self, block: &Block, name: &str) -> Option<Value> {
        let address = &block.instance.address;
        let hash = short_hash(&format!("{} {address}", block.eval.workspace()), HASH_DIGITS);
        let number = |name| block.written(name)?.as_i64();
        let size = |name| usize::try_from(number(name)?).ok().map(|size| size.min(1024));
        let digits = |count: usize| hash.chars().cycle().take(count);
        let seed = i64::from_str_radix(hash.get(..15)?, 16).ok()?;
        let mut prefix = block.written("prefix");
        let text: String = match (&*block.instance.declaration.kind, name) {
            ("random_string", "result" | "id") => {
                digits(size("length")?).map(alphabet(block)).collect()
            }
            ("random_id", "hex") => digits(2 * size("byte_length")?).collect(),
            ("random_id", "dec") => {
                (seed % 256_i64.pow(size("byte_length")?.min(7) as u32)).to_string()
            }
            ("random_id", "id" | "b64_url") => {
                prefix = prefix.filter(|_| name != "id");
                digits((4 * size("byte_length")?).div_ceil(3)).collect()
            }
            ("random_integer", "result" | "id") => {
                let choices = number("max")?.checked_sub(number("min")?)?.checked_add(1)?;
                number("min")?.checked_add(seed.checked_rem(choices)?)?.to_string()
            }
            ("random_uuid", "result" | "id") => [0..8, 8..12, 12..16, 16..20, 20..32]
                .map(|part| hash.get(part).unwrap_or_default())
                .join("-"),
            ("random_pet", "id") => {
                let separator = block.written("separator").unwrap_or_else(|| "-".into());
                prefix = prefix.map(|prefix| Value::concat(&[prefix, separator.clone()]));
                let letters: Vec<_> = digits(5 * size("length").unwrap_or(2)).map(letter).collect();
                letters
                    .chunks(5)
                    .map(String::from_iter)
                    .collect::<Vec<_>>()
                    .join(separator.as_str()?)
            }
            ("random_shuffle", "result") => {
                return self
                    .may_guess(&format!("{address}.{name}"))
                    .then(|| shuffled(block, &hash));
            }
            _ => return block.written(name),
        };
        let value = self.settled(format!("{address}.{name}"), text)?;
        Some(Value::concat(&[prefix.unwrap_or_else(|| "".into()), value.into()]))
    }

    fn settled(&self, reference: String, hashed: String) -> Option<String> {
        if let Some(matched) = self.matches.get(&reference) {
            return matched.clone();
        }
        if !self.may_guess(&reference) {
            return None;
        }
        let mut drawn = self.drawn.borrow_mut();
        if hashed.len() >= SHORTEST_MATCHED {
            drawn.lengths.insert(hashed.len());
            drawn.references.entry(hashed.clone()).or_insert(reference);
        }
        Some(hashed)
    }

    fn may_guess(&self, reference: &str) -> bool {
        self.guessed.borrow_mut().insert(reference.to_owned());
        !self.blind.get()
    }
}

fn shuffled(block: &Block, hash: &str) -> Value {
    let header = block.instance.declaration.header;
    let placed = |value: &Value| Value { span: Some(header), ..value.clone() };
    let input = block.get("input");
    if let Some(unknown) = input.first_unknown() {
        return placed(unknown);
    }
    let mut items: Vec<_> = input.children().map(placed).collect();
    items.sort_by_cached_key(|item| short_hash(&format!("{hash}{:?}", item.as_str()), 8));
    let count = block.written("result_count").and_then(|count| count.as_i64());
    items.truncate(count.and_then(|count| usize::try_from(count).ok()).unwrap_or(usize::MAX));
    Value::list(items)
}

fn letter(digit: char) -> char {
    digit.to_digit(10).and_then(|value| char::from_digit(value + 16, 36)).unwrap_or(digit)
}

/// Maps a hexadecimal digit to a character that a `random_string` may hold.
fn alphabet(block: &Block) -> impl Fn(char) -> char {
    let allows = |name| block.written(name).and_then(|flag| flag.as_bool()) != Some(false);
    let (lower, upper) = (allows("lower"), allows("upper"));
    let numeric = allows("numeric") && allows("number");
    move |digit| match if numeric { digit } else { letter(digit) } {
        c if lower => c,
        c if upper => c.to_ascii_uppercase(),
        c => c.to_digit(36).and_then(|value| char::from_digit(value % 10, 10)).unwrap_or(c),
    }
}

impl Drawn {
    pub fn is_empty(&self) -> bool {
        self.references.is_empty()
    }

    pub fn split<'n>(&'n self, name: &'n str) -> Option<Split<'n>> {
        let stem = name.split('@').next()?.len();
        (1..=stem)
            .rev()
            .flat_map(|end| self.lengths.iter().rev().map(move |length| (end, length)))
            .find_map(|(end, length)| {
                let start = end.checked_sub(*length)?;
                let (before, drawn, after) =
                    (name.get(..start)?, name.get(start..end)?, name.get(end..)?);
                Some(Split { before, drawn, after, reference: self.references.get(drawn)? })
            })
    }
}

impl Split<'_> {
    /// What `other` has in place of the made-up text, if another draw could have given that.
    pub fn counterpart<'o>(&self, other: &'o str) -> Option<&'o str> {
        let part = other.strip_prefix(self.before)?.strip_suffix(self.after)?;
        let (reference, as_long) = (self.reference, part.len() == self.drawn.len());
        let fits = if reference.contains("random_integer.") || reference.ends_with(".dec") {
            part.parse::<i128>().is_ok()
        } else if reference.ends_with(".hex") {
            as_long && part.bytes().all(|byte| byte.is_ascii_hexdigit())
        } else {
            as_long || reference.contains("random_pet.")
        };
        (fits && part.matches('-').count() == self.drawn.matches('-').count()).then_some(part)
    }

    /// Records what the made-up text really is, if the live names tell. `None` if they leave a choice.
    fn among(
        &self,
        live: &BTreeSet<&str>,
        declared: &BTreeSet<String>,
        mut record: impl FnMut(&Self, Option<&str>),
    ) {
        let is_live = live.iter().any(|name| self.counterpart(name) == Some(self.drawn));
        let others = live.iter().filter(|name| !declared.contains(**name));
        let parts: Vec<_> = others.filter_map(|name| self.counterpart(name)).collect();
        match (is_live, &parts[..]) {
            (true, []) => record(self, Some(self.drawn)),
            (false, [part]) => record(self, Some(part)),
            (false, [_, _, ..]) => record(self, None),
            // It is new, or it has a namesake that may be the one in Terraform's state.
            (false, []) | (true, _) => {}
        }
    }
}

/// Finds what the random parts of names really are.
pub fn matches(drawn: &Drawn, all: &[Managed], reading: &mut ReaderState<'_>) -> Matches {
    // For each cluster, the names of its pools and of the accounts that it uses.
    let mut names = HashMap::<ClusterId, BTreeSet<String>>::new();
    for Managed { resource, .. } in all {
        let Some(cluster) = resource.id().and_then(|id| id.cluster_id()) else { continue };
        let pool = resource.name.as_str().filter(|_| resource.kind == Kind::NodePool);
        let own = referred_to(resource).chain(pool.map(str::to_owned));
        names.entry(cluster).or_default().extend(own);
    }
    let mut matches = Matches::new();
    let mut record = |split: &Split<'_>, value: Option<&str>| {
        let known = matches.entry(split.reference.clone()).or_insert(value.map(str::to_owned));
        *known = known.take().filter(|known| Some(&**known) == value);
    };
    for (cluster, declared) in &names {
        let own = drawn.split(&cluster.name);
        let splits: Vec<_> = declared.iter().filter_map(|name| drawn.split(name)).collect();
        if own.is_none() && splits.is_empty() {
            continue;
        }
        let Some((live, pools)) = reading.existing_cluster(cluster) else { continue };
        let live = names_in(live, pools);
        // A cluster that has the made-up name was made with that very value.
        if let Some(own) = &own {
            record(own, Some(own.drawn));
        }
        for split in &splits {
            split.among(&live, declared, &mut record);
        }
    }
    for ((parent, kind), declared) in &entries_by_parent(all) {
        for split in declared.iter().filter_map(|name| drawn.split(name)) {
            let Some(live) = reading.ask(Query::Resource(parent.clone())) else { continue };
            let lists = parent.kind.entries().filter(|(own, _)| own == kind);
            let live = lists.filter_map(|(_, list)| live[list].as_array()).flatten();
            split.among(
                &live.filter_map(|it| it["name"].as_str()).collect(),
                declared,
                &mut record,
            );
        }
    }
    matches
}

/// The names of each router's NATs.
fn entries_by_parent(all: &[Managed]) -> HashMap<(Id, Kind), BTreeSet<String>> {
    let mut names = HashMap::<_, BTreeSet<_>>::new();
    for id in all.iter().filter_map(|it| it.resource.id()) {
        if let Some(entry) = id.entry() {
            names.entry((entry.parent, id.kind)).or_default().insert(entry.name.to_owned());
        }
    }
    names
}

/// The names of a live cluster's pools, accounts and topic.
fn names_in<'a>(cluster: &'a Json, pools: Vec<PoolView<'a>>) -> BTreeSet<&'a str> {
    let of_pools = (pools.into_iter())
        .flat_map(|pool| [Some(pool.declared_name()), pool.0["config"]["serviceAccount"].as_str()]);
    let own = [
        &cluster["autoscaling"]["autoprovisioningNodePoolDefaults"]["serviceAccount"],
        &cluster["notificationConfig"]["pubsub"]["topic"],
    ];
    of_pools.chain(own.map(Json::as_str)).flatten().collect()
}
