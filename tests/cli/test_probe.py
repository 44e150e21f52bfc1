import json

import pytest
from support.card import plug_in_card

GTX_780 = "NVIDIA GeForce GTX 780|3.5|1004|3072"


def machine(oldflame):
    return oldflame("plan", "--json").json["machine"]


def cards(found):
    return [(gpu["name"], gpu["cc"], gpu["pci_id"]) for gpu in found["gpus"]]


def test_no_gpu_shows_how_to_describe_one(oldflame):
    message = oldflame.json("plan", status=2)["error"]["message"]
    assert message.startswith("no NVIDIA GPU was found on this machine")
    assert '--gpu "GTX 780"' in message


def test_both_libraries_describe_each_card_once(oldflame):
    oldflame.plug_in("Tesla K80|3.7|102d|11441;GeForce GT 730|3.5|1287|1024")
    found = machine(oldflame)
    assert cards(found) == [
        ("GeForce GT 730", "3.5", "10de:1287"),
        ("Tesla K80", "3.7", "10de:102d"),
    ]
    assert (found["driver"], found["driver_cuda"], found["notes"]) == ("470.256.02", "11.4", [])
    assert "has 1024 MiB" in " ".join(oldflame.json("plan")["routes"][0]["caveats"])


def test_driver_settles_an_ambiguous_name_without_an_id(oldflame):
    oldflame.plug_in("GeForce GT 730M|3.0|0|2048")
    (gpu,) = machine(oldflame)["gpus"]
    assert (gpu["cc"], gpu["notebook"]) == ("3.0", True)


def test_card_newer_than_the_catalog_is_taken_at_its_word(oldflame):
    oldflame.plug_in("NVIDIA Future|12.0|fffe|8192", driver="610.43.02", cuda="13030")
    assert oldflame.json("plan")["routes"][0]["kind"] == "official"


def test_cuda_alone_gives_the_driver_branch(oldflame):
    oldflame.plug_in(GTX_780, cuda="10010", libraries=["cuda"])
    found = machine(oldflame)
    assert (found["driver"], found["driver_assumed"]) == ("418", True)


@pytest.mark.parametrize(
    ("fault", "note"),
    [
        ("crash", "The CUDA driver crashed"),
        ("hang", "The CUDA driver did not answer in time."),
        ("999", "The CUDA driver is installed but does not start: error 999."),
    ],
)
def test_broken_cuda_driver_leaves_nvml(oldflame, fault, note):
    oldflame.plug_in(GTX_780)
    oldflame.env |= {"FAKE_CUDA_FAULT": fault, "OLDFLAME_DRIVER_TIMEOUT": "5"}
    found = machine(oldflame)
    assert cards(found) == [("NVIDIA GeForce GTX 780", "3.5", "10de:1004")]
    assert found["notes"][0].startswith(note)
    assert found["cuda_fault"] == {
        "text": found["notes"][0],
        "code": 999 if fault == "999" else None,
    }


def test_driver_without_its_cuda_library(oldflame):
    oldflame.plug_in(GTX_780, libraries=["nvml"])
    assert "is missing or does not load" in machine(oldflame)["cuda_fault"]["text"]


def test_broken_nvml_is_no_fault_of_cuda(oldflame):
    oldflame.plug_in(GTX_780)
    oldflame.env["FAKE_NVML_FAULT"] = "18"
    assert machine(oldflame)["cuda_fault"] is None


@pytest.mark.parametrize(
    ("value", "hidden"),
    [
        (None, [False, False]),
        ("1,0", [False, False]),
        ("1", [True, False]),
        ("-1", [True, True]),
        pytest.param("", [True, True], marks=pytest.mark.linux_only),
    ],
)
def test_cards_that_cuda_visible_devices_hides(oldflame, value, hidden):
    oldflame.plug_in("Tesla K80|3.7|102d|11441;GeForce GT 730|3.5|1287|1024")
    if value is not None:
        oldflame.env["CUDA_VISIBLE_DEVICES"] = value
    found = machine(oldflame)
    assert [gpu["hidden"] for gpu in found["gpus"]] == hidden
    assert (found["visible_devices"], found["cuda_fault"]) == (value, None)


