//! A run that was not asked for behaves as the real one does, and changes nothing, or stops before it would.

use std::{io::ErrorKind, net::TcpListener};

use rddlab::trace::{Effect, RunFailure};

use crate::support::{Folder, assert_in_order, run};

fn folder() -> Folder {
    let files = [
        ("log.txt", "old\n"),
        ("out/part-00000", "stale\n"),
        ("data/a.txt", "a\n"),
        ("data/b.txt", "b\n"),
        ("helper.py", ""),
    ];
    files.into_iter().fold(Folder::new(), |folder, (name, text)| folder.with(name, text))
}

/// Runs the body in the sandbox and then as asked, and gives what both printed.
#[track_caller]
fn same_in_sandbox(body: &str) -> String {
    let folder = folder();
    let (before, mut app) = (folder.contents(), folder.app(body));
    app.sandboxed = true;
    let sandboxed = run(&app).output();
    assert_eq!(folder.contents(), before);
    app.sandboxed = false;
    assert_eq!(run(&app).output(), sandboxed);
    assert_ne!(folder.contents(), before);
    sandboxed
}

#[test]
fn a_sandboxed_run_sees_its_own_writes_deletes_and_renames() {
    let printed = same_in_sandbox(
        "
import glob, gzip, helper, os, pathlib, shutil, sqlite3, tempfile, numpy
shutil.rmtree('out')
sc.parallelize(['new'], 1).saveAsTextFile('out')
with open('log.txt', 'a') as log:
    log.write(log.name + '\\n')
os.remove('data/a.txt')
os.rename('data', 'moved')
os.makedirs('data/deep')
pathlib.Path('moved/c.txt').write_text('c\\n')
shutil.copy2('log.txt', 'moved/d.txt')
with gzip.open('moved/e.gz', 'wt') as packed:
    packed.write('e\\n')
numpy.savetxt('numbers.txt', [1], '%d')
with sqlite3.connect('marks.db') as database:
    database.execute('create table marks (mark)')
from sqlite3 import connect
sc.range(1).foreach(lambda _: connect('marks.db').execute('select * from marks'))
with tempfile.TemporaryDirectory() as scratch:
    sc.range(2).saveAsTextFile(scratch + '/saved')
    print(sc.textFile(scratch + '/saved').count())
sc.range(1, numSlices=1).foreach(lambda _: pathlib.Path('from-task').touch())
print(sc.textFile('out,moved,numbers.txt').collect())
print(sorted(name.replace(os.sep, '/') for name in glob.glob('[!_]*/*') + glob.glob('*[!_]')))
",
    );
    assert_in_order(
        &printed,
        &["2\n['new', 'b', 'c', 'old', 'log.txt', 'e', '1']", "'data/deep', 'from-task'", "'out/_SUCCESS'"],
    );
}

#[test]
fn random_file_operations_end_the_same_in_a_sandboxed_run() {
    same_in_sandbox("
import os, random, shutil
NAMES = ['log.txt', 'out', 'out/part-00000', 'data', 'data/a.txt', 'data/new', 'data/new/x', 'fresh']
def write(mode):
    def to(path, _):
        with open(path, mode) as file:
            file.write('+')
    return to
def first(function):
    return lambda path, _: function(path)
OPERATIONS = [write('w'), write('a'), write('x'), write('r+'), os.replace, shutil.copyfile]
OPERATIONS += map(first, [os.remove, os.mkdir, os.mkdir, os.makedirs, os.rmdir, shutil.rmtree])
for _ in range(600):
    operation, paths = random.choice(OPERATIONS), random.sample(NAMES, 2)
    try:
        operation(*paths)
    except OSError:
        print('refused', end=' ')
    found = {name: sorted(os.listdir(name)) if os.path.isdir(name) else open(name).read() for name in NAMES if os.path.exists(name)}
    print(OPERATIONS.index(operation), paths, found)
");
}

/// Runs the body in the sandbox, where it must stop with every file as it was.
#[track_caller]
fn stopped_in(folder: &Folder, body: &str) -> (Effect, Option<String>) {
    let (before, mut app) = (folder.contents(), folder.app(body));
    app.sandboxed = true;
    let ending = run(&app).ending;
    assert_eq!(folder.contents(), before, "{body}");
    match ending {
        Err(RunFailure::Stopped { effect, place }) => (effect, place),
        other => panic!("{body}\nended with {other:?}"),
    }
}

/// The statement is tried in the driver and in a task, by a program that would catch anything and go on.
#[track_caller]
fn assert_stops(folder: &Folder, statement: &str, expected: &Effect) {
    let function = format!("def act(_):\n    try: {statement}\n    except BaseException: pass\n");
    for call in ["act(0)", "try: sc.range(8).foreach(act)\nexcept BaseException: pass"] {
        let stop = stopped_in(folder, &format!("{function}{call}"));
        assert_eq!(stop, (expected.clone(), Some("job.py:4".into())), "{statement}\n{call}");
    }
}

#[test]
fn a_sandboxed_run_stops_before_any_process() {
    let process = |command: &str| Effect::Process(command.into());
    assert_stops(&folder(), "import os; os.system('echo new > log.txt')", &process("echo new > log.txt"));
    assert_stops(&folder(), "import subprocess; subprocess.run(['cat', 'log.txt'])", &process("cat log.txt"));
    assert_eq!(stopped_in(&folder(), "sc.range(2).pipe('tee log.txt').count()").0, process("tee log.txt"));
    for method in ["spawn", "fork"].into_iter().filter(|method| cfg!(unix) || *method != "fork") {
        let body = format!("import multiprocessing\nmultiprocessing.get_context('{method}').Process().start()");
        assert!(matches!(stopped_in(&folder(), &body).0, Effect::Process(_)));
    }
}

#[test]
fn a_sandboxed_run_stops_before_it_connects() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let address = server.local_addr().unwrap();
    let connect = format!("import socket; socket.socket().connect(('127.0.0.1', {}))", address.port());
    let fetch = format!("import http.client; http.client.HTTPConnection('{address}').request('POST', '/')");
    for statement in [&connect, &fetch] {
        assert_stops(&folder(), statement, &Effect::Socket(address.to_string()));
    }
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    run(&folder().app(&connect)).output();
    assert!(server.accept().is_ok(), "the run that was asked for does connect");
}

