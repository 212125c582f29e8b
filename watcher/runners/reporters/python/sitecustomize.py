"""Python loads this file into every process of the command, so it only waits for a runner to be imported.

It takes its folder off sys.path again, and loads the sitecustomize that it has hidden.
"""

import os
import sys

FOLDER = os.path.dirname(os.path.abspath(__file__))

# The modules that give a runner away, and our module for each.
STEERED = {"_pytest.config": "marker_watch_pytest", "unittest.runner": "marker_watch_unittest"}


def steer(module: "object", name: str) -> None:
    sys.path.insert(0, FOLDER)
    try:
        __import__(STEERED[name]).steer(module)
    except Exception:
        pass  # The runner goes on unsteered, and the session sees no report.
    finally:
        sys.path.remove(FOLDER)


class Finder:
    """Leaves finding to the other finders, and steers a runner's module once it has loaded."""

    def __init__(self) -> None:
        self.awaited = set(STEERED)

    def find_spec(self, name: str, path: "object" = None, target: "object" = None) -> "object":
        if name not in self.awaited:
            return None
        import importlib.util

        self.awaited.remove(name)
        spec = importlib.util.find_spec(name)
        # The loaders of zip files and of frozen modules are shared, and must not be changed.
        if spec is None or getattr(spec.loader, "name", None) != name:
            return spec
        load = spec.loader.exec_module

        def load_and_steer(module: "object") -> None:
            load(module)
            steer(module, name)

        spec.loader.exec_module = load_and_steer
        return spec


def put_shims_back() -> None:
    """The shim named python takes the shims off PATH while the real Python is looked for."""
    shims = os.path.join(os.path.dirname(FOLDER), "bin")
    path = os.environ.get("PATH", "")
    if path and shims not in path.split(":"):
        os.environ["PATH"] = shims + ":" + path


def load_hidden() -> None:
    ours = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError as error:
        sys.modules["sitecustomize"] = ours
        if error.name != "sitecustomize":
            raise


sys.path[:] = [entry for entry in sys.path if entry != FOLDER]
if sys.version_info >= (3, 7):
    sys.meta_path.insert(0, Finder())
put_shims_back()
load_hidden()
