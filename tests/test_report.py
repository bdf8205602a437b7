"""`ssp report`, in a real browser."""

import csv
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from browsers import open_browser
from click.testing import CliRunner
from matplotlib.image import imread
from needs import unavailable
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait
from toys import toy_barrel

from sklearn_ssp import Annotation, load_model
from sklearn_ssp.cli import main
from sklearn_ssp.io import read_fasta, write_predictions
from sklearn_ssp.models.trust import PAIR_PRECISION_AND_RECALL
from sklearn_ssp.plot import render_report

ROOT = Path(__file__).parents[1]
UBIQUITIN, *_ = read_fasta(ROOT / "examples" / "proteins.fasta")
HOSTILE = """</script><!--<script><img src=x onerror="document.title='run'"> &amp; $data é"""
BARREL = replace(
    toy_barrel(8, probability=0.9),
    name="Pörin/101-180 outer",
    probabilities=[[0.1, 0.8, 0.1]] * 80,
    tracks={"disorder": [0.8] * 10 + [0.1] * 70, "membrane": "--BBBBBB--" * 8, "psi": [120] * 80},
    model="esm2-150m",
)
# In a chain this long, the marks of neighbouring pairs overlap.
_LADDER = [(697 + k, 748 - k, "antiparallel", 0.2) for k in range(8)]
LONG = Annotation(
    "C" * 697 + "E" * 10 + "C" * 32 + "E" * 10 + "C" * 275,
    [*_LADDER, (706, 739, "antiparallel", 0.96)],
    "A" * 500 + "WHYWHY" + "G" * 518,
    "long",
)
PEPTIDES = [Annotation("CHHHHHHC", (), "MKVLAAGW", f"peptide {k}") for k in range(300)]


class Page:
    def __init__(self, browser, folder):
        self.browser, self.folder, self.run = browser, folder, browser.execute_script
        browser.execute_cdp_cmd(
            "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)}
        )

    def open(self, annotations=None, link=""):
        if annotations:
            (self.folder / "r.html").write_bytes(render_report(annotations))
        self.browser.get("about:blank")
        self.browser.get((self.folder / "r.html").as_uri() + link)
        self.wait(lambda: self.text("#name") or self.text("#alert"))
        return self

    def wait(self, condition):
        return WebDriverWait(self.browser, 20, 0.02).until(lambda _: condition())

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def text(self, selector):
        return self.find(selector).text

    def each(self, selector, expression="e.textContent"):
        return self.run(
            f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})", selector
        )

    def names(self):
        return self.each("#list a", "e.firstChild.textContent")

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def tip_at(self, selector):
        self.run("arguments[0].scrollIntoView({block: 'center'})", element := self.find(selector))
        self.browser.execute_async_script("requestAnimationFrame(arguments[0])")
        webdriver.ActionChains(self.browser, duration=0).move_to_element(element).perform()
        return self.text("#tip")

    def saved(self, selector, name):
        self.find(selector).send_keys(Keys.ENTER)
        self.wait(lambda: (self.folder / name).exists() and (self.folder / name).stat().st_size)
        return self.folder / name


@pytest.fixture(scope="module")
def browser():
    try:
        session = open_browser()
    except FileNotFoundError as error:
        unavailable(str(error))
    with session:
        yield session


@pytest.fixture
def page(browser, tmp_path):
    browser.set_window_size(1400, 1100)
    yield Page(browser, tmp_path)
    assert browser.get_log("browser") == []


def report(folder, text, *options, name="<b>in.fa"):
    if text:
        (folder / name).write_text(text, "utf-8")
    arguments = ["report", str(folder / name), "-o", str(folder / "r.html"), *options]
    return CliRunner(catch_exceptions=False).invoke(main, arguments)


def test_a_hostile_name_stays_text_and_nothing_is_fetched(page):
    assert report(page.folder, f">{HOSTILE}\n{UBIQUITIN.sequence}\n").exit_code == 0
    [expected] = load_model().predict([UBIQUITIN.sequence])
    assert page.open().text("#name") == HOSTILE
    i, j, _, _ = expected.pairs[0]
    assert f"faces {expected.sequence[j]}{j + 1}" in page.tip_at(f"[data-residue='{i}']")
    assert ": helix\nhelix " in page.tip_at("#track [data-tip^=helix]")
    assert page.browser.title == "<b>in.fa, model default"
    assert page.each("img, b") == page.run("return performance.getEntriesByType('resource')") == []
    picture = ElementTree.parse(page.saved("#track-SVG", "script_--_script_img_track.svg"))
    assert HOSTILE in picture.getroot().itertext()


