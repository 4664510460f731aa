import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openTestDatabase, scratchDirectory } from "../support/database.js";
import {
  EXTERNAL_ROWS,
  externalTables,
  PARTITIONED_ROWS,
  partitionedTables,
  UNBOUNDED_NAN,
  unevenFiles,
} from "../support/external-cases.js";

async function openExternal() {
  const [database, tables] = await Promise.all([openTestDatabase(), externalTables()]);
  await database.db.explain(`${tables.script} SELECT * FROM csv`);
  await database.db.run(tables.script);
  return { ...database, ...tables };
}

test("each format gives its rows in the declared types, also after SHOW CREATE TABLE has made it again", async () => {
  const { rows, names } = await openExternal();
  for (const name of names) {
    const select = `SELECT * FROM ${name} ORDER BY id`;
    expect(await rows(select), name).toEqual(EXTERNAL_ROWS);
    const [[statement]] = await rows(`SHOW CREATE TABLE ${name}`);
    expect(await rows(`DROP TABLE ${name}; ${statement} ${select}`), name).toEqual(EXTERNAL_ROWS);
  }
  const joined = "CREATE TABLE t AS SELECT c.id FROM csv c JOIN json j ON c.id = j.id WHERE j.paid; SELECT * FROM t";
  expect(await rows(joined)).toEqual([["1"]]);
});

test("each run reads the files that are there, and DROP leaves them", async () => {
  const { db, rows, failure, root } = await openExternal();
  const count = "SELECT count(*), max(id) FROM csv";
  expect(await rows(count)).toEqual([["2", "2"]]);
  writeFileSync(join(root, "csv", "3.csv"), 'a,b,c,d,e\n3,"two\nlines",,,\n');
  expect(await rows(count)).toEqual([["3", "3"]]);
  rmSync(join(root, "csv"), { recursive: true });
  expect((await failure(count)).message).toContain("there is no such file or folder");
  mkdirSync(join(root, "csv"));
  expect(await rows(count)).toEqual([["0", null]]);
  await db.run("DROP TABLE csv; DROP TABLE json");
  expect(existsSync(join(root, "json"))).toBe(true);
});

test("what cannot be done is refused", async () => {
  const { db, failure, root } = await openExternal();
  const create = "CREATE EXTERNAL TABLE x (a INT)";
  for (const [statement, message] of [
    ["INSERT INTO csv SELECT * FROM json", "csv is an external table"],
    ["DELETE FROM csv", "csv is an external table"],
    ["TRUNCATE TABLE csv", "csv is an external table"],
    ["ALTER TABLE csv DROP COLUMN id", "csv is an external table"],
    ["ANALYZE TABLE csv COMPUTE STATISTICS", "csv is an external table"],
    [`${create} STORED AS CSV LOCATION 'oss://bucket/x'`, "A LOCATION outside the file system is not supported"],
    [`${create} STORED AS ORC LOCATION 'x'`, "The format orc is not supported"],
    [`${create} STORED AS CSV`, "needs the LOCATION"],
    [`${create} CLUSTERED BY (a) INTO 2 BUCKETS LOCATION 'x'`, "A clustered external table"],
    ["MSCK REPAIR TABLE csv", "is for a partitioned external table"],
    ["ALTER TABLE csv ADD PARTITION (ds = 1) LOCATION 'oss://bucket/x'", "A LOCATION outside the file system"],
    [`${create} STORED AS CSV WITH SERDEPROPERTIES ('odps.text.option.encoding'='GBK') LOCATION 'x'`, "'GBK' is not"],
    ["CREATE EXTERNAL TABLE x (a INT NOT NULL) LOCATION 'x'", "NOT NULL"],
    ["CREATE TABLE x (a INT) LOCATION 'x'", "only for CREATE EXTERNAL TABLE"],
    [`${create} STORED AS CSV LOCATION '${root}/text'; SELECT * FROM x`, "line 1 has 2 of 1 fields"],
    [`${create} STORED AS PARQUET LOCATION '${root}/parquet'; SELECT * FROM x`, "have no column a"],
  ]) {
    expect((await failure(statement)).message, statement).toContain(message);
  }
  await expect(db.importFile("json", join(root, "json"))).rejects.toThrow("which is an external table");
});

const WITH_HEADER = "CSV WITH SERDEPROPERTIES ('skip.header.line.count'='1')";

/** The script that reads a table over files with these contents. */
function reading(columns, format, ...contents) {
  const folder = scratchDirectory();
  contents.forEach((content, i) => writeFileSync(join(folder, `${i}.txt`), content));
  return `DROP TABLE IF EXISTS e; CREATE EXTERNAL TABLE e (${columns}) STORED AS ${format} LOCATION '${folder}';
    SELECT * FROM e`;
}

test("spaces around a value that is not text, and a byte-order mark, change nothing", async () => {
  const { rows } = await openTestDatabase();
  const csv = reading("n INT, b BOOLEAN, d DATE, x DOUBLE", "CSV", "\uFEFF 1.0 , true, 2024-01-05, \n");
  expect(await rows(csv)).toEqual([["1", "true", "2024-01-05", null]]);
});

