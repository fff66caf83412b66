import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_when_the_wheel_is_used_away_from_the_checkout_then_demo_and_run_work(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment, text=True)

    assert python("-c", "import restock; print(restock.__file__)").startswith(str(tmp_path))
    assert "Pinball loss" in python("-m", "restock", "demo")
    assert (tmp_path / "restock-demo/report.html").stat().st_size > 50_000
    python("-m", "restock", "run", "--config", "restock-demo/config.yaml")
