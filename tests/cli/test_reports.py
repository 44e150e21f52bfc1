"""What people paste into a file for --machine."""

import pytest


def table(header, *rows):
    rule = "+" + "-" * 77 + "+\n"
    return f"{rule}| {header} |\n{rule}" + "".join(
        f"| {row} |\n| 30% 35C P8 N/A / N/A | 12MiB / 2002MiB | N/A Default |\n" for row in rows
    )


SMI_470 = "NVIDIA-SMI 470.57.02    Driver Version: 470.57.02    CUDA Version: 11.4"
CUT_OFF = table(SMI_470, "  0  NVIDIA GeForce ...  Off  | 00000000:01:00.0 N/A |")
DXDIAG = r"""
         Operating System: Windows 7 Ultimate 64-bit (6.1, Build 7601) Service Pack 1
          Card name: Intel(R) HD Graphics 4000
         Device Key: Enum\PCI\VEN_8086&DEV_0166&SUBSYS_397717AA&REV_09
   Dedicated Memory: 32 MB
     Driver Version: 10.18.10.4358
          Card name: NVIDIA GeForce GT 730M
         Device Key: Enum\PCI\VEN_10DE&DEV_0FE1&SUBSYS_380017AA&REV_A1
   Dedicated Memory: 2007 MB
     Driver Version: 25.21.14.2531
            Description: Speakers (NVIDIA High Definition Audio)
         Driver Version: 1.3.38.16
     Name: NVIDIA GeForce GT 730M
Device ID: PCI\VEN_10DE&DEV_0FE1&SUBSYS_380017AA&REV_A1\4&1
     Name: Intel(R) Management Engine Interface
"""
REPORTS = {
    "smi 331": (
        table(
            "NVIDIA-SMI 331.62     Driver Version: 331.62",
            "  0  GeForce GTX 680     Off  | 0000:01:00.0     N/A |",
            "  1  Tesla K20c          Off  | 0000:02:00.0     Off |",
        ),
        (["3.0", "3.5"], "331.62"),
    ),
    "smi twice": (
        2 * table(SMI_470, "  0  Tesla K80           On   | 00000000:00:04.0 Off |"),
        (["3.7"], "470.57.02"),
    ),
    "smi in WSL": (
        table(
            "NVIDIA-SMI 535.104.07    Driver Version: 537.34    CUDA Version: 12.2",
            "  0  NVIDIA GeForce GTX 1060 6GB    On  | 00000000:01:00.0  On |",
        ),
        (["6.1"], "537.34"),
    ),
    "smi and -L": (
        CUT_OFF + "GPU 0: NVIDIA GeForce GTX 970 (UUID: GPU-1)\n",
        (["5.2"], "470.57.02"),
    ),
    "smi and lspci": (
        CUT_OFF
        + "01:00.0 VGA compatible controller: NVIDIA Corporation GK208B [GeForce GT 730] (rev a1)\n",
        (["3.5"], "470.57.02"),
    ),
    "smi -q": (
        "Driver Version : 426.00\nGPU 00000000:01:00.0\n    Product Name : GeForce GT 730M\n    PCI\n        Device Id : 0x0FE110DE\n        Sub System Id : 0x380017AA\n",
        (["3.0"], "426.00"),
    ),
    "csv": (
        "name, driver_version, memory.total [MiB]\nTesla V100-SXM2-16GB, 535.54.03, 16384 MiB\nTesla P4, 535.54.03, 7680 MiB\n",
        (["7.0", "6.1"], "535.54.03"),
    ),
    "csv without a header": ("NVIDIA Graphics Device, 8.9, 550.54\n", (["8.9"], "550.54")),
    "collect_env": (
        "OS: Ubuntu 20.04\nGPU models and configuration: \nGPU 0: Quadro M4000\nGPU 1: TITAN Xp\n\nNvidia driver version: 525.60.13\n",
        (["5.2", "6.1"], "525.60.13"),
    ),
    "deviceQuery": (
        'Device 0: "GeForce GT 730"\n  CUDA Driver Version / Runtime Version  11.4 / 10.2\n  CUDA Capability Major/Minor version number:    3.5\n',
        (["3.5"], None),
    ),
    "lspci -n": (
        "00:02.0 0300: 8086:1912\n01:00.0 0302: 10de:134d (rev a2)\n01:00.1 0403: 10de:0fbc\n",
        (["5.0"], None),
    ),
    "padded collect_env": (
        "OS                           : Fedora 40\nGPU models and configuration : GPU 0: Tesla P40\nNvidia driver version        : 550.90.07\n",
        (["6.1"], "550.90.07"),
    ),
    "dxdiag": (DXDIAG, (["3.0"], "425.31")),
    "wmic": (
        "AdapterCompatibility  DriverVersion  Name\nIntel Corporation     10.18.15.4256  Intel(R) HD Graphics 4600\nNVIDIA                27.21.14.5671  NVIDIA GeForce GTX 860M\n",
        (["5.0"], "456.71"),
    ),
    "wmic list": (
        "DriverVersion=20.19.15.4531\nName=Intel(R) HD Graphics 530\n\nDriverVersion=31.0.15.3623\nName=NVIDIA Quadro M1000M\n",
        (["5.0"], "536.23"),
    ),
    "wmic names": ("Name\nAMD Radeon RX 580\nNVIDIA GeForce GTX 970\n", (["5.2"], None)),
    "PowerShell table": (
        "Name                        DriverVersion Status\n----                        ------------- ------\nNVIDIA GeForce GTX 1060 6GB 32.0.15.6094  OK\n",
        (["6.1"], "560.94"),
    ),
    "PowerShell list without a driver": (
        "Name          : Microsoft Basic Display Adapter\nDriverVersion : 10.0.19041.3636\nPNPDeviceID   : PCI\\VEN_10DE&DEV_1287&SUBSYS_00000000&REV_A1\\4&1\n",
        (["3.5"], None),
    ),
    "PowerShell devices": (
        "Status Class   FriendlyName                 InstanceId\nOK     MEDIA   NVIDIA High Definition Audio PCI\\VEN_10DE&DEV_0E0F\nOK     Display NVIDIA GeForce GT 730        PCI\\VEN_10DE&DEV_0F02&SUBSYS_1\n",
        (["2.1"], None),
    ),
    "lspci and dpkg": (
        "01:00.0 0300: 10de:1004\nii  nvidia-driver-470  470.256.02-0ubuntu0.22.04.1 amd64 NVIDIA driver metapackage\n",
        (["3.5"], "470.256.02"),
    ),
    "lspci with old ids": (
        "01:00.0 3D controller: NVIDIA Corporation Device 1c8d (rev a1)\n",
        (["6.1"], None),
    ),
}


