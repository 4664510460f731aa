import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Table } from "../../src/catalog/table.js";
import { DuckDbEngine } from "../../src/engines/duckdb/engine.js";
import { Prober } from "../../src/engines/duckdb/prober.js";
import { sampleSource } from "../../src/engines/duckdb/sample-source.js";
import { resolveScalar } from "../../src/functions/index.js";
import type { FilterProbe, ValuesProbe } from "../../src/optimizer/probe.js";
import { scan } from "../../src/plan/relation.js";
import { ColumnFactory, literal } from "../../src/plan/scalar.js";
import { BIGINT } from "../../src/types/type.js";
import { showStatistics } from "../../src/warehouse/show-statistics.js";
import { openTestDatabase, scratchDirectory } from "../support/database.js";
import { numbers } from "../support/sql.js";
import { openWarehouse, schema } from "./harness.js";
import { importPath } from "./importing.js";

type Handle = ReturnType<typeof openWarehouse>;

const MODES = [
  ["collected by the write", true],
  ["surveyed on demand", false],
] as const;

const sampleOf = ({ warehouse }: Handle, table: Table) => sampleSource(table.statistics.sample!, warehouse.locate);

/** Checks every proof, and the sample, against the rows. */
async function expectTrue(handle: Handle, table: Table) {
  const from = handle.from(table);
  const one = async (sql: string) => (await handle.engine.query(sql))[0];
  const { proofs, sample } = table.statistics;
  const items = table.columns.map(({ name }) => `count(*) - count(${name}), min(${name}), max(${name})`);
  const keys = proofs!.keys.map(
    (key) => `(SELECT count(*) FROM (SELECT DISTINCT ${key.map((i) => table.columns[i].name)} FROM t))`,
  );
  const [rows, ...facts] = await one(`WITH t AS (FROM ${from}) SELECT ${["count(*)", ...items, ...keys]} FROM t`);
  expect(proofs!.rows).toBe(Number(rows));
  table.columns.forEach((_, i) => {
    const [nulls, min, max] = facts.slice(3 * i);
    expect(proofs!.columns[i]).toEqual({ notNull: nulls === 0n, min, max });
    expect(table.statistics.columns[i]!.nulls).toBe(Number(nulls));
  });
  expect(facts.slice(3 * table.columns.length)).toEqual(keys.map(() => rows));
  if (rows === 0n) return expect(sample).toBeUndefined();
  expect(await one(`SELECT count(*) FROM ${sampleOf(handle, table)}`)).toEqual([BigInt(sample!.rows)]);
  expect(await one(`SELECT count(*) FROM (FROM ${sampleOf(handle, table)} EXCEPT ALL FROM ${from})`)).toEqual([0n]);
  expect(sample!.rows).toBeGreaterThanOrEqual(proofs!.rows <= 10_000 ? proofs!.rows : 4900);
  expect(sample!.rows).toBeLessThanOrEqual(10_000);
}

test.each(MODES)("a small table's statistics are exact, %s", async (_, thorough) => {
  const { create, append, surveyed } = openWarehouse(undefined, thorough);
  await create(schema("t", { id: "BIGINT", s: "STRING" }));
  await append("t", "FROM (VALUES (1, 'bb'), (2, 'bb'), (5, NULL), (9, 'é')) v(o0, o1)");
  const { statistics } = await surveyed("t");
  expect(statistics.proofs!.keys).toEqual([[0]]);
  expect(statistics.columns[0]).toMatchObject({ distinct: 4, histogram: [1n, 2n, 5n, 9n], width: 8 });
  const frequent = [
    { value: "bb", rows: 2 },
    { value: "é", rows: 1 },
  ];
  expect(statistics.columns[1]).toMatchObject({ nulls: 1, distinct: 2, min: "bb", max: "é", width: 2, frequent });
  const report = showStatistics(await surveyed("t"), { columns: [1] });
  expect(report.rows).toEqual([["s", "STRING", "1", "2", "bb", "é", "2.0", expect.any(String), "2", "bb (2), é (1)"]]);
  expect(showStatistics(await surveyed("t")).rows).toEqual([["t", "4", String(statistics.bytes), "0", "1", "(id)"]]);
});

