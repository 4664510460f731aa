import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { scratchDirectory } from "../support/database.js";
import { openWarehouse, schema } from "./harness.js";
import { imported, importPath, many, type Setup } from "./importing.js";

const CSV = "id,name,price,day\n1,Zoë,2.5,2024-01-31\n2,,10,2024-02-01\n";
const EXPECTED = {
  columns: "id BIGINT, name STRING, price DOUBLE, day DATE",
  rows: [
    ["1", "Zoë", "2.5", "2024-01-31"],
    ["2", null, "10.0", "2024-02-01"],
  ],
};

describe("CSV", () => {
  test.each<[string, string | Buffer, Setup?]>([
    ["plain", CSV],
    ["an awkward name", CSV, { name: "id=7 it's [a]*.csv" }],
    ["a name with a backslash", CSV, { name: "a\\b[1].csv" }],
    ["BOM and CRLF", `\uFEFF${CSV.replaceAll("\n", "\r\n")}`],
    ["mixed line ends", CSV.replace("\n", "\r\n")],
    ["tabs", CSV.replaceAll(",", "\t")],
    ["spaces after commas", CSV.replaceAll(",", ", ")],
    ["semicolons and decimal commas", CSV.replaceAll(",", ";").replace(".", ",")],
    ["a sep= line", `sep=|\n${CSV.replaceAll(",", "|")}`],
    ["header case", CSV.replace("id,name", "ID, Name ")],
    ["empty rows", `\n${CSV.replace("\n2", "\n\n,,,\n  \n2")}\n`],
    ["a title", `Sales,,,\nExported,2024-03-01\n\n${CSV}`],
    ["a title with a quote and its own line ends", `Les 12" à vendre\r\n\r\n${CSV}`],
    ["trailing delimiters", CSV.replaceAll("\n", ",\n")],
    ["the day first", CSV.replace("2024-01-31", "31/1/2024").replace("2024-02-01", "01/02/2024")],
    ["the month first", CSV.replace("2024-01-31", "1/31/2024").replace("2024-02-01", "2/1/2024")],
    ["month names", CSV.replace("2024-01-31", "31-Jan-2024").replace("2024-02-01", "1 February 2024")],
    ["gzip", gzipSync(CSV), { name: "in.csv.gz" }],
    ["UTF-16", Buffer.from(`\uFEFF${CSV}`, "utf16le")],
    ["a named encoding", Buffer.from(CSV, "latin1"), { encoding: "windows-1252" }],
  ])("reads %s", async (_, content, setup) => {
    expect(await imported(content, setup)).toMatchObject(EXPECTED);
  });

  test.each([
    ["007|12", "STRING", "007|12"],
    ["+4912345|+12", "STRING", "+4912345|+12"],
    ["9007199254740993|-1", "BIGINT", "9007199254740993|-1"],
    ["12345678901234567890123|1", "DECIMAL(38,0)", "12345678901234567890123|1"],
    ["12345678901234567.89|1", "DECIMAL(38,18)", "12345678901234567.89|1"],
    ["9007199254740993|0.5", "DECIMAL(38,18)", "9007199254740993|0.5"],
    ["0.30000000000000004|1e-3", "DOUBLE", "0.30000000000000004|0.001"],
    ["1,234,567|12", "BIGINT", "1234567|12"],
    ["1.234,5|1 000,25", "DOUBLE", "1234.5|1000.25"],
    ["TRUE|false", "BOOLEAN", "true|false"],
    ["NA|NA", "STRING", "NA|NA"],
    ["3|N/A", "BIGINT", "3|"],
    ["2024-02-30|2024-02-01", "STRING", "2024-02-30|2024-02-01"],
    ["2024-01-05 13:00 AM|2024-01-05 1:00 AM", "STRING", "2024-01-05 13:00 AM|2024-01-05 1:00 AM"],
    ["2024-01-05T10:00:00.5|2024-01-06", "DATETIME", "2024-01-05 10:00:00.5|2024-01-06 00:00:00"],
    ["1/15/2024 12:05 AM|1/2/2024 1:00:07 PM", "DATETIME", "2024-01-15 00:05:00|2024-01-02 13:00:07"],
    [
      "2024-01-05T01:00:00.123456789+08:00|2024-01-05T01:00:00Z",
      "TIMESTAMP",
      "2024-01-04 17:00:00.123456789|2024-01-05 01:00:00",
    ],
  ])("takes %s for %s", async (values, type, expected) => {
    const { columns, rows } = await imported(
      `k,v\n${values
        .split("|")
        .map((value) => `a,"${value}"\n`)
        .join("")}`,
    );
    expect(columns).toBe(`k STRING, v ${type}`);
    expect(rows.map((row) => row[1]).join("|")).toBe(expected);
  });

  test("lets values far down the file settle types and conventions", async () => {
    const { columns, rows, notes } = await imported(
      `a,b,c,d\n${many(3000, (i) => `${i},${i},,01/02/2024`)}0.5,007,7,12/31/2024\n`,
    );
    expect(columns).toBe("a DOUBLE, b STRING, c BIGINT, d DATE");
    expect(rows[1]).toEqual(["1.0", "1", null, "2024-01-02"]);
    expect(notes).toContain('Column b is STRING, because of values such as "007".');
  });

  test("trims values and takes NULL markers that first come far down the file", async () => {
    const { columns, rows } = await imported(
      `a,b,c\n${many(3000, (i) => `${i},2024-01-31,x`)} 7 , NULL , y \nNA,\\N,NA\n`,
    );
    expect(columns).toBe("a BIGINT, b DATE, c STRING");
    expect(rows.slice(-2)).toEqual([
      ["7", null, " y "],
      [null, null, "NA"],
    ]);
  });

  test("reads gzipped GBK, in which a character may end in the byte of a delimiter", async () => {
    const content = gzipSync(Buffer.from("\xd0\xd5\xc3\xfb|n\r\n\x81\x7c|1\r\n", "latin1"));
    expect(await imported(content, { encoding: "gbk" })).toMatchObject({
      columns: "姓名 STRING, n BIGINT",
      rows: [["亅", "1"]],
    });
  });

  test("reads quoted lines that look like rows, where threads would split the file", async () => {
    const lines = `${"7,x\n".repeat(250)}8,y`;
    const { rows } = await imported(`n,s\n${many(9000, (i) => `${i},"${lines}"`)}`);
    expect(rows).toEqual(Array.from({ length: 9000 }, (_, i) => [String(i), lines]));
  });

  test.each([
    ['"unit\nprice"', "\r\n"],
    ['"unit\r\nprice"', "\n"],
    ['"unit\rprice"', "\r\n"],
    ['"unit" price', "\n"],
    ['price of 5"', "\r"],
  ])("reads every row below the heading %j, with lines that end in %j", async (heading, end) => {
    const { rows } = await imported([`${heading},s`, '1,"x\ny"', "2,z", ""].join(end));
    expect(rows).toEqual([
      ["1", "x\ny"],
      ["2", "z"],
    ]);
  });

  test("keeps quoted lines that begin with a quote, beside stray quotes", async () => {
    expect((await imported('a,b\n"""Hi"",\r\nyou","5" pipe\n')).rows).toEqual([['"Hi",\r\nyou', '"5" pipe']]);
  });

  test("reads a line of megabytes", async () => {
    const { rows } = await imported(`a,b\n${many(2000, (i) => `${i},x`)}7,${"y".repeat(3 << 20)}\n8,z\n`);
    expect(rows.slice(-2).map(([a, b]) => [a, b!.length])).toEqual([
      ["7", 3 << 20],
      ["8", 1],
    ]);
  });

  test.each(["", "\n", "\r\n\r\n"])(
    "keeps a last line that is longer than the reader's buffer, before %j",
    async (end) => {
      const handle = openWarehouse();
      vi.spyOn(handle.engine, "bytesPerThread", "get").mockReturnValue(16 << 20);
      const lines = ["a,b", "0,w", `1,${"x".repeat(5 << 20)}${end}`].join(end.includes("\r") ? "\r\n" : "\n");
      expect((await imported(lines, {}, handle)).rows.map(([, b]) => b!.length)).toEqual([1, 5 << 20]);
    },
  );

  test("settles an ambiguous column by an option or by another column", async () => {
    expect((await imported("a,b\nx,01/02/2024\n", { dateOrder: "dmy" })).rows).toEqual([["x", "2024-02-01"]]);
    expect((await imported("a;b\n1.234;0,5\n")).rows).toEqual([["1234", "0.5"]]);
    expect((await imported("a;b\n1.234;x\n", { decimalSeparator: "." })).rows).toEqual([["1.234", "x"]]);
  });

  test("drops the space after a comma, before quotes too", async () => {
    const { columns, rows } = await imported('a, "b"\n1,"x, y"\n2, "z, w"\n');
    expect([columns, rows]).toEqual([
      "a BIGINT, b STRING",
      [
        ["1", "x, y"],
        ["2", "z, w"],
      ],
    ]);
  });

  test.each([
    ["Sales\na,b\nx,1\n", 'Skipped line 1, above the header: "Sales"'],
    ["a,b\nx,1\nTotal,1\n", 'The last row looks like a total, and was imported as data: "Total,1"'],
    ["just a line\n", "The file has column names, but no rows."],
    ["a,b\nx,$5\n", 'Column b is STRING, because of values such as "$5".'],
    ["a,b\nx,1/2/24\n", 'Column b is STRING, because of values such as "1/2/24".'],
  ])("tells of what it made of %j", async (content, note) => {
    expect((await imported(content)).notes).toEqual([note]);
  });

  test("tells empty text from NULL when NULL has a spelling", async () => {
    expect((await imported("a,b\n\\N,\n", { nullText: "\\N" })).rows).toEqual([[null, ""]]);
  });

  test("appends by name, into partitions, with defaults", async () => {
    const base = schema("t", { order_id: "INT", amount: "DECIMAL(5,2)", n: "INT", day: "DATE", ds: "STRING" }, 1);
    const into = {
      ...base,
      columns: base.columns.map((column) => ({ ...column, defaultValue: column.name === "n" ? 4n : undefined })),
    };
    const { rows } = await imported("DS,Amount,Order ID,day\n02,1.50,7,20240105\n01,-2,8.0,\n", { into });
    expect(rows).toEqual([
      ["8", "-2", "4", null, "01"],
      ["7", "1.5", "4", "2024-01-05", "02"],
    ]);
  });

  const into = schema("t", { a: "TINYINT!", b: "DECIMAL(5,2)", c: "VARCHAR(3)" });
  test.each<[string | Buffer, string, Setup?]>([
    ["a,b\nx,03/03/2024\ny,01/02/2024\n", 'line 3, column b: "01/02/2024" could have the day or the month first'],
    ["a;b\nx;1.234\n", 'line 2, column b: "1.234" could have a decimal separator or a thousands separator'],
    ["a,b\n1,2\n\n3\n", "line 4: expected 2 fields, found 1"],
    [`a,b\n${many(3000, () => "x,y")}x,y,z\n`, "line 3002: expected 2 fields, found 3"],
    ['a,b\n1,2\n3,"x\n4,y\n', "line 3: a quoted value is never closed"],
    ['a,b\n1,"big\n2,x\n3,"z"\n', "line 2: a quoted value is never closed"],
    [`a,b\n1,2\n3,"${"x".repeat(17 << 20)}"\n`, "line 3: the row is longer than 16 MB"],
    [Buffer.from("année,n\n1,2\n", "latin1"), "line 1: the text is not UTF-8"],
    [Buffer.from("a,b\n1,\xd0\xd5\n2,\xd0\n", "latin1"), "line 3: the text is not gbk", { encoding: "gbk" }],
    ["1,x\n2,y\n", 'line 1: expected column names, but "1" looks like data'],
    ["a,A\n1,2\n", "two columns named a"],
    ["", "has no header and no rows"],
    [Buffer.from(CSV, "latin1"), "line 2: the text is not UTF-8"],
    [Buffer.from(`a,b\n${many(90_000, () => "1,y")}1,é\n`, "latin1"), "line 90002: the text is not UTF-8"],
    [Buffer.from(`\xef\xbb\xbf${CSV}`, "latin1"), "line 2: the text is not UTF-8"],
    [gzipSync(CSV).subarray(0, 30), "unexpected end of file"],
    ['a,b,c\n1,2,"x\ny"\n\n300,2,z\n', 'in.csv, line 5, column a: cannot read "300" as TINYINT', { into }],
    [`a,b\n0,w\n1,${"x".repeat(17e6)}\n`, "line 3: the row is longer than 16 MB"],
    [
      "t\n2024-01-31T10:00:00+08:00\n2024-01-31 10:00:00\n",
      /line [23], column t: ".*" is not written like the other values/,
      { into: schema("t", { t: "DATETIME" }) },
    ],
    ["a,b\n1.5,2\n", 'line 2, column a: cannot read "1.5" as TINYINT', { into }],
    ["a,b\n1,2.555\n", 'line 2, column b: cannot read "2.555" as DECIMAL(5,2)', { into }],
    ["a,c\n1,abcd\n", 'line 2, column c: cannot read "abcd" as VARCHAR(3)', { into }],
    ["a,b\n1,1\n,2\n", "line 3, column a: the table requires a value here", { into }],
    ["a,z\n1,2\n", "has a column z, which table t lacks", { into }],
    ["b,c\n1,2\n", "lacks the column a", { into }],
  ])("reports fault %#", async (content, message, setup) => {
    await expect(imported(content, setup)).rejects.toThrow(message);
  });

  test("reads a file without a header by position", async () => {
    expect((await imported("1,2.5,x\n", { into, header: false })).rows).toEqual([["1", "2.5", "x"]]);
  });
});

