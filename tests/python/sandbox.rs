//! A run that was not asked for behaves as the real one does, and changes nothing.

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

#[cfg(unix)]
#[test]
fn a_sandboxed_run_starts_no_command_that_could_change_files() {
    let printed = same_in_sandbox(
        "
import os, subprocess
os.system('rm -r out')
subprocess.run(['rm', 'data/a.txt'], check=True)
sc.parallelize(['new'], 1).saveAsTextFile('out')
print(subprocess.check_output('cat data/b.txt | wc -l', shell=True).split())
print(sc.textFile('out', 1).pipe('tee -a log.txt').pipe('grep -v -f data/b.txt').collect())
",
    );
    assert_eq!(printed, "[b'1']\n['new']\n");
}

#[test]
fn a_change_that_goes_round_the_overlay_is_refused() {
    let folder = folder();
    let (before, mut app) = (folder.contents(), folder.app("import io\nio.FileIO('log.txt', 'w')"));
    app.sandboxed = true;
    assert_in_order(&run(&app).error(), &["PermissionError", "log.txt"]);
    assert_eq!(folder.contents(), before);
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
