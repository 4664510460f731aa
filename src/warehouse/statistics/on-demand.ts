// Most columns of a query's result are never filtered, joined or grouped, and one column of a modest table is read in
// a few milliseconds. So a write records only the exact figures of such a table, and stores no sample. A column is
// surveyed when a plan first needs it, and what is found stays with that version of the table.
import { dataColumnCount, type Table, type TableSchema } from "../../catalog/table.js";
import { keepColumn } from "../../engines/duckdb/sample-columns.js";
import { SKETCH } from "../../engines/duckdb/surveyor.js";
import { addSummaries } from "../../engines/summaries.js";
import { consultedColumns } from "../../plan/consulted-columns.js";
import type { LogicalPlan } from "../../plan/logical-plan.js";
import { bytesOf, dataFilesOf, rowsOf, type Segment, type StoredTable } from "../stored-table.js";
import type { Workspace } from "../workspace.js";
import { emptyProfile, isOnDemand, type Profile, statisticsOf } from "./profile.js";
import { sampleInPlace } from "./sample.js";
import { spreadOf } from "./spread.js";
import { tallySample } from "./tally.js";

/** Beyond any of these, a plan would wait too long for a column. */
const MODEST = { rows: 500_000, bytes: 256 * 2 ** 20, files: 64 };

export function isModest(segments: readonly Segment[]): boolean {
  return (
    rowsOf(segments) <= MODEST.rows && bytesOf(segments) <= MODEST.bytes && dataFilesOf(segments).length <= MODEST.files
  );
}

/** Reads nothing. */
export function onDemandProfile(table: TableSchema, segments: readonly Segment[]): Profile {
  return rowsOf(segments) === 0
    ? emptyProfile(table)
    : { ...emptyProfile(table), totals: addSummaries(table, segments), distributions: table.columns.map(() => null) };
}

/** A plan that consults more columns than the first figure has them divided among its tables, down to the second. */
const MAX_COLUMNS = { plan: 800, table: 8 };

/** For each table, the ordinals of the columns that are worth the plan's wait. */
export function columnsToSurvey(plan: LogicalPlan): [Table, number[]][] {
  const consulted = [...consultedColumns(plan)];
  if (consulted.reduce((sum, [, ordinals]) => sum + ordinals.length, 0) <= MAX_COLUMNS.plan) return consulted;
  const share = Math.max(Math.floor(MAX_COLUMNS.plan / consulted.length), MAX_COLUMNS.table);
  return consulted.map(([table, ordinals]) => [table, ordinals.slice(0, share)]);
}

/** Completes, in place, the statistics of those of the columns that lack a distribution. */
export async function surveyColumns(
  workspace: Workspace,
  table: StoredTable,
  ordinals: readonly number[],
): Promise<void> {
  const { profile, segments } = table;
  const missing = isOnDemand(profile) ? ordinals.filter((i) => profile.distributions[i] === null) : [];
  if (missing.length === 0) return;
  // A key may hold only within partitions, so their columns always come along.
  const chosen = table.columns.flatMap((_, i) => (missing.includes(i) || i >= dataColumnCount(table) ? [i] : []));
  const narrow = { ...table, columns: chosen.map((i) => table.columns[i]) };
  const total = { rows: rowsOf(segments), columns: chosen.map((i) => profile.totals[i]) };

  const sample = sampleInPlace(table, segments, profile.sampledRows ?? 0);
  const tallies = await tallySample(workspace, narrow, sample);
  tallies.forEach((tally, i) => {
    const values = tally.verbatimValues();
    if (values !== undefined) keepColumn(workspace.engine, sample, narrow.columns[i].name, values);
  });
  const found = await spreadOf(workspace, narrow, segments, total, tallies, SKETCH);

  const keys = found.keys.map((key) => key.map((i) => chosen[i]));
  // Another run may have surveyed the same columns meanwhile.
  const isNew = (key: readonly number[]): boolean => !profile.keys.some(([first]) => first === key[0]);
  Object.assign(profile, {
    keys: profile.keys.concat(keys.filter(isNew)),
    sampledRows: tallies[0].rows,
    distributions: profile.distributions.map((known, i) => known ?? found.distributions[chosen.indexOf(i)] ?? null),
  } satisfies Partial<Profile>);
  Object.assign(table.statistics, statisticsOf(table, segments, table.partitions, profile));
}
