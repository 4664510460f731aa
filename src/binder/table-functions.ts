// Calls of table functions, in LATERAL VIEW or as a whole select list.
import { functionKind } from "../functions/index.js";
import { resolveBuiltin } from "../functions/signature.js";
import { TABLE_FUNCTIONS } from "../functions/table/index.js";
import type { TableCall } from "../functions/table/table-function.js";
import { generate, type Relation } from "../plan/relation.js";
import type { FunctionCall, Select, TableItem } from "../syntax/ast.js";
import { ScoriaError } from "../syntax/error.js";
import { suggest } from "../syntax/suggest.js";
import type { Stream } from "./arrival.js";
import type { Block } from "./block.js";
import { hasAggregateClauses } from "./calls.js";
import { at, type Context, rejectRepeats, type Rows } from "./context.js";
import { bindAll } from "./expressions.js";
import { Layer } from "./layer.js";
import { renamed } from "./query.js";
import { findDeclaration } from "./user-code/calls.js";
import { bindUserTableCall, type TableUse } from "./user-code/table-calls.js";

/** In a LATERAL VIEW, the relation also has all the columns of `input`, which the block's scope must name. */
export function bindTableCall(block: Block, input: Stream, node: FunctionCall, use: TableUse): Rows {
  const { text: name, span } = node.name;
  const { aliases, lateral } = use;
  const entry = TABLE_FUNCTIONS.get(name);
  const declaration = entry === undefined ? findDeclaration(block.context, name) : undefined;
  if (entry === undefined && declaration === undefined) {
    const known = [...TABLE_FUNCTIONS.keys()];
    throw new ScoriaError(
      `Unknown table function ${name}`,
      span,
      suggest(name, known) ?? `There are ${known.join(", ")}.`,
    );
  }
  if (hasAggregateClauses(node)) {
    throw new ScoriaError(
      `${name} is a table function, so it takes no DISTINCT, FILTER, WITHIN GROUP or OVER`,
      node.span,
    );
  }
  rejectRepeats(aliases ?? [], "Column");
  block.clause = "a table function";
  if (declaration !== undefined) {
    return renamed(bindUserTableCall(block, input, declaration, node, bindAll(block, node.args), use), aliases);
  }
  // A function may mention an argument in each of its columns.
  const args = bindAll(block, node.args).map((arg) => block.deferred.operand(arg));
  const call = at(node.span, () => resolveBuiltin(entry!, name, args, block.context.functions));
  const names = aliases?.map(({ text }) => text) ?? call.names;
  return renamed(applyTableCall(block, input.relation, call, names, lateral === "outer", input), aliases);
}

/** Likewise for a resolved call. */
export function applyTableCall(
  block: Block,
  input: Relation,
  { fixed, generator, leading = 0 }: TableCall,
  given: readonly string[] | undefined,
  outer: boolean,
  stream?: Stream,
): Rows {
  const { context } = block;
  const types = generator?.types ?? [];
  const names = Array.from({ length: fixed.length + types.length }, (_, i) => given?.[i] ?? `c${i}`);
  const layer = new Layer(context, input, block);
  // Copies, as a grouping set above may turn one to NULL and keep the column that it came from.
  const kept = fixed.map((value, i) => layer.copy(value, names[leading + i]));
  const made = types.map((type, i) => context.columns.create(names[i < leading ? i : fixed.length + i], type));
  const args = generator?.args.map((arg) => layer.column(arg)) ?? [];
  const below = layer.build(stream);
  const pads = generator?.fn.rows === undefined && (outer || generator?.padded === true);
  const relation = generator === undefined ? below : generate(below, generator.fn, args, made, pads);
  return { relation, columns: made.toSpliced(leading, 0, ...kept), names, order: [] };
}

/** The call of a table function that makes up the select list, if there is one. */
export function tableItemOf(context: Context, { items, groupBy, having, qualify }: Select): TableItem | undefined {
  const [found] = items.flatMap((item): TableItem[] => {
    if (item.kind !== "value") return item.kind === "tableCall" ? [item] : [];
    const { value, alias } = item;
    if (value.kind !== "call" || !isTableFunction(context, value.name.text)) return [];
    return [{ kind: "tableCall", call: value, columnNames: alias && [alias] }];
  });
  if (found === undefined) return undefined;
  if (items.length > 1) throw misplaced(found.call);
  if ((groupBy ?? having ?? qualify) === undefined) return found;
  const message = "A table function in the select list cannot go with GROUP BY, HAVING or QUALIFY";
  throw new ScoriaError(message, found.call.span, "Move the grouping into a subquery.");
}

function isTableFunction(context: Context, name: string): boolean {
  if (TABLE_FUNCTIONS.has(name)) return true;
  return functionKind(name) === undefined && findDeclaration(context, name)?.signature?.kind === "table";
}

/** For a place that needs one value. */
export function rejectTableFunction(node: FunctionCall): void {
  if (TABLE_FUNCTIONS.has(node.name.text)) throw misplaced(node);
}

function misplaced({ name, span }: FunctionCall): ScoriaError {
  const hint = `Write FROM … LATERAL VIEW ${name.text}(…) v AS name.`;
  return new ScoriaError(`The table function ${name.text} must be the only select item`, span, hint);
}
