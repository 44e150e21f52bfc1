"""Times oldflame beside its peers, and prints the table of docs/figures.md. Run by ./dev bench."""

import os
import shlex
import statistics
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import bench_index

ROOT = Path(__file__).resolve().parent.parent
WHEEL = "torch-2.0.1-cp311-cp311-manylinux1_x86_64.whl"
PYTHON = shlex.quote(sys.executable)
BOUNDS = "'numpy<2' 'setuptools<70'"  # for that wheel
CHANGED = "site/torch/bin/nvfuser_tests " + " ".join(
    f"site/torch/lib/libtorch_{name}.so" for name in ("cuda", "cuda_linalg", "python")
)
UNDO = "oldflame retarget site --undo >/dev/null; rm -rf out; mkdir out; sync"
INSTALL = (
    "PIP_NO_INDEX=1 PIP_FIND_LINKS=wheels OLDFLAME_CACHE=$PWD/cache oldflame install --yes "
    f"--gpu 'GTX 780' --torch 2.0.1+cu117 --python {PYTHON} --venv out 2>/dev/null"
)
UV_INSTALL = (
    f"uv -q venv --python {PYTHON} out && uv -q pip install --python ./out --cache-dir uv-cache "
    "--no-index --find-links wheels torch==2.0.1 'numpy<2'"
)
DESCRIBED = "--gpu 'GTX 780' --driver 470.256.02"
PIP = "env/bin/python -m pip --quiet"
FIX = f"OLDFLAME_CACHE=$PWD/cache oldflame fix env {DESCRIBED} --yes 2>/dev/null"
UNFIX = "oldflame fix env --undo --yes >/dev/null 2>&1"
EXPLAIN = "cd / && oldflame explain $OLDPWD"  # away from the environments here
SMALL, LARGE = (f"times{times}-1-py3-none-any.whl" for times in (1, 10))


def shell(command: str) -> None:
    subprocess.run(["bash", "-ec", command], check=True, stdout=sys.stderr)


def get_wheel() -> None:
    options = "--python-version 3.11 --only-binary :all: --no-deps --quiet"
    shell(f"test -f {WHEEL} || {PYTHON} -m pip download {options} torch==2.0.1")


def get_site() -> None:
    get_wheel()
    shell(f"test -d site || {{ unzip -qo {WHEEL} -d site.part; mv site.part site; }}")


