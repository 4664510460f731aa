// User code from end to end, for both engines. Each query must give the rows of another that has only built-ins.
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { open, type RunOptions } from "../../src/index.js";
import { openSharedDatabase, type TestDatabase } from "../support/database.js";
import { numbers } from "../support/sql.js";

const path = (file: string) => join(import.meta.dirname, "code", file);
const javascript = (name: string, entry = name) =>
  `CREATE FUNCTION ${name} AS '${entry}' USING '${path("functions.mjs")}'`;
const python = (entry: string) =>
  `CREATE FUNCTION py_${entry} AS 'functions.${entry}' USING '${path("functions.py")},${path("colours.txt")}'`;

const SETUP = [
  ...["ratio", "noisy", "echo", "total", "upto", "running", "sides", "place"].map((name) => javascript(name)),
  `${javascript("opaque", "ratio")} WITH (deterministic = false)`,
  `${javascript("merged", "total")} WITH (mergeable)`,
  ...["Ratio", "Echo", "Colour", "Total", "Upto"].map(python),
  "CREATE SQL FUNCTION twice(@x BIGINT) AS @x + @x",
  `ADD FILE ${path("double.py")}`,
  `CREATE TABLE t AS SELECT n, nullif(n % 5, 4) AS k FROM (${numbers(2)}) x WHERE n < 40`,
  "CREATE TABLE u AS SELECT n AS m, k + 2 AS k FROM t WHERE n < 8 AND k IS NOT NULL",
  String.raw`CREATE TABLE typed AS SELECT n, n = 0 AS a, -128Y AS b, 9223372036854775807L - n AS c, CAST(0.1 AS FLOAT) AS d,
    CAST(array('-0.0', 'NaN', '4.9E-324')[n] AS DOUBLE) AS e, -99999999999999999999.999999999999999999BD AS f,
    array('a\tb\r\n\\t雪😀', '\\N', '')[n] AS g, unhex('00090aff') AS h, DATE '0001-01-01' AS i,
    DATETIME '1969-12-31 23:59:59' AS j, TIMESTAMP '2024-02-29 01:02:03.123456789' AS k, array('', NULL, '\t\\') AS l,
    map('\n', array(n, NULL)) AS m FROM t WHERE n < 3`,
  "INSERT INTO typed (n) VALUES (3)",
].join(";\n");

const FIELDS = [..."abcdefghijklm"];
const EVERYTHING = `named_struct(${FIELDS.map((name) => `'${name}', ${name}`).join(", ")})`;
const TOTAL = "coalesce(sum(n), 0)";

