//! Reads Parquet one column chunk at a time, so that only the columns in use are read and none is kept.

use super::column::{Column, Kind};
use super::frame;
use super::input::Part;
use super::typing::Rules;
use crate::diagnostic::quoted;
use anyhow::{Result, anyhow, ensure};
use indexmap::{IndexMap, IndexSet};
use polars::io::parquet::read::_internal::to_deserializer;
use polars::prelude::{
    ArrowDataType, ArrowSchema, ArrowTimeUnit, DataType, FileMetadataRef, NamedFrom, ParquetReader, SerReader, Series,
};
use std::io::{Read, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

const DAMAGED: &str = "this Parquet file is damaged or cut off; write it again";

struct OpenFile {
    part: Part,
    length: u64,
    metadata: FileMetadataRef,
    schema: ArrowSchema,
}

/// The files of one table. A part that lacks a column has it missing.
pub struct Parts {
    files: Vec<OpenFile>,
    columns: IndexMap<String, DataType, foldhash::fast::RandomState>,
    /// The columns that pandas wrote for its index.
    index: Vec<String>,
    pub n_rows: usize,
}

#[derive(Clone, Copy)]
pub struct RowGroup {
    file: usize,
    group: usize,
}

/// A sound column in an encoding or of a width that polars does not decode.
#[derive(Debug)]
pub struct Unsupported;

impl std::fmt::Display for Unsupported {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("fsel cannot decode its Parquet encoding or type; write it again as plain doubles or text")
    }
}

impl std::error::Error for Unsupported {}

/// polars panics on some damaged files, and that is bad data like any other.
pub fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(anyhow!("it could not be decoded")));
    // polars has no error type for this.
    let is_unsupported = |error: &anyhow::Error| {
        ["pages not yet supported", "precision must be between"].iter().any(|words| error.to_string().contains(words))
    };
    outcome.map_err(|error| if is_unsupported(&error) { Unsupported.into() } else { error.context(DAMAGED) })
}

/// Arrow's notes in a file may name types that Parquet lacks: extensions such as UUID, and times in whole seconds.
fn as_stored(mut schema: ArrowSchema) -> ArrowSchema {
    for field in schema.iter_values_mut() {
        field.dtype = match field.dtype.to_storage().clone() {
            ArrowDataType::Time32(ArrowTimeUnit::Second) => ArrowDataType::Time32(ArrowTimeUnit::Millisecond),
            dtype => dtype,
        };
    }
    schema
}

/// Built without a database of time zones, polars drops the zone in a cast.
fn with_type(series: &Series, dtype: &DataType) -> Result<Series> {
    Ok(match dtype {
        DataType::Datetime(unit, zone) => {
            series.cast(&DataType::Datetime(*unit, None))?.into_datetime(*unit, zone.clone())
        }
        _ => series.cast(dtype)?,
    })
}

impl OpenFile {
    fn new(part: Part) -> Result<Self> {
        let file = part.with_file(|file| Ok(file.try_clone()?))?;
        let length = file.metadata()?.len();
        guarded(|| {
            let mut reader = ParquetReader::new(file);
            let (metadata, schema) = (reader.get_metadata()?.clone(), Arc::unwrap_or_clone(reader.schema()?));
            let schema = as_stored(schema);
            let grouped =
                metadata.row_groups.iter().try_fold(0usize, |total, group| total.checked_add(group.num_rows()));
            ensure!(grouped == Some(metadata.num_rows), "its row counts disagree");
            Ok(Self { part, length, metadata, schema })
        })
    }

    /// pandas names its index in a note. An index that is a plain range has no column, and is noted as an object.
    fn pandas_index(&self) -> Vec<String> {
        #[derive(serde::Deserialize)]
        struct Note {
            index_columns: Vec<serde_json::Value>,
        }
        let note = self.metadata.key_value_metadata().iter().flatten().find(|note| note.key == "pandas");
        let note = note.and_then(|note| serde_json::from_str::<Note>(note.value.as_ref()?).ok());
        note.iter().flat_map(|note| &note.index_columns).filter_map(|name| Some(name.as_str()?.to_owned())).collect()
    }

