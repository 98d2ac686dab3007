"""`forget`, where nodes share rows, and by any column."""

import json

import pytest

from tests.support.payments import HEADER, HISTORIES, ROWS, histories, open_payments

TRANSFERS = """
parent: accounts
nodes:
  accounts: {prefix: a, primary_key: id, columns: {id: int}}
  sent:
    source: transfers.csv
    prefix: out
    primary_key: id
    date_key: ts
    columns: {id: int, payer: int, payee: int, note: string, ts: timestamp}
    reduce: count(*) as n
  received: {rows: sent, prefix: in, reduce: count(*) as n}
edges:
  - {from: accounts.id, to: sent.payer}
  - {from: accounts.id, to: received.payee}
"""


def is_on_disk(project, text):
    files = (path for path in (project.folder / "store").rglob("*") if path.is_file())
    return any(text.encode() in path.read_bytes() for path in files)


def test_a_card_goes_from_every_history_and_from_what_hangs_on_its_payments(project):
    graph = open_payments(project)
    graph["nodes"]["disputes"] = {
        "source": "disputes.csv",
        "prefix": "d",
        "date_key": "ts",
        "columns": {"payment": "int", "ts": "timestamp", "why": "string"},
    }
    graph["edges"].append({"from": "payments.id", "to": "disputes.payment"})
    project.graph(graph)
    project.write("disputes.csv", "payment,ts,why\n3,2025-02-01,zqxjkv\n2,2025-02-01,wpfmgb\n")
    project.run("ingest")
    assert is_on_disk(project, "zqxjkv")
    assert project.run("forget", "--by", "by_shop.card", 17).stdout == (
        "payments: erased 3 rows\nby_card: erased 3 rows\nby_shop: erased 3 rows\n"
        "disputes: erased 1 row\n"
    )
    assert histories(project.rows("export")) == {2: [0, None, 0]}
    assert is_on_disk(project, "wpfmgb") and not is_on_disk(project, "zqxjkv")
    assert "nothing was erased" in project.refusal("forget", "--by", "payments.card", 17)
    project.run("verify")


def test_a_key_is_an_event_s_unless_it_could_be_an_entity_s(project):
    open_payments(project)
    project.run("ingest")
    project.run("forget", 3)
    assert histories(project.rows("export")) == {1: HISTORIES[1], 2: HISTORIES[2], 4: [1, 1.0, 2]}
    open_payments(project, entity="card")
    project.run("ingest")
    assert "--by payments.card" in project.refusal("forget", 17, status=2)


@pytest.mark.parametrize(
    ("column", "words"),
    [("card", "NODE.COLUMN"), ("payment.card", "payments"), ("payments.amount", "an int or")],
)
def test_a_column_that_will_not_do_is_refused(project, column, words):
    open_payments(project)
    project.run("ingest")
    assert words in project.refusal("forget", "--by", column, 17, status=2)


@pytest.mark.parametrize("name", ["payments.csv", "payments.jsonl"])
def test_quarantined_records_go_if_they_have_the_value(project, name):
    open_payments(project, {"on_error": "quarantine", "source": name})
    lines = [*ROWS.splitlines(), "5,17,a,never,1", "17,18,17,never,17"]
    if name.endswith("jsonl"):
        names = HEADER.strip().split(",")
        lines = [json.dumps(dict(zip(names, line.split(","), strict=True))) for line in lines]
    unreadable = ["{6,17", "{7,170"]
    header = HEADER * name.endswith("csv")
    project.write(name, header + "\n".join(lines + unreadable) + "\n")
    project.run("ingest")
    said = project.run("forget", "--by", "payments.card", 17).stdout
    assert "quarantine: erased 2, and kept 1 whose owner is not known" in said
    assert [row["record"].strip() for row in project.rows("rejects")] == [lines[-1], "{7,170"]


def test_an_entity_s_rows_go_from_all_that_share_them(project):
    project.graph(TRANSFERS)
    rows = ["1,1,2,a", "2,2,3,b", "3,3,1,c", "4,,1,d", "5,,3,e", "3,3,1,c"]
    project.write(
        "transfers.csv", "id,payer,payee,note,ts\n" + "".join(f"{row},2025-01-01\n" for row in rows)
    )
    assert project.snapshot() == {1: [1, 2], 2: [1, 1], 3: [1, 2]}
    project.run("forget", 1)
    assert project.snapshot() == {2: [1, 0], 3: [0, 2]}
    project.run("forget", "--by", "sent.note", "e")
    assert project.snapshot() == {2: [1, 0], 3: [0, 1]}


def test_no_earlier_version_comes_back(project):
    project.graph(TRANSFERS.replace("date_key: ts", "version_key: ts"))
    rows = "1,1,2,a,2025-01-01\n1,1,3,b,2025-01-02\n2,1,2,a,2025-01-01\n3,1,3,c,2025-01-01\n"
    project.write("transfers.csv", "id,payer,payee,note,ts\n" + rows)
    assert project.snapshot() == {1: [3, 0], 2: [0, 1], 3: [0, 2]}
    project.run("forget", 3)
    assert project.snapshot() == {1: [1, 0], 2: [0, 1]}
    assert project.snapshot(cut="2025-01-01T12:00:00") == {1: [2, 0], 2: [0, 2]}


def test_those_whom_an_entity_referred_are_not_its_own(project):
    project.graph("""
parent: people
nodes:
  people: {source: people.csv, prefix: p, primary_key: id, columns: {id: int, by: int}}
  referred: {rows: people, prefix: r, reduce: count(*) as n}
edges: [{from: people.id, to: referred.by}]
""")
    project.write("people.csv", "id,by\n1,\n2,1\n3,2\n")
    assert project.snapshot() == {1: [None, 1], 2: [1, 1], 3: [2, 0]}
    project.run("forget", 2)
    assert project.snapshot() == {1: [None, 0], 3: [2, 0]}
