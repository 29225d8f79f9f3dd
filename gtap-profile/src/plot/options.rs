//! What a picture shows, and in which format.

use crate::Region;

/// What to draw. The default is the whole run as PNG, a row for each worker, coloured by batch size.
///
/// ```
/// use gtap_profile::{ColorBy, PlotOptions, Region};
///
/// let options = PlotOptions::default().color_by(ColorBy::Function).region(Region::default().workers(0..=63));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct PlotOptions {
    pub(super) format: ImageFormat,
    pub(super) color_by: ColorBy,
    pub(super) group_by: GroupBy,
    pub(super) region: Region,
}

impl PlotOptions {
    /// The files' format.
    pub fn format(self, format: ImageFormat) -> Self {
        Self { format, ..self }
    }

    /// What the timeline's colours say.
    pub fn color_by(self, color_by: ColorBy) -> Self {
        Self { color_by, ..self }
    }

    /// What orders the timeline's rows.
    pub fn group_by(self, group_by: GroupBy) -> Self {
        Self { group_by, ..self }
    }

    /// The workers and the time to draw.
    pub fn region(self, region: Region) -> Self {
        Self { region, ..self }
    }
}

/// The format of a picture's file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageFormat {
    /// Pixels.
    #[default]
    Png,
    /// Text and axes as vectors, around the data as pixels.
    Svg,
}

/// What the colour of executing time says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColorBy {
    /// The tasks in the batch. Block mode has no batches, and shows the task function instead.
    #[default]
    BatchSize,
    /// The task function.
    Function,
}

/// What orders the rows of a timeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum GroupBy {
    /// The worker's id.
    #[default]
    Worker,
    /// The multiprocessor that it ran on.
    Sm,
}
