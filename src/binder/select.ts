// One SELECT: every clause is bound to scalars first, and then the operators are stacked from the bottom up.
import { checkComparable } from "../functions/coercion.js";
import { checkGroupable } from "../functions/complex/types.js";
import { outputsOf } from "../plan/properties.js";
import { aggregate, type Relation, sortKey, type SortKey } from "../plan/relation.js";
import { type Column, HAS_SUBQUERY, isVolatile, mapArgs, type Scalar, ScalarMap } from "../plan/scalar.js";
import type { Expression, OrderItem, Select } from "../syntax/ast.js";
import { ScoriaError } from "../syntax/error.js";
import { withArrival } from "./arrival.js";
import { Block } from "./block.js";
import { rejectRepeats, type Rows, type Surroundings } from "./context.js";
import { bindConjuncts, bindExpression } from "./expressions.js";
import { bindFrom } from "./from.js";
import { bindGroupBy } from "./group-by.js";
import { guardCartesianProduct } from "./guards.js";
import { bindHints } from "./hints.js";
import { Layer } from "./layer.js";
import { SelectList } from "./select-list.js";
import { bindTableCall, tableItemOf } from "./table-functions.js";

export function bindSelect(
  surroundings: Surroundings,
  select: Select,
  orderBy: readonly OrderItem[],
  distributeBy: readonly Expression[] = [],
): Rows {
  const { context } = surroundings;
  const block = new Block(surroundings, select.windows);
  const from = select.from && bindFrom(block, select.from);
  if (from !== undefined) [block.scope, block.input] = [from.scope, from.relation];
  bindHints(block, select.hints);
  if (select.windows.length > 1) {
    rejectRepeats(
      select.windows.map(({ name }) => name),
      "Window",
    );
  }

  block.clause = "WHERE";
  const where = bindConjuncts(block, select.where);
  block.input = withArrival(block.deferred.filter(block.input, where), from);
  if (!context.settings.allowCartesian) guardCartesianProduct(block, where, select);
  context.observer?.filtered?.(block, select, where);

  const tableItem = tableItemOf(context, select);
  if (tableItem !== undefined) {
    const input = { order: [], ...from, relation: block.input };
    const rows = bindTableCall(block, input, tableItem.call, { aliases: tableItem.columnNames, lateral: undefined });
    return select.distinct ? { ...rows, relation: distinctOn(rows.relation, rows.columns) } : rows;
  }

  const list = new SelectList(block, select.items);
  context.count(list.names.length, select.span);
  block.groups.isDeclared = select.groupBy !== undefined || select.having !== undefined;
  block.clause = "GROUP BY";
  block.aliases = list;
  if (select.groupBy !== undefined) bindGroupBy(block, select.groupBy, list, select.span);

  block.clause = "SELECT";
  block.aliases = undefined;
  list.bind();
  block.aliases = list;
  block.clause = "HAVING";
  const having = bindConjuncts(block, select.having);
  block.clause = "QUALIFY";
  const qualify = bindConjuncts(block, select.qualify);
  block.clause = "ORDER BY";
  const bindKey = (key: Expression): Scalar => list.valueOrderedBy(key) ?? bindExpression(block, key);
  const order = orderBy.map(({ value, descending, nullsFirst }) => sortKey(bindKey(value), descending, nullsFirst));
  order.forEach(({ value }, i) => checkComparable(value.type, orderBy[i].value.span));
  // A volatile key lets a row go anywhere.
  const spread = distributeBy.map(bindKey).filter((key) => !isVolatile(key) && (key.traits & HAS_SUBQUERY) === 0);

  const grouped = block.deferred.filter(block.groups.build(block, from), having);
  const layer = new Layer(context, block.deferred.filter(block.windows.build(block, grouped), qualify), block);
  const { names, values } = list;
  const columns = values.map((value, i) => layer.column(value, names[i]));
  context.observer?.selected?.(block, select, names, columns);
  const placed = spread.length === 0 ? undefined : [...new Set(spread.map((key) => layer.column(key)))];
  const inherited = block.groups.isAggregated ? undefined : from;
  if (select.distinct) {
    const rows = distinctRows(block, { relation: layer.build(inherited), columns, names, order }, values, orderBy);
    return { ...rows, distributedBy: placed?.filter((key) => columns.includes(key)) };
  }

  const keys = order.length === 0 ? (inherited?.order ?? []) : layer.sortKeys(order);
  const distributedBy = order.length === 0 ? (placed ?? inherited?.distributedBy) : placed;
  return { relation: layer.build(inherited), columns, names, order: keys, distributedBy };
}

export function distinctOn(input: Relation, columns: readonly Column[]): Relation {
  for (const { type } of columns) checkGroupable(type);
  return aggregate(input, [...new Set(columns)], []);
}

/** Only the select items outlive DISTINCT, so the sort keys must be restated over them. */
function distinctRows(block: Block, rows: Rows, values: readonly Scalar[], orderBy: readonly OrderItem[]): Rows {
  const { columns, names } = rows;
  const relation = distinctOn(rows.relation, columns);
  if (orderBy.length === 0) return { relation, columns, names, order: [] };

  const selected = new ScalarMap<Column>();
  values.forEach((value, i) => selected.set(value, columns[i]));
  const restate = (value: Scalar): Scalar =>
    selected.get(value) ?? (value.kind === "call" ? mapArgs(value, restate) : value);
  const lost = outputsOf(rows.relation).minus(outputsOf(relation));
  const restated = rows.order.map(({ value, descending, nullsFirst }, i): SortKey => {
    const key = restate(value);
    if (!key.columns.intersects(lost) && block.deferred.readBy([key]).length === 0) {
      return sortKey(key, descending, nullsFirst);
    }
    const hint = "Add it to the select list.";
    throw new ScoriaError("After SELECT DISTINCT, ORDER BY can use only what is selected", orderBy[i].value.span, hint);
  });
  const layer = new Layer(block.context, relation, block);
  const order = layer.sortKeys(restated);
  return { relation: layer.build(), columns, names, order };
}
