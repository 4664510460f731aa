import { roomBetween } from "../../catalog/statistics.js";
import { dataColumnCount, type TableColumn, type TableSchema } from "../../catalog/table.js";
import { isInteger, isString, isTemporal } from "../../types/type.js";
import { partitionKeysOf, partitionsOf } from "../partition-list.js";
import { dataFilesOf, type Segment } from "../stored-table.js";
import type { Workspace } from "../workspace.js";
import type { Key } from "./profile.js";
import { areDisjoint, type Summarized } from "../../engines/summaries.js";
import type { Tally } from "./tally.js";

/** Each costs a pass over the column, and in a tiny table nearly every column is unique by chance. */
const MAX_KEYS = 4;
/** A column whose estimated distinct count falls below this share of the rows is not worth verifying. */
const PLAUSIBLE_SHARE = 0.85;
/** Up to here a bitmap is several times quicker than a hash table, and smaller. */
const MAX_BITMAP = { bits: 2 ** 28, bitsPerRow: 64 };

const ID_NAME = /(id|key|code|no|num|number|sk)$/;

/** The keys of a table whose sample holds every row. Looks do not matter here, since the check is free. */
export function keysOfWholeSample(table: TableSchema, tallies: readonly Tally[]): Key[] {
  return candidates(table, tallies, ({ type }) => isString(type) || isIdType({ type })).slice(0, MAX_KEYS);
}

/** Verifies exactly the keys that a sample and the distinct counts suggest. */
export async function discoverKeys(
  workspace: Workspace,
  table: TableSchema,
  segments: readonly Segment[],
  total: Summarized,
  tallies: readonly Tally[],
  distinctOf: (column: number) => Promise<number>,
): Promise<Key[]> {
  const { rows } = total;
  const largestPartition = partitionsOf(segments).reduce((most, partition) => Math.max(most, partition.rows), 0);
  const plausible: Key[] = [];
  for (const key of candidates(table, tallies, looksLikeId)) {
    const distinct = await distinctOf(key[0]);
    if (distinct >= PLAUSIBLE_SHARE * rows) plausible.push(key);
    else if (distinct >= PLAUSIBLE_SHARE * largestPartition) plausible.push(withinPartitions(table, key));
  }
  return verify(workspace, table, segments, total, plausible.slice(0, MAX_KEYS));
}

/**
 * The keys that still hold after a write, judged without reading the kept rows: the new rows must be unique among
 * themselves, and their range must meet no kept range.
 */
export function surviveWrite(
  workspace: Workspace,
  table: TableSchema,
  keys: readonly Key[],
  kept: { readonly segments: readonly Segment[]; readonly total: Summarized },
  added: { readonly segments: readonly Segment[]; readonly total: Summarized },
): Promise<Key[]> {
  if (added.total.rows === 0) return Promise.resolve([...keys]);
  const written = partitionKeysOf(added.segments);
  const neighbours = kept.segments.filter(({ partitionKey }) => written.has(partitionKey));
  const possible = keys.flatMap((key): Key[] => {
    const apart = ({ rows, columns }: Summarized): boolean =>
      rows === 0 || areDisjoint(columns[key[0]], added.total.columns[key[0]]);
    if (key.length === 1 && (apart(kept.total) || kept.segments.every(apart))) return [key];
    return neighbours.every(apart) ? [withinPartitions(table, key)] : [];
  });
  return verify(workspace, table, added.segments, added.total, possible);
}

function withinPartitions(table: TableSchema, [column]: Key): Key {
  return [column, ...table.columns.map((_, i) => i).slice(dataColumnCount(table))];
}

function isIdType({ type }: Pick<TableColumn, "type">): boolean {
  return isInteger(type) || isTemporal(type) || (type.kind === "DECIMAL" && type.scale === 0);
}

function looksLikeId(column: TableColumn, { examined }: Tally): boolean {
  if (!isString(column.type)) return isIdType(column);
  return ID_NAME.test(column.name) || examined.every(({ length }) => length === examined[0].length);
}

/** The strongest key that the sample allows for each eligible column, with those named like ids first. */
function candidates(
  table: TableSchema,
  tallies: readonly Tally[],
  eligible: (column: TableColumn, tally: Tally) => boolean,
): Key[] {
  const levels = tallies.slice(dataColumnCount(table));
  const partitions = Array.from({ length: levels.at(0)?.rows ?? 0 }, (_, row) =>
    levels.map((level) => level.groupAt(row)).join(),
  );
  const uniqueWithinPartitions = (tally: Tally): boolean =>
    new Set(partitions.map((partition, row) => `${partition} ${tally.groupAt(row)}`)).size === tally.rows;

  const keys = table.columns.slice(0, dataColumnCount(table)).flatMap((column, i): Key[] => {
    if (!eligible(column, tallies[i])) return [];
    if (tallies[i].unique) return [[i]];
    return uniqueWithinPartitions(tallies[i]) ? [withinPartitions(table, [i])] : [];
  });
  const rank = ([column]: Key): number => (ID_NAME.test(table.columns[column].name) ? 0 : 1);
  return keys.sort((a, b) => rank(a) - rank(b));
}

/** Those of the keys that hold in the segments. One that fails across partitions is tried within them. */
async function verify(
  workspace: Workspace,
  table: TableSchema,
  segments: readonly Segment[],
  total: Summarized,
  keys: readonly Key[],
): Promise<Key[]> {
  const { rows } = total;
  if (keys.length === 0 || rows <= 1) return [...keys];
  const counts = keys.map((key) => countSql(workspace, table, total, key));
  const found = await workspace.aggregate(await workspace.writerSource(table, dataFilesOf(segments)), counts);
  const holds = (_: Key, i: number): boolean => Number(found[i]) === rows;
  const weaker = keys
    .filter((key, i) => !holds(key, i) && key.length === 1 && table.partitionLevels > 0)
    .map((key) => withinPartitions(table, key));
  return [...keys.filter(holds), ...(await verify(workspace, table, segments, total, weaker))];
}

/** An aggregate that reaches the number of rows only if the key holds. */
function countSql({ writer }: Workspace, table: TableSchema, total: Summarized, key: Key): string {
  const { dialect, surveyor } = writer;
  const names = key.map((i) => dialect.quoteIdentifier(table.columns[i].name));
  const summary = total.columns[key[0]];
  const isDense = roomBetween(summary) <= Math.min(MAX_BITMAP.bits, MAX_BITMAP.bitsPerRow * total.rows);
  if (key.length === 1 && isInteger(table.columns[key[0]].type) && isDense && surveyor.bitmapCountSql !== undefined) {
    const values = surveyor.bitmapCountSql(names[0], summary.min as bigint, summary.max as bigint);
    return `${values} + ${Math.min(summary.nulls, 1)}`;
  }
  // Equal values have equal hashes, so a collision could only hide a key.
  return `count(DISTINCT ${surveyor.hashSql(names)})`;
}
