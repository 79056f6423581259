//! Made-up input, as lines of text. A line depends on the seed, its number and the count of lines, and so not on
//! how the lines are partitioned.

use std::fmt::Write;

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

const COMMON_WORDS: &str = "the of and to a in is that it for on as with data by at from node task memory disk \
                            stage job key value cluster record lost cache network driver block file copy map";
const COMPONENTS: [&str; 5] = ["HDFS", "MySQL", "PHP", "Apache", "Cron"];
const PROBLEMS: [&str; 4] = ["connection refused", "timed out", "disk is full", "permission denied"];
const PROJECTS: [&str; 8] = ["en", "ja", "de", "es", "fr", "ru", "it", "pl"];
const WORDS_A_LINE: usize = 10;

/// The shape of a generated graph.
#[derive(Clone, Copy, Debug)]
pub struct Graph {
    /// The mean number of links on a page.
    pub degree: u32,
    /// A link goes to the nth page with a chance of about `n^-skew`.
    pub skew: f64,
    /// Shorter names are padded to this.
    pub name_length: u32,
}

impl Graph {
    pub const DEFAULT: Self = Self { degree: 10, skew: 0.6, name_length: 0 };
}

/// The line being written, with its own random numbers.
pub(super) struct Row<'a> {
    number: u64,
    of: u64,
    seed: u64,
    random: Xoshiro256PlusPlus,
    text: &'a mut String,
}

impl<'a> Row<'a> {
    pub fn new(seed: u64, number: u64, of: u64, text: &'a mut String) -> Self {
        Self { number, of, seed, random: keyed(seed, number), text }
    }

    /// Ten words, with the frequencies of natural text.
    pub fn words(&mut self) {
        for at in 0..WORDS_A_LINE {
            self.text.push_str(if at == 0 { "" } else { " " });
            let rank = self.zipf((self.of / 4).clamp(50, 50_000), 1.0);
            match COMMON_WORDS.split(' ').nth(rank as usize) {
                Some(word) => self.text.push_str(word),
                None => syllables(rank, self.text),
            }
        }
    }

    /// `source target`. As in a crawl, a page's links lie close together.
    pub fn link(&mut self, graph: Graph) {
        let degree = u64::from(graph.degree);
        let pages = self.of.div_ceil(degree).max(2);
        let source = (self.number + self.random.random_range(0..degree)) / degree % pages;
        let target = self.zipf(pages, graph.skew);
        for (page, after) in [(source, " "), (target, "")] {
            let end = self.text.len() + graph.name_length as usize;
            title(page, self.text);
            self.text.extend(std::iter::repeat_n('_', end.saturating_sub(self.text.len())));
            self.text.push_str(after);
        }
    }

    /// `source target length`
    pub fn road(&mut self) {
        self.link(Graph { skew: 0.0, ..Graph::DEFAULT });
        let length = self.random.random_range(1..=9);
        self.put(format_args!(" {length}"));
    }

    /// `level component message time`, with tabs. One line in five is an error.
    pub fn log(&mut self) {
        let level = ["ERROR", "WARN", "INFO", "INFO", "INFO"][self.random.random_range(0..5)];
        let component = COMPONENTS[self.zipf(COMPONENTS.len() as u64, 0.5) as usize];
        let message = if level == "INFO" { "request served" } else { PROBLEMS[self.random.random_range(0..4)] };
        let second = self.number * 86_400 / self.of;
        let (hour, minute, second) = (second / 3600, second / 60 % 60, second % 60);
        self.put(format_args!("{level}\t{component}\t{message}\t{hour:02}:{minute:02}:{second:02}"));
    }

