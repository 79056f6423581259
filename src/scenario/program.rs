//! What a scenario runs: a built-in workload, a PySpark program, or a DAG from the blackboard.

use std::path::{Path, PathBuf};

use super::{
    Blackboard, Diagnostic, Draft, Place, SavedRun, keys,
    recorded::given_settings,
    settings::names_a_file,
    tree::{Item, Node},
};
use crate::{
    disk::{
        self, Disk,
        splits::{self, InputError},
    },
    engine::{Limits, Settings},
    python::{
        self, Application,
        streaming::{self, Job},
    },
    rdd::Growth,
    scenario::unreadable,
    trace::SourceFile,
    units::Bytes,
    workloads::{self, Args, Workload},
};

/// A notebook's pictures count too.
const MAX_PROGRAM: Bytes = Bytes(100_000_000);

/// What messages call the text of the key `code`.
const CODE_FILE: &str = "code.py";

const RERUN: &str = "other data takes a real run: name the program or scenario that made the recording";

/// The fewest events that a task makes.
const TASK_EVENTS: u64 = 5;

/// The keys that choose each kind of program, how to call that kind, and the keys that it alone takes.
const KINDS: [(&[&str], &str, &[&str]); 4] = [
    (&["workload"], "a built-in workload", &["params"]),
    (&["program", "code", "streaming"], "a Python program", &["args", "workdir", "paths", "conf", "growth"]),
    (&["recording"], "a recording", &["conf"]),
    (&["rdd"], "a DAG of [[rdd]] tables", &["action"]),
];

#[derive(Clone, Debug)]
pub enum Program {
    Workload(&'static Workload, Args),
    Python { file: PathBuf, job: Box<Application> },
    Blackboard(Blackboard),
    Recorded(SavedRun),
}

impl Program {
    /// A Python program's Spark properties may change `settings`.
    pub(super) fn read(
        root: &Node,
        draft: &Draft,
        settings: &mut Settings,
        before: Option<&Self>,
    ) -> Result<Self, Diagnostic> {
        let mut named = KINDS
            .iter()
            .filter_map(|(keys, kind, own)| keys.iter().find_map(|key| Some((*key, *kind, *own, root.get(key)?))));
        let Some((key, kind, own, node)) = named.next() else {
            let help =
                "add a line like workload = \"word-count\" or program = \"job.py\" at the top, or [[rdd]] tables";
            return Err(root.place.error("this scenario has nothing to run").help(help));
        };
        if let Some((other, .., node)) = named.next() {
            let help = format!("keep either `{key}` or `{other}`");
            return Err(node.key.error(format!("this scenario already runs {kind}")).help(help));
        }
        for (_, owner, keys) in KINDS {
            if let Some((stray, node)) =
                keys.iter().filter(|stray| !own.contains(stray)).find_map(|stray| Some((stray, root.get(stray)?)))
            {
                let help = match key {
                    _ if *stray == "args" && node.place.file.is_none() => {
                        "if this is part of a flag's value, put that in quotes; a workload's file is `input.path`"
                    }
                    "workload" => "a workload takes `input.path` and its own `params`",
                    "program" | "code" => "a Python program takes `args`",
                    "recording" => RERUN,
                    _ => "remove it",
                };
                return Err(node.key.error(format!("`{stray}` is for {owner}, and this is {kind}")).help(help));
            }
        }
        match key {
            "workload" => read_workload(root, node, &draft.dir, settings),
            "program" | "code" | "streaming" => read_python(root, draft, settings),
            "recording" => read_recording(root, node, draft, settings, before),
            _ => match root.get("input") {
                Some(input) => Err(input.key.error("a DAG reads no file").help("give each source its own `size`")),
                None => Blackboard::read(root, draft).map(Self::Blackboard),
            },
        }
    }

    /// A recording is read only once for all the runs of a scenario.
    pub(super) fn recorded(name: &Node, dir: &Path, before: Option<&Self>) -> Result<Self, Diagnostic> {
        let file = path(name, dir)?;
        Ok(Self::Recorded(match before {
            Some(Self::Recorded(saved)) if saved.file == file => saved.clone(),
            _ => SavedRun::load(&file, &name.place)?,
        }))
    }

    pub fn sources(&self) -> Vec<SourceFile> {
        match self {
            Self::Workload(workload, _) => workload.sources(),
            Self::Python { job, .. } => job.program.sources(),
            Self::Blackboard(board) => vec![board.source()],
            Self::Recorded(saved) => saved.recording.sources().to_vec(),
        }
    }

