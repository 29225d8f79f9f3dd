//! Pictures of a run, drawn with no system library.

mod coloring;
mod figure;
mod histograms;
mod palette;
mod panel;
mod render;
mod row;
mod stack;
mod timeline;
mod utilization;

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::analysis::activity::Activity;
use crate::{Analysis, View};

/// What to draw. The default is the whole run as PNG, coloured by batch size.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlotOptions {
    /// The files' format.
    pub format: ImageFormat,
    /// What the timeline's colours say.
    pub color_by: ColorBy,
    /// Whether the timeline orders its rows by SM, rather than by worker id.
    pub group_by_sm: bool,
    /// The workers and the time to draw.
    pub view: View,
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

impl Analysis<'_> {
    /// Writes `timeline`, `utilization` and `histograms` into a directory, which is created if need
    /// be, and gives their paths in that order.
    ///
    /// An empty view, or options that need what was not recorded, are
    /// [`InvalidInput`](io::ErrorKind::InvalidInput).
    ///
    /// ```
    /// use gtap_profile::{Analysis, PlotOptions, Profile};
    ///
    /// let profile = Profile::read("tests/fixtures/gtap-v2-thread")?;
    /// let scratch = tempfile::tempdir()?;
    /// let paths = Analysis::new(&profile).unwrap().plot(scratch.path(), &PlotOptions::default())?;
    /// assert!(paths[0].ends_with("timeline.png"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn plot(&self, directory: impl AsRef<Path>, options: &PlotOptions) -> io::Result<Vec<PathBuf>> {
        self.check_recorded(options)?;
        let mut selection = options.view.select(self.run, self.span)?;
        if options.group_by_sm {
            selection.workers.sort_by_key(|&id| self.run.workers[id].sm);
        }
        let activity = Activity::of(self.run, self.span, &selection, panel::COLUMNS);
        let figures = [
            ("timeline", timeline::draw(self, options, &selection.workers, &activity)),
            ("utilization", utilization::draw(self, &activity)),
            ("histograms", histograms::draw(self, &selection)),
        ];
        let directory = directory.as_ref();
        let write = |(name, figure): &(&str, figure::Figure)| {
            let (bytes, extension) = match options.format {
                ImageFormat::Png => (render::png(figure)?, "png"),
                ImageFormat::Svg => (render::svg(figure)?, "svg"),
            };
            let path = directory.join(name).with_extension(extension);
            match fs::create_dir_all(directory).and_then(|()| fs::write(&path, bytes)) {
                Ok(()) => Ok(path),
                Err(error) => Err(io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))),
            }
        };
        figures.iter().map(write).collect()
    }

    fn check_recorded(&self, options: &PlotOptions) -> io::Result<()> {
        let refuse = |cause| Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
        if options.color_by == ColorBy::Function && self.run.function_names.is_empty() {
            return refuse("this profile did not record task functions; colour by batch size instead");
        }
        if options.group_by_sm && self.run.workers.iter().all(|worker| worker.sm.is_none()) {
            return refuse(
                "this profile did not record SMs (the CPU back end and GTaP have none); leave its rows by worker",
            );
        }
        Ok(())
    }
}
