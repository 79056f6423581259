//! Notices when another program saves one of a scenario's files.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, SystemTime},
};

use notify::{RecursiveMode, Watcher};

/// Editors save in several steps, so a file is looked at once it has been quiet for this long.
const SETTLING: Duration = Duration::from_millis(150);
const MOST_FILES: usize = 256;

type Stamp = Option<(SystemTime, u64)>;

#[derive(Default)]
pub struct Watch {
    files: Vec<(PathBuf, Stamp)>,
    stirred: Arc<AtomicBool>,
    look_at: Option<f64>,
    watcher: Option<notify::RecommendedWatcher>,
}

fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).and_then(|file| Ok((file.modified()?, file.len()))).ok()
}

impl Watch {
    /// Watches these files in place of the old ones.
    pub fn follow(&mut self, context: &egui::Context, files: &[PathBuf]) {
        let mut files: Vec<PathBuf> =
            files.iter().take(MOST_FILES).filter_map(|file| fs::canonicalize(file).ok()).collect();
        files.sort();
        files.dedup();
        if self.files.iter().map(|(file, _)| file).eq(&files) {
            return;
        }
        let (stirred, context, wanted) = (self.stirred.clone(), context.clone(), files.clone());
        let on_event = move |event: notify::Result<notify::Event>| {
            let named = |path: &PathBuf| wanted.iter().any(|file| file.file_name() == path.file_name());
            if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(named)) {
                stirred.store(true, Relaxed);
                context.request_repaint();
            }
        };
        self.watcher = (!files.is_empty()).then(|| notify::recommended_watcher(on_event).ok()).flatten();
        if let Some(watcher) = &mut self.watcher {
            // Folders, since many editors save by putting a new file in the old one's place.
            for folder in files.iter().filter_map(|file| file.parent()) {
                watcher.watch(folder, RecursiveMode::NonRecursive).ok();
            }
        }
        let old = std::mem::take(&mut self.files);
        let known = |file: &PathBuf| old.iter().find(|(other, _)| other == file).map(|(_, stamp)| *stamp);
        self.files =
            files.into_iter().map(|file| (file.clone(), known(&file).unwrap_or_else(|| stamp(&file)))).collect();
    }

    /// Takes the files as they now are for unchanged, and says whether any had changed.
    pub fn accept(&mut self) -> bool {
        let changes = self.files.iter_mut().map(|(file, old)| std::mem::replace(old, stamp(file)) != *old);
        changes.filter(|changed| *changed).count() > 0
    }

    pub fn changed(&mut self, context: &egui::Context) -> bool {
        let now = context.input(|input| input.time);
        if self.stirred.swap(false, Relaxed) {
            self.look_at = Some(now + SETTLING.as_secs_f64());
        }
        if self.look_at.take_if(|time| now >= *time).is_some() {
            return self.accept();
        }
        if self.look_at.is_some() {
            context.request_repaint_after(SETTLING);
        }
        false
    }
}
