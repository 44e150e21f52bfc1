import os
import re
import termios

import pytest


def too_long(text):
    """Lines that an 80-column console would break, but for commands to paste and links."""
    return [
        line
        for line in text.splitlines()
        if len(line) > 79 and not re.match(r" +oldflame |.*https://", line)
    ]


def test_each_command_has_help_with_an_example_that_fits_80_columns(oldflame):
    oldflame.env["COLUMNS"] = "80"
    listing = oldflame("--help").out
    commands = re.findall(r"^  (\w+)  ", listing, re.M)
    assert {"doctor", "install", "completions"} < set(commands)
    for command in commands:
        text = oldflame(command, "--help").out
        assert f"Example:\n  oldflame {command}" in text
        assert too_long(listing + text) == []


@pytest.mark.parametrize(
    "arguments",
    [
        ["plan", "--gpu", "GTX 660M", "--os", "windows", "--torch", ">=1.10"],
        ["plan", "--gpu", "GT 730M"],
        ["plan", "--gpu", "GTX 780", "--os", "windows"],
        ["doctor", "--gpu", "GT 710", "--driver", "475.14", "--os", "windows"],
        ["unheard-of"],
    ],
)
def test_answers_fit_80_columns_and_lose_no_word(oldflame, arguments):
    wide = oldflame(*arguments)
    oldflame.env["COLUMNS"] = "80"
    narrow = oldflame(*arguments)
    assert too_long(narrow.out + narrow.err) == []
    assert (narrow.out + narrow.err).split() == (wide.out + wide.err).split()


@pytest.mark.linux_only
def test_the_width_is_that_of_the_terminal(oldflame):
    oldflame.env.pop("COLUMNS", None)
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 60))
    assert oldflame.start("help", stdout=terminal).wait() == 0
    longest = max(map(len, os.read(screen, 4096).decode().splitlines()))
    os.close(screen)
    os.close(terminal)
    assert 50 < longest < 60


def test_a_script_is_never_wrapped(oldflame):
    script = oldflame("completions", "fish").out
    oldflame.env["COLUMNS"] = "40"
    assert oldflame("completions", "fish").out == script


def test_help_is_a_command_too(oldflame):
    assert oldflame("help").out == oldflame("--help").out == oldflame("/?").out
    assert oldflame("help", "plan").out == oldflame("plan", "--help").out
    assert oldflame("help", "help").out == oldflame("-h").out
    assert oldflame.json("help", "plan")["text"] == oldflame("plan", "-h").out


def test_help_starts_with_the_everyday_commands(oldflame):
    everyday, others = oldflame("help").out.split("Other commands:")
    assert "\n  install " in everyday
    assert "\n  bundle " in others


def test_help_sets_apart_the_options_that_describe_a_machine(oldflame):
    own, describing = oldflame("help", "plan").out.split("on this machine:\n")
    assert "\n  --torch " in own
    assert describing.startswith("  --gpu ")


@pytest.mark.parametrize("arguments", [["--gpu", "env"], ["--json", "--gpu", "plan"]])
def test_a_value_is_not_taken_for_a_command(oldflame, arguments):
    assert f"'{arguments[-1]}'" in oldflame.json(*arguments, status=2)["error"]["message"]


def test_a_file_may_have_the_name_of_a_command(oldflame):
    assert "cannot open build" in oldflame("explain", "build").err


def test_an_option_at_the_end_needs_its_value(oldflame):
    assert "--gpu needs a value after it" in oldflame("plan", "--gpu").err


def test_version(oldflame):
    assert re.fullmatch(r"oldflame \d+\.\d+\.\d+\n", oldflame("--version").out)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["instal"], "'instal' is not a command. Did you mean install?"),
        (["help", "instal"], "Did you mean install?"),
        (["plan", "--gup", "3.5"], "plan has no option --gup. Did you mean --gpu?"),
        (["plan", "--gpu", "GT", "710"], "A name with spaces in it needs quotes"),
        (["--gpu", "3.5", "plan"], "put plan first"),
        (["inspect"], "PATH is required"),
        (["plan", "--gpu", "3.5", "--torch", "1.9", "--torch", "2"], "--torch"),
        (["install", "--gpu", "3.5", "--venv", ""], "--venv needs a value"),
        (["install", "--gpu", "3.5", "--yes=false"], "--yes takes no value"),
        (["plan", "--gpu", "GTX 7800"], "Did you mean GeForce GTX 780"),
        (["plan", "--gpu", "10de:ffff"], "not the id of a CUDA GPU"),
        (["plan", "--gpu", "4.0"], "no GPU of compute capability 4.0"),
        (["plan", "--gpu", "3.5", "--driver", "11.4"], "its CUDA Version is something else"),
        (
            ["plan", "--gpu", "3.5", "--os", "mac"],
            "a name like win10 or ubuntu22.04, not 'mac'",
        ),
        (["plan", "--gpu", "3.5", "--python", "3"], "--python takes a version like 3.11"),
        (["plan", "--gpu", "3.5", "--python", "no/such"], "there is no Python at"),
        (["plan", "--gpu", "3.5", "--torch", "latest"], "'latest' is not a version"),
        (["plan", "--gpu", "3.5", "--cuda", "11.9"], "'11.9' is not a CUDA toolkit"),
        (
            ["plan", "--gpu", "3.5", "--torch", "2.0.1+cu118", "--cuda", "11.7"],
            "but --cuda names 11.7",
        ),
        (["plan", "--gpu", "3.5", "--route", "magic"], "--route takes official"),
        (
            ["plan", "--gpu", "3.5", "--with", "torchtext"],
            "--with takes torchvision and torchaudio",
        ),
        (["plan", "--machine", "absent.json"], "cannot open absent.json"),
    ],
)
def test_wrong_input_is_named(oldflame, arguments, message):
    assert message in oldflame.json(*arguments, status=2)["error"]["message"]
    run = oldflame(*arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_password_in_a_url_is_printed_only_in_a_script(oldflame, form):
    url = "http://me:SECRET@127.0.0.1:1"
    run = oldflame("plan", "--os", url, *form)
    assert "http://me:****@127.0.0.1:1" in run.out + run.err
    assert "SECRET" not in run.out + run.err
    build = ["--gpu", "GTX 780", "--os", "windows", "--torch", "2.0.1", "--set", f"PROXY={url}"]
    assert "SECRET" not in oldflame("build", "--dry-run", *build, *form).out
    assert "SECRET" not in oldflame("env", "--shell", "cmd", *build, *form).out


def test_control_characters_do_not_reach_the_terminal(oldflame):
    assert "\x1b" not in oldflame("plan", "--gpu", "\x1b[2J").err
