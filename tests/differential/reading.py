"""Draws the settings by which a node's files are read. Most are left unsaid most of the time."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from tests.differential.graph_file import column_settings, declared

# No time that is drawn falls in a repeated hour of these, but New York's offset changes among them.
ZONES = ["UTC", "Asia/Tokyo", "America/New_York", "Asia/Kolkata", "Pacific/Chatham"]
TIME_FORMATS = ["%d/%m/%Y %H:%M:%S.%f", "%m/%d/%Y %I:%M:%S.%f %p %z"]
CSV_OPTIONS = {
    "decimal": ["comma", "point"],
    "header": ["no"],
    "short_rows": ["null"],
    "quote": ["none"],
}
NEVER = datetime(9999, 12, 31, 23, 59, 59)  # As a local time.


@dataclass
class Field:
    """A declared column."""

    name: str
    type: str
    settings: dict = field(default_factory=dict)

    def paths(self):
        path = self.settings.get("path", self.name)
        return path if isinstance(path, list) else [path]


class Reading:
    def __init__(self, rng, node, naming, graph_zone):
        self.rng, self.node = rng, node
        self.keys = {}  # Of the node's section.
        self.options = {}  # Of its source's address.
        self.written = set()  # The columns that some file has.
        self.draw_settings()
        self.draw_retention(naming.model)
        self.zone = self.keys.get("timezone") or graph_zone or "UTC"
        self.fields = {name: self.draw_field(name, naming) for name in node.columns}
        has_header = "header" not in self.options
        self.undeclared = rng.sample(["remark", "zz"], rng.choice([0, 0, 1, 2]) * has_header)

    def chance(self, probability):
        return self.rng.random() < probability

    def draw_settings(self):
        rng = self.rng
        if self.chance(0.15):
            self.keys["timezone"] = rng.choice(ZONES)
        if self.chance(0.25):
            self.keys["on_error"] = rng.choice(["fail", "quarantine", "quarantine"])
        if self.chance(0.1):
            self.keys["null_values"] = ["-", "(none)"]
        if self.chance(0.06):
            self.options["encoding"] = rng.choice(["utf-16", "gb18030"])
        for name, values in CSV_OPTIONS.items():
            if self.chance(0.04):
                self.options[name] = rng.choice(values)

    def draw_retention(self, model):
        """So long that only a date far from the rest could make it drop a row."""
        node = self.node
        has_labels_below = any(each.labels for each in node.walk() if each is not node)
        needs_more = any(each.frame.get("since") == "year" for each in node.features)
        needs_more |= node.replaces() or has_labels_below
        if node.is_dated and model.compute_days and not needs_more:
            self.keys.update({"retention": "120d"} if self.chance(0.2) else {})

    def draw_field(self, name, naming):
        drawn = Field(naming.bare(self.node, name), self.node.columns[name])
        drawn.settings |= column_settings(self.node, name, naming)
        paths = [f"src_{name}", f"inner.{name}", [f"new_{name}", f"old_{name}"]]
        if self.chance(0.12):
            drawn.settings["path"] = self.rng.choice(paths)
        if name in self.node.values and self.chance(0.05):
            drawn.settings["optional"] = True
        if drawn.type == "timestamp" and self.chance(0.1):
            drawn.settings["unit"] = self.rng.choice(["us", "ns"])
        elif drawn.type == "timestamp" and self.chance(0.1):
            drawn.settings["format"] = self.rng.choice(TIME_FORMATS)
        return drawn

    def formats(self):
        if self.options.keys() & CSV_OPTIONS:
            return ["csv"]
        formats = ["csv", "csv", "jsonl", "json"]
        return formats if self.options else [*formats, "avro"]

    def quarantines(self):
        return self.keys.get("on_error") == "quarantine"

    def never(self):
        """NEVER in UTC, or the last instant that there is."""
        try:
            return NEVER.replace(tzinfo=ZoneInfo(self.zone)).astimezone(UTC).replace(tzinfo=None)
        except OverflowError:
            return datetime.max

    def fit_value(self, name, value):
        if value is None:
            return None
        kind, settings = self.fields[name].type, self.fields[name].settings
        if kind == "string" and "quote" in self.options:
            return {"": '"open', "two\nlines": 'shut"'}.get(value, value)
        if kind == "float" and value == 10:
            return 1250.5
        is_plain_time = kind == "timestamp" and not settings.keys() & {"unit", "format"}
        if is_plain_time and name in self.node.values and value.day == 20:
            return self.never()
        return value

    def fit(self, records):
        """Changes the values that files under these settings cannot hold, and makes a few large.
        Empties optional columns half of the time."""
        emptied = [name for name, each in self.fields.items() if "optional" in each.settings]
        emptied = dict.fromkeys(emptied if self.chance(0.5) else [])
        return [
            {name: self.fit_value(name, value) for name, value in {**record, **emptied}.items()}
            for record in records
        ]

    def section(self):
        columns = {each.name: declared(each.type, each.settings) for each in self.fields.values()}
        return {"columns": columns, **self.keys}
