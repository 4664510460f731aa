// The typed read and the copy of a Parquet file: that they are taken, and that they change no result.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { failedWrite } from "../../src/engines/duckdb/errors.js";
import { typeSql } from "../../src/engines/sql/scalars.js";
import { DATE, DATETIME, decimal, DOUBLE, TIMESTAMP, TINYINT } from "../../src/types/type.js";
import { declaredNumbers, inferredNumbers } from "../../src/warehouse/import/number-spellings.js";
import { readSql } from "../../src/warehouse/import/spelling.js";
import { declaredTimes, inferredTimes } from "../../src/warehouse/import/time-spellings.js";
import { scratchDirectory } from "../support/database.js";
import { openWarehouse, schema } from "./harness.js";
import { imported, importPath, many, type Setup } from "./importing.js";

/** With the kind of each write of the file's rows. */
async function traced(content: string, setup?: Setup) {
  const handle = openWarehouse();
  const query = vi.spyOn(handle.engine, "query");
  const result = await imported(content, setup, handle);
  const writes = query.mock.calls.map(([sql]) => sql).filter((sql) => /COPY[^]*read_(csv|json)/.test(sql));
  return { ...result, writes: writes.map((sql) => (/regexp_full_match|json_extract/.test(sql) ? "text" : "typed")) };
}

const product = (...parts: string[][]) => parts.reduce((texts, ends) => texts.flatMap((a) => ends.map((b) => a + b)));
const NUMBERS = product(
  ["", "-", "+", " "],
  ["", "0", "00", "7", "07", "127", "128", "1_0", "0x1F", "999999999999999", "9007199254740993", "9".repeat(19)].concat(
    [16, 38, 39, 60].map((digits) => "1".repeat(digits)),
  ),
  ["", ".", ".0", ".5", ".25", ".125", ".30000000000000004", ".000123456789012345678", `.${"1".repeat(19)}`],
  ["", "e2", "E-7", "e99", "e999", "e"],
);
const TIMES = product(
  ["2024-02-29", "2023-02-29", "2024-13-01", "2024-00-01", "2024-1-5", "0001-01-01", "9999-12-31", "1969-12-31"],
  ["", " 00:00:00", "T23:59:59", " 24:00:00", " 23:59:60", " 10:15"],
  ["", ".5", ".123", ".1234", ".123456789", ".1234567891"],
  ["", "Z", "+08:00"],
);

test("DuckDB's reader refuses plain text, or reads it as its spelling does", async () => {
  const { engine } = openWarehouse();
  const spellings = [
    ...inferredNumbers(true),
    ...[TINYINT, DOUBLE, decimal(5, 2)].flatMap((type) => declaredNumbers(type, true)),
    ...inferredTimes(),
    ...[DATE, DATETIME, TIMESTAMP].flatMap(declaredTimes),
  ].filter(({ plain }) => plain !== undefined);
  for (const spelling of spellings) {
    const plain = new RegExp(`^${spelling.plain}$`);
    const texts = [...NUMBERS, ...TIMES].filter((text) => plain.test(text));
    const path = join(scratchDirectory(), "values.csv");
    writeFileSync(path, texts.map((text) => `${text},${text}\n`).join(""));
    const read = await engine.query(`SELECT text, value IS NOT DISTINCT FROM ${readSql(spelling, "text")}
      FROM read_csv('${path}', auto_detect = false, header = false, ignore_errors = true,
        columns = {text: 'VARCHAR', value: '${typeSql(spelling.type)}'})`);
    expect(read.length, spelling.type.text).toBeGreaterThan(2);
    expect(
      read.filter(([, agrees]) => !agrees),
      spelling.type.text,
    ).toEqual([]);
  }
});

