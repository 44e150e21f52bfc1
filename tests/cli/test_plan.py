import json
import shlex

import pytest

GTX_660M = '--gpu "GTX 660M" --driver 426.00 --os windows --python 3.8'


def plan(oldflame, options, status=0):
    return oldflame.json("plan", *shlex.split(options), status=status)


def names(answer):
    return [f"{route['kind']} {route['torch']} {route['cuda']}" for route in answer["routes"]]


@pytest.mark.parametrize(
    ("options", "first"),
    [
        ("--gpu 'GTX 780' --os linux --python 3.11", "retarget 2.3.1 11.8"),
        ("--gpu 'GTX 780' --os linux --python 3.13", "retarget 2.7.1 11.8"),
        ("--gpu 'GTX 780' --os linux --torch 2.0.1", "retarget 2.0.1 11.8"),
        ("--gpu 'GTX 780' --os linux --torch 2.0.1+cu117", "retarget 2.0.1 11.7"),
        ("--gpu 'GTX 780' --os linux --torch 1.12", "conda-forge 1.12.1 11.2"),
        ("--gpu 'GTX 780' --os linux --torch 2.8", "build 2.8.0 11.8"),
        ("--gpu 'GTX 780' --os linux --torch '>=2.9' --force", "forced-build 2.9.1 11.8"),
        ("--gpu 'GTX 780' --os linux --route build", "build 2.7.1 11.8"),
        ("--gpu 'GTX 780' --os linux --driver 418.113", "retarget 1.8.1 10.1"),
        ("--gpu 'GTX 780' --os windows7", "retarget 1.13.1 11.6"),
        ("--gpu k20 --os windows --torch 1.2", "official 1.2.0 10.0"),
        ("--gpu k80 --gpu k40 --os linux --python 3.10", "retarget 2.3.1 11.8"),
        ("--gpu 'GTX 680' --os windows", "lower 1.10.2 10.2"),
        ("--gpu 'GTX 680' --os windows --route build", "build 1.10.2 10.2"),
        ("--gpu 'GTX 680' --os linux", "lower 1.10.2 10.2"),
        ("--gpu 'GTX 780' --os windows --torch 1.13 --cuda 11", "retarget 1.13.1 11.7"),
        ("--gpu 'GTX 1080' --os linux --torch '>=2.15'", "build 2.16.0 12.6"),
        ("--gpu 'GTX 680' --os linux --torch 1.7 --cuda 10.1 --route build", "build 1.7.1 10.1"),
        ("--gpu 'GTX 780' --os linux --torch 1.7.1 --route build", "build 1.7.1 11.0"),
        (GTX_660M, "lower 1.8.1 10.1"),
        (GTX_660M + " --torch 1.9", "build 1.9.1 10.1"),
        (GTX_660M + " --torch '>=1.10' --force", "forced-build 1.10.2 10.1"),
        ("--gpu 920M --os windows --driver 25.21.14.2531", "retarget 1.8.1 10.1"),
        ("--gpu 'GTX 750 Ti' --os linux", "official 2.14.1 12.6"),
        ("--gpu 'GTX 960' --os linux --driver 470", "official 2.7.1 11.8"),
        ("--gpu 'GTX 960' --os windows --torch 2.8.0 --route official", None),
        ("--gpu v100 --os linux --torch 2.10", "official 2.10.0 12.9"),
        ("--gpu 'RTX 3090' --os linux --driver 580.95.05 --torch 2.9", "official 2.9.1 13.0"),
    ],
)
def test_best_route(oldflame, options, first):
    answer = plan(oldflame, options, status=0 if first else 1)
    assert next(iter(names(answer)), None) == first


def test_lists_the_best_and_the_newest_of_each_kind(oldflame):
    assert names(plan(oldflame, "--gpu k40 --os linux --python 3.11")) == [
        "retarget 2.3.1 11.8",
        "conda-forge 2.0.0 11.2",
        "community 1.13.1 11.7",
        "retarget 2.7.1 11.8",
        "conda-forge 2.5.1 11.8",
        "build 2.7.1 11.8",
        "build 2.8.0 11.8",
    ]


