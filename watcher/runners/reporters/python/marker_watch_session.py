"""The plan, the events and the environment, as internal/wire defines them."""

from __future__ import annotations

import contextlib
import io
import json
import os
import posixpath
import sys
from json import dumps
from time import time
from typing import Any, Callable, Iterator, TextIO

# sitecustomize sets these: the session's folder, and the function that loads one of our modules.
FOLDER: str
load: Callable[[str], Any]
with open(os.path.join(FOLDER, "plan.json"), encoding="utf-8") as plan_file:
    PLAN = json.load(plan_file)
ROOT: str = PLAN["root"]
IS_SUBSET: bool = PLAN["mode"] != "all"

AFTER_SUITE = " > "
MAX_MESSAGE = 1000
MAX_DETAIL = 32 << 10
MAX_DEPTH = 32
CUT_MARK = "\n[… cut …]\n"
# The rank of a file that is neither wanted nor related.
LAST = 1 << 30
# The rank of a file that is wanted.
FIRST = -1
# The tests of a preview run twice, so they may be one file, or at most one in this many tests.
PREVIEW_SHARE = 5


def shorten(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    half = (limit - len(CUT_MARK)) // 2
    return text[:half] + CUT_MARK + text[-half:]


def first_exception(error: BaseException) -> BaseException:
    """Returns the first exception inside a group, whose own message only counts them. Any other stands for itself."""
    while any(kind.__name__ == "BaseExceptionGroup" for kind in type(error).__mro__):
        error = getattr(error, "exceptions")[0]
    return error


def from_root(file: str) -> str:
    relative = os.path.relpath(file, ROOT)
    if relative.startswith(".."):
        return os.path.relpath(os.path.realpath(file), ROOT)
    return relative


class Run:
    """Sends the events of one runner. It keeps its files open and its own functions, since tests replace them."""

    # Only the outermost runner of a process reports. A test may start another.
    is_taken = False

    def __init__(self, runner: str) -> None:
        self.id = f"{os.getpid()}-{os.urandom(6).hex()}"
        self.events = io.FileIO(os.path.join(FOLDER, "events"), "a")
        self.bell = io.FileIO(os.open(os.path.join(FOLDER, "bell"), os.O_RDWR | os.O_NONBLOCK), "w")
        self.has_lost_events = False
        self.send("begin", runner=runner, file=from_root(os.getcwd()))

    def send(self, kind: str, message: str = "", detail: str = "", stack: str = "", **fields: object) -> None:
        if self.has_lost_events:
            return  # No end may follow a lost event.
        event = dict(fields, kind=kind, run=self.id)
        if kind == "start":
            event["at"] = int(time() * 1000)
        if message or detail:
            event["message"] = shorten(message, MAX_MESSAGE)
            event["detail"] = shorten(detail, MAX_DETAIL)
            event["stack"] = shorten(stack, MAX_DETAIL)
        try:
            self.events.write(dumps(event).encode() + b"\n")
        except OSError:
            self.has_lost_events = True
        if fields.get("outcome") == "failed" or kind in ("error", "fileEnd", "end"):
            with contextlib.suppress(OSError):  # A full pipe has already woken the session.
                self.bell.write(b".")

    def close(self) -> None:
        self.has_lost_events = True
        for file in (self.events, self.bell):
            with contextlib.suppress(OSError):
                file.close()

    @contextlib.contextmanager
    def guard(self) -> Iterator[None]:
        """Lets an error of ours spoil our report, and not the project's run."""
        try:
            yield
        except Exception:
            self.send("garbled")


def copy_writes(stream: TextIO, copy: Callable[[str], None]) -> Callable[[], None]:
    """Copies what is written to a stream, until the function that it returns is called.

    The stream stays the same object, so tests see no difference, and loggers that hold it are heard too.
    """
    attributes = getattr(stream, "__dict__", None)
    if attributes is None or "write" in attributes:
        return lambda: None
    write = stream.write

    def write_and_copy(text: str) -> int:
        written = write(text)
        copy(text)
        return written

    attributes["write"] = write_and_copy
    return lambda: attributes.pop("write", None)


class Output:
    """Keeps the beginning and the end of what is printed from start to stop."""

    def __init__(self) -> None:
        self.text = ""
        self.stop_copying: list[Callable[[], None]] = []

    def start(self) -> None:
        self.stop()
        self.stop_copying = [copy_writes(stream, self.keep) for stream in (sys.stdout, sys.stderr)]

    def keep(self, text: str) -> None:
        self.text += str(text)
        if len(self.text) > 2 * MAX_DETAIL:
            self.text = shorten(self.text, MAX_DETAIL)

    def stop(self) -> None:
        while self.stop_copying:
            self.stop_copying.pop()()
        self.text = ""

    def section(self) -> str:
        return f"Output:\n{self.text}" if self.text.strip() else ""


def join_failures(first: dict[str, str] | None, later: dict[str, str]) -> dict[str, str]:
    """Returns one account of a test that failed more than once, with the first failure's message and place."""
    if first is None:
        return later
    return dict(first, detail=shorten(first["detail"].rstrip() + "\n\n" + later["detail"], MAX_DETAIL))


def restore_environment() -> None:
    """Takes our additions away, so that a runner which a test starts is neither steered nor counted."""
    preload = os.path.join(FOLDER, "node_modules", "preload.cjs").replace("\\", "\\\\").replace('"', '\\"')
    additions = [
        ("PATH", ":", os.path.join(FOLDER, "bin")),
        ("PYTHONPATH", ":", os.path.join(FOLDER, "python")),
        ("NODE_OPTIONS", " ", f'--require "{preload}"'),
    ]
    for variable, separator, entry in additions:
        value = os.environ.get(variable)
        if value == entry:
            del os.environ[variable]
        elif value is not None:
            os.environ[variable] = value.replace(entry + separator, "").replace(separator + entry, "")


class Selection:
    """Says which test files run, in which order, and which of their tests. Its files are from the root."""

    def __init__(self) -> None:
        self.wanted = set(PLAN["wanted"])
        self.named_files = {value.split("::")[0] for value in self.wanted}
        self.changes = load("marker_watch_related").Changes(ROOT, PLAN["changed"]) if PLAN["changed"] else None
        self.whole_files: dict[str, bool] = {}

    def wants_whole_file(self, file: str) -> bool:
        place = file
        while place not in ("", "/"):
            if place in self.wanted:
                return True
            place = posixpath.dirname(place)
        return "." in self.wanted

    def rank(self, file: str) -> int:
        """Is lowest for the files that go first."""
        if file in self.named_files or self.wants_whole_file(file):
            return FIRST
        distance = self.distance(file)
        return LAST if distance is None else distance

    def distance(self, file: str) -> int | None:
        return self.changes.distance(file) if self.changes else None

    def preview(self, files: list[str]) -> set[str]:
        """Returns the files to run in place of a whole run, or none. It takes each test's file, in the project's order.

        Tests that share a process are never reordered, since they could then pass where the plain command fails.
        """
        if IS_SUBSET:
            return set()
        ranks = {file: self.rank(file) for file in set(files)}
        for highest_rank in (LAST - 1, FIRST):
            front = {file for file, rank in ranks.items() if rank <= highest_rank}
            count = sum(file in front for file in files)
            is_small = len(front) == 1 or count * PREVIEW_SHARE <= len(files)
            if is_small:
                comes_first = front.issuperset(files[:count])
                return set() if comes_first else front
        return set()

    def runs_file(self, file: str) -> bool:
        return not IS_SUBSET or self.rank(file) < LAST

    def runs_test(self, file: str, name: str) -> bool:
        if file not in self.whole_files:
            is_whole = not IS_SUBSET or self.wants_whole_file(file) or self.distance(file) is not None
            self.whole_files[file] = is_whole
        return self.whole_files[file] or any(f"{file}::{value}" in self.wanted for value in names_of(name))


def names_of(name: str) -> Iterator[str]:
    for spelling in (name, name.split("[")[0]):
        yield spelling
        parts = spelling.split(AFTER_SUITE, MAX_DEPTH)
        for i in range(1, len(parts)):
            yield AFTER_SUITE.join(parts[:i])
            yield AFTER_SUITE.join(parts[i:])
