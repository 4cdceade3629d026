//! Reads Parquet one column chunk at a time, so that only the columns in use are read and none is kept.

use super::column::{Column, Kind};
use super::guard::without_panic;
use super::input::Part;
use super::typing::Rules;
use super::{frame, schema};
use crate::control::Control;
use crate::diagnostic::quoted;
use anyhow::{Result, bail, ensure};
use indexmap::{IndexMap, IndexSet};
use polars::io::parquet::read::_internal::to_deserializer;
use polars::prelude::{
    ArrowDataType, ArrowSchema, DataFrame, DataType, FileMetadataRef, NamedFrom, ParquetReader, SerReader, Series,
    TimeUnit,
};
use polars_parquet::parquet::metadata::ColumnChunkMetadata;
use polars_parquet::parquet::schema::types::{PhysicalType, PrimitiveLogicalType, PrimitiveType};
use std::io::{Read, Seek, SeekFrom};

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

/// Says of any fault whether the file is damaged, or only beyond polars.
pub fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = without_panic(read);
    // polars has no error type for this.
    let is_unsupported = |error: &anyhow::Error| {
        ["pages not yet supported", "precision must be between"].iter().any(|words| error.to_string().contains(words))
    };
    outcome.map_err(|error| if is_unsupported(&error) { Unsupported.into() } else { error.context(DAMAGED) })
}

impl OpenFile {
    fn new(part: Part) -> Result<Self> {
        let file = part.with_file(|file| Ok(file.try_clone()?))?;
        let length = file.metadata()?.len();
        guarded(|| {
            let metadata = ParquetReader::new(file).get_metadata()?.clone();
            let schema = schema::of_file(&metadata)?;
            let grouped =
                metadata.row_groups.iter().try_fold(0usize, |total, group| total.checked_add(group.num_rows()));
            ensure!(grouped == Some(metadata.num_rows), "its row counts disagree");
            Ok(Self { part, length, metadata, schema })
        })
    }

    fn pandas_index(&self) -> Vec<String> {
        let note = self.metadata.key_value_metadata().iter().flatten().find(|note| note.key == "pandas");
        note.and_then(|note| note.value.as_deref()).map(schema::pandas_index).unwrap_or_default()
    }

