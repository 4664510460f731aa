// TRUNCATE, and the forms of ALTER TABLE that add, drop and move partitions.
import { partitionKeyOf, type PartitionValues } from "../../catalog/alteration.js";
import { dataColumnCount, type Partition, partitionColumnsOf, type Table } from "../../catalog/table.js";
import { type Relation, values } from "../../plan/relation.js";
import { type Column, literal } from "../../plan/scalar.js";
import type {
  Expression,
  PartitionAction,
  PartitionFilter,
  PartitionItem,
  PartitionSpec,
  Truncate,
} from "../../syntax/ast.js";
import { ScoriaError, type Span } from "../../syntax/error.js";
import { Block } from "../block.js";
import { type BoundAlter, type BoundStatement, inSequence } from "../bound.js";
import { type Context } from "../context.js";
import { bindCondition } from "../expressions.js";
import { rejectReadOnly } from "../external-rows.js";
import { bindPartition } from "../insert.js";
import { planOf } from "../output.js";
import { Scope, Source } from "../scope.js";
import { withVariableValues } from "../script/index.js";
import { layoutOf, scanRows } from "../tables.js";
import { overwriting, writing } from "./target.js";

export function bindTruncate(context: Context, { table: name, filters }: Truncate): BoundStatement {
  const found = context.findTable(name);
  rejectReadOnly(found, name);
  const table = found.partitionLevels === 0 ? found : context.run.stored(found);
  const partitions = filters.length === 0 ? table.partitions : selectPartitions(context, table, filters, false);
  const { names } = layoutOf(table);
  const columns = table.columns.map((column) => context.columns.create(column.name, column.type));
  return overwriting(
    context,
    "truncate",
    table,
    { relation: values(columns, []), columns, names, order: [] },
    partitions,
  );
}

export function bindPartitionAction(context: Context, found: Table, action: PartitionAction): BoundStatement {
  const table = context.run.stored(found);
  switch (action.kind) {
    case "addPartitions": {
      const placed = action.specs.find(({ location }) => location !== undefined)?.location;
      if (placed !== undefined) throw new ScoriaError("LOCATION is only for an external table", placed.span);
      const added = newPartitions(context, table, action).map((partition) => partition.values);
      return inSequence([changingPartitions(table, "addPartitions", added)]);
    }
    case "dropPartitions":
      return inSequence([dropping(table, selectPartitions(context, table, action.filters, action.ifExists))]);
    case "renamePartition": {
      const [from, to] = [action.from, action.to].map((spec) => bindSpec(context, table, spec));
      const existing = new Map(table.partitions.map((partition) => [partitionKeyOf(partition.values), partition]));
      const moved = existing.get(partitionKeyOf(from));
      if (moved === undefined) checkGuessed(table, action.from.span);
      if (existing.has(partitionKeyOf(to))) throw partitionExists(table, action.to, "Drop it first.");
      return moving(context, table, moved === undefined ? [] : [moved], to);
    }
    case "mergePartitions": {
      const moved = selectPartitions(context, table, action.filters, action.ifExists);
      return moving(context, table, moved, bindSpec(context, table, action.to));
    }
  }
}

interface NewPartition {
  readonly values: PartitionValues;
  readonly spec: PartitionSpec;
}

/** Those of ADD PARTITION that the table lacks. */
export function newPartitions(
  context: Context,
  table: Table,
  { specs, ifNotExists }: Extract<PartitionAction, { kind: "addPartitions" }>,
): NewPartition[] {
  const existing = new Set(table.partitions.map((partition) => partitionKeyOf(partition.values)));
  const added = new Map<string, NewPartition>();
  for (const spec of specs) {
    const partition = { values: bindSpec(context, table, spec), spec };
    const key = partitionKeyOf(partition.values);
    if (!existing.has(key)) added.set(key, partition);
    else if (!ifNotExists) throw partitionExists(table, spec, "Write ADD IF NOT EXISTS.");
  }
  return [...added.values()];
}

export function changingPartitions(
  { name }: Table,
  kind: "addPartitions" | "dropPartitions",
  partitions: readonly PartitionValues[],
): BoundAlter | undefined {
  return partitions.length === 0 ? undefined : { kind: "alter", name, alteration: { kind, partitions } };
}

export function dropping(table: Table, partitions: readonly Partition[]): BoundAlter | undefined {
  return changingPartitions(
    table,
    "dropPartitions",
    partitions.map((partition) => partition.values),
  );
}

