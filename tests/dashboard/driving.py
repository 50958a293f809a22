"""Running the dashboard, and driving it in Chromium."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlencode

import pandas as pd
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import sync_playwright

from cotgraph.dashboard.views.passages import A_PAGE
from cotgraph.findings.finding import Measure
from cotgraph.findings.wording import words

PATIENCE_MS = 70_000
PROMISE = re.compile(r"the ([\d,+ ]+) (?:passage|rollout)")
HOSTILE = "<img src=/leak.png> ![a](/leak.png) $x$ `b` **c** {b}"

# Streamlit is idle between two runs too, so only the page's own count shows that it is drawn.
_RUNS = "Number(document.querySelector('[data-runs]')?.dataset.runs)"
_SETTLED = f"""least => {_RUNS} >= least
    && document.querySelector('[data-test-script-state=notRunning]')
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton], [data-testid=stSpinner]')
    && [...document.querySelectorAll('[class*=st-key-chart-]')].every(c => c.querySelector('canvas'))"""
# While an expander unfolds, it has a height of its own and what is in it moves.
_UNFOLDED = "part => part.open && !part.style.height && !part.getAnimations().length"


@contextmanager
def serving(*command, env=None):
    """Run `cotgraph dashboard` or `cotgraph demo`, and yield its address and its process."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = [sys.executable, "-m", "cotgraph", *command, "--no-browser", "--port", str(port)]
    process = subprocess.Popen(arguments, env=os.environ | (env or {}))
    try:
        while not _listening(port):
            assert process.poll() is None, "The dashboard ended before it listened."
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}", process
    finally:
        process.kill()
        process.wait()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium():
    """The Chromium or Chrome on PATH, else Playwright's own."""
    path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        yield browser
        browser.close()


class Screen:
    """One tab on the dashboard. It records every address that the page asks for."""

    def __init__(self, browser, url, height=2600, **options):
        self.url = url
        self.requests = []
        self.page = browser.new_page(viewport={"width": 1400, "height": height}, **options)
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("websocket", lambda socket: self.requests.append(socket.url))

    def open(self, **state):
        self.page.goto(f"{self.url}/?{urlencode(state, doseq=True)}")
        return self.settle()

    def settle(self, runs=0):
        """Wait until the page is drawn. `drawn_at` is when; the page then gets time to take clicks."""
        self._until(_SETTLED, runs)
        self.drawn_at = time.perf_counter()
        self.page.wait_for_timeout(200)
        self._until(_SETTLED, runs)
        return self

    def _until(self, condition, argument):
        try:
            self.page.wait_for_function(condition, arg=argument, polling=20)
        except PlaywrightTimeout as error:
            state = self.page.get_by_test_id("stApp").get_attribute("data-test-script-state")
            runs = self.page.evaluate(_RUNS)
            error.add_note(f"{self.page.url} is {state} after {runs} runs:\n{self.text[:1500]}")
            raise

    def press(self, name):
        """Press the last button of a name by keyboard: a click is lost if the button moves under it."""
        button = self.page.get_by_role("button", name=re.compile(rf"(^| ){re.escape(name)}$"))
        button.and_(self.page.locator(":enabled")).last.press("Enter")

    def expand(self, label):
        part = self.page.locator("details", has_text=label)
        part.locator("summary").press("Enter")
        self._until(_UNFOLDED, part.element_handle())
        return self

    def act(self, action):
        """Do something that runs the page again, and wait for the new view."""
        before = self.page.evaluate(_RUNS)
        action()
        return self.settle(before + 1)

    def view(self, name):
        return self.act(self.page.get_by_role("link", name=name, exact=True).click)

    def point(self, chart, scene, x, y):
        """The place on the page of a point of a scene."""
        picture = self.page.locator(f".st-key-chart-{chart} canvas").first
        picture.scroll_into_view_if_needed()
        box = picture.bounding_box()
        left, top, right, bottom = scene.margins
        if scene.axes:
            across, up = scene.axes
            x = (x - across.low) / (across.high - across.low)
            y = (y + 0.5) / len(up.rows) if up.rows else (up.high - y) / (up.high - up.low)
        return (
            box["x"] + left + x * (box["width"] - left - right),
            box["y"] + top + y * (box["height"] - top - bottom),
        )

    def click_at(self, chart, scene, x, y):
        return self.act(lambda: self.page.mouse.click(*self.point(chart, scene, x, y)))

    def click_dot(self, chart, scene, at):
        return self.click_at(chart, scene, *scene.dots[at][:2])

    def link_middle(self, chart, scene, link):
        """The middle of a quadratic curve lies half way to its control point."""
        (x0, y0), (x1, y1) = (self.point(chart, scene, *scene.dots[at][:2]) for at in link[:2])
        return (x0 + x1) / 2 + link.bend / 2 * (y1 - y0), (y0 + y1) / 2 - link.bend / 2 * (x1 - x0)

    def download(self, chart, kind):
        with self.page.expect_download() as download:
            self.page.locator(f".st-key-files-{chart}").get_by_role("button", name=kind).press(
                "Enter"
            )
        return download.value.path().read_bytes()

    def click_row(self, table, row=0):
        grid = self.page.locator(f".st-key-table-{table} [data-testid=stDataFrame]")
        button = {"x": 35, "y": 35 * (row + 1) + 17}
        grid.hover(position=button)
        return self.act(lambda: grid.click(position=button, delay=80))

    @property
    def text(self):
        return self.page.get_by_test_id("stMainBlockContainer").inner_text()


