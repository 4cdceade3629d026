//! The machinery that several criteria share.

pub mod column;
pub mod correlation;
pub mod glm;
pub mod information;
pub mod linear;
pub mod marking;
pub mod moments;
pub mod p_value;
pub mod pairwise;
pub mod partial;
pub mod threshold;
mod weighted;
