// The checks and conversions of arguments that all formats share.
import { BAD_TIME, badText, excerpt, IdgenError, OUT_OF_RANGE } from "./errors.js";

/** A 64-bit ID as an argument. A number must be a safe integer. */
export type Int64 = bigint | string | number;

export interface Instant {
  createdAt: Date;
  unixMs: number;
}

export function instant(unixMs: number): Instant {
  return { createdAt: new Date(unixMs), unixMs };
}

export function unixMsOf(time: Date): number {
  // Unlike instanceof, this knows the dates of other realms and of fake timers.
  const unixMs = Object.prototype.toString.call(time) === "[object Date]" ? time.getTime() : NaN;
  if (Number.isNaN(unixMs)) {
    throw new IdgenError(BAD_TIME, `invalid time: ${excerpt(time)}. Expected a valid Date.`);
  }
  return unixMs;
}

export function lowBits(count: number): bigint {
  return (1n << BigInt(count)) - 1n;
}

export function readInt64(id: unknown): bigint {
  if (typeof id === "number" && Number.isInteger(id)) {
    if (!Number.isSafeInteger(id)) {
      throw new IdgenError(
        OUT_OF_RANGE,
        `the number ${id} is beyond 2^53, so it may have lost digits. ` +
          "Keep the ID as a string or a bigint all the way, and read JSON with parseJson.",
      );
    }
    return BigInt(id);
  }
  // BigInt() by itself would read "" as 0, and take seconds over a long text.
  const match = typeof id === "string" && id.length <= 100 && /^\s*[+-]?\d+\s*$/.test(id);
  if (typeof id !== "bigint" && !match) {
    throw badText("64-bit ID", id, "a bigint, a string of digits or a safe integer");
  }
  const value = BigInt(id);
  if (BigInt.asIntN(64, value) !== value) {
    throw new IdgenError(OUT_OF_RANGE, `${excerpt(id)} is out of range for a 64-bit ID`);
  }
  return value;
}

export function toHex(value: bigint): string {
  return value.toString(16).padStart(32, "0");
}

/** The 128 bits of a UUID in any spelling that PostgreSQL reads, or null. */
export function uuidBits(text: unknown): bigint | null {
  const bare = typeof text === "string" && text.length <= 41 ? text.replace(/^\{(.*)\}$/, "$1") : "";
  return /^([0-9a-f]{4}-?){7}[0-9a-f]{4}$/i.test(bare) ? BigInt(`0x${bare.replaceAll("-", "")}`) : null;
}

export function readUuid(text: unknown): bigint {
  const bits = uuidBits(text);
  if (bits === null) {
    throw badText("UUID", text, "32 hex digits, as in 017f22e2-79b0-7cc3-98c4-dc0c0c07398f");
  }
  return bits;
}

export function writeUuid(bits: bigint): string {
  return toHex(bits).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}
