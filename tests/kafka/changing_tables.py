"""A real database whose tables change at random, and the topics that Debezium makes of them."""

import json
import math
import random
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from threading import Event
from typing import ClassVar

from tests.kafka.conftest import Topic
from tools import debezium

KEYS = 60
UNCHANGED = b"__debezium_unavailable_value"
NO_ROW = b'{"id": -1}'
COMPACTED_LATER = {
    "cleanup.policy": "compact",
    "min.cleanable.dirty.ratio": "0",
    "min.compaction.lag.ms": "3600000",
}


def wait_until(condition, what):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.05)


def compact(*topics):
    """Returns once each key has one message. Only a segment that is closed can be compacted, so
    each partition is sent the tombstone of a row that never was."""

    def is_compacted(topic):
        for number in topic.broker.admin.list_topics(topic.name, 30).topics[topic.name].partitions:
            topic.send(None, key=NO_ROW, partition=number)
        keys = [(each.partition(), each.key()) for each in topic.whole_messages()]
        keys = [key for key in keys if key[1] != NO_ROW]
        return len(keys) == len(set(keys))

    for topic in topics:
        topic.broker.alter_topic(topic.name, {"min.compaction.lag.ms": "0", "segment.ms": "1"})
    wait_until(lambda: all([is_compacted(topic) for topic in topics]), "compaction")


class PostgresTables:
    """Each large value is stored out of line, so that an update of another column leaves it out."""

    TEXTS = "(select array_agg(md5(({0} + i)::text)) from generate_series(1, 70) i)"
    LARGE: ClassVar = {
        "body": ("text", "repeat(md5({0}::text), 70)"),
        "tags": ("text[]", TEXTS),
        "nums": ("int[]", "(select array_agg({0} + i) from generate_series(1, 600) i)"),
        "blob": ("bytea", "decode(repeat(md5({0}::text), 140), 'hex')"),
        "attrs": ("hstore", "hstore('a', repeat(md5({0}::text), 70))"),
        "doc": ("jsonb", f"to_jsonb({TEXTS})"),
    }
    SELECTED = (
        "body, to_json(tags) as tags, to_json(nums) as nums, hstore_to_json(attrs) as attrs, "
        "doc, replace(encode(blob, 'base64'), e'\\n', '') as blob"
    )
    schema = "public"

    def __init__(self, server):
        self.run = server.run
        self.server = server

    def connector(self, name, tables):
        listed = ",".join(f"public.{table}" for table in tables)
        return {**debezium.postgres_connector(self.server, name), "table.include.list": listed}

    def create(self, table):
        large = "".join(f", {name} {kind}" for name, (kind, _) in self.LARGE.items())
        external = ", ".join(f"alter {name} set storage external" for name in self.LARGE)
        self.run(
            "create extension if not exists hstore;"
            f"create table {table} (id int primary key, n int, price numeric(10, 2), day date,"
            f" seen timestamp{large}); alter table {table} {external};"
        )

    def small_values(self, n):
        return {
            "n": n,
            "price": f"{n - 50_000} / 100.0",
            "day": f"date '2025-01-01' + {n % 400}",
            "seen": f"timestamp '2025-01-01' + interval '{n}.000123 seconds'",
        }

    def insert(self, table, values):
        return f"{insertion(table, values)} on conflict do nothing"

    def move(self, table, key, other):
        is_free = f"not exists (select from {table} where id = {other})"
        return f"update {table} set id = {other} where id = {key} and {is_free}"

    def send_whole_rows(self, table):
        self.run(f"alter table {table} replica identity full")

    def rows(self, table):
        select = f"""select id, n, price, to_char(day, 'YYYY-MM-DD"T"00:00:00"Z"') as day,
            to_char(seen, 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') as seen, {self.SELECTED} from {table}"""
        return self.run(f"\\pset format unaligned\nselect to_jsonb(t) from ({select}) t")


class MysqlTables:
    LARGE: ClassVar = {}
    schema = "shop"

    def __init__(self, server):
        self.run = server.run
        self.server = server

    def connector(self, name, tables):
        listed = ",".join(f"shop.{table}" for table in tables)
        return {**debezium.mysql_connector(self.server), "table.include.list": listed}

    def create(self, table):
        self.run(
            f"create table {table} (id int primary key, n int, price numeric(10, 2), day date,"
            " seen datetime(6))"
        )

    def small_values(self, n):
        return {
            "n": n,
            "price": f"{n - 50_000} / 100.0",
            "day": f"date '2025-01-01' + interval {n % 400} day",
            "seen": f"timestamp '2025-01-01 00:00:00.000123' + interval {n} second",
        }

    def insert(self, table, values):
        return insertion(table, values).replace("insert", "insert ignore", 1)

    def move(self, table, key, other):
        return f"update ignore {table} set id = {other} where id = {key}"

    def send_whole_rows(self, table):
        """It always does."""

    def rows(self, table):
        return self.run(
            f"""select json_object('id', id, 'n', n, 'price', price,
            'day', date_format(day, '%Y-%m-%dT00:00:00Z'),
            'seen', date_format(seen, '%Y-%m-%dT%H:%i:%s.%fZ')) from {table}"""
        )


