import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { DuckDbEngine } from "../../src/engines/duckdb/engine.js";
import { linesOf } from "../../src/engines/lines.js";
import { openSharedDatabase } from "../support/database.js";
import { numbers } from "../support/sql.js";

const { db, dispose } = await openSharedDatabase();
afterAll(dispose);

const pick = (...items: string[]) => `array(${items})[n % ${items.length}]`;
const characters = [0, 1, 9, 11, 31, 32, 39, 59, 92, 127].map((code) => `chr(${code})`);
const wideCharacters = ["\u00a0", "\u1680", "\u2003", "\u2028", "\u3000", "\ufeff", "＝", "杭", "😀"].map(
  (one) => `'${one}'`,
);
const TEXTS = pick(
  ...String.raw`''|'a,b'|'say "hi"'|'x\ny'|'x\r'|'=1'|'-1'|'-1e5'|'-x'|'@'|'+a,'|'more than twelve bytes'|NULL`.split(
    "|",
  ),
  ...[...characters, ...wideCharacters].flatMap((one) => [`concat(${one}, '=1')`, `concat('a', ${one})`]),
  "if(n < 60, repeat('long', 150000), 'short')",
);
const DOUBLES = pick(
  ..."0.0 -0.0 1e7 -9999999.5 1e-3 -9.9e-4 1.5e-7 0.1+0.2 -2.5 1e15 1e300 100.0 NULL".split(" "),
  ...["NaN", "Infinity", "-Infinity"].map((text) => `cast('${text}' AS DOUBLE)`),
);
const PLAIN = `-n, ${TEXTS}, ${DOUBLES}, n % 3 = 0, NULL, cast(n / 8 - 9 AS DECIMAL(9,3)), cast(n / 100000 AS DECIMAL(4,4)),
  cast('a,' AS VARCHAR(5)), date_add(DATE '0001-01-01', n * 1000), if(n % 2 = 0, DATE '0002-03-04', DATE '2024-02-29'),
  dateadd(DATETIME '1969-12-31 23:00:00', n * 1001, 'ff3'),
  cast(concat('2024-01-01 00:00:0', n % 2, if(n % 3 = 0, '', concat('.00', n))) AS TIMESTAMP)`;
/** Each has its digits at the edges of a group of four, or of a range that is written in a way of its own. */
const WHOLES = [0, 7, 9999, 10_000, 10_001, 99_999_999, 100_000_000, 100_000_007, 1_999_999_999];
const signed = (digits: (string | number)[]) => pick(...digits.flatMap((one) => [`'${one}'`, `'-${one}'`]), "NULL");
const FRACTIONS = WHOLES.flatMap((whole) => ["", ".0001", ".05", ".1", ".9999"].map((end) => whole + end));
const NUMBERS = `cast(${signed(WHOLES)} AS BIGINT) AS i, cast(${signed([...WHOLES, 2 ** 31, 2 ** 53])} AS BIGINT) AS big,
  cast(${signed(FRACTIONS)} AS DECIMAL(38,4)) AS d, cast(${signed(FRACTIONS)} AS DECIMAL(18,5)) AS fine,
  cast(${signed([...FRACTIONS, 0.001, 0.00105, 9999999.9999, 9999999.99995, 5e-324, 1.7e308])} AS DOUBLE) AS x,
  n / 7 AS long, n * 1.01 AS near, cast(n % 128 AS TINYINT) AS tiny,
  date_add(DATE '1900-01-01', 65536 * (n % 3) + n % 5) AS sharing_a_slot, if(n % 2 = 0, DATE '9999-12-31', NULL) AS last_day,
  dateadd(if(n % 9 = 0, DATETIME '0001-01-01 00:00:00', DATETIME '1969-12-30 23:59:59'), n * 99901, 'ff3') AS moment,
  dateadd(DATETIME '9000-12-31 23:59:58', n * 333, 'ff3') AS late`;
const DECODED = "cast(n / 3 AS FLOAT), cast(concat('=', n) AS BINARY), array('a', NULL)";
/** Long strings cut some pieces short. */
const WIDE = Array.from({ length: 201 }, (_, i) =>
  i % 100 === 0 ? TEXTS : [`n + ${i}`, `concat('more than twelve, ', n + ${i})`, `nullif(n % 3, 0)`][i % 3],
);

await db.run(`CREATE TABLE t AS SELECT * FROM (${numbers(4)}) t WHERE n < 2500;
  CREATE TABLE texts AS
    SELECT n, if(n % 7 = 0, NULL, substr(md5(n), n % 32)) AS s, concat('one of three texts ', n % 3) AS repeated FROM t ORDER BY n;
  CREATE TABLE figures AS SELECT n, ${NUMBERS} FROM t`);

const moments = mkdtempSync(join(tmpdir(), "scoria-test-"));
afterAll(() => rmSync(moments, { recursive: true }));
const engine = new DuckDbEngine();
await engine.execute(`COPY (SELECT n, ['9999-12-31 23:59:59.999999', '2999-12-31 23:59:59.999999', '1969-12-31 23:59:59.9999',
  'infinity', '-infinity'][n % 5 + 1]::TIMESTAMP AS v FROM range(6000) AS t(n)) TO '${moments}/a.parquet'`);
await engine.close();
await db.run(`CREATE EXTERNAL TABLE moments (n BIGINT, v DATETIME) STORED AS PARQUET LOCATION '${moments}'`);

test.each([
  ["of times that are finer than their type", "SELECT * FROM moments"],
  ["of numbers and times with known bounds", "SELECT * FROM figures ORDER BY n"],
  ["of more of them", "SELECT figures.* FROM figures CROSS JOIN VALUES (1), (2) AS v (twice) ORDER BY n"],
  ["of numbers and times without", `SELECT ${NUMBERS} FROM t ORDER BY n`],
  [
    "of much that is escaped",
    `SELECT ${["chr(1)", "'\"'", "'é\\\\'"].map((one) => `repeat(${one}, n % 50 * 100)`)}, n, -n FROM t ORDER BY n`,
  ],
  ["of every type", `SELECT ${PLAIN}, ${DECODED} FROM t ORDER BY n DESC`],
  ["of a constant", "SELECT 'more than twelve bytes', n, NULL, '', 1.5 FROM t ORDER BY n"],
  ["of very wide rows", `SELECT ${WIDE} FROM t WHERE n < 150 ORDER BY n`],
  ["of stored strings", "SELECT n, s, s, repeated, NULL FROM texts"],
])("the lines %s are those that the rows would give", async (_, script) => {
  const [{ rows }] = (await db.run(script)).results;
  for (const lineFormat of ["csv", "spreadsheet", "json"] as const) {
    let first = 0;
    for await (const { lines } of db.stream(script, { lineFormat })) {
      const expected = linesOf(rows.slice(first, (first += lines.count)), lineFormat);
      expect(lines.bytes.toString()).toBe(expected.bytes.toString());
    }
    expect(first).toBe(rows.length);
  }
});
