//! Selection as a step before a linfa model: [`Settings`] fit a dataset, and the result transforms one.

use super::error::Error;
use crate::{Control, Selection, Settings, Table, Task};
use linfa::dataset::AsSingleTargets;
use linfa::traits::{Fit, Transformer};
use linfa::{DatasetBase, Float};
use ndarray::{Array2, ArrayBase, Data, Ix2};
use polars::prelude::{Column, DataFrame, NamedFrom, Series};

/// The type of a dataset's targets: floats are numbers, and linfa's label types are classes.
pub trait TargetElement: ToString {
    const TASK: Task = Task::Classification;
}

impl TargetElement for bool {}
impl TargetElement for usize {}
impl TargetElement for String {}
impl TargetElement for &str {}

impl TargetElement for f32 {
    const TASK: Task = Task::Regression;
}

impl TargetElement for f64 {
    const TASK: Task = Task::Regression;
}

/// What fitting gives.
pub struct FittedSelector {
    pub selection: Selection,
}

/// Features without names are `x0`, `x1` and so on.
fn frame_of<F: Float, D: Data<Elem = F>, T>(dataset: &DatasetBase<ArrayBase<D, Ix2>, T>) -> anyhow::Result<DataFrame> {
    let column = |index: usize| {
        let name = dataset.feature_names().get(index).cloned().unwrap_or_else(|| format!("x{index}"));
        Column::new(name.into(), dataset.records.column(index).iter().map(|value| value.to_f64()).collect::<Vec<_>>())
    };
    Ok(DataFrame::new(dataset.records.nrows(), (0..dataset.records.ncols()).map(column).collect())?)
}

impl<F: Float, D: Data<Elem = F>, T: AsSingleTargets<Elem: TargetElement>> Fit<ArrayBase<D, Ix2>, T, Error>
    for Settings
{
    type Object = FittedSelector;

    fn fit(&self, dataset: &DatasetBase<ArrayBase<D, Ix2>, T>) -> Result<FittedSelector, Error> {
        let targets: Vec<String> = dataset.targets.as_single_targets().iter().map(ToString::to_string).collect();
        let table = Table::from_frame_and_target(frame_of(dataset)?, Series::new("".into(), targets))?;
        let settings =
            Self { target: Some("target".to_owned()), task: self.task.or(Some(T::Elem::TASK)), ..self.clone() };
        Ok(FittedSelector { selection: super::select(&table, &settings, &Control::default())? })
    }
}

impl<F: Float, D: Data<Elem = F>, T: AsSingleTargets>
    Transformer<DatasetBase<ArrayBase<D, Ix2>, T>, Result<DatasetBase<Array2<F>, T>, Error>> for FittedSelector
{
    fn transform(&self, dataset: DatasetBase<ArrayBase<D, Ix2>, T>) -> Result<DatasetBase<Array2<F>, T>, Error> {
        let frame = self.selection.transform(&frame_of(&dataset)?)?;
        let mut records = Array2::zeros(frame.shape());
        for (mut cells, column) in records.columns_mut().into_iter().zip(frame.columns()) {
            let values = column.f64().map_err(anyhow::Error::from)?.iter();
            cells.iter_mut().zip(values).for_each(|(cell, value)| *cell = F::cast(value.unwrap_or(f64::NAN)));
        }
        let selected = DatasetBase::new(records, dataset.targets).with_weights(dataset.weights);
        Ok(selected.with_feature_names(self.selection.selected.clone()))
    }
}
