"""Borrowed dates, computed edges and known times, under a sink and in a group."""

from tests.kafka.test_sink import ago
from tests.kafka.test_workers import counting_graph
from tests.support.races import GRAPH, columns_of, with_teams, write_races
from tools.service import eventually


def test_the_sink_follows_lookups_windows_and_known_times(project, topic):
    results = {
        "columns": {
            **GRAPH["nodes"]["results"]["columns"],
            "place": {"type": "int", "known_at": "judged"},
            "judged": "timestamp",
        },
        "reduce": [
            "last(team_id) as team",
            "min(place) as place",
            {"select": "count(*) as n", "windows": ["1h"]},
        ],
    }
    write_races(project, {**with_teams(results=results), "sink": {"to": topic.source}})
    project.write("races.csv", f"id,date\n1,{ago(9000)}\n")
    project.write("results.csv", "race_id,driver_id,team_id,place,judged\n1,7,1,,\n2,7,2,,\n")
    project.serve()

    def shows(**wanted):
        eventually(lambda: wanted.items() <= topic.last_rows().get("7", {}).items())

    shows(res_team=1, team_budget=100, res_n_1h=0)
    project.write("teams.csv", "1,150\n", "a")
    shows(team_budget=150)
    project.write("races.csv", f"2,{ago(3600 - 3)}\n", "a")
    shows(res_team=2, team_budget=200, res_n_1h=0)
    project.write("results.csv", f"1,7,1,4,{ago(-2)}\n", "a")
    shows(res_place=4)


def test_a_group_has_the_labels_and_features_of_one_store(project, topic, group, workers):
    write_races(project, {**counting_graph(topic, group), **with_teams()})
    worker = workers.start("a")
    workers.settle()
    eventually(lambda: worker.node("results")["watermark"] == "2025-05-10T00:00:00Z")
    project.store = worker.url
    rows = project.rows("export", "--token-file=token", "--cut=2025-03-15", "--cut=2025-05-01")
    assert columns_of(rows, "cut_date", "d_id", "team_budget", "res_best") == [
        ("2025-03-15", 7, 100, 4),
        ("2025-05-01", 7, 200, None),
        ("2025-05-01", 8, 100, None),
    ]
