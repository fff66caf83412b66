import pytest

from tests.report.grocer import SETTINGS, copy_of, grocer_tables, open_grocer, run_on, written
from tests.support.browser import BROWSERS, open_browser
from tests.support.nights import Shop
from tests.support.shops import execute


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
    return copy_of(shop, tmp_path)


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
    return written(shop)


@pytest.fixture(scope="session", params=BROWSERS)
def browser(request, tmp_path_factory):
    with open_browser(request.param, tmp_path_factory.mktemp("downloads")) as page:
        yield page


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page requests anything else, or raises an error."""
    yield browser.visit
    assert not browser.leave()
