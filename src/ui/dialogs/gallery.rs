//! What can be opened: the built-in scenarios and workloads, something new, or a file.

use egui::{Button, ScrollArea, TextFormat, TextStyle, Ui, text::LayoutJob};

use super::FileForm;
use crate::{
    scenario::{built_in, templates},
    ui::{
        command::{Departure, File},
        host::IN_BROWSER,
        widgets::{buttons::Commands, style::bold},
    },
    workloads,
};

const CARD_WIDTH: f32 = 280.0;
const CARD_HEIGHT: f32 = 72.0;

struct Card {
    title: String,
    note: String,
    departure: Departure,
}

pub struct Gallery {
    /// Headings, each with its cards.
    shelves: indexmap::IndexMap<String, Vec<Card>>,
    form: FileForm,
}

impl Gallery {
    pub(super) fn new(form: FileForm) -> Self {
        let card = |title: &str, note: &str, departure| Card { title: title.into(), note: note.into(), departure };
        let named = |title: &str, name: &str| card(title, name, Departure::Open(vec![name.into()]));
        let mut shelves = indexmap::IndexMap::<String, Vec<Card>>::new();
        let blank = [
            card("New blackboard DAG", "RDDs as tables, with no code", Departure::Blackboard),
            card("New Python program", "PySpark, written here", Departure::Python),
        ];
        shelves.insert("Make your own".into(), blank.into());
        for scenario in built_in().into_iter().filter(|found| !found.is_lesson()) {
            let folder = scenario.name.rsplit_once('/').map_or("scenarios", |(folder, _)| folder);
            let heading = folder.chars().take(1).flat_map(char::to_uppercase).chain(folder.chars().skip(1)).collect();
            shelves.entry(heading).or_default().push(named(&scenario.title(), &scenario.name));
        }
        if IN_BROWSER {
            // A page has no `rddlab new` to get one with.
            let labs = templates().into_iter().filter(|lab| lab.name.contains('/'));
            shelves.insert("Labs".into(), labs.filter_map(|lab| Some(named(&lab.title()?, &lab.name))).collect());
        }
        shelves.insert("Workloads".into(), workloads::all().iter().map(|it| named(it.summary, it.name)).collect());
        Self { shelves, form }
    }

    pub(super) fn show(&mut self, ui: &mut Ui, out: &mut Commands) {
        let columns = ((ui.available_width() / CARD_WIDTH) as usize).max(1);
        let mut chosen = None;
        let height = ui.ctx().content_rect().height() - 264.0;
        ScrollArea::vertical().max_height(height).min_scrolled_height(height).auto_shrink([false, true]).show(
            ui,
            |ui| {
                for (heading, cards) in &self.shelves {
                    ui.label(bold(heading));
                    for row in cards.chunks(columns) {
                        ui.columns(columns, |columns| {
                            for (ui, card) in columns.iter_mut().zip(row) {
                                if show_card(ui, card) {
                                    chosen = Some(card.departure.clone());
                                }
                            }
                        });
                    }
                }
            },
        );
        ui.separator();
        if let Some(departure) = self.form.open(ui).map(|path| Departure::Open(vec![path])).or(chosen) {
            ui.close();
            out.push(File::Leave(departure));
        }
    }
}

fn show_card(ui: &mut Ui, card: &Card) -> bool {
    let font = TextStyle::Body.resolve(ui.style());
    let mut text = LayoutJob::default();
    text.append(&card.title, 0.0, TextFormat::simple(font.clone(), ui.visuals().text_color()));
    text.append(&format!("\n{}", card.note), 0.0, TextFormat::simple(font, ui.visuals().weak_text_color()));
    let response = ui.add(Button::new(text).wrap().min_size([ui.available_width(), CARD_HEIGHT].into()));
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    response.accessible_name(&card.title).clicked()
}
