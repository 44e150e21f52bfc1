import html.parser
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from support.index import Index
from support.packages import container, library, torch_wheel, wheel
from support.program import GTX_780, output_of

TAG = "cp{0}{1}-cp{0}{1}-linux_x86_64".format(*sys.version_info)
VERSION = "1.13.1+cu118"


@pytest.fixture
def served(tmp_path):
    """The same release for two kinds of card, a companion for one, and a package for any."""
    index = Index(tmp_path / "wheels")
    for folder, targets in (("kepler", ("sm_35",)), ("pas cal", ("sm_60",))):
        torch_wheel(index.folder / folder, VERSION, targets, tag=TAG)
    vision = {"torchvision/__init__.py": b"", "torchvision/_C.so": library(container("sm_35"))}
    wheel(index.folder / "kepler", "torchvision", "0.14.1+cu118", vision, tag=TAG)
    wheel(index.folder, "numpy", "1.26.4", {"numpy/__init__.py": b""})
    yield index
    index.close()


def cards_by_path(answer):
    return {entry["path"].split("-")[0]: entry["cards"] for entry in answer["wheels"]}


def test_is_split_by_card_and_reads_only_what_is_new(oldflame, served):
    answer = oldflame.json("index", "wheels")
    cards = cards_by_path(answer)
    assert (cards["kepler/torch"], cards["pas cal/torch"][:2]) == (["3.5", "3.7"], ["6.0", "6.1"])
    assert (answer["read"], oldflame.json("index", "wheels")["read"]) == (4, 0)

    shutil.rmtree(served.folder / "pas cal")
    whole = torch_wheel(served.folder / "new", "2.0.1", tag=TAG)
    whole.write_bytes(whole.read_bytes()[:-100])
    answer = oldflame.json("index", "wheels", status=1)
    assert (answer["read"], [entry["path"] for entry in answer["left_out"]]) == (
        1,
        [f"new/{whole.name}"],
    )
    assert sorted(path.name for path in served.folder.glob("sm_*")) == ["sm_35", "sm_37"]


def test_manifest_and_page_give_the_system_libraries_that_it_needs(oldflame, tmp_path):
    source = """
    #include <condition_variable>
    #include <sys/random.h>
    void wait(std::condition_variable& it, std::unique_lock<std::mutex>& lock) { it.wait(lock); }
    long draw(char* byte) { return getrandom(byte, 1, 0); }
    """
    compiler = ["g++", "-shared", "-fPIC", "-xc++", "-", "-o", tmp_path / "pool.so"]
    output_of(*compiler, input=source)
    symbols = output_of("objdump", "--dynamic-syms", tmp_path / "pool.so")
    glibcxx = re.search(r"GLIBCXX_([\d.]+)\W+_ZNSt18condition_variable4wait", symbols)[1]
    files = {"pool/pool.so": (tmp_path / "pool.so").read_bytes()}
    files["pool/_C.so"] = library(container("sm_35"))
    bundled = oldflame.json("bundle", wheel(tmp_path, "pool", "1.0", files, tag=TAG))["output"]
    manifest = oldflame.json("inspect", bundled)["manifests"][0]["manifest"]
    assert (manifest["min_glibc"], manifest["libstdcxx"]) == ("2.25", glibcxx)

    for read in (1, 0):  # the second page is made from the list alone
        assert oldflame.json("index", "bundled")["read"] == read
        page = (tmp_path / "bundled/index.html").read_text()
        assert f"glibc 2.25 or newer, a C++ library (libstdc++) with GLIBCXX_{glibcxx}," in page


