import { once } from "node:events";
import { existsSync, writeFileSync, WriteStream } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { nodesOf } from "../../src/plan/physical.js";
import { apiOf } from "../../src/server/api.js";
import { startWorkbench } from "../../src/server/workbench.js";
import { openTestDatabase, scratchDirectory, type TestDatabase } from "../support/database.js";
import { ENDLESS_QUERY, numbers } from "../support/sql.js";

async function start(database?: TestDatabase, port?: number) {
  database ??= await openTestDatabase();
  const bundle = scratchDirectory();
  writeFileSync(join(bundle, "index.html"), "<p>page</p>");
  const workbench = await startWorkbench(database.db, { warehouse: database.warehouse, bundle, port });
  let closing;
  const close = () => (closing ??= workbench.close());
  onTestFinished(close);
  const url = new URL(workbench.address);
  const authorization = `Bearer ${url.searchParams.get("token")}`;

  async function send(path: string, body?: unknown, headers: Record<string, string> = { authorization }) {
    const options = { host: url.hostname, port: url.port, path, method: body === undefined ? "GET" : "POST", headers };
    const [response] = await once(
      request(options).end(Buffer.isBuffer(body) ? body : JSON.stringify(body)),
      "response",
    );
    return { status: response.statusCode, headers: response.headers, text: await text(response) };
  }
  const call = async (path: string, body?: unknown) => JSON.parse((await send(`/api/${path}`, body)).text);
  async function run(script: string, more = {}) {
    let status = await call("runs", { script, ...more });
    while (status.state === "running") status = await call(`runs/${status.id}`);
    return status;
  }
  return { ...database, url, authorization, send, call, run, close };
}

test("listens on loopback, under a new token each time", async () => {
  const [one, other] = [await start(), await start()];
  expect(one.url.href).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{48}$/);
  expect((await one.send("/api/session", undefined, { authorization: other.authorization })).status).toBe(401);
  await expect(start(other, Number(one.url.port))).rejects.toThrow("another program is using it");
});

test("every route, and every other path under /api/, needs the token", async () => {
  const { send, authorization, warehouse } = await start();
  const routes = apiOf({}).routes.map(({ method, path }) => [method, path.replace(/:\w+(\{.*\})?/g, "0")]);
  expect(routes.length).toBeGreaterThan(10);
  for (const [method, path] of [...routes, ["GET", "/"], ["GET", "/unknown"], ["POST", "/a/b"]]) {
    const body = method === "POST" ? { script: "CREATE TABLE t (a INT)" } : undefined;
    for (const headers of [{}, { authorization: "Bearer " }, { authorization: `${authorization}0` }]) {
      expect((await send(`/api${path}`, body, headers)).status, path).toBe(401);
    }
  }
  expect(existsSync(warehouse)).toBe(false);
});

test("refuses a request that is too large before it has come", async () => {
  const { send, authorization } = await start();
  for (const length of [{ "content-length": "99999999" }, { "transfer-encoding": "chunked" }]) {
    const answer = await send("/api/diagnostics", {}, { authorization, connection: "close", ...length });
    expect(answer).toMatchObject({ status: 413, text: expect.stringContaining("up to 16 MB") });
  }
});

test("refuses other origins and hosts, even with the token", async () => {
  const { send, authorization, url } = await start();
  const statusWith = async (headers: object, path = "/api/session") =>
    (await send(path, undefined, { authorization, ...headers })).status;
  expect(await statusWith({ origin: url.origin })).toBe(200);
  expect(await statusWith({ host: `localhost:${url.port}`, origin: `http://localhost:${url.port}` })).toBe(200);
  for (const origin of ["http://other.test", "null", "http://127.0.0.1:1", `https://${url.host}`]) {
    expect(await statusWith({ origin })).toBe(403);
  }
  expect(await statusWith({ host: `other.test:${url.port}` })).toBe(403);
  expect(await statusWith({ host: `other.test:${url.port}` }, "/")).toBe(403);
  const { headers, text } = await send("/", undefined, {});
  expect(text).toBe("<p>page</p>");
  expect(headers["content-security-policy"]).toContain("default-src 'none'; script-src 'self';");
  expect((await send("/..%2F..%2Fpackage.json")).status).toBe(404);
});

test("answers bad requests with their cause", async () => {
  const { send, call } = await start();
  expect(await send("/api/runs", { script: 1 })).toMatchObject({
    status: 400,
    text: expect.stringContaining("script"),
  });
  expect((await call("explain", { script: "SELECT\n  nothing" })).message).toMatch(/^script:2:3: /);
  expect((await send("/api/runs/unknown")).status).toBe(404);
  expect((await send("/api/table?name=unknown")).status).toBe(404);
  expect((await call("explain", { script: " ".repeat(2 ** 22) })).message).toContain("up to 2 MB");
});

