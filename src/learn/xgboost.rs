//! Reads the JSON of XGBoost's `save_model`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::inputs::Input;
use super::model::Link;
use super::predictor::Predictor;
use super::tree::{Branch, Split, Tree, Trees};
use super::{Feature, Model};
use crate::error::{Error, Result};
use crate::table::Text;

const MOST_FEATURES_OR_CLASSES: usize = 100_000;

#[derive(Deserialize)]
struct File {
    learner: Learner,
}

#[derive(Deserialize)]
struct Learner {
    #[serde(default)]
    attributes: BTreeMap<String, String>,
    #[serde(default)]
    feature_names: Vec<String>,
    gradient_booster: Booster,
    learner_model_param: BTreeMap<String, String>,
    objective: Objective,
}

#[derive(Deserialize)]
struct Objective {
    name: String,
}

#[derive(Deserialize)]
struct Booster {
    name: String,
    #[serde(default)]
    model: Ensemble,
    /// Before version 3.4, the booster `dart` wraps a `gbtree` and has the weights of its trees.
    gbtree: Option<Box<Booster>>,
    #[serde(default)]
    weight_drop: Vec<f32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Ensemble {
    trees: Vec<Nodes>,
    tree_info: Vec<usize>,
    iteration_indptr: Vec<usize>,
    gbtree_model_param: BTreeMap<String, String>,
    weight_drop: Vec<f32>,
}

#[derive(Deserialize)]
struct Nodes {
    left_children: Vec<i64>,
    right_children: Vec<i64>,
    split_indices: Vec<u32>,
    /// A leaf's value stands here too.
    split_conditions: Vec<f32>,
    /// Booleans before version 1.6, and then 0 or 1.
    default_left: Vec<serde_json::Value>,
    #[serde(default)]
    split_type: Vec<u8>,
    tree_param: BTreeMap<String, String>,
}

fn damaged(what: &str) -> Error {
    Error::input(format!("the XGBoost model is damaged: {what}")).with_help("save it again")
}

fn unsupported(what: impl std::fmt::Display, instead: &str) -> Error {
    Error::input(format!("Stratosim cannot run an XGBoost model with {what}")).with_help(instead)
}

pub(super) fn read(path: &Path) -> Result<Model> {
    let File { learner } = Text::open(path)?.json("an XGBoost model")?;
    let count = |key: &str| match learner.learner_model_param.get(key).map(|text| text.parse()) {
        None => Ok(0),
        Some(Ok(count @ ..=MOST_FEATURES_OR_CLASSES)) => Ok(count),
        Some(_) => Err(damaged(key)),
    };
    if count("num_target")? > 1 {
        return Err(unsupported("several targets", "train a model for each"));
    }
    let (classes, link) = match learner.objective.name.as_str() {
        "binary:logistic" => (2, Link::Logistic),
        "binary:logitraw" | "binary:hinge" => (2, Link::Identity),
        "multi:softprob" | "multi:softmax" => (count("num_class")?, Link::Identity),
        "reg:logistic" => (0, Link::Logistic),
        "count:poisson" | "reg:gamma" | "reg:tweedie" => (0, Link::Exp),
        name if name.starts_with("reg:") => (0, Link::Identity),
        name => return Err(unsupported(format_args!("the objective `{name}`"), "use a reg:, binary: or multi: one")),
    };
    let scores = count("num_class")?.max(1);
    let mut trees = Trees { base: learner.base_scores(link, scores)?, trees: learner.trees(scores)? };
    if learner.objective.name == "binary:logitraw" {
        // XGBClassifier cuts the raw score at 0.5, as if it were a probability.
        trees.base[0] -= 0.5;
    }
    let features: Vec<Feature> = match learner.feature_names.as_slice() {
        [] => (0..count("num_feature")?).map(|index| Feature::number(format!("f{index}"))).collect(),
        names => names.iter().map(Feature::number).collect(),
    };
    let missing = learner.missing()?;
    let inputs = (0..features.len()).map(|feature| Input::unchanged(feature).missing_at(missing)).collect();
    let mut model = Model::new("xgboost", features, inputs, learner.class_names(classes)?, Predictor::Trees(trees));
    model.link = link;
    model.target = learner.attributes.get("target").cloned();
    Ok(model)
}

impl Learner {
    /// `base_score` is text such as `5E-1` or `[5E-1]`, on the scale of the predictions.
    fn base_scores(&self, link: Link, scores: usize) -> Result<Vec<f64>> {
        let score = |text: &str| {
            let value = f64::from(text.trim().parse::<f32>().ok()?);
            let score = match link {
                Link::Identity => value,
                Link::Exp => libm::log(value),
                Link::Logistic => libm::log(value / (1.0 - value)),
            };
            score.is_finite().then_some(score)
        };
        let text = self.learner_model_param.get("base_score").map_or("", |text| text.trim_matches(['[', ']']));
        match text.split(',').map(score).collect::<Option<Vec<f64>>>() {
            Some(base) if base.len() == 1 || base.len() == scores => Ok(base.repeat(scores / base.len())),
            _ => Err(damaged("base_score")),
        }
    }

    /// XGBoost numbers its classes, unless the user has named them in an attribute.
    fn class_names(&self, classes: usize) -> Result<Vec<String>> {
        let Some(list) = self.attributes.get("classes").filter(|_| classes > 0) else {
            return Ok((0..classes).map(|class| class.to_string()).collect());
        };
        let names: Vec<String> = list.split(',').map(|name| name.trim().to_owned()).collect();
        if names.len() != classes {
            let error =
                Error::input(format!("the attribute `classes` has {} names for {classes} classes", names.len()));
            return Err(error.with_help("write them in order with commas between, as in set_attr(classes=\"a,b\")"));
        }
        Ok(names)
    }