def read(oldflame, text, *options, encoding="utf-8"):
    (oldflame.folder / "pasted.txt").write_bytes(text.encode(encoding))
    return oldflame("doctor", "--machine", "pasted.txt", *options, "--json")


def facts(run):
    machine = run.json["machine"]
    return [gpu["cc"] for gpu in machine["gpus"]], machine["driver"]


@pytest.mark.parametrize("name", REPORTS)
def test_each_layout_however_it_was_saved(oldflame, name):
    text, wanted = REPORTS[name]
    assert facts(read(oldflame, text)) == wanted
    quoted = "".join(f"> >   \x1b[0m{line}\r\n" for line in text.splitlines())
    assert facts(read(oldflame, quoted, encoding="utf-16")) == wanted
    assert facts(read(oldflame, f"Mine says:\n```text\n{text}```\nThanks!")) == wanted
    assert facts(read(oldflame, text.replace("\n", "\r").replace(" ", "\xa0"))) == wanted


@pytest.mark.parametrize(("name", "choices"), [("NVIDIA GeForce ...", 0), ("GeForce GTX 7...", 4)])
def test_cut_off_name_is_never_guessed(oldflame, name, choices):
    run = read(oldflame, CUT_OFF.replace("NVIDIA GeForce ...", name))
    assert (run.status, facts(run)[0]) == (2, [None])
    assert "nvidia-smi -L" in run.message
    assert run.message.count("--gpu 10de:") == choices


