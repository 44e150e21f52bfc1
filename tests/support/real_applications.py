"""Has an application that is installed for real do its work."""

import os
import shutil

from support.program import ROOT, lacking, output_of

EXPECTED = {
    "whisper": "good morning",
    "transformers": "good morning",
    "ultralytics": "5 boxes",
    "demucs": "4 stems",
}


def do_real_work(python, application, folder, device="cpu", variables=os.environ):
    if not shutil.which("espeak-ng"):
        lacking("espeak-ng is not installed")
    output_of("espeak-ng", "-s", "130", "-w", folder / "speech.wav", "Good morning. How are you?")
    script = shutil.copy(ROOT / "tests/support/real_work.py", folder)
    quiet = variables | {"YOLO_CONFIG_DIR": str(folder), "YOLO_OFFLINE": "true"}
    printed = output_of(python, script, application, "speech.wav", device, cwd=folder, env=quiet)
    return printed.splitlines()[-1].lower()
