"""The pages as a reader gets them."""

import shutil
import socket
import subprocess
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from marionette_driver.marionette import Marionette
from playwright.sync_api import sync_playwright

from pages import FEATURES, page_of, study
from xai_audit import audit
from xai_audit.report.figures.drawing import draw_all

PROGRAMS = ("chromium", "firefox-esr", "pdftotext")
pytestmark = pytest.mark.skipif(not all(map(shutil.which, PROGRAMS)), reason=f"Needs {PROGRAMS}")
UNFOLD = "document.querySelectorAll('details').forEach(one => one.open = true)"
CLIPPED = "[...document.querySelectorAll('.scroll')].filter(e => e.scrollWidth > e.clientWidth + 1)"
ATTACK = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def chromium():
    """Opens a file. The test fails if that page complains, or asks for anything else."""
    complaints = []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-quic"]
        )

        def open_page(path, width=1100):
            page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
            page.on("pageerror", complaints.append)
            page.on("console", lambda message: complaints.append(message.text))
            local = (path.as_uri(), "data:")
            page.on("request", lambda r: r.url.startswith(local) or complaints.append(r.url))
            page.goto(path.as_uri())
            return page

        yield open_page
    assert not complaints


@pytest.fixture
def firefox(tmp_path):
    """Playwright cannot drive Debian's build, but Mozilla's own client can."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = {
        "headless": True,
        "gecko_log": str(tmp_path / "gecko.log"),
        "workspace": str(tmp_path),
    }
    (browser := Marionette(bin=shutil.which("firefox-esr"), port=port, **options)).start_session()

    def open_page(path, width=1100):
        browser.set_window_rect(width=width, height=800)
        browser.navigate(path.as_uri())
        return SimpleNamespace(
            evaluate=lambda code: browser.execute_script(f"return {code}", sandbox=None)
        )

    yield open_page
    browser.cleanup()


@pytest.fixture(params=["chromium", "firefox"])
def opened(request):
    """Gives the way to run JavaScript in a page, which is set in the widest of the usual fonts."""

    def opened(*given):
        run = request.getfixturevalue(request.param)(*given).evaluate
        run("document.body.style.fontFamily = 'DejaVu Sans'")
        return run

    return opened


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


def text(run, selector):
    return run(f"document.querySelector('{selector}').innerText")


def enter(run, name, value, event):
    run(f"document.getElementById('{name}').value = '{value}'")
    run(f"document.getElementById('{name}').dispatchEvent(new Event('{event}'))")


def test_the_report_is_short_until_it_is_unfolded_and_then_fits(opened, large):
    run = opened(large)
    assert text(run, ".headline").startswith("Trust method_0")
    assert len(text(run, "main").split()) <= 900 and "spearman" not in text(run, "main").lower()
    run(UNFOLD)
    assert run("[...document.images].filter(image => image.naturalWidth).length") > 10
    assert run(f"{CLIPPED}.map(e => e.innerText.slice(0, 50))") == []


def test_on_a_phone_names_stay_beside_their_numbers(opened, large):
    (run := opened(large, 390))(UNFOLD)
    # Firefox's window does not get narrower than 500 pixels.
    assert run("document.documentElement.scrollWidth") <= run("innerWidth") <= 500
    run(f"{CLIPPED}.forEach(e => e.scrollLeft = 1000)")
    names = f"{CLIPPED}.flatMap(e => [...e.querySelectorAll('tbody th')])"
    places = run(f"{names}.map(name => name.getBoundingClientRect().left)")
    assert len(places) > 60 and min(places) >= 0


def test_the_dark_theme_and_a_print_that_unfolds_all_and_repeats_headers(chromium, large, tmp_path):
    (page := chromium(large)).emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 31)"
    page.pdf(path=tmp_path / "report.pdf", format="A5")
    printed = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True)
    assert "use this config" in printed and printed.count("Verdict") > 3


def test_a_row_is_found_by_its_id_and_the_worst_come_first(opened, looked_up):
    path, x, values = looked_up
    run = opened(path)
    assert text(run, "#status") == "Showing 20 of 10,000."
    assert int(text(run, ".row bdi")[1:]) % 100 == 7 and "does not hold" in text(run, ".row")
    enter(run, "order", "best", "change")
    assert "100%, holds" in text(run, ".row")
    enter(run, "search", "n12", "input")
    card = text(run, ".row")
    assert card.startswith("Row n12") and text(run, "#status") == "Showing 20 of 111."
    assert f"{x.loc[12] @ [3, 2, 1]:.6g}" in card and f"{abs(values.a[12]):.3g}" in card
    assert f"{ATTACK} = {str(x[ATTACK][12])[:7]}" in card and not run("document.images.length")