test.each(MODES)(
  "a large table's statistics are close, and its sample is uniform and repeatable, %s",
  async (_, thorough) => {
    const handle = openWarehouse(undefined, thorough);
    const types = { id: "BIGINT", almost_id: "BIGINT", dense: "INT", sparse: "STRING", skewed: "INT", late: "DOUBLE" };
    const select = `SELECT i AS o0, greatest(i, 1) AS o1, i % 30000 AS o2, 'v' || i % 20000 AS o3,
    CASE WHEN i % 5 = 0 THEN 7 ELSE hash(i) % 5000 END AS o4, CASE WHEN i > 280000 THEN i END AS o5 FROM range(300000) t(i)`;
    for (const name of ["t", "u"]) {
      await handle.create(schema(name, types));
      await handle.append(name, select);
    }
    const [t, u] = [await handle.surveyed("t"), await handle.surveyed("u")];
    await expectTrue(handle, t);
    const { columns, proofs } = t.statistics;
    expect(proofs!.keys).toEqual([[0]]);
    expect(columns[2]!.distinct / 30_000).toBeCloseTo(1, 1);
    expect(Math.abs(columns[3]!.distinct / 20_000 - 1)).toBeLessThan(0.08);
    expect(columns[3]!.frequent).toEqual([]);
    expect(columns[4]!.frequent.map(({ value }) => value)).toEqual([7n]);
    expect(columns[4]!.frequent[0].rows / 60_000).toBeCloseTo(1, 1);
    expect(columns[0]!.histogram).toHaveLength(65);
    columns[0]!.histogram.forEach((bound, i) => expect(Math.abs(Number(bound) / 300_000 - i / 64)).toBeLessThan(0.02));
    expect(u.statistics.columns).toEqual(columns);
  },
);

test("bounds hold at the edges of every type", async () => {
  const handle = openWarehouse();
  const values = {
    TINYINT: "-128, 127",
    BIGINT: "-9223372036854775807, 9223372036854775807",
    "DECIMAL(38,10)": "-9999999999999999999999999999.9999999999, 0.0000000001",
    "DECIMAL(3,3)": "-0.001, 0.999",
    FLOAT: "0.1, 3.4e38",
    DOUBLE: "'-inf'::DOUBLE, 'nan'::DOUBLE",
    BOOLEAN: "false, true",
    STRING: "'\uFFFD', '😀'",
    BINARY: "'\\x00', '\\xFF'",
    DATE: "'0001-01-01', '9999-12-31'",
    DATETIME: "'1969-12-31 23:59:59.999', '9999-12-31 23:59:59.999'",
    TIMESTAMP: "'1969-12-31 23:59:59.999999999', '2200-01-01 00:00:00.000000001'",
  };
  await handle.create(schema("t", Object.fromEntries(Object.keys(values).map((type, i) => [`c${i}`, type]))));
  await handle.append("t", `SELECT ${Object.values(values).map((list, i) => `unnest([${list}]) AS o${i}`)}`);
  await expectTrue(handle, await handle.surveyed("t"));
});

test("a long string leaves the bounds unproven, and is still counted apart", async () => {
  const { create, append, surveyed } = openWarehouse();
  await create(schema("t", { s: "STRING" }));
  await append("t", "SELECT repeat('z', 1000) || i AS o0 FROM range(3) t(i)");
  const { proofs, columns } = (await surveyed("t")).statistics;
  expect(proofs!.columns[0]).toEqual({ notNull: true, min: null, max: null });
  expect(columns[0]!.distinct).toBe(3);
});

test("daily loads keep keys and distinct counts without reading earlier days", async () => {
  const handle = openWarehouse(undefined, true);
  await handle.create(schema("t", { event_id: "BIGINT", line_no: "INT", shop: "STRING", ds: "STRING" }, 1));
  const load = (day: number) =>
    handle.overwrite(
      "t",
      `SELECT ${day} * 5000 + i AS o0, i AS o1, 's' || hash(i, ${day}) % 8000 AS o2 FROM range(5000) t(i)`,
      `d${day}`,
    );
  for (let day = 0; day < 12; day++) await load(day);
  const earlier = (await handle.table("t")).partitions.flatMap(({ files }) => files);
  const queries = vi.spyOn(handle.engine, "query");
  await load(5);
  expect(queries.mock.calls.filter(([sql]) => earlier.some((file) => sql.includes(file.path)))).toEqual([]);

  const table = await handle.surveyed("t");
  await expectTrue(handle, table);
  expect(table.statistics.proofs!.keys).toEqual([[0], [1, 3]]);
  [60_000, 5000, 8000, 12].forEach((truth, i) =>
    expect(Math.abs(table.statistics.columns[i]!.distinct / truth - 1)).toBeLessThan(0.1),
  );
  const shares = await handle.engine.query(`SELECT count(*) FROM ${sampleOf(handle, table)} GROUP BY ds`);
  for (const [count] of shares)
    expect(Math.abs(Number(count) / (table.statistics.sample!.rows / 12) - 1)).toBeLessThan(0.15);
});

