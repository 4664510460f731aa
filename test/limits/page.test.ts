import { expect, test } from "vitest";
import { MAX_ZORDER_COLUMNS } from "../../src/binder/clustering.js";
import { MAX_NAME_LENGTH, MAX_PARTITION_LEVELS } from "../../src/binder/definitions.js";
import { MAX_BUCKETS } from "../../src/catalog/buckets.js";
import { MAX_MATCH_SECONDS } from "../../src/engines/duckdb/backtracking.js";
import { MAX_JSON_DEPTH } from "../../src/engines/duckdb/errors.js";
import { MAX_CSV_LINE_BYTES } from "../../src/engines/duckdb/external-source.js";
import { MAX_FILE_MEGABYTES } from "../../src/engines/user/loader.js";
import { MOST_ROWS } from "../../src/functions/aggregate-function.js";
import { MAX_REPEATS, MAX_SEQUENCE } from "../../src/functions/complex/generated.js";
import { MOST_REPEATED } from "../../src/functions/scalar/strings.js";
import { MAX_BROKEN_STATEMENTS } from "../../src/language/statements.js";
import { MAX_DOCUMENT_LENGTH } from "../../src/lsp/server.js";
import { DEFAULT_BUFFER_BYTES } from "../../src/runtime/buffer.js";
import { CONFIG_LIMITS } from "../../src/runtime/profiles/config-file.js";
import { MAX_REQUEST_MEGABYTES } from "../../src/server/api.js";
import { MAX_COPIED_CELLS, MAX_SCRIPT_MEGABYTES } from "../../src/server/protocol.js";
import { MAX_FILE_BYTES } from "../../src/server/result-file.js";
import { RUNS_KEPT } from "../../src/server/run-log.js";
import { MAX_RUNNING, RUNS_WITH_ROWS } from "../../src/server/runs.js";
import { LIMITS } from "../../src/syntax/limits.js";
import { MAX_LINE_BYTES } from "../../src/warehouse/import/source.js";
import { MAX_COLUMNS } from "../../src/warehouse/import/match-columns.js";
import { MAX_PARTITIONS } from "../../src/warehouse/workspace.js";
import { MAX_PARTITION_VALUE_BYTES } from "../../src/warehouse/write-segments.js";
import { tokensOf } from "../docs/pages.js";

const [KB, MB, GB] = [2 ** 10, 2 ** 20, 2 ** 30];

/** By how its row begins. */
const IN_CODE: Record<string, number> = {
  "A script, with": LIMITS.scriptMegabytes * MB,
  "Its words": LIMITS.tokens,
  "Its statements": LIMITS.statements,
  "Its variables": LIMITS.definitions,
  "A string literal": LIMITS.stringMegabytes * MB,
  Parentheses: LIMITS.nesting,
  "Operators over": LIMITS.depth,
  "Joins, filters": LIMITS.planDepth,
  Lambdas: LIMITS.lambdas,
  "On DuckDB, those": LIMITS.engineLambdas,
  "ARRAY, MAP": LIMITS.typeDepth,
  "Columns of a query": LIMITS.selectedColumns,
  "Joins of": LIMITS.joins,
  "Queries of": LIMITS.ctes,
  INTERSECT: LIMITS.filteringSetOperations,
  Targets: LIMITS.inserts,
  "Grouping sets": LIMITS.groupingSets,
  "Its grouping sets": LIMITS.groupingKeys,
  Iterations: LIMITS.iterations,
  "Operators and values": LIMITS.operators,
  "Operators of one call": LIMITS.functionOperators,
  "Queries, table": LIMITS.blocks,
  "Columns of all": LIMITS.columns,
  Fields: LIMITS.typeMembers,
  "A string from": MOST_REPEATED,
  "Elements from `sequence`": MAX_SEQUENCE,
  "Elements from `array_repeat`": MAX_REPEATS,
  "Rows of one group": MOST_ROWS,
  Seconds: MAX_MATCH_SECONDS,
  "The results": DEFAULT_BUFFER_BYTES,
  Partitions: MAX_PARTITIONS,
  "Bytes in a partition value": MAX_PARTITION_VALUE_BYTES,
  Buckets: MAX_BUCKETS,
  "Columns in a ZORDER": MAX_ZORDER_COLUMNS,
  "Columns in an imported": MAX_COLUMNS,
  "A line of an imported": MAX_LINE_BYTES,
  "Levels of arrays": MAX_JSON_DEPTH,
  "A line of an external": MAX_CSV_LINE_BYTES,
  "Partition columns": MAX_PARTITION_LEVELS,
  "Characters in the name": MAX_NAME_LENGTH,
  "A file of a user function": MAX_FILE_MEGABYTES * MB,
  "The file of profiles": CONFIG_LIMITS.kilobytes * KB,
  Levels: CONFIG_LIMITS.merges,
  "A script in the workbench": MAX_SCRIPT_MEGABYTES * MB,
  "A request": MAX_REQUEST_MEGABYTES * MB,
  "Runs at once": MAX_RUNNING,
  "Rows kept": MAX_FILE_BYTES,
  "Runs whose": RUNS_WITH_ROWS,
  "Runs in the history": RUNS_KEPT,
  Cells: MAX_COPIED_CELLS,
  "Characters of a script": MAX_DOCUMENT_LENGTH,
  "Statements with": MAX_BROKEN_STATEMENTS,
};

function numberIn(cell: string): number {
  const [digits, unit] = cell.replaceAll(",", "").replace("10^", "1e").split(" ");
  return Number(digits) * ({ KB, MB, GB }[unit] ?? 1);
}

test("the page of limits has the code's numbers, and no others", () => {
  const rows = tokensOf("docs/limits.md", "table").flatMap((table) => table.rows);
  const stated = rows.map(([what, limit]) => [
    Object.keys(IN_CODE).find((start) => what.text.startsWith(start)) ?? what.text,
    numberIn(limit.text),
  ]);
  expect(stated).toEqual(Object.entries(IN_CODE));
});
