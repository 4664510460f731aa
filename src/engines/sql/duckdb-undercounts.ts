// DuckDB keeps a bound on each operator's rows, which it multiplies at every join. Where it finds an input empty, the
// bound is then 0 even above an outer join or a grand total. Trusting it, DuckDB drops a LIMIT, and adds in 64 bits.
import { operation } from "../../functions/behaviour.js";
import { isExact, unitsBound } from "../../functions/bounds.js";
import { STRICT } from "../../functions/environment.js";
import { castSql } from "../../functions/sql/syntax.js";
import { linear } from "../../functions/sql/templates.js";
import { maxRowsByKeys } from "../../plan/dependencies.js";
import { both } from "../../plan/function.js";
import { hasGrandTotal, keepsUnmatched } from "../../plan/properties.js";
import { treesReached } from "../../plan/reach.js";
import { aggregateCall, type AggregateCall, type Limit, type Relation } from "../../plan/relation.js";
import { hasOperator } from "../../plan/traverse.js";
import { isInteger, MAX_DECIMAL_PRECISION } from "../../types/type.js";

const INT64_END = 2 ** 63;
const TOTALS: ReadonlySet<string> = new Set(["sum", "avg"]);

const IN_128_BITS = operation({
  name: "in_128_bits",
  range: ([value]) => value.range,
  ...both(
    linear(([value], _, { type }) =>
      castSql(value, isInteger(type) ? "HUGEINT" : `DECIMAL(${MAX_DECIMAL_PRECISION},${type.scale})`),
    ),
  ),
});

/** What follows the LIMIT, as one with an OFFSET stays. Right above a scan, that would make DuckDB read it twice. */
export function keepingLimit({ inputs: [input], offset }: Limit): string {
  return offset === 0 && hasOperator(input, ["join", "aggregate", "read"]) ? " OFFSET 0" : "";
}

/** The call, with an operand so wide that DuckDB adds it up rightly whatever it thinks of the input's size. */
export function withRoomForTotal(call: AggregateCall, input: Relation): AggregateCall {
  const { column, fn, args, distinct, filter, order } = call;
  const [value] = args;
  if (!TOTALS.has(fn.name) || !isExact(value.type)) return call;
  if (unitsBound(value) * maxRowsByKeys(input) < INT64_END || !treesReached(input).some(makesRowsOfNone)) return call;
  return aggregateCall(column, fn, [IN_128_BITS(args, value.type, STRICT)], distinct, filter, order);
}

function makesRowsOfNone(node: Relation): boolean {
  if (node.kind === "join" && keepsUnmatched(node, node.inputs[0])) return true;
  return (node.kind === "aggregate" && hasGrandTotal(node)) || node.inputs.some(makesRowsOfNone);
}
