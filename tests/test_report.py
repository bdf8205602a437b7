"""`ssp report`, in a real browser."""

import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from needs import unavailable
from selenium import webdriver

from sklearn_ssp import load_model
from sklearn_ssp.cli import main
from sklearn_ssp.io import read_fasta

UBIQUITIN, *_ = read_fasta(Path(__file__).parents[1] / "examples" / "proteins.fasta")
HOSTILE = """</script><!--<script><img src=x onerror="document.title='run'"> &amp; $data é"""


@pytest.fixture
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        unavailable("needs the programs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = ["--headless", "--window-size=1400,1100", "--disable-dev-shm-usage"]
    # Chromium refuses to start its sandbox as root, which CI is.
    for flag in flags + ["--no-sandbox"] * (getattr(os, "geteuid", lambda: 1)() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        session.implicitly_wait(5)
        yield session


def report(folder, text, *options):
    (folder / "<b>in.fa").write_text(text, "utf-8")
    arguments = ["report", str(folder / "<b>in.fa"), "-o", str(folder / "r.html"), *options]
    return CliRunner(catch_exceptions=False).invoke(main, arguments)


def test_search_pictures_and_hover_with_a_hostile_name(browser, tmp_path):
    def find(selector):
        return browser.find_element("css selector", selector)

    def tip_at(selector):
        webdriver.ActionChains(browser, duration=0).move_to_element(find(selector)).perform()
        return find("#tip").text

    others = "".join(f">peptide {k}\nMKVLAAGW\n" for k in range(300))
    assert report(tmp_path, f"{others}>{HOSTILE}\n{UBIQUITIN.sequence}\n").exit_code == 0
    browser.get((tmp_path / "r.html").as_uri())
    assert (find("#name").text, find("#count").text) == ("peptide 0", "301 of 301 proteins")

    find("#search").send_keys("ONERROR mqifv")
    assert find("#count").text == "1 of 301 proteins"
    find("#list a:not([hidden])").click()
    [expected] = load_model().predict([UBIQUITIN.sequence])
    assert tip_at("#sheets [data-tip^=strand][data-tip*='1:']").startswith("strand 1: residues")
    assert find("#name").text == HOSTILE
    i, j, direction, probability = expected.pairs[0]
    assert tip_at("#map [data-tip^=residues]") == (
        f"residues {i + 1} and {j + 1}, {direction}, probability {probability:.2f}"
    )
    assert f"faces {expected.sequence[j]}{j + 1}" in tip_at(f"[data-residue='{i}']")
    assert ": helix\nhelix " in tip_at("#track [data-tip^=helix]")

    assert browser.title == "<b>in.fa, model default"
    extras = "return document.querySelectorAll('img, b').length"
    fetched = "return performance.getEntriesByType('resource').length"
    assert [browser.execute_script(one) for one in (extras, fetched)] == [0, 0]
    assert browser.get_log("browser") == []


@pytest.mark.parametrize("text", [">a\nMKVL\n" * 1001, f">a\n{'MKVL' * 24_000}\n" * 6], ids=len)
def test_too_much_is_refused_before_the_model_loads(tmp_path, text):
    result = report(tmp_path, text, "--model", "missing.joblib")
    assert (result.exit_code, (tmp_path / "r.html").exists()) == (1, False)
    assert "split the input" in result.stderr
