import type { Declaration } from "../../catalog/declaration.js";
import { hasIndependentCalls } from "../../catalog/user-function.js";
import { tablePipe } from "../../plan/relation.js";
import type { Scalar } from "../../plan/scalar.js";
import type { FunctionCall, Name } from "../../syntax/ast.js";
import { ScoriaError } from "../../syntax/error.js";
import { arrivalOf, type Stream } from "../arrival.js";
import type { Block } from "../block.js";
import { at, type Rows } from "../context.js";
import { Layer } from "../layer.js";
import { checkKind } from "./calls.js";
import { resolveUserCall } from "./signatures.js";

export interface TableUse {
  readonly aliases: readonly Name[] | undefined;
  /** In a LATERAL VIEW, which keeps the columns of its input. */
  readonly lateral: "inner" | "outer" | undefined;
}

export function bindUserTableCall(
  block: Block,
  input: Stream,
  declaration: Declaration,
  { name, span }: FunctionCall,
  written: readonly Scalar[],
  { aliases, lateral }: TableUse,
): Rows {
  const { context } = block;
  checkKind(declaration, "table", name);
  const use = { kind: "table", args: written, aliases: aliases?.length } as const;
  const { fn, args } = at(span, () => resolveUserCall(context, declaration, use));
  if (lateral !== undefined && fn.annotations.grouping !== undefined) {
    const hint = `Make it the only select item: SELECT ${fn.name}(…) AS (…) FROM ….`;
    throw new ScoriaError(`${fn.name} takes groups of rows, so it cannot stand in a LATERAL VIEW`, span, hint);
  }
  const layer = new Layer(context, input.relation, block);
  const given = args.map((arg) => layer.column(arg));
  const names = fn.columns.map((column) => column.name);
  const columns = fn.columns.map(({ type }, i) => context.columns.create(aliases?.[i]?.text ?? names[i], type));
  const how = {
    carries: lateral !== undefined,
    outer: lateral === "outer",
    ...(hasIndependentCalls(fn) ? {} : arrivalOf(input)),
  };
  return { relation: tablePipe(layer.build(input), fn, given, columns, how), columns, names, order: [] };
}
