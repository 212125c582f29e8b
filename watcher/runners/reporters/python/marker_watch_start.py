"""Waits for a runner to be imported. This runs in every Python process of the command, so it imports little."""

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

# The modules that give a runner away, and our module for each.
STEERED = {"_pytest.config": "marker_watch_pytest", "unittest.runner": "marker_watch_unittest"}


def steer(module: ModuleType, name: str) -> None:
    try:
        load("marker_watch_related")
        load("marker_watch_session")
        load(STEERED[name]).steer(module)
    except Exception:
        pass  # The runner goes on unsteered, and the session sees no report.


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
            steer(module, name)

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