def test_damage_inside_a_wheel_is_found(oldflame, tmp_path):
    path = wheel(
        tmp_path / "wheels", "tool", "1.0", {"tool.py": b"intact"}, method=zipfile.ZIP_STORED
    )
    path.write_bytes(path.read_bytes().replace(b"intact", b"broken"))
    assert oldflame.json("index", "wheels", status=1)["left_out"][0]["reason"].startswith("tool.py")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (".whl", " (1).whl"),
        (".whl", "(2).whl"),
        (".whl", "_1.whl"),
        (".whl", " - Copy.whl"),
        (".whl", ".WHL"),
        ("+", "%2B"),
        ("+", "."),
        ("+cu118", ""),
        ("torch", "Copy of torch"),
    ],
)
def test_name_that_pip_would_refuse_is_left_out(oldflame, tmp_path, old, new):
    path = torch_wheel(tmp_path / "wheels", VERSION, ("sm_35",), tag=TAG)
    path.rename(path.with_name(path.name.replace(old, new)))
    answer = oldflame.json("index", "wheels", status=1)
    reason = answer["left_out"][0]["reason"]
    assert answer["wheels"] == []
    assert f"rename it to {path.name}" in reason or "name that it was published with" in reason


@pytest.mark.linux_only
def test_the_pages_commands_take_its_wheel_and_not_pypis(oldflame, served, tmp_path):
    pypi = Index(tmp_path / "pypi")
    manylinux = TAG.replace("linux", "manylinux1")
    official = torch_wheel(pypi.folder / "simple/torch", "1.13.0", tag=manylinux)
    wheel(pypi.folder / "simple/needed", "needed", "1.0", {"needed.py": b""})
    torch_wheel(served.folder / "own", "1.13.0", ("sm_35",), requires=["needed"], tag=TAG)
    oldflame.json("index", "wheels", "--url", served.url)
    page = re.sub("</?span.*?>", "", (served.folder / "index.html").read_text())
    commands = re.findall(r"<pre>pip (install torch==1\.13\.0.*?)</pre>", html.unescape(page))[:2]

    oldflame.use_index(f"{pypi.url}/simple")
    output_of(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    zipfile.ZipFile(official).extractall(site)
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "env/bin/python"]
    for command in commands:
        output_of(*pip, *command.split(), env=oldflame.env)
    pypi.close()
    assert oldflame.json("inspect", "env")["files"][0]["code"] == {"sm_35": 2}
    assert (site / "needed.py").exists()


def test_a_page_of_the_users_own_is_kept(oldflame, served):
    (served.folder / "index.html").write_text("mine")
    assert "is not oldflame's" in oldflame.json("index", "wheels", status=2)["error"]["message"]
    assert (served.folder / "index.html").read_text() == "mine"


@pytest.mark.linux_only
def test_names_and_metadata_stay_text(oldflame, tmp_path):
    trap = "<img src=x onerror=alert(1)>{address}"
    manifest = b'{"format": 1, "verified": {"gpu": "%s"}}' % trap.encode()
    torch_wheel(
        tmp_path / "wheels" / f'"{trap}',
        f"1.0+{trap}",
        tag=TAG,
        extra={"torch.dist-info/oldflame.json": manifest},
    )
    oldflame.json("index", "wheels")
    tags, texts = set(), []
    parser = html.parser.HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    for page in tmp_path.glob("wheels/**/index.html"):
        parser.feed(page.read_text())
    assert "img" not in tags
    assert any(f"verified it on a {trap}." in text for text in texts)


