//! Hands a file to the reader of its format.

use super::format::FileFormat;
use super::input::{self, Content, Input, Text};
use super::options::ReadOptions;
use super::parquet::Parts;
use super::sparse::{Sparse, libsvm, market};
use super::{arff, arrow, transpose, workbook};
use crate::control::Control;
use crate::diagnostic::{Warning, refuse};
use anyhow::Result;
use polars::prelude::DataFrame;
use std::path::Path;

/// A table's cells, in one of the few forms that all the formats come to.
pub enum Decoded {
    Text(Text),
    Parquet(Parts),
    /// `index` names the columns that pandas wrote for its index.
    Frame {
        frame: DataFrame,
        index: Vec<String>,
    },
    Sparse(Sparse),
}

pub struct File {
    pub format: FileFormat,
    pub cells: Decoded,
    pub warnings: Vec<Warning>,
}

/// `-` is standard input.
pub fn open(path: &Path, options: &ReadOptions, control: &Control) -> Result<File> {
    let mut file = match input::open(path, control)? {
        Input::File(content) => of_content(content, path, options, control)?,
        Input::Folder { parts, warnings } => {
            File { format: FileFormat::Parquet, cells: Decoded::Parquet(Parts::open(parts)?), warnings }
        }
    };
    if options.transpose {
        file.cells = Decoded::Text(match file.cells {
            Decoded::Text(text) => transpose::of_text(text, &mut file.warnings, control)?,
            Decoded::Frame { frame, index } => transpose::of_frame(&frame, &index, control)?,
            Decoded::Parquet(parts) => transpose::of_frame(&parts.whole(control)?, parts.index(), control)?,
            // Its reader has put each cell in its place.
            Decoded::Sparse(_) if file.format == FileFormat::MatrixMarket => return Ok(file),
            Decoded::Sparse(_) => refuse!("transpose", "--transpose: each line of this format is a sample; drop it"),
        });
    }
    Ok(file)
}

fn of_content(content: Content, path: &Path, options: &ReadOptions, control: &Control) -> Result<File> {
    let format = match FileFormat::of(&content.start)? {
        // Numbers between colons look like libsvm.
        FileFormat::Libsvm if options.delimiter.is_some() => FileFormat::Csv,
        format => format,
    };
    let mut warnings = Vec::new();
    let cells = match format {
        FileFormat::Csv => {
            let Content { stream, length, .. } = content;
            Decoded::Text(Text { stream, length, options: options.clone(), nominal: Vec::new() })
        }
        FileFormat::Parquet => Decoded::Parquet(Parts::open(vec![content.into_part(path)?])?),
        FileFormat::Arrow => {
            let arrow::Loaded { frame, index } = arrow::read(content, path, &mut warnings, control)?;
            Decoded::Frame { frame, index }
        }
        FileFormat::Workbook => Decoded::Text(workbook::read(content, path, options, &mut warnings, control)?),
        FileFormat::Arff => match arff::open(content.without_mark()?)? {
            file if file.is_sparse() => Decoded::Sparse(file.into_sparse(control)?),
            file => Decoded::Text(file.into_text(options)),
        },
        FileFormat::Libsvm => Decoded::Sparse(libsvm::read(content.without_mark()?, options, control)?),
        FileFormat::MatrixMarket => Decoded::Sparse(market::read(content.without_mark()?, options, control)?),
    };
    Ok(File { format, cells, warnings })
}

/// Refuses the options that are for another format.
pub fn check_options(format: FileFormat, options: &ReadOptions) -> Result<()> {
    if options.sheet.is_some() && format != FileFormat::Workbook {
        refuse!("sheet", "--sheet applies only to a workbook; drop it");
    }
    Ok(())
}