describe("JSON Lines", () => {
  const name = "in.jsonl";

  test("gathers the keys of every record, and keeps strings as strings", async () => {
    const lines =
      '\uFEFF{"ID":9007199254740993,"zip":"12","at":"2024-01-05"}\r\n\r\n{"id":2,"a/b":[1,{"x":null}],"zip":null,"ok":true}';
    expect(await imported(lines, { name })).toMatchObject({
      columns: "id BIGINT, zip STRING, at DATE, a/b STRING, ok BOOLEAN",
      rows: [
        ["9007199254740993", "12", "2024-01-05", null, null],
        ["2", null, null, '[1,{"x":null}]', "true"],
      ],
    });
  });

  test("reads an array of objects", async () => {
    expect((await imported('[\n {"a": 1},\n {"a": 2.5}\n]', { name: "in.json" })).rows).toEqual([["1.0"], ["2.5"]]);
  });

  test("keeps the order of keys that are numbers", async () => {
    expect((await imported('{"a":1,"2024":2,"2023":3}', { name })).columns).toBe("a BIGINT, 2024 BIGINT, 2023 BIGINT");
  });

  test("takes a large fraction for a DOUBLE", async () => {
    expect((await imported('{"a":0.5}\n{"a":1e20}', { name })).rows).toEqual([["0.5"], ["1.0E20"]]);
  });

  test.each([0, 1100])("gives a DECIMAL column every digit, after %i short numbers", async (count) => {
    const into = schema("t", { s: "STRING", d: "DECIMAL(24,2)", more: "STRING" });
    const record = (d: string) => String.raw`{"s":"-\":1.5 é\\","d":${d},"more":{"x":[-1.5,"7"]}}`;
    for (const digits of ["99999999999999.99", "-1234567890123456789012.78"]) {
      const { rows } = await imported(many(count, () => record("0.5")) + record(digits), { name, into });
      expect(rows.at(-1)).toEqual(['-":1.5 é\\', digits, '{"x":[-1.5,"7"]}']);
    }
  });

  test("tells of fractions that it rounds", async () => {
    expect((await imported('{"a":0.30000000000000004,"b":123.45678901234567}', { name })).notes).toEqual([]);
    expect((await imported('{"a":12345678901234567.89}', { name })).notes).toEqual([
      expect.stringContaining("rounded"),
    ]);
  });

  test.each<[string, string | RegExp, Setup?]>([
    ['{"a":1}\n\n{"a":\n', "line 3"],
    ['{"a":"\\\\ud83d \\ud83d\\ude00"}\n{"a":"\\ud83d"}\n', /line 2: .* has half of a character, \\ud83d/],
    ["", "has no columns"],
    ['{"a":1}\r{"a":2}\r', "ends its lines with CR alone"],
    [`{"a":"[[["}\n{"a":${"[".repeat(129)}${"]".repeat(129)}}\n`, /line 2: .* is nested more than 127 deep/],
    [`[{"a":${"[".repeat(5000)}${"]".repeat(5000)}}]`, "is nested more than 127 deep"],
    [`{"a":1}\n{"a":"${"x".repeat(40e6)}"}\n`, /line 2: .* is longer than 16 MB/],
    ['{"a":1}\n7\n', "line 2: expected a JSON object"],
    ['{"a":1,"A":2}\n', "line 1: a key occurs twice"],
    ['{"a":1}\n{"a":1,"a":2}\n', "line 2: a key occurs twice"],
    ['{"a":1}\n\n{"a":"x"}\n', 'line 3, column a: cannot read "x" as INT', { into: schema("t", { a: "INT" }) }],
  ])("reports fault %#", async (content, message, setup) => {
    await expect(imported(content, { name, ...setup })).rejects.toThrow(message);
  });
});

