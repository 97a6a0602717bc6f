from xml.etree import ElementTree

import pytest

ANIMAL = "say: 'What animal is this?'"


@pytest.fixture
def script(cat, tmp_path):
    def write(name, *turns):
        path = tmp_path / name
        lines = "".join(f"  - {{{turn}}}\n" for turn in turns)
        path.write_text(f"format: 1  # mine\nphoto: {cat}\nturns:\n{lines}")
        return path

    return write


def test_every_failing_turn_is_shown_and_reported(run, script, tmp_path):
    script(
        "a.YML",
        f"{ANIMAL}, expect: {{answer: dog}}",
        "point: [9000, 1]",
        f"{ANIMAL}, expect: {{answer: {{not: cat}}}}",
        f"{ANIMAL}, expect: {{confidence: {{min: 0.1}}}}",
        'say: "<b>\\x01 & thanks"',
    )
    script("b.yaml", f"{ANIMAL}, expect: {{answer: cat}}")
    (tmp_path / "._b.yaml").write_bytes(b"\0\5\26\7")
    report = tmp_path / "reports/junit.xml"
    result = run("run", tmp_path, "--junit", report)
    assert result.exit_code == 1
    assert [n for n in range(1, 6) if f"turn {n}:" in result.stdout] == [1, 2, 3]
    assert "expected 'dog', got 'cat'" in result.stdout
    assert result.stdout.endswith("1 passed, 1 failed\n")
    root = ElementTree.parse(report).getroot()
    counts = [root.get(name) for name in ("tests", "failures", "errors", "skipped")]
    assert counts == ["6", "2", "1", "1"]
    tags = [[[each.tag for each in case] for case in suite] for suite in root]
    assert tags == [[["failure"], ["error"], ["failure"], [], ["skipped"]], [[]]]
    assert "outside" in root.find(".//error").get("message")


def test_a_script_that_expects_nothing_gets_a_warning(run, script):
    result = run("run", script("a.yaml", ANIMAL))
    assert (result.exit_code, "checks nothing" in result.stderr) == (0, True)


def test_all_mistakes_are_named_at_once_and_replace_the_last_report(refused, script, tmp_path):
    script("a.yaml", "sya: hello"), script("b.yaml", *["say: hello"] * 503)
    (tmp_path / "c.yaml").write_text("format: 1\nphoto: gone.jpg\nturns: [say: hello]")
    report = tmp_path / "junit.xml"
    report.write_text('<testsuites tests="7"/>')
    message = refused("run", tmp_path, "--junit", report)
    assert all(each in message for each in ("sya", "503 turns", "c.yaml: Cannot open the photo"))
    root = ElementTree.parse(report).getroot()
    assert (root.get("tests"), root.find(".//error").text) == ("1", message)


def test_a_report_never_replaces_a_script(refused, script):
    first, second = script("a.yaml", ANIMAL), script("b.yaml", ANIMAL)
    assert "not a JUnit report" in refused("run", "--junit", first, second)
    assert first.read_text() == second.read_text()


def test_recording_shows_each_change(run, script):
    path = script("a.yaml", f"{ANIMAL}, expect: {{answer: dog}}", "say: thanks")
    result = run("run", "--record", path)
    lines = result.stdout.splitlines()
    assert (result.exit_code, lines[0]) == (0, f"changed {path}")
    assert any(line.startswith("-") and "answer: dog" in line for line in lines)
    assert any(line.startswith("+") and "answer: cat" in line for line in lines)
    assert "# mine" in path.read_text()
    assert run("run", path).exit_code == 0
    assert run("run", "--record", path).stdout == f"ok   {path}\n0 changed, 1 passed, 0 failed\n"


def test_a_script_with_a_refused_turn_is_not_recorded(run, script):
    path = script("a.yaml", ANIMAL, "point: [9000, 1]")
    before, result = path.read_text(), run("run", "--record", path)
    assert (result.exit_code, path.read_text()) == (1, before)
    assert "outside" in result.stdout
