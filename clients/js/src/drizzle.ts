// Columns that know their format, and time filters that take it from them.
import { type Column, type HasDefault, type IsPrimaryKey, type NotNull, type SQL, sql } from "drizzle-orm";
import {
  type ConvertCustomConfig,
  customType,
  type PgColumn,
  type PgCustomColumnBuilder,
  type UpdateDeleteAction,
} from "drizzle-orm/pg-core";
import { BAD_PARAMETER, badText, excerpt, IdgenError, OUT_OF_RANGE } from "./errors.js";
import type { Layout } from "./layouts.js";
import { quoteName, readInt64 } from "./values.js";
import { isPrefix, PREFIX_RULE, type TypeId, typeid, type UuidV7, uuidV7 } from "./wide.js";

export type Format = Layout<"snowflake" | "js53" | "instagram", unknown> | UuidV7 | TypeId;

export interface ColumnOptions {
  /** The column's name, if it is not the property's. */
  name?: string;
  /** Gives 64-bit IDs as strings, which JSON can carry. */
  mode?: "string";
  /** A TypeID's prefix. The column holds only the UUID. */
  prefix?: string;
}

export interface KeyOptions extends ColumnOptions {
  /** Where idgen is installed, by default "idgen". Use "" if that schema is on search_path. */
  schema?: string;
}

export interface ReferenceOptions {
  name?: string;
  onDelete?: UpdateDeleteAction;
  onUpdate?: UpdateDeleteAction;
}

/** What a column of this format gives and takes. */
export type Value<F extends Format, O> = F extends UuidV7 | TypeId
  ? string
  : O extends { mode: "string" }
    ? string
    : F["family"] extends "js53"
      ? number
      : bigint;

export type IdBuilder<T> = PgCustomColumnBuilder<ConvertCustomConfig<"", { data: T; driverData: string }>>;

/** A column that one of this module's functions made. */
export type IdColumn = Column & { _: { columnType: "PgCustomColumn" } };

interface Kind extends Omit<ColumnOptions, "name"> {
  format: Format;
}

interface Codec {
  type: "bigint" | "uuid";
  fromDriver: (value: unknown) => unknown;
  toDriver: (value: unknown) => string;
}

function readJs53(value: unknown): number {
  const id = Number(readInt64(value));
  if (!Number.isSafeInteger(id)) {
    throw new IdgenError(OUT_OF_RANGE, `${excerpt(value)} is too large for a js53 ID. Check the column's format.`);
  }
  return id;
}

function codecOf({ format, mode, prefix }: Kind): Codec {
  switch (format.family) {
    case "uuid_v7":
      return { type: "uuid", fromDriver: String, toDriver: String };
    case "typeid": {
      if (!isPrefix(prefix)) {
        throw new IdgenError(BAD_PARAMETER, `a TypeID column needs the option prefix, of ${PREFIX_RULE}`);
      }
      const toDriver = (value: unknown) => {
        const parts = typeid.parse(value as string);
        if (parts.prefix !== prefix) {
          throw badText("TypeID", value, `the prefix "${prefix}"`);
        }
        return parts.uuid;
      };
      return { type: "uuid", fromDriver: (value) => typeid.make(prefix, value as string), toDriver };
    }
    case "snowflake":
    case "js53":
    case "instagram": {
      // Nested rows come as JSON, which the driver has parsed by now. readInt64() refuses a number that was rounded.
      const asText = (value: unknown) => String(readInt64(value));
      const fromDriver = mode === "string" ? asText : format.family === "js53" ? readJs53 : readInt64;
      return { type: "bigint", fromDriver, toDriver: asText };
    }
    default:
      throw new IdgenError(BAD_PARAMETER, "a column's format must be snowflake, js53, instagram, a layout(), uuidV7 or typeid");
  }
}

function build<T>(kind: Kind, name = ""): IdBuilder<T> {
  const { type, fromDriver, toDriver } = codecOf(kind);
  const column = customType<{ data: T; driverData: string; config: { idgen: Kind } }>({
    dataType: () => type,
    fromDriver: fromDriver as (value: string) => T,
    toDriver,
  });
  return column(name as "", { idgen: kind });
}

