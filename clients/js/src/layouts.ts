// The 64-bit formats.
import { IdgenError, OUT_OF_RANGE } from "./errors.js";
import { readLayout } from "./layout-text.js";
import { type Instant, instant, type Int64, lowBits, readInt64, unixMsOf } from "./values.js";

export interface SnowflakeFields extends Instant {
  /** These two are null unless the layout splits its node. */
  datacenterId: number | null;
  workerId: number | null;
  nodeId: number;
  sequence: number;
}

export interface InstagramFields extends Instant {
  shardId: number;
  sequence: number;
}

export interface Layout<Family extends string = "snowflake", Fields = SnowflakeFields> {
  /** What the names of its SQL functions start with. */
  readonly family: Family;
  /** The layout's name or description, as it was given. */
  readonly layout: string;
  /** The time in an ID. */
  readonly timestamp: (id: Int64) => Date;
  /** The smallest ID of the tick that holds this time. Outside the layout's years, its smallest or largest ID. */
  readonly fromTimestamp: (time: Date) => bigint;
  readonly parse: (id: Int64) => Fields;
}

/** A layout by its name, such as "discord", or by a description, such as "epoch=2025-01-01 node=10 sequence=12". */
export function layout(nameOrDescription: string): Layout {
  const bits = readLayout(nameOrDescription);
  const timeShift = BigInt(bits.node + bits.sequence);
  const largest = lowBits(bits.time + bits.node + bits.sequence);

  function parse(given: Int64): SnowflakeFields {
    const id = readInt64(given);
    if (id < 0n || id > largest) {
      throw new IdgenError(OUT_OF_RANGE, `ID ${id} is outside the range 0 to ${largest}. Check that it is of this layout.`);
    }
    const field = (shift: number, width: number) => Number((id >> BigInt(shift)) & lowBits(width));
    const nodeId = field(bits.sequenceFirst ? 0 : bits.sequence, bits.node);
    return {
      ...instant(bits.epochMs + bits.tickMs * Number(id >> timeShift)),
      datacenterId: bits.worker > 0 ? nodeId >> bits.worker : null,
      workerId: bits.worker > 0 ? nodeId % 2 ** bits.worker : null,
      nodeId,
      sequence: field(bits.sequenceFirst ? bits.node : 0, bits.sequence),
    };
  }

  function fromTimestamp(time: Date): bigint {
    const tick = BigInt(Math.max(unixMsOf(time) - bits.epochMs, 0)) / BigInt(bits.tickMs);
    const id = tick << timeShift;
    return id > largest ? largest : id;
  }

  return { family: "snowflake", layout: nameOrDescription, timestamp: (id) => parse(id).createdAt, fromTimestamp, parse };
}

function instagramLayout(): Layout<"instagram", InstagramFields> {
  const general = layout("instagram");
  function parse(id: Int64): InstagramFields {
    const { createdAt, unixMs, nodeId, sequence } = general.parse(id);
    return { createdAt, unixMs, shardId: nodeId, sequence };
  }
  return { ...general, family: "instagram", parse };
}

export const snowflake: Layout = layout("twitter");
export const js53: Layout<"js53"> = { ...layout("js53"), family: "js53" };
export const instagram: Layout<"instagram", InstagramFields> = instagramLayout();