def test_community_build_is_listed_with_its_link_but_never_first(oldflame):
    routes = plan(oldflame, "--gpu 3.0 --os linux --python 3.9")["routes"]
    assert [route["kind"] for route in routes[:2]] == ["lower", "community"]
    assert routes[1]["link"].startswith("https://")
    assert routes[1]["command"] is None


@pytest.mark.parametrize(
    ("options", "blockers", "hint"),
    [
        (
            GTX_660M + " --torch '>=1.10'",
            [
                "PyTorch 1.10 needs CUDA 10.2",
                "CUDA 10.2 needs driver 441.22",
                "notebook Kepler cards have no Windows driver after 426.00",
            ],
            "use Linux, where this card has driver 470 and reaches PyTorch 1.10.2",
        ),
        (
            "--gpu 'GTX 680' --os linux --torch '>=2' --force",
            [
                "PyTorch 2.0 needs CUDA 11.0",
                "CUDA 10.2 is the last that can target compute capability 3.0",
            ],
            "build 1.10.2 on CUDA 10.2",
        ),
        (
            "--gpu 'GTX 780' --os linux --driver 535.183",
            [
                "driver 535.183 is too new for the GeForce GTX 780",
                "Kepler cards have no Linux driver after 470.256.02",
            ],
            "go back to driver 470.256.02",
        ),
        (
            "--gpu 'GTX 1080' --os linux --driver 470.57.02 --torch 2.9",
            [
                "PyTorch 2.9 needs CUDA 12.0",
                "CUDA 12.0 needs driver 525.60.13",
                "this machine has driver 470.57.02",
            ],
            "update the driver to 525.60.13 or newer",
        ),
        (
            "--gpu 'GTX 780' --os linux --python 3.14",
            [
                "the newest PyTorch for this machine is 2.8.0, which needs Python 3.9 to 3.13 rather than 3.14"
            ],
            "use Python 3.8 to 3.12",
        ),
        (
            "--gpu 'GTX 780' --os windows7 --python 3.10",
            ["Windows 7 runs no Python after 3.8"],
            "use a newer Windows",
        ),
        (
            "--gpu 'GTX 780' --os linux --cuda 12.1",
            ["CUDA 12.1 cannot target compute capability 3.5", "CUDA 11.8 can"],
            "install 2.3.1 on CUDA 11.8",
        ),
        (
            "--gpu 'GTX 680' --gpu 'RTX 3090' --os linux",
            [
                "compute capability 8.6 needs CUDA 11.1 or newer",
                "CUDA 10.2 is the last that can target compute capability 3.0",
                "so no one PyTorch can serve both cards",
            ],
            "leave the GeForce GTX 680 unused",
        ),
        (
            "--gpu 'GTX 580' --os linux",
            [
                "the GeForce GTX 580 is a Fermi card, of compute capability 2.0",
                "no PyTorch release can use a card below 3.0, whatever the driver",
            ],
            "on the CPU",
        ),
    ],
)
def test_no_route_gives_the_chain_of_reasons_and_a_way_out(oldflame, options, blockers, hint):
    answer = plan(oldflame, options, status=1)
    assert (answer["routes"], answer["blockers"]) == ([], blockers)
    assert any(hint in text for text in answer["hints"]), answer["hints"]


def test_release_after_the_catalog_is_unknown(oldflame):
    assert "unknown" in plan(oldflame, "--gpu 6.1 --torch 9.0", status=1)["blockers"][1]


def test_best_possible_machine_gets_no_hint(oldflame):
    assert plan(oldflame, "--gpu 'GTX 1080' --os linux --python 3.12")["hints"] == []