def test_pictures_and_tables_can_be_saved(page):
    page.open([BARREL])
    for name, stem in {"track": "track", "map": "pair_map", "sheets": "topology"}.items():
        svg = ElementTree.parse(page.saved(f"#{name}-SVG", f"Pörin_101-180_{stem}.svg")).getroot()
        assert {BARREL.name, "antiparallel, probability 0 to 1"} < set(svg.itertext())
        pixels = imread(page.saved(f"#{name}-PNG", f"Pörin_101-180_{stem}.png"))
        assert pixels.shape[1] > 1000
        assert (pixels[..., 3].mean() > 0.99, pixels[..., :3].std() > 0.03) == (True, True)
    write_predictions([BARREL], expected := page.folder / "expected.csv")
    residues = page.saved("[data-csv=residues]", "Pörin_101-180_residues.csv")
    assert residues.read_bytes() == expected.read_bytes()
    pairs = page.saved("[data-csv=pairs]", "Pörin_101-180_pairs.csv").read_text("utf-8")
    _, first, *others = csv.reader(pairs.splitlines())
    assert first[1:] == ["3", "V", "103", "18", "F", "118", "antiparallel", "0.9"]
    segments = page.saved("[data-csv=segments]", "Pörin_101-180_segments.csv").read_text("utf-8")
    assert ',"strand 1 with strand 2",103,108,113,118,0.9\n' in segments
    assert len(others) + 1 == len(BARREL.pairs)


def test_all_is_in_tables_and_works_by_keyboard(page):
    page.open([*PEPTIDES, BARREL])
    page.press(Keys.TAB * 4, Keys.END, Keys.ENTER)
    page.wait(lambda: page.text("#name") == BARREL.name)
    rows = page.each("tbody tr", "[...e.cells].map(cell => cell.textContent).join('|')")
    assert {
        "103 to 108|strand 1|0.80",
        "103 to 178|barrel of 8 strands: 1, 2, 3, 4, 5, 6, 7, 8|0.90",
        "103 to 108 with 113 to 118|antiparallel ladder, strand 1 with strand 2|0.90",
        "101 to 110|disordered region 1|0.80",
        "V103|F118|antiparallel|0.90",
    } < set(rows)
    stops = []
    while "track" not in stops and len(stops) < 8:
        page.press(Keys.TAB)
        stops.append(page.run("return document.activeElement.id"))
    page.press(Keys.ARROW_RIGHT * 3)
    assert page.text("#status").startswith("V103: strand; helix 10%, strand 80%, coil 10%; faces")
    assert "disorder 0.8, membrane B" in page.text("#status")
    page.find("#pairs [tabindex='0']").send_keys(Keys.ARROW_DOWN * 2, Keys.ENTER)
    assert page.text("#status").startswith("T104")
    assert all("table of" in one for one in page.each("[role=img]", "e.ariaLabel"))
    assert {"membrane", "disorder", "psi"} < set(page.each("#track text"))


def test_probabilities_are_shown_truly(page):
    page.open([LONG, BARREL])
    marks = page.each(
        "#map [data-tip]",
        "[e.dataset.tip.slice(-4), e.getAttribute('fill'), getComputedStyle(e).opacity]",
    )
    [(_, pale, _), (_, dark, _)] = kinds = sorted(set(map(tuple, marks)))
    assert [(chance, opacity) for chance, _, opacity in kinds] == [("0.20", "1"), ("0.96", "1")]
    scale = page.each("#map .key path", "e.getAttribute('stroke')")
    assert scale == sorted(scale, reverse=True)
    assert scale[0] > pale > scale[1] > scale[3] > dark > scale[4]
    # The marks of this pair's neighbours lie on top of it.
    assert "0.96" in page.tip_at("#map [data-tip^='residues 707']")
    page.find("#residue").send_keys("700", Keys.ENTER)
    tip = page.tip_at("#map [data-tip^='residues 700']")
    assert tip == "residues 700 and 747, antiparallel, probability 0.20"
    assert page.each("#sheets [data-tip^=residues]", "e.dataset.tip.slice(-4)") == ["0.20"] * 8 + [
        "0.96"
    ]
    assert "a 28% chance of being right" in page.text("#trust")
    page.open(link="#P%C3%B6rin%2F101-180")
    right = PAIR_PRECISION_AND_RECALL["esm2-150m"][0]
    assert f"{right}% of the pairs from the model esm2-150m are right" in page.text("#trust")


def test_the_figures_of_trust_are_those_of_the_benchmark():
    table = (ROOT / "docs" / "benchmarks.md").read_text("utf-8").split("| as reported")[1]
    rows = re.findall(r"^\| `(\S+)` \| \S+ \| (\S+) \| (\S+) ", table.split("\n\n")[0], re.M)
    assert {name: (float(a), float(b)) for name, a, b in rows} == PAIR_PRECISION_AND_RECALL


def test_zooming_going_to_a_residue_and_marking_it_everywhere(page):
    def ruler():
        return [int(one) for one in page.each("#track > svg > text") if one.isdigit()]

    page.open([LONG])
    assert max(ruler()) == 1000
    page.find("#residue").send_keys("Tyr503A", Keys.ENTER)
    assert 450 < min(ruler()) < max(ruler()) < 560
    assert "WHYWHY" in "".join(page.each("#track g text"))
    page.find("[data-zoom='0']").click()
    assert max(ruler()) == 1000
    page.find("#residue").send_keys(Keys.BACKSPACE * 7, "0", Keys.ENTER)
    assert page.text("#status") == "This chain has no residue 0. Its numbers lie from 1 to 1024."
    page.tip_at("[data-residue='699']")
    assert page.each(".marks", "e.children.length") == [1, 1, 1]
    assert page.each(".marked", "e.dataset.residue") == ["699"]
    line, strand = page.each("#track .marks path, #track [data-tip^='strand 1:']", "e.getBBox().x")[
        ::-1
    ]
    assert 0 < line - strand < 5


