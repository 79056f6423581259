// Starts the window, and hands it what the browser gives: the address, dropped files and a request to leave.

import { DownloadError } from "./download.js";
import { cancelKeeping, filesIn, keep, keepWith, onFilesChosen } from "./host.js";
import init, { Page, Script } from "./simulator.js";
import { restWhenStill, stir } from "./rest.js";
import { compiled } from "./runner.js";

const MOST_BYTES = 256e6;
const MOST_FILES = 10_000;
/** Firefox takes 16 MB in an entry of its history, the texts included. */
const MOST_KEPT_BYTES = 8e6;

const canvas = document.querySelector("canvas");
const message = document.getElementById("message");

async function start() {
  message.textContent = "Loading rddlab…";
  await init({ module_or_path: await compiled("simulator", (percent) => (message.textContent = `Loading rddlab… ${percent}%`)) });
  restWhenStill();
  believeThePixelRatio();
  // eframe is handed this same context. It smooths edges itself, so the browser's smoothing would only cost time.
  canvas.getContext("webgl2", { antialias: false, depth: false, alpha: false });
  const kept = history.state;
  if (kept?.files) Page.replaceFiles(kept.files);
  const page = await Page.start(canvas, location.hash, kept?.session, matchMedia("(prefers-reduced-motion: reduce)").matches);
  message.textContent = "";
  canvas.focus({ preventScroll: true });
  takeFiles(page);
  takeKeys();
  takeHistory(page);
  if (window !== top) leaveTheWheel();
  addEventListener("error", () => {
    const crash = page.crash();
    if (crash) message.textContent = `rddlab has stopped because of a bug. Reload the page.\n\n${crash}`;
  });
  globalThis.rddlab = { state: () => JSON.parse(page.state()), run: scripted() };
}

/** When Chromium imitates a phone, it still counts the real screen's pixels. eframe would draw everything too large. */
function believeThePixelRatio() {
  const [entry, name] = [ResizeObserverEntry.prototype, "devicePixelContentBoxSize"];
  const counted = Object.getOwnPropertyDescriptor(entry, name)?.get;
  if (!counted) return;
  Object.defineProperty(entry, name, {
    get() {
      const [inlineSize, blockSize] = ["width", "height"].map((side) => this.contentRect[side] * devicePixelRatio);
      if (Math.abs(counted.call(this)[0].inlineSize - inlineSize) <= 1) return counted.call(this);
      return [Object.setPrototypeOf({ inlineSize, blockSize }, ResizeObserverSize.prototype)];
    },
  });
}

/** Each entry of the tab's history holds the work that was open there, so a reload or Back returns to it. */
function takeHistory(page) {
  let isLeaving = false;
  keepWith(
    () => page.session(),
    () => Page.files(MOST_KEPT_BYTES),
  );
  addEventListener("popstate", ({ state }) => {
    cancelKeeping();
    if (state?.files) Page.replaceFiles(state.files);
    if (state?.session && page.resume(state.session)) return;
    // A link always gets a new page, so that it cannot name the files or the code of the one before.
    keepWith(undefined);
    isLeaving = true;
    location.reload();
  });
  addEventListener("beforeunload", (event) => {
    if (isLeaving) return;
    keep();
    if (page.hasUnsavedWork()) event.preventDefault();
  });
}

/** In a frame, the wheel scrolls the page around it until the window has been clicked, and again once the pointer has left. */
function leaveTheWheel() {
  let isInUse = false;
  addEventListener("pointerdown", () => (isInUse = true), { capture: true });
  canvas.addEventListener("pointerleave", () => (isInUse = false));
  addEventListener("wheel", (event) => isInUse || event.stopPropagation(), { capture: true, passive: true });
}

function takeFiles(page) {
  const sizes = new Map();
  const take = async (found) => {
    try {
      const [files, after] = [new Map(), new Map(sizes)];
      for await (const [path, file] of found) {
        files.set(path, file);
        if (after.set(path, file.size).size > MOST_FILES) throw new Error(`a page holds at most ${MOST_FILES} files`);
      }
      if ([...after.values()].reduce((sum, size) => sum + size, 0) > MOST_BYTES) {
        throw new Error(`a page holds at most ${MOST_BYTES / 1e6} MB; use a sample, and set input.size to what it stands for`);
      }
      for (const [path, file] of files) files.set(path, new Uint8Array(await file.arrayBuffer()));
      for (const [path, bytes] of files) sizes.set(path, bytes.length);
      if (files.size > 0) page.receive(files);
    } catch (error) {
      page.refuse(`No file was added: ${error.message}.`);
    }
    stir();
  };
  onFilesChosen(take);
  const drop = (event) => {
    event.preventDefault();
    // The window's own handler knows nothing of folders. It is told only that the drag is over.
    event.stopPropagation();
    canvas.dispatchEvent(new DragEvent("dragleave"));
    take(filesIn(event.dataTransfer));
  };
  addEventListener("drop", drop, { capture: true });
}

/** Keys that are the window's, and that would otherwise also reload or scroll the page. */
function takeKeys() {
  const own = ({ key, ctrlKey, metaKey }) =>
    ctrlKey || metaKey ? /^[ey]$/i.test(key) : ["F1", "F5", "PageUp", "PageDown", "Home", "End"].includes(key);
  addEventListener("keydown", (event) => own(event) && event.preventDefault(), { capture: true });
}

/** `run({open, files})` gives `{reports, printed}` or `{error}`. Calls take turns on one worker. */
function scripted() {
  let settle;
  let turn = Promise.resolve();
  const script = new Script(() => {
    const outcome = script.outcome();
    if (outcome) settle(JSON.parse(outcome));
  });
  const run = ({ open, files = {} }) =>
    new Promise((resolve) => {
      settle = resolve;
      const bytes = (contents) => (typeof contents === "string" ? new TextEncoder().encode(contents) : new Uint8Array(contents));
      script.start(new Map(Object.entries(files).map(([path, contents]) => [path, bytes(contents)])), open);
    }).catch((error) => ({ error: `${error}` }));
  return (request) => (turn = turn.then(() => run(request)));
}

start().catch((error) => {
  const advice = error instanceof DownloadError ? "Check the connection, and reload the page." : "It needs a current browser, with WebGL turned on.";
  message.textContent = `rddlab could not start. ${advice}\n\n${error?.message ?? error}`;
});
