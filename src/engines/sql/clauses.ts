// The GROUP BY, OVER and LIMIT clauses.
import { checkGroupable } from "../../functions/complex/types.js";
import { ignoresFrame } from "../../functions/index.js";
import { maxRowsOf } from "../../plan/properties.js";
import type { FrameBound, Limit, Relation, Window, WindowCall } from "../../plan/relation.js";
import type { Literal, Scalar } from "../../plan/scalar.js";
import { ScoriaError } from "../../syntax/error.js";
import { keepingLimit } from "./duckdb-undercounts.js";
import type { ScalarWriter } from "./scalars.js";

/** Spark counts the rows of a limit in 32 bits. */
const SPARK_LIMIT_ROWS = 2 ** 31 - 1;
/** It does so in a window's partition too, and adds a frame's offset to the count. */
const SPARK_FRAME_ROWS = 2 ** 30;
/** Each task of a top-N reserves room for twice the limit, whatever its input. From here on, one task sorts instead. */
export const SPARK_TOP_ROWS = 2_000_000;

export function groupByClause(
  keys: readonly Scalar[],
  sets: readonly (readonly Scalar[])[] | undefined,
  writer: ScalarWriter,
): { groupBy: string | undefined; having: string[] } {
  // The binder has checked the keys of the script, but not those that rewrites add.
  if (writer.dialect.name === "spark") for (const { type } of keys) checkGroupable(type);
  const list = (columns: readonly Scalar[]): string => columns.map((column) => writer.bare(column)).join(", ");
  if (sets === undefined) return { groupBy: list(keys) || undefined, having: [] };
  // SQL cannot name a key that is in no set, so those get a set of their own, whose rows are dropped.
  const unused = keys.filter((key) => !sets.some((set) => set.includes(key)));
  const all = unused.length === 0 ? sets : [...sets, unused];
  const having = unused.length === 0 ? [] : [`GROUPING(${writer.bare(unused[0])}) = 1`];
  return { groupBy: `GROUPING SETS (${all.map((set) => `(${list(set)})`).join(", ")})`, having };
}

export function overClause({ partition, order }: Window, { fn, frame }: WindowCall, writer: ScalarWriter): string {
  const offsetSql = (offset: Literal): string =>
    frame?.unit === "rows" && writer.dialect.name === "spark"
      ? String(Math.min(Number(offset.value), SPARK_FRAME_ROWS))
      : writer.write(offset);
  const bound = ({ side, offset }: FrameBound): string =>
    side === "current"
      ? "CURRENT ROW"
      : `${offset === undefined ? "UNBOUNDED" : offsetSql(offset)} ${side.toUpperCase()}`;
  const parts: string[] = [];
  if (partition.length > 0) parts.push(`PARTITION BY ${partition.map((column) => writer.bare(column)).join(", ")}`);
  if (order.length > 0) parts.push(`ORDER BY ${writer.sortKeys(order)}`);
  // Spark numbers no rows without an order.
  else if (writer.dialect.name === "spark" && (ignoresFrame(fn.name) || frame?.unit === "range"))
    parts.push("ORDER BY 0");
  if (frame !== undefined)
    parts.push(`${frame.unit.toUpperCase()} BETWEEN ${bound(frame.start)} AND ${bound(frame.end)}`);
  else if (order.length > 0 && !ignoresFrame(fn.name))
    parts.push("ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING");
  return `OVER (${parts.join(" ")})`;
}

export function limitClause(node: Limit, { dialect }: ScalarWriter): string {
  const { inputs, count, offset } = node;
  const end = count < Infinity ? offset + count : offset;
  if (dialect.name !== "spark") return limitSql(count, offset) + keepingLimit(node);
  if (end <= SPARK_LIMIT_ROWS) return limitSql(count, offset);
  const rows = maxRowsOf(inputs[0]);
  if (rows <= offset) return limitSql(0, 0);
  if (rows <= end && offset <= SPARK_LIMIT_ROWS) return limitSql(Infinity, offset);
  const message = `On Spark, LIMIT and OFFSET together can be at most ${SPARK_LIMIT_ROWS}`;
  throw new ScoriaError(message, undefined, "Lower the LIMIT, or leave it out.");
}

function limitSql(count: number, offset: number): string {
  return (count < Infinity ? ` LIMIT ${count}` : "") + (offset > 0 ? ` OFFSET ${offset}` : "");
}

/** Whether this is a partial phase that Spark adds by itself, with the exchange above it. */
export function sparkSplits(node: Relation): boolean {
  if (node.kind === "aggregate" || node.kind === "window") return node.phase === "partial";
  if (node.kind !== "limit" || node.phase !== "partial") return false;
  return node.offset + node.count < (node.order.length > 0 ? SPARK_TOP_ROWS : SPARK_LIMIT_ROWS);
}
