#!/usr/bin/env node
import { parseArgs } from "node:util";
import { installSql } from "./install.js";

const USAGE = `usage: idgen-pg sql [--schema NAME]

Prints the statement that installs or updates idgen's plain-SQL edition, by default in the schema idgen.`;

try {
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: { schema: { type: "string" }, help: { type: "boolean", short: "h" } },
  });
  if (!values.help && positionals.join(" ") !== "sql") {
    throw new Error('the only command is "sql"');
  }
  console.log(values.help ? USAGE : installSql(values).trimEnd());
} catch (error) {
  console.error(`idgen-pg: ${(error as Error).message}\n\n${USAGE}`);
  process.exitCode = 2;
}