def get_two_sizes() -> None:
    """Wheels with one member, which is a real library's device code once and ten times."""
    get_site()
    shell("objcopy -O binary -j .nv_fatbin site/torch/lib/libtorch_cuda_linalg.so code.bin")
    for name, times in ((SMALL, 1), (LARGE, 10)):
        if Path(name).exists():
            continue
        with zipfile.ZipFile("part.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as wheel:
            wheel.writestr("code.fatbin", Path("code.bin").read_bytes() * times)
            for file in ("WHEEL", "RECORD"):
                wheel.writestr(f"times{times}-1.dist-info/{file}", "")
        Path("part.zip").rename(name)


def get_library() -> None:
    options = "--yes --quiet --no-deps --override-channels --channel conda-forge"
    spec = "'libtorch=2.5.1=cuda118*'"
    shell(f"test -d libtorch || micromamba create {options} --prefix ./libtorch {spec}")


def get_environment() -> None:
    get_wheel()
    install = f"env/bin/python -m pip install --quiet {WHEEL} {BOUNDS}"
    shell(f"test -f env/done || {{ {PYTHON} -m venv env; {install}; touch env/done; }}")


def get_wheels_on_disk() -> None:
    get_wheel()
    download = f"{PYTHON} -m pip download --quiet --dest wheels.part {WHEEL} {BOUNDS}"
    shell(f"test -d wheels || {{ {download}; mv wheels.part wheels; }}")


def get_installed() -> None:
    get_wheels_on_disk()
    shell(f"test -d out/bin -a -d cache/wheels || {{ rm -rf out; {INSTALL}; }}")


def get_crowded_folder() -> None:
    """An application with a data set of 500,000 files."""
    files = "for n in {1..500}; do mkdir -p crowded/data/$n; touch crowded/data/$n/{1..1000}; done"
    shell(f"test -f crowded/main.py || {{ {files}; touch crowded/main.py; }}")


def get_logs() -> None:
    line = "[12/5482] Building CXX object caffe2/CMakeFiles/torch_cpu.dir/core/Tensor.cpp.o"
    shell(f"seq -f '{line.replace('12', '%.0f')}' 9000000 | head -c 500M >counted.log")
    shell("head -c 20K counted.log >short.log")
    shell(
        f"yes '{line}' | head -c 500M >lines.log; tr '\\n' ' ' <lines.log | head -c 50M >line.log"
    )


@dataclass
class Work:
    title: str
    prepare: Callable[[], None]
    own: str
    peer: str
    reset: str = "true"


WORK = [
    Work(
        "inspect a 1.37 GB library",
        get_library,
        "oldflame inspect libtorch/lib/libtorch_cuda.so",
        "cuobjdump -lelf libtorch/lib/libtorch_cuda.so",
    ),
    Work("inspect a wheel", get_wheel, f"oldflame inspect {WHEEL}", f"unzip -tq {WHEEL}"),
    Work(
        "retarget a wheel",
        get_wheel,
        f"oldflame retarget {WHEEL} --output out",
        f"unzip -q {WHEEL} -d out && zip -qr out.zip out",
        "rm -rf out out.zip",
    ),
    Work("retarget in place", get_site, "oldflame retarget site", f"cp {CHANGED} out", UNDO),
    Work(
        "retarget in place, beside a copy that reaches the disk",
        get_site,
        "oldflame retarget site",
        f"cp {CHANGED} out && sync out/*",
        UNDO,
    ),
    Work(
        "inspect a tenth as much",
        get_two_sizes,
        f"oldflame inspect {SMALL}",
        f"oldflame inspect {LARGE}",
    ),
    Work(
        "retarget a tenth as much",
        get_two_sizes,
        f"oldflame retarget {SMALL} --output out",
        f"oldflame retarget {LARGE} --output out",
        "rm -rf out",
    ),
    Work(
        "doctor",
        get_environment,
        "oldflame doctor --gpu 3.7 --venv env",
        "env/bin/python -m torch.utils.collect_env",
    ),
    Work(
        "doctor among 500,000 files",
        get_crowded_folder,
        "cd crowded && oldflame doctor --gpu 3.7 || test $? = 1",
        "find crowded -name pyvenv.cfg",
    ),
    Work(
        "fix, a dry run",
        get_environment,
        f"{FIX} --dry-run",
        f"{PIP} install --dry-run {BOUNDS}",
    ),
    Work(
        "fix by relabelling",
        get_environment,
        FIX,
        "cp -r env/lib/*/site-packages/torch out",
        f"{UNFIX} || true; rm -rf out",
    ),
    Work("fix --undo", get_environment, UNFIX, f"{PIP} list", f"{FIX} >/dev/null"),
    Work("history", get_environment, "oldflame history env", f"{PIP} list", UNFIX + " || true"),
    Work(
        "install, cold", get_wheels_on_disk, INSTALL, UV_INSTALL, "rm -rf out cache uv-cache; sync"
    ),
    Work("install a second", get_wheels_on_disk, INSTALL, UV_INSTALL, "rm -rf out uv-cache; sync"),
    Work("cache", get_installed, "OLDFLAME_CACHE=$PWD/cache oldflame cache", "du -s cache"),
    Work(
        "index a wheel",
        get_wheel,
        "oldflame index out",
        f"unzip -tq {WHEEL} && sha256sum {WHEEL}",
        f"rm -rf out; mkdir out; ln {WHEEL} out",
    ),
    Work(
        "bundle a wheel",
        get_environment,
        f"oldflame bundle {WHEEL} --search env --output out",
        f"unzip -q {WHEEL} -d out && zip -qr1 out.zip out env/lib/*/site-packages/nvidia",
        "rm -rf out out.zip",
    ),
    Work(
        "verify, with the CPU as the device",
        get_environment,
        "oldflame verify --device cpu --venv env 2>/dev/null",
        "env/bin/python -c 'import torch'",
    ),
    Work("plan", lambda: None, "oldflame plan --gpu 'GTX 780'", "true"),
    Work(
        "build, a dry run",
        lambda: None,
        f"oldflame build {DESCRIBED} --dry-run || test $? = 1",
        "true",
    ),
    Work("env", lambda: None, f"oldflame env {DESCRIBED}", "true"),
    Work(
        "completions",
        lambda: None,
        "oldflame completions bash",
        "uv generate-shell-completion bash",
    ),
    Work("explain 20 kB", get_logs, f"{EXPLAIN}/short.log", "! grep -ci error: short.log"),
    Work("explain 500 MB", get_logs, f"{EXPLAIN}/counted.log", "! grep -ci error: counted.log"),
    Work(
        "explain 500 MB of one line over and over",
        get_logs,
        f"{EXPLAIN}/lines.log",
        "! grep -ci error: lines.log",
    ),
    Work(
        "explain one 50 MB line",
        get_logs,
        f"{EXPLAIN}/line.log",
        "! grep -ci error: line.log",
    ),
]


def measure(command: str, reset: str) -> tuple[float, float]:
    """The median seconds and the largest process's megabytes. A run of over 15 s is made once."""
    seconds: list[float] = []
    # GNU time costs as much as some of the work, so it watches only the first run.
    watcher = ["/usr/bin/time", "--quiet", "-f", "%M", "-o", "peak.txt"]
    while len(seconds) < 21 and sum(seconds) < 15:
        shell(reset)
        started = time.perf_counter()
        timed = [*([] if seconds else watcher), "sh", "-c", command]
        if subprocess.run(timed, stdout=subprocess.DEVNULL).returncode != 0:
            raise SystemExit(f"this failed: {command}")
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), int(Path("peak.txt").read_text()) * 1024 / 1e6