/** Files hold their partition columns, so the rows are written again. */
function moving(context: Context, table: Table, moved: readonly Partition[], to: PartitionValues): BoundStatement {
  if (moved.length === 0) return inSequence([]);
  const rows = scanRows(table, table.name, context.columns, moved);
  const count = dataColumnCount(table);
  const data = { ...rows, columns: rows.columns.slice(0, count), names: rows.names.slice(0, count) };
  const left = moved.filter((partition) => partitionKeyOf(partition.values) !== partitionKeyOf(to));
  const write = { ...writing(context, "alter table", table, data), overwrite: true, staticPartition: to };
  return inSequence([write, dropping(table, left)]);
}

function bindSpec(context: Context, table: Table, { items, span }: PartitionSpec): PartitionValues {
  const given = bindPartition(table, withVariableValues(context, items));
  const missing = partitionColumnsOf(table).find((_, level) => given[level] === undefined);
  if (missing !== undefined) throw new ScoriaError(`This PARTITION needs a value for ${missing.name}`, span);
  return given.filter((value) => value !== undefined);
}

function partitionExists({ name }: Table, { span }: PartitionSpec, hint: string): ScoriaError {
  return new ScoriaError(`Table ${name} already has this partition`, span, hint);
}

/** For a clause that names no partition. Without proofs, the list of partitions is itself a guess. */
function checkGuessed(table: Table, span: Span): void {
  if ((table.statistics.proofs ?? table.source) !== undefined)
    throw new ScoriaError(`Table ${table.name} has no such partition`, span);
}

/** Those with the values given, at the levels that are given one. It is an error if that leaves none. */
export function namedPartitions(table: Table, items: readonly PartitionItem[]): readonly Partition[] {
  const partitions = partitionsWith(table, items);
  if (partitions.length === 0 && items.length > 0) checkGuessed(table, items[0].name.span);
  return partitions;
}

export function partitionsWith(table: Table, items: readonly PartitionItem[]): readonly Partition[] {
  const given = bindPartition(table, items);
  return table.partitions.filter((partition) =>
    given.every((value, level) => value === undefined || value === partition.values[level]),
  );
}

export function selectPartitions(
  context: Context,
  table: Table,
  filters: readonly PartitionFilter[],
  ifExists: boolean,
): Partition[] {
  const selected = filters.flatMap(({ conditions, span }) => {
    if (table.partitionLevels === 0) throw new ScoriaError(`Table ${table.name} is not partitioned`, span);
    const items = conditions.map(asItem);
    const named = partitionsWith(
      table,
      items.filter((item) => item !== undefined),
    );
    const tests = conditions.filter((_, i) => items[i] === undefined);
    if (tests.length > 0) return partitionsMeeting(context, table, named, tests);
    if (named.length === 0 && !ifExists) checkGuessed(table, span);
    return named;
  });
  return [...new Set(selected)];
}

/** `hh = 01` means what it means in an INSERT. */
function asItem(condition: Expression): PartitionItem | undefined {
  if (condition.kind !== "operation" || condition.operator !== "=") return undefined;
  const [column, value] = condition.operands;
  if (column.kind !== "column" || column.qualifier !== undefined || value.kind !== "constant") return undefined;
  return { name: { text: column.name, span: column.span }, value };
}

/** The rows of `input` that meet the conditions of a PARTITION clause. `levels` hold their partition values. */
export function rowsMeeting(
  context: Context,
  table: Table,
  input: Relation,
  levels: readonly Column[],
  conditions: readonly Expression[],
): Relation {
  const names = partitionColumnsOf(table).map(({ name }) => name);
  const block = new Block(context.topLevel);
  block.clause = "WHERE";
  block.scope = new Scope(new Source(undefined, names, levels));
  const tests = conditions.map((condition) => bindCondition(block, condition, "PARTITION"));
  return block.deferred.filter(input, tests);
}

export function partitionsMeeting(
  context: Context,
  table: Table,
  candidates: readonly Partition[],
  conditions: readonly Expression[],
): Partition[] {
  const columns = partitionColumnsOf(table).map(({ name, type }) => context.columns.create(name, type));
  const names = columns.map(({ name }) => name);
  const rows = candidates.map((partition) => columns.map(({ type }, i) => literal(partition.values[i], type)));
  const relation = rowsMeeting(context, table, values(columns, rows), columns, conditions);
  const found = context.run.evaluate(
    planOf(context, `partitions of ${table.name}`, { relation, columns, names, order: [] }),
  );
  const keys = new Set(found?.map(partitionKeyOf));
  return candidates.filter((partition) => keys.has(partitionKeyOf(partition.values)));
}