    fn read(&self, name: &str, group: usize, dtype: &DataType) -> Result<Series> {
        let group = &self.metadata.row_groups[group];
        let (Some(field), Some(chunks)) = (self.schema.get(name), group.columns_under_root_iter(name)) else {
            let key = self.part.keys.iter().find(|(key, value)| key == name && value != "__HIVE_DEFAULT_PARTITION__");
            let value = Series::new(name.into(), [key.map(|(_, value)| value.as_str())]);
            return Ok(with_type(&value, dtype)?.new_from_index(0, group.num_rows()));
        };

        guarded(|| {
            let mut stored = Vec::new();
            for chunk in chunks {
                let range = chunk.byte_range();
                ensure!(range.start <= range.end && range.end <= self.length, "a column lies outside the file");
                ensure!(
                    field.dtype.is_nested() || chunk.num_values() as usize == group.num_rows(),
                    "its row counts disagree"
                );
                let mut bytes = Vec::with_capacity((range.end - range.start) as usize);
                self.part.with_file(|file| {
                    file.seek(SeekFrom::Start(range.start))?;
                    Ok(file.take(range.end - range.start).read_to_end(&mut bytes)?)
                })?;
                stored.push((chunk, bytes.into()));
            }
            let series = Series::try_from((field, to_deserializer(stored, field.clone(), None)?.0))?;
            ensure!(series.len() == group.num_rows(), "column {} has the wrong length", quoted(name));
            with_type(&series, dtype)
        })
    }
}

impl Parts {
    pub fn open(parts: Vec<Part>) -> Result<Self> {
        let several = parts.len() > 1;
        let open = |part: Part| {
            let path = part.path.display().to_string();
            OpenFile::new(part).map_err(|error| if several { error.context(path) } else { error })
        };
        let files = parts.into_iter().map(open).collect::<Result<Vec<_>>>()?;
        let mut columns = IndexMap::<String, DataType, _>::default();
        for field in files.iter().flat_map(|file| file.schema.iter_values()) {
            let dtype = match guarded(|| Ok(DataType::from_arrow_field(field))) {
                // polars panics on this type. Reading the column says why it cannot be.
                Ok(DataType::Decimal(precision, _)) if !(1..=38).contains(&precision) => DataType::Float64,
                Ok(dtype) => dtype,
                // Such as an interval, or a list of UUIDs. The other columns are still of use.
                Err(_) => DataType::List(Box::new(DataType::Null)),
            };
            let known = columns.entry(field.name.to_string()).or_insert(DataType::Null);
            if known.is_null() {
                *known = dtype;
            } else if *known != dtype && !dtype.is_null() {
                ensure!(
                    known.is_numeric() && dtype.is_numeric(),
                    "column {} is {known} in one part and {dtype} in another; write the parts with one schema",
                    quoted(&field.name)
                );
                *known = DataType::Float64;
            }
        }
        let keys = || files.iter().flat_map(|file| &file.part.keys);
        for (key, _) in keys() {
            let all_whole = || {
                keys().all(|(other, value)| {
                    other != key || value.parse::<i64>().is_ok_and(|whole| whole.to_string() == *value)
                })
            };
            columns.entry(key.clone()).or_insert_with(|| if all_whole() { DataType::Int64 } else { DataType::String });
        }
        let n_rows = files.iter().fold(0usize, |total, file| total.saturating_add(file.metadata.num_rows));
        ensure!(n_rows < u32::MAX as usize, "there are more than the limit of {} rows", u32::MAX);
        let index = files.iter().flat_map(OpenFile::pandas_index).collect::<IndexSet<_>>().into_iter().collect();
        Ok(Self { files, columns, index, n_rows })
    }

    pub fn names(&self) -> Vec<String> {
        self.columns.keys().cloned().collect()
    }

    fn name(&self, column: usize) -> &String {
        self.columns.get_index(column).expect("a column of this table").0
    }

    pub fn is_index(&self, column: usize) -> bool {
        self.index.contains(self.name(column))
    }

    pub fn is_partition_key(&self, column: usize) -> bool {
        self.files.iter().flat_map(|file| &file.part.keys).any(|(key, _)| key == self.name(column))
    }

    pub fn dtype(&self, column: usize) -> &DataType {
        &self.columns[column]
    }

    pub fn groups(&self) -> impl Iterator<Item = RowGroup> {
        let count = |file: usize| self.files[file].metadata.row_groups.len();
        (0..self.files.len()).flat_map(move |file| (0..count(file)).map(move |group| RowGroup { file, group }))
    }

    pub fn read(&self, column: usize, RowGroup { file, group }: RowGroup) -> Result<Series> {
        self.files[file].read(self.name(column), group, self.dtype(column))
    }

    pub fn column(&self, index: usize, rules: &Rules) -> Result<Column> {
        if self.dtype(index).is_nested() {
            return Ok(Column::of(Kind::Nested, vec![f64::NAN; self.n_rows]));
        }
        let mut whole = Series::new_empty("".into(), self.dtype(index));
        for group in self.groups() {
            whole.append_owned(self.read(index, group)?)?;
        }
        guarded(|| frame::typed(&whole, rules))
    }
}
