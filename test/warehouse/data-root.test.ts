import { cpSync, existsSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openTestDatabase, scratchDirectory } from "../support/database.js";

const CREATE = "CREATE TABLE t AS SELECT 7 AS k";

test("a warehouse remembers its data root, which can be moved", async () => {
  const [dataRoot, moved] = ["files", "moved"].map((name) => join(scratchDirectory(), name));
  const { db, warehouse } = await openTestDatabase({ dataRoot });
  await db.run(CREATE);
  expect(readdirSync(dataRoot).sort()).toEqual(["t", "warehouse.txt"]);
  expect(existsSync(join(warehouse, "data"))).toBe(false);
  const read = async () => (await openTestDatabase({ warehouse })).rows("SELECT k FROM t");
  expect(await read()).toEqual([["7"]]);

  renameSync(dataRoot, moved);
  writeFileSync(join(warehouse, "data-root.txt"), moved);
  expect(await read()).toEqual([["7"]]);
});

test("a data root belongs to one warehouse, and a warehouse has one", async () => {
  const { db, warehouse } = await openTestDatabase();
  await db.run(CREATE);
  const intruder = await openTestDatabase({ dataRoot: join(warehouse, "data") });
  expect((await intruder.failure(CREATE)).message).toContain("is not empty");
  const misled = await openTestDatabase({ warehouse, dataRoot: scratchDirectory() });
  expect((await misled.failure("SELECT k FROM t")).message).toContain(`keeps its files in ${join(warehouse, "data")}`);
});

test("a copy of a warehouse cannot write to the original's data root, until that is said to have moved", async () => {
  const [dataRoot, copy] = ["files", "copy"].map((name) => join(scratchDirectory(), name));
  const { db, warehouse, rows } = await openTestDatabase({ dataRoot });
  await db.run(CREATE);
  cpSync(warehouse, copy, { recursive: true });
  const copied = await openTestDatabase({ warehouse: copy });
  expect((await copied.failure("DROP TABLE t")).message).toContain("belong to the warehouse");
  expect(await rows("SELECT k FROM t")).toEqual([["7"]]);

  // This is also what a copy on another machine sees.
  rmSync(warehouse, { recursive: true });
  expect((await copied.failure("DROP TABLE t")).message).toContain("If that one has moved here, delete");
  rmSync(join(dataRoot, "warehouse.txt"));
  expect(await copied.rows("INSERT INTO t VALUES (8); SELECT sum(k) FROM t")).toEqual([["15"]]);
  rmSync(dataRoot, { recursive: true });
  expect((await copied.failure("CREATE TABLE u AS SELECT 1 AS k")).message).toContain("does not exist");
});

test("a copy that has its own files writes only to those", async () => {
  const [warehouse, copy] = ["original", "copy"].map((name) => join(scratchDirectory(), name));
  const { db, rows } = await openTestDatabase({ warehouse, dataRoot: join(warehouse, "files") });
  await db.run(CREATE);
  cpSync(warehouse, copy, { recursive: true });
  await (await openTestDatabase({ warehouse: copy })).db.run("DROP TABLE t");
  expect(readdirSync(join(copy, "files"))).toEqual([]);
  expect(await rows("SELECT k FROM t")).toEqual([["7"]]);
});

test("a copy of a catalog cannot write through a link to the original's files", async () => {
  const { db, warehouse, rows } = await openTestDatabase();
  await db.run(CREATE);
  const copy = scratchDirectory();
  cpSync(join(warehouse, "catalog.sqlite"), join(copy, "catalog.sqlite"));
  symlinkSync(join(warehouse, "data"), join(copy, "data"), "junction");
  const copied = await openTestDatabase({ warehouse: copy });
  expect((await copied.failure("DROP TABLE t")).message).toContain("belong to the warehouse");
  expect(await rows("SELECT k FROM t")).toEqual([["7"]]);
});

test("files that have lost their catalog are not taken over by a new one", async () => {
  const { db, warehouse, failure } = await openTestDatabase();
  await db.run(CREATE);
  rmSync(join(warehouse, "catalog.sqlite"));
  expect((await failure(CREATE)).message).toContain("has no catalog, but it has files");
  expect(readdirSync(join(warehouse, "data", "t"))).toHaveLength(1);
});

test("nor are files whose catalog has been emptied", async () => {
  const { db, warehouse } = await openTestDatabase();
  await db.run(CREATE);
  await db.close();
  writeFileSync(join(warehouse, "catalog.sqlite"), "");
  const { failure } = await openTestDatabase({ warehouse });
  expect((await failure(CREATE)).message).toContain("has no catalog, but it has files");
});
