"""Makes a wheel that holds all its libraries, in dist/. `./dev wheel` runs this."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.wheel import libraries, licenses

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build" / "wheel"
CONDA, LIBRARIES = WORK / "conda", WORK / "libraries"
# auditwheel fails if anything in the wheel needs a newer system than this stands for.
PLATFORM = "manylinux_2_35_x86_64"
TIME_ZONES = Path("/usr/share/zoneinfo")


def run(*command: object, **variables: Path) -> None:
    """Runs a Python module. auditwheel finds patchelf on the PATH."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    environment["PATH"] = path
    subprocess.run([sys.executable, "-m", *map(str, command)], env=environment, check=True)


def build(folder: Path) -> Path:
    """The build's own folder is kept, so the next run compiles only what has changed."""
    settings = (
        f"build-dir={WORK}/cmake",
        "build.targets=libcutline",
        "cmake.define.CUTLINE_BUNDLED=ON",
    )
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    options += [f"--config-settings={setting}" for setting in settings]
    run("pip", "wheel", *options, "--wheel-dir", folder, ROOT, PKG_CONFIG_PATH=LIBRARIES)
    return next(folder.iterdir())


def bundle_libraries(wheel: Path, folder: Path) -> Path:
    """Returns the wheel, unpacked."""
    options = ["--plat", PLATFORM, "--only-plat", "--zip-compression-level", 0]
    run("auditwheel", "repair", *options, "-w", folder, wheel, LD_LIBRARY_PATH=LIBRARIES)
    run("wheel", "unpack", "--dest", folder / "unpacked", *folder.glob("*.whl"))
    return next((folder / "unpacked").iterdir())


def bundle_time_zones(unpacked: Path) -> None:
    """Only the entries that start with a capital are zones."""
    shutil.copytree(
        TIME_ZONES,
        unpacked / "cutline" / "zoneinfo",
        ignore=lambda _, names: [name for name in names if not name[0].isupper()],
    )


def bundle_licenses(unpacked: Path) -> None:
    packages = {
        f"cutline.libs/{library.name}": licenses.package_of_library(CONDA, library)
        for library in (unpacked / "cutline.libs").iterdir()
    }
    packages["cutline/zoneinfo"] = licenses.debian_package(str(TIME_ZONES / "Etc" / "UTC"))
    [description] = unpacked.glob("*.dist-info")
    licenses.write(packages, description / "licenses" / "bundled")


def main() -> None:
    libraries.set_apart(CONDA.resolve(), LIBRARIES)
    with tempfile.TemporaryDirectory() as temporary:
        plain = build(Path(temporary) / "plain")
        unpacked = bundle_libraries(plain, Path(temporary) / "bundled")
        bundle_time_zones(unpacked)
        bundle_licenses(unpacked)
        (ROOT / "dist").mkdir(exist_ok=True)
        for earlier in (ROOT / "dist").glob("cutline-*.whl"):
            earlier.unlink()
        run("wheel", "pack", "--dest-dir", ROOT / "dist", unpacked)


if __name__ == "__main__":
    main()