@pytest.mark.parametrize(
    ("options", "caveat"),
    [
        ("--gpu k80 --os linux --torch 2.7.1", "torch.backends.cudnn.enabled = False"),
        ("--gpu 7.5 --os windows", "Whether its cuDNN has code for 7.5 is unknown"),
        ("--gpu 10de:128b --os linux", "Memory is tight"),
        ("--gpu k40 --os linux", "has not been run on a real 3.5 card"),
        ("--gpu 3.0 --os linux --torch 1.13", "unconfirmed"),
    ],
)
def test_caveats(oldflame, options, caveat):
    assert caveat in " ".join(plan(oldflame, options)["routes"][0]["caveats"])


@pytest.mark.parametrize(
    ("options", "chips"),
    [
        ("--gpu 'GT 710' --os linux", ["2.1", "3.5"]),
        ("--gpu 'GT 730' --os linux --driver 470", ["3.0", "3.5"]),
        ("--gpu 'GT 630' --os linux --driver 390.116", ["2.1", "3.0", "3.5"]),
        ("--gpu 'titan x' --os linux", ["5.2", "6.1"]),
    ],
)
def test_ambiguous_name_lists_its_chips(oldflame, options, chips):
    answer = plan(oldflame, options, status=2)
    (gpu,) = answer["machine"]["gpus"]
    assert gpu["cc"] is None
    assert [candidate["cc"] for candidate in gpu["candidates"]] == chips
    assert all(candidate["pci_id"] in answer["error"]["message"] for candidate in gpu["candidates"])


def test_steps_say_what_the_hook_does(oldflame):
    steps = plan(oldflame, "--gpu 'GTX 780' --os linux --torch 2.7.1")["routes"][0]["steps"]
    (hook,) = [step for step in steps if "start-up hook" in step]
    assert "cuDNN is switched off" in hook
    assert "torch.compile leaves models as they are" in hook


def test_assumptions_are_stated(oldflame):
    machine = plan(oldflame, "--gpu 'GT 1030' --os linux")["machine"]
    assert (machine["gpus"][0]["cc"], machine["driver"]) == ("6.1", "580.178.04")
    assert "assumes the retail GeForce GT 1030" in machine["notes"][0]
    assert "No driver was given, so this assumes 580.178.04" in machine["notes"][1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saved_answer_describes_the_same_machine(oldflame, tmp_path, encoding):
    direct = plan(oldflame, GTX_660M)
    (tmp_path / "saved.json").write_text(json.dumps(direct), encoding=encoding)
    again = plan(oldflame, "--machine saved.json")
    assert (again["machine"], names(again)) == (direct["machine"], names(direct))


def test_saved_notebook_stays_one_whatever_its_name(oldflame, tmp_path):
    machine = {"os": "windows", "gpus": [{"name": "mine", "cc": "3.0", "notebook": True}]}
    (tmp_path / "saved.json").write_text(json.dumps({"machine": machine}))
    assert plan(oldflame, "--machine saved.json")["machine"]["driver"] == "426.00"


@pytest.mark.parametrize(
    ("facts", "torch", "first"),
    [
        ({"os_version": "2.17"}, ">=2", "official 2.6.0 12.4"),
        ({"cpu_features": []}, "1.6.0", "build 1.6.0 10.2"),
    ],
)
def test_route_fits_glibc_and_processor(oldflame, tmp_path, facts, torch, first):
    machine = {"os": "linux", "driver": "550.54.14", "gpus": [{"cc": "6.1"}], **facts}
    (tmp_path / "saved.json").write_text(json.dumps({"schema": 1, "machine": machine}))
    kind = first.split()[0]
    answer = plan(oldflame, f"--machine saved.json --torch '{torch}'")
    assert next(name for name in names(answer) if name.split()[0] in (kind, "official")) == first


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "parse error"),
        ('{"schema": 2}', "written by a newer oldflame"),
        (
            '{"machine": {"os": "linux", "gpus": [{"cc": "fast"}]}}',
            "'fast' is not a valid value for cc",
        ),
        ('{"a":' + "[" * 100000, "nested"),
    ],
    ids=["cut", "newer", "value", "deep"],
)
def test_bad_machine_file(oldflame, tmp_path, text, message):
    (tmp_path / "saved.json").write_text(text)
    assert message in plan(oldflame, "--machine saved.json", status=2)["error"]["message"]


