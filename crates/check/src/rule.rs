//! What a rule is made of, and the macro that declares one.

use gkeel_diag::{RuleId, Severity};
use gkeel_spec::Kind;

use crate::Example;
use crate::problem::Problem;
use crate::subject::Subject;

/// The short forms in which a rule cites its evidence, and what each stands for.
const SOURCES: [(&str, &str); 9] = [
    ("gke:", "https://docs.cloud.google.com/kubernetes-engine/docs/"),
    ("gce:", "https://docs.cloud.google.com/compute/docs/"),
    ("hcl:", "https://developer.hashicorp.com/terraform/language/"),
    ("tf#", "https://github.com/hashicorp/terraform-provider-google/issues/"),
    (
        "mod#",
        "https://github.com/terraform-google-modules/terraform-google-kubernetes-engine/issues/",
    ),
    ("github:", "https://github.com/"),
    ("api", "Google's description of the API (its discovery document)"),
    ("gcloud", "gcloud's own checks and help"),
    ("source", "The module's source"),
];

/// The evidence of a rule whose refusal nobody has been seen to meet.
pub(crate) const UNCONFIRMED: &str = "No refusal by Google is confirmed";
/// The evidence of a rule about gkeel's own format and limits.
pub(crate) const OWN: &str = "gkeel's own rule";

type KindTest = fn(Kind) -> bool;
pub(crate) type Check = for<'a> fn(&Subject<'a>) -> Vec<Problem<'a>>;

pub struct Rule {
    pub id: RuleId,
    pub severity: Severity,
    pub example: Example,
    /// The first line is the summary, and the rest the reason.
    pub(crate) text: &'static [&'static str],
    pub(crate) sources: &'static [&'static str],
    /// Which kinds it looks at, and the check. A rule that a file's reader reports has none.
    pub(crate) check: Option<(KindTest, Check)>,
}

pub struct RuleGroup {
    pub title: &'static str,
    pub rules: &'static [Rule],
}

/// Declares a module's `GROUP`. A check returns an `Option` or a `Vec` of problems. It runs `on` the
/// kinds that are named, or on each kind `where` a function of it holds.
macro_rules! rules {
    ($title:literal; $(
        $(#[doc = $line:literal])+
        $severity:ident $id:literal $($(on $($kind:ident)|+)? $(where $test:ident)? by $check:path)?, from $sources:expr;
        $frame:ident: $bad:literal => $good:literal;
    )+) => {
        pub(super) const GROUP: $crate::RuleGroup = $crate::RuleGroup { title: $title, rules: &[$(
            $crate::Rule {
                id: gkeel_diag::RuleId($id),
                severity: gkeel_diag::Severity::$severity,
                example: $crate::Example { frame: $crate::ExampleFrame::$frame, bad: $bad, good: $good },
                text: &[$($line),+],
                sources: &$sources,
                check: rules!(@check $($(on $($kind)|+)? $(where $test)? by $check)?),
            }
        ),+] };
    };
    (@check) => { None };
    (@check on $($kind:ident)|+ by $check:path) => {
        rules!(@check where (|kind| matches!(kind, $(gkeel_spec::Kind::$kind)|+)) by $check)
    };
    (@check where $test:tt by $check:path) => {
        Some(($test, |subject| $check(subject).into_iter().collect()))
    };
}
pub(crate) use rules;

impl Rule {
    /// What it finds, in one sentence.
    pub fn summary(&self) -> &'static str {
        self.text.first().map_or("", |line| line.trim())
    }

    /// Why that matters, in lines of under 100 characters.
    pub fn reason(&self) -> String {
        self.text.iter().skip(1).map(|line| line.trim()).collect::<Vec<_>>().join("\n")
    }

    /// The evidence: addresses, or words where there is none.
    pub fn sources(&self) -> Vec<String> {
        let expand = |source: &&str| {
            let full = |(short, long): &(&str, &str)| {
                Some(format!("{long}{}", source.strip_prefix(short)?))
            };
            SOURCES.iter().find_map(full).unwrap_or_else(|| (*source).to_owned())
        };
        self.sources.iter().map(expand).collect()
    }

    pub(crate) fn run<'a>(&self, subject: &Subject<'a>) -> Vec<Problem<'a>> {
        let check = self.check.filter(|(looks_at, _)| looks_at(subject.resource.kind));
        check.map_or_else(Vec::new, |(_, check)| check(subject))
    }

    pub(crate) fn markdown(&self) -> String {
        let Example { frame, bad, good } = self.example;
        let (severity, language) = (self.severity.as_str(), frame.language());
        format!(
            "### {}\n\n**{severity}**: {}\n{}\n\n{}:\n\n```{language}\n# Bad\n{bad}\n\n# Good\n{good}\n```\n\n\
             Source: {}\n",
            self.id,
            self.summary(),
            self.reason(),
            frame.caption(),
            self.sources().join("; "),
        )
    }
}
