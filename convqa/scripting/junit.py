"""The report that CI servers read: a test suite for each script, and a test case for each turn."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from convqa.errors import InputError
from convqa.scripting.files import failing_to, printable, replace_file
from convqa.scripting.playback import Played

COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
OPENING_BYTES = 1000  # a report's first tag is well within them


class Report:
    """Each addition is written at once, so that the file never tells of an earlier run."""

    def __init__(self, path: Path) -> None:
        with failing_to(f"write {path}"):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a+b") as file:
                file.seek(0)
                opening = file.read(OPENING_BYTES)
        if opening and b"<testsuite" not in opening:
            raise InputError(f"{path} is not a JUnit report. Give --junit a file of its own.")
        self._path = path
        self._root = Element("testsuites", name="convqa")
        self._write()

    def add(self, script: Path, played: Sequence[Played]) -> None:
        suite = self._suite(script.as_posix())
        for each in played:
            case = _case(suite, each.title, each.seconds)
            if problems := each.problems:
                tag = "error" if isinstance(each.result, Exception) else "failure"
                _problem(case, tag, "; ".join(problems), repr(each))
            elif not each.turn.expect:
                SubElement(case, "skipped", message="The turn expects nothing.")
        self._write()

    def add_error(self, message: str) -> None:
        """For what stopped the run."""
        _problem(_case(self._suite("convqa run"), "setting up", 0), "error", message, message)
        self._write()

    def _suite(self, name: str) -> Element:
        return SubElement(self._root, "testsuite", name=printable(name))

    def _write(self) -> None:
        for group in (self._root, *self._root):
            for count, tag in COUNTS.items():
                group.set(count, str(len(list(group.iter(tag)))))
            seconds = sum(float(case.attrib["time"]) for case in group.iter("testcase"))
            group.set("time", f"{seconds:.3f}")
        indent(self._root)
        replace_file(self._path, tostring(self._root, "utf-8", xml_declaration=True) + b"\n")


def _case(suite: Element, name: str, seconds: float) -> Element:
    script, time = suite.attrib["name"], f"{seconds:.3f}"
    return SubElement(suite, "testcase", classname=script, name=printable(name), time=time)


def _problem(case: Element, tag: str, message: str, details: str) -> None:
    SubElement(case, tag, message=printable(message)).text = printable(details)