test("ANALYZE restores a key that an append could not prove", async () => {
  const { create, append, surveyed, transact } = openWarehouse(undefined, true);
  await create(schema("t", { id: "BIGINT" }));
  await append("t", "SELECT 2 * i AS o0 FROM range(20000) t(i)");
  await append("t", "SELECT 3 AS o0");
  expect((await surveyed("t")).statistics.proofs!.keys).toEqual([]);
  await transact((transaction) => transaction.analyze("t"));
  expect((await surveyed("t")).statistics.proofs!.keys).toEqual([[0]]);
});

test.each([1, 2, 3, 4])("proofs hold through random appends and overwrites, seed %i", async (seed) => {
  let state = seed * 7919;
  const pick = <T>(choices: T[]) => choices[(state = (state * 48_271) % 2_147_483_647) % choices.length];
  const handle = openWarehouse(undefined, seed < 4);
  const levels = seed === 1 ? 0 : 1;
  await handle.create(schema("t", { id: "BIGINT", n: "INT", s: "STRING", ...(levels ? { p: "INT" } : {}) }, levels));
  for (let step = 0; step < 16; step++) {
    const start = pick([step * 20_000, step * 20_000, step * 20_000, 0]);
    const rows = step === 0 ? 3000 * Math.min(seed, 3) ** 2 : pick([0, 1, 2, 50, 1500, 9000]);
    const select = `SELECT ${start} + i AS o0, nullif(i, ${pick([-1, -1, 0])}) AS o1, 'k' || i % ${pick([3, 9999])} AS o2,
      i % ${pick([2, 5])} AS o3 FROM range(${rows}) t(i)`;
    const partition = levels === 0 || step === 0 ? [] : pick([[], [0n], [1n], [7n]]);
    await pick([handle.append, handle.append, levels ? handle.overwrite : handle.append])("t", select, ...partition);
    await expectTrue(handle, await openWarehouse(handle.directory).surveyed("t"));
  }
});

test.each(["", "ANALYZE TABLE t COMPUTE STATISTICS;"])(
  "every kind of change leaves current statistics, after '%s'",
  async (analysis) => {
    const { db, warehouse } = await openTestDatabase();
    const handle = openWarehouse(warehouse);
    await db.run(`
    CREATE TABLE src AS ${numbers(5)};
    CREATE TABLE t (id BIGINT, v BIGINT, s STRING) PARTITIONED BY (p BIGINT);
    INSERT INTO t PARTITION (p) SELECT n, n % 50, CONCAT('s', n % 3000), n DIV 3000 FROM src WHERE n < 30000`);
    const changes = [
      "INSERT INTO t PARTITION (p = 10) SELECT 30000 + n, 50 + n % 20, NULL FROM src WHERE n < 3000",
      "INSERT INTO t PARTITION (p = 2) VALUES (1, 7, 's1')",
      "INSERT OVERWRITE TABLE t PARTITION (p = 2) SELECT 6000 + n, -1, 'again' FROM src WHERE n < 3000",
      "UPDATE t SET v = 1000 + id % 30 WHERE p = 3",
      "UPDATE t SET id = id DIV 2 WHERE p = 4",
      "DELETE FROM t WHERE p = 10 AND v > 55",
      `MERGE INTO t USING (SELECT n * 2 + 28000 AS n FROM src WHERE n < 2000) u ON t.id = u.n AND t.p = 9
     WHEN MATCHED THEN UPDATE SET v = NULL WHEN NOT MATCHED THEN INSERT VALUES (u.n, 2000, 'new', 11)`,
      "ALTER TABLE t ADD PARTITION (p = 99)",
      "ALTER TABLE t DROP PARTITION (p = 3)",
      "TRUNCATE TABLE t PARTITION (p = 2)",
      "ALTER TABLE t ADD COLUMNS (extra BIGINT)",
      "ALTER TABLE t RENAME TO u; ALTER TABLE u RENAME TO t",
      "DELETE FROM t WHERE v < 25",
      "DELETE FROM t",
    ];
    for (const change of changes) {
      // Planning surveys the version that the change then replaces.
      await db.run(`${analysis} SELECT COUNT(DISTINCT id) FROM t WHERE v > 3 AND s <> ''; ${change}`);
      const table = await handle.surveyed("t");
      await expectTrue(handle, table);
      for (const [i, { name }] of table.columns.entries()) {
        const { distinct, frequent } = table.statistics.columns[i]!;
        const counts = await handle.engine.query(
          `SELECT ${name}, count(*) FROM ${handle.from(table)} WHERE ${name} IS NOT NULL GROUP BY 1`,
        );
        const truth = new Map(counts.map(([value, rows]) => [value, Number(rows)]));
        expect(Math.abs(distinct - truth.size), `${name} after ${change}`).toBeLessThanOrEqual(0.15 * truth.size);
        expect(frequent.filter(({ value }) => !truth.has(value))).toEqual([]);
        for (const [value, rows] of [...truth].filter(([, count]) => count >= 1000)) {
          expect(frequent.find((entry) => entry.value === value)!.rows / rows).toBeCloseTo(1, 0.4);
        }
      }
    }
  },
);

