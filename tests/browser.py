"""A report, open in headless Chromium or Firefox."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from environments import environment
from kit import Missing
from selenium import webdriver
from selenium.webdriver.chrome.service import Service as ChromiumService
from selenium.webdriver.firefox.service import Service as FirefoxService


@contextlib.contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in "headless disable-gpu no-first-run disable-background-networking disable-component-update".split():
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=ChromiumService(shutil.which("chromedriver")), options=options) as page:
        page.console = lambda: page.get_log("browser")
        page.set_window_size(1200, 1600)
        yield page


def geckodriver():
    """Debian has none."""
    if not shutil.which("geckodriver") and not shutil.which("micromamba"):
        raise Missing("Firefox needs geckodriver, or micromamba to install it")
    return shutil.which("geckodriver") or str(environment("geckodriver") / "bin/geckodriver")


@contextlib.contextmanager
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("-headless")
    options.set_preference("devtools.console.stdout.content", True)
    with tempfile.TemporaryDirectory() as home:
        log = Path(home) / "log"
        service = FirefoxService(geckodriver(), log_path=str(log), env={**os.environ, "HOME": home})
        with webdriver.Firefox(service=service, options=options) as page:
            page.console = lambda: [line for line in log.read_text().splitlines() if "file://" in line]
            page.set_window_size(1200, 1600)
            yield page


@contextlib.contextmanager
def open_report(path):
    with chromium() as page:
        page.get(path.resolve().as_uri())
        yield page
