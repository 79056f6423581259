use std::{fs, path::Path};

use rddlab::{
    export::{self, Error, Instant, Request},
    scene::{Framing, Header, Show, Size, Theme, View},
    trace::EventKind,
};
use resvg::tiny_skia::Pixmap;

use crate::lessons::*;

const SMALL: Size = Size::new(320.0, 180.0);

fn request(at: &str, until: &str) -> Request {
    let instant = |text: &str| (!text.is_empty()).then(|| text.parse::<Instant>().unwrap());
    Request { framing: Framing { size: SMALL, ..Framing::default() }, at: instant(at), until: instant(until) }
}

fn render(show: &Show, request: &Request, path: &Path) -> Result<Vec<u8>, Error> {
    export::render(show, request, path, &|_, _| true).map(|()| fs::read(path).unwrap())
}

fn titled(title: &str) -> rddlab::scene::Scene {
    let mut trace = show(TOTALS, &[]).runs[0].trace().clone();
    if let EventKind::RunStarted(run) = &mut trace.events[0].kind {
        run.title = title.into();
    }
    let show = Show::of([trace]);
    show.draw(&Framing { view: View::Jobs, size: Size::new(640.0, 360.0), ..Framing::default() }, &show.cue(0.0))
}

#[test]
fn a_png_has_the_size_and_the_page_colour_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    let mut request = request("", "");
    request.framing.theme = Theme::Dark;
    let png = Pixmap::decode_png(&render(&show(TOTALS, &[]), &request, &folder.path().join("a.PNG")).unwrap()).unwrap();
    assert_eq!((png.width(), png.height()), (320, 180));
    assert_eq!(png.data()[..4], Theme::Dark.palette().page.0);
}

#[test]
fn a_named_moment_gives_its_caption() {
    let folder = tempfile::tempdir().unwrap();
    let svg = render(&show(TOTALS, &["crash:1@job 2"]), &request("fault", ""), &folder.path().join("a.svg")).unwrap();
    assert!(String::from_utf8(svg).unwrap().contains(">Node 1 crashed. Lost: "));
}

#[test]
fn markup_and_other_scripts_in_a_title_stay_text() {
    let title = "</text><script>a & \"b\"</script> Привет 日本語";
    let svg = export::svg(&titled(&format!("{title}\u{7}")));
    let document = resvg::usvg::roxmltree::Document::parse(&svg).expect("well-formed XML");
    assert!(document.descendants().all(|node| !node.has_tag_name("script")));
    assert!(document.descendants().any(|node| node.has_tag_name("text") && node.text().unwrap().starts_with(title)));
}

#[test]
fn text_is_drawn_in_a_png_and_no_signs_are_merged_into_ligatures() {
    let png = |title| export::png(&titled(title)).unwrap();
    assert_ne!(png("Привет"), png("Пока"));
    assert_ne!(png("a -> b"), png("a → b"));
    assert_eq!(png("a -> b"), png("a -> b"));
}

#[test]
fn a_gif_plays_for_as_long_as_its_steps_and_ends_on_their_last_picture() {
    let (folder, show) = (tempfile::tempdir().unwrap(), show(TOTALS, &["crash:1@job 2"]));
    let gif = render(&show, &request("program", "action"), &folder.path().join("a.gif")).unwrap();
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut decoder = options.read_info(&gif[..]).unwrap();
    let (mut screen, mut frames, mut hundredths) = (vec![[0u8; 4]; 320 * 180], 0, 0);
    while let Some(frame) = decoder.read_next_frame().unwrap() {
        for (index, pixel) in frame.buffer.as_chunks::<4>().0.iter().enumerate().filter(|(_, pixel)| pixel[3] > 0) {
            let (x, y) =
                (index % frame.width as usize + frame.left as usize, index / frame.width as usize + frame.top as usize);
            screen[y * 320 + x] = *pixel;
        }
        (frames, hundredths) = (frames + 1, hundredths + frame.delay);
    }
    let [from, to] = ["program", "action"].map(|at| at.parse::<Instant>().unwrap().screen_time(&show, 0).unwrap());
    let held_at_the_end = 3.0;
    assert!(frames > 1 && (f64::from(hundredths) / 100.0 - held_at_the_end - (to - from)).abs() <= 0.21);

    let still =
        Pixmap::decode_png(&render(&show, &request("action", ""), &folder.path().join("a.png")).unwrap()).unwrap();
    let is_off = |(a, b): &(&[u8; 4], &[u8; 4])| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > 48);
    assert!(screen.iter().zip(still.data().as_chunks::<4>().0).filter(is_off).count() < screen.len() / 200);
}

#[test]
fn a_cancelled_gif_leaves_the_old_file_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.gif");
    fs::write(&path, "old").unwrap();
    let result = export::render(&show(TOTALS, &[]), &request("", ""), &path, &|_, _| false);
    assert!(matches!(result, Err(Error::Cancelled)));
    assert_eq!((fs::read_to_string(&path).unwrap(), fs::read_dir(&folder).unwrap().count()), ("old".into(), 1));
}

#[test]
fn what_cannot_be_shown_is_refused_with_the_choices_and_writes_nothing() {
    let (folder, show) = (tempfile::tempdir().unwrap(), show(TOTALS, &[]));
    let refusal = |request: Request, name| render(&show, &request, &folder.path().join(name)).unwrap_err().to_string();
    assert_says(&[refusal(request("", ""), "a.jpg")], ".png, .svg, .pdf or .gif");
    assert_says(&[refusal(request("job 7", ""), "a.png")], "3 jobs");
    assert_says(&[refusal(request("end", "start"), "a.gif")], "would end before it starts");
    let solo = Request { framing: Framing { solo: Some(4), ..Framing::default() }, ..Request::default() };
    assert_says(&[refusal(solo, "a.png")], "there is no run 4; choose 0 (lineage)");
    assert_says(&[export::parse_subject("rdd:totls", &show.runs[0]).unwrap_err().to_string()], "lines, pairs, totals");
    assert!(export::parse_size("100000x5").is_err() && "noon".parse::<Instant>().is_err());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn a_pdf_is_one_slide_of_shapes_with_no_bitmap() {
    let folder = tempfile::tempdir().unwrap();
    let pdf = render(&show(TOTALS, &[]), &Request::default(), &folder.path().join("a.pdf")).unwrap();
    let text = String::from_utf8_lossy(&pdf);
    assert!(text.starts_with("%PDF-") && text.contains("/MediaBox [0 0 960 540]") && !text.contains("/Image"));
    let mut content = String::new();
    let stream = &pdf[memchr::memmem::find(&pdf, b"stream\n").unwrap() + 7..];
    std::io::Read::read_to_string(&mut flate2::read::ZlibDecoder::new(stream), &mut content).unwrap();
    let count = |operator| content.lines().filter(|line| line.rsplit(' ').next() == Some(operator)).count();
    assert!(count("c") > 500 && count("f") > 20 && count("q") == count("Q"));
}

#[test]
fn a_bare_picture_has_the_view_and_no_title_or_caption() {
    let show = show(TOTALS, &[]);
    let cue = show.cue(show.track.length());
    let words = |header| {
        let scene = show.draw(&Framing { header, ..View::Graph.into() }, &cue);
        ["Totals", &cue.caption, "pairs"].map(|words| scene.texts().any(|text| text.text == words))
    };
    assert_eq!((words(Header::Full), words(Header::Bare)), ([true; 3], [false, false, true]));
}