test("a JSON key may change its case anywhere, and a delimiter may hold a space", async () => {
  const { rows } = await openTestDatabase();
  const json = reading("id INT", "JSON", `${'{"id":1}\n'.repeat(40_000)}{"ID":2}\n`);
  expect(await rows(`${json} WHERE id IS NULL OR id > 1`)).toEqual([["2"]]);
  const padded = reading("a STRING, b STRING", "CSV WITH SERDEPROPERTIES ('field.delim'=', ')", 'x, "y, z"\n');
  expect(await rows(padded)).toEqual([["x", "y, z"]]);
  expect(await rows(reading("a STRING, b STRING", "CSV", 'x," y"\n'))).toEqual([["x", " y"]]);
});

test("a partitioned table reads the folders that have been added, and only those that a filter leaves", async () => {
  const [{ db, rows, failure }, { script, names, root }] = await Promise.all([openTestDatabase(), partitionedTables()]);
  expect((await db.explain(`${script} SELECT * FROM csv WHERE ds = '20240101'`)).text).toContain("2 of 4 partitions");
  await db.run(script);
  for (const name of names) expect(await rows(`SELECT * FROM ${name} ORDER BY id`), name).toEqual(PARTITIONED_ROWS);

  mkdirSync(join(root, "csv/t/ds=z/hh=1"), { recursive: true });
  writeFileSync(join(root, "csv/t/ds=z/hh=1/0"), "5,too wide\n");
  expect(await rows("SELECT id FROM csv WHERE ds = max_pt('csv')")).toEqual([["4"]]);
  await db.run("ALTER TABLE csv ADD PARTITION (ds = 'z', hh = 1) PARTITION (ds = 'zz', hh = 1)");
  expect(await rows("SELECT max_pt('csv'), id FROM csv WHERE ds IN (SELECT ds FROM json WHERE id = 3)")).toEqual([
    ["z", "3"],
  ]);
  expect((await failure("SELECT * FROM csv")).message).toContain("line 1 has 2 of 1 fields");
  const dropping = "ALTER TABLE csv DROP PARTITION (ds >= 'p'); SHOW PARTITIONS csv";
  expect((await rows(dropping)).flat()).toEqual(["ds=20240101/hh=1", "ds=20240101/hh=2", "ds=a/b 中+%/hh=1"]);
  expect(await rows("MSCK REPAIR TABLE csv; SELECT partition_exists('csv', 'z')")).toEqual([["true"]]);

  mkdirSync(join(root, "json/t/ds=1/hh=noon"), { recursive: true });
  expect((await failure("MSCK REPAIR TABLE json")).message).toContain("gives hh a value that is no INT");
  expect((await failure("ALTER TABLE json DROP PARTITION (ds = 'none')")).message).toContain("no such partition");
  const twice = `ALTER TABLE json ADD PARTITION (ds = 'again', hh = 1) LOCATION '${root}/json/apart'; SELECT * FROM json`;
  expect((await failure(twice)).message).toContain("lies in two partitions");
});

test("a file that would be misread is refused with the cause", async () => {
  const { failure, rows } = await openTestDatabase();
  for (const [script, message] of [
    [reading("d DATE", "CSV", "15/01/2024\n"), "'15/01/2024' as DATE in e.d. Write yyyy-mm-dd"],
    [reading("d DATE", "JSON", '{"d":"2024-02-30"}'), "'2024-02-30' as DATE in e.d"],
    [reading("b BOOLEAN", "CSV", "yes\n"), "'yes' as BOOLEAN in e.b"],
    [reading("n BIGINT", "CSV", "1.234\n"), "'1.234' as BIGINT in e.n"],
    [reading("a INT, b INT", WITH_HEADER, "a,b\n1,2\n", '"B","A"\n2,1\n'), "its header has the order B, A"],
    [reading("a STRING, b STRING", WITH_HEADER, "a;b\n1;2\n"), 'has 1 of 2 fields when split at ","'],
    [reading("a INT, b INT", "CSV", "1,2\r\n3,4\n5,6\r\n"), "mixes kinds of line ends"],
    [reading("a INT, b INT", WITH_HEADER, 'a,"b\nc"\r\n1,2\r\n'), "a line break of another kind"],
    [reading("a INT, b STRING", "CSV", '1,"b\nc"\r\n2,x\r\n'), "a line break of another kind"],
    [reading("a INT, b INT", WITH_HEADER, 'a,"b" c\n1,2\n'), "goes on after its quotes"],
    [reading("a STRING, b STRING", "CSV", "x;y\nz;w\n"), `Set 'field.delim' = ";"`],
    [reading("a STRING, b STRING", "CSV", 'x, y\nu,"v,"\nz, w\n'), `Set 'field.delim' = ", "`],
    [reading("a STRING, b STRING", "CSV", "A,B\nx,y\n"), "holds the names of the columns"],
    [reading("a STRING, b INT", WITH_HEADER, "x,1\ny,2\n"), '"1" looks like data'],
    [reading("a STRING, b STRING", WITH_HEADER, "Sales,\na,b\nx,y\n"), 'line 1, "Sales", looks like a title'],
    [reading("a STRING, b STRING", WITH_HEADER, ",\na,b\nx,y\n"), "empty rows stand above the header"],
    [reading("a STRING", "CSV", `${"x\n".repeat(60)}"open\n`), "the quote on line 61 is never closed"],
    [reading("a INT, b INT", "CSV", "1,2\n  \n3,4\n"), "line 2 holds only spaces or delimiters"],
    [
      reading("a INT, b INT", "CSV", "1,2\n", `${"1,2\r\n".repeat(3000)}3,4\n5,6\r\n`),
      "A CSV file mixes kinds of line ends",
    ],
    [reading("a STRING", "CSV", Buffer.from("caf\xe9\n", "latin1")), "the text is not UTF-8"],
    [reading("user_id INT", "JSON", '{"User ID":1}'), 'the key "User ID", but none named user_id'],
    [reading("id INT", "JSON", '{"id":1}\n7\n'), "must be one object, and this is none: 7"],
    [reading("id INT", "JSON", '[{"id":1}]'), "one object a line"],
  ]) {
    expect((await failure(script)).message).toContain(message);
  }
  const lenient = `SET odps.sql.udf.strict.mode=false; ${reading("d DATE, b BOOLEAN", "CSV", "15/01/2024,yes\n")}`;
  expect(await rows(lenient)).toEqual([[null, null]]);
});