/** The query, and its like without user code. */
const CASES: Record<string, [string, string]> = {
  "every type, through the code and beside it": [
    `SELECT *, py_echo(py_echo(echo(echo(${EVERYTHING})))), noisy(g) FROM typed`,
    `SELECT *, ${EVERYTHING}, g FROM typed`,
  ],
  "calls that are guarded from a zero": [
    `SELECT n, IF(k <> 0, ratio(n, k), -1), CASE WHEN k = 0 THEN 0 WHEN ratio(n, k) > 9 THEN py_ratio(n DIV k, k) END,
       coalesce(IF(k = 0, 7, NULL), ratio(n, k)), k = 0 OR ratio(n, k) > 9, ratio(n, k) > 9 AND k > 0 FROM t`,
    `SELECT n, IF(k <> 0, n DIV k, -1), CASE WHEN k = 0 THEN 0 WHEN n DIV k > 9 THEN n DIV k DIV k END,
       IF(k = 0, 7, n DIV k), k = 0 OR n DIV k > 9, k > 0 AND n DIV k > 9 FROM t`,
  ],
  "guarded calls that are evaluated once for several mentions": [
    `SELECT n, IF(opaque(k, 1) <> 0, twice(twice(opaque(n, k))), -1), coalesce(IF(k = 0, 7, NULL), twice(opaque(n, k))),
       CASE WHEN k = 0 THEN 0 WHEN twice(opaque(n, k)) > 9 THEN 1 END, k = 0 OR (opaque(n, k), 1) IN ((2, 1), (3, 1)),
       twice(opaque(n, k)) > 9 AND k > 0, sum(twice(opaque(n, k))) FILTER (WHERE k > 0) FROM t GROUP BY n, k`,
    `SELECT n, IF(k <> 0, 4 * (n DIV k), -1), IF(k = 0, 7, 2 * (n DIV k)), CASE WHEN k = 0 THEN 0 WHEN n DIV k > 4 THEN 1 END,
       k = 0 OR n DIV k IN (2, 3), k > 0 AND n DIV k > 4, IF(k > 0, 2 * (n DIV k), NULL) FROM t`,
  ],
  "calls in the branches of a CASE over a call": [
    `SELECT n, CASE opaque(k, 1) WHEN 0 THEN 0 ELSE ratio(n, k) END, decode(opaque(k, 1), 0, 0, twice(opaque(n, k))),
       CASE opaque(k, 1) WHEN 0 THEN 0 ELSE (SELECT max(ratio(m, t.k)) FROM u) END FROM t`,
    `SELECT n, IF(k = 0, 0, n DIV k), IF(k = 0, 0, 2 * (n DIV k)), IF(k = 0, 0, 7 DIV k) FROM t`,
  ],
  "filters, a resource, ORDER BY and LIMIT": [
    "SELECT n, py_colour(n) FROM t WHERE ratio(n, k) > 3 AND k > 0 ORDER BY ratio(n, k) DESC, n LIMIT 5",
    "SELECT n, IF(n % 2 = 0, 'red', 'grün') FROM t WHERE k > 0 AND n DIV k > 3 ORDER BY n DIV k DESC, n LIMIT 5",
  ],
  "VALUES and constants": ["SELECT * FROM VALUES (noisy('a')), ('b') v (x)", "SELECT * FROM VALUES ('a'), ('b') v (x)"],
  "a join on calls of one side and of both": [
    "SELECT n, m FROM t JOIN u ON ratio(n, t.k + 1) = m AND ratio(n, u.k) > 1",
    "SELECT n, m FROM t JOIN u ON n DIV (t.k + 1) = m AND n DIV u.k > 1",
  ],
  "an outer join on a call of both sides": [
    "SELECT n, m FROM (SELECT * FROM t UNION ALL SELECT * FROM t) t LEFT JOIN u ON t.k = u.k AND ratio(n, m + 1) > 4",
    "SELECT n, m FROM (SELECT * FROM t UNION ALL SELECT * FROM t) t LEFT JOIN u ON t.k = u.k AND n DIV (m + 1) > 4",
  ],
  "an anti join on a call of both sides": [
    "SELECT n FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE ratio(n, u.k) = m)",
    "SELECT n FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE n DIV u.k = m)",
  ],
  "joins whose other conjuncts keep a call from a zero": [
    `SELECT n, m FROM t JOIN u ON t.k = u.k WHERE ratio(n, t.k) = m
     UNION ALL SELECT n, m FROM u LEFT JOIN t ON t.k = u.k AND ratio(n, t.k) > 9
     UNION ALL SELECT n, m FROM t FULL JOIN u ON t.k = u.k AND ratio(n + m, t.k) > 9`,
    `SELECT n, m FROM t JOIN u ON t.k = u.k WHERE n DIV t.k = m
     UNION ALL SELECT n, m FROM u LEFT JOIN t ON t.k = u.k AND n DIV t.k > 9
     UNION ALL SELECT n, m FROM t FULL JOIN u ON t.k = u.k AND (n + m) DIV t.k > 9`,
  ],
  "keys that another call keeps from a zero": [
    `SELECT n, m FROM t LEFT JOIN u ON opaque(t.k, 1) > 0 AND opaque(n, t.k) = m
     UNION ALL SELECT n, m FROM t, u WHERE ratio(t.k, 1) > 0 AND ratio(n, t.k) = m
     UNION ALL SELECT n, k FROM t WHERE ratio(k, 1) > 0 AND ratio(n, k) IN (SELECT m FROM u)`,
    `SELECT n, m FROM t LEFT JOIN u ON n DIV t.k = m
     UNION ALL SELECT n, m FROM t, u WHERE n DIV t.k = m
     UNION ALL SELECT n, k FROM t WHERE n DIV k IN (SELECT m FROM u)`,
  ],
  "subqueries that a branch keeps from a zero": [
    `SELECT n, IF(k <> 0, ratio(n, k) IN (SELECT m FROM u), NULL), opaque(k, 1) = 0 OR opaque(n, k) IN (SELECT m FROM u),
       CASE WHEN k = 0 THEN 0 ELSE (SELECT max(ratio(m, t.k)) FROM u) END FROM t`,
    `SELECT n, IF(k <> 0, n DIV k IN (SELECT m FROM u), NULL), k = 0 OR n DIV k IN (SELECT m FROM u),
       IF(k = 0, 0, (SELECT max(m) FROM u) DIV k) FROM t`,
  ],
  "an aggregate alone": ["SELECT k, total(n) FROM t GROUP BY k", "SELECT k, sum(n) FROM t GROUP BY k"],
  "aggregates of every kind together": [
    `SELECT k, count(*), merged(n), py_total(n), total(DISTINCT n DIV 10), py_total(DISTINCT k),
       merged(n DIV k) FILTER (WHERE k > 0), max(ratio(n, k)) FILTER (WHERE k > 0) FROM t GROUP BY k`,
    `SELECT k, count(*), sum(n), sum(n), sum(DISTINCT n DIV 10), coalesce(k, 0),
       coalesce(sum(n DIV k) FILTER (WHERE k > 0), 0), max(n DIV k) FILTER (WHERE k > 0) FROM t GROUP BY k`,
  ],
  "aggregates of no rows": [
    "SELECT total(n), merged(n), py_total(n) FROM t WHERE n * n = 2",
    `SELECT ${TOTAL}, ${TOTAL}, ${TOTAL} FROM t WHERE n * n = 2`,
  ],
  "aggregates of a correlated subquery that finds no rows": [
    "SELECT n, (SELECT total(m) + count(*) FROM u WHERE u.k = t.k), (SELECT py_total(m) FROM u WHERE m > n) FROM t",
    `SELECT n, (SELECT coalesce(sum(m), 0) + count(*) FROM u WHERE u.k = t.k),
       (SELECT coalesce(sum(m), 0) FROM u WHERE m > n) FROM t`,
  ],
  "aggregates over grouping sets": [
    "SELECT k, total(n), py_total(n) FROM t GROUP BY ROLLUP (k)",
    "SELECT k, sum(n), sum(n) FROM t GROUP BY ROLLUP (k)",
  ],
  "aggregates and calls in windows": [
    `SELECT n, total(n) OVER (PARTITION BY k), py_total(ratio(n, 2)) OVER (PARTITION BY k ORDER BY n ROWS 2 PRECEDING) FROM t`,
    "SELECT n, sum(n) OVER (PARTITION BY k), sum(n DIV 2) OVER (PARTITION BY k ORDER BY n ROWS 2 PRECEDING) FROM t",
  ],
  "table functions": [
    "SELECT n, i, j FROM t LATERAL VIEW upto(k) a AS i LATERAL VIEW OUTER py_upto(i) b AS j",
    "SELECT t.n, a.n, b.n FROM t JOIN t a ON a.n < t.k LEFT JOIN t b ON b.n < a.n",
  ],
  "a function of groups": [
    "SELECT running(k, n) AS (n, total) FROM t",
    "SELECT n, sum(n) OVER (PARTITION BY k ORDER BY n DESC) FROM t",
  ],
  "a join function": [
    "SELECT r.* FROM (SELECT * FROM t WHERE k >= 0) t JOIN u ON t.k = u.k USING sides(n, m) r AS (lefts, rights, top) SORT BY n DESC, m",
    `SELECT count(n), count(m), max(n)
     FROM (SELECT k, n, NULL AS m FROM t WHERE k >= 0 UNION ALL SELECT k, NULL, m FROM u) x GROUP BY k`,
  ],
  "TRANSFORM by a script": [
    `SELECT TRANSFORM(n, k) USING 'python double.py' RESOURCES 'double.py' AS (n BIGINT, k BIGINT) FROM t`,
    "SELECT 2 * n, k FROM t",
  ],
  "TRANSFORM of distributed and sorted rows": [
    `SELECT TRANSFORM(k, n) USING "awk '!seen[$1]++ { print $2 }'" AS (n)
     FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY k, n DESC) s`,
    "SELECT CAST(max(n) AS STRING) FROM t GROUP BY k",
  ],
  "a scalar that remembers distributed and sorted rows": [
    `SELECT * FROM (SELECT n, place(k) AS p FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY k, n DESC) s) x WHERE n < 30
     UNION ALL SELECT n, 0 FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY k, n) s WHERE place(k) <= 2`,
    `SELECT * FROM (SELECT n, row_number() OVER (PARTITION BY k ORDER BY n DESC) AS p FROM t) x WHERE n < 30
     UNION ALL SELECT n, 0 FROM t WHERE n < 10`,
  ],
  "a scalar that remembers, in an aggregate, a key or a window": [
    `SELECT k, sum(place(k)) FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY k, n) s GROUP BY k
     UNION ALL SELECT place(k), min(n) FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY k, n) s GROUP BY place(k)
     UNION ALL SELECT n, max(place(k)) OVER (PARTITION BY n DIV 5) FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY k, n) s`,
    `SELECT k, 36 FROM t GROUP BY k UNION ALL SELECT n DIV 5 + 1, n FROM t WHERE k = 0
     UNION ALL SELECT n, n DIV 5 + 1 FROM t`,
  ],
  "a scalar that remembers, in a table function": [
    `SELECT n, p FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY k, n) s LATERAL VIEW explode(array(place(k))) v AS p
     UNION ALL SELECT 0, p FROM (SELECT explode(array(place(k))) AS p FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY k, n) s) x`,
    "SELECT n, n DIV 5 + 1 FROM t UNION ALL SELECT 0, n DIV 5 + 1 FROM t",
  ],
  "a FILTER guards a function that is not deterministic": [
    `SELECT sum(opaque(n, k)) FILTER (WHERE k > 0) FROM t
     UNION ALL SELECT sum(opaque(n, k)) FILTER (WHERE k > 0) OVER () FROM t WHERE n < 2`,
    "SELECT sum(n DIV k) FROM t WHERE k > 0 UNION ALL SELECT 1 FROM t WHERE n < 2",
  ],
  "so does a FILTER that is not deterministic itself, or has a subquery": [
    `SELECT sum(opaque(n, k)) FILTER (WHERE opaque(k, 1) > 0) FROM t
     UNION ALL SELECT sum(opaque(n, k)) FILTER (WHERE k IN (SELECT k FROM t WHERE k > 0)) FROM t
     UNION ALL SELECT sum(opaque(n, k)) FILTER (WHERE k > (SELECT min(k) FROM t)) OVER () FROM t WHERE n < 2`,
    `SELECT sum(n DIV k) FROM t WHERE k > 0 UNION ALL SELECT sum(n DIV k) FROM t WHERE k > 0
     UNION ALL SELECT 1 FROM t WHERE n < 2`,
  ],
  "a scalar that remembers, in a subquery": [
    `SELECT m, (SELECT max(place(k)) FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY k, n) s) FROM u
     UNION ALL SELECT n, 0 FROM t WHERE n IN (SELECT n FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY k, n) s WHERE place(k) = 2)
     UNION ALL SELECT m, (SELECT count(*) FROM (SELECT n, place(nvl(k, 9) + 1000 * u.m) AS p
       FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY k, n) s) x WHERE p = 2 AND n DIV 5 = 1) FROM u`,
    `SELECT m, (SELECT max(c) FROM (SELECT count(*) AS c FROM t GROUP BY k) g) FROM u
     UNION ALL SELECT n, 0 FROM t WHERE n DIV 5 = 1 UNION ALL SELECT m, 5 FROM u`,
  ],
  "scalars that remember, one within another": [
    "SELECT n, place(opaque(opaque(n, 10), 1) + 0), place(opaque(n, 10)) FROM (SELECT * FROM t ORDER BY n) s",
    "SELECT n, n % 10 + 1, n % 10 + 1 FROM t",
  ],
  "a call on the result of a scalar that remembers": [
    "SELECT n, ratio(p, 1) FROM (SELECT n, place(k) AS p FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY k, n DESC) s) x",
    "SELECT n, row_number() OVER (PARTITION BY k ORDER BY n DESC) FROM t",
  ],
  "scalars that remember, each over its own order": [
    `SELECT n, p, place(p) FROM (SELECT n, place(k) AS p FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY k, n) s
     DISTRIBUTE BY p SORT BY p, n) x`,
    "SELECT n, n DIV 5 + 1, n % 5 + 1 FROM t",
  ],
  "a scalar that remembers, named again or given to a SQL function": [
    `SELECT * FROM (SELECT n, place(k) AS p FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY k, n) s ORDER BY p, n LIMIT 7) x
     UNION ALL SELECT n, twice(place(k)) FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY k, n) s
     UNION ALL SELECT n, 0 FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY k, n) s WHERE twice(place(k)) = 4`,
    `SELECT n, n DIV 5 + 1 FROM t WHERE n < 7 UNION ALL SELECT n, 2 * (n DIV 5 + 1) FROM t
     UNION ALL SELECT n, 0 FROM t WHERE n DIV 5 = 1`,
  ],
  "a scalar that remembers is called once before IN": [
    `SELECT n, place(k) IN (1, 2), place(k) IN (2, 3, 4, 5, 6, 7, 8) FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY k, n) s`,
    "SELECT n, n < 10, n >= 5 FROM t",
  ],
  "UPDATE and DELETE": [
    `CREATE TABLE w (n BIGINT, k BIGINT) TBLPROPERTIES ('transactional' = 'true'); INSERT INTO w SELECT * FROM t;
     UPDATE w SET n = ratio(n, k) WHERE k > 0; DELETE FROM w WHERE py_ratio(n, 10) = 1; SELECT * FROM w`,
    "SELECT * FROM (SELECT IF(k > 0, n DIV k, n) AS n, k FROM t) x WHERE n DIV 10 <> 1",
  ],
};

