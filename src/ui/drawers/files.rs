//! The files that a run read and saved, and one of them opened.

use std::{
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
};

use egui::{Button, Color32, ColorImage, Id, Image, Label, RichText, TextureHandle, TextureOptions, Ui};

use crate::{
    disk,
    python::{MOST_KEPT, Program, SavedFile},
    scenario::is_scenario,
    scene::Theme,
    ui::{
        command::{Departure, File},
        host,
        state::{Stream, Transcript, Workspace},
        widgets::{buttons::Commands, text_view::TextView},
    },
    units::Bytes,
};

const MOST_LISTED: usize = 1_000;

/// Gives the one that was clicked.
pub(super) fn list(ui: &mut Ui, workspace: &Workspace) -> Option<SavedFile> {
    let (transcript, folder) = (&workspace.transcript, workspace.folder());
    let name = |path: &Path| host::shown(&folder.join(path)).strip_prefix(host::shown(&folder)).map(Path::to_owned);
    let row = |ui: &mut Ui, path: &Path, size: Bytes| {
        let name = name(path).unwrap_or_else(|_| path.to_owned()).to_string_lossy().into_owned();
        let button = Button::new(RichText::new(&name).monospace()).right_text(size.to_string()).truncate();
        let button = button.frame_when_inactive(false).min_size([ui.available_width(), 0.0].into());
        ui.add(button).accessible_name(name).clicked()
    };
    ui.spacing_mut().item_spacing.y = 0.0;
    let mut chosen = None;
    if !transcript.saved.is_empty() {
        ui.weak("Saved. They last until the next run.");
    }
    for file in &transcript.saved {
        chosen = row(ui, &file.path, file.size).then(|| file.clone()).or(chosen);
    }
    if transcript.unlisted > 0 {
        ui.weak(format!("And {} more.", transcript.unlisted));
    }
    let read = Vec::from_iter(workspace.data().map(|(path, size)| (path.to_owned(), size)));
    let mut others = host::files();
    others.retain(|(path, _)| !transcript.read.contains_key(path) && !workspace.is_edited_here(path));
    if transcript.saved.is_empty() && read.is_empty() && others.is_empty() {
        ui.weak("The program has read and saved no files.");
        if !host::IN_BROWSER {
            ui.add(Label::new(RichText::new(format!("It looks for them in {}", folder.display())).weak()).wrap());
        }
    }
    for (heading, files) in [("Read", read), ("Also in this page", others)].into_iter().filter(|it| !it.1.is_empty()) {
        ui.weak(heading);
        for (path, size) in files.iter().take(MOST_LISTED) {
            chosen = row(ui, path, *size).then(|| from_disk(path.clone(), *size)).or(chosen);
        }
        if files.len() > MOST_LISTED {
            ui.weak(format!("And {} more.", files.len() - MOST_LISTED));
        }
    }
    chosen
}

/// Of a large file, only its start.
fn from_disk(path: PathBuf, size: Bytes) -> SavedFile {
    let mut start = Vec::new();
    let read = disk::open(&path).and_then(|file| file.take(MOST_KEPT.0).read_to_end(&mut start));
    SavedFile { path, size, contents: read.ok().map(|_| Arc::from(start)) }
}

/// A file that was chosen, in place of the code.
pub(super) struct Viewer {
    pub file: SavedFile,
    /// Or why it cannot be shown.
    contents: Result<Contents, String>,
    is_saved: bool,
    /// The transcript's, when the file was taken.
    revision: u64,
    id: Id,
}

enum Contents {
    Text(String),
    Picture(TextureHandle),
}

fn picture(ui: &Ui, bytes: &[u8]) -> Option<Contents> {
    let (image, side) = (image::load_from_memory(bytes).ok()?, ui.input(|input| input.max_texture_side) as u32);
    let pixels =
        if image.width().max(image.height()) > side { image.thumbnail(side, side) } else { image }.into_rgba8();
    let image = ColorImage::from_rgba_unmultiplied([pixels.width() as usize, pixels.height() as usize], &pixels);
    Some(Contents::Picture(ui.ctx().load_texture("file", image, TextureOptions::LINEAR)))
}

impl Viewer {
    pub fn new(ui: &Ui, file: SavedFile, transcript: &Transcript, id: Id) -> Self {
        let contents = match &file.contents {
            None => Err(format!("Only {MOST_KEPT} of a run's files are kept. `rddlab run` saves them all.")),
            Some(bytes) if bytes.is_empty() => Err("It is empty.".into()),
            Some(bytes) if bytes.contains(&0) => picture(ui, bytes).ok_or("It is not text, PNG or JPEG.".into()),
            Some(bytes) => Ok(Contents::Text(String::from_utf8_lossy(bytes).into_owned())),
        };
        let is_saved = transcript.saved.iter().any(|saved| saved.path == file.path);
        Self { file, contents, is_saved, revision: transcript.revision, id }
    }

    /// The file as the latest run left it, if that has one.
    pub fn renewed(self, ui: &Ui, workspace: &Workspace) -> Option<Self> {
        let (transcript, path) = (&workspace.transcript, &self.file.path);
        if self.revision == transcript.revision || workspace.queue.is_working() {
            return Some(self);
        }
        let file = match self.is_saved {
            true => transcript.saved.iter().find(|saved| saved.path == *path)?.clone(),
            false => from_disk(path.clone(), Bytes(disk::size(path)?)),
        };
        Some(Self::new(ui, file, transcript, self.id))
    }

    pub fn name(&self) -> String {
        self.file.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn buttons(&self, ui: &mut Ui, out: &mut Commands) {
        let SavedFile { path, size, contents } = &self.file;
        match contents.as_ref().map(|bytes| bytes.len() as u64) {
            Some(held) if held < size.0 => _ = ui.weak(format!("The first {MOST_KEPT} of")),
            Some(_) => {
                let label = if host::IN_BROWSER { "Download" } else { "Save a copy…" };
                out.button(ui, Button::new(label), File::Copy(self.file.clone(), None));
            }
            None => {}
        }
        if path.is_absolute() && (Program::is_program(path) || is_scenario(path)) {
            let open = Departure::Open(vec![host::shown(path)]);
            out.button(ui, Button::new("Open it"), File::Leave(open));
        }
        ui.weak(size.to_string());
    }

    pub fn show(&self, ui: &mut Ui, theme: Theme) {
        match &self.contents {
            // A chart with no background is drawn for white paper.
            Ok(Contents::Picture(texture)) => {
                let image = Image::new(texture).max_size(ui.available_size()).bg_fill(Color32::WHITE);
                ui.vertical_centered(|ui| ui.add(image.alt_text(format!("The picture {}", self.name()))));
            }
            Ok(Contents::Text(text)) => {
                let pieces = &[(Stream::Stdout, text.as_str())];
                let view =
                    TextView { id: self.id, name: "The file", pieces, revision: self.revision, follows: false, theme };
                view.show(ui, ui.available_height());
            }
            Err(why) => _ = ui.weak(why),
        }
    }
}