    /// Of a Python program.
    pub fn file(&self) -> Option<&Path> {
        if let Self::Python { file, .. } = self { Some(file) } else { None }
    }

    /// A title for a scenario that has none.
    pub(super) fn name(&self, draft: &Draft) -> String {
        match self {
            Self::Workload(workload, _) => workload.name.to_owned(),
            Self::Python { job, .. } => job.program.jobs.first().map_or_else(|| job.program.source().name, Job::title),
            Self::Blackboard(_) | Self::Recorded(_) => {
                Path::new(&draft.name).file_stem().unwrap_or_default().to_string_lossy().into_owned()
            }
        }
    }

    /// The files that it is known to read.
    pub fn inputs(&self) -> Vec<PathBuf> {
        match self {
            Self::Workload(_, args) => args.path.iter().flat_map(listed).collect(),
            Self::Python { file, job } => {
                // What else it opens only a run shows, and a run stops if that is one of its command's outputs.
                let words =
                    job.conf.values().flat_map(|value| value.split(',')).chain(job.args.iter().map(String::as_str));
                let named = words.map(|word| local(job, word)).filter(|path| disk::is_file(path));
                let read = job.input_path.iter().cloned().chain(streaming_files(job));
                read.flat_map(listed).chain(named).chain([file.clone()]).collect()
            }
            Self::Blackboard(_) => Vec::new(),
            Self::Recorded(saved) => saved.files(),
        }
    }
}

/// The files of a folder or a glob, or else the path itself.
pub(super) fn listed(path: impl AsRef<Path>) -> Vec<PathBuf> {
    let path = path.as_ref();
    match splits::list(&Disk, &path.to_string_lossy()) {
        Ok(files) if !disk::is_file(path) => files.into_iter().map(|file| file.path).collect(),
        _ => vec![path.to_owned()],
    }
}

/// What Streaming jobs read, and what they ship to their tasks.
pub(super) fn streaming_files(job: &Application) -> impl Iterator<Item = PathBuf> {
    job.program.jobs.iter().flat_map(|each| {
        let inputs = each.inputs.iter().flat_map(|paths| paths.split(',')).map(|path| local(job, path));
        inputs.chain(each.files.values().cloned())
    })
}

/// The file on this computer that a program means by `path`.
fn local(job: &Application, path: &str) -> PathBuf {
    let mut mappings = job.mappings.iter();
    let mapped = mappings.find_map(|(prefix, folder)| Some(folder.join(path.strip_prefix(prefix)?.trim_matches('/'))));
    mapped.unwrap_or_else(|| job.folder.join(crate::disk::without_scheme(path)))
}

fn read_workload(root: &Node, name: &Node, dir: &Path, settings: &Settings) -> Result<Program, Diagnostic> {
    let workload = name.choice("workload", workloads::all(), |workload| workload.name)?;
    let mut args = Args::new(workload);
    (args.path, args.size) = read_input(root, dir)?;
    if let Some(path) = root.get("input").and_then(|input| input.get("path")).filter(|_| workload.input.is_empty()) {
        return Err(path.key.error(format!("{} reads no file", workload.name)).help("remove `input.path`"));
    }
    let reads_a_table = args.path.is_some() && workloads::input::is_table(workload.input);
    args.header = table_key(root, "header", reads_a_table)?.map(Node::flag).transpose()?;
    if let Some(columns) = table_key(root, "columns", reads_a_table)? {
        let texts = columns.list().iter().map(Node::text).collect::<Result<Vec<_>, _>>()?;
        let is_list = matches!(columns.item, Item::List(_));
        let names = texts.into_iter().flat_map(|text| text.split(move |letter| letter == ',' && !is_list));
        args.columns = names.map(|name| name.trim().to_owned()).collect();
    }
    if let Some(params) = root.get("params") {
        let names: Vec<_> = workload.params.iter().map(|param| param.name).collect();
        params.only(&format!("`{}` parameter", workload.name), &names)?;
        for (name, node) in params.entries()? {
            let set =
                args.set(name, &node.value()).or_else(|problem| args.set(name, &node.unquoted()).or(Err(problem)));
            set.map_err(|problem| problem.at(&node.place))?;
        }
    }
    let (tasks, most) = (args.fewest_tasks(settings.dfs.block), Limits::default().events);
    if tasks.saturating_mul(TASK_EVENTS) > most as u64 {
        let keys = [("params", "iterations"), ("params", "batches"), ("params", "partitions"), ("input", "size")];
        let blamed = keys.into_iter().find_map(|(table, key)| root.get(table)?.get(key)).unwrap_or(name);
        let message = format!("this makes at least {tasks} tasks, which is past a run's limit of {most} events");
        return Err(blamed.place.error(message).help("choose fewer rounds or partitions, or lower input.size"));
    }
    Ok(Program::Workload(workload, args))
}

/// A key of `[input]` that only a table has.
fn table_key<'a>(root: &'a Node, key: &str, reads_a_table: bool) -> Result<Option<&'a Node>, Diagnostic> {
    match root.get("input").and_then(|input| input.get(key)) {
        Some(node) if !reads_a_table => {
            Err(node.key.error("this is only for a workload that reads a table from `input.path`").help("remove it"))
        }
        node => Ok(node),
    }
}

