"""The packaged executable builds a miniature project on Debian 11 and 13, which lie on either side
of the system that it is developed on, with parts that it fetches itself. See docs/build.md.
"""

import shutil
import subprocess

import pytest
from packaging.version import Version
from support.miniature import CMAKE_LISTS, make_tree, write_files
from support.program import ROOT, Program, output_of

PYTHON = "/usr/bin/python3"
GTX_1080 = ["--gpu", "GTX 1080", "--driver", "560.35"]
PACKAGES = {"bullseye": [], "trixie": ["g++-12"]}  # a GCC that CUDA 12.6 and PyTorch would accept
HAS = {"bullseye": ("2.31", "3.4.28"), "trixie": ("2.41", "3.4.33")}  # glibc and GLIBCXX

LINKS = """
find_package(OpenMP REQUIRED COMPONENTS CXX)
target_include_directories(kernels PRIVATE $ENV{CUDA_HOME}/include $ENV{CUDNN_INCLUDE_DIR})
target_include_directories(kernels PRIVATE $ENV{INTEL_MKL_DIR}/include)
target_link_directories(kernels PRIVATE $ENV{CUDNN_LIB_DIR} $ENV{INTEL_MKL_DIR}/lib)
target_link_libraries(kernels $ENV{CUDA_HOME}/lib64/libcudart.so cudnn)
target_link_libraries(kernels mkl_intel_lp64 mkl_gnu_thread mkl_core OpenMP::OpenMP_CXX)
if("$ENV{USE_MAGMA}")
  target_link_libraries(kernels $ENV{MAGMA_HOME}/lib/libmagma.so)
endif()
"""

# PyTorch's thread pool waits like this. From GCC 12 that call needs GLIBCXX_3.4.30.
HOST = """
#include <condition_variable>
#include <cstdio>
#include <cudnn.h>
#include <mkl_cblas.h>

void wait(std::condition_variable& ready, std::unique_lock<std::mutex>& lock) { ready.wait(lock); }

extern "C" void report() {
  const double left[] = {1, 2, 3}, right[] = {4, 5, 6};
  std::printf("%g %zu\\n", cblas_ddot(3, left, 1, right, 1), cudnnGetVersion());
}
"""

# MKL's kernels look for its other parts among the global symbols, where PyTorch too puts them.
LOAD = """
import ctypes
ctypes.CDLL("/site/torch/lib/libtorch_cuda.so", ctypes.RTLD_GLOBAL).report()
"""
REPORT = "32 91002\n"


class System:
    """This machine with the /usr of another release, so that its way to the registries is kept."""

    def __init__(self, release, folder):
        self.release = release
        self.folder = folder
        root = folder / "root"
        script = 'set -e; source "$0/scripts/setup.sh"; debian_root "$@"'
        packages = ["?essential", "python3-venv", "git", *PACKAGES[release]]
        output_of("bash", "-c", script, ROOT, release, root, *packages)
        (root / "usr/local/bin").mkdir(parents=True, exist_ok=True)
        for program in (ROOT / "dist/oldflame", shutil.which("micromamba")):
            shutil.copy(program, root / "usr/local/bin")
        self.enter = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", root / "usr", "/usr"]
        # sccache's server must end with the command, or it would compile for the other system too.
        self.enter += ["--unshare-pid", "--proc", "/proc", "--die-with-parent"]
        self.oldflame = Program(folder)
        self.oldflame.command = [*self.enter, "oldflame"]
        self.oldflame.env |= {"PATH": "/usr/local/bin:/usr/bin", "HOME": str(folder)}

    def build(self, *options):
        tree = make_tree(self.folder / "tree", version="2.6.0a0")
        write_files(tree, {"CMakeLists.txt": CMAKE_LISTS + LINKS, "host.cpp": HOST})
        arguments = [*GTX_1080, "--source", tree, "--cuda", "12.6", "--python", PYTHON, *options]
        return self.oldflame("build", *arguments, "--accept-nvidia-licence", "--json")

    def load(self, site):
        """Only the system and the wheel's files are in view."""
        root = self.folder / "root"
        (root / "site").mkdir(exist_ok=True)
        sandbox = ["bwrap", "--ro-bind", root, "/", "--proc", "/proc", "--dev", "/dev"]
        sandbox += ["--ro-bind", site, "/site", "--clearenv"]
        return subprocess.run([*sandbox, PYTHON, "-c", LOAD], text=True, capture_output=True)


@pytest.fixture(scope="module")
def systems(tmp_path_factory):
    folder = tmp_path_factory.mktemp("systems")
    yield {release: System(release, folder / release) for release in PACKAGES}
    shutil.rmtree(folder)


@pytest.fixture(scope="module", params=PACKAGES)
def built(request, systems):
    """The system, the manifest of the wheel that it built, and the folder with its files."""
    system = systems[request.param]
    run = system.build()
    assert run.status == 0, run.out + run.err
    (wheel,) = run.json["wheels"]
    shutil.unpack_archive(wheel, system.folder / "site", "zip")
    (found,) = system.oldflame.json("inspect", wheel, *GTX_1080)["manifests"]
    assert found["problems"] == []
    return system, found["manifest"], system.folder / "site"


def test_gcc_and_the_parts_fit_the_system(built):
    system, manifest, site = built
    compiler, parts = {
        "bullseye": ("GCC 10.4", ["cudnn", "mkl"]),  # MAGMA needs GLIBCXX_3.4.29
        "trixie": ("GCC 13.4", ["cudnn", "mkl", "magma"]),
    }[system.release]
    assert manifest["build"]["compiler"].startswith(compiler)
    assert manifest["build"]["with"] == parts
    assert any(site.glob("torch/lib/libmagma.so*")) == ("magma" in parts)


def test_wheel_loads_where_it_was_built(built):
    system, _, site = built
    done = system.load(site)
    assert done.stdout == REPORT, done.stderr


@pytest.mark.parametrize("release", PACKAGES)
def test_wheel_loads_exactly_where_its_manifest_says(built, systems, release):
    _, manifest, site = built
    needs = manifest["min_glibc"], manifest["libstdcxx"]
    fits = all(Version(need) <= Version(has) for need, has in zip(needs, HAS[release], strict=True))
    done = systems[release].load(site)
    if fits:
        assert done.stdout == REPORT, done.stderr
    else:
        assert "version `GLIBC" in done.stderr


def test_the_systems_gcc_on_glibc_2_41_is_refused_with_a_way_on(systems):
    run = systems["trixie"].build("--compiler", "/usr/bin/g++-12")
    assert "cospi" in run.message
    assert "--compiler conda-forge" in run.message
