"""The HTML report: each way from a symptom to a line of source, in Chromium and in Firefox."""

import json
from pathlib import Path

import browser
import pytest
from harness import COLUMNS, DATA, MIB, PROGRAMS, PYTHON, ROOT, op
from kit import compiled
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

MOMENTS = ROOT / "tests/faults/moments/moments.c"
KEEPS = "import memprof\nkept = []\ndef keep():\n    kept.append(bytearray(1 << 20))\n"
KEEPS += "for _ in range(40):\n    keep()\n    memprof.step()\n"


class Page:
    def __init__(self, driver, here):
        self.driver, self.here = driver, here

    def open(self, *words, command=("export", "--format", "html", "--source")):
        self.here.tool(*command, "-o", "report.html", *words)
        self.go((self.here.path / "report.html").as_uri())

    def go(self, address):
        self.driver.get("about:blank")
        self.driver.get(address)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        (found,) = self.all(selector)
        return found

    def texts(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector
        )

    def press(self, key):
        """By the keyboard, which must reach everything."""
        self.one(f'[data-focus="{key}"]').send_keys(Keys.ENTER)

    def keys(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)

    def rows(self):
        script = """return [...document.querySelectorAll("#ops tbody tr, #ops tfoot tr")].map((row) => [row.className,
            row.dataset.path,
            Object.fromEntries([...row.cells].slice(1).map((c) => [c.dataset.key, Number(c.dataset.value)]))])"""
        return self.driver.execute_script(script)

    def column(self, key):
        return {path: cells[key] for kind, path, cells in self.rows() if kind == "op" and cells[key]}

    def boxes(self):
        script = """return [...document.querySelectorAll(".graph button")].map(
            (box) => [box.ariaLabel.split(": ")[0], Number(box.dataset.bytes)])"""
        return dict(self.driver.execute_script(script))

    def box(self, name):
        return self.all(f'.graph [aria-label^="{name}: "]')[0]

    def marked_line(self, within):
        return self.one(f"{within} details[open] > .source mark").text


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def driver(request):
    with getattr(browser, request.param)() as started:
        yield started


@pytest.fixture
def page(driver, here):
    yield Page(driver, here)
    assert driver.console() == []
    assert driver.execute_script("return performance.getEntriesByType('resource').length") == 0


def line_of(path, text):
    ((number, line),) = [(n, line) for n, line in enumerate(Path(path).read_text().splitlines(), 1) if text in line]
    return [str(number), *line.split()]


def test_figures_equal_the_json(here, page):
    view = here.profile("demo", MEMPROF_TIMING=1)
    page.open()
    assert page.one("#verdict").text == view["verdict"]["text"]
    cards = [int(card.get_attribute("data-bytes")) for card in page.all("#figures dd")]
    assert cards == [
        view["peak"]["host_bytes"],
        0,
        view["peak"]["accelerator_bytes"],
        0,
        view["resident"]["peak_bytes"],
    ]
    for key in *COLUMNS, "host_at_peak_bytes", "accelerator_at_peak_bytes", "accelerator_micros":
        assert page.column(key) == {row["path"]: row["inclusive"][key] for row in view["ops"] if row["inclusive"][key]}
    assert page.column("host_at_peak_bytes")["load"] == 19 * MIB and page.column("calls")["infer"] == 16
    assert page.one("#kernels [data-value]").get_attribute("data-value") == str(
        view["kernels"][0]["accelerator_micros"]
    )
    parts = {
        part.get_attribute("data-key"): int(part.get_attribute("data-bytes"))
        for part in page.all(".parts i[data-key]")[:9]
    }
    assert parts.items() <= view["resident"]["at_peak"].items() and len(parts) == 9
    assert len(page.all("#lifetimes svg title")) == 18

    assert page.boxes()["all"] == 28 * MIB
    page.press("host")
    assert page.boxes()["all"] == 19 * MIB
    page.press("sort host_temp_bytes")
    assert list(page.column("allocs"))[:3] == ["infer", "infer/matmul", "load"]
    light = page.one("body").value_of_css_property("background-color")
    page.one("#theme").send_keys(Keys.ENTER)
    assert page.one("body").value_of_css_property("background-color") != light


