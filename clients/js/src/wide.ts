// The formats of 128 bits, which all start with 48 bits of Unix milliseconds.
import { BAD_PARAMETER, badText, excerpt, IdgenError } from "./errors.js";
import { type Instant, instant, lowBits, readUuid, unixMsOf, uuidBits, writeUuid } from "./values.js";

export interface UuidV7 {
  readonly family: "uuid_v7";
  /** The time in a UUID of version 7, or null for any other. */
  readonly timestamp: (id: string) => Date | null;
  /** The smallest ID of this millisecond. */
  readonly fromTimestamp: (time: Date) => string;
  /** Throws for a UUID of another version. */
  readonly parse: (id: string) => Instant & { version: 7; randA: number; randB: bigint };
}

export interface Ulid {
  readonly family: "ulid";
  /** The time in a ULID, which may be written as a UUID. */
  readonly timestamp: (id: string) => Date;
  /** The smallest ID of this millisecond. */
  readonly fromTimestamp: (time: Date) => string;
  readonly parse: (id: string) => Instant & { randomness: Uint8Array };
}

export interface TypeId {
  readonly family: "typeid";
  /** The time in a TypeID, or null if its UUID is not of version 7. */
  readonly timestamp: (id: string) => Date | null;
  /** The smallest ID of this millisecond that has this prefix. */
  readonly fromTimestamp: (time: Date, prefix: string) => string;
  readonly parse: (id: string) => { createdAt: Date | null; unixMs: number | null; prefix: string; uuid: string };
  /** Writes a UUID as a TypeID. */
  readonly make: (prefix: string, uuid: string) => string;
}

const DIGITS = "0123456789abcdefghjkmnpqrstvwxyz";
const BASE32 = /^[0-7][0-9a-hjkmnp-tv-z]{25}$/;
const PREFIX = /^([a-z]([a-z_]{0,61}[a-z])?)?$/;

const VERSION_AND_VARIANT = 0xf000_c000_0000_0000_0000n;
const VERSION_7 = 0x7000_8000_0000_0000_0000n;

function writeBase32(bits: bigint): string {
  return bits
    .toString(32)
    .padStart(26, "0")
    .replace(/./g, (digit) => DIGITS.charAt(parseInt(digit, 32)));
}

function readBase32(text: string): bigint | null {
  return BASE32.test(text) ? text.split("").reduce((bits, digit) => bits * 32n + BigInt(DIGITS.indexOf(digit)), 0n) : null;
}

/** The smallest bits of this millisecond, or the largest of all after the last. */
function boundary(time: Date): bigint {
  const unixMs = Math.max(unixMsOf(time), 0);
  return unixMs < 2 ** 48 ? BigInt(unixMs) << 80n : lowBits(128);
}

function version7Boundary(time: Date): bigint {
  return (boundary(time) & ~VERSION_AND_VARIANT) | VERSION_7;
}

function version7Instant(bits: bigint): Instant | null {
  return (bits & VERSION_AND_VARIANT) === VERSION_7 ? instant(Number(bits >> 80n)) : null;
}

export const uuidV7: UuidV7 = {
  family: "uuid_v7",
  timestamp: (id) => version7Instant(readUuid(id))?.createdAt ?? null,
  fromTimestamp: (time) => writeUuid(version7Boundary(time)),
  parse(id) {
    const bits = readUuid(id);
    const time = version7Instant(bits);
    if (time === null) {
      throw new IdgenError(BAD_PARAMETER, `UUID ${id} is not of version 7. uuidV7.timestamp() gives null for such a UUID.`);
    }
    return { ...time, version: 7, randA: Number((bits >> 64n) & lowBits(12)), randB: bits & lowBits(62) };
  },
};

function readUlid(id: unknown): bigint {
  const text = typeof id === "string" ? (/^[\t-\r ]*([\w-]{26,36})[\t-\r ]*$/.exec(id)?.[1]?.toLowerCase() ?? "") : "";
  const isUuid = /^(\w{32}|\w{8}(-\w{4}){3}-\w{12})$/.test(text);
  const bits = isUuid ? uuidBits(text) : readBase32(text.replace(/[il]/g, "1").replaceAll("o", "0"));
  if (bits === null) {
    throw badText("ULID", id, "26 digits and letters other than U, the first from 0 to 7, or a UUID");
  }
  return bits;
}

export const ulid: Ulid = {
  family: "ulid",
  timestamp: (id) => ulid.parse(id).createdAt,
  fromTimestamp: (time) => writeBase32(boundary(time)).toUpperCase(),
  parse(id) {
    const bits = readUlid(id);
    const randomness = Uint8Array.from({ length: 10 }, (_, byte) => Number((bits >> BigInt(72 - 8 * byte)) & 255n));
    return { ...instant(Number(bits >> 80n)), randomness };
  },
};

export const PREFIX_RULE = 'at most 63 lower-case letters, with "_" only inside them';

export function isPrefix(prefix: unknown): prefix is string {
  return typeof prefix === "string" && PREFIX.test(prefix);
}

export function writeTypeId(prefix: string, bits: bigint): string {
  if (!isPrefix(prefix)) {
    throw new IdgenError(BAD_PARAMETER, `invalid TypeID prefix: ${excerpt(prefix)}. Expected ${PREFIX_RULE}.`);
  }
  return (prefix && `${prefix}_`) + writeBase32(bits);
}

/** The parts of a TypeID, or null for anything else. */
export function readTypeId(id: unknown): { prefix: string; bits: bigint } | null {
  if (typeof id !== "string") {
    return null;
  }
  const prefix = id.slice(0, -27);
  const bits = readBase32(id.slice(-26));
  return bits !== null && isPrefix(prefix) && id.slice(0, -26) === (prefix && `${prefix}_`) ? { prefix, bits } : null;
}

export const typeid: TypeId = {
  family: "typeid",
  timestamp: (id) => typeid.parse(id).createdAt,
  fromTimestamp: (time, prefix) => writeTypeId(prefix, version7Boundary(time)),
  parse(id) {
    const parts = readTypeId(id);
    if (parts === null) {
      throw badText("TypeID", id, "lower-case text such as user_01h455vb4pex5vsknk084sn02q");
    }
    const time = version7Instant(parts.bits) ?? { createdAt: null, unixMs: null };
    return { ...time, prefix: parts.prefix, uuid: writeUuid(parts.bits) };
  },
  make: (prefix, uuid) => writeTypeId(prefix, readUuid(uuid)),
};
