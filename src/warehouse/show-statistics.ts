import type { ColumnStatistics } from "../catalog/statistics.js";
import type { Partition, Table, TableColumn } from "../catalog/table.js";
import type { ColumnSummary } from "../engines/table-writer.js";
import { formatValue } from "../types/text.js";
import { BIGINT, DOUBLE, type SqlType, STRING } from "../types/type.js";
import { addSummaries } from "../engines/summaries.js";
import { partitionKeysOf } from "./partition-list.js";
import { bytesOf, dataFilesOf, partitionKeyOf, rowsOf, type Segment, type StoredTable } from "./stored-table.js";

export interface StatisticsRequest {
  /** All of them by default. */
  readonly partitions?: readonly Partition[];
  /** Ordinals. Without them the report is of the table as a whole. */
  readonly columns?: readonly number[];
}

export interface StatisticsReport {
  readonly columns: readonly { readonly name: string; readonly type: SqlType }[];
  readonly rows: (string | null)[][];
}

const TABLE_HEADING = { table: STRING, rows: BIGINT, bytes: BIGINT, partitions: BIGINT, files: BIGINT, keys: STRING };
const COLUMN_HEADING = {
  column: STRING,
  type: STRING,
  nulls: BIGINT,
  distinct: BIGINT,
  min: STRING,
  max: STRING,
  average_width: DOUBLE,
  bytes: BIGINT,
  histogram_buckets: BIGINT,
  frequent_values: STRING,
};
const FREQUENT_VALUES_SHOWN = 5;

/** The result of SHOW STATISTIC, for a table that a transaction has found. */
export function showStatistics(
  table: Table,
  { partitions = table.partitions, columns }: StatisticsRequest = {},
): StatisticsReport {
  if (table.external !== undefined) return showGuesses(table, columns);
  const stored = table as StoredTable;
  const chosen = new Set(partitions.map(({ values }) => partitionKeyOf(values)));
  const segments = stored.segments.filter(({ partitionKey }) => chosen.has(partitionKey));
  return columns === undefined
    ? report(TABLE_HEADING, [tableRow(stored, segments)])
    : report(COLUMN_HEADING, columnRows(stored, segments, columns));
}

/** Nothing is exact of a table in the engine's own catalog, and before ANALYZE nothing is known of its columns. */
function showGuesses(table: Table, ordinals: readonly number[] | undefined): StatisticsReport {
  const { rows, bytes, columns } = table.statistics;
  const size = table.external!.bytes === undefined && columns.length === 0 ? [null, null] : [rows, bytes].map(String);
  return ordinals === undefined
    ? report(TABLE_HEADING, [[table.name, ...size, null, null, ""]])
    : report(
        COLUMN_HEADING,
        ordinals.map((i) => columnRow(table.columns[i], columns[i], columns[i])),
      );
}

function report(heading: Record<string, SqlType>, rows: (string | null)[][]): StatisticsReport {
  return { columns: Object.entries(heading).map(([name, type]) => ({ name, type })), rows };
}

function tableRow(table: StoredTable, segments: readonly Segment[]): string[] {
  const bytes = bytesOf(segments);
  const partitions = table.partitionLevels === 0 ? 0 : partitionKeysOf(segments).size;
  const keys = table.profile.keys.map((key) => `(${key.map((i) => table.columns[i].name).join(", ")})`);
  return [table.name, rowsOf(segments), bytes, partitions, dataFilesOf(segments).length, keys.join(" ")].map(String);
}

/** Distributions are kept for the whole table, so a report on some of its partitions has only the exact figures. */
function columnRows(
  table: StoredTable,
  segments: readonly Segment[],
  ordinals: readonly number[],
): (string | null)[][] {
  const summaries = addSummaries(table, segments);
  const isWhole = segments.length === table.segments.length;
  return ordinals.map((i) =>
    columnRow(table.columns[i], summaries[i], isWhole ? table.statistics.columns[i] : undefined),
  );
}

function columnRow(
  { name, type }: TableColumn,
  summary: ColumnSummary | undefined,
  whole: ColumnStatistics | undefined,
): (string | null)[] {
  const frequent = whole?.frequent.slice(0, FREQUENT_VALUES_SHOWN);
  return [
    name,
    type.text,
    summary?.nulls,
    whole?.distinct,
    formatValue(summary?.min ?? null, type),
    formatValue(summary?.max ?? null, type),
    whole && formatValue(Math.round(whole.width * 10) / 10, DOUBLE),
    summary?.bytes,
    whole && Math.max(0, whole.histogram.length - 1),
    frequent?.map(({ value, rows }) => `${formatValue(value, type)} (${rows})`).join(", "),
  ].map((cell) => cell?.toString() ?? null);
}