def test_a_link_names_its_protein(page):
    twin = replace(BARREL, sequence="A" * 80)
    [link] = page.open([LONG, BARREL]).each("#list a:last-child", "e.hash")
    assert page.open([twin, BARREL, LONG], link).text("#letters").startswith("GSVT")
    assert page.open([twin], link).text("#alert").startswith("This protein's sequence has changed")
    for missing in (link, "#2", "#%E0"):
        assert (
            page.open([LONG, *PEPTIDES[:3]], missing)
            .text("#alert")
            .endswith("not found in this report.")
        )
        assert not page.find("#protein").is_displayed()
    assert page.open(link="#peptide").text("#alert").startswith("3 proteins are named")


def test_search_ranks_names_first_ignores_accents_and_marks_residues(page):
    page.open([LONG, replace(BARREL, name="a nowhy"), BARREL, replace(LONG, name="Why not")])
    page.find("#search").send_keys("why")
    assert page.names() == ["Why not", "a nowhy", "long"]
    assert page.text("#letters mark:last-of-type") == "Y"
    assert page.each("#letters mark", "e.dataset.residue") == list(map(str, range(500, 506)))
    page.find("#search").send_keys(Keys.BACKSPACE * 3, "porin", Keys.ENTER)
    page.wait(lambda: page.text("#name") == BARREL.name)
    assert page.text("#count") == "1 of 4 proteins"


def test_the_list_is_sorted_and_filtered_by_the_summary(page):
    page.open([PEPTIDES[0], LONG, BARREL]).find("#arrange summary").click()
    Select(page.find("#sort")).select_by_visible_text("strand")
    page.find("#descending").click()
    assert page.names() == [BARREL.name, "long", "peptide 0"]
    page.find("[aria-label='length at most']").send_keys("100")
    assert page.names() == [BARREL.name, "peptide 0"]
    page.find("[aria-label='disorder at least']").send_keys("0")
    assert page.names() == [BARREL.name]


def test_another_protein_starts_at_the_top_with_no_tooltip(page):
    page.open([LONG, replace(LONG, name="other")])
    assert page.tip_at("[data-residue='1000']")
    assert page.each("main", "e.scrollTop") > [0]
    page.run("location.hash = 'other'")
    page.wait(lambda: page.text("#name") == "other")
    assert (page.each("main", "e.scrollTop"), page.find("#tip").is_displayed()) == ([0], False)


def test_text_stays_legible_in_a_narrow_window(page):
    page.browser.set_window_size(720, 900)
    page.open([replace(toy_barrel(22), tracks={"rsa": [0.2] * 220})])
    sizes = page.each("svg text", "e.getScreenCTM().a * parseFloat(getComputedStyle(e).fontSize)")
    assert np.min(sizes) >= 10
    assert page.run("return document.documentElement.scrollWidth <= innerWidth")


def test_skipped_records_leave_a_trace_that_names_no_folder(page):
    assert report(page.folder, ">good\nMKVL\n><i>bad\nMK?L\n>ligand|name=x\nCCO\n").exit_code == 1
    assert page.open().text("#notes") == "1 skipped record or file, 1 note"
    assert page.each("#notes li")[0].startswith("Error: <b>in.fa, line 4, record 2 ('<i>bad')")
    assert str(page.folder) not in (page.folder / "r.html").read_text("utf-8")


def test_saved_results_are_drawn_without_a_model(page, monkeypatch):
    write_predictions([BARREL, LONG], page.folder / "a.jsonl")
    assert report(page.folder, None, "--no-pairs", name="a.jsonl").exit_code == 2
    assert report(page.folder, None, "--model", "default", name="a.jsonl").exit_code == 0
    assert "model default" in page.open().text("#trust")
    monkeypatch.delattr("sklearn_ssp.models.load_model")
    assert report(page.folder, None, name="a.jsonl").exit_code == 0
    assert "model esm2-150m" in page.open().text("#trust")
    assert "a barrel of 8 strands" in page.text("#summary")


def test_a_result_with_tracks_alone_is_shown(page):
    page.open([Annotation(tracks={"<b>site": "01?1"})])
    assert "<b>site" in page.each("#track text")
    assert page.tip_at("[data-residue='1']") == "X2\n<b>site 1"


@pytest.mark.parametrize("text", [">a\nMKVL\n" * 1001, f">a\n{'MKVL' * 24_000}\n" * 6], ids=len)
def test_too_much_is_refused_before_the_model_loads(tmp_path, text):
    result = report(tmp_path, text, "--model", "missing.joblib")
    assert (result.exit_code, (tmp_path / "r.html").exists()) == (1, False)
    assert "split the input" in result.stderr
