"""The gateway's part of scripts/demo: starts it, and calls its routes with curl."""

from __future__ import annotations

import json
import shlex
import subprocess
import sys

from gateway_process import Gateway
from throwaway import Server


def curl(*arguments: str) -> str:
    command = ["curl", "-sS", "--noproxy", "127.0.0.1", *arguments]
    print(f"\n$ {shlex.join(command)}", flush=True)
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=60).stdout
    print(output, end="")
    return output


def run(server: Server) -> None:
    with Gateway("--registry", server.conninfo()) as gateway:
        print(f"idgen-gateway serves REST at {gateway.url} and gRPC at {gateway.grpc_address}.")
        api = f"{gateway.url}/api/v1"
        new_id = json.loads(curl("-X", "POST", f"{api}/ids"))["id"]
        curl(f"{api}/ids/{new_id}/info")
        curl("-d", '{"format": "uuid_v7"}', f"{api}/ids")
        curl("-d", '{"format": "ulid", "count": 3}', f"{api}/ids/batch")
        curl("-d", '{"count": 10001}', f"{api}/ids/batch")
        curl(f"{api}/health")
        if sys.stdin.isatty():
            print("\nThe gateway is still running: try these in another terminal. Press Enter to stop.", flush=True)
            sys.stdin.readline()
        gateway.stop()
