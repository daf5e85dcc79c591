import json
import subprocess
import sys
from pathlib import Path


def test_damaged_files_give_an_error_or_sound_rows_in_bounded_time_and_memory():
    command = [sys.executable, Path(__file__).with_name("damage.py"), "1", "150"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=180, check=False)
    assert done.returncode == 0, done.stderr[-2000:]
    assert "panicked" not in done.stderr
    outcomes = json.loads(done.stdout)
    assert outcomes["refused"] > 1000