def test_text_leads_with_the_answer(oldflame):
    run = oldflame("plan", *shlex.split(GTX_660M), "--torch", ">=1.10")
    assert run.out.splitlines()[:6] == [
        "GeForce GTX 660M (Kepler notebook, compute capability 3.0), Windows, driver 426.00, Python 3.8",
        "",
        "No supported route to PyTorch >=1.10:",
        "  PyTorch 1.10 needs CUDA 10.2,",
        "  CUDA 10.2 needs driver 441.22,",
        "  and notebook Kepler cards have no Windows driver after 426.00.",
    ]


def test_quick_alternative_to_a_forced_build(oldflame):
    answer = plan(oldflame, GTX_660M + " --torch '>=1.10' --force")
    assert answer["reasons"][0] == {
        "id": "other-request",
        "text": "install 1.8.1 on CUDA 10.1, lowered, in minutes",
        "command": 'oldflame install --gpu "GTX 660M" --driver 426.00 --os windows --python 3.8 --torch 1.8.1 --route lower --venv torch-env',
    }


def test_reasons_have_ids(oldflame):
    lowered = plan(oldflame, GTX_660M)["routes"][0]
    assert {"lowered", "magma-on-cpu"} <= {reason["id"] for reason in lowered["reasons"]}
    assert lowered["evidence"] == "inferred"
    refused = oldflame.json("plan", *shlex.split(GTX_660M), "--torch", ">=1.10", status=1)
    assert refused["reasons"][0]["id"] == "driver"


def test_names_the_last_official_wheel(oldflame):
    for request in ("", "--torch 2.16"):
        route = plan(oldflame, f"--gpu 'GTX 1080' --os linux {request}")["routes"][0]
        assert "2.14.1 is the last official wheel for Pascal cards." in route["caveats"]


def test_relabelled_route_is_not_told_of_an_ancient_last_wheel(oldflame):
    route = plan(oldflame, "--gpu 'GTX 780' --os linux")["routes"][0]
    assert [reason["id"] for reason in route["reasons"]] == ["relabelled"]


def test_jetson_is_offered_no_x86_wheel(oldflame):
    answer = oldflame.json("plan", "--gpu", "5.3", "--os", "linux", status=1)
    assert ([reason["id"] for reason in answer["reasons"]], answer["routes"]) == (["jetson"], [])


def test_steps_name_the_tag_that_is_built(oldflame):
    route = plan(oldflame, "--gpu 3.0 --os linux --torch 1.4.0 --route build")["routes"][0]
    assert "Compile tag v1.4.1 with TORCH_CUDA_ARCH_LIST=3.0" in route["steps"]


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        (
            "pip --gpu 'GTX 1080' --os windows --with torchvision",
            [
                'python -m pip install "torch==2.14.1+cu126" "torchvision==0.29.1" --index-url https://download.pytorch.org/whl/cu126',
                "python -m pip install numpy",
            ],
        ),
        (
            "uv --gpu k80 --os linux --torch 2.0.1+cu117",
            ["uv pip install torch==2.0.1 'numpy<2'"],
        ),
        (
            "docker --gpu 'GTX 780' --os linux --torch 2.0.1",
            [
                "FROM python:3.10-slim",
                "COPY oldflame /usr/local/bin/",
                "RUN oldflame install --python python --system --yes --gpu 3.5 --driver 470.256.02 --torch 2.0.1 --route retarget",
            ],
        ),
    ],
)
def test_lines_to_paste(oldflame, arguments, lines):
    assert oldflame("plan", "--print", *shlex.split(arguments)).out.splitlines() == lines


def test_conda_lines_need_no_oldflame_where_conda_forge_serves(oldflame):
    lines = plan(oldflame, "--print conda --gpu 'GTX 780' --os linux")["lines"]
    assert ("pytorch=" in lines[0], "oldflame" in "".join(lines)) == (True, False)
