//! The keys of a partition plan, and their checks.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::instances::Instances;
use super::model::{MOST_MACHINES, Partition};
use super::shares::{Data, Files};
use crate::error::{AtKey, Error, Result, require};
use crate::forecast::{Curve, Family, RuntimeFit};
use crate::formats::corpus::PACKS;
use crate::formats::{FileSizes, read_probes};
use crate::plan::Search;
use crate::plan::common::Common;
use crate::plan::problem::Problem;
use crate::pool::PoolSettings;
use crate::scenario::Node;
use crate::store::Manifest;
use crate::units::{Bytes, Time};

/// How many instances get through a corpus by a deadline, for the least cost.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "PartitionPlan")]
pub(super) struct Settings {
    /// The size of the corpus, in place of `files`.
    volume: Option<Bytes>,
    /// The `volume` comes in pieces of this size, which cannot be cut.
    chunk: Option<Bytes>,
    /// A folder, or a table of file sizes.
    files: Option<PathBuf>,
    /// From the launch until the last instance is done.
    deadline: Time,
    /// What an instance is like: a pool's keys, without `machines`.
    #[serde(rename = "pool")]
    #[schemars(with = "PoolSettings")]
    _pool: IgnoredAny,
    /// A probes.csv to fit the model to.
    measurements: Option<PathBuf>,
    model: Option<ModelSettings>,
    /// The allowed chance that any instance is late; default 0.1.
    miss_probability: Option<f64>,
    /// Every predicted time must fit the deadline with this share added.
    margin: Option<f64>,
    /// Default 1,000.
    max_machines: Option<u32>,
}

/// An instance's seconds for x bytes. Beside `measurements`, a `kind` alone fixes the family that is fitted.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "RuntimeModel")]
struct ModelSettings {
    kind: Family,
    /// Of a linear model, in seconds; default 0.
    intercept: Option<f64>,
    /// Of a linear model, in seconds a byte.
    slope: Option<f64>,
    /// Of the other models.
    a: Option<f64>,
    /// Of the other models.
    b: Option<f64>,
    /// The standard deviation of the relative residuals; default that of the measurements, or 0.
    spread: Option<f64>,
}

pub(super) fn check(plan: &Node, common: &Common) -> Result<Box<dyn Problem>> {
    let settings: Settings = plan.read(&[])?;
    let Settings { deadline, margin, .. } = settings;
    let (risk, most) = (settings.miss_probability.unwrap_or(0.1), settings.max_machines.unwrap_or(1000));
    require(!deadline.is_zero(), "deadline", "must be above 0")?;
    require(
        margin.is_none_or(|margin| (0.0..=100.0).contains(&margin)),
        "margin",
        "must be from 0 to 100, such as 0.15",
    )?;
    require((1..=MOST_MACHINES).contains(&most), "max_machines", "must be from 1 to 100,000")?;
    let search = Search::minimize("cost").at_most("end_s", deadline.as_secs_f64()).miss_probability(risk);
    let judge = search.with_common(common).check()?;
    let pool = plan.get("pool").filter(|pool| pool.table().is_some());
    let pool = pool.ok_or_else(|| Error::input("must be a table, such as `{ price = 0.085 }`").at_key("pool"))?;
    // Here a misspelt key is named as the plan has it, and not as its scenarios do.
    pool.read::<PoolSettings>(&["pool"])?;
    let (instances, data) = (Instances::check(pool, common)?, settings.data(common)?);
    let fit = settings.fit(data.bytes() as f64, common)?;
    let most = data.pieces().min(most.into()) as usize;
    Ok(Box::new(Partition { data, fit, instances, deadline, risk, margin, most, judge }))
}

/// Of a folder that `pack` wrote, only the packs are data.
fn data_in(folder: &Path) -> PathBuf {
    let is_packed = Manifest::read(folder).is_ok_and(|manifest| manifest.command == "pack");
    if is_packed { folder.join(PACKS) } else { folder.to_owned() }
}