test("a location cannot be in the data root, from which a commit may sweep it", async () => {
  const { failure, warehouse } = await openTestDatabase();
  const error = await failure(`CREATE EXTERNAL TABLE e (a INT) STORED AS CSV LOCATION '${warehouse}/data/mine'`);
  expect(error.message).toContain("is in the data root");
});

test("a path's quotes and wildcards stay text", async () => {
  const { rows } = await openTestDatabase();
  const folder = scratchDirectory();
  const names = ["it's", "a*", "a?", "ab", "[a]b", "{a,b}", "%61b"];
  for (const name of names) writeFileSync(join(folder, name), `${name}\n`);
  for (const name of names) {
    const create = `CREATE EXTERNAL TABLE e (s STRING) STORED AS TEXTFILE LOCATION "${folder}/${name}"`;
    expect(await rows(`DROP TABLE IF EXISTS e; ${create}; SELECT * FROM e`)).toEqual([[name]]);
  }
});

test("files that are uneven give their own values or an error that names the cause", async () => {
  const [{ rows, failure }, { evolved, retyped, faults }] = await Promise.all([openTestDatabase(), unevenFiles()]);
  expect(await rows(evolved)).toEqual([
    ["1", null],
    ["2", "b"],
  ]);
  expect(await rows(retyped)).toEqual([
    ["1", "7.0"],
    ["5000000000", "2.25"],
  ]);
  for (const [script, cause] of faults) expect((await failure(script)).message).toMatch(cause);
});

test("a renamed table keeps its files", async () => {
  const { rows } = await openExternal();
  expect(await rows("ALTER TABLE csv RENAME TO sheet; SELECT * FROM sheet ORDER BY id")).toEqual(EXTERNAL_ROWS);
});

test("a NaN that a file's bounds leave out is still found", async () => {
  const { rows } = await openTestDatabase();
  expect(await rows(UNBOUNDED_NAN)).toEqual([["NaN"]]);
});

test("a partition column may begin with an underscore, which otherwise hides a folder", async () => {
  const [{ rows }, root] = [await openTestDatabase(), scratchDirectory()];
  for (const folder of ["_day=1", "_day=1/_temporary", "_temporary"]) {
    mkdirSync(join(root, folder));
    writeFileSync(join(root, folder, "0.csv"), "7\n");
  }
  const script = `CREATE EXTERNAL TABLE t (id BIGINT) PARTITIONED BY (\`_day\` INT) STORED AS CSV LOCATION '${root}';
    MSCK REPAIR TABLE t; SELECT * FROM t`;
  expect(await rows(script)).toEqual([["7", "1"]]);
});

test("a long line is read or refused, and never dropped", async () => {
  const { db, rows, failure } = await openTestDatabase();
  const folder = scratchDirectory();
  const save = (bytes: number, after: string) =>
    writeFileSync(join(folder, "a.csv"), `0,w\n1,${"x".repeat(bytes)}\n${after}`);
  await db.run(`CREATE EXTERNAL TABLE e (a BIGINT, b STRING) STORED AS CSV LOCATION '${folder}'`);
  const query = "SELECT max(length(b)) FROM e";
  save(8e6, "");
  expect(await rows(query)).toEqual([["8000000"]]);
  save(40e6, "");
  expect((await failure(query)).message).toContain("its last line is longer than 8 MB");
  save(9e6, "2,z\n");
  expect((await failure(query)).message).toContain("line 2: the row is longer than 8 MB");
});
