"""A store opens though tzdata lacks its zones' names, and goes on under their present ones."""

import subprocess
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from tests.compatibility.make import KEPT
from tests.compatibility.zones import ZONES, write_sources

CUT = "2030-01-01T00:00:00Z"


def test_only_a_zone_with_no_present_name_needs_a_rebuild(project):
    subprocess.run(["tar", "xzf", KEPT / "zones.tar.gz"], cwd=project.folder, check=True)
    noons = [datetime(2024, 7, 1, 12, tzinfo=ZoneInfo(zone)) for zone in ZONES.values()]
    wanted = [noon.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") for noon in noons]
    [row] = project.rows("export", "--cut", CUT)
    assert list(row.values())[2:] == wanted

    write_sources(project, ZONES)
    assert 'unknown time zone "PST"' in project.refusal("ingest", status=2)
    write_sources(project, ZONES.values())
    assert "--rebuild n5" in project.refusal("ingest", status=2)
    assert project.snapshot("--rebuild", "n5", "--rebuild", "n6", cut=CUT) == {1: wanted}