test("a modest write is one request, and a plan surveys only the columns that it consults", async () => {
  const { db, warehouse } = await openTestDatabase();
  const queries = vi.spyOn(DuckDbEngine.prototype, "query");
  onTestFinished(() => queries.mockRestore());
  const columns = Array.from({ length: 8 }, (_, i) => `n % ${i + 2} AS c${i}`);
  await db.run(`CREATE TABLE t AS SELECT n AS id, ${columns} FROM (${numbers(5)}) s`);
  expect(queries.mock.calls.map(([sql]) => sql.includes("COPY"))).toEqual([true]);

  await db.run(`
    INSERT OVERWRITE TABLE t SELECT * FROM t;
    SHOW STATISTIC t COLUMNS (c7);
    WITH u AS (SELECT id, c0 + 1 AS a, c1, c2, c3, c4 FROM t UNION ALL SELECT id, c5, c1, c2, c3, c4 FROM t)
    SELECT c1, SUM(c2), MAX(c4) FROM u WHERE a > 1 AND id IN (SELECT c6 FROM t) GROUP BY c1`);
  // What the writing run has found is committed with the table.
  const table = await openWarehouse(warehouse).table("t");
  const surveyed = table.columns.filter((_, i) => !table.statistics.columns[i]!.unsurveyed);
  expect(surveyed.map(({ name }) => name)).toEqual(["id", "c0", "c1", "c5", "c6", "c7"]);
  expect(table.statistics.proofs!.keys).toEqual([[0]]);
});

test("a table that outgrows surveys on demand gets a stored sample", async () => {
  const handle = openWarehouse();
  await handle.create(schema("t", { id: "BIGINT" }));
  await handle.append("t", "SELECT i AS o0 FROM range(490000) t(i)");
  expect((await handle.table("t")).statistics.columns[0]!.unsurveyed).toBe(true);
  await handle.append("t", "SELECT -1 - i AS o0 FROM range(20000) t(i)");
  const table = await handle.table("t");
  expect(table.statistics).toMatchObject({ sample: { file: expect.any(String) }, proofs: { keys: [[0]] } });
  await expectTrue(handle, table);
});

test.each([
  ["nullif(i, 5)", [[0]]],
  ["CASE WHEN i NOT IN (5, 6) THEN i END", []],
  ["greatest(2 * i, 2)", []],
  ["-9223372036854775807 - 1 + i", [[0]]],
  ["i * 1000000", [[0]]],
])("the keys of %s are %j", async (value, keys) => {
  const { create, append, surveyed } = openWarehouse();
  await create(schema("t", { id: "BIGINT" }));
  await append("t", `SELECT ${value} AS o0 FROM range(100000) t(i)`);
  expect((await surveyed("t")).statistics.proofs!.keys).toEqual(keys);
});