impl Settings {
    fn data(&self, common: &Common) -> Result<Data> {
        match (self.volume, &self.files) {
            (Some(Bytes(bytes)), None) => {
                let chunk = self.chunk.map_or(1, |chunk| chunk.0.min(bytes));
                require((1..=1 << 62).contains(&bytes), "volume", "must be above 0, and at most 4 EiB")?;
                require(chunk > 0, "chunk", "must be above 0")?;
                Ok(Data::Volume { bytes, chunk })
            }
            (None, Some(path)) => {
                require(self.chunk.is_none(), "chunk", "cannot stand beside `files`, which are the pieces")?;
                let sizes = if path.is_dir() {
                    let sizes = FileSizes::of_folder(&data_in(path)).at_key("files")?;
                    let mut listing = String::new();
                    for (file, bytes) in sizes.bytes.iter().enumerate() {
                        let _ = writeln!(listing, "{bytes} {:?}", sizes.name(file));
                    }
                    common.inputs.note_text(path, &listing);
                    Arc::new(sizes)
                } else {
                    common.inputs.cached(&[path], (), || FileSizes::of_table(path)).at_key("files")?
                };
                Ok(Data::Files(Files::new(sizes)))
            }
            (Some(_), Some(_)) => Err(Error::input("cannot stand beside `files`: keep one").at_key("volume")),
            (None, None) => Err(Error::input("there is no data to divide").with_help("give `volume` or `files`")),
        }
    }

    fn fit(&self, bytes: f64, common: &Common) -> Result<RuntimeFit> {
        let given = self.model.as_ref().map(|model| model.curve(bytes)).transpose().at_key("model")?.flatten();
        let mut fit = match (&self.measurements, given) {
            (None, Some(curve)) => RuntimeFit::around(curve, Vec::new()),
            (None, None) => {
                let help = "give `measurements`, which `stratosim probe` writes, or a `model` with its coefficients";
                return Err(Error::input("nothing says how long the work takes").with_help(help));
            }
            (Some(path), given) => {
                let runs =
                    common.inputs.cached(&[path], "probes", || read_probes(path)).at_key("measurements")?.to_vec();
                let fitted = match given {
                    Some(curve) => Ok(RuntimeFit::around(curve, runs)),
                    None => RuntimeFit::of(runs, self.model.as_ref().map(|model| model.kind), bytes),
                };
                let help = "probe more and larger volumes, or give a `model`";
                fitted.map_err(|why| Error::input(why).in_file(path).with_help(help)).at_key("measurements")?
            }
        };
        fit.spread = self.model.as_ref().and_then(|model| model.spread).unwrap_or(fit.spread);
        Ok(fit)
    }
}

impl ModelSettings {
    /// Its curve, if it has coefficients.
    fn curve(&self, bytes: f64) -> Result<Option<Curve>> {
        require(self.spread.is_none_or(|spread| (0.0..=10.0).contains(&spread)), "spread", "must be from 0 to 10")?;
        let [first, second] = self.kind.coefficient_names();
        let given = [("intercept", self.intercept), ("slope", self.slope), ("a", self.a), ("b", self.b)];
        for (key, value) in given.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            let belongs = key == first || key == second;
            require(belongs, key, format!("a {} model has `{first}` and `{second}`", self.kind.name()))?;
            require(value.is_finite(), key, "must be a finite number")?;
        }
        let coefficients = match (self.intercept.or(self.a), self.slope.or(self.b)) {
            (None, None) => return Ok(None),
            (Some(first), Some(second)) => [first, second],
            (None, Some(slope)) if self.kind == Family::Linear => [0.0, slope],
            _ => return Err(Error::input(format!("needs both `{first}` and `{second}`"))),
        };
        let curve = Curve { family: self.kind, coefficients };
        if curve.rises(bytes, bytes) {
            Ok(Some(curve))
        } else {
            Err(Error::input("its time does not rise with the volume").with_help("check the coefficients' signs"))
        }
    }
}
