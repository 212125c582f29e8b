"""Finds the test files that lead to a changed file, by reading the text of imports.

It runs none of the project's code, and a mistake only changes the order of a whole run or the choice of a quick one.
"""

from __future__ import annotations

import os
import re
import sys
from typing import Iterator

IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|.*)", re.MULTILINE)
NAME = re.compile(r"(?:^|[,(])\s*([\w.]+)")
# A change to one of these concerns every test below it.
SETTINGS = ("pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini", "conftest.py", "settings.py")
# The distance of a test that is related by a sign, and not by an import that was followed.
FAR = 1000
MAX_SOURCE_CHARS = 1 << 20


def subject_of(file: str) -> str:
    """Returns "cart" for cart.py, test_cart.py and cart_test.py."""
    return re.sub(r"^test_|_tests?$", "", os.path.splitext(os.path.basename(file))[0])


class Changes:
    def __init__(self, root: str, changed: list[str]) -> None:
        self.root = root
        self.changed = {os.path.join(root, file) for file in changed}
        self.subjects = {subject_of(file) for file in changed if file.endswith(".py")} - {"__init__"}
        self.data = {os.path.basename(file) for file in changed if not file.endswith(".py")}
        settings = [file for file in self.changed if os.path.basename(file) in SETTINGS]
        self.settings = tuple(os.path.dirname(file) + "/" for file in settings)
        self.imports: dict[str, list[str]] = {}
        self.found: dict[str, str | None] = {}
        self.distances: dict[str, int | None] = {}
        # Files that are known to lead to no change.
        self.unrelated: set[str] = set()

    def distance(self, file: str) -> int | None:
        """Returns the number of imports between a test file and a change, or None if they are not related."""
        if file not in self.distances:
            self.distances[file] = self.measure(os.path.join(self.root, file))
        return self.distances[file]

    def measure(self, file: str) -> int | None:
        if subject_of(file) in self.subjects:
            return 0
        distance = self.search([file])
        if distance is not None:
            return distance
        if file.startswith(self.settings) or self.search(list(self.conftests(file))) is not None:
            return FAR
        return None

    def conftests(self, file: str) -> Iterator[str]:
        for folder in self.folders_above(file):
            yield os.path.join(folder, "conftest.py")

    def folders_above(self, file: str) -> Iterator[str]:
        folder = os.path.dirname(file)
        while folder.startswith(self.root) and folder != "/":
            yield folder
            folder = os.path.dirname(folder)

    def search(self, files: list[str]) -> int | None:
        seen = set(files)
        distance = 0
        while files:
            if not self.changed.isdisjoint(files):
                return distance
            reached = {imported for file in files for imported in self.imports_of(file)}
            files = list(reached - seen - self.unrelated)
            seen.update(files)
            distance += 1
        self.unrelated |= seen
        return None

    def imports_of(self, file: str) -> list[str]:
        if file not in self.imports:
            self.imports[file] = list(self.read_imports(file))
        return self.imports[file]

    def read_imports(self, file: str) -> Iterator[str]:
        try:
            with open(file, encoding="utf-8", errors="replace") as opened:
                source = opened.read(MAX_SOURCE_CHARS)
        except OSError:
            return
        if any(name in source for name in self.data):
            yield next(iter(self.changed))
        bases = self.bases(file)
        for package, names in IMPORT.findall(source):
            dots = len(package) - len(package.lstrip("."))
            starts = [os.path.normpath(os.path.join(file, *[".."] * dots))] if dots else bases
            for name in NAME.findall(names) or ["*"]:
                parts = [part for part in f"{package}.{name}".split(".") if part]
                for start in starts:
                    yield from self.modules_along(start, parts, is_package=dots > 0)

    def bases(self, file: str) -> list[str]:
        """Returns the folders of the project in which an absolute import may begin."""
        above = list(self.folders_above(file))
        on_path = [os.path.abspath(entry) for entry in sys.path]
        own = [entry for entry in on_path if entry.startswith(self.root) and "-packages" not in entry]
        return list(dict.fromkeys(above + own + [os.path.join(folder, "src") for folder in above]))

    def modules_along(self, start: str, parts: list[str], is_package: bool) -> Iterator[str]:
        if is_package:
            yield os.path.join(start, "__init__.py")
        place = start
        for part in parts:
            place = os.path.join(place, part)
            if place not in self.found:
                candidates = (place + ".py", os.path.join(place, "__init__.py"))
                existing = (file for file in candidates if file in self.changed or os.path.isfile(file))
                self.found[place] = next(existing, None)
            module = self.found[place]
            if module:
                yield module
