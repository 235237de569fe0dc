"""The exporter's queries give the metrics that the alert rules expect, and the rules fire as they say."""

import os
import re
import subprocess
import urllib.request
from pathlib import Path

from recipes import OWNER, ROOT
from throwaway import clean_environment, free_port, wait_until

PROGRAMS = Path(os.environ["WORK"], "prometheus/usr/bin")
EXAMPLE = ROOT / "examples/prometheus"


def test_promtool_accepts_the_rules_and_they_fire():
    subprocess.run([PROGRAMS / "promtool", "check", "rules", EXAMPLE / "alerts.yml"], check=True)
    subprocess.run([PROGRAMS / "promtool", "test", "rules", ROOT / "test/check/alerts_test.yml"], check=True)


def test_the_exporter_serves_the_findings(shared_server, database):
    table = "CREATE TABLE events (id bigint DEFAULT idgen_snowflake()) PARTITION BY RANGE (id)"
    shared_server.query(table, database=database)
    address = f"127.0.0.1:{free_port()}"
    command = [PROGRAMS / "prometheus-postgres-exporter", "--disable-default-metrics", "--disable-settings-metrics"]
    command += [f"--web.listen-address={address}", f"--extend.query-path={EXAMPLE / 'queries.yml'}"]
    source = {"DATA_SOURCE_NAME": shared_server.conninfo(database, OWNER) + " sslmode=disable"}

    def scrape():
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{address}/metrics").read()
        except OSError:
            return None

    with subprocess.Popen(command, env=clean_environment() | source) as exporter:
        try:
            metrics = wait_until(scrape, "the exporter").decode()
        finally:
            exporter.terminate()
    assert re.search(
        r'^idgen_findings{code="partition_missing",level="failure",object="public.events".*} 1$', metrics, re.M
    )
    assert re.search(r"^idgen_health_failing{.*} 0$", metrics, re.M)


def test_the_manual_explains_every_code_and_the_rules_name_no_other():
    sources = [*ROOT.glob("sql/[icp]*/*.sql"), *ROOT.glob("src/pg/**/*.cpp"), *ROOT.glob("src/cli/doctor/*.cpp")]
    before_severity = r"""(?:SELECT|DISTINCT|\{|\)) ?['"]([a-z]+(?:_[a-z]+)+|standby)['"](?:::text)?,"""
    before_severity += r"""\s*(?:CASE[^;]*?THEN |[\w >]+ \? )?['"]?(?:failure|warning|advice)\b"""
    codes = {code for path in sources for code in re.findall(before_severity, path.read_text())}
    assert {"standby", "clock_behind", "key_ahead_of_mark", "feed_stalled", "clocks_differ"} <= codes
    assert codes - set(re.findall(r"`(\w+)`", (ROOT / "docs/operating.md").read_text())) == set()
    named = re.findall(r'code[=!~]+"(.*?)"', (EXAMPLE / "alerts.yml").read_text())
    assert {code for names in named for code in names.split("|")} - codes == set()