const FAILURES: Record<string, [string, RegExp]> = {
  JavaScript: ["SELECT ratio(n, k) FROM t", /Function ratio failed at functions\.mjs:8: RangeError: Division by zero/],
  Python: ["SELECT py_ratio(n, k) FROM t", /Function py_ratio failed at functions\.py:13: ZeroDivisionError/],
  "a command": [
    `SELECT TRANSFORM(n) USING "sh -c 'echo why >&2; exit 3'" AS (x) FROM t`,
    /exited with status 3: why$/m,
  ],
};

/** In each, a row whose k is zero reaches the call. */
const JOINS_THAT_THROW = [
  "t, u WHERE f(n, t.k) = m",
  "t JOIN u ON n = m WHERE f(n, t.k) = u.k",
  "t LEFT JOIN u ON n = m AND f(n, t.k) > 1",
  "u LEFT JOIN t ON n = m AND f(n, t.k) > 1",
  "t FULL JOIN u ON n = m AND f(m, t.k) > 1",
  "t LEFT ANTI JOIN u ON n = m AND f(m, t.k) > 1",
  "t WHERE f(n, k) IN (SELECT m FROM u)",
  "u WHERE NOT EXISTS (SELECT 1 FROM t WHERE n = m AND f(n, t.k) > 1)",
];

