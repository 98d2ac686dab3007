"""Finds the package of each file that the wheel bundles, and copies its licence."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

INTRODUCTION = """\
This wheel bundles the files below. Each package's licence is in the folder of its name.
They are the packages' own builds, changed only in the names by which they find each other. All are
shared libraries or data, so you may replace them. Debian and conda-forge publish the source of each
version: Debian as its source package, and conda-forge in the recipe of its feedstock.

"""


@dataclass(frozen=True)
class Package:
    name: str
    origin: str
    licenses: tuple[Path, ...]


def conda_package(conda: Path, file_name: str) -> Package | None:
    for path in (conda / "conda-meta").glob("*.json"):
        record = json.loads(path.read_text())
        if f"lib/{file_name}" in record["files"]:
            folder = Path(record["extracted_package_dir"]) / "info" / "licenses"
            origin = f"conda-forge, {record['version']} {record['build']}"
            return Package(record["name"], origin, tuple(folder.iterdir()))
    return None


def debian_package(pattern: str) -> Package:
    """Its copyright file may only point at the text of a common licence."""
    name = _dpkg_query("--search", pattern).split(":")[0]
    source = _dpkg_query("--showformat=${source:Package} ${source:Version}\n", "--show", name)
    notice = Path("/usr/share/doc") / name / "copyright"
    common = set(re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text()))
    texts = filter(Path.exists, map(Path, sorted(common)))
    return Package(name, f"Debian, {source.splitlines()[0]}", (notice, *texts))


def _dpkg_query(*arguments: str) -> str:
    return subprocess.check_output(["dpkg-query", *arguments], text=True)


def package_of_library(conda: Path, bundled: Path) -> Package:
    """auditwheel has put a hash in its name."""
    name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", bundled.name)
    return conda_package(conda, name) or debian_package(f"*/lib/*{name}")


def write(packages: dict[str, Package], folder: Path) -> None:
    for package in set(packages.values()):
        if not package.licenses:
            raise RuntimeError(f"the package {package.name} has no licence to ship")
        (folder / package.name).mkdir(parents=True)
        for path in package.licenses:
            copy = shutil.copytree if path.is_dir() else shutil.copy
            copy(path, folder / package.name / path.name)
    lines = [f"{file}: {each.name} ({each.origin})\n" for file, each in sorted(packages.items())]
    (folder / "README.txt").write_text(INTRODUCTION + "".join(lines))
