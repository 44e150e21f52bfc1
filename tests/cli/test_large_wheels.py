"""PyTorch's wheels and NVIDIA's, which oldflame fetches and unpacks itself."""

import csv
import threading
import zipfile

import pytest
from support.index import IndexHandler
from support.installing import BASE_PYTHON, FROM_USUAL_INDEX, SITE, WITH_PIP_AND_UV, frozen
from support.packages import record_hash, torch_wheel, wheel
from support.program import GTX_780, output_of

pytestmark = pytest.mark.linux_only
CUBLAS = "nvidia_cublas_cu11-11.10-py3-none-any.whl"


def into(install, folder, **options):
    return install(*FROM_USUAL_INDEX, "--venv", folder, "--python", BASE_PYTHON, **options)


@pytest.fixture
def on_own_download(monkeypatch):
    """Takes a function of the handler, for oldflame's requests of libraries. True ends the request."""

    def install_hook(hook):
        usual = IndexHandler.do_GET

        def answer(handler):
            is_own = "/nvidia_" in handler.path and "oldflame" in handler.headers["User-Agent"]
            if not (is_own and hook(handler)):
                usual(handler)

        monkeypatch.setattr(IndexHandler, "do_GET", answer)

    return install_hook


@WITH_PIP_AND_UV
def test_the_environment_has_all_that_the_relabelled_wheel_has(oldflame, install, index, tmp_path):
    parts = {
        "torchrun_main.py": b"def main(): print('started')",
        "torch-2.0.1.dist-info/entry_points.txt": b"[console_scripts]\ntorchrun = torchrun_main:main\n",
        "torch-2.0.1.data/data/share/torch.txt": b"shared",
    }
    path = torch_wheel(index.folder / "simple/torch", requires=["nvidia-cublas-cu11"], extra=parts)
    with zipfile.ZipFile(path, "a") as archive:  # and RECORD does not list it
        program = zipfile.ZipInfo("torch/bin/torch_shm_manager")
        program.external_attr = 0o100755 << 16
        archive.writestr(program, "#!/bin/sh\necho managed")
    venv = tmp_path / "env"
    site = venv / SITE
    with zipfile.ZipFile(into(install, venv)["wheel"]) as relabelled:
        for name in relabelled.namelist():
            if name.startswith("torch/") or name.endswith(("WHEEL", "oldflame.json")):
                assert (site / name).read_bytes() == relabelled.read(name), name
    assert oldflame.json("inspect", venv, *GTX_780)["verdict"] == "runs"
    assert output_of(venv / "bin/torchrun") == "started\n"
    assert output_of(site / "torch/bin/torch_shm_manager") == "managed\n"
    assert (venv / "share/torch.txt").read_text() == "shared"

    rows = list(csv.reader((site / "torch-2.0.1.dist-info/RECORD").read_text().splitlines()))
    assert "torch/bin/torch_shm_manager" in [row[0] for row in rows]
    for name, digest, _ in rows:
        assert digest in ("", record_hash((site / name).read_bytes())), name
        assert (site / name).stat().st_nlink == 1
    assert not list(oldflame.folder.glob("cache/uv/**/*.so*"))


def test_a_library_is_resumed_and_then_kept_for_the_next_environment(
    oldflame, install, index, tmp_path, on_own_download
):
    on_own_download(lambda handler: index.cut_once.update({CUBLAS: "Range" not in handler.headers}))
    into(install, tmp_path / "first")
    assert any(start > 0 for name, start in index.downloads if name == CUBLAS)
    (kept,) = oldflame.folder.glob(f"cache/wheels/*/{CUBLAS}")
    before = kept.stat()
    into(install, tmp_path / "second")
    assert (tmp_path / "second" / SITE / "nvidia/cublas/lib/libcublas.so.11").exists()
    assert (kept.stat().st_ino, kept.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_a_damaged_library_in_the_cache_is_fetched_again(oldflame, install, tmp_path):
    into(install, tmp_path / "first")
    (kept,) = oldflame.folder.glob(f"cache/wheels/*/{CUBLAS}")
    kept.write_bytes(kept.read_bytes()[:100] + bytes(50) + kept.read_bytes()[150:])
    into(install, tmp_path / "second")
    library = f"{SITE}/nvidia/cublas/lib/libcublas.so.11"
    assert (tmp_path / "second" / library).read_bytes() == (
        tmp_path / "first" / library
    ).read_bytes()
    assert not kept.exists()


def test_libraries_are_downloaded_at_the_same_time(install, index, tmp_path, on_own_download):
    names = ["nvidia-cublas-cu11", "nvidia-cufft-cu11", "nvidia-curand-cu11"]
    torch_wheel(index.folder / "simple/torch", requires=names)
    for name in names[1:]:
        index.add(name, "1.0", {"nvidia/__init__.py": b"# 11", f"nvidia/{name}.txt": b""})
    all_asked_for, met = threading.Barrier(len(names), timeout=20), []
    on_own_download(lambda _: met.append(all_asked_for.wait()))
    into(install, tmp_path / "env")
    assert len(met) == len(names)
    assert {"nvidia-cufft-cu11==1.0", "nvidia-curand-cu11==1.0"} < set(frozen(tmp_path / "env"))


def test_the_installer_fetches_a_library_that_oldflame_is_refused(
    install, tmp_path, on_own_download
):
    on_own_download(lambda handler: handler.send_error(403) or True)
    into(install, tmp_path / "env")
    assert (tmp_path / "env" / SITE / "nvidia/cublas/lib/libcublas.so.11").exists()


def test_an_extra_index_with_its_own_build_of_a_library_is_heeded(
    oldflame, install, index, tmp_path
):
    own = index.folder / "own/nvidia-cublas-cu11"
    wheel(own, "nvidia-cublas-cu11", "11.10", {"nvidia/patched.txt": b""})
    oldflame.env["PIP_EXTRA_INDEX_URL"] = f"{index.url}/own"
    into(install, tmp_path / "env")
    assert (tmp_path / "env" / SITE / "nvidia/patched.txt").exists()
