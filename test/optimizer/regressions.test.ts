import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { perturbedCostModel } from "../../src/standalone.js";
import { numbers } from "../support/sql.js";
import { openWorkbench, series, type Workbench } from "./harness.js";

let bench: Workbench;
beforeAll(async () => {
  bench = await openWorkbench(`
    CREATE TABLE t AS SELECT * FROM VALUES (1, 'x'), (2, '2'), (3, NULL) v (k, s);
    CREATE TABLE u AS SELECT * FROM VALUES (1, 5), (1, 6), (2, 7), (NULL, 8) v (k, a);
    CREATE TABLE many AS ${numbers(3)};
    CREATE TABLE zeros AS SELECT (n % 4 - 2) * 0.0 AS z FROM many`);
});
afterAll(() => bench.close());

const expectRows = async (sql: string, rows: string[]) => expect(await bench.rows(await bench.plan(sql))).toEqual(rows);

describe("a volatile value is drawn once", () => {
  it.each([
    [
      `SELECT m.n FROM (SELECT n FROM many WHERE RAND() < 0.5) m JOIN u ON m.n % 1 < u.a
       GROUP BY m.n HAVING COUNT(*) <> 4`,
      [],
    ],
    [
      `SELECT COUNT(DISTINCT partners) FROM (SELECT COUNT(r.a) AS partners
       FROM many m LEFT JOIN (SELECT a FROM u WHERE RAND() < 0.5) r ON m.n < r.a + 1000 GROUP BY m.n) c`,
      ["1"],
    ],
    ["SELECT DISTINCT ABS(total - (total + 0)) < 1e-9 FROM (SELECT SUM(RAND()) OVER () AS total FROM t) w", ["true"]],
    ["SELECT n FROM (SELECT n, SUM(RAND()) AS total FROM many GROUP BY n) g WHERE total <> total + 0", []],
    ["SELECT r FROM (SELECT r FROM (SELECT RAND() AS r FROM many) a WHERE r < 0.5) b WHERE r >= 0.5", []],
    ["SELECT COUNT(DISTINCT r) FROM (SELECT RAND() AS r FROM t WHERE k = 1) a, many", ["1"]],
  ])("%s", expectRows);
});

describe("no error is added", () => {
  it.each([
    ["SELECT (SELECT a FROM u) FROM t WHERE k > 100 OR s = 'q'", []],
    ["SELECT CASE WHEN k > 5 THEN (SELECT a FROM u) END FROM t", ["null", "null", "null"]],
    ["SELECT SUM(CAST(s AS INT)) FILTER (WHERE s <> 'x') FROM t", ["2"]],
    [
      "SELECT z FROM (SELECT CAST(CAST(k AS STRING) AS INT) AS z, s FROM t) q WHERE CAST(s AS INT) > 0 AND z > 1",
      ["2"],
    ],
    ["SELECT (SELECT MAX(a + CAST(t.s AS INT)) FROM u) FROM t JOIN u v ON t.k = v.k WHERE v.a = 7", ["10"]],
    ["SELECT (SELECT MAX(a + CAST(t.s AS INT)) FROM u) FROM t WHERE k IN (SELECT k FROM u WHERE a = 7)", ["10"]],
    ["SELECT (SELECT SUM(CAST(s AS INT)) FROM t WHERE t.k = u.k) FROM u WHERE k = 2", ["2"]],
    ["SELECT k FROM t ORDER BY k LIMIT 9223372036854775807 OFFSET 1", ["2", "3"]],
  ])("%s", expectRows);
});

it.each([600, 990])("a sum of %i terms, which the binder accepts, runs", async (terms) => {
  await expectRows(`SELECT ${series(terms, () => "n", " + ")} FROM many WHERE n = 2`, [String(2 * terms)]);
});

it("explain says why a hint is not followed, in text and in JSON", async () => {
  const plan = await bench.database.db.explain("SELECT /*+ MAPJOIN(v) */ a FROM t JOIN u ON t.k = u.k");
  const note = "MAPJOIN(v) is not followed: FROM has no v.";
  expect(plan.text.split("\n").at(-1)).toBe(`Note: ${note}`);
  expect(JSON.parse(JSON.stringify(plan)).notes).toEqual([note]);
});

it("a key that is computed from another tells zero from minus zero", async () => {
  const sql = `SELECT CAST(z AS STRING), COUNT(*) FROM zeros
    GROUP BY z, CAST(z AS STRING)`;
  for (let seed = 1; seed <= 8; seed++) {
    const plan = await bench.plan(sql, { ignoreSizes: true, costModel: perturbedCostModel(seed) });
    expect(await bench.rows(plan)).toEqual(["-0.0 500", "0.0 500"]);
  }
});

it.each(["CAST(z AS STRING) = '0.0'", "CAST(z AS STRING) = '0.0' AND n > 1 OR z = 5 AND n = 1"])(
  "a filter that tells zero from minus zero does not split their partition: %s",
  (test) =>
    expectRows(`SELECT DISTINCT n FROM (SELECT z, COUNT(*) OVER (PARTITION BY z) AS n FROM zeros) w WHERE ${test}`, [
      "1000",
    ]),
);

it("VALUES of which no column is read still differ by their rows", () => {
  const pairs = (values: string) => `(SELECT COUNT(*) FROM many, (SELECT 1 AS one FROM VALUES ${values} v (a)) w)`;
  return expectRows(`SELECT ${pairs("(1), (2), (3)")} - ${pairs("(1), (2)")}`, ["1000"]);
});

it("a table whose partitions are all empty has estimates that are numbers", async () => {
  const { db } = bench.database;
  await db.run("CREATE TABLE hollow (k BIGINT) PARTITIONED BY (p BIGINT); ALTER TABLE hollow ADD PARTITION (p = 0)");
  const plan = await db.explain("SELECT k FROM many, hollow WHERE p <> 0 AND k = n UNION SELECT k FROM u");
  expect(plan.text).not.toContain("NaN");
});