fn read_script(name: &Node, draft: &Draft) -> Result<(PathBuf, python::Program), Diagnostic> {
    let dir = &draft.dir;
    let file = path(name, dir)?;
    if !python::Program::is_program(&file) {
        let help = "name a .py or .ipynb file, or a built-in program with workload = ...";
        return Err(name.place.error("this is not a Python program").help(help));
    }
    if disk::size(&file).unwrap_or(0) > MAX_PROGRAM.0 {
        let help = "keep data in a file of its own, or clear a notebook's outputs";
        return Err(Diagnostic::new(format!("`{}` is over {MAX_PROGRAM}", file.display())).help(help));
    }
    let program =
        match draft.program_text.as_ref().filter(|_| draft.program_file().is_ok_and(|own| own.as_ref() == Some(&file)))
        {
            Some(text) => python::Program::from_text(&file, text),
            None => existing(name, dir).map(|file| python::Program::read(&file))?,
        };
    Ok((file, program?))
}

/// With a `program` too, it takes the place of that file's text.
fn read_code(code: &Node, name: Option<&Node>, dir: &Path) -> Result<(PathBuf, python::Program), Diagnostic> {
    let (file, text) =
        (name.map_or(Ok(dir.join(CODE_FILE)), |name| path(name, dir))?, code.text()?.trim_end().replace("\r\n", "\n"));
    let program =
        if name.is_some() { python::Program::from_text(&file, &text)? } else { python::Program::cell(&file, &text) };
    Ok((file, program))
}

fn read_python(root: &Node, draft: &Draft, settings: &mut Settings) -> Result<Program, Diagnostic> {
    let dir = &draft.dir;
    let script = match root.get("code") {
        Some(code) => Some(read_code(code, root.get("program"), dir)?),
        None => root.read("program", |name| read_script(name, draft))?,
    };
    let (file, script) = script.unzip();
    let folder = Path::new(".").join(root.read("workdir", |folder| existing(folder, dir))?.as_ref().unwrap_or(dir));
    let jobs = root.each("streaming").iter().map(|job| Ok((job.text()?, &job.place)));
    let program = match (script, jobs.collect::<Result<Vec<_>, Diagnostic>>()?) {
        (Some(script), jobs) if jobs.is_empty() => script,
        (None, jobs) if jobs.is_empty() => {
            let list = root.get("streaming").unwrap_or(root);
            return Err(list.place.error("this list holds no job").help("give each job's flags as one text"));
        }
        (script, jobs) => streaming::program(&jobs, &streaming::Folders { working: &folder, script: script.as_ref() })?,
    };
    let file = file.unwrap_or_else(|| folder.join(program.source().name));
    let mut job = Application::new(program);
    job.args = root.each("args").iter().map(Node::string).collect::<Result<_, _>>()?;
    job.folder = folder;
    table_key(root, "columns", false).and(table_key(root, "header", false))?;
    let (input_path, input_size) = read_input(root, dir)?;
    (job.input_path, job.input_size) = (input_path.map(absolute), input_size);
    for (prefix, folder) in root.read("paths", Node::entries)?.into_iter().flatten() {
        job.mappings.push((prefix.clone(), absolute(path(folder, dir)?)));
    }
    for (rdd, growth) in root.read("growth", Node::entries)?.into_iter().flatten() {
        let kinds = [("grows", Growth::Grows), ("swells", Growth::Swells), ("bounded", Growth::Bounded)];
        job.growth.insert(rdd.clone(), growth.choice("growth", kinds, |(name, _)| *name)?.1);
    }
    job.pinned = given_settings(root).collect();
    for (property, value) in root.read("conf", Node::leaves)?.unwrap_or_default() {
        job.conf.insert(property, value.string()?);
        job.configure(settings).map_err(|error| error.at(&value.place))?;
    }
    let is_given = |key: &&str| job.pinned.contains(*key) || job.conf.contains_key(*key);
    let cluster = &settings.cluster;
    if cluster.max_cores > 0 {
        job.parallelism = cluster.max_cores.max(2).min(cluster.nodes * cluster.cores);
    } else if ["cluster.nodes", "cluster.cores", "spark.executor.instances", "spark.executor.cores"]
        .iter()
        .any(is_given)
    {
        job.parallelism = cluster.nodes * cluster.cores;
    }
    Ok(Program::Python { file, job: Box::new(job) })
}

