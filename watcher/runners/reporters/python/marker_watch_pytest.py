"""pytest. Its variables for plugins would fail a run that overwrites PYTHONPATH, so the plugin is added from inside.

Under pytest-xdist the workers choose the tests, and the main process reports them.
"""

from __future__ import annotations

import difflib
import os
import pprint
import re
import sys
import traceback
from typing import TYPE_CHECKING, Any, Generator

import pluggy

import marker_watch_session as session

if TYPE_CHECKING:
    from pathlib import Path

    import pytest
    from xdist.workermanage import WorkerController

hook = pluggy.HookimplMarker("pytest")

# With one of these options pytest runs no test, or runs for ever.
OTHER_WORK = ("collectonly", "showfixtures", "show_fixtures_per_test", "setuponly", "setupplan", "looponfail")
# These options leave out the tests that passed last time. A new clone, as in CI, has no last time and runs them all.
FROM_LAST_RUN = ("lf", "stepwise", "stepwise_skip", "stepwise_reset")
# Tests with one of these marks need the tests before them.
ORDER_MARKS = {"order", "run", "dependency", "depends", "first", "last"}
EXIT_TESTS_FAILED = 1
EXIT_INTERRUPTED = 2
EXIT_INTERNAL_ERROR = 3
EXIT_NO_TESTS = 5
# difflib is quadratic, so longer values keep pytest's own short diff.
MAX_DIFF_LINES = 2000

# The account of a failed import is only text, from which these take the message and the places.
RAISED_LINE = re.compile(r"^E +(\w+(?:Error|Exception)\b.*)", re.MULTILINE)
MARKED_LINE = re.compile(r"^E +(.*)", re.MULTILINE)
FRAME_LINE = re.compile(r"^(.+?):(\d+): in ", re.MULTILINE)
SYNTAX_LINE = re.compile(r'^E +File "(.+?)", line (\d+)', re.MULTILINE)


def steer(config: pytest.Config) -> None:
    if not session.Run.is_taken:
        config.pluginmanager.register(Starter(), "marker-watch")


