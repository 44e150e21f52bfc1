"""A shared cache and a compile farm, with a real Redis and a real distcc daemon on loopback."""

import shutil
import zipfile

import pytest
from support.daemons import daemon
from support.program import output_of

pytestmark = pytest.mark.linux_only


def test_second_machine_compiles_nothing(oldflame, arguments, tree, tmp_path):
    with daemon(
        "redis-server", "--bind", "127.0.0.1", "--save", "", "--requirepass", "s3cret", "--port"
    ) as port:
        arguments += ["--source", tree, "--cache-store", f"redis://s3cret@127.0.0.1:{port}"]
        address = arguments[-1]
        arguments += ["--set", f"USE_SOMETHING={address}"]
        oldflame.env["MINIATURE_SAYS"] = f"ccache: cannot reach {address}"
        for more in ([], ["--json"], ["--dry-run", "--verbose"], ["--dry-run", "--json"]):
            run = oldflame(*arguments, *more)
            assert run.status == 0, run.err
            assert "s3cret" not in run.out + run.err
        (wheel,) = tmp_path.glob("*.whl")
        stored = [
            path.read_bytes() for path in tmp_path.glob("cache/build/*/*.*") if path.is_file()
        ]
        with zipfile.ZipFile(wheel) as archive:
            stored += map(archive.read, archive.namelist())
        assert any(b"cannot reach redis://" in contents for contents in stored)
        assert not any(b"s3cret" in contents for contents in stored)
        script = oldflame("env", *arguments[1:]).out
        assert "Set CCACHE_REMOTE_STORAGE yourself" in script
        assert "s3cret" not in script
        assert "s3cret" not in str(oldflame.json("env", *arguments[1:])["variables"])
        for folder in (tmp_path / "ccache", tree / "build"):
            shutil.rmtree(folder)
        oldflame.json(*arguments)
    counts = dict(
        line.split("\t")
        for line in output_of("ccache", "--print-stats", env=oldflame.env).splitlines()
    )
    assert int(counts["remote_storage_hit"]) >= 2


@pytest.mark.parametrize("cache", [[], ["--no-compiler-cache"]], ids=["cached", "uncached"])
def test_cpp_goes_to_the_farm_and_cuda_stays(oldflame, arguments, tree, tmp_path, cache):
    log = tmp_path / "distccd.log"
    log.touch()
    oldflame.env |= {"DISTCC_DIR": str(tmp_path), "DISTCC_FALLBACK": "0"}
    options = [
        "--no-detach",
        "--daemon",
        "--listen",
        "127.0.0.1",
        "--allow",
        "127.0.0.1",
        "--enable-tcp-insecure",
    ]
    with (
        log.open("w") as file,
        daemon(
            "distccd", *options, "--log-stderr", "--log-level", "info", "--port", stderr=file
        ) as port,
    ):
        run = oldflame(*arguments, "--source", tree, "--farm", f"127.0.0.1:{port}/3", *cache)
    assert run.status == 0, run.err
    assert "Other machines will take 3 jobs" in run.err
    compiled = [line for line in log.read_text().splitlines() if "COMPILE_OK" in line]
    assert any(line.endswith("host.cpp") for line in compiled)
    assert not any(".cu" in line for line in compiled)
