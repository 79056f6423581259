//! What can be opened: the lessons, a new program, a file, or an example.

use std::path::Path;

use egui::{Button, FontId, TextFormat, Ui, text::LayoutJob};

use super::FileForm;
use crate::{
    scenario::{built_in, templates},
    scene::{
        Face, Theme,
        theme::{GAP, PROSE, SMALL},
    },
    ui::{
        command::{Command, Departure, File, Question},
        host::IN_BROWSER,
        state::{Recent, to_open},
        widgets::{
            buttons::{Commands, tab},
            style::{bold, color, family},
        },
    },
    units::words::capital,
    workloads,
};

const LEAST_COLUMN: f32 = 340.0;
/// Most shelves fit in this, so that the dialog holds still as they are chosen.
const SHELF_HEIGHT: f32 = 220.0;
const FIRST_SHELF: &str = "Spark";

pub struct Gallery {
    /// Each has titles, with what they open.
    shelves: indexmap::IndexMap<String, Vec<(String, Command)>>,
    shelf: usize,
    recent: Vec<(String, Command)>,
    form: FileForm,
}

impl Gallery {
    pub(super) fn new(form: FileForm, recent: &Recent) -> Self {
        let named = |title: &str, name: &str| (title.to_owned(), leave(Departure::Open(vec![name.into()])));
        let mut shelves = indexmap::IndexMap::<String, Vec<_>>::new();
        for scenario in built_in().into_iter().filter(|found| !found.is_lesson()) {
            let shelf = scenario.name.rsplit_once('/').map_or(FIRST_SHELF.into(), |(folder, _)| capital(folder));
            shelves.entry(shelf).or_default().push(named(&scenario.title(), &scenario.name));
        }
        shelves
            .entry(FIRST_SHELF.into())
            .or_default()
            .push(("New blackboard DAG".into(), leave(Departure::Blackboard)));
        let labs = templates().into_iter().filter_map(|lab| {
            let folder =
                std::env::home_dir().unwrap_or_default().join("rddlab-labs").join(lab.name.strip_prefix("labs/")?);
            let title = lab.title()?;
            // A page keeps the lab's files by itself.
            Some(if IN_BROWSER {
                named(&title, &lab.name)
            } else {
                (title, Question::Lab(lab.name, folder, None).into())
            })
        });
        shelves.insert("Labs".into(), labs.collect());
        shelves.insert("Workloads".into(), workloads::all().iter().map(|it| named(it.summary, it.name)).collect());
        let recent = recent.files().map(|file| {
            let name = file.parent().and_then(Path::parent).and_then(|above| file.strip_prefix(above).ok());
            (name.unwrap_or(file).display().to_string(), leave(Departure::Open(vec![file.to_owned()])))
        });
        Self { shelves, shelf: 0, recent: recent.collect(), form }
    }

    pub(super) fn show(&mut self, ui: &mut Ui, theme: Theme, out: &mut Commands) {
        let columns = ((ui.available_width() / LEAST_COLUMN) as usize).clamp(1, 2);
        let ways: [(_, _, Command); 2] = [
            ("Lessons", "Learn Spark and Hadoop, step by step", Question::Lessons.into()),
            ("New Python program", "Write PySpark here, and watch it run", leave(Departure::Python)),
        ];
        let way = in_columns(ui, &ways, columns, |ui, (title, note, _)| card(ui, title, note, theme));

        ui.add_space(GAP);
        ui.label(bold("Your own file"));
        let own = self.form.open(ui).map(|path| leave(Departure::Open(to_open(vec![path]))));
        if !self.recent.is_empty() {
            ui.label(bold("Last used"));
        }
        let own = own.or(choose(ui, &self.recent, columns));

        ui.add_space(GAP);
        ui.label(bold("Examples"));
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = [0.0; 2].into();
            for (position, name) in self.shelves.keys().enumerate() {
                self.shelf = if tab(ui, name, position == self.shelf).clicked() { position } else { self.shelf };
            }
        });
        let example = ui.scope(|ui| {
            ui.set_min_height(SHELF_HEIGHT);
            choose(ui, &self.shelves[self.shelf], columns)
        });
        if let Some(command) = way.map(|way| way.2.clone()).or(own).or(example.inner) {
            ui.close();
            out.push(command);
        }
    }
}

fn choose(ui: &mut Ui, titles: &[(String, Command)], columns: usize) -> Option<Command> {
    let button = |ui: &mut Ui, (title, _): &(String, Command)| {
        ui.add(Button::new(title).wrap().frame_when_inactive(false).min_size([ui.available_width(), 0.0].into()))
    };
    let spacing = std::mem::replace(&mut ui.spacing_mut().item_spacing.y, 4.0);
    let chosen = in_columns(ui, titles, columns, button);
    ui.spacing_mut().item_spacing.y = spacing;
    chosen.map(|(_, command)| command.clone())
}

fn leave(departure: Departure) -> Command {
    File::Leave(departure).into()
}

/// Gives the item that was clicked.
fn in_columns<'a, T>(
    ui: &mut Ui,
    items: &'a [T],
    columns: usize,
    show: impl Fn(&mut Ui, &T) -> egui::Response,
) -> Option<&'a T> {
    let mut chosen = None;
    for row in items.chunks(columns) {
        ui.columns(columns, |columns| {
            for (ui, item) in columns.iter_mut().zip(row) {
                let response = show(ui, item);
                if response.gained_focus() {
                    response.scroll_to_me(None);
                }
                chosen = response.clicked().then_some(item).or(chosen);
            }
        });
    }
    chosen
}

fn card(ui: &mut Ui, title: &str, note: &str, theme: Theme) -> egui::Response {
    let (mut text, palette) = (LayoutJob::default(), theme.palette());
    text.append(title, 0.0, TextFormat::simple(FontId::new(PROSE, family(Face::Bold)), color(palette.ink)));
    text.append(&format!("\n{note}"), 0.0, TextFormat::simple(FontId::proportional(SMALL), color(palette.quiet)));
    ui.spacing_mut().button_padding = [16.0, 14.0].into();
    ui.visuals_mut().widgets.inactive.weak_bg_fill = color(palette.panel);
    let button = Button::new(text).wrap().corner_radius(10).min_size([ui.available_width(), 0.0].into());
    ui.add(button).accessible_name(title)
}
