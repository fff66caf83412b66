"""Chromium and Firefox behind one small interface, through WebDriver."""

import base64
import itertools
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

BROWSERS = ["chromium", "firefox"]
LAPTOP, PHONE = (1366, 768), (375, 667)
PATIENCE = 30  # seconds
VISITS = itertools.count()  # makes each address new, so that the page loads afresh
# Runs before the page. It collects faults, and gives the page a clock that a test can move.
WATCH = """() => {
  window.faults = [];
  addEventListener("error", (event) => faults.push(event.message));
  addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
  addEventListener("securitypolicyviolation", (event) => faults.push(event.blockedURI));
  window.daysLater = Number(new URLSearchParams(location.search).get("days"));
  window.Date = class extends Date {
    constructor(...given) { super(...(given.length ? given : [Date.now() + daysLater * 86400000])); }
  };
  window.timers = [];
  window.setInterval = (task) => timers.push(task);
}"""


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not on PATH")


@contextmanager
def open_browser(name, downloads):
    if name == "chromium":
        options, start = webdriver.ChromeOptions(), webdriver.Chrome
        options.binary_location = program("chromium", "chromium-browser")
        options.add_argument("--no-sandbox")  # which refuses to run as root
        options.add_argument("--disable-gpu")
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        service = webdriver.ChromeService(program("chromedriver"))
    else:
        options, start = webdriver.FirefoxOptions(), webdriver.Firefox
        options.binary_location = program("firefox-esr", "firefox")
        options.set_preference("browser.download.folderList", 2)  # the folder below
        options.set_preference("browser.download.dir", str(downloads))
        options.set_preference("browser.download.alwaysOpenPanel", False)
        service = webdriver.FirefoxService(program("geckodriver"))
    options.add_argument("--headless")
    options.enable_bidi = True
    with start(options, service) as driver:
        driver.script.pin(WATCH)
        yield Page(driver, downloads)


class Page:
    """One tab. Elements are named by CSS selectors, and texts are those that are drawn."""

    def __init__(self, driver, downloads):
        self.driver, self.downloads, self.run = driver, downloads, driver.execute_script
        self.faults, self.size = [], None

    def visit(self, path, at="", size=LAPTOP, days_later=0):
        self.faults = self.leave()
        if size != self.size:
            viewport, self.size = dict(zip(("width", "height"), size, strict=True)), size
            self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=viewport)
        self.driver.get(f"{path.as_uri()}?days={days_later}&visit={next(VISITS)}{at}")
        return self

    def leave(self):
        """The faults since the last call."""
        found = self.run("return window.faults?.splice(0).concat(performance.getEntriesByType('resource'))")
        faults, self.faults = self.faults + (found or []), []
        return faults

    @property
    def address(self):
        return self.run("return location.hash")

    def pass_days(self, days):
        self.run("window.daysLater += arguments[0]; window.timers.forEach((task) => task())", days)

    def find(self, selector):
        """The first, brought into view."""
        element = self.driver.find_element(By.CSS_SELECTOR, selector)
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def texts(self, selector):
        visible = "[...document.querySelectorAll(arguments[0])].filter((node) => node.checkVisibility())"
        return self.run(f"return {visible}.map((node) => (node.innerText ?? node.textContent).trim())", selector)

    def text(self, selector):
        return " ".join(" ".join(self.texts(selector)).split())

    def in_view(self, selector):
        """The texts of those that lie wholly on the screen, with nothing over their middle."""
        script = """return [...document.querySelectorAll(arguments[0])].filter((node) => {
          const {top, bottom, left, right} = node.getBoundingClientRect();
          const above = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
          return top >= 0 && bottom <= innerHeight && node.contains(above);
        }).map((node) => node.innerText)"""
        return self.run(script, selector)

    def column(self, label):
        """The first line of each cell of the list."""
        return [text.split("\n")[0] for text in self.texts(f"#list tbody [data-label='{label}']")]

    def click(self, selector):
        self.find(selector).click()

    def search(self, text):
        self.run("arguments[0].focus(); arguments[0].select()", box := self.find("#search"))
        box.send_keys(text)

    def choose(self, **labels):
        """In each select, the option that starts with the label."""
        for name, label in labels.items():
            self.find(f"#{name}").find_element(By.XPATH, f"option[starts-with(., '{label}')]").click()

    def chosen(self, name):
        return Select(self.find(f"#{name}")).first_selected_option.text

    def open_item(self, search):
        self.search(search)
        self.click("#list tbody button")
        return self

    def readings(self, chart, count, key=Keys.ARROW_RIGHT):
        """What a chart reads out for each press of the key."""
        svg, texts = self.find(f"#{chart} > svg"), []
        self.run("arguments[0].focus()", svg)
        for _ in range(count):
            self.act().send_keys(key).perform()
            texts += self.texts(f"#{chart} output")
        return texts

    def act(self):
        return ActionChains(self.driver, duration=0)

    def until(self, condition):
        return WebDriverWait(self.driver, PATIENCE, poll_frequency=0.05).until(lambda _: condition())

    def printed(self):
        """The text of each sheet of paper."""
        pdf, command = base64.b64decode(self.driver.print_page()), [program("pdftotext"), "-layout", "-", "-"]
        return subprocess.run(command, input=pdf, capture_output=True, check=True).stdout.decode().split("\f")[:-1]

    def download(self, selector):
        for old in self.downloads.iterdir():
            old.unlink()
        self.click(selector)
        return self.until(lambda: next((file for file in self.downloads.glob("*.csv") if file.stat().st_size), None))

    def pasted(self):
        self.run("document.querySelector('footer').append(document.createElement('textarea'))")
        self.find("textarea").send_keys(Keys.CONTROL, "v")
        return self.find("textarea").get_property("value")
