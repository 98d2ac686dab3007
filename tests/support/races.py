"""Drivers whose results are dated by the races that they look up."""

import copy

GRAPH = {
    "parent": "drivers",
    "label_period": "30d",
    "nodes": {
        "drivers": {"prefix": "d", "primary_key": "id", "columns": {"id": "int"}},
        "results": {
            "source": "results.csv",
            "prefix": "res",
            "date_key": "races.date",
            "columns": {"race_id": "int", "driver_id": "int", "team_id": "int", "place": "int"},
            "reduce": ["count(*) as n", "last(team_id) as team"],
            "labels": ["min(place) as best"],
        },
        "races": {
            "source": "races.csv",
            "prefix": "race",
            "primary_key": "id",
            "columns": {"id": "int", "date": "timestamp"},
        },
    },
    "edges": [
        {"from": "drivers.id", "to": "results.driver_id"},
        {"from": "results.race_id", "to": "races.id", "reduce": False},
    ],
}
TEAMS = {
    "source": "teams.csv",
    "prefix": "team",
    "primary_key": "id",
    "columns": {"id": "int", "budget": "int"},
}
FILES = {
    # The last race is yet to be run.
    "races.csv": "id,date\n1,2025-03-01\n2,2025-04-01\n3,2025-05-10\n4,2025-07-01\n",
    "results.csv": "race_id,driver_id,team_id,place\n3,7,2,9\n1,7,1,1\n2,7,2,4\n9,7,1,5\n2,8,1,2\n",
    "teams.csv": "id,budget\n1,100\n2,200\n",
}


def races_graph(**changes):
    """Each argument has keys for a node, which may be a new one."""
    graph = copy.deepcopy(GRAPH)
    for name, keys in changes.items():
        graph["nodes"][name] = {**graph["nodes"].get(name, {}), **keys}
    return graph


def with_teams(start="drivers.res_team", **changes):
    graph = races_graph(**{"teams": TEAMS, **changes})
    graph["edges"].insert(0, {"from": start, "to": "teams.id", "reduce": False})
    return graph


def write_races(project, graph):
    project.graph(graph)
    for name, text in FILES.items():
        project.write(name, text)


def columns_of(rows, *names):
    """Sorted, with times as their days."""
    picked = [tuple(row[name] for name in names) for row in rows]
    days = [tuple(str(x)[:10] if isinstance(x, str) else x for x in row) for row in picked]
    return sorted(days, key=str)