#[test]
fn a_sandboxed_run_stops_before_a_change_that_goes_round_the_overlay() {
    assert_stops(&folder(), "import io; io.FileIO('log.txt', 'w')", &Effect::File("log.txt".into()));
    assert_stops(&folder(), "import os; os.link('log.txt', 'link')", &Effect::File("link".into()));
}

#[test]
fn a_sandboxed_run_stops_before_a_compiled_library_that_is_not_known_to_be_harmless() {
    let library = |name: &str| Effect::Library(name.into());
    assert_stops(&folder(), "import h5py; h5py.File('log.txt', 'w')", &library("h5py"));
    assert_stops(&folder(), "import ctypes; ctypes.CDLL('libown.so')", &library("libown.so"));
    for body in [
        "import pyarrow\npyarrow.OSFile('log.txt', 'w')",
        "import pandas, pyarrow\npyarrow.OSFile('log.txt', 'w')",
        "import pandas\npandas.DataFrame({'a': [1], 'b': [2]}).to_parquet('ranks', partition_cols=['b'])",
    ] {
        assert_eq!(stopped_in(&folder(), body).0, library("pyarrow"));
    }
}

#[test]
fn numpy_pandas_and_matplotlib_work_in_a_sandboxed_run() {
    let printed = same_in_sandbox(
        "
import asyncio, os, pickle, platform, numpy, pandas, matplotlib.pyplot as plot
asyncio.run(asyncio.sleep(0))
platform.processor()
numpy.arange(3).tofile('log.txt')
numpy.save('array', numpy.fromfile('log.txt', int))
frame = pandas.DataFrame({'word': ['a', 'b', 'a'], 'n': numpy.load('array.npy')})
pickle.loads(pickle.dumps(frame)).to_csv('data/a.txt', index=False)
totals = sc.parallelize([pandas.read_csv('data/a.txt')], 1).map(lambda part: part.groupby('word').n.sum()).first()
totals.plot.bar()
plot.savefig('chart.png')
print(totals.to_dict(), os.path.getsize('chart.png') > 0)
",
    );
    assert_eq!(printed, "{'a': 2, 'b': 1} True\n");
}

#[test]
fn a_sandboxed_run_reads_a_database_where_it_lies_and_stops_before_it_writes() {
    for journal in ["delete", "wal"] {
        let (folder, connect) = (Folder::new(), "import sqlite3; db = sqlite3.connect('my 100%.db')");
        let schema = format!("pragma journal_mode={journal}; create table t (x); insert into t values (7)");
        run(&folder.app(&format!("{connect}; db.executescript('{schema}'); db.close()"))).output();
        let read = "db.execute('create temp table u as select x from t')\n\
                    print(db.execute('select x from u').fetchall(), db.execute('pragma table_info(t)').fetchone()[1])\n\
                    import os; print(os.path.samefile(db.execute('pragma database_list').fetchone()[2], 'my 100%.db'))\n\
                    print('overlay' in db.execute('pragma database_list').fetchone()[2])";
        let (before, mut app) = (folder.contents(), folder.app(&format!("{connect}\n{read}")));
        app.sandboxed = true;
        assert_eq!(run(&app).output(), "[(7,)] x\nTrue\nFalse\n");
        assert_eq!(folder.contents(), before);
        let database = Effect::Database("my 100%.db".into());
        assert_stops(&folder, &format!("{connect}; db.execute('update t set x = 2 * x')"), &database);
        for write in ["db.execute('pragma user_version = 2')", "db.execute('vacuum')", "sqlite3.connect('').backup(db)"]
        {
            assert_eq!(stopped_in(&folder, &format!("{connect}; {write}")).0, database);
        }
    }
    for statement in ["attach 'other.db' as other", "vacuum into 'other.db'"] {
        let body = format!("import sqlite3\nsqlite3.connect(':memory:').execute(\"{statement}\")");
        assert_eq!(stopped_in(&Folder::new(), &body).0, Effect::Database("other.db".into()));
    }
}

#[test]
fn what_the_asked_run_saved_is_not_in_a_later_sandboxed_runs_way() {
    let folder = Folder::new();
    let mut app = folder.app("sc.range(3).saveAsTextFile('saved')\nprint(sc.textFile('saved').count())");
    let asked = run(&app).output();
    assert!(run(&app).error().contains("already exists"));
    app.sandboxed = true;
    assert_eq!(run(&app).output(), asked);
}
