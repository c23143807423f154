"""The main path of each view. Playwright cannot drive a stock Firefox, so Selenium does."""

import shutil

import pytest
from browsing import MATH, PATIENCE, SCRIPT

webdriver = pytest.importorskip("selenium.webdriver", reason="needs Selenium")
FIREFOX, DRIVER = (
    shutil.which("firefox-esr") or shutil.which("firefox"),
    shutil.which("geckodriver"),
)
pytestmark = pytest.mark.skipif(not (FIREFOX and DRIVER), reason="needs Firefox and geckodriver")


@pytest.fixture
def firefox():
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    options.binary_location, options.enable_bidi = FIREFOX, True
    with webdriver.Firefox(options, webdriver.FirefoxService(DRIVER)) as driver:
        errors = []
        driver.script.add_javascript_error_handler(errors.append)
        driver.set_window_size(1024, 900)
        driver.implicitly_wait(PATIENCE / 1000)
        yield driver
        assert errors == []


def test_each_view_works(firefox, server, table):
    def find(path):
        return firefox.find_element("xpath", path)

    def choose(label, option):
        find(f"//select[@aria-label='{label}']/option[.='{option}']").click()

    firefox.get(server.url)
    rows = table[table[MATH] == 1]
    find("//button[@aria-label='Remove b']").click()
    find("//button[.='Add']")
    choose(MATH, "1")
    assert find(f"//output[@name='observed'][.='{rows[SCRIPT].mean():.3f}']").is_displayed()

    find("//button[.='Network']").click()
    find(f"//*[@aria-label='{MATH}']/button[@title='1']").click()
    assert find(f"//*[@aria-label='{SCRIPT}']//*[.='table: {len(rows)} rows']").is_displayed()
    assert find(f"//*[name()='text'][.='{MATH}']").is_displayed()

    find("//button[.='Campaign']").click()
    choose(SCRIPT, "to maximise")
    assert find("//table[@class='effects']//button").text == MATH
    find("//button[.='Suggest']").click()
    assert find("//p[contains(., 'holds every point')]").is_displayed()

    find("//button[@role='tab'][.='Run']").click()
    assert find("//p[starts-with(., 'It ')][contains(., 'best value')]")
