import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { expectError } from "../binder/harness.js";
import { openSharedDatabase, type TestDatabase } from "../support/database.js";
import { CLAUSES, RECURSION, SETUP, spelled, TABLE_FUNCTIONS, VOLATILE_CORRELATIONS } from "./cases.js";

let database: TestDatabase;
beforeAll(async () => {
  database = await openSharedDatabase();
  await database.db.run(SETUP);
});
afterAll(() => database.dispose());

const answer = async (sql) => spelled(await database.rows(sql)).sort();

test.each([...TABLE_FUNCTIONS, ...CLAUSES, ...RECURSION, ...VOLATILE_CORRELATIONS])("%s", async (sql, rows) => {
  expect(await answer(sql)).toEqual(rows.toSorted());
});

test("a lateral view's columns can join its table to another, under the guard against products", async () => {
  const sql = "SELECT count(*) FROM t LATERAL VIEW stack(1, id) v AS n JOIN edges ON parent = n";
  expect(await answer(`SET odps.sql.allow.cartesian=false; ${sql}`)).toEqual(["3"]);
});

test("SORT BY needs no LIMIT, and orders the result", async () => {
  const rows = await database.rows("SET odps.sql.validate.orderby.limit=true; SELECT id FROM t SORT BY x");
  expect(spelled(rows)).toEqual(["3", "1", "2"]);
});

describe("WITH RECURSIVE", () => {
  const upTo = (n) =>
    `WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c WHERE n < ${n}) SELECT count(*) FROM c`;

  test("runs ten iterations and no more", async () => {
    expect(await answer(upTo(10))).toEqual(["11"]);
    expect((await database.failure(upTo(11))).message).toContain("still gives rows after 10 iterations");
  });

  test("a flag raises the limit", async () => {
    expect(await answer(`SET odps.sql.rcte.max.iterate.num=40; ${upTo(40)}`)).toEqual(["41"]);
  });

  test("takes several bases and steps, and queries that do not recur", async () => {
    const sql = `WITH RECURSIVE top AS (SELECT 2 AS m), c(n) AS (
      SELECT 1 UNION ALL SELECT n + 1 FROM c, top WHERE n < m UNION ALL SELECT 7L UNION ALL SELECT 9 FROM c WHERE n = 2)
      SELECT n FROM c`;
    expect(await answer(sql)).toEqual(["1", "2", "7", "9"]);
  });
});

test.each([
  ["select «explode(1)»", "must be ARRAY or MAP"],
  ["select 1 + «explode(array(1))»", "only select item"],
  ["select 1, «stack(1, 2)»", "only select item"],
  ["select «stack(1, 2)» group by 1", "GROUP BY"],
  ["select «stack(3, 1, 2)»", "from 1 to 2"],
  ["select stack(1, 2) as («a, b»)", "2 names given for 1 column"],
  ["select «trans_array(0, '', 'a')»", "cannot be empty"],
  ["select * from (select 1 a) s lateral view «stak»(1, a) v as b", "stack"],
  ["select * from (select 1 a) s lateral view stack(1, «sum(a)») v as b", "not allowed in a table function"],
  ["select * replace (1 as «b») from (select 1 a) s", "Unknown column b"],
  ["select «`(a+`» from (select 1 a) s", "pattern"],
  ["select a from (select 1 a) s distribute by «b»", "Unknown column b"],
  ["select a from (select 1 a) s distribute by a «order» by a", "cannot follow"],
  ["select * from (select 1 a) s pivot («a» for a in (1))", "aggregate"],
  ["select * from «(select 1 a, map(1, 2) m) s pivot (count(*) for a in (1))»", "MAP"],
  ["select * from (select 1 a) s unpivot ((v, w) for k in («a»))", "Expected 2 values"],
  ["with recursive c(n) as («select null» union all select n from c) select 1", "has no type"],
  ["with recursive c(n) as (select 1 union select n from «c») select 1", "UNION ALL"],
  ["with recursive c(n) as (select 1 union all «select n / 2 from c») select 1", "INT in the base query"],
])("%s", (marked, message) => expectError(marked, message));

describe("plans", () => {
  const stacked = "SELECT id, n FROM t LATERAL VIEW stack(2, x, y) v AS n WHERE id > 1 AND n > 5";

  test("a filter on the input moves below a table function, and unread columns are not scanned", async () => {
    const plan = spelled(await database.rows(`EXPLAIN ${stacked}`)).join("\n");
    expect(plan).toMatch(/Filter n > 5[^]*Generate[^]*Filter id > 1[^]*Scan/);
    expect(plan).not.toContain("tags");
  });

  test("a view may be recursive", async () => {
    const [[sql, rows]] = RECURSION;
    expect(await answer(`CREATE VIEW tree AS ${sql}; SELECT * FROM tree`)).toEqual(rows);
  });
});