// Drizzle keeps a custom type's configuration on the column, where its aliases of the column show it too.
function kindOf(column: IdColumn): Kind {
  const kind = (column as unknown as { config?: { fieldConfig?: { idgen?: Kind } } } | null)?.config?.fieldConfig?.idgen;
  if (!kind) {
    throw new IdgenError(BAD_PARAMETER, "the column's format is unknown. Declare it with idKey, idReference or idColumn.");
  }
  return kind;
}

// The call is spelled as PostgreSQL prints it, since drizzle-kit push compares the two texts.
function generator(format: Format, schema: string): string {
  const home = schema === "" || schema === "public" ? "" : `${/^[a-z_][a-z\d_]*$/.test(schema) ? schema : quoteName(schema)}.`;
  switch (format.family) {
    case "snowflake":
      // A valid layout has no quote. The extension prints one more cast, with which plain SQL would read it for every row.
      return `${home}idgen_snowflake(${format.layout === "twitter" ? "" : `'${format.layout}'::text`})`;
    case "js53":
      return `${home}idgen_js53()`;
    case "instagram":
      return `${home}instagram_id()`;
    default:
      return `${home}uuid_v7()`;
  }
}

/** A column for IDs of this format, with no default and no constraint. */
export function idColumn<F extends Format, const O extends ColumnOptions>(format: F, options?: O): IdBuilder<Value<F, O>> {
  return build({ format, mode: options?.mode, prefix: options?.prefix }, options?.name);
}

/** A primary key that the database generates. */
export function idKey<F extends Format, const O extends KeyOptions>(
  format: F,
  options?: O,
): HasDefault<IsPrimaryKey<NotNull<IdBuilder<Value<F, O>>>>> {
  return idColumn(format, options)
    .primaryKey()
    .default(sql.raw(generator(format, options?.schema ?? "idgen")));
}

/** A foreign key, with its target's format. For a table that is declared later, use idColumn(…).references(…). */
export function idReference<C extends PgColumn & IdColumn>(
  key: C,
  { name, ...actions }: ReferenceOptions = {},
): IdBuilder<C["_"]["data"]> {
  return build<C["_"]["data"]>(kindOf(key), name).references(() => key, actions);
}

/** As in SQL, a key below this may come from the sequence that the column had before. */
const SERIAL_LIMIT = 2n ** 40n;
const DAY_MS = 86_400_000;

function compare(column: IdColumn, operator: ">=" | "<", time: Date): SQL {
  const { format } = kindOf(column);
  const bound = (key: bigint | string) => sql`${column} ${sql.raw(operator)} ${String(key)}`;
  if (format.family === "uuid_v7" || format.family === "typeid") {
    return sql`(${bound(uuidV7.fromTimestamp(time))} and substr(${column}::text, 15, 1) = '7')`;
  }
  // A narrow layout has IDs of its own below the limit. Those of js53 ended on January 4, 2025.
  const afterADay = format.fromTimestamp(new Date(format.timestamp(0).getTime() + DAY_MS));
  const lowest = format.family === "js53" || afterADay >= SERIAL_LIMIT ? SERIAL_LIMIT : 0n;
  return sql`(${bound(format.fromTimestamp(time))} and ${column} >= ${sql.raw(String(lowest))})`;
}

/** Rows whose ID was made at this time or later. Serial numbers and random UUIDs hold no time, and match no filter. */
export function createdSince(column: IdColumn, time: Date): SQL {
  return compare(column, ">=", time);
}

/** Rows whose ID was made before this time. */
export function createdBefore(column: IdColumn, time: Date): SQL {
  return compare(column, "<", time);
}

/** Rows whose ID was made at `from` or later, and before `until`. */
export function createdBetween(column: IdColumn, from: Date, until: Date): SQL {
  return sql`(${createdSince(column, from)} and ${createdBefore(column, until)})`;
}