def test_from_a_lower_spike_to_its_line_and_back(here, page):
    here.preloaded(compiled(MOMENTS), "spike")
    page.open()
    chart, wall = page.one("#timeline > svg"), here.view()["timeline"]["wall_micros"]
    (spike,) = [row for row in here.view("--spikes")["spikes"] if row["bytes"] == 72 * MIB]
    width = chart.size["width"]
    pointer = ActionChains(page.driver).move_to_element_with_offset(
        chart, 62 + (width - 74) * spike["micros"] / wall - width / 2, 0
    )
    pointer.perform()
    assert "64.0 MiB decode" in page.one("#tooltip").text
    ActionChains(page.driver).click().perform()
    assert page.column("host_held_bytes") == {row["op"]: row["bytes"] for row in spike["ops"]}
    page.box("decode").send_keys(Keys.ENTER)
    assert page.marked_line("#stack").split() == line_of(MOMENTS, "HOLDER(decode)")

    link = page.driver.current_url
    page.driver.back()
    page.driver.back()
    assert "host_held_bytes" not in page.rows()[0][2]
    page.go(link)
    assert page.boxes()["decode"] == 64 * MIB and "settings" not in page.boxes()


def test_the_layers_stack_to_totals_that_existed(here, page):
    here.preloaded(compiled(MOMENTS), "phases")
    page.open()
    page.one("#timeline > svg").send_keys(Keys.HOME)
    totals = set()
    for _ in range(12):
        page.keys(Keys.PAGE_DOWN)
        totals.add(page.rows()[-1][2].get("host_held_bytes", 0) // MIB if page.rows() else 0)
    assert {26, 42, 14} <= totals <= {0, 2, 26, 42, 14}
    tops = page.driver.execute_script(
        'return [...document.querySelectorAll(".layer, .high")].map((p) => p.getBBox().y)'
    )
    assert min(tops[:-1]) == pytest.approx(tops[-1], abs=0.5)


def test_a_range_shows_the_change_that_the_json_has(here, page):
    here.preloaded(compiled(MOMENTS), "drift")
    page.open()
    page.go(f"{page.driver.current_url}#since=step:10&at=step:30")
    changes = {row["path"]: row["change_bytes"] for row in here.view("--since", "step:10", "--at", "step:30")["ops"]}
    assert page.column("host_held_bytes") == {path: change for path, change in changes.items() if change}
    assert (page.boxes()["history"], page.boxes()["backlog"]) == (10 * MIB, -20 * 128 * 1024)

    page.press("moment")
    page.one("#timeline > svg").send_keys(Keys.HOME)
    page.keys(Keys.SHIFT, Keys.PAGE_DOWN, Keys.PAGE_DOWN)
    assert page.one("#chips").text.startswith("From") and page.column("host_held_bytes")["history"] > 0
    page.press("moment")
    ActionChains(page.driver).move_to_element(page.one("#timeline > svg")).click_and_hold().move_by_offset(
        200, 0
    ).release().perform()
    assert page.one("#chips").text.startswith("From") and page.column("host_held_bytes")["backlog"] < 0


def test_from_growth_to_a_line_of_python(here, page):
    (here.path / "app.py").write_bytes(KEEPS.replace("\n", "\r\n").encode())
    here.preloaded(PYTHON, here.path / "app.py", PYTHONPATH=ROOT / "python")
    page.open()
    page.one(".finding.growth > summary").send_keys(Keys.ENTER)
    assert page.all(".finding svg.growth") and page.marked_line(".finding").split() == line_of(
        here.path / "app.py", "append"
    )
    page.press("finding 0")
    assert page.boxes()["keep"] == 25 * (MIB + 1)
    ActionChains(page.driver).move_to_element(page.box("keep")).perform()
    assert f"{here.path}/app.py:4" in page.one("#tooltip").text

    page.open(command=("export", "--format", "html"))
    assert "kept.append" not in (here.path / "report.html").read_text()


def test_the_flame_graph_keeps_its_zoom_and_a_search_finds_any_frame(here, page):
    here.preloaded(compiled(MOMENTS), "drift")
    page.open()
    page.press("flame")
    page.keys(Keys.ARROW_DOWN)
    page.keys(Keys.ARROW_DOWN)
    page.keys(Keys.ARROW_DOWN)
    page.keys(Keys.ENTER)
    assert page.boxes()["scratch"] == 32 * MIB and "history" not in page.boxes()
    page.press("measure allocated")
    assert page.boxes()["scratch"] == 40 * 32 * MIB and "history" not in page.boxes()
    page.one("#search").send_keys(f"MOMENTS.c:{line_of(MOMENTS, 'HOLDER(backlog)')[0]}")
    assert page.boxes()["all"] == 40 * 128 * 1024 and page.texts(".graph .matches") == ["backlog"]
    assert page.column("allocs") == {"backlog": 40} and page.texts("#timeline .legend button") == ["backlog"]


def test_the_last_row_of_a_deep_flame_graph_can_be_reached(here, page):
    script = "def last():\n    return bytearray(50 << 20)\ndef down(n):\n    return down(n - 1) if n else last()\n"
    (here.path / "deep.py").write_text(script + "kept = down(90)\n")
    here.preloaded(PYTHON, "deep.py")
    page.open()
    page.driver.execute_script("document.querySelector('.flames').scrollTop = 1e6")
    WebDriverWait(page.driver, 20).until(lambda _: page.boxes().get("last", 0) >= 50 * MIB)

    page.open()
    page.press("flame")
    assert "last" not in page.boxes()
    for _ in range(200):
        if page.driver.switch_to.active_element.get_attribute("aria-label").startswith("last: "):
            break
        page.keys(Keys.ARROW_DOWN)
    assert page.driver.switch_to.active_element.text == "last"


def test_rows_add_up_and_calls_are_executions(here, page):
    here.preloaded("demo")
    page.open()
    (infer, own, matmul) = [cells["allocs"] for _, path, cells in page.rows() if path.startswith("infer")]
    assert infer == own + matmul == 32
    page.press("op infer")
    assert set(page.column("allocs")) == {"infer", "infer/matmul"} and page.boxes()["all"] == 4 * MIB

    view = here.profile(PYTHON, "-c", "pass", MEMPROF_PYTHON="off")
    page.open()
    *parts, (_, _, total) = page.rows()
    assert sum(cells["allocs"] for _, _, cells in parts) == total["allocs"] and "calls" not in total
    page.press("rest ")
    assert len(page.rows()) > 50 and op(view, parts[0][1])["executions"] is None


def test_each_process_can_be_chosen_and_each_finding_names_its_own(here, page):
    script = f"{PROGRAMS}/host named first; {PROGRAMS}/opencl_more never_used; {PROGRAMS}/opencl_more held_late; true"
    here.preloaded("/bin/sh", "-c", script)
    page.open(".")
    view = here.view(".", "--waste")
    assert sorted(page.texts("#processes tbody button")) == sorted(process["label"] for process in view["processes"])
    assert sorted(page.texts(".finding.waste .process")) == sorted(
        f" In {waste['process']}." for waste in view["waste"]
    )
    assert len({waste["process"] for waste in view["waste"]}) == 2
    next(name for name in page.all("#processes tbody button") if name.text.startswith("host")).send_keys(Keys.ENTER)
    assert "first" in page.column("allocs") and "from first was lost" in page.texts(".finding")[0]
    page.press("process all")
    assert page.rows()[-1][2]["allocs"] == sum(row["allocs"] for row in view["ops"])


@pytest.mark.parametrize(
    "label, program",
    [
        ("retained, and not released, at:", ["opencl", "retained"]),
        ("keeps alive the storage made at:", ["opencl", "sub-buffer"]),
        ("hangs from the lost block made at:", ["leaks", "list"]),
    ],
)
def test_a_leak_has_the_stacks_that_check_prints(here, page, label, program):
    here.preloaded(*program)
    page.open()
    for summary in page.all(".finding > summary"):
        summary.click()
    printed = here.tool("check", status=23).stdout.split(label)[1].split()[:2]
    shown = page.driver.find_element(By.XPATH, f'//p[text()="{label}"]/following-sibling::ol[1]/li[1]').text.split()
    assert shown[0] == printed[0] and shown[1].endswith(printed[1])


def test_what_was_not_recorded_is_said(here, page):
    here.native(here.shim.parent / "memprof", "run", "--", "/bin/sh", "-c", "kill -SEGV $$", status=139)
    page.open()
    assert "was killed by SIGSEGV" in page.one("#status").text
    here.preloaded("demo", MEMPROF_HOST="off")
    page.open()
    assert page.texts("#figures dd")[0] == "not recorded"
    page.open(DATA / "released/format-1/growth.pb")
    assert "holders only at its peak" in page.one("#timeline").text and not page.all(".layer")


def test_a_tensorflow_file_is_a_tree(here, page):
    file = DATA / "tensorflow/convnet.pb"
    page.open(file)
    rows = {row["path"]: row["inclusive"]["requested_bytes"] for row in here.view(file, "--by", "scope")["ops"]}
    assert page.column("requested_bytes").items() <= rows.items() and page.all("#ops .twist")
    assert (
        here.tool("export", "--format", "html", "--source", "-o", "-", file).stdout
        == (here.path / "report.html").read_text()
    )


def test_a_diff(here, page):
    for name, mode in ("old.pb", "quiet"), ("new.pb", "drift"):
        here.preloaded(compiled(MOMENTS), mode, MEMPROF_OUT=name)
    page.open("old.pb", "new.pb", command=("diff", "--html", "--source"))
    changes = json.loads(here.tool("diff", "--json", "old.pb", "new.pb").stdout)["ops"]
    assert page.column("host_at_peak_bytes") == {
        row["path"]: row["at_peak_bytes"] for row in changes if row["at_peak_bytes"]
    }
    assert (page.boxes()["parse"], page.boxes()["scratch"]) == (-24 * MIB, 32 * MIB)
    assert [page.box(name).get_attribute("class") for name in ("parse", "scratch")] == ["lost", "gained"]
    page.box("parse").send_keys(Keys.ENTER)
    assert page.marked_line("#stack").split() == line_of(MOMENTS, "HOLDER(parse)")


def test_many_stacks_are_folded_and_sums_stay(here, page):
    here.preloaded("host", "many_sites", 20_000)
    page.open()
    page.press("measure allocated")
    view = here.view()
    assert page.boxes()["all"] == sum(view["totals"][key] for key in COLUMNS) > page.boxes()["(small stacks)"]
    assert "smallest stacks are folded" in page.one("#notes").text


def test_names_stay_text(here, page):
    here.preloaded("host", "named", "</script><b>", "<!--<script>", '"]<img src=x>')
    page.open()
    assert {"</script><b>", "<!--<script>"} <= set(page.texts("#ops td:first-child"))
    assert "from </script><b> was lost" in page.one("#findings").text
    page.go(f"{page.driver.current_url}#op=%3Cimg%20src=x%3E&search=%3Cimg%3E&at=junk&zoom=9:x&process=7&window=a")
    assert page.one("#chips").text.startswith("Op <img src=x>") and not page.all("img")


@pytest.mark.parametrize("width", [400, 1100])
@pytest.mark.parametrize("program", [["demo"], ["host", "named", "a long name " * 20]])
def test_everything_fits_the_window(here, page, program, width):
    here.preloaded(*program, MEMPROF_TIMING=1)
    page.open()
    # No browser's own window goes so narrow.
    (here.path / "frame.html").write_text(
        f'<meta charset=utf-8><iframe src="report.html" width={width} height=900></iframe>'
    )
    page.go((here.path / "frame.html").as_uri())
    page.driver.switch_to.frame(0)
    script = (
        "return [...document.querySelectorAll('html, .scroll')].filter((e) => e.scrollWidth > e.clientWidth).length"
    )
    assert page.rows() and page.driver.execute_script(script) == 0


def test_ranks_are_listed_before_helpers_that_failed(here, page):
    script = f"for i in $(seq 9); do /bin/false; done; OMPI_COMM_WORLD_RANK=1 {PROGRAMS}/host queries; true"
    here.preloaded("/bin/sh", "-c", script)
    page.open(".")
    assert "rank 1" in page.texts("#processes tbody tr")[0]