def insertion(table, values):
    return (
        f"insert into {table} ({', '.join(values)}) values ({', '.join(map(str, values.values()))})"
    )


class Capture:
    """Two tables, of which only `emptied` is ever truncated, each in a topic for each form."""

    def __init__(self, database, broker, forms, seed):
        self.database = database
        self.forms = forms
        self.dice = random.Random(seed)
        self.name = f"c{uuid.uuid4().hex[:8]}"
        self.tables = {kind: f"{self.name}_{kind}" for kind in ("kept", "emptied")}
        self.marks, self.signals = f"{self.name}_marks", f"{self.name}_signals"
        self.statements = self.last_mark = 0
        self.topics = {}
        for kind, table in self.tables.items():
            database.create(table)
            database.run(";".join(self.insertion(table, key) for key in range(0, KEYS, 2)))
            for form in forms:
                self.topics[kind, form] = self.topic(broker, table, form).create(3, COMPACTED_LATER)
        self.marks_topic = self.topic(broker, self.marks, "json").create()
        database.run(
            f"create table {self.marks} (id int primary key);"
            f"create table {self.signals} (id varchar(99) primary key, type text, data text)"
        )

    def topic(self, broker, table, form):
        return Topic(broker, f"{self.name}.{self.database.schema}.{table}.{form}")

    def large_value(self, name):
        sql = self.database.LARGE[name][1].format(self.dice.randrange(10**6))
        return "null" if self.dice.random() < 0.1 else sql

    def insertion(self, table, key):
        values = {"id": key, **self.database.small_values(self.dice.randrange(10**5))}
        large = {name: self.large_value(name) for name in self.database.LARGE}
        return self.database.insert(table, {**values, **large})

    def statement(self):
        dice = self.dice
        table = dice.choice(list(self.tables.values()))
        key, other = dice.sample(range(KEYS), 2)
        kind = dice.random()
        if kind < 0.01:
            return f"truncate {self.tables['emptied']}"
        if kind < 0.3:
            return self.insertion(table, key)
        if kind < 0.38:
            return f"delete from {table} where id = {key}"
        if kind < 0.6:
            return self.database.move(table, key, other)
        values = self.database.small_values(dice.randrange(10**5))
        values |= {
            name: self.large_value(name) for name in self.database.LARGE if dice.random() < 0.1
        }
        changes = ", ".join(f"{name} = {value}" for name, value in values.items())
        return f"update {table} set {changes} where id between {key} and {key + 1}"

    def change(self, count):
        self.statements += count
        self.database.run(";\n".join(self.statement() for _ in range(count)))

    def truncate(self):
        self.database.run(f"truncate {self.tables['emptied']}")

    @contextmanager
    def changing(self):
        must_stop = Event()

        def keep_changing():
            while not must_stop.wait(0.1):
                self.change(5)

        with ThreadPoolExecutor() as pool:
            work = pool.submit(keep_changing)
            try:
                yield
            finally:
                must_stop.set()
            work.result()

    def connector(self, engine):
        self.engine = engine
        tables = [*self.tables.values(), self.marks, self.signals]
        settings = {
            **self.database.connector(self.name, tables),
            "skipped.operations": "none",
            "signal.data.collection": f"{self.database.schema}.{self.signals}",
            "incremental.snapshot.chunk.size": "4",
        }
        return engine.connector(self.name, settings, self.forms)

    def ask_for_incremental_snapshot(self):
        tables = [f"{self.database.schema}.{table}" for table in self.tables.values()]
        order = json.dumps({"data-collections": tables})
        self.database.run(f"insert into {self.signals} values ('1', 'execute-snapshot', '{order}')")

    def has_sent(self, text):
        self.engine.check()
        messages = self.topics["kept", "json"].messages()
        return any(text in (value or b"") for _, value in messages)

    def catch_up(self):
        """The first mark may share a batch with changes that are still on their way."""

        def has_arrived():
            self.engine.check()
            return self.marks_topic.end_offset() >= self.last_mark

        for _ in range(2):
            self.last_mark += 1
            self.database.run(f"insert into {self.marks} values ({self.last_mark})")
            wait_until(has_arrived, "Debezium to catch up")

    def moment(self):
        """A cut after all changes so far and before any other, and the tables' rows by key."""
        self.catch_up()
        cut_ms = math.floor(time.time() * 1000) + 1
        wait_until(lambda: time.time() * 1000 > cut_ms + 1, "the cut to pass")
        rows = {
            kind: [json.loads(line) for line in self.database.rows(table).splitlines()]
            for kind, table in self.tables.items()
        }
        cut = datetime.fromtimestamp(cut_ms / 1000, UTC)
        return cut, {kind: {row["id"]: row for row in rows[kind]} for kind in rows}
