// Writes dist/: the package as ES modules and as CommonJS, which drizzle-kit and Jest load, each with its declarations.
import { execFileSync } from "node:child_process";
import { copyFileSync, rmSync, writeFileSync } from "node:fs";
import ts from "typescript";

const sources = ts.sys.readDirectory("src");
const script = JSON.stringify(execFileSync("../../sql/plain/build", ["-"], { encoding: "utf8" }));
const { options } = ts.parseJsonConfigFileContent(ts.readConfigFile("tsconfig.json", ts.sys.readFile).config, ts.sys, ".");

function emit(directory, type, module, scriptModule) {
  const outDir = `dist/${directory}`;
  // Types are checked by "npm run lint". Every export states its own, so each file compiles by itself, and quickly.
  const settings = { module, moduleResolution: undefined, outDir, noEmit: false, declaration: true };
  const alone = { isolatedDeclarations: true, noCheck: true, noResolve: true, noLib: true, types: [] };
  const { diagnostics } = ts.createProgram(sources, { ...options, ...settings, ...alone }).emit();
  if (diagnostics.length > 0) {
    throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options)));
  }
  writeFileSync(`${outDir}/package.json`, JSON.stringify({ type, sideEffects: false }));
  writeFileSync(`${outDir}/plain-edition.js`, scriptModule);
}

rmSync("dist", { recursive: true, force: true });
emit("esm", "module", ts.ModuleKind.ES2022, `export const script = ${script};\n`);
emit("cjs", "commonjs", ts.ModuleKind.CommonJS, `exports.script = ${script};\n`);
copyFileSync("../../LICENSE", "LICENSE");
