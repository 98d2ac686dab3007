"""An entity's records and values, as a service gives them."""

import yaml

from tests.support.shop import CUT, GRAPH


def test_a_timeline_has_the_records_at_every_depth_that_a_role_may_read(project, shop):
    graph = yaml.safe_load(GRAPH)
    graph["nodes"]["returns"]["roles"] = ["risk"]
    project.graph(graph)
    project.write("tokens", "a-long-token-of-risk risk\na-long-token-of-sales sales\n")
    service = project.serve("--token-file", "tokens")

    def timeline(role, **more):
        headers = {"Authorization": f"Bearer a-long-token-of-{role}"}
        body = {"key": 3, "cut": CUT, **more}
        answer = service.http.post("/v1/timeline", json=body, headers=headers).json()
        lines = {
            node["node"]: [each["line"] for each in node["events"]] for node in answer["nodes"]
        }
        return {each["column"]: each["value"] for each in answer["features"]}, lines

    def lines_of(table, where):
        rows = shop.sql(f"select rowid + 2 from {table} where {where} order by ts, rowid")
        return [line for (line,) in rows.fetchall()]

    orders = lines_of("orders", "customer_id = 3")
    returns = lines_of("returns", "order_id in (select id from orders where customer_id = 3)")
    values, lines = timeline("risk")
    assert returns and lines == {"customers": [5], "orders": orders, "returns": returns}
    [exported] = project.rows("export", "--slice-key=3")
    assert values.items() <= exported.items() and "ord_n" in values
    assert timeline("sales", limit=2)[1] == {"customers": [5], "orders": orders[-2:]}
    later = lines_of("orders", f"customer_id = 3 and ts >= '{CUT}'")
    assert timeline("sales", **{"from": CUT})[1]["orders"] == later