@pytest.mark.linux_only
@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize(("card", "code"), [("sm_35", "sm_35"), ("sm_61", "sm_60")])
def test_pip_and_uv_get_the_wheel_for_the_card(oldflame, served, tmp_path, installer, card, code):
    oldflame.json("index", "wheels")
    oldflame.use_index(f"{served.url}/{card}/")
    output_of(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    python = ["--python", tmp_path / "env/bin/python"]
    uv = [
        Path(sys.executable).with_name("uv"),
        "--no-cache",
        "--no-config",
        "pip",
        "install",
        *python,
    ]
    command = uv if installer == "uv" else [sys.executable, "-m", "pip", *python, "install"]
    env = {name: value for name, value in oldflame.env.items() if not name.startswith("UV_")}
    output_of(
        *command, "--index-url", f"{served.url}/{card}/", f"torch=={VERSION}", "numpy", env=env
    )
    assert oldflame.json("inspect", "env")["files"][0]["code"] == {code: 2}


@pytest.mark.linux_only
@pytest.mark.parametrize("way", ["url", "folder"])
def test_install_takes_its_wheels_and_checks_them(oldflame, served, way):
    oldflame.json("index", "wheels")
    oldflame.use_index(f"{served.url}/sm_35/")
    index = ["--index", served.url + "/" if way == "url" else "wheels"]
    route = oldflame.json("plan", *GTX_780, *index)["routes"][0]
    assert (route["kind"], route["torch"], route["evidence"]) == ("index", "1.13.1", "measured")
    for other in (
        ["--gpu", "5.0"],
        [*GTX_780, "--python", "3.8"],
        [*GTX_780, "--with", "torchaudio"],
    ):
        assert "index" not in [
            route["kind"] for route in oldflame.json("plan", *other, *index)["routes"]
        ]

    install = [
        "install",
        *GTX_780,
        *index,
        "--route",
        "index",
        "--python",
        sys._base_executable,
        "--yes",
    ]
    (path,) = served.folder.glob("kepler/torch-*.whl")
    original = path.read_bytes()
    path.write_bytes(original + b"changed")
    assert "SHA-256" in oldflame.json(*install, "--venv", "env", status=3)["error"]["message"]
    path.write_bytes(original)
    assert oldflame.json(*install, "--venv", "env", "--with", "torchvision")["installed"]
    assert len(oldflame.json("inspect", "env")["files"]) == 2


@pytest.mark.linux_only
def test_index_that_lies_about_the_code_installs_nothing(oldflame, served, tmp_path):
    shutil.rmtree(served.folder / "kepler")
    oldflame.json("index", "wheels")
    listing = served.folder / "oldflame-index.json"
    listing.write_text(listing.read_text().replace("sm_60", "sm_35"))
    answer = oldflame.json(
        "install",
        *GTX_780,
        "--index",
        "wheels",
        "--route",
        "index",
        "--python",
        sys._base_executable,
        "--venv",
        "env",
        "--yes",
        status=3,
    )
    assert "would not run on the card" in answer["error"]["message"]
    assert not (tmp_path / "env").exists()


def test_what_is_no_index_is_named(oldflame, served):
    for place in ("wheels", served.url):
        assert (
            "is not an index"
            in oldflame.json("plan", *GTX_780, "--index", place, status=2)["error"]["message"]
        )


@pytest.mark.linux_only
def test_front_page_in_a_browser(oldflame, served, tmp_path):
    oldflame.json("index", "wheels")
    browser = [
        "chromium",
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        f"--user-data-dir={tmp_path}/profile",
    ]
    page = output_of(*browser, "--dump-dom", f"{served.url}/?card=gtx1080ti")
    assert re.findall(r'<section data-cc="([\d.]+)">', page) == ["6.1"]
    assert f'<span class="here">{served.url}</span>/sm_61/' in page


def test_wheels_that_lie_elsewhere(oldflame, served, tmp_path):
    def listed(name, status=0):
        options = ["--wheel-url", f"{served.url}/{name}/"]
        wheels = oldflame.json("index", "site", *options, status=status)["wheels"]
        return [entry["url"].removeprefix(served.url) for entry in wheels]

    name = f"torch-1.13.1%2Bcu118-{TAG}.whl"
    for card in ("kepler", "pas cal"):
        shutil.copytree(served.folder / card, tmp_path / "site" / card)
    assert len(listed("kepler", status=1)) == 2  # two have one name
    shutil.rmtree(tmp_path / "site/kepler")
    assert listed("pas%20cal")[:2] == [f"/pas%20cal/{name}", f"/kepler/{name}"]
    page = (tmp_path / "site/sm_35/torch/index.html").read_text()
    assert f'href="{served.url}/kepler/{name}#sha256=' in page
    assert "metadata" not in page
    assert oldflame("index", "site", "--wheel-url", "http://me:pw@127.0.0.1").status == 2
