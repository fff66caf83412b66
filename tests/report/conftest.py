import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.report.grocer import SETTINGS, grocer_tables, open_grocer, run_on, succeed
from tests.support.nights import Shop
from tests.support.shops import execute

LAPTOP = {"width": 1366, "height": 768}


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """Shared, so leave it as it is. Between its two runs, the north's stock of 0042 fell from 40 to 12."""
    folder = tmp_path_factory.mktemp("grocer")
    shop = open_grocer(folder, f"sqlite:///{folder / 'shop.db'}")
    for offset, on_hand in [(-1, 40), (0, 12)]:
        execute(shop.url, f"UPDATE inventory SET on_hand = {on_hand} WHERE item_id = '0042' AND location_id = 'north'")
        run_on(shop, offset)
    return shop


@pytest.fixture
def own_shop(shop, tmp_path):
    shutil.copy(shop.folder / "shop.db", tmp_path)
    return Shop(tmp_path, f"sqlite:///{tmp_path / 'shop.db'}", grocer_tables(), **SETTINGS)


@pytest.fixture(scope="session")
def bare_shop(tmp_path_factory):
    """Weekly sales and nothing else: no stock, names, costs, suppliers or locations."""
    folder, sales = tmp_path_factory.mktemp("bare"), grocer_tables()["sales"].drop(columns="location_id")
    settings = SETTINGS | {"forecast": {"frequency": "week", "horizon": 4, "per_item": False}}
    shop = Shop(folder, f"sqlite:///{folder / 'shop.db'}", {"sales": sales}, **settings)
    run_on(shop)
    return shop


@pytest.fixture(scope="session")
def report(shop):
    succeed(shop, "report", "--output", shop.folder / "report.html")
    return shop.folder / "report.html"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page requests anything else, or logs an error."""
    pages, faults = [], []

    def open_page(path, viewport=LAPTOP, now=None):
        pages.append(page := browser.new_page(viewport=viewport, offline=True))
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        if now:
            page.clock.set_fixed_time(now)
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults
