import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DuckDbEngine } from "../../src/engines/duckdb/engine.js";
import { ScoriaError } from "../../src/syntax/error.js";
import { parseTypeText } from "../../src/types/text.js";
import { BIGINT } from "../../src/types/type.js";
import { scratchDirectory } from "../support/database.js";

const ENDLESS = "SELECT sum(hash(i)) FROM range(100000000000000) t(i)";

function openEngine() {
  const engine = new DuckDbEngine();
  onTestFinished(() => engine.close());
  return engine;
}

async function drain<T>(batches: AsyncIterable<T[]>) {
  const rows = [];
  for await (const batch of batches) rows.push(...batch);
  return rows;
}

test.each([
  ["9223372036854775807", "BIGINT", "9223372036854775807"],
  ["12345678901234567890123456789012345.678", "DECIMAL(38,3)", "12345678901234567890123456789012345.678"],
  ["-3::TINYINT", "TINYINT", "-3"],
  ["0.1::FLOAT", "FLOAT", "0.1"],
  ["chr(65279) || 'a string of some length'", "STRING", "\uFEFFa string of some length"],
  ["'ab'::BLOB", "BINARY", "ab"],
  ["DATE '0001-01-01'", "DATE", "0001-01-01"],
  ["TIMESTAMP '1969-12-31 23:59:59.5'", "DATETIME", "1969-12-31 23:59:59"],
  ["'2024-01-01 00:00:00.000000001'::TIMESTAMP_NS", "TIMESTAMP", "2024-01-01 00:00:00.000000001"],
  ["NULL", "VOID", null],
])("streams %s as text", async (sql, type, text) => {
  expect(await drain(openEngine().stream(`SELECT ${sql}`, [parseTypeText(type)!]))).toEqual([[text]]);
});

test("opens with the join order pinned, footers cached and downloads off", async () => {
  const names = ["disabled_optimizers", "parquet_metadata_cache", "autoinstall_known_extensions"];
  const [settings] = await openEngine().query(`SELECT ${names.map((name) => `current_setting('${name}')`)}`);
  expect(settings).toEqual([expect.stringContaining("join_order"), true, false]);
});

test("streams the start of an endless result while other queries run", async () => {
  const engine = openEngine();
  for await (const batch of engine.stream("FROM range(100000000000000)", [BIGINT])) {
    expect(batch[0]).toEqual(["0"]);
    expect(await engine.query("SELECT 1")).toEqual([[1n]]);
    break;
  }
  expect(await Promise.all([engine.query("SELECT 2"), engine.query("SELECT 3")])).toEqual([[[2n]], [[3n]]]);
});

test("an error late in a stream is not taken for its end", async () => {
  const sql = "SELECT CASE WHEN i = 1500000 THEN error('late') ELSE i END FROM range(2000000) t(i)";
  await expect(drain(openEngine().stream(sql, [BIGINT], undefined, () => null))).rejects.toThrow(/^late$/);
});

test.each([0, 50])("an abort after %i ms stops a query, and only that one", async (delay) => {
  const engine = openEngine();
  await engine.query("SELECT 1");
  await expect(engine.query(ENDLESS, AbortSignal.timeout(delay))).rejects.toThrow("timeout");
  await expect(drain(engine.stream(ENDLESS, [BIGINT], AbortSignal.timeout(delay)))).rejects.toThrow("timeout");
  expect(await engine.query("SELECT 1")).toEqual([[1n]]);
});

test("an abort at any moment of a stream's start ends it", async () => {
  const engine = openEngine();
  for (let round = 0; round < 60; round++) {
    await expect(drain(engine.stream(ENDLESS, [BIGINT], AbortSignal.timeout(round % 4)))).rejects.toThrow("timeout");
    expect(await engine.query("SELECT 1")).toEqual([[1n]]);
  }
});

test("leaving a stream does not wait for its next row", async () => {
  const engine = openEngine();
  const sparse = "FROM range(100000000000000) t(i) WHERE i < 3000000 OR hash(i) = 1";
  for await (const batch of engine.stream(sparse, [BIGINT])) if (batch.length > 0) break;
  expect(await engine.query("SELECT 1")).toEqual([[1n]]);
});

test("closing cancels what runs, and refuses more", async () => {
  const engine = openEngine();
  await engine.query("SELECT 1");
  const running = engine.query(ENDLESS).catch((error) => error.message);
  await new Promise((resolve) => setTimeout(resolve, 20));
  await engine.close();
  expect(await running).toBe("The database is closed");
  await expect(engine.query("SELECT 1")).rejects.toThrow("The database is closed");
});

test("data errors are the user's, without our SQL; bad SQL is ours", async () => {
  const engine = openEngine();
  const failure = (sql: string) => engine.query(sql).catch((error) => error);
  expect(await failure("SELECT 2147483647 + 1")).toMatchObject({
    name: "ScoriaError",
    message: "Overflow in addition of INT (2147483647 + 1)",
  });
  expect((await failure("SELECT 'INT32'::INT")).message).toBe("Could not convert string 'INT32' to INT");
  expect((await failure("SELECT (2::HUGEINT << 63)::BIGINT")).message).toBe(
    "Overflow: 18446744073709551616 does not fit in BIGINT",
  );
  expect(await failure("SELECT nothing_at_all")).not.toBeInstanceOf(ScoriaError);
});

test.each([
  ["SELECT b, s FROM $file WHERE a < b LIMIT 2 OFFSET 1", []],
  ["SELECT COALESCE(CASE WHEN a < 0 THEN '1' END = s, TRUE) FROM $file", [[true]]],
])("a query at which DuckDB's optimizer fails runs without it: %s", async (query, rows) => {
  const [engine, file] = [openEngine(), `'${join(scratchDirectory(), "one.parquet")}'`];
  await engine.execute(`COPY (SELECT 2 AS a, 2 AS b, 'x' AS s) TO ${file}`);
  expect(await engine.query(query.replace("$file", file))).toEqual(rows);
  expect(String(await engine.query(`EXPLAIN FROM ${file} WHERE FALSE`))).toContain("Empty Result");
});
