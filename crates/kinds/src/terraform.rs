//! How a kind is written for Terraform's providers.

#[derive(Debug)]
pub struct Terraform {
    /// The resource types that declare it. An export writes the first.
    pub types: &'static [&'static str],
    pub managed: ManagedWhen,
    /// The argument that names it.
    pub name: &'static str,
    /// The argument that places it, unless it is global.
    pub location: Option<&'static str>,
    /// The attribute by which other blocks refer to it.
    pub attribute: &'static str,
    /// Required arguments that name a network, which the provider writes out as a path.
    pub networks: &'static [&'static str],
    /// By the name of a message, its arguments that are not just their field in snake case.
    pub arguments: &'static [(&'static str, &'static [ArgumentRow])],
    pub implied: ImpliedFields,
}

/// When gkeel manages a plain `resource` block. What a known module makes is always managed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ManagedWhen {
    Always,
    /// When a managed cluster or pool refers to it.
    WhenReferred,
    /// When it gives a role to a managed account.
    WithAccount,
    /// Only with `--manage` and its [`Group`]. Otherwise it is read for checking.
    OnRequest,
    Never,
}

/// The kinds that one `--manage` takes over from Terraform, or one `import --with` adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Network,
    Iam,
    Services,
    /// What a call to Typhoon's cluster module makes. No plain resource is of this group.
    ControlPlane,
}

impl Group {
    pub const ALL: [Self; 4] = [Self::Network, Self::Iam, Self::Services, Self::ControlPlane];
    pub const IMPORTED: [Self; 3] = [Self::Network, Self::Iam, Self::Services];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Network => "network",
            Self::Iam => "iam",
            Self::Services => "services",
            Self::ControlPlane => "control-plane",
        }
    }

    pub fn kinds(self) -> impl Iterator<Item = crate::Kind> {
        crate::Kind::all().filter(move |kind| Self::of(*kind) == Some(self))
    }

    /// A kind is in the group of its API, unless it is managed always or never.
    pub fn of(kind: crate::Kind) -> Option<Self> {
        match (kind.declaration().terraform.as_ref()?.managed, kind.api()) {
            (ManagedWhen::Always | ManagedWhen::Never, _) => None,
            (_, "compute") => Some(Self::Network),
            (_, "iam" | "cloudresourcemanager") => Some(Self::Iam),
            (_, "serviceusage") => Some(Self::Services),
            _ => None,
        }
    }
}

/// How an argument's value differs from its field's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Same,
    /// It has no field. It concerns Terraform alone, or the resource's reader deals with it.
    Own,
    /// The opposite bool.
    Negated,
    /// A bool, written `"TRUE"` or `"FALSE"`.
    Word,
    /// A list that means something when it is empty.
    MayBeEmpty,
    /// OAuth scopes, which may be gcloud's short names.
    Scopes,
    /// A duration such as `4h30m`.
    Hours,
    /// A block with this one argument.
    Inside(&'static str),
    /// A block whose presence sets this field of its message.
    Switch(&'static str),
    /// Repeated blocks that make a map, keyed by this argument.
    KeyedBy(&'static str),
}

#[derive(Debug)]
pub struct ArgumentRow {
    pub argument: &'static str,
    /// A dotted path from the block's message or, after a `/`, from the resource.
    pub field: &'static str,
    pub form: Form,
}

impl ArgumentRow {
    /// The field's path from the resource, where it lies outside the block's own message.
    pub fn outside(&self) -> Option<&'static str> {
        self.field.strip_prefix('/')
    }
}

/// Rows, each written `argument`, `argument => "field"` or `argument => "field" as Form`.
#[macro_export]
macro_rules! rows {
    ($($argument:ident $(=> $field:literal $(as $form:expr)?)?,)*) => {{
        use $crate::terraform::Form::*;
        &[$($crate::rows!(@ $argument $($field $($form)?)?)),*]
    }};
    (@ $argument:ident) => { $crate::rows!(@ $argument "" Own) };
    (@ $argument:ident $field:literal) => { $crate::rows!(@ $argument $field Same) };
    (@ $argument:ident $field:literal $form:expr) => {
        $crate::terraform::ArgumentRow { argument: stringify!($argument), field: $field, form: $form }
    };
}

/// What an argument means when it is left out.
#[derive(Clone, Copy, Debug)]
pub enum Absent {
    /// The provider's default. It is sent, and a live value that differs is changed back.
    Default(Literal),
    /// Sent at creation. The provider accepts whatever the field is afterwards.
    Once(Literal),
    /// Not sent, but kept at its zero value, as is all below it. Only for fields that Google leaves alone.
    Zero,
}

#[derive(Clone, Copy, Debug)]
pub enum Literal {
    Bool(bool),
    Int(i64),
    Text(&'static str),
}

/// Fields, grouped by the object that holds them. A group applies only if the body has that object;
/// `""` is the body itself.
pub type ImpliedFields = &'static [(&'static str, &'static [(&'static str, Absent)])];

pub const OFF: Absent = Absent::Default(Literal::Bool(false));
pub const ON: Absent = Absent::Default(Literal::Bool(true));
pub const OFF_ONCE: Absent = Absent::Once(Literal::Bool(false));
pub const ON_ONCE: Absent = Absent::Once(Literal::Bool(true));

pub const fn text(default: &'static str) -> Absent {
    Absent::Default(Literal::Text(default))
}

pub const fn int(default: i64) -> Absent {
    Absent::Default(Literal::Int(default))
}

/// A [`ImpliedFields`], from fields that are named relative to their object.
#[macro_export]
macro_rules! implied {
    ($($object:literal { $($field:literal: $absent:expr),* $(,)? })*) => {
        &[$(($object, &[$((concat!($object, $field), $absent)),*])),*]
    };
}
