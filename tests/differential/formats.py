"""Writes records as a file in a random dialect of CSV, JSON or Avro."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import fastavro
import zstandard

from tests.differential.reading import NEVER

AVRO_TYPES = {
    "int": "long",
    "float": "double",
    "string": "string",
    "bool": "boolean",
    "decimal(9,2)": {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 3},
}
NOT_A_VALUE = "?!"
ROUNDED_ID = 1e16
SWAPPED_MARKS = str.maketrans(".,", ",.")


def zipped(content, name):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


# By extension. Each takes a file's content and its name.
PACKERS = {
    "gz": lambda content, _: gzip.compress(content, 1, mtime=0),
    "zst": lambda content, _: zstandard.compress(content, 1),
    "bz2": lambda content, _: bz2.compress(content, 1),
    "xz": lambda content, _: lzma.compress(content, preset=0),
    "zip": zipped,
}


def draw_packing(rng):
    return rng.choice(["gz", *PACKERS])


class Layout:
    """How one file is spelled. `encode` gives its bytes, or those that are appended to it."""

    can_grow = True
    can_hold_bad_records = True

    def __init__(self, rng, reading, left_out):
        self.rng, self.reading = rng, reading
        self.zone = ZoneInfo(reading.zone)
        self.fields = {name: each for name, each in reading.fields.items() if name not in left_out}
        self.labels = {name: rng.choice(each.paths()) for name, each in self.fields.items()}
        self.labels.update({name: name for name in reading.undeclared})
        if "header" not in reading.options:
            self.labels = dict(rng.sample(list(self.labels.items()), len(self.labels)))
        self.time_style = rng.choice(["local", "local", "short", "utc", "offset", "words"])
        self.ids_were_floats = self.chance(0.2)
        self.record_count = 0  # Bad ones included.
        self.draw_dialect()

    def draw_dialect(self):
        raise NotImplementedError

    def chance(self, probability):
        return self.rng.random() < probability

    def time_value(self, time, settings):
        """A number or a text."""
        if "unit" in settings:
            microseconds = (time - datetime(1970, 1, 1)) // timedelta(microseconds=1)
            return microseconds * (1000 if settings["unit"] == "ns" else 1)
        if time.year == NEVER.year:
            return str(NEVER)
        local = time.replace(tzinfo=UTC).astimezone(self.zone)
        if "format" in settings:
            return local.strftime(settings["format"])
        if self.time_style == "utc":
            return time.isoformat() + "Z"
        if self.time_style == "offset":
            return local.isoformat()
        if self.time_style == "words" and not (local.second or local.microsecond):
            return f"{local.day} {local:%b %Y %H:%M}"
        text = str(local.replace(tzinfo=None))
        return text.removesuffix(" 00:00:00") if self.time_style == "short" else text

    def value(self, record, name):
        value = record.get(name, "unread")
        if isinstance(value, datetime):
            return self.time_value(value, self.fields[name].settings)
        is_id = value == "7" and name in self.reading.node.key_sizes
        return 7.0 if is_id and self.ids_were_floats else value

    def spoiled(self, record, name):
        is_rounded = self.fields[name].type == "int" and self.chance(0.3)
        return {**record, name: ROUNDED_ID if is_rounded else NOT_A_VALUE}

    def with_bad_records(self, records):
        """Under `on_error: quarantine`, some are followed by a copy that cannot be read."""
        typed = [name for name, each in self.fields.items() if each.type != "string"]
        has_bad = typed and self.can_hold_bad_records and self.reading.quarantines()
        mixed = []
        for record in records:
            mixed.append(record)
            if has_bad and self.chance(0.05):
                mixed.append(self.spoiled(record, self.rng.choice(typed)))
        self.record_count += len(mixed)
        return mixed

    def as_bytes(self, text, is_start):
        encoding = self.reading.options.get("encoding", "utf-8")
        if encoding == "utf-16":
            return ("\ufeff" * is_start + text).encode("utf-16-le")
        return text.encode(encoding)


class Csv(Layout):
    def draw_dialect(self):
        rng, options = self.rng, self.reading.options
        self.delimiter = "\t" if "quote" in options else rng.choice(",,,;\t|")
        # With one column and no quotes, only the name can tell that a comma is no delimiter.
        must_say = "quote" in options and len(self.labels) == 1
        is_tsv = self.delimiter == "\t" and (self.chance(0.5) or must_say)
        self.extension = "tsv" if is_tsv else "csv"
        self.newline = rng.choice(["\n", "\n", "\r\n"])
        self.quotes_all_text = self.chance(0.3)
        may_choose = self.delimiter == ";" and len(self.labels) > 1 and "decimal" not in options
        self.has_decimal_comma = options.get("decimal") == "comma" or (
            may_choose and self.chance(0.5)
        )
        # With three decimals, 1.250 could be over a thousand.
        self.float_format = rng.choice(["", "", ",.2f", ",.3f" if "decimal" in options else ""])
        self.has_stray_quotes = (
            self.reading.quarantines() and "quote" not in options and self.chance(0.5)
        )
        self.bools = rng.choice([("false", "true"), ("0", "1"), ("No", "Yes"), ("F", "T")])
        self.ints_have_points = self.chance(0.1) and not self.has_decimal_comma
        self.null = rng.choice(["", "", "", "NULL", "NA", "\\N", "n/a"])
        self.header = self.draw_header() if "header" not in options else ""

    def draw_header(self):
        labels = list(self.labels.values())
        if self.chance(0.3):
            labels = [label.upper() if label.isascii() else label for label in labels]
        if self.chance(0.3):
            labels = [label[0] + label[1:].replace("_", " ") for label in labels]
        mark = "\ufeff" * (self.chance(0.1) and "encoding" not in self.reading.options)
        # Above one column, a title could be a record, and such a file is refused.
        title = f"Monthly report{self.newline * 2}" * (self.chance(0.05) and len(labels) > 1)
        return mark + title + self.delimiter.join(map(self.quoted, labels)) + self.newline

    def quoted(self, text):
        must = not text or any(letter in text for letter in f'{self.delimiter}"\n')
        if "quote" in self.reading.options or not (must or self.quotes_all_text):
            return text
        return '"' + text.replace('"', '""') + '"'

    def cell(self, record, name):
        value = self.value(record, name)
        if value is None:
            if "null_values" in self.reading.keys:
                return self.rng.choice(self.reading.keys["null_values"])
            return "" if self.fields[name].type == "string" else self.null
        if isinstance(value, bool):
            return self.bools[value]
        if isinstance(value, int):
            return f"{value}.0" if self.ints_have_points and abs(value) < 100 else str(value)
        if isinstance(value, Decimal):
            return self.float_text(value)
        if isinstance(value, float):
            return self.float_text(value) if self.fields[name].type == "float" else str(value)
        return self.quoted(value)

    def float_text(self, value):
        text = format(value, self.float_format)
        return self.quoted(text.translate(SWAPPED_MARKS) if self.has_decimal_comma else text)

    def line(self, record):
        cells = [self.cell(record, name) for name in self.labels]
        while "short_rows" in self.reading.options and cells and not cells[-1]:
            cells.pop()
        # A blank row is no record, unless its folder gives it values.
        self.record_count -= not any(cells) and len(self.fields) == len(self.reading.fields)
        return self.delimiter.join(cells) + self.newline

    def add_stray_quote(self, lines):
        """In a copy of a line, before a line that is plainly a whole row."""
        places = [
            place
            for place, line in enumerate(lines)
            if not any(mark in line for mark in ('"', NOT_A_VALUE, str(ROUNDED_ID), " padded"))
            if line.count(self.delimiter) == len(self.labels) - 1 > 0
            if line.strip(self.delimiter + self.newline)
        ]
        if places:
            place = self.rng.choice(places)
            lines.insert(place, '"' + lines[place])
            self.record_count += 1

    def encode(self, records, is_start):
        lines = list(map(self.line, self.with_bad_records(records)))
        if self.has_stray_quotes:
            self.add_stray_quote(lines)
        return self.as_bytes(self.header * is_start + "".join(lines), is_start)


def nested(flat):
    """Dotted names become records within the record."""
    record = {}
    for label, value in flat.items():
        outer, _, inner = label.partition(".")
        if inner:
            record.setdefault(outer, {})[inner] = value
        else:
            record[label] = value
    return record


class JsonLines(Layout):
    def draw_dialect(self):
        self.extension = self.rng.choice(["jsonl", "jsonl", "ndjson", "json"])
        self.leaves_out_nulls = self.chance(0.4)
        self.escapes_unicode = self.chance(0.5)
        if self.chance(0.15):
            self.labels = {
                name: label.upper() if label.isascii() else label
                for name, label in self.labels.items()
            }

    def objects(self, records, is_start):
        """The first has every field, since one that no record has is an error."""
        for place, record in enumerate(self.with_bad_records(records)):
            flat = {label: self.value(record, name) for name, label in self.labels.items()}
            if self.leaves_out_nulls and (place > 0 or not is_start):
                flat = {label: value for label, value in flat.items() if value is not None}
            yield json.dumps(nested(flat), ensure_ascii=self.escapes_unicode, default=float)

    def encode(self, records, is_start):
        return self.as_bytes(
            "".join(f"{each}\n" for each in self.objects(records, is_start)), is_start
        )


class JsonArray(JsonLines):
    can_grow = False

    def draw_dialect(self):
        super().draw_dialect()
        self.extension = "json"

    def encode(self, records, is_start):
        space = self.rng.choice(["", "\n  "])
        objects = f",{space}".join(self.objects(records, is_start))
        return self.as_bytes(f"[{space}{objects}]" + self.rng.choice(["", "\n"]), is_start)


class Avro(Layout):
    can_grow = False
    can_hold_bad_records = False

    def draw_dialect(self):
        self.extension = "avro"
        self.has_local_times = self.chance(0.5)
        self.ids_were_floats = False  # Its schema says that they are strings.

    def type_of(self, name):
        if name not in self.fields or "format" in self.fields[name].settings:
            return "string"
        if "unit" in self.fields[name].settings:
            return "long"
        logical = "local-timestamp-micros" if self.has_local_times else "timestamp-micros"
        return AVRO_TYPES.get(self.fields[name].type, {"type": "long", "logicalType": logical})

    def time_value(self, time, settings):
        if settings.keys() & {"unit", "format"}:
            return super().time_value(time, settings)
        if self.has_local_times and time.year == NEVER.year:
            time = NEVER
        elif self.has_local_times:
            time += time.replace(tzinfo=UTC).astimezone(self.zone).utcoffset()
        return super().time_value(time, {"unit": "us"})

    def schema(self, name, types):
        fields = [
            {"name": label, "type": self.schema(label, kind) if isinstance(kind, dict) else kind}
            for label, kind in types.items()
        ]
        return {"type": "record", "name": name, "fields": fields}

    def encode(self, records, is_start):
        labels = self.labels.items()
        types = nested({label: ["null", self.type_of(name)] for name, label in labels})
        rows = [
            nested({label: self.value(record, name) for name, label in labels})
            for record in self.with_bad_records(records)
        ]
        file, codec = io.BytesIO(), self.rng.choice(["null", "deflate"])
        marker = self.rng.randbytes(16)
        fastavro.writer(file, self.schema("r", types), rows, codec, 100, sync_marker=marker)
        return file.getvalue()


LAYOUTS = {"csv": Csv, "jsonl": JsonLines, "json": JsonArray, "avro": Avro}


def draw_layout(rng, reading, records, formats=LAYOUTS, left_out=()):
    """JSON and Avro lack an optional column in which `records` have no value."""
    format_ = rng.choice([each for each in reading.formats() if each in formats])
    absent = [
        name
        for name, each in reading.fields.items()
        if format_ != "csv"
        and "optional" in each.settings
        and all(record[name] is None for record in records)
    ]
    reading.written.update(reading.fields.keys() - absent)
    return LAYOUTS[format_](rng, reading, [*left_out, *absent])