describe("Parquet", () => {
  async function parquet(
    select: string,
    setup?: Setup,
    handle = openWarehouse(),
    path = join(scratchDirectory(), "in.parquet"),
  ) {
    await handle.engine.execute(`COPY (${select}) TO '${path}'`);
    return importPath(path, setup, handle);
  }

  test("keeps the file's types", async () => {
    const { columns, rows } =
      await parquet(`SELECT 1 AS "A", 18446744073709551615::UBIGINT AS b, 1.50 AS c, '007' AS d, [1] AS e,
      TIMESTAMP '9999-12-31 00:00:00' AS f, TIMESTAMPTZ '2024-01-01 08:00:00.000001+08' AS g`);
    expect(columns).toBe("a INT, b DECIMAL(20,0), c DECIMAL(3,2), d STRING, e STRING, f DATETIME, g TIMESTAMP");
    expect(rows).toEqual([
      ["1", "18446744073709551615", "1.5", "007", "[1]", "9999-12-31 00:00:00", "2024-01-01 00:00:00.000001"],
    ]);
  });

  test("converts to a table's types only without loss", async () => {
    const into = schema("t", { a: "BIGINT", b: "STRING" });
    expect((await parquet("SELECT 2 AS b, 3.0::DOUBLE AS a", { into })).rows).toEqual([["3", "2"]]);
    await expect(parquet("SELECT unnest([1, 1.5]) AS a", { into })).rejects.toThrow(
      'row 2, column a: cannot read "1.5" as BIGINT',
    );
  });

  test("reads a file afresh after it changes", async () => {
    const [handle, path] = [openWarehouse(), join(scratchDirectory(), "in.parquet")];
    await parquet("SELECT 1 AS a", {}, handle, path);
    expect((await parquet("SELECT 2 AS a", {}, handle, path)).rows).toEqual([["1"], ["2"]]);
  });

  test("reports a file that is damaged or missing", async () => {
    await expect(imported("PAR1 cut short", { name: "in.parquet" })).rejects.toThrow("is not a whole Parquet file");
    await expect(importPath(join(scratchDirectory(), "none"))).rejects.toThrow("there is no such file");
  });
});