    /// A column as this file has it. `dtype` is the table's, which a column that the file lacks takes.
    fn read(&self, name: &str, group: usize, dtype: &DataType) -> Result<Series> {
        let group = &self.metadata.row_groups[group];
        let (Some(field), Some(chunks)) = (self.schema.get(name), group.columns_under_root_iter(name)) else {
            let value = self.part.keys.iter().find(|key| key.name == name).and_then(|key| key.value.as_deref());
            return Ok(schema::cast(&Series::new(name.into(), [value]), dtype)?.new_from_index(0, group.num_rows()));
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
            let mut field = field.clone();
            let is_stored_as =
                |physical| stored.iter().all(|(chunk, _)| ColumnChunkMetadata::physical_type(chunk) == physical);
            let is_interval = matches!(field.dtype, ArrowDataType::Duration(_))
                && is_stored_as(PhysicalType::FixedLenByteArray(schema::INTERVAL_BYTES));
            if is_interval {
                field.dtype = ArrowDataType::FixedSizeBinary(schema::INTERVAL_BYTES);
            }
            // These timestamps have no unit of their own, so they are decoded straight to the table's.
            if let (DataType::Datetime(unit, _), ArrowDataType::Timestamp(decoded, _)) = (dtype, &mut field.dtype)
                && is_stored_as(PhysicalType::Int96)
            {
                *decoded = unit.to_arrow();
            }
            let series = Series::try_from((&field, to_deserializer(stored, field.clone(), None)?.0))?;
            ensure!(series.len() == group.num_rows(), "column {} has the wrong length", quoted(name));
            if is_interval { schema::durations(&series) } else { Ok(series) }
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
                Ok(DataType::Decimal(precision, _)) if !(1..=schema::MOST_DIGITS).contains(&precision) => {
                    DataType::Float64
                }
                Ok(dtype) => dtype,
                // Such as a list of intervals. The other columns are still of use.
                Err(_) => DataType::List(Box::new(DataType::Null)),
            };
            let known = columns.entry(field.name.to_string()).or_insert(DataType::Null);
            let Some(common) = schema::common_type(known, &dtype) else {
                let name = quoted(&field.name);
                bail!("column {name} is {known} in one part and {dtype} in another; write the parts with one schema")
            };
            *known = common;
        }
        let keys = || files.iter().flat_map(|file| &file.part.keys);
        for key in keys() {
            let values = || keys().filter(|other| other.name == key.name).filter_map(|other| other.value.as_ref());
            let is_whole = |value: &String| value.parse::<i64>().is_ok_and(|whole| whole.to_string() == *value);
            let dtype = || if values().all(is_whole) { DataType::Int64 } else { DataType::String };
            columns.entry(key.name.clone()).or_insert_with(dtype);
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

    /// The columns that pandas wrote for its index.
    pub fn index(&self) -> &[String] {
        &self.index
    }

    pub fn is_partition_key(&self, column: usize) -> bool {
        self.files.iter().flat_map(|file| &file.part.keys).any(|key| key.name == *self.name(column))
    }

    pub fn dtype(&self, column: usize) -> &DataType {
        &self.columns[column]
    }

    pub fn groups(&self) -> impl Iterator<Item = RowGroup> {
        let count = |file: usize| self.files[file].metadata.row_groups.len();
        (0..self.files.len()).flat_map(move |file| (0..count(file)).map(move |group| RowGroup { file, group }))
    }

    /// A column of a row group, in the type that its part has.
    fn read_as_stored(&self, column: usize, RowGroup { file, group }: RowGroup) -> Result<Series> {
        self.files[file].read(self.name(column), group, self.dtype(column))
    }

    /// A column of a row group in the table's type. It is an error if that changes a cell.
    pub fn read(&self, column: usize, group: RowGroup) -> Result<Series> {
        let (stored, dtype) = (self.read_as_stored(column, group)?, self.dtype(column));
        let series = guarded(|| schema::cast(&stored, dtype))?;
        let may_change = stored.dtype() != dtype && (stored.dtype().is_numeric() || stored.dtype().is_temporal());
        ensure!(
            !may_change || guarded(|| Ok(schema::cast(&series, stored.dtype())?.equals_missing(&stored)))?,
            "column {} has cells of type {} that another part's {dtype} cannot hold; write the parts with one schema",
            quoted(self.name(column)),
            stored.dtype()
        );
        Ok(series)
    }

    /// How the first part that has this column stores it, unless it is nested.
    fn stored_type(&self, column: usize) -> Option<&PrimitiveType> {
        let mut all = self.files.iter().flat_map(|file| schema::plain_columns(&file.metadata));
        all.find(|plain| plain.field_info.name == self.name(column))
    }

    pub fn is_uuid(&self, column: usize) -> bool {
        self.dtype(column).is_binary()
            && self.stored_type(column).is_some_and(|stored| stored.logical_type == Some(PrimitiveLogicalType::Uuid))
    }

    /// Reads Spark's old timestamps to the nanosecond from now on, unless the column has a year that would not fit.
    pub fn keep_nanoseconds(&mut self, column: usize) -> Result<()> {
        let DataType::Datetime(_, zone) = self.dtype(column).clone() else { return Ok(()) };
        if self.stored_type(column).is_none_or(|stored| stored.physical_type != PhysicalType::Int96) {
            return Ok(());
        }
        self.columns[column] = DataType::Datetime(TimeUnit::Nanoseconds, zone.clone());
        let mut overflows = false;
        for group in self.groups() {
            // polars gives this value for a year out of range.
            overflows |= self.read_as_stored(column, group)?.to_physical_repr().max::<i64>()? == Some(i64::MAX);
        }
        if overflows {
            self.columns[column] = DataType::Datetime(TimeUnit::Microseconds, zone);
        }
        Ok(())
    }

    /// A whole column, as [`Self::read`] gives it.
    pub fn series(&self, column: usize) -> Result<Series> {
        let mut whole = Series::new_empty(self.name(column).into(), self.dtype(column));
        self.groups().try_for_each(|group| anyhow::Ok(whole.append_owned(self.read(column, group)?).map(drop)?))?;
        Ok(whole)
    }

    pub fn whole(&self, control: &Control) -> Result<DataFrame> {
        let bytes = 8.0 * self.n_rows as f64 * self.columns.len() as f64;
        control.reserve(bytes, "holding all of this table", "take some of its rows")?;
        let column = |column| control.check().and_then(|()| Ok(self.series(column)?.into()));
        Ok(DataFrame::new(self.n_rows, (0..self.columns.len()).map(column).collect::<Result<_>>()?)?)
    }

    pub fn column(&self, index: usize, rules: &Rules) -> Result<Column> {
        if self.dtype(index).is_nested() {
            return Ok(Column::of(Kind::Nested, vec![f64::NAN; self.n_rows]));
        }
        let mut whole = Series::new_empty("".into(), self.dtype(index));
        for group in self.groups() {
            let stored = self.read_as_stored(index, group)?;
            whole.append_owned(guarded(|| schema::cast(&stored, self.dtype(index)))?)?;
        }
        guarded(|| frame::typed(&whole, rules))
    }
}
