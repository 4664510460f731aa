// An import draws its sample from the file while the rows are written, and surveys them while they go to the disk.
import type { Written } from "./kept-writes.js";
import { collectProfile, tallied } from "./statistics/collect.js";
import { sampleRowsOf, storeDraw } from "./statistics/sample.js";
import { dataFilesOf, type Segment, type StoredTable } from "./stored-table.js";
import type { Workspace } from "./workspace.js";

/**
 * Runs beside a write, whose rows count only if it succeeds. It may give a uniform draw of so many of those rows, as a
 * DuckDB query with the same columns.
 */
export type Companion = (sampleRows: number, signal: AbortSignal) => Promise<string | undefined>;

/** Only the first rows of a table without partitions come with their profile. */
export async function writeSurveyed(
  workspace: Workspace,
  table: StoredTable,
  companion: Companion,
  write: (own: Workspace) => Promise<Segment[]>,
): Promise<Written> {
  const isFirst = table.segments.length === 0 && table.partitionLevels === 0;
  const [segments, ahead] = await workspace.together(write, async (own, signal) => {
    const drawn = await companion(isFirst ? sampleRowsOf(table) : 0, signal);
    const sample = drawn !== undefined ? await storeDraw(own, table, drawn) : undefined;
    return sample && tallied(own, table, sample);
  });
  if (!isFirst) return { segments };
  const [profile] = await workspace.together(
    (own) => collectProfile(own, table, segments, ahead),
    (own) => own.sync(new Set(dataFilesOf(segments).concat(ahead?.sample.file ?? []))),
  );
  return { segments, profile };
}
