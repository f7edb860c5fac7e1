import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
SHIPPED = ("converters", "manifests", "splits")


def test_the_wheel_holds_everything_and_runs_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    for folder in ("hgdata", *SHIPPED):
        shutil.copytree(
            CHECKOUT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, source)
    wanted = {path.relative_to(source).as_posix() for path in source.glob("*/**/*.*")}
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", ".", source],
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(Path().glob("*.whl"))) as wheel:
        wheel.extractall("site")
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert {name.split("/")[0] for name in names} == {"hgdata"}
    assert {name.removeprefix("hgdata/shipped/") for name in names} == wanted

    script = "import hgdata; print(hgdata.__file__, hgdata.info('egohands').card.samples)"
    said = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": "site"}, text=True
    )
    assert said.split() == [os.path.abspath("site/hgdata/__init__.py"), "4800"]