class Starter:
    @hook(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        for name in FROM_LAST_RUN:
            if hasattr(config.option, name):
                setattr(config.option, name, False)

    @hook(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        start(session.config)


def start(config: pytest.Config) -> None:
    if session.Run.is_taken or any(getattr(config.option, name, False) for name in OTHER_WORK):
        return
    session.Run.is_taken = True
    config.add_cleanup(lambda: setattr(session.Run, "is_taken", False))
    has_workers = config.pluginmanager.has_plugin("dsession")
    if not has_workers:
        session.restore_environment()
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    if session.IS_SUBSET:
        drop_coverage_threshold(config)
    paths = Paths(config)
    selection = session.Selection()
    reporter = None if hasattr(config, "workerinput") else Reporter(config, paths, selection)
    config.pluginmanager.register(Chooser(paths, selection, reporter), "marker-watch-chooser")
    config.pluginmanager.register(Explainer(), "marker-watch-explainer")
    if reporter is not None:
        config.pluginmanager.register(reporter, "marker-watch-reporter")


def drop_coverage_threshold(config: pytest.Config) -> None:
    coverage = config.pluginmanager.get_plugin("_cov")
    if coverage is not None:
        coverage.options.cov_fail_under = 0


def preview_mark(worker_input: dict[str, str]) -> str:
    """Returns the file by which workers tell the main process that they have chosen a preview."""
    return os.path.join(session.FOLDER, "preview-" + worker_input.get("testrunuid", ""))


class Paths:
    """Turns pytest's ids into a file from the root and a name."""

    def __init__(self, config: pytest.Config) -> None:
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.files: dict[str, str] = {}

    def learn(self, item: pytest.Item) -> None:
        """Notes an item's file, which its id does not give if it lies outside pytest's root folder."""
        written = item.nodeid.partition("::")[0]
        if written not in self.files:
            self.files[written] = session.from_root(str(getattr(item, "path", None) or item.fspath))

    def split(self, nodeid: str) -> tuple[str, str]:
        written, _, rest = nodeid.partition("::")
        if written not in self.files:
            self.files[written] = session.from_root(os.path.join(self.root, written))
        name, bracket, parameters = rest.partition("[")
        return self.files[written], name.replace("::", session.AFTER_SUITE) + bracket + parameters


class Chooser:
    def __init__(self, paths: Paths, selection: session.Selection, reporter: Reporter | None) -> None:
        self.paths = paths
        self.selection = selection
        self.reporter = reporter

    def ignores(self, path: str) -> bool | None:
        """Spares the import of a file that has no chosen test. None leaves the answer to other plugins."""
        is_module = path.endswith(".py") and os.path.basename(path) not in ("__init__.py", "conftest.py")
        if is_module and not self.selection.runs_file(session.from_root(path)):
            return True
        return None

    # Older versions name the argument otherwise, and refuse a hook with one that they do not know.
    if int(getattr(sys.modules.get("_pytest"), "__version__", "7").split(".")[0]) >= 7:

        def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
            return self.ignores(str(collection_path))

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, object, None]:
        yield
        for item in items:
            self.paths.learn(item)
        front = self.preview(items)
        chosen = []
        others = []
        for item in items:
            file, name = self.paths.split(item.nodeid)
            is_chosen = file in front if front else self.selection.runs_test(file, name)
            (chosen if is_chosen else others).append(item)
        if front:
            self.announce_preview(config)
        if others:
            config.hook.pytest_deselected(items=others)
        items[:] = chosen

    def preview(self, items: list[pytest.Item]) -> set[str]:
        front = self.selection.preview([self.paths.split(item.nodeid)[0] for item in items])
        if front and any(mark.name in ORDER_MARKS for item in items for mark in item.iter_markers()):
            return set()
        return front

    def announce_preview(self, config: pytest.Config) -> None:
        if self.reporter is not None:
            self.reporter.begin_preview()
        else:
            open(preview_mark(config.workerinput), "wb").close()


class Explainer:
    """Adds to a failure's report what only the process that ran the test can know. Workers send it along."""

    def __init__(self) -> None:
        self.compared: tuple[object, object] | None = None
        self.output = session.Output()

    @hook(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        # Under -s a report has nothing of what its test printed.
        if item.config.getoption("capture", "no") == "no":
            self.output.start()

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        self.compared = (left, right) if op == "==" else None

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        outcome = yield
        compared = self.compared
        self.compared = None
        try:
            report = outcome.get_result()
            if report.failed and call.excinfo is not None:
                places = [f"{entry.path}:{entry.lineno + 1}" for entry in reversed(call.excinfo.traceback)]
                inner = session.first_exception(call.excinfo.value)
                if inner is not call.excinfo.value:
                    frames = reversed(traceback.extract_tb(inner.__traceback__))
                    places = [f"{frame.filename}:{frame.lineno}" for frame in frames] + places
                    report.marker_watch_message = f"{type(inner).__name__}: {inner}"
                report.marker_watch_stack = "\n".join(places)
                report.marker_watch_diff = whole_diff(compared, report.longreprtext)
                report.marker_watch_output = self.output.section()
        except Exception:
            pass  # A value that cannot be printed keeps pytest's own account.
        if call.when == "teardown":
            self.output.stop()


def whole_diff(compared: tuple[object, object] | None, account: str) -> str:
    """Returns the diff that pytest leaves out unless it is run with -vv."""
    if compared is None or not re.search(r"[Uu]se '?-vv?'? to ", account):
        return ""
    left = lines_of(compared[0])
    right = lines_of(compared[1])
    if max(len(left), len(right)) > MAX_DIFF_LINES:
        return ""
    return "\n".join(difflib.unified_diff(right, left, "right", "left", lineterm="", n=5))


def lines_of(value: object) -> list[str]:
    text = value if isinstance(value, str) else pprint.pformat(value, width=60)
    return text.splitlines()


def is_subtest(report: pytest.TestReport | pytest.CollectReport) -> bool:
    return hasattr(report, "context")


def explain(report: pytest.TestReport | pytest.CollectReport) -> dict[str, str]:
    account = report.longreprtext
    crash = getattr(report.longrepr, "reprcrash", None)
    marked = RAISED_LINE.findall(account) or MARKED_LINE.findall(account)
    message = getattr(report, "marker_watch_message", "") or getattr(crash, "message", None)
    message = message or (marked[-1] if marked else account.strip().rpartition("\n")[2])
    written = FRAME_LINE.findall(account) + SYNTAX_LINE.findall(account)
    places = [f"{os.path.abspath(file)}:{line}" for file, line in reversed(written)]
    parts = [report.head_line if is_subtest(report) else "", session.shorten(account, session.MAX_DETAIL)]
    if getattr(report, "marker_watch_diff", ""):
        parts.append("Whole diff:\n" + report.marker_watch_diff)
    parts += [f"{title}:\n{text.rstrip()}" for title, text in report.sections]
    parts.append(getattr(report, "marker_watch_output", ""))
    stack = getattr(report, "marker_watch_stack", "") or "\n".join(places)
    examples = getattr(report.longrepr, "reprlocation_lines", None)
    if examples:
        place, lines = examples[0]
        # A doctest's account begins with its source, behind the lines' numbers.
        message = " ".join(line.strip() for line in lines if not line[:3].isdigit()).partition(" Traceback ")[0]
        stack = f"{place.path}:{place.lineno}"
    return {"message": message, "detail": "\n\n".join(filter(None, parts)), "stack": stack}


class Reporter:
    def __init__(self, config: pytest.Config, paths: Paths, selection: session.Selection) -> None:
        self.config = config
        self.paths = paths
        self.selection = selection
        self.run = session.Run("pytest")
        # The outcome so far of each test under way.
        self.outcomes: dict[str, str] = {}
        # The failures of subtests wait for the rest of their test.
        self.failures: dict[str, dict[str, str]] = {}
        # The number of tests still to end in each file.
        self.remaining: dict[str, int] = {}
        self.is_preview = False

    def begin_preview(self) -> None:
        self.is_preview = True
        drop_coverage_threshold(self.config)
        self.run.send("preview")

    def count(self, nodeids: list[str]) -> None:
        self.remaining.clear()
        for nodeid in nodeids:
            file, _ = self.paths.split(nodeid)
            self.remaining[file] = self.remaining.get(file, 0) + 1

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.count([item.nodeid for item in session.items])

    @hook(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, node: WorkerController, ids: list[str]) -> None:
        if not self.remaining:
            self.count(ids)
            if os.path.exists(preview_mark(node.workerinput)):
                self.begin_preview()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        with self.run.guard():
            file, _ = self.paths.split(report.nodeid)
            is_folder = not file.endswith(".py")
            if not is_folder and not self.selection.runs_file(file):
                return
            if report.failed:
                self.run.send("error", file=file, **explain(report))
                self.run.send("fileEnd", file=file)
            elif report.skipped:
                self.run.send("test", file=file, outcome="skipped")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        with self.run.guard():
            file, name = self.paths.split(nodeid)
            self.run.send("start", file=file, name=name)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        with self.run.guard():
            self.take(report)

    def take(self, report: pytest.TestReport) -> None:
        nodeid = report.nodeid
        has_failed = self.outcomes.get(nodeid) == "failed"
        if report.outcome == "rerun":
            self.outcomes[nodeid] = "rerun"
        elif report.failed and (not has_failed or nodeid in self.failures):
            self.outcomes[nodeid] = "failed"
            self.failures[nodeid] = session.join_failures(self.failures.get(nodeid), explain(report))
        elif not has_failed and not is_subtest(report) and (report.skipped or report.when == "call"):
            self.outcomes[nodeid] = report.outcome
        if is_subtest(report):
            return
        if nodeid in self.failures:
            file, name = self.paths.split(nodeid)
            failure = self.failures.pop(nodeid)
            self.run.send("test", file=file, name=name, outcome="failed", fix=self.fix(failure), **failure)
        # The report of a worker that has crashed belongs to no phase, and no teardown follows.
        if report.when not in ("setup", "call"):
            self.end_test(nodeid)

    def fix(self, explanation: dict[str, str]) -> list[str]:
        has_syrupy = hasattr(self.config.option, "update_snapshots")
        if not has_syrupy or "snapshot" not in explanation["detail"]:
            return []
        return [sys.executable, "-m", "pytest", *self.config.invocation_params.args, "--snapshot-update"]

    def end_test(self, nodeid: str) -> None:
        file, name = self.paths.split(nodeid)
        outcome = self.outcomes.pop(nodeid, "rerun")
        if outcome == "rerun":
            return
        if outcome != "failed":
            self.run.send("test", file=file, name=name, outcome=outcome)
        self.remaining[file] = self.remaining.get(file, 0) - 1
        if self.remaining[file] == 0:
            self.run.send("fileEnd", file=file)

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, object, None]:
        yield
        self.finish(session)

    def finish(self, tests: pytest.Session) -> None:
        if session.IS_SUBSET and tests.exitstatus == EXIT_NO_TESTS:
            tests.exitstatus = 0
        if self.is_preview and tests.exitstatus == 0:
            tests.exitstatus = EXIT_TESTS_FAILED
        for file, count in self.remaining.items():
            if count > 0:
                self.run.send("unfinished", file=file)
        if tests.exitstatus not in (EXIT_INTERRUPTED, EXIT_INTERNAL_ERROR):
            self.run.send("end")
        self.run.close()
