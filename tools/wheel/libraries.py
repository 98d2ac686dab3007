"""The libraries that the wheel takes from conda-forge, in the place of Debian's."""

import re
import shutil
import subprocess
from pathlib import Path

# The name that CMake asks pkg-config for, and the library's own.
LINKED = {"rdkafka": "rdkafka", "libcurl": "curl", "libarchive": "archive"}
# Every manylinux system has these, and a process must not load a second copy.
SYSTEMS_OWN = {"libstdc++.so.6", "libgcc_s.so.1", "libz.so.1"}


def needed_by(library: Path) -> dict[str, Path]:
    """Each library that is loaded with this one, by the name that it is asked for."""
    listed = subprocess.run(["ldd", library], check=True, capture_output=True, text=True).stdout
    return {name: Path(path) for name, path in re.findall(r"(\S+) => (/.*) \(0x", listed)}


def set_apart(conda: Path, folder: Path) -> None:
    """Fills a folder with those libraries alone, so that conda's others displace none of Debian's.

    It describes them to pkg-config with no headers. Debian's are older, and so serve both.
    """
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for package, name in LINKED.items():
        library = conda / "lib" / f"lib{name}.so"
        found = {path.name: path for path in library.parent.glob(f"{library.name}*")}
        for needed, path in (found | needed_by(library)).items():
            if path.resolve().is_relative_to(conda) and needed not in SYSTEMS_OWN:
                _copy(path, folder / needed)
        description = f"Name: {package}\nDescription:\nVersion: 0\nLibs: -L{folder} -l{name}\n"
        (folder / f"{package}.pc").write_text(description)


def _copy(source: Path, target: Path) -> None:
    """The file keeps its real name, by which its package is found again."""
    real = target.with_name(source.resolve().name)
    shutil.copy2(source, real)
    if target != real and not target.exists():
        target.symlink_to(real.name)
