"""Draws the settings by which a node's files are read. Most are left unsaid most of the time."""

from dataclasses import dataclass, field

# No time that is drawn falls in a repeated hour of these, but New York's offset changes among them.
ZONES = ["UTC", "Asia/Tokyo", "America/New_York", "Asia/Kolkata", "Pacific/Chatham"]
TIME_FORMATS = ["%d/%m/%Y %H:%M:%S.%f", "%m/%d/%Y %I:%M:%S.%f %p %z"]
CSV_OPTIONS = {"decimal": "comma", "header": "no", "short_rows": "null", "quote": "none"}


@dataclass
class Field:
    """A declared column."""

    name: str
    type: str
    settings: dict = field(default_factory=dict)

    def paths(self):
        path = self.settings.get("path", self.name)
        return path if isinstance(path, list) else [path]

    def declared(self):
        return {"type": self.type, **self.settings} if self.settings else self.type


class Reading:
    def __init__(self, rng, node, naming, graph_zone):
        self.rng, self.node = rng, node
        self.keys = {}  # Of the node's section.
        self.options = {}  # Of its source's address.
        self.draw_settings()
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
        for name, value in CSV_OPTIONS.items():
            if self.chance(0.04):
                self.options[name] = value

    def draw_field(self, name, naming):
        drawn = Field(naming.bare(self.node, name), self.node.columns[name])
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

    def fit(self, records):
        """Changes the values that files under these settings cannot hold, and empties optional
        columns half of the time."""
        emptied = [name for name, each in self.fields.items() if "optional" in each.settings]
        emptied = dict.fromkeys(emptied if self.chance(0.5) else [])
        unquotable = {"": '"open', "two\nlines": 'shut"'} if "quote" in self.options else {}
        return [
            {name: unquotable.get(value, value) for name, value in {**record, **emptied}.items()}
            for record in records
        ]

    def section(self):
        columns = {each.name: each.declared() for each in self.fields.values()}
        return {"columns": columns, **self.keys}