/** Gives the database on `engine` to further tests. */
export function testUserCode(engine: string, options: RunOptions = {}) {
  let reference: TestDatabase;
  let db;
  beforeAll(async () => {
    reference = await openSharedDatabase();
    await reference.db.run(SETUP);
    db = await open({ warehouse: reference.warehouse, engine });
  });
  afterAll(() => db.close().then(reference.dispose));

  test.each(Object.entries(CASES))("%s", async (_, [query, like]) => {
    const { results } = await db.run(query, options);
    const expected = await reference.rows(like);
    const listed = (rows) => (/ORDER BY [^()]+ LIMIT/.test(like) ? rows : rows.map(JSON.stringify).sort());
    expect(expected).not.toEqual([]);
    expect(listed(results.at(-1).rows)).toEqual(listed(expected));
  });

  test.each(Object.entries(FAILURES))("a failure in %s is named, and commits nothing", async (_, [query, message]) => {
    const script = `INSERT INTO u VALUES (-1, -1); CREATE TABLE made AS SELECT * FROM (${query}) q`;
    await expect(db.run(script, options)).rejects.toThrow(message);
    expect(await reference.rows("SELECT m FROM u WHERE m < 0")).toEqual([]);
  });

  // A job on Spark takes a second.
  const throwing = engine === "duckdb" ? ["ratio", "opaque"] : ["ratio"];
  test.each(JOINS_THAT_THROW)("an exception is not taken for no match in %s", async (from) => {
    for (const name of throwing) {
      const query = `SELECT * FROM ${from.replace("f(", `${name}(`)}`;
      await expect(db.run(query, options)).rejects.toThrow(`Function ${name} failed at functions.mjs:8`);
    }
  });
  return () => db;
}
