"""Edges that start at a reduced or computed column."""

import pytest

from tests.support.races import TEAMS, columns_of, with_teams, write_races


def test_a_key_is_computed_between_the_joins_and_may_be_excluded(project):
    drivers = {
        "post_join_annotations": ["3 - res_team as rival", "team_budget / res_n as share"],
        "exclude": ["rival", "res_team"],
    }
    write_races(project, with_teams("drivers.rival", drivers=drivers))
    project.run("ingest")
    rows = project.rows("export", "--cut", "2025-04-15", "--columns", "d_share")
    assert columns_of(rows, "d_id", "d_share") == [(7, 50.0), (8, 200.0)]


def test_a_composite_key_may_mix_own_and_reduced_columns_in_any_order(project):
    columns = {"team": "int", "driver": "int", "budget": "int"}
    graph = with_teams(teams={**TEAMS, "primary_key": ["team", "driver"], "columns": columns})
    graph["edges"][0] |= {
        "from": ["drivers.id", "drivers.res_team"],
        "to": ["teams.driver", "teams.team"],
    }
    write_races(project, graph)
    project.write("teams.csv", "team,driver,budget\n1,7,17\n2,7,27\n1,8,18\n")
    project.run("ingest")
    for way in [("export",), ("get", "7", "8")]:
        rows = project.rows(*way, "--cut", "2025-04-15")
        assert columns_of(rows, "d_id", "team_budget") == [(7, 27), (8, 18)]


def test_a_key_that_cannot_be_computed_is_an_error_and_not_a_miss(project):
    drivers = {"post_join_annotations": "('x' || res_team)::int as code", "exclude": "code"}
    write_races(project, with_teams("drivers.code", drivers=drivers))
    project.run("ingest")
    assert "cannot compute d_code" in project.refusal("export", "--cut", "2025-04-15")


@pytest.mark.parametrize("key", ["mem_n", "tier", "level"])
def test_a_lookup_with_no_row_is_not_multiplied_by_a_key_made_of_its_nulls(project, key):
    project.write("people.csv", "id,club\n1,7\n2,8\n3,\n4,9\n")
    project.write("clubs.csv", "id,level,open,told\n7,0,true,2020-01-01\n9,0,true,2031-01-01\n")
    project.write("members.csv", "club\n5\n")
    project.write("perks.csv", "level,name\n0,a\n0,b\n")
    project.graph(f"""
parent: people
nodes:
  people: {{source: people.csv, prefix: p, primary_key: id, columns: {{id: int, club: int}}}}
  clubs:
    source: clubs.csv
    prefix: club
    primary_key: id
    columns: {{id: int, level: int, open: {{type: bool, known_at: told}}, told: timestamp}}
    filters: [club_open]
    post_join_annotations: ["coalesce(club_level, 0) + mem_n as tier"]
  members:
    source: members.csv
    prefix: mem
    columns: {{club: int}}
    static: true
    reduce: count(*) as n
  perks: {{source: perks.csv, prefix: perk, columns: {{level: int, name: string}}, static: true}}
edges:
  - {{from: people.club, to: clubs.id, reduce: false}}
  - {{from: clubs.id, to: members.club}}
  - {{from: clubs.{key}, to: perks.level, reduce: false}}
""")
    project.run("ingest")
    rows = project.rows("export", "--cut", "2030-01-01")
    got = sorted((row["p_id"], row["perk_name"]) for row in rows if row["p_id"] == 1)
    assert got == [(1, "a"), (1, "b")]
    assert sorted(row["p_id"] for row in rows if row["perk_name"] is None) == [2, 3, 4]


def test_a_role_that_may_not_read_the_key_sees_nothing_that_it_leads_to(project):
    write_races(project, with_teams(drivers={"source": "teams.csv"}, results={"roles": "staff"}))
    project.run("ingest")
    assert list(project.rows("export", "--role", "fan")[0]) == ["cut_date", "d_id"]


def labels_below():
    columns = {"id": "int", "at": "timestamp"}
    teams = {**TEAMS, "columns": columns, "date_key": "at", "labels": "count(*) as n"}
    graph = with_teams(teams=teams)
    graph["edges"][0]["reduce"] = True
    return graph


@pytest.mark.parametrize(
    ("words", "graph"),
    [
        ('did you mean "res_team"', with_teams("drivers.res_taem")),
        ("res_best is a label, so it cannot be the key of an edge", with_teams("drivers.res_best")),
        ("only be computed after a join that needs it", with_teams("drivers.team_budget")),
        ("results.team is of type float", with_teams(results={"reduce": "avg(place) as team"})),
        ("an edge on the way to it starts at a reduced", labels_below()),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_plan_refuses(project, words, graph):
    project.graph(graph)
    assert words in project.refusal("plan", status=2)