describe("CSV", () => {
  test("is converted by the reader, whatever its quotes and blank rows", async () => {
    const text = 'n,x,at,ok,s\r\n"1",-2.5e3,2024-01-31T10:00:00Z,True,"a,""b""\n1,2"\r\n\r\n,,,, \r\n"",,,false,NA';
    expect(await traced(text)).toMatchObject({
      columns: "n BIGINT, x DOUBLE, at DATETIME, ok BOOLEAN, s STRING",
      rows: [
        ["1", "-2500.0", "2024-01-31 10:00:00", "true", 'a,"b"\n1,2'],
        [null, null, null, "false", "NA"],
      ],
      writes: ["typed"],
    });
  });

  test.each([
    ["1", "1.5", "DOUBLE", "1.5"],
    ["1", "1_000", "STRING", "1_000"],
    ["1", '"0x1F"', "STRING", "0x1F"],
    ["1", "9223372036854775808", "DECIMAL(38,0)", "9223372036854775808"],
    ["0.5", "0.123456789012345678", "DECIMAL(38,18)", "0.123456789012345678"],
    ["2024-01-31", "2024-01-31 10:00:00", "DATETIME", "2024-01-31 10:00:00"],
    ["2024-01-31", "2024-02-30", "STRING", "2024-02-30"],
    ["true", "yes", "STRING", "yes"],
  ])("after many of %s, takes a last %s for %s", async (usual, odd, type, value) => {
    const { columns, rows } = await imported(`k,v\n${many(1100, () => `a,${usual}`)}b,${odd}`);
    expect([columns, rows.at(-1)]).toEqual([`k STRING, v ${type}`, ["b", value]]);
  });

  test.each([
    ["Sales\r\n\r\nn,s\n1,x\n", {}],
    ["sep=;\n1;x\n", { header: false }],
  ])("is not tidied for a title: %j", async (text, setup) => {
    const handle = openWarehouse();
    const query = vi.spyOn(handle.engine, "query");
    expect((await imported(text, setup, handle)).rows).toEqual([["1", "x"]]);
    const reads = query.mock.calls.flatMap(([sql]) => /parallel = (\w+)/.exec(sql)?.[1] ?? []);
    expect(new Set(reads)).toEqual(new Set(["true"]));
  });

  test("is checked past its first megabytes", async () => {
    const text = `s,n\n${many(3000, (i) => `"${"é\n".repeat(300)}",${i}`)}`;
    expect((await traced(text)).writes).toEqual(["typed"]);
    expect((await imported(`${text}x,007\n`)).rows.at(-1)).toEqual(["x", "007"]);
  });

  test("adds nothing to a table when the check fails", async () => {
    const handle = openWarehouse();
    const into = schema("t", { n: "INT" });
    await expect(imported(`n\n${many(1100, String)}1.5\n`, { into }, handle)).rejects.toThrow("line 1102, column n");
    expect((await imported(`n\n${many(1100, String)}007\n`, {}, handle)).rows).toHaveLength(1101);
  });

  test.each(["in.csv", "in.jsonl"])("does not write %s again when the disk is full", async (name) => {
    const handle = openWarehouse();
    const query = handle.engine.query.bind(handle.engine);
    let writes = 0;
    vi.spyOn(handle.engine, "query").mockImplementation((sql) =>
      sql.includes("COPY") && ++writes ? Promise.reject(failedWrite("x", "No space left on device")) : query(sql),
    );
    const content = name === "in.csv" ? "n\n1\nNA\n" : many(1100, (i) => `{"n":${i}}`);
    await expect(imported(content, { name }, handle)).rejects.toThrow("No space left");
    expect(writes).toBe(1);
  });
});

