"""The pages as a reader gets them."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from pages import FEATURES, page_of, study
from xai_audit import audit
from xai_audit.report.figures.drawing import draw_all

PROGRAMS = ("chromium", "firefox-esr", "pdftotext")
pytestmark = pytest.mark.skipif(not all(map(shutil.which, PROGRAMS)), reason=f"Needs {PROGRAMS}")
BROWSERS = pytest.mark.parametrize("browser", ["chromium", "firefox-esr"], indirect=True)
UNFOLD = "document.querySelectorAll('details').forEach(one => one.open = true)"
CLIPPED = "[...document.querySelectorAll('.scroll')].filter(e => e.scrollWidth > e.clientWidth + 1)"
ATTACK = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def browser(request):
    """Gives the way to open a file, and fails if that page complains or asks for anything."""
    complaints, program = [], shutil.which(request.param)
    with sync_playwright() as driver:
        if request.param == "chromium":
            running = driver.chromium.launch(executable_path=program, args=["--disable-quic"])
        else:
            running = driver.firefox.launch(executable_path=program, channel="moz-firefox")

        def open_page(path, width=1100):
            page = running.new_page(viewport={"width": width, "height": 800})
            page.on("pageerror", complaints.append)
            page.on("console", lambda message: complaints.append(message.text))
            local = (path.as_uri(), "data:")
            page.on("request", lambda r: r.url.startswith(local) or complaints.append(r.url))
            page.goto(path.as_uri())
            page.evaluate("document.body.style.fontFamily = 'DejaVu Sans'")
            return page

        yield open_page
    assert not complaints


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    features = [*FEATURES, *(f"a_long_name_of_feature_number_{n}" for n in range(37))]
    found = study([range(40)] * 5, features=features, methods=[f"method_{n}" for n in range(20)])
    (path := tmp_path_factory.mktemp("large") / "report.html").write_text(
        page_of(found, draw_all(found))
    )
    return path


@pytest.fixture(scope="module")
def looked_up(tmp_path_factory):
    """10,000 rows, of which the given values have the wrong sign on every hundredth."""
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(10_000, 3)), columns=["a", "b", ATTACK])
    values = x * [3, 2, 1] * np.where(x.index % 100 == 7, -1, 1)[:, None]
    result = audit(
        lambda rows: rows.to_numpy() @ [3, 2, 1],
        x.assign(name=[f"n{n}" for n in x.index]),
        attributions={"vendor": values},
        methods=[],
        id="name",
        progress=False,
    )
    return result.save(tmp_path_factory.mktemp("rows")).with_name("rows.html"), x, values


@BROWSERS
def test_the_report_is_short_until_it_is_unfolded_and_then_fits(browser, large):
    page = browser(large)
    assert page.inner_text(".card .headline").startswith("Trust method_0")
    shown = page.inner_text("main")
    assert len(shown.split()) <= 900 and "spearman" not in shown.lower()
    page.evaluate(UNFOLD)
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") > 10
    assert page.evaluate(f"{CLIPPED}.map(e => e.innerText.slice(0, 50))") == []


@BROWSERS
def test_on_a_phone_names_stay_beside_their_numbers(browser, large):
    (page := browser(large, 390)).evaluate(UNFOLD)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.evaluate(f"{CLIPPED}.forEach(e => e.scrollLeft = 1000)")
    places = page.evaluate(
        f"{CLIPPED}.flatMap(e => [...e.querySelectorAll('tbody th')])"
        ".map(name => name.getBoundingClientRect().left)"
    )
    assert len(places) > 100 and min(places) >= 0


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_print_unfolds_all_and_repeats_the_headers_and_dark_is_for_screens(
    browser, large, tmp_path
):
    (page := browser(large)).emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 31)"
    page.pdf(path=tmp_path / "report.pdf", format="A5")
    text = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True)
    assert "use this config" in text and text.count("Verdict") > 3


@BROWSERS
def test_a_row_is_found_by_its_id_and_the_worst_come_first(browser, looked_up):
    path, x, values = looked_up
    page = browser(path)
    assert page.inner_text("#status") == "Showing 20 of 10,000."
    worst = page.locator(".row").first
    assert worst.locator("h2").inner_text().endswith("07") and "does not hold" in worst.inner_text()
    page.select_option("#order", "best")
    assert "100%, holds" in page.locator(".row").first.inner_text()
    page.fill("#search", "n12")
    card = page.locator(".row").first.inner_text()
    assert card.startswith("Row n12") and page.inner_text("#status") == "Showing 20 of 111."
    assert f"{x.loc[12] @ [3, 2, 1]:.6g}" in card and f"{abs(values.a[12]):.3g}" in card
    assert f"{ATTACK} = {x[ATTACK][12]}" in card and not page.locator("img").count()
