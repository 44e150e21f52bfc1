"""The checks keep compiled modules in the cache, and none in the environment."""

import pytest
from support.installing import SITE, make_venv
from support.packages import contents_of, torch_wheel
from support.verifying import by_id

pytestmark = pytest.mark.linux_only


def test_compiled_modules_are_shared_until_the_source_changes(oldflame, tmp_path):
    first, second = (make_venv(tmp_path / name, torch_wheel(tmp_path)) for name in "ab")
    before = contents_of(first)
    oldflame.json("verify", "--venv", first)
    assert contents_of(first) == before
    kept = {path: path.stat().st_mtime_ns for path in oldflame.folder.glob("cache/byte-code/*/*")}
    assert kept
    oldflame.json("verify", "--venv", second)
    assert {path: path.stat().st_mtime_ns for path in kept} == kept

    for path in kept:  # as after a power cut
        path.write_bytes(bytes(path.stat().st_size))
    assert by_id(oldflame.json("verify", "--venv", second))["import"]["status"] == "passed"

    with (second / SITE / "torch/__init__.py").open("a") as source:
        source.write("\nraise ImportError('edited')\n")
    assert (
        "edited" in by_id(oldflame.json("verify", "--venv", second, status=1))["import"]["detail"]
    )
    oldflame.json("cache", "--clear")
    assert not list(oldflame.folder.glob("cache/byte-code/*"))
