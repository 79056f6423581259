import json
import os
import subprocess
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PATIENCE_SECONDS = 120
# The site is served from a folder, as on most hosts.
PREFIX = "/course/"


class Handler(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        found = super().translate_path(path.removeprefix(PREFIX) if path.startswith(PREFIX) else "outside")
        self.server.asked.append(Path(found, "index.html") if Path(found).is_dir() else Path(found))
        return found

    def copyfile(self, source, destination):
        self.server.bytes_sent += os.fstat(source.fileno()).st_size
        super().copyfile(source, destination)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """It compresses nothing, and sets no special header."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), partial(Handler, directory=folder))
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = self.origin + PREFIX
        self.asked, self.bytes_sent = [], 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Tab:
    """The simulator, driven by real keys and clicks."""

    def __init__(self, page, problems, frame=None):
        self.page, self.problems, self.frame = page, problems, frame or page.main_frame

    def state(self):
        self.frame.wait_for_function("() => globalThis.rddlab")
        return self.frame.evaluate("rddlab.state()")

    def until(self, holds):
        """Gives what `holds` makes of the state, once that is true."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := holds(state := self.state())):
            assert time.monotonic() < deadline, (state["busy"], state["caption"], state["error"], self.problems)
            self.page.wait_for_timeout(100)
        return found

    def settled(self):
        """The state, once the runs are over."""
        return self.until(lambda state: not state["busy"] and (state["reports"] or state["error"]) and state)

    def sees(self, text):
        """The last widget whose label is this, or else starts with it."""

        def find(state):
            alike = [widget for widget in state["widgets"] if widget["label"].startswith(text)]
            return next(reversed([widget for widget in alike if widget["label"] == text] or alike), None)

        return self.until(find)

    def draw(self):
        self.frame.evaluate("async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) }")

    def click(self, text):
        self.sees(text)
        self.draw()
        widget = self.sees(text)
        self.frame.click("canvas", position={"x": widget["x"], "y": widget["y"]}, force=True)
        self.draw()

    def choose(self, menu, line):
        self.click(menu)
        self.click(line)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.draw()

    def write(self, field, text):
        self.click(field)
        self.press("ControlOrMeta+a")
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        self.press("ControlOrMeta+v")

    def drop(self, *paths):
        """Files or folders, as from a file manager."""
        session = self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        for step in ["dragEnter", "dragOver", "drop"]:
            session.send("Input.dispatchDragEvent", {"type": step, "x": 640, "y": 400, "data": data})

    def download(self, button):
        with self.page.expect_download() as started:
            self.click(button)
        return started.value.suggested_filename, Path(started.value.path()).read_bytes()

    def link(self):
        self.choose("Share", "Copy a link")
        self.sees("The link to this moment is copied")
        link = self.page.evaluate("navigator.clipboard.readText()")
        assert link == self.page.evaluate("location.href")
        return link

    def run(self, name, files=None):
        """`{reports, printed}` or `{error}`, with nothing drawn. `files` holds texts or bytes."""
        files = {path: data if isinstance(data, str) else list(data) for path, data in (files or {}).items()}
        self.state()
        return self.frame.evaluate("request => rddlab.run(request)", {"open": name, "files": files})


def on_desktop(folder, *arguments, check=True):
    return subprocess.run([os.environ["RDDLAB"], *arguments], cwd=folder, check=check, capture_output=True, text=True)


def desktop_reports(folder, *arguments):
    on_desktop(folder, "compare", *arguments, "--report", "reports.json")
    return json.loads((folder / "reports.json").read_text("utf-8"))
