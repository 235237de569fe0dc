"""Stops one of a server's background processes, and leaves the others running."""

import os
import signal
from pathlib import Path

from throwaway import wait_until

RESTS = "SELECT 1 FROM pg_stat_activity WHERE pid = %s AND wait_event_type = 'Activity'"


def stop_at_rest(server, pid):
    """A process that is stopped at work may hold a lock, for which the others would then wait for ever."""

    def stopped_at_rest():
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: "State:\tT" in Path(f"/proc/{pid}/status").read_text(), "the process to stop")
        rests = connection.execute(RESTS, [pid]).fetchall()
        if not rests:
            os.kill(pid, signal.SIGCONT)
        return rests

    with server.connect() as connection:
        wait_until(stopped_at_rest, "the process to rest")
    return pid


def stop_wal_writer(server):
    return stop_at_rest(server, server.value("SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'"))
