import { roomBetween } from "../../catalog/statistics.js";
import type { TableSchema } from "../../catalog/table.js";
import type { ColumnSummary } from "../../engines/table-writer.js";
import type { DistinctCounter } from "../../engines/surveyor.js";
import { dataFilesOf, type Segment } from "../stored-table.js";
import type { Workspace } from "../workspace.js";
import type { Distribution } from "./profile.js";
import type { Summarized } from "../../engines/summaries.js";
import type { Tally } from "./tally.js";

/** The distinct values of each column of the segments. Only those that are not `known` already are read. */
export async function countDistinct(
  workspace: Workspace,
  table: TableSchema,
  segments: readonly Segment[],
  total: Summarized,
  known: readonly (number | undefined)[],
  counter: DistinctCounter,
): Promise<number[]> {
  const ceilings = ceilingsOf(total);
  const counts = ceilings.map((ceiling, i) => Math.min(ceiling, known[i] ?? Infinity));
  const open = ceilings.flatMap((ceiling, i) => (ceiling > 1 && known[i] === undefined ? [i] : []));
  if (open.length === 0) return counts;
  const items = open.map((i) => counter.sql(workspace.writer.dialect.quoteIdentifier(table.columns[i].name)));
  const found = await workspace.aggregate(await workspace.writerSource(table, dataFilesOf(segments)), items);
  open.forEach((column, i) => (counts[column] = settledCount(Number(found[i]), ceilings[column], counter)));
  return counts;
}

/** The counts that a sample of the rows gives as closely as `counter` would. */
export function settledBySample(
  total: Summarized,
  tallies: readonly Tally[],
  { error }: DistinctCounter,
): (number | undefined)[] {
  return ceilingsOf(total).map((ceiling, i) => {
    const present = total.rows - total.columns[i].nulls;
    return tallies[i].wholeCount ?? (tallies[i].leastDistinct(present) >= (1 - error) * ceiling ? ceiling : undefined);
  });
}

/** The most distinct values that each column can have. */
export function ceilingsOf({ rows, columns }: Summarized): number[] {
  return columns.map((column) => Math.min(rows - column.nulls, roomBetween(column)));
}

/** A sketch that comes within its error of the ceiling has most likely met a dense range of ids, or a key. */
export function settledCount(count: number, ceiling: number, { error }: DistinctCounter): number {
  return count >= (1 - error) * ceiling ? ceiling : count;
}

/** The distinct values after a write: the old count, scaled as the sample's own estimate has moved, within bounds. */
export function mergeDistinct(
  before: Distribution,
  tally: Tally,
  total: ColumnSummary,
  rows: number,
  bounds: { readonly low: number; readonly high: number },
): number {
  const bySample = tally.estimateDistinct(rows - total.nulls);
  const scaled = before.distinctBySample === 0 ? bySample : (before.distinct * bySample) / before.distinctBySample;
  return Math.max(Math.min(scaled, bounds.high), bounds.low, tally.seen);
}
