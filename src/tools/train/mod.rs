//! `train` and `predict`, from files to files.

mod columns;
mod fit;
mod hindsight;
mod page;
mod place;
mod predict;
mod roles;
mod scores;
mod training;

pub(crate) use place::Placer;
pub(crate) use predict::Prediction;
pub(crate) use training::{Options, Training};
