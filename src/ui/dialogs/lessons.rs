//! The gallery of lessons: each is a question, under a small picture of its own run.

use std::sync::mpsc::{self, Receiver};

use egui::{Rect, Role, ScrollArea, Sense, StrokeKind, TextStyle, Ui, WidgetInfo, pos2, vec2};

use crate::{
    export::{Framing, Staged},
    lab::Lab,
    scenario::{Draft, Scenario, built_in},
    scene::{
        Scene, Size, Theme,
        theme::{GAP, PAGE},
    },
    ui::{App, files::Departure, paint},
};

const CARD_WIDTH: f32 = 272.0;
/// The shares of a page, at its top and its bottom, that the title, the caption and the key take.
const CROPPED: [f32; 2] = [0.125, 0.05];
const PICTURE: Size = Size::new(CARD_WIDTH - GAP, (CARD_WIDTH - GAP) * PAGE.usual.height / PAGE.usual.width);
/// A line for the topic, and two for the question.
const WORDS_HEIGHT: f32 = 68.0;

struct Card {
    name: String,
    topic: String,
    question: String,
    picture: Option<Scene>,
}

pub struct Lessons {
    cards: Vec<Card>,
    /// The lessons are run one by one, until this is dropped.
    pictures: Receiver<(usize, Scene)>,
}

impl Lessons {
    pub fn new(context: &egui::Context, theme: Theme) -> Self {
        let lessons = built_in().into_iter().filter(|found| found.is_lesson());
        let read = lessons.filter_map(|found| Some((Scenario::new(&Draft::typed(found.text)).ok()?, found.name)));
        let (scenarios, names): (Vec<_>, Vec<_>) = read.unzip();
        let card = |(scenario, name): (&Scenario, String)| Card {
            name,
            topic: scenario.lesson.as_ref().map(|lesson| lesson.topic.clone()).unwrap_or_default(),
            question: scenario.title.clone(),
            picture: None,
        };
        let cards = scenarios.iter().zip(names).map(card).collect();
        let ((sender, pictures), context) = (mpsc::channel(), context.clone());
        let draw = move || {
            let framing = Framing { size: PICTURE, theme, ..Framing::default() };
            for (index, scenario) in scenarios.iter().enumerate() {
                let Ok(Some((staged, show))) = Staged::rehearse(scenario, &Lab::default()) else { continue };
                if sender.send((index, staged.reveal.draw(&show, &framing))).is_err() {
                    return;
                }
                context.request_repaint();
            }
        };
        // Without the thread, the cards have only their words.
        std::thread::Builder::new().spawn(draw).ok();
        Self { cards, pictures }
    }
}

impl App {
    pub(super) fn lessons(&mut self, ui: &mut Ui, lessons: &mut Lessons) {
        lessons.pictures.try_iter().for_each(|(index, scene)| lessons.cards[index].picture = Some(scene));
        let columns = (((ui.available_width() + GAP) / (CARD_WIDTH + GAP)) as usize).max(1);
        ui.weak(format!(
            "{} questions, in the order of a course. Each stops for your prediction.",
            lessons.cards.len()
        ));
        ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
        let height = ui.ctx().content_rect().height() - 176.0;
        let mut chosen = None;
        ScrollArea::vertical().max_height(height).min_scrolled_height(height).auto_shrink([false, true]).show(
            ui,
            |ui| {
                for (row, cards) in lessons.cards.chunks(columns).enumerate() {
                    ui.horizontal(|ui| {
                        for (column, card) in cards.iter().enumerate() {
                            if show_card(ui, card, row * columns + column + 1) {
                                chosen = Some(card.name.clone());
                            }
                        }
                    });
                }
            },
        );
        if let Some(name) = chosen {
            ui.close();
            self.leave(Departure::Open(vec![name.into()]));
        }
    }
}

fn show_card(ui: &mut Ui, card: &Card, number: usize) -> bool {
    let shown = vec2(PICTURE.width, PICTURE.height * (1.0 - CROPPED[0] - CROPPED[1]));
    let (area, response) = ui.allocate_exact_size(vec2(CARD_WIDTH, shown.y + WORDS_HEIGHT + 2.0 * GAP), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &card.question));
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    if ui.is_rect_visible(area) {
        let (look, painter) = (ui.style().interact(&response), ui.painter_at(area));
        painter.rect(area, look.corner_radius, look.weak_bg_fill, look.bg_stroke, StrokeKind::Inside);
        let frame = Rect::from_min_size(area.min + vec2(GAP, GAP) / 2.0, shown);
        if let Some(scene) = &card.picture {
            paint::scene(&ui.painter_at(frame), frame.min.to_vec2() - vec2(0.0, PICTURE.height * CROPPED[0]), scene);
        }
        let mut corner = pos2(area.left() + GAP, frame.bottom() + GAP);
        let (topic, visuals) = (format!("{number}. {}", card.topic), ui.visuals());
        for (text, ink) in [(topic, visuals.weak_text_color()), (card.question.clone(), visuals.text_color())] {
            let lines = painter.layout(text, TextStyle::Body.resolve(ui.style()), ink, CARD_WIDTH - 2.0 * GAP);
            painter.galley(corner, lines.clone(), ink);
            corner.y += lines.size().y;
        }
    }
    response.clicked()
}
