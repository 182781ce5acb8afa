"""The commands that `swflet` hands over to another program: their help, their completion and the `deploy` extra."""

import pytest

from emulator.command_line import main as emulator_main
from infra.command_line import main as infra_main
from swflet.cli import main
from swflet.cli.commands.handover import HandedOver
from tests.infra.swflet_command import run_swflet


@pytest.fixture
def without(tmp_path):
    """Returns the variables with which a Python process cannot import these modules."""

    def variables(*modules):
        (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({modules!r}))")
        return {"PYTHONPATH": str(tmp_path)}

    return variables


def test_the_main_help_lists_each_command_with_its_own_summary():
    own = {name: it.get_short_help_str(200) for name, it in (infra_main.commands | emulator_main.commands).items()}
    listed = {name: it.get_short_help_str(200) for name, it in main.commands.items() if isinstance(it, HandedOver)}

    assert listed == own
    assert own.keys() <= set(run_swflet("--help").stdout.split())


@pytest.mark.parametrize("name", infra_main.commands)
def test_a_commands_help_needs_neither_the_extra_nor_anything_slow_to_import(name, without):
    result = run_swflet(name, "--help", **without("botocore", "chalice", "pip", "samtranslator"))

    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith(f"Usage: swflet {name} [OPTIONS]")
    assert main.commands[name].help in result.stdout


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("swflet dep", ["deploy", "deploy-worker"]),
        ("swflet deploy --stage test --al", ["--allow", "--alarm-email"]),
        ("swflet deploy-worker orders --architecture x", ["x86_64"]),
        ("swflet serve --in", ["--in-memory"]),
    ],
)
def test_the_shell_completes_their_options(line, offered):
    result = run_swflet(_SWFLET_COMPLETE="bash_complete", COMP_WORDS=line, COMP_CWORD=str(line.count(" ")))

    assert result.stdout.split() == [f"plain,{word}" for word in offered]


@pytest.mark.parametrize(
    ("command", "module"),
    [
        ("package --out built", "samtranslator"),
        ("deploy --yes", "samtranslator"),
        ("deploy-worker orders --yes", "pip"),
    ],
)
def test_a_command_that_lacks_the_extra_says_so_before_it_does_anything(
    command, module, without, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)

    result = run_swflet(*command.split(), **without(module), AWS_PROFILE="fails-any-call")

    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr == (
        f"Error: This command needs swflet's `deploy` extra (missing: {module}). "
        "In swflet's source folder, run: pip install '.[deploy]'\n"
    )
    assert not (tmp_path / "built").exists()


@pytest.mark.parametrize("command", ["deploy --package .", "doctor", "repair", "destroy", "rotate-secret"])
def test_a_command_that_builds_nothing_does_not_need_the_extra(command, without):
    result = run_swflet(*command.split(), **without("pip", "samtranslator"), AWS_PROFILE="absent")

    assert result.stderr == "Error: The config profile (absent) could not be found\n"
