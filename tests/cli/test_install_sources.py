"""Which wheel comes, from where, and what a fault of the network is taken for."""

import shutil

import pytest
from support.index import PyTorchHost
from support.installing import (
    FROM_USUAL_INDEX,
    REQUEST,
    SITE,
    UV,
    WITH_PIP_AND_UV,
    frozen,
    make_venv,
)
from support.packages import torch_wheel
from support.program import GTX_780

pytestmark = pytest.mark.linux_only
K80 = ["--gpu", "k80", "--torch", "2.0.1"]


@pytest.fixture
def venv(tmp_path):
    return make_venv(tmp_path / "env")


@pytest.fixture
def cu118(index):
    return torch_wheel(index.folder / "whl/cu118/torch", "2.0.1+cu118")


def test_official_wheel_from_pytorchs_own_index(install, index, cu118, venv):
    torch_wheel(cu118.parent, "2.0.1")  # the index repeats the files of its root in each folder
    answer = install(*K80, "--python", venv / "bin/python", mirror=f"{index.url}/whl/")
    assert (answer["route"]["kind"], answer["failed_attempts"]) == ("official", [])
    assert answer["route"]["steps"][0].endswith(f"torch==2.0.1+cu118 from {index.url}/whl/cu118")
    assert "torch==2.0.1+cu118" in frozen(venv)


@pytest.fixture
def hosts(tmp_path):
    first, second = PyTorchHost(tmp_path / "pytorch"), PyTorchHost(tmp_path / "pytorch")
    first.links_to = second.url
    torch_wheel(tmp_path / "pytorch/whl/cu118", "2.0.1+cu118")
    yield first, second
    first.close()
    second.close()


@pytest.mark.parametrize(
    "fault", ["none", "files refused", "files unreachable", "pages unreachable"]
)
def test_either_host_of_pytorchs_index_will_do(oldflame, install, hosts, venv, tmp_path, fault):
    first, second = hosts
    named = first.url
    if fault == "files refused":
        second.has_files = False
    elif fault == "files unreachable":
        first.links_to = second.dead_url
    elif fault == "pages unreachable":
        named = first.dead_url
        twins = f'host = "{named}", twin = "{second.url}", evidence = "measured", source = "test"'
        oldflame.use_data({"hosts.toml": f"twins = [{{ {twins} }}]"})
    # The newer releases are missing, which this index says with status 403.
    install("--gpu", "k80", "--venv", venv, mirror=f"{named}/whl")
    assert "torch==2.0.1+cu118" in frozen(venv)
    used = first if fault.startswith("files") else second
    assert [name for name, _ in used.downloads] == ["torch-2.0.1+cu118-py3-none-any.whl"]


def test_page_is_read_as_html(install, index, venv):
    real = torch_wheel(index.folder / "my files", "2.0.1+cu118")
    (index.folder / "whl/cu118/torch").mkdir(parents=True)
    (index.folder / "whl/cu118/torch/index.html").write_text(
        f'<!-- <a href="/gone/{real.name}"> --><base href="/my files/">'
        f"<a data-yanked href='/gone/{real.name}'></a><A\nHREF={real.name.replace('+', '&plus;')}>"
    )
    assert install(*K80, "--venv", venv)["failed_attempts"] == []


def test_fault_of_uvs_cache_costs_no_download(install, index, cu118, venv, tmp_path):
    """It resolves, and then cannot unpack, as when a virus scanner holds its files."""
    (tmp_path / "tools/uv").unlink()
    (tmp_path / "tools/uv").write_text(
        '#!/bin/sh\ncase "$*" in *--prefix*)\n'
        '  echo "error: Failed to read $(grep torch requirements.txt)"; exit 2 ;;\n'
        f'esac\nexec {UV} "$@"\n'
    )
    (tmp_path / "tools/uv").chmod(0o755)
    assert install(*K80, "--venv", venv)["failed_attempts"] == []
    assert (venv / SITE / "torch-2.0.1+cu118.dist-info/INSTALLER").read_text() == "pip\n"
    assert [name for name, _ in index.downloads].count(cu118.name) == 1


