import type { SampleInPlace, StoredSample } from "../../catalog/statistics.js";
import { dataColumnCount, type TableSchema } from "../../catalog/table.js";
import { partitionRows } from "../../engines/duckdb/partition-rows.js";
import { lowestSql, poolItems, poolSql } from "../../engines/duckdb/sample-source.js";
import { needsConversion } from "../../engines/duckdb/scan-source.js";
import { quoteIdentifier, typeSql } from "../../engines/sql/scalars.js";
import { dataFilesOf, rowsOf, type Segment } from "../stored-table.js";
import type { Workspace } from "../workspace.js";

const SAMPLE_ROWS = 10_000;
/** A stored sample is written and tallied whole, so that of a very wide table has fewer rows. */
const WIDE_SAMPLE = { values: 2_000_000, leastRows: 2000 };

export function sampleRowsOf({ columns }: TableSchema): number {
  return Math.min(SAMPLE_ROWS, Math.max(WIDE_SAMPLE.leastRows, Math.floor(WIDE_SAMPLE.values / columns.length)));
}

/** Rows to draw from: those of a FROM item like `poolSql`'s that pass `condition`. */
interface Pool {
  readonly from: string;
  readonly condition: string;
  readonly rows: number;
}

interface StoredPool extends Pool {
  readonly files: readonly string[];
}

function poolOf(workspace: Workspace, { columns }: TableSchema, files: readonly string[], rows: number): StoredPool {
  return { files, from: poolSql(files.map(workspace.locate), columns), condition: "TRUE", rows };
}

/** A uniform sample of the segments, which hold at least one row. */
export async function drawSample(
  workspace: Workspace,
  table: TableSchema,
  segments: readonly Segment[],
): Promise<StoredSample> {
  return drawFrom(workspace, table, await poolFor(workspace, table, segments, sampleRowsOf(table)));
}

/** Stores a draw that was made from the rows of a write, as a DuckDB query with the columns `o0, o1, …`, if it is full. */
export async function storeDraw(
  workspace: Workspace,
  table: TableSchema,
  select: string,
): Promise<StoredSample | undefined> {
  const items = table.columns.map(({ name, type }, i) => `CAST(o${i} AS ${typeSql(type)}) AS ${quoteIdentifier(name)}`);
  const stored = (await workspace.write(table, `SELECT ${items.join(", ")} FROM (${select})`, SAMPLE_ROWS)).at(0);
  return stored?.rows === sampleRowsOf(table) ? { file: stored.path, rows: stored.rows } : undefined;
}

/** A sample that takes no file. Only reading it tells how many `rows` it has. */
export function sampleInPlace({ columns }: TableSchema, segments: readonly Segment[], rows: number): SampleInPlace {
  const all = rowsOf(segments);
  const spares = withSpares(SAMPLE_ROWS) - SAMPLE_ROWS;
  return { rows, files: dataFilesOf(segments), columns, share: all <= SAMPLE_ROWS ? 1 : (SAMPLE_ROWS - spares) / all };
}

/** A uniform sample of about `rows` rows that only the writer can read. Undefined if there turn out to be none. */
export async function drawForeignSample(
  workspace: Workspace,
  table: TableSchema,
  source: string,
  rows: number,
): Promise<StoredSample | undefined> {
  const pool = await thin(workspace, table, source, sampleRowsOf(table), rows);
  return pool.rows === 0 ? undefined : drawFrom(workspace, table, pool);
}

async function drawFrom(workspace: Workspace, table: TableSchema, pool: StoredPool): Promise<StoredSample> {
  const [file, ...others] = pool.files;
  const isReady = others.length === 0 && pool.rows <= sampleRowsOf(table) && !needsConversion(file, table.columns);
  if (isReady) return { file, rows: pool.rows };
  return store(workspace, table, [drawSql(table, pool, sampleRowsOf(table), pool.rows)]);
}

/**
 * A uniform sample of a table that has kept `keptRows` of its rows, lost the partitions of `removed` and gained `added`.
 * The old sample and the new rows are thinned to one rate. Undefined if too little of the old sample is left.
 */