describe("JSON", () => {
  const name = "in.jsonl";
  const RECORDS = [
    String.raw`{"N": 1, "\u540d": "a\"}", "d": 1.10, "more": {"a": [1.5, "]"]}}`,
    '{"N":-9223372036854775808,"at":"2024-01-31","名":2.50,"more":7}',
    "{}",
  ];

  test.each([
    ["lines", many(1200, (i) => RECORDS[i % 3])],
    ["an array", `[\n${many(1200, (i) => (i === 0 ? "" : ",") + RECORDS[i % 3])}]`],
  ])("is converted by the reader: %s", async (_, content) => {
    const { columns, rows, writes } = await traced(content, { name });
    expect([columns, writes]).toEqual(["n BIGINT, 名 STRING, d DOUBLE, more STRING, at DATE", ["typed"]]);
    expect(rows.slice(-3)).toEqual([
      ["1", 'a"}', "1.1", '{"a":[1.5,"]"]}', null],
      ["-9223372036854775808", "2.5", null, "7", "2024-01-31"],
      [null, null, null, null, null],
    ]);
  });

  const usual = many(1100, (i) => `{"n":${i},"at":"2024-01-31","s":null}`);
  test.each([
    ['{"n":1.5}', "n DOUBLE, at DATE, s STRING", ["1.5", null, null]],
    ['{"n":"12"}', "n STRING, at DATE, s STRING", ["12", null, null]],
    ['{"n":9223372036854775808}', "n DECIMAL(38,0), at DATE, s STRING", ["9223372036854775808", null, null]],
    [`{"n":${"9".repeat(40)}}`, "n STRING, at DATE, s STRING", ["9".repeat(40), null, null]],
    ['{"at":"2024-02-30"}', "n BIGINT, at STRING, s STRING", [null, "2024-02-30", null]],
    ['{"s":"12"}', "n BIGINT, at DATE, s STRING", [null, null, "12"]],
    ['{"s":"2024-01-31","new":"x"}', "n BIGINT, at DATE, s DATE, new STRING", [null, null, "2024-01-31", "x"]],
    ['{"N":7,"new":true}', "n BIGINT, at DATE, s STRING, new BOOLEAN", ["7", null, null, "true"]],
  ])("heeds a last record %s", async (odd, expected, row) => {
    const { columns, rows } = await imported(usual + odd, { name });
    expect([columns, rows.length, rows.at(-1)]).toEqual([expected, 1101, row]);
  });

  test.each([
    ["0.0001", "0.0001"],
    ["-0.00001", "-0.00001"],
    ["1e-7", "1e-7"],
    ["1e16", "10000000000000000.0"],
    ["1e22", "1e22"],
  ])("makes the same text of %s, however the file is read", async (number, text) => {
    for (const gap of ["", "  "]) {
      expect((await imported(`{"v":"x"}\n{"v":${gap}${number}}`, { name })).rows).toEqual([["x"], [text]]);
    }
  });

  test("finds a late key that repeats, or that the table needs", async () => {
    await expect(imported(`${usual}{"n":1,"n":2}`, { name })).rejects.toThrow("line 1101: a key occurs twice");
    const into = schema("t", { n: "INT", at: "DATE", s: "STRING", late: "INT" });
    expect((await imported(`${usual}{"late":1}`, { name, into })).notes).toEqual([]);
  });
});

describe.each([
  ["in.csv", (n: number, v = "") => `${n},${v}`, "n,v\n"],
  ["in.jsonl", (n: number, v?: string) => `{"n":${n},"v":${v?.includes("-") ? `"${v}"` : (v ?? null)}}`, ""],
])("a column of %s that starts empty", (name, record, header) => {
  const start = header + many(1100, (i) => record(i));

  test("takes no search if it stays so", async () => {
    const handle = openWarehouse();
    const query = vi.spyOn(handle.engine, "query");
    const { columns, rows } = await imported(start, { name }, handle);
    expect([columns, rows.at(-1)]).toEqual(["n BIGINT, v STRING", ["1099", null]]);
    expect(query.mock.calls.filter(([sql]) => sql.includes("arg_min(t0"))).toEqual([]);
  });

  test.each([
    ["7", "BIGINT"],
    ["2024-01-31", "DATE"],
    ["a-b", "STRING"],
  ])("takes the type of a late %s", async (value, type) => {
    const { columns, rows } = await imported(start + record(0, value), { name });
    expect([columns, rows.length, rows.at(-1)]).toEqual([`n BIGINT, v ${type}`, 1101, ["0", value]]);
  });
});

describe("the sample of a text file", () => {
  const csv = (end: string) => (rows: number) =>
    `n,s\n${many(rows, (i) => `${i},"é ""${i % 4}"""`)}`.replaceAll("\n", end);
  const record = (i: number) => `{"n":${i},"s":"é \\"${i % 4}\\""}`;
  const FILES: [string, (rows: number) => string][] = [
    ["lf.csv", csv("\n")],
    ["crlf.csv", (rows) => csv("\r\n")(rows).trimEnd()],
    ["lines.jsonl", (rows) => many(rows, record)],
    ["array.json", (rows) => `[${many(rows, (i) => (i === 0 ? "" : ",") + record(i))}]`],
  ];

  async function sampled(name: string, content: string) {
    const handle = openWarehouse();
    const query = vi.spyOn(handle.engine, "query");
    await imported(content, { name }, handle);
    const isDrawnAfter = query.mock.calls.some(([sql]) => sql.includes("pool.position"));
    const { sample, distributions } = (await handle.table("t")).profile;
    return { isDrawnAfter, sample, distributions };
  }

  test.each(FILES)("is drawn evenly as %s is checked", async (name, contentOf) => {
    const { isDrawnAfter, sample, distributions } = await sampled(name, contentOf(40_000));
    expect([isDrawnAfter, sample.rows]).toEqual([false, 10_000]);
    const { histogram } = distributions[0];
    histogram.forEach((bound, i) => expect(Math.abs(Number(bound) - (40_000 * i) / 64)).toBeLessThan(700));
    expect(distributions[1].frequent.map(({ value }) => value).sort()).toEqual([0, 1, 2, 3].map((i) => `é "${i}"`));
    for (const { share } of distributions[1].frequent) expect(Math.abs(share - 0.25)).toBeLessThan(0.02);
  });

  test.each([
    [9000, 30_000],
    [12_000, 12_000],
    [1, 400_000],
  ])("is full with %i rows among %i blank ones", async (rows, blanks) => {
    const { sample } = await sampled("in.csv", `n,s\n${many(rows, (i) => `${i},x`)}${",\n".repeat(blanks)}`);
    expect(sample.rows).toBe(Math.min(rows, 10_000));
  });

  test("is drawn afterwards where its records are long", async () => {
    const { isDrawnAfter, sample } = await sampled("in.csv", `n,s\n${many(10_100, (i) => `${i},${"x".repeat(3400)}`)}`);
    expect([isDrawnAfter, sample.rows]).toEqual([true, 10_000]);
  });
});

