// A write of few row groups leaves threads idle. If its rows can be read again cheaply, those draw the sample meanwhile.
import type { TableSchema } from "../catalog/table.js";
import type { Written } from "./kept-writes.js";
import { collectProfile, tallied } from "./statistics/collect.js";
import { drawSampleAhead, type NumberedRows } from "./statistics/sample.js";
import type { Segment } from "./stored-table.js";
import type { Workspace } from "./workspace.js";

/** For the first rows of a table without partitions. */
export async function writeSurveyed(
  workspace: Workspace,
  table: TableSchema,
  rows: NumberedRows,
  write: (own: Workspace) => Promise<Segment[]>,
): Promise<Written> {
  const [segments, ahead] = await workspace.together(write, async (own) => {
    const sample = await drawSampleAhead(own, table, rows);
    return sample && tallied(own, table, sample);
  });
  return { segments, profile: await collectProfile(workspace, table, segments, ahead) };
}