test("runs only a selection, and places its error in the whole script", async () => {
  const { run } = await start();
  const script = "not sql;\n  SELECT oops; nor this";
  const { error, errorSpan, title } = await run(script, { selection: { start: 11, end: 23 } });
  expect(error).toMatch(/^script:2:10: /);
  expect([script.slice(errorSpan.start, errorSpan.end), title]).toEqual(["oops", "SELECT oops;"]);
});

test("a run's stages are linked as explain links them", async () => {
  const { db, run, call } = await start();
  await db.run(`CREATE TABLE t AS ${numbers(3)}`);
  const script = `
    @drawn := SELECT n, RAND() AS r FROM t;
    CREATE TABLE low AS SELECT n FROM @drawn WHERE r < 0.5;
    CREATE TABLE parts (n BIGINT) PARTITIONED BY (p STRING);
    INSERT INTO parts PARTITION (p = 'a b') SELECT n FROM @drawn WHERE r >= 0.5;
    INSERT INTO parts PARTITION (p = 'a b') SELECT n FROM t;
    SHOW PARTITIONS parts;
    SELECT COUNT(*) FROM parts`;
  const linksOf = ({ stages }) => stages.map(({ label, after }) => [label, after]);
  const explained = linksOf(await call("explain", { script }));
  expect(explained.filter(([, after]) => after.length > 0).length).toBeGreaterThan(2);
  const { id, progress } = await run(script);
  expect(linksOf(await call(`runs/${id}/plan`))).toEqual(explained);
  expect(progress).toMatchObject({ finishedSteps: progress.steps, share: 1 });
});

test("a run's plan tells apart two spools of one name", async () => {
  const { db, run, call } = await start();
  await db.run(`CREATE TABLE t AS ${numbers(2)}`);
  const drawn = "(WITH r AS (SELECT n, RAND() AS x FROM t) SELECT a.n FROM r a JOIN r b ON a.x = b.x)";
  const { id } = await run(`SELECT * FROM ${drawn} p JOIN ${drawn} q ON p.n = q.n`);
  expect((await call(`runs/${id}/plan`)).stages.map(({ after }) => after)).toEqual([[], [], [1, 2]]);
});

test("a run follows the profile's engine and budget", async () => {
  const noSpark = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void noSpark.close());
  await once(noSpark, "listening");
  const options = { engine: "auto", spark: `sc://127.0.0.1:${noSpark.address().port}`, scanBudgetBytes: 100 };
  const { run, call } = await start(await openTestDatabase(options));
  const { id } = await run(`CREATE TABLE t AS ${numbers(3)}`);
  expect((await call(`runs/${id}/plan`)).stages).toMatchObject([{ placement: { engine: "duckdb" } }]);
  expect(await run("SELECT SUM(n) FROM t")).toMatchObject({
    state: "failed",
    error: expect.stringContaining("budget"),
  });
});

test("the history outlives the server, which cancels what still runs", async () => {
  const first = await start();
  const done = await first.run("SELECT ${n}", { params: { n: "1" } });
  const script = `CREATE TABLE t (a INT); ${ENDLESS_QUERY}`;
  await first.call("runs", { script });
  await first.close();

  const { call, send } = await start(first);
  expect((await call("runs")).map(({ state }) => state)).toEqual(["cancelled", "committed"]);
  expect(await call(`runs/${done.id}`)).toMatchObject({ request: { params: { n: "1" } }, hasRows: false });
  expect((await call(`runs/${done.id}/plan`)).stages).toHaveLength(1);
  expect((await send(`/api/runs/${done.id}/results/0?row=0`)).status).toBe(404);
  expect((await call("session")).script).toBe(script);
  expect((await call("tables")).tables).toEqual([]);
});

test("refuses a fifth run at once, and keeps the rows of the latest five", async () => {
  const { call, run } = await start();
  const ended = [];
  for (let i = 0; i < 6; i++) ended.push(await run(`SELECT ${i}`));
  expect((await call(`runs/${ended[0].id}`)).hasRows).toBe(false);
  expect((await call(`runs/${ended[1].id}/results/0?row=0`)).rows).toEqual([["1"]]);
  for (let i = 0; i < 4; i++) await call("runs", { script: ENDLESS_QUERY });
  expect((await call("runs", { script: "SELECT 1" })).message).toContain("4 scripts are running already");
});

