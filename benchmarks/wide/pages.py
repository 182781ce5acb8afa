"""The cases of the console: `swflet console` in a process of its own, and Chromium."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from benchmarks.wide.domain import Domain, Run
from benchmarks.wide.host import expect
from benchmarks.wide.long_runs import LongRun, LongRuns
from benchmarks.wide.measuring import Case, Watch
from benchmarks.wide.population import BACKLOG, COMMON_TAG, CRON, RARE_TAG, Population

if TYPE_CHECKING:
    from playwright.sync_api import Page

_ROWS = 50
_TIMEOUT_MS = 120_000
# What is still on its way is shown as text that ends in an ellipsis.
_IS_DRAWN = """([selector, text]) => !document.querySelector("main")?.textContent.includes("…")
    && [...document.querySelectorAll(selector)].some((element) => element.textContent.includes(text))"""


class Browser:
    """Drives the console's pages."""

    def __init__(self, page: "Page") -> None:
        self._page = page

    @contextmanager
    def showing(self, watch: Watch, route: str, selector: str, text: str = "", /, **parameters: str) -> Iterator[None]:
        with watch:
            self._go(f"#/{route}?{urlencode(parameters)}")
            self._wait_for(selector, text)
        yield
        self.leave()

    def leave(self) -> None:
        """Goes to a page that asks for nothing, since an open run's page would go on making calls."""
        self._go("#/nowhere?domain=none")
        self._wait_for("main", "There is no such page")

    def load(self, watch: Watch) -> None:
        self._go("#/")
        self._wait_for("tbody .name", "")
        with watch:
            self._page.reload(wait_until="commit")
            self._wait_for("tbody .name", "")
        self.leave()

    def click(self, watch: Watch, label: str, selector: str, text: str) -> None:
        with watch:
            self._page.get_by_text(label).dispatch_event("click")
            self._wait_for(selector, text)

    def texts(self, selector: str) -> list[str]:
        return self._page.locator(selector).all_text_contents()

    def _go(self, fragment: str) -> None:
        self._page.evaluate("(fragment) => (location.hash = fragment)", fragment)

    def _wait_for(self, selector: str, text: str) -> None:
        self._page.wait_for_function(_IS_DRAWN, arg=[selector, text], timeout=_TIMEOUT_MS)


