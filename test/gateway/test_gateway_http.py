"""HTTP itself: sizes, framing and connections."""

import contextlib
import email.utils
import gzip
import resource
import select
import time

import pytest
from throwaway import wait_until

LIMIT = 64 * 1024
POST = b"POST /api/v1/ids HTTP/1.1\r\nHost: gateway\r\n"
NEW_ID = POST + b"Content-Length: 2\r\n\r\n{}"


@pytest.mark.parametrize("framing", [(), ("-H", "Transfer-Encoding: chunked"), ("-H", "Expect: 100-continue")])
def test_a_body_may_be_64_kb_and_no_more(gateway, framing):
    body = b'{"format": "ulid"}'
    assert gateway.curl("/api/v1/ids", *framing, body=body.rjust(LIMIT)).ok()["format"] == "ulid"
    for size in (LIMIT + 1, 5_000_000):
        assert "64 kB" in gateway.curl("/api/v1/ids", *framing, body=body.rjust(size)).problem(413)


def test_a_compressed_body_is_never_inflated(gateway):
    reply = gateway.curl("/api/v1/ids", "-H", "Content-Encoding: gzip", body=gzip.compress(b"{}".rjust(10 * LIMIT)))
    assert "Content-Encoding" in reply.problem(415)


def test_a_response_is_whole_and_plain_whatever_the_headers(gateway):
    headers = ["Range: bytes=0-3", "Accept-Encoding: br, gzip", "Content-Type: multipart/form-data; boundary=x"]
    options = [word for header in headers for word in ("-H", header)]
    assert len(gateway.curl("/api/v1/ids/batch", *options, body={"count": 100}).ok()["ids"]) == 100


@pytest.mark.parametrize("request_bytes, status", [
    pytest.param(POST + b"Content-Length: 99999999999\r\n\r\n", 413, id="too large, before it is sent"),
    pytest.param(POST + b"Content-Length: 70000\r\n\r\n" + NEW_ID, 413, id="a request inside a refused body"),
    pytest.param(b"PUT /metrics HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n" % len(NEW_ID) + NEW_ID, 405,
                 id="unread body"),
    pytest.param(POST + b"Content-Length: -1\r\n\r\n", 400, id="negative length"),
    *(pytest.param(POST + header + b'\r\n\r\n{"format":"ulid"}', 400, id=header.decode()) for header in (
        b"Content-Length : 17", b"Content-Length\t: 17", b"Content-Length 17", b"Content-Length: 17x", b"Content-Length:",
        b"Content-Length: 17\r\nContent-Length: 0", b"Transfer-Encoding : chunked", b"Transfer-Encoding: gzip")),
    pytest.param(POST + b"Content-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n{}", 400, id="two framings"),
    pytest.param(POST + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n", 400, id="bad chunk"),
    pytest.param(POST + b"Transfer-Encoding: chunked\r\n\r\n" + b"0" * 10 * LIMIT, 413, id="long chunk header"),
    pytest.param(POST + b"Padding: x\r\n" * 4000, 431, id="many headers"),
    pytest.param(b"GET /" + b"x" * LIMIT, 414, id="long URI"),
    pytest.param(b"GET /livez HTTP/1.1\r\n\r\n", 400, id="no Host"),
    pytest.param(POST + b"Host: other\r\n\r\n", 400, id="two Hosts"),
    pytest.param(b"GET /livez HTTP/1.1\r\nHost: a b/c\r\n\r\n", 400, id="bad Host"),
    pytest.param(b"hello\r\n\r\n", 400, id="not HTTP"),
])
def test_a_request_that_is_not_read_to_its_end_is_the_connections_last(gateway, request_bytes, status):
    with gateway.wire() as wire:
        reply = wire.send(request_bytes).reply()
        reply.problem(status)
        assert reply.headers["Connection"] == "close"
        assert wire.is_closed()


def test_a_connection_carries_pipelined_requests_and_survives_errors(gateway):
    with gateway.wire() as wire:
        wire.send(NEW_ID + POST + b"Content-Length: 1\r\n\r\n{" + NEW_ID * 200)
        ids = [int(wire.reply().ok()["id"])]
        wire.reply().problem(400)
        ids += [int(wire.reply().ok()["id"]) for _ in range(200)]
        assert ids == sorted(set(ids))
        wire.send(POST + b"Connection: close\r\n\r\n").reply().ok()
        assert wire.is_closed()


def test_a_request_that_never_ends_is_given_up_on(gateway):
    with gateway.wire() as in_head, gateway.wire() as in_body:
        in_head.send(POST)
        in_body.send(NEW_ID[:-1])
        for wire in (in_head, in_body):
            assert "10 seconds" in wire.reply().problem(408)
            assert wire.is_closed()


def test_head_gets_no_body(gateway):
    with gateway.wire() as wire:
        response = wire.send(b"HEAD /api/v1/health HTTP/1.0\r\n\r\n").file.read()
    assert response.startswith(b"HTTP/1.1 200 ") and response.endswith(b"\r\n\r\n")


def test_a_target_may_be_a_whole_url(gateway):
    def get(target):
        return gateway.curl("/", "--request-target", target)

    assert get("HTTP://[::1]:8080/api/v1/ids/5/info?format=discord").ok()["format"] == "discord"
    assert get("https://gateway/livez").status == 200
    for target in ("http://livez", "http://gateway?/livez", "//gateway/livez"):
        get(target).problem(404)


def test_every_response_has_the_date(gateway):
    for request in (NEW_ID, b"hello\r\n\r\n"):
        before = int(time.time()) - 1
        with gateway.wire() as wire:
            date = wire.send(request).reply().headers["Date"]
        assert date in [email.utils.formatdate(second, usegmt=True) for second in range(before, int(time.time()) + 1)]


@pytest.mark.parametrize("version, first_status", [(b"1.0", b"200"), (b"1.1", b"100")])
def test_only_http_1_1_is_told_to_continue(gateway, version, first_status):
    with gateway.wire() as wire:
        wire.send(POST.replace(b"1.1", version) + b"Expect: 100-continue\r\nContent-Length: 2\r\n\r\n{}")
        assert wire.file.readline().split()[1] == first_status


def test_many_clients_keep_their_connections_at_once(gateway):
    with contextlib.ExitStack() as stack:
        wires = [stack.enter_context(gateway.wire()) for _ in range(128)]
        ids = {wire.send(NEW_ID).reply().ok()["id"] for _ in range(2) for wire in wires}
    assert len(ids) == 256


def test_idle_connections_are_kept_while_there_is_room_and_then_give_way(new_gateway, conninfo):
    def closed(wires):
        poll = select.poll()
        for wire in wires:
            poll.register(wire.socket, select.POLLIN)
        return len(poll.poll(0))

    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most_files < 6000:
        pytest.skip("the limit on open files is too low")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    gateway = new_gateway("--database", conninfo)
    with contextlib.ExitStack() as stack:
        # After a request, only the lack of room ends a connection within a minute.
        request = b"GET /livez HTTP/1.1\r\nHost: gateway\r\n\r\n"
        early = [stack.enter_context(gateway.wire()).send(request) for _ in range(3000)]
        assert {wire.reply().status for wire in early} == {200}
        assert gateway.curl("/livez").status == 200 and closed(early) == 0
        for _ in range(1100):
            stack.enter_context(gateway.wire()).send(request)
        assert gateway.curl("/livez").status == 200
        wait_until(lambda: closed(early) > 500, "idle connections to be closed", timeout=30)
