// Bundles the three entry points. A few large files load much faster than a module a source file, and code splitting
// keeps what a command imports lazily out of its start-up.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { build, type BuildOptions, type Metafile, type Plugin } from "esbuild";
import { bundleWeb } from "./bundle-web.js";
import { enclosed } from "./enclose.js";

/** The command and the library load it, and all that it imports, before anything else. */
const CORE = "src/runtime/database.ts";

/**
 * esbuild makes a chunk for each set of entry points that reach a module, and counts a lazy import as one. That would
 * cut the core into fifty, and each costs a start time. It stays whole if every lazy module imports all of it.
 */
function wholeCore({ inputs }: Metafile): Plugin {
  const core = new Set([CORE]);
  for (const file of core) {
    for (const { path, kind, external } of inputs[file].imports)
      if (kind === "import-statement" && !external) core.add(path);
  }
  const imports = Object.values(inputs).flatMap((input) => input.imports);
  const lazy = imports.filter(({ path, kind }) => kind === "dynamic-import" && !core.has(path)).map(({ path }) => path);
  return {
    name: "whole-core",
    setup: (bundler) =>
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
        if (!lazy.includes(relative(".", path).replaceAll("\\", "/"))) return undefined;
        return { contents: `${readFileSync(path, "utf8")}\nimport ${JSON.stringify(resolve(CORE))};`, loader: "ts" };
      }),
  };
}

const options = {
  entryPoints: ["src/index.ts", "src/standalone.ts", "src/cli/main.ts"],
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  packages: "external",
  format: "esm",
  platform: "node",
  target: "node20.19",
  logLevel: "warning",
} satisfies BuildOptions;

rmSync("dist", { recursive: true, force: true });
const { metafile } = await build({ ...options, metafile: true, write: false });
await build({ ...options, plugins: [wholeCore(metafile)] });
for (const name of readdirSync("dist/chunks")) {
  const path = `dist/chunks/${name}`;
  writeFileSync(path, enclosed(readFileSync(path, "utf8")));
}
// What runs on Spark's executors. The chunk that ships it finds it by the same relative path as in `src`.
await build({
  entryPoints: ["src/engines/user/worker.ts"],
  outdir: "dist/user",
  bundle: true,
  platform: "node",
  format: "esm",
});
chmodSync("dist/cli/main.js", 0o755);
await bundleWeb("dist/web");