def measure_slow_line() -> None:
    """`fix` replaces PyTorch 2.7.1, and every byte comes at 100 Mbit/s."""
    get_wheels_on_disk()
    shell(f"rm -rf out cache; uv -q venv --python {PYTHON} out")
    shell("uv -q pip install --python ./out torch==2.7.1 numpy; sync")
    line = bench_index.Line(100e6)
    index = bench_index.serve(Path("wheels"), line)
    places = f"PIP_INDEX_URL={index} PIP_FIND_LINKS= OLDFLAME_CACHE=$PWD/cache"
    fix = f"{places} oldflame fix out {DESCRIBED} --torch 2.0.1+cu117 --yes"
    own, own_mb = measure(fix, "true")
    peer = line.seconds_for_wheels()
    cells = f"{own:.3g} | {own_mb:.0f} | the wheels' bytes alone | {peer:.3g} | "
    print(f"| fix behind a slow line | {cells} | {peer / own:.3g} |", flush=True)


def measure_adaptations() -> None:
    install = "adapted/bin/python -m pip install --quiet torch==2.7.1 transformers"
    shell(f"test -f adapted/done || {{ {PYTHON} -m venv adapted; {install}; touch adapted/done; }}")
    place = "place_hook(Path('hook'), 'attention', 'bfloat16', 'convolution', cards=['6.1'])"
    start = f"from support.hook import Path, place_hook; {place}"
    tests = shlex.quote(str(ROOT / "tests"))
    shell(f"mkdir -p hook; PYTHONPATH={tests} {PYTHON} -B -c {shlex.quote(start)}")
    script = ["adapted/bin/python", str(ROOT / "scripts/bench_adaptations.py"), "hook"]
    card = [str(ROOT / "tests/card/run"), "--driver", "535", "--mib", "32768", "gtx1080"]
    print("\n| Work | PyTorch alone | Adapted |\n|---|---|---|", flush=True)
    subprocess.run([*card, *script, "card"], check=True)
    subprocess.run([*script, "cpu"], check=True)


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    tools = Path(os.environ["OLDFLAME_MATERIALS"], "usr/bin")
    python_tools = Path(sys.executable).parent
    os.environ["PATH"] = f"{ROOT / 'build'}:{tools}:{python_tools}:{os.environ['PATH']}"
    print("| Work | Seconds | MB | Peer | Its seconds | Its MB | Peer's time ÷ ours |")
    print("|---|---|---|---|---|---|---|")
    for work in WORK:
        if len(sys.argv) > 2 and not any(word in work.title for word in sys.argv[2:]):
            continue
        work.prepare()
        shell(f"{work.reset}; ({work.own}) >/dev/null || true")  # so that its files are in memory
        own, own_mb = measure(work.own, work.reset)
        peer, peer_mb = measure(work.peer, work.reset)
        cells = f"{own:.3g} | {own_mb:.0f} | `{work.peer}` | {peer:.3g} | {peer_mb:.0f}"
        print(f"| {work.title} | {cells} | {peer / own:.3g} |", flush=True)
    if len(sys.argv) == 2 or "slow" in sys.argv[2:]:
        measure_slow_line()
    if len(sys.argv) == 2 or "adaptations" in sys.argv[2:]:
        measure_adaptations()


if __name__ == "__main__":
    main()