    /// The value that stands for a missing one. Only version 1 saves it, so later ones need it as an attribute.
    fn missing(&self) -> Result<Option<f32>> {
        let saved = || {
            // The settings are Python's JSON, which has NaN and Infinity, so no parser of JSON takes them whole.
            let (_, rest) = self.attributes.get("scikit_learn")?.split_once("\"missing\":")?;
            rest.split([',', '}']).next()
        };
        match self.attributes.get("missing").map(String::as_str).or_else(saved).map(str::trim) {
            None | Some("null") => Ok(None),
            Some(text) => text.parse().map(Some).map_err(|_| {
                Error::input(format!("the attribute `missing` is \"{text:.60}\", which is not a number"))
                    .with_help("write it as in set_attr(missing=\"0\")")
            }),
        }
    }

    fn trees(&self, scores: usize) -> Result<Vec<Tree>> {
        let outer = &self.gradient_booster;
        let Booster { name, model, .. } = outer.gbtree.as_deref().unwrap_or(outer);
        if name != "gbtree" && name != "dart" {
            return Err(unsupported(format_args!("the booster `{name}`"), "use booster=\"gbtree\""));
        }
        if model.trees.is_empty() || model.trees.len() != model.tree_info.len() {
            return Err(damaged("tree_info"));
        }
        let weights = if outer.weight_drop.is_empty() { &model.weight_drop } else { &outer.weight_drop };
        if (outer.name == "dart" || !weights.is_empty()) && weights.len() != model.trees.len() {
            return Err(damaged("weight_drop"));
        }
        let used = self.trees_used(model, scores).unwrap_or(usize::MAX);
        let trees = model.trees.iter().zip(&model.tree_info).enumerate().take(used);
        trees.map(|(place, (nodes, &score))| nodes.tree(score, weights.get(place).copied().unwrap_or(1.0))).collect()
    }

    /// After early stopping, XGBClassifier and XGBRegressor predict without the trees past the best round.
    fn trees_used(&self, model: &Ensemble, scores: usize) -> Option<usize> {
        let rounds = self.attributes.get("best_iteration")?.parse::<usize>().ok()?.checked_add(1)?;
        if !model.iteration_indptr.is_empty() {
            return model.iteration_indptr.get(rounds).copied();
        }
        // Before version 2, every round has a tree for each score, times the size of its forest. Version 1.6 began to
        // save that size, and earlier ones give the product.
        match model.gbtree_model_param.get("num_parallel_tree") {
            Some(forest) => rounds.checked_mul(forest.parse().ok()?)?.checked_mul(scores),
            None => self.attributes.get("best_ntree_limit")?.parse::<usize>().ok()?.checked_mul(scores),
        }
    }
}

impl Nodes {
    fn tree(&self, first_score: usize, weight: f32) -> Result<Tree> {
        if self.split_type.iter().any(|kind| *kind != 0) {
            return Err(unsupported("splits on categories", "give each category a column, as pandas.get_dummies does"));
        }
        if self.tree_param.get("size_leaf_vector").is_some_and(|size| size != "0" && size != "1") {
            return Err(unsupported("vectors in its leaves", "use multi_strategy=\"one_output_per_tree\""));
        }
        let mut tree = Tree { first_score, width: 1, splits: Vec::new(), leaves: Vec::new() };
        self.copy(0, 0, &mut tree).ok_or_else(|| damaged("a tree's nodes do not fit each other"))?;
        for leaf in &mut tree.leaves {
            *leaf *= f64::from(weight);
        }
        Ok(tree)
    }

    fn copy(&self, node: i64, depth: usize, tree: &mut Tree) -> Option<Branch> {
        let node =
            usize::try_from(node).ok().filter(|_| depth < 1000 && tree.splits.len() <= self.left_children.len())?;
        let (left, condition) = (*self.left_children.get(node)?, *self.split_conditions.get(node)?);
        if left < 0 {
            tree.leaves.push(f64::from(condition));
            return Some(!(tree.leaves.len() as Branch - 1));
        }
        let index = tree.splits.len();
        tree.splits.push(Split(0, 0.0, 0, 0, 0));
        let (at_most, more) =
            (self.copy(left, depth + 1, tree)?, self.copy(*self.right_children.get(node)?, depth + 1, tree)?);
        let missing =
            self.default_left.get(node).map(|left| if *left == 1 || *left == true { at_most } else { more })?;
        tree.splits[index] = Split(*self.split_indices.get(node)?, last_below(condition), at_most, more, missing);
        Some(index as Branch)
    }
}

/// XGBoost rounds a value to `f32` and goes left if that is below the condition. This is the last `f64` that does.
fn last_below(condition: f32) -> f64 {
    let halfway = f64::midpoint(f64::from(condition.next_down()), f64::from(condition));
    if (halfway as f32) < condition { halfway } else { halfway.next_down() }
}

#[cfg(test)]
mod tests {
    use super::last_below;

    #[test]
    fn a_threshold_parts_doubles_as_xgboost_parts_floats() {
        for condition in [0.1_f32, 0.1_f32.next_up(), -3.0, 0.0, 16_777_216.0] {
            let last = last_below(condition);
            assert!((last as f32) < condition && last.next_up() as f32 >= condition, "{condition}");
        }
    }
}
