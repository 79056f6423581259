// eframe asks for every animation frame, if only to see that there is nothing to draw, and that keeps a browser busy.
// So once the window has been still for a while, it is given ever fewer frames until something stirs it.

const STILL_MS = 1000;
/** A repaint that nothing stirs, such as the end of a passing message, is late by at most this share of its wait. */
const LATENESS = 0.2;
const EVENTS = ["pointerdown", "pointerup", "pointermove", "wheel", "keydown", "keyup", "input", "paste", "dragover", "resize", "popstate", "focus", "blur"];

// A worker imports this too, by way of the module, and has no use for it.
const requestFrame = globalThis.requestAnimationFrame?.bind(globalThis);
const waiting = new Map();
let [lastId, stirredAt, timer, isRequested] = [0, 0, undefined, false];

function request() {
  clearTimeout(timer);
  if (isRequested) return;
  isRequested = true;
  requestFrame((time) => {
    isRequested = false;
    for (const [id, callback] of [...waiting]) if (waiting.delete(id)) callback(time);
  });
}

/** Something has happened that the window may want to draw. */
export function stir() {
  stirredAt = performance.now();
  request();
}

export function restWhenStill() {
  window.requestAnimationFrame = (callback) => {
    waiting.set(++lastId, callback);
    clearTimeout(timer);
    const still = performance.now() - stirredAt;
    if (still < STILL_MS) request();
    else timer = setTimeout(request, still * LATENESS);
    return lastId;
  };
  window.cancelAnimationFrame = (id) => waiting.delete(id);
  for (const event of EVENTS) addEventListener(event, stir, { capture: true, passive: true });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", stir);
  stir();
}
