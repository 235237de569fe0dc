// Reads the name or the description of a 64-bit layout. The rules are those of src/core/formats/layout.cpp.
import { badText } from "./errors.js";

export interface Bits {
  epochMs: number;
  tickMs: number;
  time: number;
  node: number;
  /** The node's low bits, if it is split into a datacenter and a worker. */
  worker: number;
  sequence: number;
  sequenceFirst: boolean;
}

// The tests compare this with the presets of both editions.
const PRESETS = new Map([
  ["twitter", "epoch=1288834974657"],
  ["instagram", "epoch=1314220021721 time=40 node=13 sequence=10"],
  ["discord", "epoch=2015-01-01"],
  ["sonyflake", "epoch=2014-09-01 tick=10ms time=39 sequence=8 node=16"],
  ["mastodon", "epoch=0 time=47 node=0 sequence=16"],
  ["pgedge", "epoch=2023-01-01 node=10"],
  ["js53", "epoch=2025-01-01 node=4 sequence=8"],
  ["tsid", "epoch=2020-01-01 node=10"],
  ["linkedin", "epoch=0 node=10"],
  ["tiktok", "epoch=0 tick=1s time=31 node=10 sequence=22"],
  ["frostflake", "epoch=0 tick=1s time=31 sequence=21 node=11"],
  ["yitter", "epoch=1582136402000 time=51 node=6 sequence=6"],
]);
const TICKS = new Map([
  ["1ms", 1],
  ["10ms", 10],
  ["1s", 1000],
  ["1000ms", 1000],
]);
const TWITTER_EPOCH = 1288834974657;
const YEAR_10000 = 253402300800000;
const LONGEST_TEXT = 1000;

type Refuse = (expected: string) => never;

function readEpoch(text: string, refuse: Refuse): number {
  // Eight digits are far likelier a date without hyphens, and ten Unix seconds, than a time in 1970.
  if (/^-?\d+$/.test(text) && text.length !== 8 && text.length !== 10) {
    return Number(text);
  }
  const [, day = "", minute = "00:00", second = "00", fraction = ""] =
    /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d:\d\d)(?::(\d\d)(?:\.(\d{1,3}))?)?)?(?:z|\+00|\+00:00)?$/.exec(text) ?? [];
  const iso = `${day}T${minute}:${second}.${fraction.padEnd(3, "0")}Z`;
  const time = new Date(iso);
  // A Date would take February 30 for a day in March.
  return time.toJSON() === iso
    ? time.getTime()
    : refuse("an epoch such as 2025-01-01, 2025-01-01T12:00:00Z or Unix milliseconds");
}

function readValue(key: string, text: string, refuse: Refuse): number {
  if (key === "epoch") {
    return readEpoch(text, refuse);
  }
  if (key === "tick") {
    return TICKS.get(text) ?? refuse("tick=1ms, tick=10ms or tick=1s");
  }
  return /^(-0+|\d+)$/.test(text) && Number(text) <= 63 ? Number(text) : refuse("a number of bits from 0 to 63");
}

/** The values by key, in the description's order. */
function readTerms(description: string, refuse: Refuse): Map<string, number> {
  const terms = new Map<string, number>();
  // A space before a digit stays in the value, as in a date and time.
  const term = /(epoch|tick|time|node|datacenter|worker|sequence)\s*=\s*((?:[^\s,]| (?=\d))*)[\s,]*/y;
  do {
    const [, key = "", text = ""] =
      term.exec(description) ??
      refuse(`one of ${[...PRESETS.keys()].join(", ")}, or pairs such as "epoch=2025-01-01 time=41 node=10 sequence=12"`);
    if (terms.has(key)) {
      refuse("each key at most once");
    }
    terms.set(key, readValue(key, text, refuse));
  } while (term.lastIndex < description.length);
  return terms;
}

function assemble(terms: Map<string, number>, refuse: Refuse): Bits {
  const keys = [...terms.keys()];
  const before = (a: string, b: string) => terms.has(a) && keys.indexOf(a) < keys.indexOf(b);
  const nodeKeys = ["node", "datacenter", "worker"];
  if (terms.has("node") && (terms.has("datacenter") || terms.has("worker"))) {
    refuse("either node, or datacenter and worker");
  }
  if ([...nodeKeys, "sequence"].some((key) => before(key, "time"))) {
    refuse("time before the other fields");
  }
  if (before("worker", "datacenter") || (before("datacenter", "sequence") && before("sequence", "worker"))) {
    refuse("worker right after datacenter");
  }

  const datacenter = terms.get("datacenter") ?? 5;
  const worker = terms.get("worker") ?? 5;
  return {
    epochMs: terms.get("epoch") ?? TWITTER_EPOCH,
    tickMs: terms.get("tick") ?? 1,
    time: terms.get("time") ?? 41,
    node: terms.get("node") ?? datacenter + worker,
    worker: terms.has("node") || datacenter === 0 ? 0 : worker,
    sequence: terms.get("sequence") ?? 12,
    sequenceFirst: nodeKeys.some((key) => before("sequence", key)),
  };
}

function flawOf({ epochMs, tickMs, time, node, sequence }: Bits): string | null {
  if (time + node + sequence > 63) return "fields that add up to at most 63 bits, which leaves the sign bit zero";
  if (time < 1 || tickMs * 2 ** time > 2 ** 52) return "1 to 52 bits of time, or 48 with tick=10ms and 42 with tick=1s";
  if (sequence < 1 || sequence > 22) return "1 to 22 bits of sequence";
  if (node > 30) return "at most 30 bits of node";
  if (epochMs < 0 || epochMs >= YEAR_10000) return "an epoch in the years 1970 to 9999";
  if (epochMs % tickMs !== 0) return "an epoch that is a multiple of the tick";
  return null;
}

export function readLayout(text: unknown): Bits {
  const refuse: Refuse = (expected) => {
    throw badText("layout", text, expected);
  };
  if (typeof text !== "string" || text.length > LONGEST_TEXT || /[^\t-\r -~]/.test(text)) {
    refuse(`a name or a description, in at most ${LONGEST_TEXT} ASCII characters`);
  }
  const name = text.trim().toLowerCase();
  const bits = assemble(readTerms(PRESETS.get(name) ?? name, refuse), refuse);
  const flaw = flawOf(bits);
  return flaw === null ? bits : refuse(flaw);
}
