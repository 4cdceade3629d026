//! Reads Arrow IPC, as a file (which is Feather) or as a stream.

use super::format::ARROW_FILE;
use super::guard::without_panic;
use super::input::Content;
use super::names;
use super::schema::pandas_index;
use crate::control::Control;
use crate::diagnostic::{Warning, quoted};
use anyhow::{Context, Result, bail, ensure};
use polars::prelude::{ArrowDataType, ArrowSchema, Column, DataFrame, DataType, Series};
use polars_arrow::datatypes::Metadata;
use polars_arrow::io::ipc::read::{FileReader, StreamReader, StreamState, read_file_metadata, read_stream_metadata};
use polars_arrow::record_batch::RecordBatch;
use std::io::{BufReader, Read, Seek};
use std::path::Path;
use std::sync::Arc;

pub struct Loaded {
    pub frame: DataFrame,
    /// The columns that pandas wrote for its index.
    pub index: Vec<String>,
}

struct Batches {
    schema: ArrowSchema,
    notes: Option<Metadata>,
    batches: Vec<RecordBatch>,
}

impl Batches {
    fn of_file(mut file: impl Read + Seek) -> Result<Self> {
        let mut metadata = read_file_metadata(&mut file)?;
        let schema = make_readable(Arc::make_mut(&mut metadata.schema));
        let notes = metadata.custom_schema_metadata.as_deref().cloned();
        Ok(Self { schema, notes, batches: FileReader::new(file, metadata, None, None).collect::<Result<_, _>>()? })
    }

    fn of_stream(mut file: impl Read + Seek) -> Result<Self> {
        let mut metadata = read_stream_metadata(&mut file)?;
        let (schema, notes) = (make_readable(&mut metadata.schema), metadata.custom_schema_metadata.clone());
        let batch = |state| match state? {
            StreamState::Some(batch) => Ok(batch),
            StreamState::Waiting => bail!("it has no end marker"),
        };
        Ok(Self { schema, notes, batches: StreamReader::new(file, metadata, None).map(batch).collect::<Result<_>>()? })
    }

    /// A column of a type that polars lacks is empty and nested, since the others are still of use.
    fn into_frame(self, warnings: &mut Vec<Warning>) -> Result<DataFrame> {
        let n_rows = self.batches.iter().map(RecordBatch::len).sum();
        ensure!(n_rows < u32::MAX as usize, "there are more than the limit of {} rows", u32::MAX);
        let (names, renamed) = names::distinct(self.schema.iter_values().map(|field| field.name.to_string()).collect());
        warnings.extend(renamed);
        let mut columns = Vec::new();
        for (at, (field, name)) in self.schema.iter_values().zip(names).enumerate() {
            let series = without_panic(|| {
                let mut whole = Series::new_empty((&name).into(), &DataType::from_arrow_field(field));
                for batch in &self.batches {
                    whole.append_owned(Series::try_from((field, batch.arrays()[at].clone()))?)?;
                }
                Ok(whole)
            });
            columns.push(series.map(Column::from).unwrap_or_else(|_| {
                let message = format!("column {} is left out: fsel cannot decode its Arrow type", quoted(&name));
                warnings.push(Warning::new("unreadable", message));
                Column::full_null(name.into(), n_rows, &DataType::List(Box::new(DataType::Null)))
            }));
        }
        Ok(DataFrame::new(n_rows, columns)?)
    }
}

/// Gives `schema` only types that can be read, and returns the ones that the columns then should have.
fn make_readable(schema: &mut ArrowSchema) -> ArrowSchema {
    // Without its extension, a UUID is its bytes and JSON its text.
    schema.iter_values_mut().for_each(|field| field.dtype = field.dtype.to_storage().clone());
    let declared = schema.clone();
    for field in schema.iter_values_mut().filter(|field| matches!(field.dtype, ArrowDataType::Decimal256(..))) {
        field.dtype = ArrowDataType::FixedSizeBinary(32);
    }
    declared
}

pub fn read(content: Content, path: &Path, warnings: &mut Vec<Warning>, control: &Control) -> Result<Loaded> {
    const WORK: &str = "holding this Arrow table";
    const REMEDY: &str = "convert it to Parquet, which is read a column at a time";
    let has_footer = content.start.starts_with(ARROW_FILE);
    let file = content.into_file(path, control.max_memory.unwrap_or(u64::MAX).saturating_add(1))?;
    control.reserve(file.metadata()?.len() as f64, WORK, REMEDY)?;
    let read = || {
        let file = BufReader::new(file);
        let batches = if has_footer { Batches::of_file(file)? } else { Batches::of_stream(file)? };
        let index = batches.notes.as_ref().and_then(|notes| notes.get("pandas")).map(|note| pandas_index(note));
        Ok(Loaded { index: index.unwrap_or_default(), frame: batches.into_frame(warnings)? })
    };
    let loaded = without_panic(read).context("this Arrow file is damaged or cut off; write it again")?;
    // A column of nulls takes no room until it is read.
    control.reserve((loaded.frame.estimated_size() + 16 * loaded.frame.height()) as f64, WORK, REMEDY)?;
    Ok(loaded)
}
