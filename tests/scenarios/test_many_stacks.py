"""Past some thousands, a stack has a small row until it needs a site's. Its figures must not show which it had."""

import collections
import random

import pytest
from harness import columns, functions, op

pytestmark = pytest.mark.both_builds

KEYS = "allocs", "bytes", "host_persistent_bytes", "live_allocs", "live_bytes", "leaked_bytes"


class Script:
    """The input of many_stacks.c, and what each path's site must then say."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.lines, self.blocks, self.live, self.steps = [], [], [], 0
        self.sites = collections.defaultdict(collections.Counter)
        self.level = self.peak = 0
        self.since_peak = collections.Counter()

    def say(self, letter, number=0, size=0):
        self.lines.append(f"{letter} {number} {size}\n")

    def allocate(self, size=None, path=None):
        path = self.chance.randrange(1 << 14) if path is None else path
        size = size or self.chance.choice([1, 24, 300, 5000, 70_000]) + self.chance.randrange(50)
        self.say("a", path, size)
        self.live.append(len(self.blocks))
        self.blocks.append((path, size, self.steps))
        self.sites[path].update(allocs=1, bytes=size, host_persistent_bytes=size)
        self.hold(path, 1, size)

    def hold(self, path, count, size):
        self.sites[path].update(live_allocs=count, live_bytes=size)
        self.since_peak[path] += size
        self.level += size
        if self.level > self.peak:
            self.peak, self.since_peak = self.level, collections.Counter()

    def take_live(self, letter):
        index = self.live.pop(-self.chance.randint(1, min(len(self.live), self.chance.choice([3, 10_000]))))
        self.say(letter, index)
        return self.blocks[index]

    def free(self, letter="f"):
        path, size, born = self.take_live(letter)
        self.sites[path]["host_persistent_bytes"] -= size * (self.steps - born < 2)
        self.hold(path, -1, -size)

    def lose(self):
        path, size, _ = self.take_live("l")
        self.sites[path]["leaked_bytes"] += size

    def wander(self, rounds, frees, freeing="f"):
        for _ in range(rounds):
            self.allocate()
            while self.live and self.chance.random() < frees:
                self.free(self.chance.choice(freeing))

    def train(self, freeing="f"):
        self.wander(9000, 0.4)
        for frees in 0.4, 0.3, 0.5, 0.7:
            self.say("s")
            self.steps += 1
            self.wander(800, frees, freeing)

    def run(self, here, **keywords):
        return here.preloaded("many_stacks", input="".join(self.lines), **keywords).stdout

    def figures(self, keys=KEYS):
        return {path: [site[key] for key in keys] for path, site in self.sites.items()}


def recorded(here, *words, keys=KEYS):
    sites = [site for site in here.view("--by", "site", "--top", 0, *words)["sites"] if "turn" in functions(site)]
    turns = [[name for name in functions(site) if name in ("left", "right")] for site in sites]
    paths = [sum(1 << bit for bit, name in enumerate(names) if name == "right") for names in turns]
    assert len(set(paths)) == len(paths)
    return {path: [site.get(key, 0) for key in keys] for path, site in zip(paths, sites)}


def test_each_site_has_its_sums_tags_leaks_and_share_of_the_peak(here):
    script = Script(1)
    script.train()
    for _ in range(300):
        script.lose()
    script.say("q")
    for path, site in script.sites.items():
        site["at_peak_bytes"] = site["live_bytes"] - script.since_peak[path]
    assert script.run(here).split() == [str(len(script.live) + 300), str(script.level)]
    assert recorded(here, keys=(*KEYS, "at_peak_bytes")) == script.figures((*KEYS, "at_peak_bytes"))


@pytest.mark.parametrize("ending, status", [("q", 0), ("k", 137)])
def test_a_profile_in_the_short_form_has_the_same_figures(here, schema, ending, status):
    script = Script(8)
    for path in range(1 << 14, 60_000):
        script.allocate(path % 300 + 1, path)
        if path % 3 == 0:
            script.free()
    script.train()
    script.say(ending)
    script.run(here, status=status)
    for path, site in script.sites.items():
        site["at_peak_bytes"] = site["live_bytes"] - script.since_peak[path]
    here.tool("export", "--format", "pb", "-o", "whole.pb")
    assert schema.RunMetadata.FromString((here.path / "whole.pb").read_bytes()).profile.shortened
    keys = *KEYS[:-1], "at_peak_bytes"
    assert recorded(here, keys=keys) == script.figures(keys)


def test_other_threads_free_and_the_process_is_killed(here):
    script = Script(2)
    script.train(freeing="fffffffft")
    script.say("k")
    script.run(here, status=137)
    assert recorded(here) == script.figures()


def test_a_child_counts_only_its_own_blocks(here):
    parent, child = Script(3), Script(4)
    parent.wander(12_000, 0.2)
    child.lines, child.blocks = [*parent.lines, "c 0 0\n"], parent.blocks
    child.train()
    for index in parent.live:
        child.say("f", index)
    child.run(here)
    (profile,) = (here.path / "run_meta.d").glob("*.pb")
    assert recorded(here, profile) == child.figures()


def test_the_largest_are_named_in_a_failure_and_at_a_moment(here):
    script = Script(5)
    for _ in range(9000):
        script.allocate(16)
    for size in range(60_000, 60_016):
        script.allocate(size)
    script.say("n")
    largest = sorted((site["live_bytes"] for site in script.sites.values()), reverse=True)[:3]
    while script.live:
        script.free()
    script.run(here)
    view = here.view("--spikes")
    assert [holder["bytes"] for holder in view["failures"][0]["holders"][:3]] == largest
    assert view["failures"][0]["live_bytes"] == script.peak
    assert {holder["bytes"] for holder in view["spikes"][0]["holders"][:3]} <= set(range(60_000, 60_100))


def test_a_watch_counts_only_what_came_after_its_start(here):
    script = Script(6)
    for path in range(6000):
        script.allocate(1000, path)
    script.say("w", 0, 40 * 1024 - 1)
    for path in range(5990, 6030):
        script.allocate(1024, path)
    script.say("e")
    assert script.run(here) == f"{40 * 1024} 40.0 KiB outside Python code\n"


def test_one_block_pins_the_heap(here):
    script = Script(7)
    for path in range(6000):
        script.allocate(12_000, path)
    script.allocate(12_345, 6000)
    for index in range(6000):
        script.say("f", index)
    script.run(here)
    assert "1 block from turn pins it" in here.tool("view", COLUMNS=200).stdout


def test_a_large_profile_is_whole_though_a_thread_runs_on(here):
    """From 262,144 frames, the shadow and the indexes are dropped before the profile is encoded."""
    sizes = [16 + path % 999 for path in range(200_000)]
    here.preloaded("host", "many_sites_in_company", len(sizes))
    row = op(here.view("--top", 0), "branch")
    assert (row["allocs"], sum(columns(row)), row["live_bytes"]) == (len(sizes), sum(sizes), sum(sizes[-4096:]))
