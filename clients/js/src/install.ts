import { BAD_PARAMETER, excerpt, IdgenError } from "./errors.js";
import { script } from "./plain-edition.js";

const SCHEMA_SETTING = "pg_catalog.current_setting('idgen_sql.schema', true)";

/** The statement that installs or updates the plain-SQL edition. It creates the schema, by default "idgen". */
export function installSql({ schema = "idgen" }: { schema?: string } = {}): string {
  // The name goes into a literal, inside a dollar-quoted string. The installer refuses these characters too.
  if (typeof schema !== "string" || !/^[^"$'\\%\0]+$/.test(schema)) {
    throw new IdgenError(BAD_PARAMETER, `invalid schema: ${excerpt(schema)}. Expected a name without quotes, backslash, $ or %.`);
  }
  return script.replace(SCHEMA_SETTING, `'${schema}'`);
}
