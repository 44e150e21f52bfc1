"""The start-up hook, as the commands choose and show it. tests/real has the adaptations themselves."""


def test_pasted_lines_switch_off_a_cudnn_without_code(oldflame):
    asked = ["plan", "--print", "pip", "--gpu", "k80", "--os", "linux", "--torch"]
    note, command = oldflame(*asked, "2.7.1").out.splitlines()
    assert note.startswith("# This sets torch.backends.cudnn.enabled = False in every program")
    assert command.startswith("oldflame install --python python --system --yes --gpu 3.7 ")
    assert "oldflame" not in oldflame(*asked, "2.3.1").out
