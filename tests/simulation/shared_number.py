"""A number in a file, which this process and the program both map into their memory."""

import mmap


class SharedNumber:
    def __init__(self, path):
        self.path = path
        path.write_bytes(bytes(8))
        with path.open("r+b") as file:
            self._cells = memoryview(mmap.mmap(file.fileno(), 8)).cast("q")

    def get(self):
        return self._cells[0]

    def set(self, number):
        self._cells[0] = number
