import json

import pytest

from skillmend.annotations import Annotation, Style, print_annotations

NOTE = Annotation("a, b:é.md", 3, "size", "warning", "100% over\n::stop-commands::x")


@pytest.fixture
def printed(capsys):
    def run(notes, style):
        print_annotations(notes, style, "skillmend lint")
        return capsys.readouterr().out

    return run


def test_text_is_one_line_and_no_workflow_command(printed):
    notes = [NOTE._replace(file="::error::\x1b.md")]
    expected = "./::error::.md:3: warning: 100% over ::stop-commands::x [size]\n"
    assert printed(notes, Style.TEXT) == expected


def test_github_escapes_properties_and_message(printed):
    assert printed([NOTE], Style.GITHUB) == (
        "::warning file=a%2C b%3Aé.md,line=3,title=size::100%25 over%0A::stop-commands::x\n"
    )


def test_sarif(printed):
    (run,) = json.loads(printed([NOTE, NOTE._replace(file="/a.md")], Style.SARIF))["runs"]
    assert run["tool"]["driver"] == {"name": "skillmend lint", "rules": [{"id": "size"}]}
    places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    uris = [place["artifactLocation"]["uri"] for place in places]
    assert uris == ["a%2C%20b%3A%C3%A9.md", "file:///a.md"]
    assert places[0]["region"] == {"startLine": 3}


def test_with_nothing_to_say_only_sarif_prints(printed):
    assert printed([], Style.TEXT) == printed([], Style.GITHUB) == ""
    assert json.loads(printed([], Style.SARIF))["runs"][0]["results"] == []
