"""A real browser, for the report's benchmark and its tests."""

import os
import shutil

from selenium import webdriver


def open_browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        raise FileNotFoundError("needs the programs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = ["--headless", "--window-size=1400,1100", "--disable-dev-shm-usage"]
    # Chromium refuses to start its sandbox as root, which CI is.
    for flag in flags + ["--no-sandbox"] * (getattr(os, "geteuid", lambda: 1)() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))
