// V8 takes the functions and variables at the top of a module for ones that may change, and checks them at each use.
// Within a function it sees that they never do. That takes 6% off planning, and a sixth off the writing of lines.

const IMPORT = /^import (?:[^";]* from )?"[^"]*";\n/gm;
const EXPORTS = /^export \{([^}]*)\};\n$/m;

/** A chunk as esbuild prints it, with its code inside a function. The linter sees to it that no export is assigned to. */
export function enclosed(chunk: string): string {
  const exported = EXPORTS.exec(chunk);
  if (exported === null) return chunk;
  const names = [...new Set(exported[1].split(",").map((item) => item.trim().split(" as ")[0]))].join(", ");
  const code = chunk.slice(0, exported.index);
  const imports = code.match(IMPORT)?.join("") ?? "";
  const body = `${code.replace(IMPORT, "")}return { ${names} };`;
  return `${imports}const { ${names} } = (function () {\n${body}\n})();\n${exported[0]}`;
}
