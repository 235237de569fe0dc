"""IDs for a given time, put together as each service describes them, and ways to read them back."""

import os
import string
import subprocess
import uuid
from datetime import datetime, timedelta, timezone
from pathlib import Path

PROGRAM = Path(os.environ["WORK"], "build/cli/src/cli/idgen")
NOW = datetime(2026, 6, 10, 12, tzinfo=timezone.utc)
UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def ms(time):
    return (time - UNIX_EPOCH) // timedelta(milliseconds=1)


def in_digits(number, digits, length):
    return "".join(digits[number // len(digits) ** place % len(digits)] for place in reversed(range(length)))


def twitter(time, rest=0x2302A):
    return (ms(time) - 1288834974657) << 22 | rest


def discord(time):
    return (ms(time) - 1420070400000) << 22 | 0x20007


def instagram(time):
    return (ms(time) - 1314220021721) << 23 | 0x14F389


def linkedin(time):
    return ms(time) << 22 | 0x1ABCD


def tiktok(time):
    return ms(time) // 1000 << 32 | 0x6E4C0D05


def yitter(time):
    return (ms(time) - 1582136402000) << 12 | 1 << 6 | 5


def shortcode(time):
    return in_digits(instagram(time), string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_", 11)


def bluesky(time):
    return in_digits(ms(time) * 1000 << 10 | 27, "234567" + string.ascii_lowercase, 13)


def firebase(time):
    return in_digits(ms(time), f"-{string.digits}{string.ascii_uppercase}_{string.ascii_lowercase}", 8) + "zGS9KJwt8cGv"


def uuid_v7(time, rand_a=0xCC3):
    return uuid.UUID(f"{ms(time):012x}7{rand_a:03x}98c4dc0c0c07398f")


def read(sql, text, name=None):
    return sql("SELECT * FROM idgen_inspect(%s::text, %s)", str(text), name)


def inspect(data, *arguments, **options):
    """Runs the program on a file's text or bytes, with its clock at NOW."""
    library = next(Path("/usr/lib").glob("*/faketime/libfaketime.so.1"))
    options["env"] = {"LD_PRELOAD": str(library), "FAKETIME": f"@{NOW:%F %T}", "TZ": "UTC"}
    data = data.encode() if isinstance(data, str) else data
    return subprocess.run([PROGRAM, "inspect", *arguments], input=data, capture_output=True, timeout=200, **options)
