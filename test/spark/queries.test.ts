import { afterAll, beforeAll, expect, test } from "vitest";
import { CLAUSES, RECURSION, SETUP, spelled, TABLE_FUNCTIONS, VOLATILE_CORRELATIONS } from "../queries/cases.js";
import { openSharedDatabase, type TestDatabase } from "../support/database.js";
import { SERVER } from "./support.js";

let spark: TestDatabase;
beforeAll(async () => {
  spark = await openSharedDatabase({ engine: SERVER });
  await spark.db.run(SETUP);
});
afterAll(() => spark.dispose());

/** The other clauses become operators that Spark is tested on elsewhere. */
const reshaping = CLAUSES.filter(([sql]) => /PIVOT|wm_concat/.test(sql));

test.each([...TABLE_FUNCTIONS, ...reshaping, ...RECURSION, ...VOLATILE_CORRELATIONS])("%s", async (sql, rows) => {
  expect(spelled(await spark.rows(sql)).sort()).toEqual(rows.toSorted());
});