    /// `project title views bytes`, as in Wikimedia's hourly page counts.
    pub fn page_views(&mut self) {
        let project = PROJECTS[self.zipf(PROJECTS.len() as u64, 1.0) as usize];
        self.put(format_args!("{project} "));
        let page = self.zipf((self.of / 4).max(10), 0.8);
        if page == 0 {
            self.text.push_str("Main_Page");
        } else {
            title(page * 7 % 97 + 97, self.text);
            self.text.push('_');
            title(page, self.text);
        }
        let views = 1 + self.zipf(1_000, 1.5);
        let bytes = views * self.random.random_range(5_000..50_000);
        self.put(format_args!(" {views} {bytes}"));
    }

    /// A first name. A few are very common.
    pub fn name(&mut self) {
        let rank = self.zipf((self.of / 20).clamp(20, 5_000), 0.9);
        title(keyed(!self.seed, rank).random_range(0..500_000), self.text);
    }

    /// A random key and a payload, 100 bytes with the line break, as in the Sort Benchmark.
    pub fn sort_record(&mut self) {
        for _ in 0..10 {
            self.text.push(self.random.random_range('a'..='z'));
        }
        let number = self.number;
        self.put(format_args!(" {number:.<88}"));
    }

    /// A point near one of `clusters` centres.
    pub fn point(&mut self, dimensions: u32, clusters: u32) {
        let mut centre = keyed(!self.seed, self.random.random_range(0..clusters).into());
        for at in 0..dimensions {
            let value = centre.random_range(-9.0..9.0) + self.normal() * 0.5;
            self.put(format_args!("{}{value:.6}", if at == 0 { "" } else { " " }));
        }
    }

    pub fn labelled_point(&mut self, dimensions: u32) {
        let (label, point) = self.draw_labelled_point(dimensions);
        self.put(format_args!("{label}"));
        point.iter().for_each(|value| self.put(format_args!(" {value:.6}")));
    }

    /// A label of 1 or -1, and a point from one of two clouds that overlap.
    pub fn draw_labelled_point(&mut self, dimensions: u32) -> (f64, super::Point) {
        let label = if self.random.random() { 1.0 } else { -1.0 };
        let mut direction = keyed(!self.seed, 0);
        (label, (0..dimensions).map(|_| label * direction.random_range(-1.0..1.0) + self.normal()).collect())
    }

    fn put(&mut self, text: std::fmt::Arguments) {
        self.text.write_fmt(text).expect("a String takes any text");
    }

    /// A rank under `count`, whose chance falls as about `rank^-exponent`.
    fn zipf(&mut self, count: u64, exponent: f64) -> u64 {
        let (share, end, rise) = (self.random.random::<f64>(), count as f64 + 1.0, 1.0 - exponent);
        let rank = match rise.abs() {
            ..1e-9 => libm::pow(end, share),
            _ => libm::pow(1.0 + share * (libm::pow(end, rise) - 1.0), 1.0 / rise),
        };
        (rank as u64).clamp(1, count) - 1
    }

    /// By Box and Muller's method.
    fn normal(&mut self) -> f64 {
        let radius = libm::sqrt(-2.0 * libm::log(1.0 - self.random.random::<f64>()));
        radius * libm::cos(std::f64::consts::TAU * self.random.random::<f64>())
    }
}

fn keyed(seed: u64, key: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(Xoshiro256PlusPlus::seed_from_u64(seed).random::<u64>() ^ key)
}

/// A word that can be read aloud. No two numbers share one.
fn syllables(mut number: u64, text: &mut String) {
    const CONSONANTS: &[u8; 16] = b"mklrstnbdvjphzgf";
    const VOWELS: &[u8; 5] = b"aioeu";
    let mut previous = 0;
    for written in 0.. {
        if number == 0 && written >= 2 {
            break;
        }
        // Adding the syllable before keeps small numbers from all ending alike.
        previous = (number % 80 + previous * 7 + written * 3) % 80;
        text.extend([CONSONANTS[previous as usize % 16], VOWELS[previous as usize % 5]].map(char::from));
        number /= 80;
    }
}

fn title(number: u64, text: &mut String) {
    let start = text.len();
    syllables(number, text);
    text[start..=start].make_ascii_uppercase();
}
