"""Packs installed distributions as wheels, so that installers need no index: wheels.py FOLDER NAME…"""

import sys
import zipfile
from importlib.metadata import distribution
from pathlib import Path

folder, *names = sys.argv[1:]
for name in names:
    installed = distribution(name)
    site = Path(installed.locate_file(""))
    info = f"{name}-{installed.version}.dist-info"
    modules = (installed.read_text("top_level.txt") or name).split()
    files = {
        str(file.relative_to(site)): file.read_bytes()
        for module in modules
        for file in [site / f"{module}.py", *(site / module).rglob("*")]
        if file.is_file() and file.suffix != ".pyc"
    }
    if name == "setuptools":
        files["distutils-precedence.pth"] = (site / "distutils-precedence.pth").read_bytes()
    files[f"{info}/METADATA"] = installed.read_text("METADATA") or installed.read_text("PKG-INFO")
    files[f"{info}/entry_points.txt"] = installed.read_text("entry_points.txt") or ""
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(Path(folder, f"{name}-{installed.version}-py3-none-any.whl"), "w") as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)
