// Polls a table that has a feed. docs/feeds.md says why this misses no row.
import { BAD_PARAMETER, excerpt, IdgenError } from "./errors.js";
import { type Int64, quoteName, readInt64 } from "./values.js";

/** Runs a statement with the parameters $1, $2 and so on. It gives the rows, or an object that has them as `rows`. */
export type Query = (text: string, values: string[]) => PromiseLike<readonly unknown[] | { rows: readonly unknown[] }>;

export interface FeedOptions {
  query: Query;
  /** As SQL writes it, such as `events` or `shop."Order"`. */
  table: string;
  /** The last ID that you have dealt with. Without it, the feed starts at the first row. */
  after?: Int64 | null;
  /** Whether to wait for new rows, which is the default, or to end when there are none. */
  follow?: boolean;
  /** How long to wait after a poll that found no more rows. The default is 1000. */
  intervalMs?: number;
  /** The most rows that one poll reads. The default is 1000. */
  batchSize?: number;
  /** Ends the iteration, without an error. */
  signal?: AbortSignal;
  /** Runs statements on the primary, if `query` runs them on a standby. */
  primary?: Query;
  /** Where idgen is installed. The default is "idgen". */
  schema?: string;
}

/** The feed's table and column, as pieces of SQL. */
type Source = Record<"relation" | "key" | "type" | "operators", string>;

// Our own names are single words, since drivers can be set to rewrite names with underscores.
const POSITION = "idgenposition";

async function rowsOf<Row>(query: Query, text: string, values: string[]): Promise<Row[]> {
  const result = await query(text, values);
  const rows = Array.isArray(result) ? result : (result as { rows?: unknown } | undefined)?.rows;
  if (!Array.isArray(rows) || Array.isArray(rows[0])) {
    throw new IdgenError(BAD_PARAMETER, "the option query must return the rows as objects, in an array or in { rows }");
  }
  return rows as Row[];
}

function describe(home: string): string {
  return `SELECT a.attrelid::regclass::text AS relation, quote_ident(a.attname) AS key, format_type(t.oid, -1) AS type,
       t.typnamespace::regnamespace::text AS operators
FROM pg_attribute a JOIN pg_type t ON t.oid = idgen_internal.base_type(a.atttypid)
WHERE a.attrelid = $1::text::regclass AND a.attname = ${home}.idgen_feed_column($1::text::regclass)`;
}

// The position travels as text, so it is exact whatever the driver makes of a bigint.
function poll(home: string, { relation, key, type, operators }: Source, resumes: boolean, limit: number): string {
  const horizon = `${home}.idgen_horizon_${type === "bigint" || type === "uuid" ? type : "text"}($1::text::regclass)`;
  const start = resumes ? ` AND r.${key} OPERATOR(${operators}.>) $2::text::${type}` : "";
  return `SELECT r.*, r.${key}::text AS ${POSITION} FROM ${relation} r
WHERE r.${key} OPERATOR(${operators}.<) ${horizon}::${type}${start} ORDER BY r.${key} LIMIT ${limit}`;
}

function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", end);
  });
}

function checkNumber(name: string, value: number, least: number): void {
  if (!Number.isInteger(value) || value < least || value >= 2 ** 31) {
    throw new IdgenError(BAD_PARAMETER, `invalid ${name}: ${excerpt(value)}. Expected a whole number from ${least} to 2^31 - 1.`);
  }
}

/** Every row that is inserted into the table, once and in the order of its IDs. The table needs idgen_create_feed(). */
export async function* feed<Row = Record<string, unknown>>(options: FeedOptions): AsyncGenerator<Row, void, undefined> {
  const { query, table, after, follow = true, intervalMs = 1000, batchSize = 1000, signal, primary = query } = options;
  checkNumber("intervalMs", intervalMs, 0);
  checkNumber("batchSize", batchSize, 1);
  const home = quoteName(options.schema ?? "idgen");
  let position = typeof after === "string" || after === undefined || after === null ? after : String(readInt64(after));
  const [source] = await rowsOf<Source>(query, describe(home), [table]);
  if (!source) {
    throw new IdgenError(BAD_PARAMETER, `invalid table: ${excerpt(table)}. Expected the name of a table that has a feed.`);
  }

  const stopped = () => signal?.aborted === true;
  while (!stopped()) {
    await primary(`SELECT ${home}.idgen_advance_horizon($1::text::regclass)::text`, [table]);
    let rows;
    do {
      const values = typeof position === "string" ? [table, position] : [table];
      rows = await rowsOf<Row & { [POSITION]: string }>(query, poll(home, source, values.length > 1, batchSize), values);
      for (const { [POSITION]: id, ...row } of rows) {
        if (stopped()) {
          return;
        }
        position = id;
        yield row as Row;
      }
    } while (rows.length === batchSize);
    if (!follow) {
      return;
    }
    await pause(intervalMs, signal);
  }
}
