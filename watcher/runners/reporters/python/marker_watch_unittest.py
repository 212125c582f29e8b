"""unittest, and Django, whose runner ends in unittest's TextTestRunner. The result of the project's own class is
listened to, and not replaced.
"""

from __future__ import annotations

import os
import re
import sys
import traceback
from typing import TYPE_CHECKING, Any, Callable, Iterator

import marker_watch_session as session

if TYPE_CHECKING:
    import unittest
    from types import TracebackType

    Error = tuple[type[BaseException], BaseException, TracebackType]


def steer(
    run_tests: Callable[..., unittest.TestResult], runner: unittest.TextTestRunner, suite: unittest.TestSuite
) -> unittest.TestResult:
    if session.Run.is_taken:
        return run_tests(runner, suite)
    session.Run.is_taken = True
    try:
        return run_and_report(run_tests, runner, suite)
    finally:
        session.Run.is_taken = False


def run_and_report(
    run_tests: Callable[..., unittest.TestResult], runner: unittest.TextTestRunner, suite: unittest.TestSuite
) -> unittest.TestResult:
    session.restore_environment()
    run = session.Run("django" if "django.test.runner" in sys.modules else "unittest")
    is_preview = False
    with run.guard():
        is_preview = arrange(suite)
        if is_preview:
            run.send("preview")
        stop_failing_fast(runner, suite)
    make_result = runner._makeResult
    reporter = Reporter(run)
    runner._makeResult = lambda: reporter.listen(make_result())
    try:
        result = run_tests(runner, suite)
        if result.shouldStop:
            run.send("unfinished")
        run.send("end")
    finally:
        run.close()
    if is_preview:
        raise SystemExit(1)  # Each caller has its own way from a result to an exit code.
    if session.IS_SUBSET and result.testsRun == 0 and result.wasSuccessful():
        result.testsRun = 1  # Since Python 3.12 the program fails if this is 0. It has been printed by now.
    return result


def stop_failing_fast(runner: unittest.TextTestRunner, suite: unittest.TestSuite) -> None:
    runner.failfast = False
    if hasattr(suite, "failfast"):
        suite.failfast = False


def module_file(name: str) -> str:
    """Returns a module's file from the root, even if it could not be imported."""
    file = getattr(sys.modules.get(name), "__file__", None)
    if file:
        return session.from_root(file)
    for folder in sys.path:
        base = os.path.join(folder or ".", *name.split("."))
        if os.path.isfile(base + ".py"):
            return session.from_root(base + ".py")
        if os.path.isdir(base):
            return session.from_root(base)
    return ""


def identify(test: unittest.TestCase) -> tuple[str, str]:
    """Returns a test's file and name. The name is empty if it stands for a module, or for a class's fixture."""
    kind = type(test)
    if kind.__module__ == "unittest.loader":
        return module_file(test._testMethodName), ""
    if kind.__name__ == "_ErrorHolder":
        owner = test.id().rpartition("(")[2].rstrip(")")  # as in "setUpClass (tests.test_cart.Cart)"
        return module_file(owner if owner in sys.modules else owner.rpartition(".")[0]), ""
    if kind.__module__ == "doctest":
        return session.from_root(test._dt_test.filename or "."), test.id()
    if hasattr(test, "_testFunc"):  # FunctionTestCase
        return module_file(getattr(test._testFunc, "__module__", "")), test.id()
    name = session.AFTER_SUITE.join([kind.__name__, getattr(test, "_testMethodName", test.id())])
    return module_file(kind.__module__), name


def children_of(suite: object) -> list[Any] | None:
    """Returns the list that holds a suite's tests. Django's parallel suite has its own."""
    return getattr(suite, "subsuites", getattr(suite, "_tests", None))


def tests_in(suite: Any) -> Iterator[unittest.TestCase]:
    children = children_of(suite)
    if children is None:
        yield suite
        return
    for child in children:
        yield from tests_in(child)


def arrange(suite: unittest.TestSuite) -> bool:
    """Leaves the tests to run in a suite, and reports whether they are a preview."""
    selection = session.Selection()
    if session.IS_SUBSET:
        narrow(suite, lambda file, name: selection.runs_test(file, name) if name else selection.runs_file(file))
        return False
    if not (session.PLAN["wanted"] or session.PLAN["changed"]):
        return False
    front = selection.preview([identify(test)[0] for test in tests_in(suite)])
    if front:
        narrow(suite, lambda file, name: file in front)
    return bool(front)


def narrow(part: Any, is_chosen: Callable[[str, str], bool]) -> bool:
    """Drops the tests whose file and name are not chosen, and reports whether any is left."""
    children = children_of(part)
    if children is None:
        return is_chosen(*identify(part))
    children[:] = [child for child in children if narrow(child, is_chosen)]
    return bool(children)


