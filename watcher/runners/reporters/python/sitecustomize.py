"""Python loads this file into every process of the command. It loads our modules, and the sitecustomize that it hides.

Our modules get no file name. coverage.py would otherwise count them, and then fail for want of their source.
"""

import os
import sys

FOLDER = os.path.dirname(os.path.abspath(__file__))

# This function has no file name either, since it also runs while coverage is measured.
LOADER = """
def load(name: str) -> object:
    if name not in sys.modules:
        module = type(sys)(name)
        module.FOLDER = os.path.dirname(folder)
        module.load = load
        with open(os.path.join(folder, name + ".py"), "rb") as source:
            code = compile(source.read(), "<" + name + ">", "exec")
        exec(code, vars(module))
        sys.modules[name] = module
    return sys.modules[name]
"""


def start() -> None:
    names = {"os": os, "sys": sys, "folder": FOLDER}
    exec(compile(LOADER, "<marker_watch_loader>", "exec"), names)
    names["load"]("marker_watch_start")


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
    start()
load_hidden()
