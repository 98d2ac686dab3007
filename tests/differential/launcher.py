"""Runs commands of the program in forks of one small process that has loaded its library.

Loading the libraries is most of what a short command costs. A fork still has a crash to itself.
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
        os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), descriptor)
    signal.alarm(timeout)
    arguments = (ctypes.c_char_p * (len(command) + 1))(*map(os.fsencode, command))
    library.exit(library.cutline_main(len(command), arguments))


def main(library_path):
    """Each line of input has the arguments of run_command, and is answered by an exit status."""
    library = ctypes.CDLL(library_path)
    for line in sys.stdin:
        child = os.fork()
        if child == 0:
            run_command(library, *json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
