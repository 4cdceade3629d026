//! The machinery that several criteria share.

pub mod column;
pub mod correlation;
pub mod information;
pub mod linear;
pub mod p_value;
pub mod pairwise;
pub mod threshold;
