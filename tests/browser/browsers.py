"""Starts each browser under WebDriver. Whatever differs between browsers is here."""

import os
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.webkitgtk.service import Service as WebKitService
from tests.browser.tab import PATIENCE_SECONDS, Tab


@dataclass(frozen=True)
class Device:
    """What the system tells a page. Motion is reduced unless a test needs it, as playback would spend its time."""

    size: tuple = (1280, 808)
    pixel_ratio: int = 1
    touch: bool = False
    dark: bool = False
    reduced_motion: bool = True


DESKTOP = Device()
PHONE = Device((390, 844), pixel_ratio=3, touch=True)


def chromium(device, _):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    arguments = ["--headless", "--disable-gpu"]
    arguments += ["--enable-unsafe-swiftshader", "--disable-quic", "--disable-component-update"]
    arguments += [f"--blink-settings=preferredColorScheme={0 if device.dark else 1}"]
    arguments += ["--force-prefers-reduced-motion"] * device.reduced_motion + ["--no-sandbox"] * (os.geteuid() == 0)
    options.arguments.extend(arguments)
    if device.touch:
        metrics = {"width": device.size[0], "height": device.size[1], "pixelRatio": device.pixel_ratio, "touch": True}
        options.add_experimental_option("mobileEmulation", {"deviceMetrics": metrics})
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def firefox(device, folder):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    preferences = {
        "layout.css.devPixelsPerPx": str(device.pixel_ratio),
        "dom.w3c_touch_events.enabled": int(device.touch),
        "ui.systemUsesDarkTheme": int(device.dark),
        "ui.prefersReducedMotion": int(device.reduced_motion),
        "browser.download.dir": str(folder),
        "browser.download.folderList": 2,
        "browser.download.alwaysOpenPanel": False,
        "pdfjs.disabled": True,
    }
    options.preferences.update(preferences)
    options.enable_bidi = device.touch
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


def webkit(device, folder):
    settings = folder.with_name("settings")
    (settings / "gtk-3.0").mkdir(parents=True)
    (settings / "gtk-3.0" / "settings.ini").write_text(
        f"[Settings]\ngtk-enable-animations={int(not device.reduced_motion)}\n"
    )
    (settings / "user-dirs.dirs").write_text(f'XDG_DOWNLOAD_DIR="{folder}"\n')
    variables = {**os.environ, "XDG_CONFIG_HOME": str(settings), "GDK_SCALE": str(device.pixel_ratio)}
    variables["GTK_THEME"] = "Adwaita:dark" if device.dark else "Adwaita"
    return webdriver.WebKitGTK(
        webdriver.WebKitGTKOptions(), WebKitService(shutil.which("WebKitWebDriver"), env=variables)
    )


class Browser:
    """It is started again for each change of device."""

    def __init__(self, name, folder):
        self.name, self.folder, self.device, self.driver = name, folder, None, None

    def new_tab(self, device):
        if self.name == "webkit" and device.touch:
            # Its driver sends a touch as a click, and its toolbar lets the window be no narrower.
            device = replace(device, touch=False, size=(450, device.size[1]))
        if device != self.device:
            self.quit()
            self.downloads = Path(tempfile.mkdtemp(dir=self.folder)) / "downloads"
            self.downloads.mkdir()
            self.driver = {"chromium": chromium, "firefox": firefox, "webkit": webkit}[self.name](
                device, self.downloads
            )
            self.driver.set_script_timeout(PATIENCE_SECONDS)
            self.driver.command_executor.client_config.timeout = 2 * PATIENCE_SECONDS
            self.device = device
        self.replace_tabs()
        self.resize(*device.size)
        if self.name == "chromium":
            # Its own setting of the folder would still ask whether to keep a Python file.
            behaviour = {"behavior": "allow", "downloadPath": str(self.downloads)}
            self.driver.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
        return Tab(self.driver, device, self.downloads)

    def replace_tabs(self):
        driver, old = self.driver, self.driver.window_handles
        driver.switch_to.new_window("tab")
        new = driver.current_window_handle
        for handle in old:
            driver.switch_to.window(handle)
            driver.close()
        driver.switch_to.window(new)

    def resize(self, width, height):
        """Of the page, without what the browser puts around it."""
        driver = self.driver
        if not self.device.touch:
            outer, inner = driver.get_window_size(), driver.execute_script("return [innerWidth, innerHeight]")
            driver.set_window_size(width + outer["width"] - inner[0], height + outer["height"] - inner[1])
        elif self.name == "firefox":
            driver.browsing_context.set_viewport(driver.current_window_handle, {"width": width, "height": height})

    def quit(self):
        if self.driver:
            self.driver.quit()
        self.device = self.driver = None