describe("Parquet", () => {
  const ROWS = `SELECT range AS n, nullif(range % 7, 0)::DECIMAL(9,2) AS d, 'é' || range AS s, repeat('x', 300) AS long,
    TIMESTAMP '1969-12-31 23:59:59.5' + to_seconds(range) AS moment, range / 4 AS x, range > 9 AS b FROM range(500)`;

  async function stored(select: string, options = "") {
    const [handle, path] = [openWarehouse(), join(scratchDirectory(), "in.parquet")];
    await handle.engine.execute(`COPY (${select}) TO '${path}' (FORMAT parquet ${options})`);
    const { rows } = await importPath(path, {}, handle);
    const { partitions, statistics } = await handle.table("t");
    return {
      path,
      isCopy: partitions[0].files[0].path.endsWith("copy.parquet"),
      rows,
      proofs: statistics.proofs!.columns,
    };
  }

  test("is copied, with the rows and the proofs that rewriting gives", async () => {
    const [copied, rewritten] = [await stored(ROWS), await stored(ROWS, ", COMPRESSION zstd")];
    expect([copied.isCopy, rewritten.isCopy]).toEqual([true, false]);
    expect([copied.rows, copied.proofs]).toEqual([rewritten.rows, rewritten.proofs]);
  });

  test.each([
    ['SELECT 1 AS "A"', ""],
    ["SELECT 1::UINTEGER AS a", ""],
    ["SELECT TIMESTAMP '2024-01-01 00:00:00.000001' AS a", ""],
    ["SELECT 'nan'::DOUBLE AS a", ""],
    ["FROM range(5000)", ", ROW_GROUP_SIZE 2048"],
    ["FROM range(5000)", ", PARQUET_VERSION v2"],
    ["SELECT DATE '0001-01-01' AS a", ", KV_METADATA {'org.apache.spark.version': '2.4.8'}"],
  ])("is rewritten: %s%s", async (select, options) => {
    expect((await stored(select, options)).isCopy).toBe(false);
  });

  test.each([
    ["a new table", undefined],
    ["an empty one of other types", schema("t", { position: "STRING", file_row_number: "INT!" })],
  ])("is sampled while it is written into %s, whatever its columns are called", async (_, into) => {
    const [handle, path] = [openWarehouse(), join(scratchDirectory(), "in.parquet")];
    await handle.engine.execute(`COPY (SELECT range % 2 AS position, 7 AS file_row_number FROM range(12000))
      TO '${path}' (COMPRESSION zstd)`);
    expect((await importPath(path, { into }, handle)).rows).toHaveLength(12_000);
    const { sample, distributions } = (await handle.table("t")).profile;
    expect([sample.rows, ...distributions.map(({ distinct }) => distinct)]).toEqual([10_000, 2, 1]);
    expect(distributions[0].frequent[0].share).toBeCloseTo(0.5, 1);
  });

  test("is refused if a page is damaged", async () => {
    const { path } = await stored("SELECT range AS n, md5(range::VARCHAR) AS s FROM range(20000)");
    const damaged = readFileSync(path).fill(0xff, 200_000, 300_000);
    await expect(imported(damaged, { name: "in.parquet" })).rejects.toThrow(/^Cannot read .*in\.parquet/);
  });
});