def test_damaged_wheel_is_dropped(install, index, cu118, venv, tmp_path):
    whole = bytearray(cu118.read_bytes())
    whole[whole.index(b"torch/__init__.py") + 40] ^= 0xFF
    cu118.write_bytes(whole)
    (failed,) = install(*K80, "--venv", venv)["failed_attempts"]
    assert (failed["cuda"], list(tmp_path.glob("cache/wheels/*/*cu118*"))) == ("11.8", [])


@pytest.mark.parametrize("as_folder", [False, True])
def test_flat_mirror(install, index, venv, as_folder):
    torch_wheel(index.folder / "flat/cu118", "2.0.1+cu118")
    install(*K80, "--venv", venv, mirror=f"{index.folder if as_folder else index.url}/flat")
    assert "torch==2.0.1+cu118" in frozen(venv)


@WITH_PIP_AND_UV
def test_users_settings_do_not_change_which_wheel_comes(oldflame, install, index, cu118, venv):
    torch_wheel(index.folder / "other/torch", "2.0.1+cu121", ("sm_50",))
    constraints = oldflame.folder / "mine.txt"
    constraints.write_text("torch==2.5.1\n")
    oldflame.env |= {
        "PIP_EXTRA_INDEX_URL": f"{index.url}/other",
        "PIP_FIND_LINKS": f"{index.folder}/other/torch {index.folder}/gone",
        "PIP_CONSTRAINT": str(constraints),
        "UV_CONSTRAINT": str(constraints),
        "PIP_USER": "1",
        "PIP_NO_DEPS": "1",
        "PIP_NO_BINARY": ":all:",
        "PIP_REQUIRE_HASHES": "1",
    }
    assert install(*K80, "--venv", venv)["failed_attempts"] == []
    assert frozen(venv) == ["numpy==1.26.4", "torch==2.0.1+cu118"]


def test_own_constraints_do_not_block_the_next_install(oldflame, install, index, venv):
    torch_wheel(index.folder / "whl/cu118/torch", "2.1.2+cu118")
    oldflame.env["PIP_CONSTRAINT"] = install(*FROM_USUAL_INDEX, "--venv", venv)["constraints"]
    install(*GTX_780, "--torch", "2.1.2", "--venv", venv)
    assert "torch==2.1.2+cu118" in frozen(venv)


@WITH_PIP_AND_UV
def test_index_from_pips_settings_file(oldflame, install, index, venv):
    url = oldflame.env.pop("PIP_INDEX_URL")
    del oldflame.env["PIP_CONFIG_FILE"]
    (venv / "pip.conf").write_text(f"[global]\nindex_url = {url}\n")
    install(*FROM_USUAL_INDEX, "--venv", venv)
    assert "torch==2.0.1" in frozen(venv)


@WITH_PIP_AND_UV
def test_wheels_on_disk_alone(oldflame, install, index, venv):
    (oldflame.folder / "disk").mkdir()
    for path in index.folder.rglob("*.whl"):
        shutil.copy(path, oldflame.folder / "disk")
    oldflame.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(oldflame.folder / "disk")}
    install(*FROM_USUAL_INDEX, "--venv", venv)
    assert (index.downloads, "torch==2.0.1" in frozen(venv)) == ([], True)