def test_options_outweigh_the_report(oldflame):
    run = read(
        oldflame, "GPU 0: GeForce GT 710 (UUID: GPU-1)\n", "--driver", "475.14", "--os", "windows"
    )
    assert (facts(run), run.json["machine"]["os"]) == ((["3.5"], "475.14"), "windows")


@pytest.mark.parametrize(
    ("torch", "cuda", "cause"),
    [
        ("2.0.1+cu118", "11.8", "pytorch-lacks-code"),
        ("1.3.0", "10.1", "pytorch-has-code"),
        ("2.3.1+cpu", "None", "cpu-only-wheel"),
        ("3.0.0+cu140", "14.0", "pytorch-unknown"),
    ],
)
def test_collect_env_names_the_pytorch_to_judge(oldflame, torch, cuda, cause):
    text = f"PyTorch version: {torch}\nCUDA used to build PyTorch: {cuda}\nOS: Debian\nGPU models and configuration: GeForce GTX 780\nNvidia driver version: 470.256.02\n"
    assert read(oldflame, text).json["findings"][0]["cause"] == cause


def test_bug_report_names_nobody_and_can_be_read_back(oldflame):
    oldflame.plug_in("GeForce GT 730M|3.5|1290|1024", driver="425.31", cuda="10010")
    report = oldflame("doctor", "--report").out
    assert not set(report) & set("/\\")
    assert facts(read(oldflame, report)) == (["3.5"], "425.31")


def test_other_text_is_refused(oldflame):
    assert "names no NVIDIA card" in read(oldflame, "bash: nvidia-smi: command not found\n").message


def test_dxdiag_gives_the_system_and_the_memory(oldflame):
    machine = read(oldflame, DXDIAG).json["machine"]
    assert (machine["os"], machine["os_version"]) == ("windows", "6.1")
    assert machine["gpus"][0]["memory_mib"] == 2007


@pytest.mark.parametrize(
    "wrapping",
    [
        "```json\n%s```\n",
        "Here it is:\n```JSON\n%s```\nThanks, {name}\n",
        "Here it is:\n\n~~~\n%s~~~\nAny idea?",
        "```%s```",
        "<pre>%s</pre>",
        "$ oldflame doctor --json\n%s$ ",
    ],
)
def test_machine_file_among_other_text(oldflame, wrapping):
    saved = oldflame("doctor", "--gpu", "GTX 780", "--driver", "470.82", "--json").out
    assert facts(read(oldflame, wrapping % saved)) == (["3.5"], "470.82")


def test_character_across_two_blocks_of_utf16(oldflame):
    text = "\n" * (2**17 - 2) + "\U0001f525\nGPU 0: Tesla K80\n"
    assert facts(read(oldflame, text, encoding="utf-16"))[0] == ["3.7"]


def test_too_much_text_is_refused_and_not_cut(oldflame):
    assert "over 4 MB of text" in read(oldflame, "GPU 0: Tesla K80\n" + "filler " * 600_000).message


@pytest.mark.parametrize(
    ("text", "board"),
    [
        ('Device 0: "NVIDIA Tegra X1"\n', "Jetson Nano or TX1"),
        ("Model: NVIDIA Jetson Orin Nano Developer Kit - Jetpack 5.1.2\n", "Jetson Orin"),
        ("|   0  Orin (nvgpu)                  N/A  | N/A              N/A |\n", "Jetson Orin"),
        ("Python platform: Linux-4.9.253-tegra-aarch64-with-Ubuntu-18.04-bionic\n", "Jetson"),
    ],
)
def test_jetson_reports(oldflame, text, board):
    run = read(oldflame, text)
    assert (run.status, run.json["machine"]["jetson"]) == (1, board)
    assert "x86" in run.out
