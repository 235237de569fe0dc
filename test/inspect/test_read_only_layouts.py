"""Layouts that count seconds or have more than 48 bits of time, in both editions."""

import subprocess
from datetime import datetime, timedelta, timezone

import psycopg
import pytest
from pasting import PROGRAM, ms
from recipes import EDITIONS, database_with

TIME = datetime(2024, 3, 5, 6, 7, 8, 900_000, tzinfo=timezone.utc)
# Each layout's epoch and tick in milliseconds, the bits below its time, and node 3 with sequence 5 in those.
LAYOUTS = {
    "frostflake": (0, 1000, 32, 5 << 11 | 3),
    "yitter": (1582136402000, 1, 12, 3 << 6 | 5),
    "epoch=2016-05-19T16:00:00Z tick=1s time=28 node=22 sequence=13": (1463673600000, 1000, 35, 3 << 13 | 5),
}


def boundary(layout, time):
    epoch, tick, shift, _ = LAYOUTS[layout]
    return (ms(time) - epoch) // tick << shift


@pytest.fixture(scope="module", params=EDITIONS)
def edition(request, shared_server):
    with database_with(shared_server, request.param, "public") as name, shared_server.connect(name) as connection:
        yield connection


@pytest.mark.parametrize("layout", LAYOUTS)
def test_ids_are_read_but_not_generated(edition, layout):
    _, tick, _, rest = LAYOUTS[layout]
    id, start = boundary(layout, TIME) | rest, TIME - timedelta(milliseconds=ms(TIME) % tick)
    query = f"""SELECT snowflake_timestamp({id}, '{layout}'), snowflake_from_timestamp('{TIME}', '{layout}'),
                       snowflake_make('{TIME}', 3, 5, '{layout}'), created_at, node_id, sequence
                FROM snowflake_parse({id}, '{layout}')"""
    assert edition.execute(query).fetchone() == (start, boundary(layout, TIME), id, start, 3, 5)
    for call in ["snowflake_nextval({})", "idgen_snowflake({})", "snowflake_batch(2, {})"]:
        with pytest.raises(psycopg.errors.FeatureNotSupported):
            edition.execute("SELECT " + call.format(f"'{layout}'"))


def test_their_presets_are_listed(edition):
    presets = dict(edition.execute("SELECT name, layout::text FROM idgen_internal.presets()"))
    assert presets["frostflake"] == "epoch=1970-01-01 tick=1s time=31 sequence=21 node=11"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_partitions_and_filters_follow(edition, layout):
    midnight = datetime(2024, 3, 5, tzinfo=timezone.utc)
    times = [midnight + timedelta(seconds=seconds) for seconds in range(-2, 3)]
    ids = [boundary(layout, time) | rest for time in times for rest in (0, LAYOUTS[layout][3])]
    with edition.transaction(force_rollback=True):
        edition.execute("CREATE TABLE t (id bigint PRIMARY KEY) PARTITION BY RANGE (id)")
        edition.execute(f"SELECT idgen_create_partitions('t', '{layout}', '2024-03-04Z', '2024-03-06Z', '1 day')")
        placed = edition.execute("INSERT INTO t SELECT unnest(%s::bigint[]) RETURNING tableoid::regclass::text", [ids])
        assert [name[-2:] for (name,) in placed] == ["04"] * 4 + ["05"] * 6
        for bound in [midnight, midnight + timedelta(milliseconds=500)]:
            for operator, test in {">=": bound.__le__, ">": bound.__lt__, "<": bound.__gt__, "=": bound.__eq__}.items():
                query = f"SELECT id FROM t WHERE snowflake_timestamp(id, '{layout}') {operator} '{bound}' ORDER BY id"
                assert [id for (id,) in edition.execute(query)] == [
                    id for n, id in enumerate(ids) if test(times[n // 2])
                ]
        if edition.info.dbname.endswith("extension"):
            query = f"EXPLAIN SELECT id FROM t WHERE snowflake_timestamp(id, '{layout}') >= '{midnight}'"
            plan = str(edition.execute(query).fetchall())
            assert "03_05" in plan and "03_04" not in plan and str(boundary(layout, midnight)) in plan


@pytest.mark.parametrize("layout", LAYOUTS)
def test_generators_that_take_a_name_refuse_them(sql, layout):
    for call in [f"idgen_generate('{layout}')", f"snowflake_at('{TIME}', '{layout}')"]:
        with pytest.raises(psycopg.errors.FeatureNotSupported):
            sql(f"SELECT {call}")
    assert subprocess.run([PROGRAM, "generate", layout], capture_output=True).returncode == 2
