// Users' table functions, and the stream of rows that they and commands are promised.
import type { Declaration } from "../../catalog/declaration.js";
import { hasIndependentCalls } from "../../catalog/user-function.js";
import { outputsOf, ownTraitsOf } from "../../plan/properties.js";
import { type Pipe, pipe, type Relation, tablePipe } from "../../plan/relation.js";
import { BARRIER, type Scalar } from "../../plan/scalar.js";
import type { FunctionCall, Name } from "../../syntax/ast.js";
import { ScoriaError } from "../../syntax/error.js";
import type { Block } from "../block.js";
import { at, type Rows } from "../context.js";
import { Layer } from "../layer.js";
import { checkKind } from "./calls.js";
import { resolveUserCall } from "./signatures.js";

/** Rows, with the ORDER BY, SORT BY and DISTRIBUTE BY of the subquery that they come from. */
export type Stream = Pick<Rows, "relation" | "order" | "distributedBy">;

export interface TableUse {
  readonly aliases: readonly Name[] | undefined;
  /** In a LATERAL VIEW, which keeps the columns of its input. */
  readonly lateral: "inner" | "outer" | undefined;
}

/** Code that may remember earlier rows gets them as the subquery placed them. With only an order, one worker gets all. */
export function arrivalOf({ relation, order, distributedBy }: Stream): Pick<Pipe, "partition" | "order"> | undefined {
  if (distributedBy === undefined && order.length === 0) return undefined;
  const visible = outputsOf(relation);
  return { partition: distributedBy?.filter(({ id }) => visible.has(id)) ?? [], order };
}

/** Says how the scalar functions of a block that may remember earlier rows are to get those of its FROM clause. */
export function withArrival(block: Relation, from: Stream | undefined): Relation {
  const arrival = from && arrivalOf(from);
  if (arrival === undefined || !remembersAbove(block, from!.relation)) return block;
  return pipe(block, { kind: "calls", calls: [] }, arrival);
}

/** It looks at every operator, since a value that is mentioned twice is computed below the one that reads it. */
function remembersAbove(node: Relation, source: Relation): boolean {
  if (node === source || node.kind === "pipe" || node.inputs.length === 0) return false;
  return (ownTraitsOf(node) & BARRIER) !== 0 || remembersAbove(node.inputs[0]!, source);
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
  return { relation: tablePipe(withArrival(layer.build(), input), fn, given, columns, how), columns, names, order: [] };
}
