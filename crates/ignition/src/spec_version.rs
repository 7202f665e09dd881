//! The versions of Ignition's configuration format.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SpecVersion {
    major: u8,
    minor: u8,
}

impl SpecVersion {
    pub const V2_0: Self = Self { major: 2, minor: 0 };
    pub const V2_1: Self = Self { major: 2, minor: 1 };
    pub const V2_2: Self = Self { major: 2, minor: 2 };
    pub const V2_3: Self = Self { major: 2, minor: 3 };
    pub const V3_0: Self = Self { major: 3, minor: 0 };
    pub const V3_1: Self = Self { major: 3, minor: 1 };
    pub const V3_2: Self = Self { major: 3, minor: 2 };
    pub const V3_3: Self = Self { major: 3, minor: 3 };
    pub const V3_4: Self = Self { major: 3, minor: 4 };
    pub const V3_5: Self = Self { major: 3, minor: 5 };
    pub const V3_6: Self = Self { major: 3, minor: 6 };

    pub fn is_v2(self) -> bool {
        self.major == 2
    }
}

impl fmt::Display for SpecVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.0", self.major, self.minor)
    }
}

/// Reads `3.4.0` and `3.4`.
impl FromStr for SpecVersion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.as_bytes() {
            [major @ b'2', b'.', minor @ b'0'..=b'3', patch @ ..]
            | [major @ b'3', b'.', minor @ b'0'..=b'6', patch @ ..]
                if matches!(patch, b"" | b".0") =>
            {
                Ok(Self { major: major - b'0', minor: minor - b'0' })
            }
            _ => Err("the known specs are 2.0.0 to 2.3.0 and 3.0.0 to 3.6.0"),
        }
    }
}