test("imports an uploaded file, and gives it back for a spreadsheet", async () => {
  const { send, call, run } = await start();
  const upload = (file: string, bytes: Buffer, more = {}) =>
    call(`import?${new URLSearchParams({ table: "Towns", file, ...more })}`, bytes);
  const gbk = Buffer.from("id,name\n1,\xba\xbc\xd6\xdd\n2,=1+1\n", "latin1");
  const { message } = await upload("../城市 $&.csv", gbk);
  expect(message).toContain("../城市 $&.csv");
  expect(message).not.toContain("upload.csv");
  expect(await upload("a.csv", gbk, { encoding: "gbk" })).toMatchObject({ table: "towns", rows: 2, created: true });
  expect(await upload("b.jsonl.gz", gzipSync('{"id": 3}\n'))).toMatchObject({ rows: 1, created: false });

  const { id } = await run("SELECT * FROM towns ORDER BY id");
  const result = `/api/runs/${id}/results/0`;
  expect((await send(`${result}/csv`)).text).toBe("id,name\n1,杭州\n2,'=1+1\n3,\n");
  expect((await send(`${result}/cells`, { rows: [1, 3], columns: [0, 2] })).text).toBe("2\t'=1+1\n3\t\n");
  expect(JSON.parse((await send(`${result}?row=1`)).text).rows[1]).toEqual(["2", "=1+1"]);
});

test("an upload that cannot be stored is read to its end, and then answered", async () => {
  const { url, authorization } = await start();
  const write = vi.spyOn(WriteStream.prototype, "write").mockImplementation(function (this: WriteStream) {
    this.destroy(new Error("No space left on device"));
    return false;
  });
  onTestFinished(() => write.mockRestore());
  const sent = request(new URL("/api/import?table=t&file=a.csv", url), { method: "POST", headers: { authorization } });
  const [[response]] = await Promise.all([once(sent, "response"), once(sent.end(Buffer.alloc(2 ** 26)), "finish")]);
  expect(JSON.parse(await text(response)).message).toBe("Cannot receive a.csv: No space left on device");
});

test("a large result has its rows in the grid, and its operators' figures in the plan", async () => {
  const { call, run } = await start();
  const ids = Array.from({ length: 200 }, (_, i) => `(${i})`);
  const { id, results } = await run(`SELECT a * 200 + b AS n, concat('=', b) AS s
    FROM (VALUES ${ids.slice(0, 100)}) x(a), (VALUES ${ids}) y(b) ORDER BY n`);
  expect(results).toMatchObject([{ rows: 20_000, keptRows: 20_000 }]);
  const { firstRow, rows } = await call(`runs/${id}/results/0?row=12345`);
  expect(rows[12_345 - firstRow]).toEqual(["12345", "=145"]);
  const operators = nodesOf((await call(`runs/${id}/plan`)).stages.at(-1).root);
  const actual = (name: RegExp) => operators.filter(({ op }) => name.test(op)).map((node) => node.actual?.rows);
  expect([actual(/Join/), actual(/Values/).sort()]).toEqual([[20_000], [100, 200]]);
});

test("describes views, empty tables, and columns of every kind", async () => {
  const { db, call } = await start();
  await db.run(`
    CREATE TABLE empty (a BIGINT) PARTITIONED BY (p STRING);
    CREATE VIEW v AS SELECT a FROM empty;
    CREATE TABLE t AS
    SELECT IF(n < 900, n, 9000 + n) AS skewed, CAST(n AS DECIMAL(9,2)) AS d, n % 2 = 0 AS b, ARRAY(n) AS list,
      DATE_ADD(DATE '2024-01-01', CAST(n AS INT)) AS day, CONCAT('s', n) AS s, CAST(NULL AS DOUBLE) AS nothing
    FROM (${numbers(3)}) x`);
  expect(await call("table?name=v")).toMatchObject({ kind: "view", query: "SELECT a FROM empty" });
  expect(await call("table?name=empty")).toMatchObject({ rows: 0, partitions: 0 });
  const [skewed, decimal, , , day, string, nothing] = (await call("table?name=t")).columns.map(
    ({ profile }) => profile,
  );
  expect(skewed.histogram.reduce((sum, share) => sum + share)).toBeCloseTo(1);
  expect(skewed.histogram[0] + skewed.histogram[1] + skewed.histogram[2]).toBeCloseTo(0.9, 1);
  expect(decimal.histogram).toHaveLength(24);
  expect(day).toMatchObject({ min: "2024-01-01", max: "2026-09-26" });
  expect([string.histogram, nothing.nulls]).toEqual([[], 1000]);
});