@contextmanager
def browsing(endpoint: str) -> Iterator[Browser]:
    """Starts the console and Chromium for an endpoint."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        raise SystemExit("The console's pages need `chromium` on PATH. Leave them out with --part.")
    command = [sys.executable, "-m", "swflet", "console", "--endpoint", endpoint]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as console, sync_playwright() as playwright:
        try:
            link = next(found[0] for line in console.stdout or () if (found := re.search(r"http\S+#secret=\S+", line)))
            browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
            page = browser.new_page(bypass_csp=True)  # for the script that waits
            page.goto(link)
            page.wait_for_selector("main h1")
            (opened := Browser(page)).leave()
            yield opened
        finally:
            console.terminate()


def by_executions(stored: Population, browser: Browser) -> Iterator[Case]:
    """Yields the pages to measure against a table of many executions."""
    shop = stored.shop

    def table(route: str, names: list[str], watch: Watch, **parameters: str) -> None:
        with browser.showing(watch, route, "tbody .name", domain=shop.name, **parameters):
            expect(set(names) - set(browser.texts("tbody .name")), set())

    def executions(filters: dict[str, str], runs: list[Run], watch: Watch) -> None:
        with browser.showing(watch, "executions", "tbody .name, .pager", domain=shop.name, **filters):
            expect(browser.texts("tbody .name"), [run.id for run in runs[:_ROWS]])
            (figure,) = browser.texts(f".outcomes [data-status='{filters.get('status', '')}'] strong")
            counted = int(figure.rstrip("+").replace(",", ""))
            expect(counted <= len(runs) if figure.endswith("+") else counted == len(runs), True)

    def next_page(runs: list[Run], watch: Watch) -> None:
        with browser.showing(nullcontext(), "executions", "tbody .name", domain=shop.name):
            browser.click(watch, "Next page", ".pager", "First page")
            expect(browser.texts("tbody .name"), [run.id for run in runs[_ROWS : 2 * _ROWS]])

    def count_all(watch: Watch) -> None:
        with browser.showing(nullcontext(), "executions", "tbody .name", domain=shop.name):
            if browser.texts(".count-all button"):
                browser.click(watch, "Count all", ".count-all:empty", "")
            else:
                with watch:
                    pass  # so few that all have been counted
            expect(browser.texts(".outcomes strong")[0], f"{len(shop.runs):,}")

    def backlogs(watch: Watch, **parameters: str) -> None:
        with browser.showing(watch, "task-lists", "tbody strong", domain=shop.name, **parameters):
            expect(sorted(browser.texts("tbody strong")), sorted(f"{count:,}" for count in stored.backlogs.values()))

    yield Case("Loading the console", browser.load)
    yield Case("Domains", partial(table, "", [shop.name, stored.brief.name]))
    searches: dict[str, tuple[dict[str, str], list[Run]]] = {
        "": ({}, shop.matching()),
        ", rare status": ({"status": "CANCELED"}, shop.matching("CANCELED")),
        ", rare tag": ({"tag": RARE_TAG}, shop.matching(tag=RARE_TAG)),
        ", rare type": ({"type": "audit"}, shop.matching(name="audit")),
        ", common tag": ({"tag": COMMON_TAG}, shop.matching(tag=COMMON_TAG)),
        ", common tag and rare type": ({"tag": COMMON_TAG, "type": "audit"}, shop.matching(name="audit")),
    }
    for label, search in searches.items():
        yield Case(f"Executions{label}", partial(executions, *search))
    of_one_id = partial(executions, {"id": CRON}, shop.matching(id=CRON))
    yield Case("Executions, id with many runs", of_one_id, grows_with="its runs, up to 1,000")
    yield Case("Executions, a click on *Next page*", partial(next_page, shop.matching()))
    yield Case("Executions, a click on *Count all*", count_all, grows_with="the count")
    yield Case("Stuck", partial(table, "stuck", [run.id for run in shop.matching("OPEN")[-_ROWS:]]))
    yield Case("Task lists", backlogs, grows_with="the backlogs")
    yield Case("Task lists, one by name", partial(backlogs, name=BACKLOG), grows_with="the backlogs")
    yield Case("Types", partial(table, "types", ["order", "pack", "legacy"]))
    yield Case("One execution", partial(_run_page, browser, shop, stored.rare_open_run, 4))


def by_events(runs: LongRuns, browser: Browser) -> Iterator[Case]:
    """Yields the pages to measure against a long history."""

    def run_page(long: LongRun, watch: Watch) -> None:
        _run_page(browser, runs.domain, long.run, long.events, watch)

    def stuck(watch: Watch) -> None:
        run = runs.open().run
        with browser.showing(watch, "stuck", "tbody .name", domain=runs.domain.name):
            expect(browser.texts("tbody .name, tbody .badge"), [run.id, "Stuck"])

    yield Case("One execution", lambda watch: run_page(runs.open(), watch), grows_with="what it draws")
    yield Case("One execution, closed", lambda watch: run_page(runs.closed, watch), grows_with="what it draws")
    yield Case("Stuck, of that run", stuck, grows_with="the age of what is open")


def _run_page(browser: Browser, domain: Domain, run: Run, events: int, watch: Watch) -> None:
    """Opens a run's page, and waits for the notice of how it ended or why it waits, which comes last."""
    with browser.showing(watch, "run", "main .notice", domain=domain.name, id=run.id, run=run.run_id):
        expect(browser.texts(".total"), [f"{events:,} events"])