@pytest.mark.linux_only
@pytest.mark.parametrize(
    ("card", "driver", "expected", "versions"),
    [
        ("gtx660m", 418, ("NVIDIA GeForce GTX 660M", "3.0", "10de:0fd4"), ("418.226.00", "10.1")),
        ("k80", 470, ("Tesla K80", "3.7", "10de:102d"), ("470.256.02", "11.4")),
        ("p100", 535, ("Tesla P100-PCIE-16GB", "6.0", "10de:15f8"), ("535.261.03", "12.2")),
    ],
)
def test_real_drivers_describe_the_card_once(oldflame, card, driver, expected, versions):
    plug_in_card(oldflame, card, driver)
    found = machine(oldflame)
    assert cards(found) == [expected]
    assert (found["driver"], found["driver_cuda"], found["notes"]) == (*versions, [])


@pytest.mark.linux_only
def test_driver_is_found_on_the_library_path(oldflame):
    plug_in_card(oldflame, "gtx780")
    del oldflame.env["OLDFLAME_DRIVER_DIR"]
    assert cards(machine(oldflame))[0] == ("NVIDIA GeForce GTX 780", "3.5", "10de:1004")
    oldflame.env["OLDFLAME_DRIVER_DIR"] = "elsewhere"
    assert machine(oldflame)["gpus"] == []


@pytest.mark.parametrize(
    ("saved", "features", "unknown"),
    [
        ({"cpu_features": []}, [], ["sse4.2"]),
        ({"cpu_features": ["avx"]}, ["sse4.2", "avx"], []),
        ({"cpu_features": [], "unknown_cpu_features": []}, [], []),
    ],
)
def test_older_machine_file_does_not_deny_sse42(oldflame, tmp_path, saved, features, unknown):
    text = json.dumps({"schema": 1, "machine": {"os": "linux", "gpus": [{"cc": "6.1"}], **saved}})
    for _ in range(2):  # what is written is read back alike
        (tmp_path / "machine.json").write_text(text)
        text = oldflame("plan", "--machine", "machine.json", "--json").out
        found = json.loads(text)["machine"]
        assert (found["cpu_features"], found["unknown_cpu_features"]) == (features, unknown)


@pytest.mark.linux_only
def test_nvidia_smi_when_both_libraries_crash(oldflame, tmp_path):
    oldflame.plug_in(GTX_780)
    smi = tmp_path / "driver/nvidia-smi"
    smi.write_text(
        "#!/bin/sh\necho '418.39, 0x129010DE, 00000000:01:00.0, 2048, GeForce GT 730M'\n"
    )
    smi.chmod(0o755)
    oldflame.env |= {"FAKE_CUDA_FAULT": "crash", "FAKE_NVML_FAULT": "crash"}
    found = machine(oldflame)
    assert (cards(found), found["driver"]) == ([("GeForce GT 730M", "3.5", "10de:1290")], "418.39")


def test_options_override_what_was_found(oldflame):
    oldflame.plug_in(GTX_780)
    assert "too new" in oldflame.json("plan", "--driver", "535.1", status=1)["blockers"][0]


@pytest.mark.linux_only
def test_real_470_libraries_with_no_card_behind_them(oldflame):
    plug_in_card(oldflame, "none")
    found = oldflame.json("plan", status=2)["machine"]
    assert (found["gpus"], found["driver"]) == ([], None)
    assert found["notes"] == [
        "The CUDA driver is installed but does not start: error 100, CUDA_ERROR_NO_DEVICE.",
        "NVML is installed but does not start: error 9, Driver Not Loaded.",
        "nvidia-smi exited with status 9.",
    ]
