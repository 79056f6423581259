"""The page as a person meets it: real keys, clicks and taps go in, and pixels come out."""

import io
import json
import os
import re
import subprocess
import time
from contextlib import suppress

import psutil
import pytest
from PIL import Image, ImageOps
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput

PATIENCE_SECONDS = int(os.environ.get("RDDLAB_PATIENCE", "180"))
LONGEST_CLICK_MS = 800


def wait_for(find, explain=lambda: None):
    """Gives what `find` gives, once that is true."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.2)
    return found


def letters(text):
    """Tesseract confuses i and l."""
    return re.sub(r"[\W_]", "", text.lower()).replace("i", "l")


class Tab:
    def __init__(self, driver, device, downloads):
        self.driver, self.device, self.downloads = driver, device, downloads
        self.script = driver.execute_script

    # What the simulator says of itself.

    def state(self):
        return json.loads(
            wait_for(lambda: self.script("return window.rddlab && JSON.stringify(rddlab.state())"), self.text)
        )

    def until(self, holds):
        """Gives what `holds` makes of the state, once that is true."""

        def explain():
            state = self.state()
            return state["busy"], state["error"], [widget["label"][:40] for widget in state["widgets"]]

        return wait_for(lambda: holds(self.state()), explain)

    def settled(self):
        """The state, once the runs are over."""
        return self.until(lambda state: not state["busy"] and (state["reports"] or state["error"]) and state)

    def widget(self, text):
        """The topmost whose label is this, or else starts with it."""

        def find(state):
            alike = [widget for widget in state["widgets"] if widget["label"].startswith(text)]
            return min(alike, key=lambda it: (it["label"] != text, not it["clickable"], it["y"]), default=None)

        return self.until(find)

    def run(self, name, files=None):
        """`{reports, printed}` or `{error}`, with nothing drawn. `files` holds texts or bytes."""
        files = {path: data if isinstance(data, str) else list(data) for path, data in (files or {}).items()}
        self.state()
        request = json.dumps({"open": name, "files": files})
        return json.loads(self.script("return rddlab.run(JSON.parse(arguments[0])).then(JSON.stringify)", request))

    def processor_time_in(self, seconds):
        """What the browser's processes use while this waits."""
        processes = psutil.Process(self.driver.service.process.pid).children(recursive=True)
        readings = [{}, {}]
        for reading, pause in zip(readings, [0, seconds], strict=True):
            time.sleep(pause)
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    reading[process] = sum(process.cpu_times()[:2])
        return sum(used - readings[0][process] for process, used in readings[1].items())

    # What is drawn.

    def draw(self):
        self.script("return testing.draw()")

    def picture(self):
        self.draw()
        return Image.open(io.BytesIO(self.driver.get_screenshot_as_png())).convert("RGB")

    def pixels(self, colour):
        """How many on screen have just this colour."""
        picture = self.picture()
        return sum(count for count, found in picture.getcolors(picture.width * picture.height) if found == colour)

    def text(self, edges=None):
        """What Tesseract reads on the screen, or within these edges."""
        picture, file = ImageOps.grayscale(self.picture()), io.BytesIO()
        if edges:
            margins = [-4, -4, 4, 4]
            picture = picture.crop(
                [(edge + by) * self.device.pixel_ratio for edge, by in zip(edges, margins, strict=True)]
            )
        ImageOps.scale(picture, 2 / self.device.pixel_ratio).save(file, "PPM")
        command, variables = (
            ["tesseract", "-", "-", "--psm", "6" if edges else "11"],
            {**os.environ, "OMP_THREAD_LIMIT": "1"},
        )
        return subprocess.run(
            command, input=file.getvalue(), capture_output=True, env=variables, check=True
        ).stdout.decode()

    def reads(self, *texts):
        """Waits until all of these can be read on the screen, whatever their spaces and punctuation."""

        def can_read():
            read = letters(self.text())
            return all(letters(text) in read for text in texts)

        wait_for(can_read, lambda: (texts, self.text()))

    def shows(self, text):
        """Waits until a widget's label starts with this, and it can be read where that widget lies."""
        wait_for(lambda: letters(text) in letters(self.text(self.widget(text)["edges"])), lambda: (text, self.text()))

    # What a person does.

    def tap(self, x, y):
        pointer = PointerInput("touch", "finger") if self.device.touch else PointerInput("mouse", "mouse")
        actions = ActionBuilder(self.driver, mouse=pointer, duration=0)
        actions.pointer_action.move_to_location(round(x), round(y)).pointer_down().pointer_up()
        actions.perform()
        self.draw()
        # A busy machine can stretch a click into a long press, which does nothing.
        if self.script("return testing.held") > LONGEST_CLICK_MS:
            self.tap(x, y)

    def click(self, *labels):
        """Each widget in turn, once it holds still."""
        for label in labels:
            before = None
            while (widget := self.widget(label))["edges"] != before:
                before = widget["edges"]
                self.draw()
            self.tap(widget["x"], widget["y"])

    def press(self, *keys):
        """A key is a character or one of `Keys`. Several in one text are held down together."""
        for chord in keys:
            actions = ActionChains(self.driver)
            for key in chord:
                actions.key_down(key)
            for key in reversed(chord):
                actions.key_up(key)
            actions.perform()
            self.draw()

    def through_a_box(self, text, key):
        self.script("testing.openBox(arguments[0])", text)
        self.press(Keys.CONTROL + key)
        return self.script("return testing.closeBox()")

    def write(self, field, text):
        self.through_a_box(text, "c")
        self.click(field)
        self.press(Keys.CONTROL + "a", Keys.CONTROL + "v")
        self.until(lambda state: any(widget["value"] == text for widget in state["widgets"]))

    def drop(self, *paths):
        """As from a file manager. Only Chromium can be told to do that, so the others get just the event."""
        self.state()
        if self.driver.name != "chrome":
            if any(path.is_dir() for path in paths):
                pytest.skip("only Chromium's driver can drop a folder")
            return self.script("testing.drop(arguments[0])", [(path.name, list(path.read_bytes())) for path in paths])
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        for step in ["dragEnter", "dragOver", "drop"]:
            self.driver.execute_cdp_cmd("Input.dispatchDragEvent", {"type": step, "x": 200, "y": 400, "data": data})

    def choose(self, button, *paths):
        self.script("testing.catchChooser()")
        self.click(button)
        wait_for(lambda: self.script("return testing.chooser")).send_keys("\n".join(map(str, paths)))

    def downloaded(self):
        """Takes the next file out of the folder of downloads, and gives its name and its bytes."""

        def whole():
            files = list(self.downloads.iterdir())
            is_partial = any(file.name.startswith(".") or file.suffix.endswith(("download", "part")) for file in files)
            return not is_partial and [file for file in files if file.stat().st_size]

        [file] = wait_for(whole, self.text)
        contents = file.read_bytes()
        file.unlink()
        return file.name, contents

    def link(self):
        self.click("Share", "Copy a link")
        link = wait_for(lambda: self.script("return location.hash.includes('state=') && location.href"))
        assert self.through_a_box("", "v") == link
        return link

    def reload(self):
        self.script("window.rddlab = undefined; location.reload()")
        self.state()
