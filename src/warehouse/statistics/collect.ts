import type { StoredSample } from "../../catalog/statistics.js";
import type { TableSchema } from "../../catalog/table.js";
import { addSummaries, areDisjoint, subtractSummaries, type Summarized } from "../../engines/summaries.js";
import { partitionKeysOf, partitionsAfter } from "../partition-list.js";
import { rowsOf, type Segment, type StoredTable, storedTable } from "../stored-table.js";
import { MAX_PARTITIONS, tooManyPartitions, type Workspace } from "../workspace.js";
import { countDistinct, mergeDistinct } from "./distinct.js";
import { gathered } from "./gather.js";
import { surviveWrite } from "./keys.js";
import { isModest, onDemandProfile } from "./on-demand.js";
import { type Distribution, emptyProfile, type Profile } from "./profile.js";
import { drawSample, mergeSample } from "./sample.js";
import { distributionsOf, type Spread, spreadOf, spreadOfWholeSample } from "./spread.js";
import { type Tally, tallySample } from "./tally.js";

/** A write that makes up this share of the table has its statistics collected afresh. */
const RECOLLECT_SHARE = 0.25;
/** Distributions are remade once this share of the table, or this many rows, have changed. */
const STALE_LIMIT = { share: 0.01, rows: 1000 };

/**
 * The statistics step: the next version of a table, without the `replaced` partitions and with the `added` segments.
 * Unless it is to be `thorough`, it may leave the columns of a modest table to be surveyed on demand.
 */
export async function withSegments(
  workspace: Workspace,
  table: StoredTable,
  replaced: ReadonlySet<string>,
  added: readonly Segment[],
  thorough = false,
): Promise<StoredTable> {
  const [kept, removed]: Segment[][] = [[], []];
  for (const segment of table.segments)
    (replaced.size > 0 && replaced.has(segment.partitionKey) ? removed : kept).push(segment);
  if (removed.length === 0 && added.length === 0) return table;
  const segments = kept.concat(added);
  if (segments.length > MAX_PARTITIONS && partitionKeysOf(segments).size > MAX_PARTITIONS)
    throw tooManyPartitions(table);
  const isSlight = table.profile.sample !== undefined && rowsOf(added) < RECOLLECT_SHARE * rowsOf(segments);
  let profile = isSlight ? await mergeProfile(workspace.readerOf(added), table, kept, removed, added) : undefined;
  profile ??=
    !thorough && isModest(segments)
      ? onDemandProfile(table, segments)
      : await collectProfile(workspace.readerOf(segments), table, segments);
  return storedTable(
    table.id,
    table,
    segments,
    profile,
    partitionsAfter(table.partitions, removed.concat(added), segments),
  );
}

export interface Tallied {
  readonly sample: StoredSample;
  readonly tallies: readonly Tally[];
}

export async function tallied(workspace: Workspace, table: TableSchema, sample: StoredSample): Promise<Tallied> {
  return { sample, tallies: await tallySample(workspace, table, sample) };
}

/** Reads every segment. Their sample may have been drawn `ahead`. */
export async function collectProfile(
  workspace: Workspace,
  table: TableSchema,
  segments: readonly Segment[],
  ahead?: Tallied,
): Promise<Profile> {
  const total = totalOf(table, segments);
  if (total.rows === 0) return emptyProfile(table);
  const read = await gathered(workspace, table, segments);
  const { sample, tallies } = ahead ?? (await tallied(workspace, table, await drawSample(workspace, table, read)));
  const counter = workspace.writer.surveyor.distinctCounter(total.rows, table.columns.length);
  return profileOf(total, sample, await spreadOf(workspace, table, read, total, tallies, counter));
}

/** Reads only the sample and the added segments. Undefined if that is not enough. */
async function mergeProfile(
  workspace: Workspace,
  table: StoredTable,
  keptSegments: readonly Segment[],
  removed: readonly Segment[],
  addedSegments: readonly Segment[],
): Promise<Profile | undefined> {
  const before = table.profile;
  const removedRows = rowsOf(removed);
  const keptTotal = {
    rows: table.statistics.rows - removedRows,
    columns: subtractSummaries(table, before.totals, totalOf(table, removed), keptSegments),
  };
  const kept = { segments: keptSegments, total: keptTotal };
  const added = { segments: addedSegments, total: totalOf(table, addedSegments) };
  const total = totalOf(table, [kept.total, added.total]);
  const sample = await mergeSample(workspace, table, before.sample!, kept.total.rows, removed, addedSegments);
  if (sample === undefined) return undefined;

  const staleRows = before.staleRows + removedRows + added.total.rows;
  if (staleRows < Math.min(STALE_LIMIT.share * total.rows, STALE_LIMIT.rows)) {
    const keys = await surviveWrite(workspace, table, before.keys, kept, added);
    return { totals: total.columns, keys, sample, distributions: before.distributions, staleRows };
  }
  const tallies = await tallySample(workspace, table, sample);
  if (sample.rows === total.rows) return profileOf(total, sample, spreadOfWholeSample(table, total, tallies));

  const counter = workspace.writer.surveyor.distinctCounter(added.total.rows, table.columns.length);
  const known = tallies.map(({ wholeCount }) => wholeCount);
  const gained = await countDistinct(workspace, table, addedSegments, added.total, known, counter);
  const distinct = (before.distributions as readonly Distribution[]).map((old, i) => {
    const surviving = Math.max(0, old.distinct - removedRows);
    const apart = areDisjoint(kept.total.columns[i], added.total.columns[i]) && known[i] === undefined;
    const low = apart ? surviving + gained[i] : Math.max(surviving, gained[i]);
    const high = old.distinct + before.staleRows + gained[i];
    return mergeDistinct(old, tallies[i], total.columns[i], total.rows, { low, high });
  });
  const keys = await surviveWrite(workspace, table, before.keys, kept, added);
  return profileOf(total, sample, { keys, distributions: distributionsOf(total, tallies, distinct) });
}

function totalOf(table: TableSchema, parts: readonly Summarized[]): Summarized {
  return { rows: rowsOf(parts), columns: addSummaries(table, parts) };
}

export function profileOf({ columns }: Summarized, sample: Profile["sample"], spread: Spread): Profile {
  return { totals: columns, sample, ...spread, staleRows: 0 };
}
