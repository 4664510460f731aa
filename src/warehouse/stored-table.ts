import { partitionKeyOf } from "../catalog/alteration.js";
import type { TableStatistics } from "../catalog/statistics.js";
import type { Partition, Table, TableSchema, View } from "../catalog/table.js";
import type { ColumnSummary } from "../engines/table-writer.js";
import type { Value } from "../types/value.js";
import { partitionsOf } from "./partition-list.js";
import { isOnDemand, type Profile, statisticsOf } from "./statistics/profile.js";

/** One file of one partition. A segment without a file keeps an emptied partition in existence. */
export interface Segment {
  readonly file: string | null;
  /** Of the partition columns. */
  readonly values: readonly Value[];
  /** Equal for the segments of one partition. */
  readonly partitionKey: string;
  readonly rows: number;
  readonly bytes: number;
  readonly bucket: number | undefined;
  readonly columns: readonly ColumnSummary[];
}

export interface StoredTable extends Table {
  /** Stays the same from CREATE to DROP. */
  readonly id: string;
  /** In the order written. */
  readonly segments: readonly Segment[];
  readonly profile: Profile;
}

export type Entry = StoredTable | View;

export { partitionKeyOf };

export function schemaOf(table: TableSchema): TableSchema {
  const { name, columns, partitionLevels, layout, comment, lifecycleDays, takenFor, source, materialized } = table;
  return { name, columns, partitionLevels, layout, comment, lifecycleDays, takenFor, source, materialized };
}

export function storedTable(
  id: string,
  schema: TableSchema,
  segments: readonly Segment[],
  profile: Profile,
  partitions: readonly Partition[] = partitionsOf(segments),
): StoredTable {
  const statistics = statisticsOf(schema, segments, partitions, profile);
  const table: StoredTable = { kind: "table", ...schemaOf(schema), partitions, statistics, id, segments, profile };
  if (isOnDemand(profile)) onDemand.set(statistics, table);
  return table;
}

const onDemand = new WeakMap<TableStatistics, StoredTable>();

/** The stored version whose statistics a table has, if its columns are surveyed on demand. Planning copies tables. */
export function onDemandVersionOf(entry: Table | View | undefined): StoredTable | undefined {
  return entry?.kind === "table" ? onDemand.get(entry.statistics) : undefined;
}

export function segmentsOf(entry: Entry | undefined): readonly Segment[] {
  return entry?.kind === "table" ? entry.segments : [];
}

export function dataFilesOf(segments: readonly Segment[]): string[] {
  return segments.map(({ file }) => file).filter((file) => file !== null);
}

/** Every file that the later version needs and the earlier one may lack. */
export function filesGained(before: Entry | undefined, after: Entry | undefined): string[] {
  const files = dataFilesOf(difference(before, after).added);
  if (after?.kind === "table" && after.profile.sample !== undefined) files.push(after.profile.sample.file);
  return files;
}

export function rowsOf(parts: readonly { readonly rows: number }[]): number {
  return parts.reduce((sum, { rows }) => sum + rows, 0);
}

export function bytesOf(parts: readonly { readonly bytes: number }[]): number {
  return parts.reduce((sum, { bytes }) => sum + bytes, 0);
}

/** The segments that one version has and another lacks, and the reverse. */
export function difference(
  before: Entry | undefined,
  after: Entry | undefined,
): { removed: Segment[]; added: Segment[] } {
  const [old, current] = [segmentsOf(before), segmentsOf(after)];
  // A write keeps the order of the segments that stay, so most of them pair off without a look-up.
  const removed: Segment[] = [];
  let next = 0;
  for (const segment of old) {
    if (segment === current[next]) next++;
    else removed.push(segment);
  }
  const added = current.slice(next);
  const without = (segments: readonly Segment[], others: ReadonlySet<Segment>): Segment[] =>
    segments.filter((segment) => !others.has(segment));
  return { removed: without(removed, new Set(added)), added: without(added, new Set(removed)) };
}
