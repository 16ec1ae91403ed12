"""The HTML report, driven in headless Chromium."""

import pytest
from browser import open_report
from harness import COLUMNS, DATA, total
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By


def report_of(here, *files):
    here.tool("export", "--format", "html", "-o", "report.html", *files)
    return open_report(here.path / "report.html")


def find(page, selector):
    return page.find_elements(By.CSS_SELECTOR, selector)


def attributes(page, selector, name):
    return [element.get_attribute(name) for element in find(page, selector)]


def assert_quiet(page):
    assert page.get_log("browser") == []
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_figures_equal_the_json_and_every_control_works_by_keyboard(here):
    view = here.profile("demo", MEMPROF_TIMING=1)
    with report_of(here) as page:
        assert find(page, "#verdict")[0].text == view["verdict"]["text"]
        assert list(map(int, attributes(page, "#figures dd", "data-bytes")[:2])) == list(view["peak"].values())
        for row in view["ops"]:
            cells = attributes(page, f'tr[data-path="{row["path"]}"] td[data-key$="_bytes"]', "data-value")
            assert list(map(int, cells[:4])) == [row["inclusive"][key] for key in COLUMNS]

        find(page, 'th button[data-key="host_temp_bytes"]')[0].send_keys(Keys.ENTER)
        assert attributes(page, "#ops tbody tr", "data-path")[:3] == ["infer", "infer/matmul", "load"]
        find(page, "#ops td button")[0].send_keys(Keys.ENTER)
        assert "infer/matmul" not in attributes(page, "#ops tbody tr", "data-path")

        assert len(find(page, "#lifetimes svg title")) == 18
        wall = view["timeline"]["wall_micros"]
        find(page, '[data-move="in"]')[0].send_keys(Keys.ENTER)
        assert list(map(float, attributes(page, "#timeline svg", "data-range")[0].split())) == [wall / 4, wall * 3 / 4]

        assert int(attributes(page, ".graph .all", "data-bytes")[0]) == total(view["sites"], "at_peak_bytes")
        find(page, "#search")[0].send_keys("MATMUL")
        assert attributes(page, ".graph .match", "aria-label") == ["matmul: 4.00 MiB"]
        find(page, ".graph .match")[0].send_keys(Keys.ENTER)
        assert find(page, ".graph .match")[0].size["width"] == find(page, ".graph .all")[0].size["width"]

        light = find(page, "body")[0].value_of_css_property("background-color")
        find(page, "#theme")[0].send_keys(Keys.ENTER)
        assert find(page, "body")[0].value_of_css_property("background-color") != light
        assert_quiet(page)


def test_names_stay_text(here):
    here.preloaded("host", "named", "</script><b>", "<!--<script>")
    with report_of(here) as page:
        assert {"</script><b>", "<!--<script>"} <= {cell.text for cell in find(page, "#ops td:first-child")}
        assert "from </script><b> was lost" in find(page, "#findings")[0].text and not find(page, "b")
        assert_quiet(page)


def test_a_tensorflow_file_and_standard_output(here):
    file = DATA / "tensorflow/convnet.pb"
    with report_of(here, file) as page:
        assert "no stacks" in find(page, "#notes")[0].text and len(find(page, "#ops tbody tr")) == 20
        assert_quiet(page)
    assert here.tool("export", "--format", "html", "-o", "-", file).stdout == (here.path / "report.html").read_text()


@pytest.mark.parametrize("program", [["demo"], ["host", "named", "a long name " * 20]])
def test_the_op_table_fits_a_small_window(here, program):
    here.preloaded(*program, MEMPROF_TIMING=1)
    with report_of(here) as page:
        page.set_window_size(1100, 800)
        (frame,) = find(page, "#ops .scroll")
        assert frame.get_property("scrollWidth") == frame.get_property("clientWidth") < 1100
