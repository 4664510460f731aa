import type { TableSchema } from "../../catalog/table.js";
import type { Summarized } from "../../engines/summaries.js";
import type { DistinctCounter } from "../../engines/surveyor.js";
import type { Segment } from "../stored-table.js";
import type { Workspace } from "../workspace.js";
import { countDistinct, settledBySample } from "./distinct.js";
import { discoverKeys, keysOfWholeSample } from "./keys.js";
import type { Distribution, Key } from "./profile.js";
import type { Tally } from "./tally.js";

/** What only reading a table's values can tell. */
export interface Spread {
  readonly keys: readonly Key[];
  readonly distributions: readonly Distribution[];
}

/** From the tallies of a sample, and from the segments where those leave it open. */
export async function spreadOf(
  workspace: Workspace,
  table: TableSchema,
  segments: readonly Segment[],
  total: Summarized,
  tallies: readonly Tally[],
  counter: DistinctCounter,
): Promise<Spread> {
  if (tallies[0].rows === total.rows) return spreadOfWholeSample(table, total, tallies);
  const known = settledBySample(total, tallies, counter);
  const counting = countDistinct(workspace, table, segments, total, known, counter).then((counts) =>
    counts.map((count, i) => Math.max(count, tallies[i].seen)),
  );
  const distinctOf = async (i: number): Promise<number> => known[i] ?? (await counting)[i];
  const finding = discoverKeys(workspace, table, segments, total, tallies, distinctOf);
  const [distinct, keys] = await Promise.all([counting, finding]);
  return { keys, distributions: distributionsOf(total, tallies, distinct) };
}

export function spreadOfWholeSample(table: TableSchema, total: Summarized, tallies: readonly Tally[]): Spread {
  const distinct = tallies.map(({ seen }) => seen);
  return { keys: keysOfWholeSample(table, tallies), distributions: distributionsOf(total, tallies, distinct) };
}

export function distributionsOf(
  { rows, columns }: Summarized,
  tallies: readonly Tally[],
  distinct: readonly number[],
): Distribution[] {
  return tallies.map((tally, i) => tally.distribution(columns[i], rows, distinct[i]));
}