class Reporter:
    def __init__(self, run: session.Run) -> None:
        self.run = run
        self.file = ""
        self.output = session.Output()
        self.is_in_test = False
        self.has_ended = False
        # A test may fail again, in a subtest or in its tearDown, so its failure waits for its end.
        self.failure: dict[str, str] | None = None

    def listen(self, result: unittest.TestResult) -> unittest.TestResult:
        listeners: dict[str, Callable[..., None]] = {
            "addSuccess": lambda test: self.end_test(test, "passed"),
            "addSkip": lambda test, reason: self.end_test(test, "skipped"),
            "addExpectedFailure": lambda test, error: self.end_test(test, "skipped"),
            "addUnexpectedSuccess": lambda test: self.end_test(test, "failed", message="unexpected success"),
            "addFailure": self.fail,
            "addError": self.fail,
            "addSubTest": lambda test, subtest, error: error and self.fail(test, error, str(subtest)),
            "stopTest": self.stop_test,
        }
        for name, listener in listeners.items():
            setattr(result, name, self.before(getattr(result, name), listener))
        start_test = result.startTest

        def start_and_listen(test: unittest.TestCase) -> None:
            start_test(test)  # With --buffer, this replaces the streams.
            with self.run.guard():
                self.start_test(test)

        result.startTest = start_and_listen
        return result

    def before(self, method: Callable[..., None], listener: Callable[..., None]) -> Callable[..., None]:
        def both(*args: object) -> None:
            with self.run.guard():
                listener(*args)
            printed = self.output.text
            method(*args)
            self.output.text = printed  # The result's own "F" is no output of the test.

        return both

    def start_test(self, test: unittest.TestCase) -> None:
        file, name = identify(test)
        if file != self.file:
            self.run.send("fileEnd", file=self.file)
            self.file = file
        self.run.send("start", file=file, name=name)
        self.output.start()
        self.is_in_test = True
        self.has_ended = False

    def stop_test(self, test: unittest.TestCase) -> None:
        self.send_failure(test)
        self.output.stop()
        # A test whose only news was a skipped subtest has had no outcome.
        self.end_test(test, "skipped")
        self.is_in_test = False
        self.has_ended = False

    def send_failure(self, test: unittest.TestCase) -> None:
        failure = self.failure
        self.failure = None
        if failure is not None:
            failure["detail"] += "\n" + self.output.section()
            self.end_test(test, "failed", **failure)

    def end_test(self, test: unittest.TestCase, outcome: str, **explanation: str) -> None:
        if self.has_ended or self.failure is not None or type(test).__name__ == "_SubTest":
            return
        file, name = identify(test)
        self.has_ended = type(test).__name__ != "_ErrorHolder"
        if outcome == "failed" and not name:
            self.run.send("error", file=file, **explanation)
        else:
            self.run.send("test", file=file, name=name, outcome=outcome, **explanation)

    def fail(self, test: unittest.TestCase, error: Error, heading: str = "") -> None:
        self.failure = session.join_failures(self.failure, explain(test, error, heading))
        if not self.is_in_test:
            self.send_failure(test)


def explain(test: unittest.TestCase, error: Error, heading: str) -> dict[str, str]:
    kind, value, trace = error
    frames = [frame for frame in traceback.extract_tb(trace) if "/unittest/" not in frame.filename]
    summary = "".join(traceback.format_exception_only(kind, value))
    account = "".join(traceback.format_list(frames)) + summary + whole_diff(trace)
    inner = session.first_exception(value)
    if inner is not value:
        account += "".join(traceback.format_exception(type(inner), inner, inner.__traceback__))
    # The error of a failed import holds the real traceback as text, and ends with the real message.
    places = re.findall(r'File "(.+?)", line (\d+)', account)
    is_import = type(test).__module__ == "unittest.loader"
    cause = value.__cause__ if value.__suppress_context__ else value.__context__
    if cause is not None:
        account += "Caused by:\n" + "".join(traceback.format_exception(type(cause), cause, cause.__traceback__))
    return {
        "message": summary.strip().splitlines()[-1] if is_import else f"{type(inner).__name__}: {inner}",
        "detail": "\n".join(filter(None, [heading, account])),
        "stack": "\n".join(f"{os.path.abspath(file)}:{line}" for file, line in reversed(places)),
    }


def whole_diff(trace: TracebackType) -> str:
    """Returns the diff that was too long for maxDiff, which the frame of the assertion still holds."""
    for frame, _ in traceback.walk_tb(trace):
        names = getattr(frame, "f_locals", {})
        is_assertion = "__unittest" in frame.f_globals and "Set self.maxDiff" in str(names.get("standardMsg"))
        if is_assertion:
            return "Whole diff:" + str(names.get("diff") or names.get("diffMsg") or "") + "\n"
    return ""
