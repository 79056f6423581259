//! rddlab beside real PySpark, as whole processes on the same fresh inputs. `book/src/speed.md` has the method.

use std::{
    env, fs,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    process::{Command, ExitCode},
    thread,
    time::{Duration, Instant},
};

use clap::Parser;
use rand::{
    RngExt, SeedableRng,
    distr::{Distribution, weighted::WeightedIndex},
    rngs::ChaCha8Rng,
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
struct Options {
    /// Runs only the cases whose name holds this, such as "pagerank" or "large".
    #[arg(default_value = "")]
    only: String,
    /// Timed runs of each process, of which the median counts.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    #[arg(long, default_value_t = 7)]
    seed: u64,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy)]
struct Program {
    workload: &'static str,
    python: &'static str,
    unit: &'static str,
    write_input: fn(&mut dyn Write, &mut ChaCha8Rng, usize) -> io::Result<()>,
}

const WORD_COUNT: Program = Program {
    workload: "word-count",
    python: include_str!("programs/wordcount.py"),
    unit: "words",
    write_input: words,
};
const PAGERANK: Program =
    Program { workload: "pagerank", python: include_str!("programs/pagerank.py"), unit: "edges", write_input: edges };

const CASES: [(Program, &str, usize); 4] = [
    (WORD_COUNT, "classroom", 5_000),
    (PAGERANK, "classroom", 1_000),
    (WORD_COUNT, "large", 10_000_000),
    (PAGERANK, "large", 1_000_000),
];

fn main() -> ExitCode {
    compare(&Options::parse()).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn compare(options: &Options) -> Result<()> {
    let (spark_submit, cores) = (find_spark_submit()?, thread::available_parallelism()?.get());
    println!("{cores} cores, seed {}, median of {}\n", options.seed, options.runs);
    println!("| Program | Input | Run by | Seconds | Times PySpark's speed | Peak memory |\n|---|---|---|---|---|---|");
    for (program, size, count) in CASES {
        if !format!("{} {size}", program.workload).contains(&options.only) {
            continue;
        }
        let home = tempfile::tempdir()?;
        let mut input = BufWriter::new(fs::File::create(home.path().join("input.txt"))?);
        (program.write_input)(&mut input, &mut ChaCha8Rng::seed_from_u64(options.seed), count)?;
        input.flush()?;
        fs::write(home.path().join("job.py"), program.python)?;
        fs::write(
            home.path().join("job.toml"),
            format!("workload = {:?}\ninput.path = \"input.txt\"\n", program.workload),
        )?;

        let contenders = [
            ("PySpark", pyspark(&spark_submit, cores)),
            ("rddlab, Rust API", rddlab(&["run", "job.toml"])),
            ("rddlab, the same .py", rddlab(&["run", "job.py", "--", "input.txt"])),
        ];
        let mut reference = None;
        for (name, mut command) in contenders {
            let measured = measure(command.current_dir(home.path()), home.path(), options.runs)?;
            let Measured { seconds, peak_bytes, .. } = measured;
            let spark = reference.get_or_insert_with(|| measured.clone());
            if measured.printed.is_empty() || measured.printed != spark.printed {
                return Err(
                    format!("{name} printed\n{}\nbut PySpark printed\n{}", measured.printed, spark.printed).into()
                );
            }
            let memory = peak_bytes.map_or("unknown".to_owned(), |bytes| format!("{:.0} MB", bytes as f64 / 1e6));
            let (Program { workload, unit, .. }, ratio) = (program, spark.seconds / seconds);
            println!("| {workload} | {count} {unit} | {name} | {seconds:.3} | {ratio:.1} | {memory} |");
        }
    }
    Ok(())
}

fn find_spark_submit() -> Result<PathBuf> {
    let name = if cfg!(windows) { "spark-submit.cmd" } else { "spark-submit" };
    let on_path =
        || env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file());
    let found = env::var_os("SPARK_SUBMIT").map(PathBuf::from).or_else(on_path).filter(|path| path.is_file());
    let advice = "no spark-submit: install Java 17 and `pip install pyspark`, then put it on PATH or in SPARK_SUBMIT";
    Ok(std::path::absolute(found.ok_or(advice)?)?)
}