export async function mergeSample(
  workspace: Workspace,
  table: TableSchema,
  sample: StoredSample,
  keptRows: number,
  removed: readonly Segment[],
  added: readonly Segment[],
): Promise<StoredSample | undefined> {
  const old = await survivors(workspace, table, sample, keptRows, removed);
  const addedRows = rowsOf(added);
  const rows = keptRows + addedRows;
  const wanted = sampleRowsOf(table);
  const rate = Math.min(old.rows / keptRows, wanted / rows);
  if (rows <= wanted ? rate < 1 : rate * rows < wanted / 2) return undefined;

  // Rounding up with the probability of the fraction keeps a long run of tiny appends fairly represented.
  const fromFresh = Math.floor(rate * addedRows + ((rows * GOLDEN_RATIO) % 1));
  if (fromFresh === 0 && old.rows === sample.rows) return sample;
  const fromOld = Math.min(Math.round(rate * keptRows), wanted - fromFresh);
  const draws = [drawSql(table, old, fromOld, rows)];
  if (fromFresh > 0) {
    const fresh = await poolFor(workspace, table, added, fromFresh);
    draws.push(drawSql(table, fresh, fromFresh, rows));
  }
  return store(workspace, table, draws);
}

/** Its multiples spread evenly between the integers. */
export const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** Rows of the segments from which DuckDB may draw `count`. Of another engine's table it sees little more than a sample. */
async function poolFor(
  workspace: Workspace,
  table: TableSchema,
  segments: readonly Segment[],
  count: number,
): Promise<StoredPool> {
  const [files, rows] = [dataFilesOf(segments), rowsOf(segments)];
  if (workspace.writer.surveyor.chanceSql === undefined || rows <= withSpares(SAMPLE_ROWS)) {
    return poolOf(workspace, table, files, rows);
  }
  return thin(workspace, table, await workspace.writerSource(table, files), count, rows);
}

/** Has the writer store a few more than `count` of the source's rows, in one file. */
async function thin(
  workspace: Workspace,
  table: TableSchema,
  source: string,
  count: number,
  rows: number,
): Promise<StoredPool> {
  const select = `SELECT * FROM ${source} WHERE ${workspace.writer.surveyor.chanceSql!(withSpares(count) / rows, rows)}`;
  const files = await workspace.store(table, { select, splitBy: [], bucket: { sql: "0", count: 1 } });
  return poolOf(
    workspace,
    table,
    files.map(({ path }) => path),
    rowsOf(files),
  );
}

/** A random draw that aims at this many rows all but surely gets `count`. */
function withSpares(count: number): number {
  return count + 6 * Math.sqrt(count) + 20;
}

/** The rows of a sample that lie outside the removed partitions. */
async function survivors(
  workspace: Workspace,
  table: TableSchema,
  sample: StoredSample,
  keptRows: number,
  removed: readonly Segment[],
): Promise<Pool> {
  const whole = poolOf(workspace, table, [sample.file], sample.rows);
  if (rowsOf(removed) === 0) return whole;
  const matches = table.columns
    .map(({ name }, i) => `gone.${quoteIdentifier(name)} = pool.c${i}`)
    .slice(dataColumnCount(table));
  const condition = `NOT EXISTS (FROM ${partitionRows(table, removed)} AS gone WHERE ${matches.join(" AND ")})`;
  if (sample.rows === keptRows + rowsOf(removed)) return { ...whole, condition, rows: keptRows };
  const [[count]] = await workspace.query(`SELECT count(*) FROM ${whole.from} WHERE ${condition}`);
  return { ...whole, condition, rows: Number(count) };
}

function drawSql(table: TableSchema, pool: Pool, count: number, seed: number): string {
  const all = `SELECT ${poolItems(table.columns)} FROM ${pool.from} WHERE ${pool.condition}`;
  return count >= pool.rows ? all : `${all} AND ${drawnSql("pool.position", count, pool.rows, seed)}`;
}

/**
 * A query from its last condition on, which keeps the `count` of its `rows` whose positions hash lowest: uniform,
 * repeatable whatever the threads do, and one parallel scan.
 */
export function drawnSql(position: string, count: number, rows: number, seed: number): string {
  const rank = `hash(hash(${position}) // 2 + ${seed})`;
  // All but a few more rows than needed are dropped before the sort.
  return `${lowestSql(rank, withSpares(count) / rows)} ORDER BY ${rank} LIMIT ${count}`;
}

async function store(workspace: Workspace, table: TableSchema, draws: readonly string[]): Promise<StoredSample> {
  const [{ path, rows }] = await workspace.write(table, `(${draws.join(") UNION ALL (")})`, SAMPLE_ROWS);
  return { file: path, rows };
}
