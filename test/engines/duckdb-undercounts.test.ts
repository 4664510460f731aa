import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { DuckDbEngine } from "../../src/engines/duckdb/engine.js";
import { openSharedDatabase, type TestDatabase } from "../support/database.js";

/** Nothing is proven of an external table, so only DuckDB finds, by the footer, that this has no rows. */
const NONE = "(SELECT k FROM (SELECT * FROM t WHERE k > 50 LIMIT 9) few WHERE k <> big) nothing";
const ROWS_OF_NONE = {
  "an outer join": `t LEFT JOIN ${NONE} ON t.k = nothing.k WHERE nothing.k IS NULL OR nothing.k > t.k`,
  "a grand total": `t JOIN (SELECT COUNT(*) AS n FROM ${NONE}) total ON total.n <> t.k + 100`,
};

let database: TestDatabase;
beforeAll(async () => {
  database = await openSharedDatabase();
  const file = join(database.warehouse, "..", "t.parquet");
  const engine = new DuckDbEngine();
  await engine.execute(`COPY (SELECT range AS k, 900000000000000000 AS big, big::DECIMAL(18,0) AS exact FROM range(20))
    TO '${file}'`);
  await engine.close();
  await database.db.run(`CREATE EXTERNAL TABLE t (k BIGINT, big BIGINT, exact DECIMAL(18,0)) STORED AS PARQUET
    LOCATION '${file}'`);
});
afterAll(() => database.dispose());

test.each(Object.entries(ROWS_OF_NONE))("a LIMIT holds above %s that has an empty input", async (_, from) => {
  expect(await database.rows(`SELECT t.k FROM ${from} LIMIT 3`)).toHaveLength(3);
});

test.each(Object.entries(ROWS_OF_NONE))("totals pass 64 bits above %s that has an empty input", async (_, from) => {
  const [total, mean] = ["18000000000000000000", "9.0E17"];
  expect(await database.rows(`SELECT SUM(exact), AVG(big) FROM ${from}`)).toEqual([[total, mean]]);
  expect((await database.rows(`SELECT t.k, SUM(exact) OVER () FROM ${from}`))[0][1]).toBe(total);
  expect((await database.failure(`SELECT SUM(big) FROM ${from}`)).message).toMatch(/overflow|out of range/i);
});