fn pyspark(spark_submit: &Path, cores: usize) -> Command {
    let mut command = Command::new(spark_submit);
    command.args(["--master", &format!("local[{cores}]"), "--conf", "spark.ui.enabled=false", "job.py", "input.txt"]);
    command.env("SPARK_LOCAL_IP", "127.0.0.1");
    // A virtual environment's Spark needs that environment's Python, whether or not it is active.
    let python = spark_submit.with_file_name(format!("python{}", env::consts::EXE_SUFFIX));
    if python.is_file() {
        command.env("PYSPARK_PYTHON", python);
    }
    command
}

fn rddlab(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rddlab"));
    command.args(arguments);
    command
}

#[derive(Clone)]
struct Measured {
    seconds: f64,
    peak_bytes: Option<u64>,
    printed: String,
}

/// Watching memory slows a process, so that has a run of its own, which also warms the file cache.
fn measure(command: &mut Command, home: &Path, runs: u32) -> Result<Measured> {
    let (stdout, stderr) = (home.join("stdout"), home.join("stderr"));
    let (mut peak_bytes, mut seconds, mut printed) = (None, Vec::new(), Vec::new());
    for run in 0..=runs {
        command.stdout(fs::File::create(&stdout)?).stderr(fs::File::create(&stderr)?);
        let start = Instant::now();
        let mut child = command.spawn()?;
        while run == 0 && child.try_wait()?.is_none() {
            peak_bytes = peak_bytes.max(memory_of_tree(child.id()));
            thread::sleep((start.elapsed() / 100).min(Duration::from_millis(100)));
        }
        let status = child.wait()?;
        seconds.extend((run > 0).then(|| start.elapsed().as_secs_f64()));
        if !status.success() {
            return Err(format!("{command:?} ended with {status}:\n{}", fs::read_to_string(&stderr)?).into());
        }
        printed.push(fs::read_to_string(&stdout)?.replace("\r\n", "\n"));
    }
    printed.dedup();
    let [printed] =
        <[String; 1]>::try_from(printed).map_err(|all| format!("{command:?} gave several answers: {all:?}"))?;
    seconds.sort_by(f64::total_cmp);
    Ok(Measured { seconds: seconds[seconds.len() / 2], peak_bytes, printed })
}

/// Of a process and its descendants, with shared pages counted once. Only Linux tells.
fn memory_of_tree(process: u32) -> Option<u64> {
    let summary = fs::read_to_string(format!("/proc/{process}/smaps_rollup")).ok()?;
    let kibibytes: u64 =
        summary.lines().find(|line| line.starts_with("Pss:"))?.split_whitespace().nth(1)?.parse().ok()?;
    let threads = fs::read_dir(format!("/proc/{process}/task")).ok()?.flatten();
    let children: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    let below: u64 = children.split_whitespace().filter_map(|child| memory_of_tree(child.parse().ok()?)).sum();
    Some(kibibytes * 1024 + below)
}

/// Draws the nth of `values` with a chance in proportion to `n^-exponent`.
fn skewed(values: usize, exponent: f64) -> WeightedIndex<f64> {
    WeightedIndex::new((1..=values).map(|rank| (rank as f64).powf(-exponent))).expect("the weights are positive")
}

/// Ten words a line, from a vocabulary of up to 50,000, by Zipf's law.
fn words(out: &mut dyn Write, random: &mut ChaCha8Rng, count: usize) -> io::Result<()> {
    let word = |_| (0..random.random_range(2..=10)).map(|_| random.random_range('a'..='z')).collect();
    let vocabulary: Vec<String> = (0..count.min(50_000)).map(word).collect();
    let ranks = skewed(vocabulary.len(), 1.0);
    (1..=count)
        .try_for_each(|n| write!(out, "{}{}", vocabulary[ranks.sample(random)], if n % 10 == 0 { '\n' } else { ' ' }))
}

/// Ten links a page on average, with some pages far more linked to than others.
fn edges(out: &mut dyn Write, random: &mut ChaCha8Rng, count: usize) -> io::Result<()> {
    let pages = count / 10;
    let targets = skewed(pages, 0.6);
    (0..count).try_for_each(|_| writeln!(out, "{} {}", random.random_range(0..pages), targets.sample(random)))
}
