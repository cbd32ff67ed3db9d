//! What a number or date means, apart from how it is spelled.

use jiff::civil::Date;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// Without its sign. The decimals are as they were printed, since they say how far it was rounded.
    Amount {
        whole: u64,
        decimals: String,
    },
    Date(Date),
    /// Digits and marks that mean only themselves, such as `00421`.
    Spelling(String),
}

impl Value {
    /// The same for 42, 42.0 and 42.00.
    pub fn without_final_zeros(&self) -> Self {
        match self {
            Self::Amount { whole, decimals } => {
                Self::Amount { whole: *whole, decimals: decimals.trim_end_matches('0').to_owned() }
            }
            other => other.clone(),
        }
    }
}
