import { partitionKeyOf } from "../catalog/alteration.js";
import type { FilePartition, FileSource } from "../catalog/table.js";
import { ScoriaError } from "../syntax/error.js";
import { partitionKeysOf } from "./partition-list.js";
import type { Change, Repository, Snapshot } from "./repository.js";
import { withSegments } from "./statistics/collect.js";
import { difference, type Segment, type StoredTable } from "./stored-table.js";
import type { Workspace } from "./workspace.js";

/**
 * Redoes a change on top of what others have committed up to a newer snapshot, provided that they left its partitions alone. `appended`
 * is given for a run that only added those segments to a table that it never read: it might as well have come last.
 */
export async function rebase(
  workspace: Workspace,
  repository: Repository,
  snapshot: Snapshot,
  change: Change,
  appended: readonly Segment[] | undefined,
): Promise<Change> {
  const { name, before, after } = change;
  const latest = repository.find(snapshot, name);
  if (before?.kind !== "table" || after?.kind !== "table" || latest?.kind !== "table") throw conflict(name);
  if (before.id !== after.id || before.id !== latest.id || isAnnotated(before, after)) throw conflict(name);
  // The record of its build vouches for all of its partitions together.
  if (after.materialized !== undefined) throw conflict(name);

  const redefined = {
    ...latest,
    takenFor: merged(name, before.takenFor, after.takenFor, latest.takenFor),
    source: latest.source && {
      ...latest.source,
      partitions: mergedListing(name, before.source!, after.source!, latest.source),
    },
  };
  const rebased = await withRows(workspace, before, after, redefined, appended);
  return { name, base: snapshot.versions.get(name), before: latest, after: rebased };
}

function withRows(
  workspace: Workspace,
  before: StoredTable,
  after: StoredTable,
  latest: StoredTable,
  appended: readonly Segment[] | undefined,
): Promise<StoredTable> {
  if (appended !== undefined) {
    const present = partitionKeysOf(latest.segments);
    const added = appended.filter(({ file, partitionKey }) => file !== null || !present.has(partitionKey));
    return withSegments(workspace, latest, new Set(), added);
  }

  const { removed, added } = difference(before, after);
  const touched = partitionKeysOf([...removed, ...added]);
  const within = (table: StoredTable): Segment[] =>
    table.segments.filter(({ partitionKey }) => touched.has(partitionKey));
  const contents = (table: StoredTable): string =>
    JSON.stringify(within(table).map(({ file, partitionKey }) => file ?? partitionKey));
  if (contents(before) !== contents(latest)) throw conflict(latest.name);

  // The catalog keeps the segments of `latest` that are handed back, so those that we kept are taken from there.
  const gone = new Set(removed.map(({ file }) => file));
  return withSegments(workspace, latest, touched, [
    ...within(latest).filter(({ file }) => file !== null && !gone.has(file)),
    ...added,
  ]);
}

/** The partitions of an external table are a list in its definition. */
function mergedListing(name: string, before: FileSource, ours: FileSource, theirs: FileSource): FilePartition[] {
  const [old, own, others] = [before, ours, theirs].map(
    ({ partitions = [] }) => new Map(partitions.map((partition) => [partitionKeyOf(partition.texts), partition])),
  );
  return [...new Set([...others.keys(), ...own.keys()])].flatMap(
    (key) => merged(name, old.get(key), own.get(key), others.get(key)) ?? [],
  );
}

/** A value of the catalog's JSON, as whichever run changed it has left it. */
function merged<T>(name: string, before: T, ours: T, theirs: T): T {
  const [old, own, others] = [before, ours, theirs].map((value) => JSON.stringify(value));
  if (own === old || own === others) return theirs;
  if (others === old) return ours;
  throw conflict(name);
}

function isAnnotated(before: StoredTable, after: StoredTable): boolean {
  return (
    before.columns !== after.columns || before.comment !== after.comment || before.lifecycleDays !== after.lifecycleDays
  );
}

function conflict(name: string): ScoriaError {
  const message = `Another run changed ${name} while this one was running, so none of this run's writes were committed`;
  return new ScoriaError(message, undefined, "Run it again.");
}
