"""Waits for a runner to be imported. This runs in every Python process of the command, so it imports little.

Our other modules are compiled in each run, so each is loaded only when it is needed.
"""

from __future__ import annotations

import os
import sys

# sitecustomize sets these: the session's folder, and the function that loads one of our modules.
FOLDER: str
load: Callable[[str], Any]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any, Callable


def load_reporter(name: str) -> Any:
    """Returns None after an error. The runner then goes on unsteered, and the session sees no report."""
    try:
        load("marker_watch_session")
        return load(name)
    except Exception:
        return None


def steer_pytest(config_module: ModuleType) -> None:
    get_config = config_module.get_config

    def get_steered_config(*args: object, **options: object) -> object:
        config = get_config(*args, **options)
        reporter = load_reporter("marker_watch_pytest")
        if reporter is not None:
            reporter.steer(config)
        return config

    config_module.get_config = get_steered_config


def steer_unittest(runner_module: ModuleType) -> None:
    run_tests = runner_module.TextTestRunner.run

    def run_steered(runner: object, test: object) -> object:
        reporter = load_reporter("marker_watch_unittest")
        if reporter is None:
            return run_tests(runner, test)
        return reporter.steer(run_tests, runner, test)

    runner_module.TextTestRunner.run = run_steered


# The modules that give a runner away. Many programs import one and run no test with it, as pytest does unittest's.
STEERED = {"_pytest.config": steer_pytest, "unittest.runner": steer_unittest}


class Finder:
    """Leaves finding to the other finders, and steers a runner's module once it has loaded."""

    def __init__(self) -> None:
        self.awaited = set(STEERED)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self.awaited:
            return None
        import importlib.util

        self.awaited.remove(name)
        spec = importlib.util.find_spec(name)
        # The loaders of zip files and of frozen modules are shared, and must not be changed.
        if spec is None or getattr(spec.loader, "name", None) != name:
            return spec
        execute = spec.loader.exec_module

        def execute_and_steer(module: ModuleType) -> None:
            execute(module)
            try:
                STEERED[name](module)
            except AttributeError:
                pass  # The module is another of that name.

        spec.loader.exec_module = execute_and_steer
        return spec


def put_shims_back() -> None:
    """The shim named python takes the shims off PATH while the real Python is looked for."""
    shims = os.path.join(FOLDER, "bin")
    path = os.environ.get("PATH", "")
    if path and shims not in path.split(":"):
        os.environ["PATH"] = shims + ":" + path


sys.meta_path.insert(0, Finder())
put_shims_back()