fn read_recording(
    root: &Node,
    name: &Node,
    draft: &Draft,
    settings: &mut Settings,
    before: Option<&Program>,
) -> Result<Program, Diagnostic> {
    if let Some(input) = root.get("input") {
        return Err(input.key.error("a replay reads no input").help(RERUN));
    }
    let given = given_settings(root).collect();
    for (property, value) in root.read("conf", Node::leaves)?.unwrap_or_default() {
        python::apply_conf(&[(property, value.string()?)].into(), &given, settings)
            .map_err(|error| error.at(&value.place))?;
    }
    Program::recorded(name, &draft.dir, before)
}

fn read_input(root: &Node, dir: &Path) -> Result<(Option<PathBuf>, Option<Bytes>), Diagnostic> {
    let Some(input) = root.get("input") else { return Ok((None, None)) };
    input.only("[input] key", keys::INPUT)?;
    Ok((input.read("path", |path| files(path, dir))?, input.read("size", size)?))
}

/// A file, a folder or a glob.
pub(super) fn files(node: &Node, dir: &Path) -> Result<PathBuf, Diagnostic> {
    let path = path(node, dir)?;
    match splits::list(&Disk, &path.to_string_lossy()) {
        Err(InputError::Missing { .. }) => existing(node, dir),
        Err(error) if !disk::is_file(&path) => Err(Diagnostic::from(&error).at(&node.place)),
        _ => Ok(path),
    }
}

pub(super) fn size(node: &Node) -> Result<Bytes, Diagnostic> {
    const MOST: Bytes = Bytes(10_000_000_000_000_000);
    let size = Some(node.quantity()?).filter(|size| (Bytes(1)..=MOST).contains(size));
    size.ok_or_else(|| node.place.error("this size is out of range").help(format!("choose from 1 B to {MOST}")))
}

pub(super) fn path(node: &Node, dir: &Path) -> Result<PathBuf, Diagnostic> {
    Ok(start_of(&node.place, dir).join(node.text()?))
}

pub(super) fn existing(node: &Node, dir: &Path) -> Result<PathBuf, Diagnostic> {
    let path = path(node, dir)?;
    match disk::entry(&path) {
        Err(error) if !disk::exists(&path) => Err(unreadable(&node.place, &path, &error)),
        _ => Ok(path),
    }
}

/// A Python program has a working folder of its own.
fn absolute(path: PathBuf) -> PathBuf {
    disk::absolute(&path).unwrap_or(path)
}

/// Where a relative path starts: in the scenario's folder, unless it was typed on the command line.
pub(super) fn start_of<'a>(place: &Place, dir: &'a Path) -> &'a Path {
    if place.file.is_some() { dir } else { Path::new("") }
}

/// Visits every value that is the path of a local file or folder. `key` is the dotted key of `node`, after a dot.
pub(super) fn visit_paths(node: &mut Node, key: &str, visit: &mut dyn FnMut(&mut Node)) {
    const PATHS: [&str; 10] = [
        ".program",
        ".policy",
        ".recording",
        ".workdir",
        ".input.path",
        ".grading.hidden",
        ".grading.files",
        ".scale.zero.hand_in",
        ".scale.full.hand_in",
        ".expect.output.file",
    ];
    // These tables hold the scenario's own keys again.
    const SCOPES: [&str; 6] = [".step.set", ".step.option.set", ".compare.set", ".check.set", ".check", ".sweep.vary"];
    let own = SCOPES.iter().find_map(|scope| key.strip_prefix(scope)).unwrap_or(key);
    let is_path = PATHS.contains(&own) || own.starts_with(".paths.") || own == ".cluster.profile" && names_a_file(node);
    match &mut node.item {
        Item::List(entries) => entries.iter_mut().for_each(|entry| visit_paths(entry, key, visit)),
        Item::Table(entries) => {
            entries.iter_mut().for_each(|(name, entry)| visit_paths(entry, &format!("{key}.{name}"), visit))
        }
        Item::Scalar(_) if is_path => visit(node),
        Item::Scalar(_) => {}
    }
}
