// What only shows after days of use.
import { readdirSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { MILLISECONDS_A_DAY } from "../../src/types/calendar.js";
import { openDatabase } from "../../src/warehouse/sqlite.js";
import { openTestDatabase, scratchDirectory } from "../support/database.js";

function pathsIn(warehouse: string): string[] {
  const data = join(warehouse, "data");
  return readdirSync(data, { recursive: true, encoding: "utf8" }).map((path) => join(data, path));
}

function age(paths: readonly string[], days: number): void {
  const then = new Date(Date.now() - days * MILLISECONDS_A_DAY);
  for (const path of paths) utimesSync(path, then, then);
}

test("a nightly job that expires its partitions stays one size", async () => {
  const { db, warehouse, rows } = await openTestDatabase();
  await db.run(`CREATE TABLE events (n BIGINT) PARTITIONED BY (ds BIGINT) LIFECYCLE 1; CREATE TABLE log (total BIGINT);
    CREATE MATERIALIZED VIEW daily PARTITIONED BY (ds) AS SELECT sum(n) AS total, ds FROM events GROUP BY ds`);
  const catalog = openDatabase(join(warehouse, "catalog.sqlite"));
  onTestFinished(() => void catalog.close());
  const counts = catalog.prepare("SELECT (SELECT count(*) FROM entries), (SELECT count(*) FROM segments)").raw();
  const sizes = [];
  for (let day = 1; day <= 4; day++) {
    age(pathsIn(warehouse), 2);
    await db.run(`INSERT INTO events VALUES (${day}, ${day}), (10, ${day}); ALTER MATERIALIZED VIEW daily REBUILD;
      INSERT INTO log SELECT total FROM daily WHERE ds = ${day}`);
    await db.expire();
    sizes.push([pathsIn(warehouse).length, readdirSync(join(warehouse, "locks")).length, counts.all()]);
  }
  expect(sizes[3]).toEqual(sizes[1]);
  expect(await rows("SELECT ds, sum(n) FROM events GROUP BY ds")).toEqual([["4", "14"]]);
  expect((await rows("SELECT total FROM log ORDER BY total")).flat()).toEqual(["11", "12", "13", "14"]);
});

test("the lifecycle of resumed rows starts with the run that commits them", async () => {
  const { db, warehouse, failure } = await openTestDatabase();
  await db.run("CREATE TABLE t (n BIGINT) LIFECYCLE 1");
  const script = "INSERT INTO t VALUES (1); SELECT CAST(n * ${n} AS TINYINT) FROM t";
  await failure(script, { objective: "reliability", params: { n: "1000" } });
  age(pathsIn(warehouse), 3);
  const onResumed = vi.fn();
  await db.run(script, { objective: "reliability", params: { n: "1" }, onResumed });
  expect(onResumed).toHaveBeenCalledOnce();
  expect(await db.expire()).toEqual([]);
});

test("a database that stays open outlives the clearing of the temporary folder", async () => {
  const { db, rows } = await openTestDatabase();
  const temporary = scratchDirectory();
  vi.stubEnv("TMPDIR", temporary);
  onTestFinished(() => void vi.unstubAllEnvs());
  await db.run("CREATE TABLE t AS SELECT * FROM VALUES (1), (2), (2) AS v (n)");
  expect(readdirSync(temporary)).toHaveLength(1);
  rmSync(join(temporary, readdirSync(temporary)[0]), { recursive: true });
  const watched = { inspect: true, onProgress: () => {} };
  expect(await rows("SELECT count(DISTINCT n * n) FROM t", watched)).toEqual([["2"]]);
});

test("a temporary folder that is not there is named as the cause", async () => {
  const { failure } = await openTestDatabase();
  vi.stubEnv("TMPDIR", join(scratchDirectory(), "none"));
  onTestFinished(() => void vi.unstubAllEnvs());
  expect((await failure("CREATE TABLE t AS SELECT 1 AS n")).message).toMatch(/Cannot make a temporary folder.*none/);
});
