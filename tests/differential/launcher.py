"""Runs commands of the program one after another, in a small process that has loaded its library.

Starting a process is most of what a short command costs. A crash ends only this process.
"""

import ctypes
import json
import os
import signal
import sys

OUTPUTS = {1: ".stdout", 2: ".stderr"}


def run_command(library, command, folder, variables, timeout):
    os.chdir(folder)
    os.environ.update(variables)
    for descriptor, name in OUTPUTS.items():
        with open(name, "wb") as file:
            os.dup2(file.fileno(), descriptor)
    signal.alarm(timeout)
    arguments = (ctypes.c_char_p * (len(command) + 1))(*map(os.fsencode, command))
    status = library.cutline_main(len(command), arguments)
    library.fflush(None)
    signal.alarm(0)
    return status


def main(library_path):
    """Each line of input has the arguments of run_command, and is answered by an exit status."""
    library = ctypes.CDLL(library_path)
    with open(os.dup(1), "w") as answers:
        for line in sys.stdin:
            print(run_command(library, *json.loads(line)), file=answers, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