test("probes see the rows of a sample in place in one order, across files and row groups", async () => {
  const handle = openWarehouse();
  await handle.create(schema("t", { file_row_number: "BIGINT", n: "BIGINT" }));
  for (const rows of [260_000, 5000, 130_000])
    await handle.append("t", `SELECT 0 AS o0, hash(i) % 9 AS o1 FROM range(${rows}) t(i)`);
  const table = await handle.surveyed("t");
  const column = new ColumnFactory().create("n", BIGINT);
  const node = scan(table, "t", [column], [1]);
  const predicate = resolveScalar("<", [column, literal(4n, BIGINT)], { hive: false, strict: true, now: 0n });
  const values: ValuesProbe = { kind: "values", scan: node, column, answer: undefined };
  const filter: FilterProbe = { kind: "filter", scan: node, predicate, answer: undefined };
  await new Prober(handle.engine, handle.warehouse.locate).answer([values, filter]);
  expect(values.answer!.length / 10_000).toBeCloseTo(0.95, 1);
  expect([...filter.answer!]).toEqual(values.answer!.map((n) => Number((n as bigint) < 4n)));
});

test("a column is not read for its distinct values where the sample settles them", async () => {
  const handle = openWarehouse(undefined, true);
  await handle.create(schema("t", { note: "STRING", day: "INT", pairs: "STRING" }));
  const queries = vi.spyOn(handle.engine, "query");
  await handle.append("t", "SELECT 'n' || i AS o0, hash(i) % 1500 AS o1, 'p' || i // 2 AS o2 FROM range(150000) t(i)");
  const counted = queries.mock.calls.flatMap(([sql]) => sql.match(/approx_count_distinct\("\w+"\)/g) ?? []);
  expect(counted).toEqual(['approx_count_distinct("pairs")']);
  const [note, day, pairs] = (await handle.surveyed("t")).statistics.columns.map((column) => column!.distinct);
  expect([note, day]).toEqual([150_000, 1500]);
  expect(Math.abs(pairs / 75_000 - 1)).toBeLessThan(0.2);
});

test("strings are measured fairly, whatever period their rows have", async () => {
  const { create, append, surveyed } = openWarehouse();
  await create(schema("t", { s: "STRING" }));
  await append("t", "SELECT CASE WHEN i % 8 = 0 THEN repeat('z', 81) ELSE 'a' END AS o0 FROM range(8192) t(i)");
  const { width, histogram } = (await surveyed("t")).statistics.columns[0]!;
  expect(Math.abs(width - 11)).toBeLessThan(1);
  expect(Math.abs(histogram.filter((bound) => bound === "a").length - 56.5)).toBeLessThan(2);
});

test("a very wide table has a shorter sample, and its counts are still those of all rows", async () => {
  const handle = openWarehouse(undefined, true);
  const names = Array.from({ length: 500 }, (_, i) => `c${i}`);
  await handle.create(schema("t", Object.fromEntries(names.map((name) => [name, "INT"]))));
  await handle.append(
    "t",
    `SELECT ${names.map((_, i) => `${i === 0 ? "i // 2 * 7" : i} AS o${i}`)} FROM range(5000) t(i)`,
  );
  const { sample, columns, proofs } = (await handle.surveyed("t")).statistics;
  expect([sample!.rows, columns[0]!.distinct, proofs!.keys]).toEqual([4000, 2500, []]);
});

test("a histogram follows the order of the values, past NULLs and up to NaN", async () => {
  const handle = openWarehouse();
  const path = join(scratchDirectory(), "in.parquet");
  await handle.engine.execute(`COPY (SELECT v AS n, v::DECIMAL(9,1) AS d, if(v > 3000, 'nan'::DOUBLE, v) AS x
    FROM (SELECT if(range % 2 = 0, range // 2 * 41 % 3201 * 2 - 3200, NULL) AS v FROM range(6402))) TO '${path}'`);
  await importPath(path, {}, handle);
  const [n, d, x] = (await handle.table("t")).profile.distributions.map(({ histogram }) => histogram.map(Number));
  const even = Array.from({ length: 65 }, (_, i) => 100 * i - 3200);
  expect([n, d, x]).toEqual([even, even.map((v) => 10 * v), even.map((v) => (v > 3000 ? NaN : v))]);
});
