import re
import shlex
from datetime import UTC, datetime, timedelta
from html.parser import HTMLParser

import pytest

from tests.support.logs import ClaudeLog
from tests.support.repos import skillmend, write

HOME = "/home/" + "dana"
WRONG = "That is not what I asked for"


def uses(folder, skill, good, bad, said=WRONG):
    for day in range(good + bad):
        start = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=5 * day)
        log = ClaudeLog(start=start).user("Go").skill(skill, text="Step. " * 100 * (day + 1))
        log.say("Done.").user(said if day < bad else "Thanks")
        log.write(folder / f"{log.session}.jsonl")
    return folder


class Page(HTMLParser):
    def __init__(self, logs, file):
        super().__init__()
        self.tags, self.text = [], ""
        done = skillmend("report", *logs, "--html", file)
        assert done.returncode == 0, done.stderr
        self.said, self.source = done.stdout, file.read_text("utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def test_one_use_never_tops_the_list(tmp_path):
    logs = tmp_path / "my logs"
    for skill, good, bad in (("often", 9, 3), ("rarely", 0, 1), ("fine", 2, 0)):
        uses(logs, skill, good, bad)
    said = skillmend("report", logs).stdout
    assert re.findall(r"(?m)^(\w+) +(\d+) +(\d+) ", said) == [
        ("often", "12", "3"),
        ("rarely", "1", "1"),
    ]
    for part in (
        "1 problem recurs",
        " 1. Trouble with often: 3 corrections",
        "3 times in 3 sessions; guessed",
        f"Example  User: {WRONG}",
        f"skillmend report {shlex.quote(str(logs))} --skill often",
        "No trouble with fine",
        f"skillmend reflect {shlex.quote(str(logs))} --model claude",
    ):
        assert part in said
    assert re.search(rf"{logs}/\S+jsonl:6\n", said)


def test_the_page_has_trouble_and_size_over_time_and_loads_nothing(tmp_path):
    page = Page([uses(tmp_path / "logs", "deploy", 9, 3)], tmp_path / "page.html")
    for part in ("with trouble: 3 of 12", "150 → 1,800 tokens", "2026-04-25", WRONG):
        assert part in page.text
    links = [a[key] for _, a in page.tags for key in ("src", "href") if key in a]
    assert (links, re.findall(r"url\(|@import|https?:", page.source)) == (["data:,"], [])


def test_a_logs_text_is_masked_and_stays_text(tmp_path, home):
    secret = "ghp_" + "Zq7Lm2Xv9" * 4
    write(home, {".config/skillmend/config.toml": 'private_words = ["Initech"]'})
    said = f"{WRONG}: \x1b[2J<script>go()</script> {secret} Initech orchard {HOME}/x {{{{7*7}}}}"
    page = Page([uses(tmp_path / "logs", "a<u>b", 0, 1, said)], tmp_path / "page.html")
    assert "<script>go()</script> [credential]" in page.text and "{{7*7}}" in page.text
    assert not {"script", "u"} & {tag for tag, _ in page.tags}
    for word in (secret, "Initech", "\x1b"):
        assert word not in page.source + page.said
    for word in ("orchard", "dana", str(tmp_path)):
        assert word not in page.source


@pytest.mark.parametrize("time", [None, "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"])
def test_a_log_with_an_odd_clock(tmp_path, time):
    log = ClaudeLog().user("Go").skill("deploy").say("Done.").user(WRONG)
    log.records = [record | {"timestamp": time} for record in log.records]
    assert WRONG in Page([log.write(tmp_path / "log.jsonl")], tmp_path / "page.html").text


def test_a_page_with_no_data_says_what_to_do(tmp_path):
    assert "skillmend demo" in Page([], tmp_path / "page.html").text


def test_a_log_is_never_taken_for_the_page(tmp_path):
    log = ClaudeLog().user("Go").write(tmp_path / "log.jsonl")
    before = log.read_bytes()
    assert (skillmend("report", "--html", log).returncode, log.read_bytes()) == (2, before)
