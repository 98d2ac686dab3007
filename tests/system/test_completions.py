"""The completions, as bash, zsh and fish themselves apply them."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

from tests.support.program import PROGRAM, table_graph

# Tab is made to insert all that is offered, and `cutline` to print what it was then given.
SETUPS = {
    "bash": (["bash", "--norc", "-i"], "source ../script; bind 'TAB: insert-completions'"),
    "zsh": (["zsh", "-f", "-i"], "autoload compinit; compinit -D -u; source ../script"),
    "zsh from fpath": (["zsh", "-f", "-i"], "fpath+=$PWD/..; autoload compinit; compinit -D -u"),
}
ZSH_TAB = (
    "_all() { _main_complete; compstate[insert]=all; }; "
    "zle -C all complete-word _all; bindkey '^I' all; unsetopt beep"
)


def say(*arguments):
    return subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, check=True).stdout


def type_into(shell, folder, lines):
    command, setup = SETUPS[shell]
    ours, theirs = pty.openpty()
    (folder.parent / "setup").write_text(
        f"{setup}\n{ZSH_TAB if 'zsh' in shell else ''}\n"
        'cutline() { echo "$*" >> ../typed; echo "answer""ed"; }\necho "answer""ed"\n'
    )
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder.parent), "TERM": "dumb"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(
        ["timeout", "-s", "KILL", "120", *command],
        cwd=folder,
        env=environment,
        start_new_session=True,
        **streams,
    ):
        os.close(theirs)
        for keys in ("source ../setup", *(f"cutline {line}\t" for line in lines)):
            os.write(ours, f"{keys}\n".encode())
            shown = b""
            while b"answered" not in shown:
                shown += os.read(ours, 4096)
        os.write(ours, b"exit\n")
        with suppress(OSError):
            while os.read(ours, 4096):
                pass
    os.close(ours)
    typed = (folder.parent / "typed").read_text().splitlines()
    return [
        set(after.split()[line.count(" ") :]) - {line.split(" ")[-1]}
        for line, after in zip(lines, typed, strict=True)
    ]


def ask_fish(folder, lines):
    script = "source ../script; for line in $argv; complete -C \"cutline $line\"; echo '#'; end"
    done = subprocess.run(
        ["fish", "--no-config", "-c", script, "--", *lines],
        cwd=folder,
        env={"PATH": os.environ["PATH"], "HOME": str(folder.parent)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    answers = done.stdout.split("#\n")[:-1]
    return [{row.split("\t")[0] for row in answer.splitlines()} for answer in answers]


@pytest.fixture(scope="module")
def flags():
    """Each command's, as its help lists them."""
    found = {}
    for command in re.findall(r"^  ([a-z]+) +[A-Z]", say("--help"), re.M):
        text = say(command, "--help")
        found[command] = {"--help", *re.findall(r"^  (?:-o, )?(--[a-z-]+)", text, re.M)}
        found[command] |= set(re.findall(r"^Usage: .*(--store)", text, re.M))
    assert {"--store", "--output", "--no-labels"} < found["export"]
    return found


@pytest.mark.parametrize("shell", [*SETUPS, "fish"])
def test_a_shell_offers_commands_flags_and_values(tmp_path, shell, flags):
    folder = tmp_path / "work"
    (folder / "shop.store").mkdir(parents=True)
    (folder / "shop.yaml").touch()
    for name in ("script", "_cutline"):
        (tmp_path / name).write_text(say("completions", shell.split()[0]))
    paths = {"shop.store", "shop.yaml"}
    wanted = {
        "": {*flags, "help"},
        "--v": {"--version"},
        "help ing": {"ingest"},
        "completions ": {"bash", "zsh", "fish"},
        "plan sh": paths,
        "ingest --retry-rejects sh": paths,
        "ingest shop.yaml --store sh": {"shop.store"},
        "export -o sh": paths,
        "export --spine sh": paths,
        "export --cut sh": set(),
        "get sh": set(),
        "export --format ": {"csv", "jsonl", "avro", "parquet", "arrow", "table"},
        "export --format=av": {"--format=avro"},
        "status --format ": {"text", "json"},
        "plan --dialect d": {"duckdb", "databricks"},
        **{f"{command} --": flags[command] for command in flags if "zsh from" not in shell},
    }
    lines = list(wanted)
    offers = ask_fish(folder, lines) if shell == "fish" else type_into(shell, folder, lines)
    got = [{word.rstrip("/=") for word in words} for words in offers]
    assert dict(zip(lines, got, strict=True)) == wanted


def test_each_format_that_is_offered_is_known_to_its_command(project, flags):
    project.write("a.csv", "id\n1\n")
    project.graph(table_graph("a.csv", {}))
    project.run("ingest")
    project.write("script", say("completions", "fish"))
    commands = [command for command in flags if "--format" in flags[command]]
    offers = ask_fish(project.folder / "store", [f"{command} --format " for command in commands])
    operands = {"query": ["select * from features"], "explain": [1, "t_id"], "timeline": [1]}
    operands |= {"diff": ["graph.yaml"], "replay": ["."]}
    for command, formats in zip(commands, offers, strict=True):
        refusal = project.refusal(command, *operands.get(command, []), "--format", "?", status=2)
        assert len(formats) > 1 and formats <= set(re.findall(r"\w+", refusal)), refusal


def test_another_shell_is_refused():
    done = subprocess.run([PROGRAM, "completions", "csh"], capture_output=True, text=True)
    assert done.returncode == 2 and "zsh" in done.stderr and not done.stdout
