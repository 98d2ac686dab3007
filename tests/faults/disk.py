"""What a folder holds after a power cut, from the records that faults.c keeps of each sync."""

import os
import shutil
import weakref


class Disk:
    def __init__(self, folder, records):
        """All that the folder holds now is durable."""
        self.folder, self.records = folder, records
        shutil.rmtree(records, ignore_errors=True)
        records.mkdir()
        # While a file is open, no later one gets its inode.
        held = []
        self._let_go = weakref.finalize(self, _close_all, held)
        for path in (folder, *(each for each in folder.rglob("*") if not each.is_socket())):
            held.append(os.open(path, os.O_PATH))
            self._record(path).write_bytes(_listing(path) if path.is_dir() else path.read_bytes())

    def _record(self, path):
        return self.records / str(path.stat().st_ino)

    def _synced(self, record):
        """Only what a sync has promised: bytes for a file, and a dict for a folder."""
        entries = (line.split(" ", 2) for line in record.read_text().splitlines())
        return {
            name: (self._synced if kind == "d" else type(record).read_bytes)(self.records / inode)
            for inode, kind, name in entries
        }

    def _torn(self, path, rng):
        """Every name, as a journal may keep them, and some of the bytes past each sync."""
        if path.is_dir():
            return {each.name: self._torn(each, rng) for each in _entries(path)}
        record, written = self._record(path), path.read_bytes()
        synced = record.read_bytes() if record.exists() else b""
        if not written.startswith(synced):
            return rng.choice([synced, written])
        return written[: rng.choice([len(synced), rng.randint(len(synced), len(written))])]

    def lose_all_unsynced(self):
        self._become(self._synced(self._record(self.folder)))

    def lose_some_unsynced(self, rng):
        self._become(self._torn(self.folder, rng))

    def _become(self, tree):
        self._let_go()
        shutil.rmtree(self.folder)
        _write(self.folder, tree)


def _close_all(descriptors):
    for descriptor in descriptors:
        os.close(descriptor)


def _entries(folder):
    return sorted(path for path in folder.iterdir() if not path.is_socket())


def _listing(folder):
    return "".join(
        f"{path.stat().st_ino} {'d' if path.is_dir() else 'f'} {path.name}\n"
        for path in _entries(folder)
    ).encode()


def _write(path, content):
    if isinstance(content, bytes):
        path.write_bytes(content)
        return
    path.mkdir()
    for name, inner in content.items():
        _write(path / name, inner)
