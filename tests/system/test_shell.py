"""`cutline shell`, at a real terminal and from a script."""

import pexpect
import pytest

from tests.support.program import RELEASE_PROGRAM, events_graph


@pytest.fixture
def open_shell(project):
    shells = []

    def spawn():
        program, *arguments = project.command("shell")
        environment = {**project.environment(), "HOME": str(project.folder), "TERM": "dumb"}
        shells.append(
            pexpect.spawn(
                program,
                arguments,
                cwd=project.folder,
                env=environment,
                encoding="utf-8",
                dimensions=(50, 200),
                use_poll=True,
            )
        )
        shells[-1].expect_exact("cutline> ")
        return shells[-1]

    yield spawn
    for shell in shells:
        shell.close(force=True)


def say(shell, text, prompt="cutline> "):
    shell.sendline(text)
    shell.expect_exact("\n" + prompt)
    return shell.before


def test_the_slice_shows_in_the_prompt_and_applies_to_queries(project, shop, open_shell):
    shell = open_shell()
    say(shell, r"\slice 12.34%", "cutline 12.34%> ")
    count = len(project.rows("export", "--slice-percent", 12.34))
    assert f"({count} rows)" in say(shell, "select cust_id from features;", "cutline 12.34%> ")
    assert "0.1 to 100" in say(shell, r"\slice 0.01", "cutline 12.34%> ")
    say(shell, r"\slice keys 3,4", "cutline 2 keys> ")
    say(shell, "select cust_id, ord_n", "cutline 2 keys| ")
    shown = say(shell, "from features order by 1;", "cutline 2 keys> ")
    counts = shop.sql(
        "select ord_n from features where cust_id in (3, 4) order by cust_id"
    ).fetchall()
    assert (
        f"cust_id  ord_n\r\n-------  -----\r\n      3  {counts[0][0]:5}\r\n      4  "
        f"{counts[1][0]:5}"
    ) in shown
    assert " ms" in shown
    say(shell, r"\slice off")
    assert "(200 rows)" in say(shell, "select cust_id from features;")


def test_names_complete_and_history_lasts(shop, open_shell):
    shell = open_shell()
    assert "ord_spend_30d\r\n-------" in say(shell, "sel\t ord_sp\t from feat\t limit 1;")
    shell.sendeof()
    shell.expect(pexpect.EOF)
    assert "ord_spend_30d\r\n-------" in say(open_shell(), "\x10")


def test_a_session_is_stable_until_it_is_refreshed(project, shop, open_shell):
    shell = open_shell()
    project.write("customers.csv", "777,New\n", "a")
    project.run("ingest")
    query = "select cust_name from features where cust_id = 777;"
    assert "(0 rows)" in say(shell, query)
    say(shell, r"\refresh")
    assert "(1 row)" in say(shell, query)


def test_ctrl_c_cancels_the_query_and_leaves_the_session(project, open_shell):
    project.program = RELEASE_PROGRAM  # The sanitizers make the wait ten times as long.
    project.write(
        "a.csv", "k,x,ts\n" + "".join(f"1,{i * 7919 % 60000},{i}\n" for i in range(60000))
    )
    project.graph(
        events_graph(
            "a.csv",
            {"x": "int", "ts": {"type": "timestamp", "unit": "s"}},
            ["count(*) as n"],
            date_key="ts",
        )
    )
    project.run("ingest")
    shell = open_shell()
    say(shell, r"\history on", "cutline history> ")
    shell.sendline("select k, median(x + epoch(cut_date)) from events group by k;")
    shell.expect("computing")
    shell.sendintr()
    shell.expect_exact("cancelled\r\ncutline history> ", timeout=10)
    shell.send("half a line")
    shell.expect_exact("half a line")
    shell.sendintr()
    shell.expect_exact("cutline history> ")
    say(shell, r"\history off")
    assert "60000" in say(shell, "select e_n from features;")


def test_a_script_runs_until_its_first_error(project, shop):
    script = (
        "\\d\n\\d orders\n\\cut 2024-01-01\nselect ord_n from features limit 1;\nselect oops "
        "from features;\n\\d features\n"
    )
    done = project.run("shell", input=script, status=2)
    assert (
        "1500 stored rows" in done.stdout
        and "amount" in done.stdout
        and "\n    0\n(1 row)" in done.stdout
    )
    assert "oops" in done.stderr and "a label" not in done.stdout


def test_statements_end_at_semicolons_outside_strings_and_comments(project, shop):
    script = """-- a note; with a semicolon
        select 'one' from features limit 1; select 'a;
\\q' from features limit 1; -- the end
        select cust_id
        \\slice keys 7
        from features;
        quit;
        select 'never' from features;"""
    printed = project.run("shell", input=script).stdout
    assert "one" in printed and "a;\\x0a\\q" in printed and "never" not in printed
    assert printed.count("(1 row)") == 3


def test_a_table_is_whole_unless_it_is_long(project, shop):
    query = ("query", "--format", "table", "select cust_id from features")
    assert project.run(*query).stdout.count("\n") == 200 + 3
    printed = project.run(
        *query, "--from", "2024-03-01", "--to", "2024-03-03", "--every", "1d"
    ).stdout
    assert printed.count("\n") == 40 + 3 and "(600 rows; the first 40 are shown)" in printed
