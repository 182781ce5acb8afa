import re
import shutil
import subprocess
import sys
import uuid
from contextlib import contextmanager

import pytest

from swflet.emulator_process import running_emulator
from tests.swflet.console.service import Domain

PATIENCE_MS = 30_000


@pytest.fixture(scope="package")
def endpoint():
    with running_emulator("--in-memory") as endpoint:
        yield endpoint


@pytest.fixture
def domain(endpoint):
    return Domain(endpoint, f"shop-{uuid.uuid4().hex[:8]}")


@contextmanager
def running_console(endpoint):
    command = [sys.executable, "-m", "swflet", "console", "--endpoint", endpoint]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[0] for line in process.stdout if (found := re.search(r"http://\S+#secret=\S+", line)))
        finally:
            process.terminate()


@pytest.fixture(scope="package")
def console_link(endpoint):
    """The link that `swflet console` prints."""
    with running_console(endpoint) as link:
        yield link


@pytest.fixture(scope="module")  # Playwright keeps an event loop running, which other modules must not meet
def browser():
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "The browser tests need `chromium` on PATH."
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """It fails the test on a script error, a breach of the CSP, or a request that leaves this machine."""
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda sent: re.match(r"(blob:)?http://127\.0\.0\.1:", sent.url) or faults.append(sent.url))
        yield page
    assert faults == []
