"""The manual's examples do what it says."""

import json
import re

import pytest
import yaml

from tests.support.manual import blocks
from tests.support.program import ROOT, events_graph

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")])


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    """The file and the anchor, which may be empty, of each relative link."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    """As GitHub makes them: in lower case, with no punctuation, and with dashes for spaces."""
    headings = re.findall(r"^#+ (.*)", prose(page).lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def columns(project):
    return [
        column["name"]
        for column in json.loads(project.run("plan", "--format", "json").stdout)["outputs"]
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    assert set(ROOT.glob("docs/*.md")) - {target for target, _ in links(index)} == {index}


@pytest.mark.parametrize("page", ["README.md", "docs/graph-file.md"])
def test_the_first_graph_computes_churn(project, page):
    project.graph(blocks(page, "yaml")[0])
    project.write("customers.csv", "id,name\n1,Ann\n2,Bo\n")
    project.write(
        "orders.csv",
        "customer_id,amount,status,placed_at\n1,5,paid,2024-12-20\n1,7,paid,2025-01-02\n"
        "1,9,paid,2025-04-01\n",
    )
    project.run("ingest")
    rows = project.rows("export", "--cut", "2025-01-01")
    assert {row["cust_id"]: (row["ord_spend_30d"], row["cust_churned"]) for row in rows} == {
        1: (5.0, False),
        2: (None, True),
    }


def test_the_graph_of_events_plans(project):
    project.graph(blocks("docs/events.md", "yaml")[0])
    assert {"pay_ratio", "mer_risk_7d"} <= set(columns(project))


def test_the_service_s_graph_plans(project):
    project.graph(blocks("docs/service.md", "yaml")[0])
    assert "ord_spend_1h" in columns(project)


def test_the_workers_graph_is_read_in_place(project):
    project.graph(blocks("docs/workers.md", "yaml")[0])
    assert "read in place from 12 partitions" in project.run("plan").stdout


def test_the_families_have_the_columns_listed(project):
    page = "docs/automatic-features.md"
    fields = {
        "amount": "float",
        "status": "string",
        "note": "string",
        "shop": "int",
        "coupon": "string",
        "shipped_at": "timestamp",
        "ts": "timestamp",
    }
    reduce = yaml.safe_load(blocks(page, "yaml")[-1])["reduce"]
    project.graph(events_graph("a.csv", fields, reduce, date_key="ts", prefix="ord"))
    listed = re.findall(r"`(ord_\w+)`", (ROOT / page).read_text().split("## Families")[1])
    assert len(listed) > 5 and set(listed) <= set(columns(project))
