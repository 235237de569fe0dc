"""libFuzzer, with the address and undefined-behaviour sanitizers, over the parsers of text.

    IDGEN_FUZZ_SECONDS=600 scripts/test slow_fuzz

Each target runs that long, or a minute. IDGEN_FUZZ_SEED repeats a seed. The corpora stay in $WORK/build/fuzz, beside
any input that failed.
"""

import os
import random
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["WORK"], "build", "fuzz")
SECONDS = int(os.environ.get("IDGEN_FUZZ_SECONDS", 60))
SEED = int(os.environ.get("IDGEN_FUZZ_SEED", random.randrange(1, 2**31)))

LAYOUTS = [
    "twitter",
    "sonyflake",
    "epoch=2025-01-01 time=41 node=10 sequence=12",
    "epoch=2020-02-29T12:30:45.120Z, tick=10ms, time=39, sequence=8, datacenter=8, worker=8",
    "epoch=1288834974657 time=48 datacenter=1 worker=1 sequence=1",
    "epoch=0 tick=1s time=31 sequence=21 node=11",
    "epoch=1582136402000 time=51 node=6 sequence=6",
]
SAMPLES = [
    *LAYOUTS,
    *(f"4503599627370\n{layout}" for layout in LAYOUTS),
    "1748722046063489066",
    "9223372036854775807\ninstagram",
    "1,748,722,046,063,489,066",
    "1.74872E+18",
    "0x609c2cf98dc9fa21",
    "1234567890123456\nsmalltimeid",
    "urn:uuid:017f22e2-79b0-7cc3-98c4-dc0c0c07398f",
    "{C232AB00-9414-11EC-B3C8-9F6BDECED846}\nuuid_v1",
    "1ec9414c232a6b00b3c89f6bdeced846",
    "919108f7-52d1-4320-9bac-f847db4148a8\nuuid",
    "01ARZ3NDEKTSV4RRFFQ69G5FAV",
    "7ZZZZZZZZZZZZZZZZZZZZZZZZZ\ntypeid",
    'ObjectId("507f1f77bcf86cd799439011")',
    "507f1f77bcf86cd799439011",
    "000PwXk3Qa00Gc5tR2mZ",
    "ffffffffffffffffffffffffffffff\nsnowcrystal",
    "YJws-Y3J-iEAAAAAAAAAAA",
    "api_key_01h455vb4pex5vsknk084sn02q",
    "0ujtsYcgvSTl8PAuAdqWYSMnLOv",
    "aWgEPTl1tmebfsQzFP4bxwgy80V",
    "9m4e2mr0ui3e8a215n4g",
    "V1StGXR8_Z5jdHi6B-myT",
    "V1StGXR8\nnanoid",
    "“1748722046063489066”\u00a0",
    "https://x.com/a/status/1748722046063489066/photo/1?s=20",
    "discord.com/channels/@me/1/175928847299117063",
    "<@!175928847299117063>",
    '{"_id": {"$oid": "507f1f77bcf86cd799439011"}, "user_id": 1,234}',
    "usr_01ARZ3NDEKTSV4RRFFQ69G5FAV",
    "AX8i4nmwfMOYxNwMDAc5jw==",
    "0AWE5HZP3SKTK\ntsid",
    "08:00:2b:01:02:03",
    "0800.2b01.0203",
    "2024-02-29T23:59:59.999Z",
    "2024-01-20 15:00+00:00",
    '{"id": 1, "id_str": "1748722046063489066", "user": [{"id": 2.0}], "url": "https:\\/\\/a.b\\/?id=5"}',
    '{"$binary": {"base64": "AY6benn8ct6YYOp6BzRluA==", "subType": "04"}}',
    "Key (tenant, id)=(7, 1865378073580453237) already exists.",
    "see https://web.archive.org/web/2024/https://cdn.discordapp.com/emojis/1075115894493549575.webp",
    "linkedin.com/feed/update/urn%3Ali%3Ashare%3A7015594236391438691/",
    "https://www.instagram.com/p/DCYIsmSs8pm/",
    "at://someone.example/app.bsky.feed.post/3lbnj5cbyi2ua",
    "</report:1287676383613672639>",
    "-Nu05Sk_zGS9KJwt8cGv\nfirebase",
    "52d48b01-2be0-257f-8733-a71d71992790",
    "068dfcb3-a6e1-7085-81a5-bd5884dd01fa\nuuid_v7_draft",
    "11cd63465002aab48a1c0f222293ea28f8a88518",
    "sales-order-1677090268598747859.0",
]
# The first line of each is the value of --column.
FILES = [
    '\nTitle,,\n,,\nn,id,note\r\n1,"=""1748722046063489066""","a\nb"\r\n2,\\N,\r\n',
    '2\n"open\t1748722046063489066\nshut"\t175928847299117063\n\\.\n',
    "id\n n |         id\n---+--------------------\n | | 175928847299117063\n(1 row)\n",
    "\n┌───┬───┐\n│ a │ b │\n├───┼───┤\n│ 1 │ 01ARZ3NDEKTSV4RRFFQ69G5FAV │\n└───┴───┘\n",
    'a.id\n[\n{"a": {"id": "1748722046063489066"}},\nnull\n]\n{"a": [{"id": 1}]}\n',
    "\nid;n\n1,74872E+18;1\n175928847299117063;2\n",
]


@pytest.mark.timeout(SECONDS + 300)
@pytest.mark.parametrize("target", ["codecs", "inspect", "files"])
def test_parsers_under_libfuzzer(target):
    corpus = BUILD / f"corpus-{target}"
    corpus.mkdir(exist_ok=True)
    for number, sample in enumerate(FILES if target == "files" else SAMPLES):
        (corpus / f"sample-{number}").write_text(sample, encoding="utf-8")
    command = [
        BUILD / "parsers",
        f"-seed={SEED}",
        f"-max_total_time={SECONDS}",
        "-max_len=300",
        "-reload=0",
        "-print_funcs=0",
        f"-artifact_prefix={BUILD}/",
    ]
    done = subprocess.run([*command, f"--{target}", corpus], capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and "Done" in done.stderr, f"seed {SEED}\n{done.stderr[-6000:]}"
    print(target, done.stderr.splitlines()[-1])