def test_cut_download_goes_on_where_it_stopped(install, index, cu118, venv):
    index.cut_once[cu118.name] = True
    assert install(*K80, "--venv", venv)["failed_attempts"] == []
    starts = [start for name, start in index.downloads if name == cu118.name]
    assert starts == [0, cu118.stat().st_size // 2]


@WITH_PIP_AND_UV
def test_cut_download_of_a_library_is_tried_again(install, index, venv):
    index.cut_once["nvidia_cublas_cu11-11.10-py3-none-any.whl"] = True
    assert install(*FROM_USUAL_INDEX, "--venv", venv)["failed_attempts"] == []


def test_login_page_is_not_kept_for_the_wheel(install, index, cu118, venv):
    true_wheel = cu118.read_bytes()
    cu118.write_text("<html>Please log in</html>")
    answer = install(*K80, "--cuda", "11.8", "--venv", venv, status=3)
    assert "is not a wheel; a login page, perhaps" in answer["error"]["message"]
    cu118.write_bytes(true_wheel)
    install(*K80, "--cuda", "11.8", "--venv", venv)


def test_closed_port_falls_back_to_the_index_that_answers(install, index, venv):
    answer = install(*GTX_780, "--venv", venv, mirror=index.dead_url)
    (failed,) = answer["failed_attempts"]
    assert (failed["torch"], failed["cuda"]) == ("2.3.1", "11.8")
    assert failed["reason"] == "the index could not be reached: Connection refused"
    assert (answer["route"]["torch"], answer["route"]["cuda"]) == ("2.0.1", "11.7")


def test_no_connection_is_no_reason_to_compile(oldflame, index, venv):
    oldflame.env["PIP_INDEX_URL"] = index.dead_url
    options = ["--venv", venv, "--torch-index", index.dead_url]
    run = oldflame("install", *GTX_780, *options, typed="y\n" * 9)
    assert (run.status, run.err.count("Go ahead?")) == (3, 2)
    assert "Connection refused" in run.err
    assert "oldflame build" not in run.err and "--route build" not in run.err


def test_a_python_that_needs_no_index_of_pytorchs_is_named(install, index, venv):
    only_there = ["--torch", ">=1.12,!=1.13.*,!=2.0.*"]
    answer = install(*GTX_780, *only_there, "--venv", venv, mirror=index.dead_url, status=3)
    assert "pip's usual one has PyTorch 1.12.1" in answer["error"]["message"]
    assert "with --python 3.9 and" in answer["error"]["message"]


def test_route_is_shown_without_a_connection(oldflame, install, index, venv):
    oldflame.env["PIP_INDEX_URL"] = index.dead_url
    answer = install(*GTX_780, "--venv", venv, "--dry-run", mirror=index.dead_url)
    assert answer["route"]["torch"] == "2.3.1"
    assert "index cannot be reached" in answer["notes"][0]


def test_release_that_a_mirror_lacks_is_passed_over_unasked(oldflame, index, venv):
    options = ["--venv", venv, "--torch-index", f"{index.url}/empty"]
    run = oldflame("install", *GTX_780, *options, typed="y\n")
    assert (run.status, run.err.count("Go ahead?")) == (0, 1)


@WITH_PIP_AND_UV
def test_password_is_neither_printed_nor_stored(oldflame, index, cu118, venv):
    index.login = "me:s3cretPW"
    secret_url = index.url.replace("//", "//me:s3cretPW@")
    oldflame.env["PIP_INDEX_URL"] = f"{secret_url}/simple"
    options = ["--venv", venv, "--yes", "--torch-index"]
    runs = [
        oldflame("install", *REQUEST, *options, f"{secret_url}/whl", "--json"),
        oldflame("install", "absent", *REQUEST, *options, f"{secret_url}/whl"),
        oldflame(
            "install", *K80, "--cuda", "11.8", "--torch-index", f"{secret_url}/x", "--dry-run"
        ),
    ]
    assert [run.status for run in runs] == [0, 2, 0]
    assert "me:****@" in runs[0].out
    assert not any("s3cretPW" in run.out + run.err for run in runs)
    stored = [path for top in (venv, oldflame.folder / "cache") for path in top.rglob("*")]
    assert not [path for path in stored if path.is_file() and b"s3cretPW" in path.read_bytes()]
