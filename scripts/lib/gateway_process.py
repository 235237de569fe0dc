"""A running idgen-gateway for the tests, the benchmark and the demo.

The program is $IDGEN_GATEWAY, which scripts/lib/gateway.sh exports.
"""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from throwaway import clean_environment, wait_until

FREE_PORTS = ("--http", "127.0.0.1:0", "--grpc", "127.0.0.1:0")


class Gateway:
    """Starts the program and waits until it listens. `url` and `grpc_address` are empty for a port not served."""

    def __init__(self, *arguments: object, listen: Sequence[str] = FREE_PORTS,
                 env: Mapping[str, str] | None = None, program: str | None = None) -> None:
        self.log_file = tempfile.NamedTemporaryFile(prefix="idgen-gateway-")
        self.process = subprocess.Popen([program or os.environ["IDGEN_GATEWAY"], *listen, *map(str, arguments)],
                                        stdin=subprocess.DEVNULL, stderr=self.log_file, env=env or clean_environment())
        try:
            addresses = wait_until(self._addresses, "the gateway to listen")
        except BaseException:
            self.destroy()
            raise
        self.url = next((address for address in addresses if address.startswith("http")), "")
        self.grpc_address = next((address.split("//")[1] for address in addresses if address.startswith("grpc")), "")

    def __enter__(self) -> Gateway:
        return self

    def __exit__(self, *_: object) -> None:
        self.destroy()

    def _addresses(self) -> list[str]:
        if self.process.poll() is not None:
            raise RuntimeError(f"the gateway exited with status {self.process.returncode}:\n{self.log()}")
        line = re.search(r"^idgen-gateway: listening on (.*)\n", self.log(), re.MULTILINE)
        return line[1].split() if line else []

    def log(self) -> str:
        return Path(self.log_file.name).read_text(errors="replace")

    def stop(self) -> int:
        """Sends SIGTERM, and gives the exit status."""
        self.process.terminate()
        return self.process.wait(60)

    def destroy(self) -> None:
        self.process.kill()
        self.process.wait()
        self.log_file.close()