def fill(screen, label, text):
    screen.page.get_by_label(label, exact=True).fill(text)


def wait_for(screen, text):
    screen.page.get_by_text(text).first.wait_for()
    screen.settle()


def cells(screen, table):
    """Those of the first rows, without their buttons."""
    found = screen.page.locator(f".st-key-table-{table} td")
    found.first.wait_for(state="attached")
    return [text for text in found.all_text_contents() if text != "Open"]


def listed(screen):
    """How many rollouts the list says that it has, which is how many rows it has."""
    count = int(re.search(r"(\d+) of [\d,]+ rollouts", screen.text)[1])
    table = screen.page.locator(".st-key-table-rollouts table")
    assert int(table.get_attribute("aria-rowcount")) == count + 1
    return count


def piles(screen):
    """The numbers with which the headings of the columns of passages begin."""
    headings = screen.page.locator("[class*=st-key-pile-] .heading").all_inner_texts()
    return [int(heading.split()[0].replace(",", "")) for heading in headings]


def shown_rows(screen):
    """The rows of the rollouts whose passages are on the screen."""
    cards = screen.page.locator("[class*=st-key-passage-]")
    classes = cards.evaluate_all("cards => cards.map(card => card.className)")
    return [int(re.search(r"st-key-passage-\d-(\d+)", each)[1]) for each in classes]


def read_count(screen):
    """How many passages the columns say that they have, which their pages bear out."""
    counts = piles(screen)
    assert len(shown_rows(screen)) == sum(min(count, A_PAGE) for count in counts)
    return sum(counts)


def listed_rows(screen, opened):
    """The rows of the rollouts in the list, by its download."""
    with screen.page.expect_download() as download:
        screen.page.locator(".st-key-table-rollouts").get_by_role("button", name="CSV").press(
            "Enter"
        )
    names = [name for name in ("graph", "ordinal") if name in opened.traces().rollouts]
    table = pd.read_csv(download.value.path())[names]
    return sorted(opened.traces().rollouts.reset_index().merge(table, on=names)["index"])


def promised_by(button):
    """The count on a button, or the sum of its two."""
    return sum(
        int(each.replace(",", "")) for each in PROMISE.search(button.inner_text())[1].split("+")
    )


def check_the_click(screen, opened, finding):
    """A finding's card opens the rollouts of its sentence, with its passages. It ends where it began."""
    claim = " ".join(words(finding).claim.split())
    card = screen.page.locator("[class*=st-key-finding-]", has_text=claim)
    button = card.get_by_role("button", name=PROMISE)
    promised = promised_by(button)
    screen.act(lambda: button.press("Enter"))
    assert read_count(screen) == promised

    passages = opened.evidence(finding)
    if finding.outcome:
        expected = finding.side.rollouts
        assert f"{piles(screen)[0]:,} of {promised:,}" in claim
    elif finding.feature.measure is Measure.PRESENCE:
        expected = finding.hits
        assert all(f" {count:,} of " in claim for count in piles(screen))
    elif finding.places:
        expected = finding.hits
    else:
        expected = [*finding.side.rollouts, *finding.other.rollouts]
    if finding.places:
        assert passages.index.tolist() == sorted(expected)
        marked = screen.page.locator(".passage mark").all_text_contents()
        wanted = passages["text"][shown_rows(screen)]
        assert [text[:100] for text in marked] == [text[:100] for text in wanted]

    screen.act(lambda: screen.page.get_by_role("button", name="List the").press("Enter"))
    assert listed_rows(screen, opened) == sorted(expected)
    assert len(expected) == promised
    screen.view("Overview")
