// Files that could load wrongly without an error, and clean ones that only look like them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchDirectory } from "../support/database.js";
import { openWarehouse, schema } from "./harness.js";
import { imported, many, type Setup } from "./importing.js";

/** The names, then the rows, with fields between bars. */
async function table(content: string | Buffer, setup?: Setup) {
  const { columns, rows } = await imported(content, setup);
  return [columns, ...rows.map((row) => row.map((value) => value ?? "∅").join("|"))];
}

test.each<[string, string, Setup?]>([
  ["Sales report,exported 2024-01-05\nname,amount\nx,1\ny,2\n", 'line 2: "amount" looks like a column\'s name or unit'],
  ["Sales report\namount\n1\n2\n", 'line 2: "amount" looks like'],
  ["Bank,Giro\nPeriod,January\nday,sum\n2024-01-05,1\n2024-01-06,2\n2024-01-07,3\n", 'line 3: "day" looks like'],
  ["id,weight,share\n,kg,%\n1,2.5,3\n2,NA,4\n", 'line 2: "%" looks like'],
  ["a,b\n,kg\nx,1\ny,2\na,b\n,kg\nz,3\n", 'line 2: "kg" looks like'],
  ["a,b\n---,---\nx,1\ny,2\n", 'line 2: "---" looks like'],
  ["2023,Ann\n2024,Bob\n", '"2023" looks like data'],
  ["Ann,2024-01-05T10:00:00Z\nBob,2024-01-06T10:00:00Z\n", '"2024-01-05T10:00:00Z" looks like data'],
  ["Ann,ann@example.org\nBob,bob@example.org\n", '"ann@example.org" looks like data'],
  ["SKU-10293,Lamp\nSKU-10294,Desk\n", '"SKU-10293" looks like data'],
  ["a,b,c\nx,1,2\nExported by Ann\n", "line 3: expected 3 fields, found 1"],
  ["Ann\x01\\N\nBob\x01Rome\n", "looks like data"],
  ["name,city\nAnn,Rome\nname,city\nBob,Oslo\n", "line 3: the header is repeated"],
  ["a,b\n1,2\nb,a\n3,4\n", "line 3: the header is repeated, with its columns in another order"],
  ["January,\na,b\nx,1\nFebruary,\na,b\ny,2\n", 'line 4: "February" could be data, or a title'],
  ["姓名，城市\n张三，北京\n", 'seems to have "，" between its fields'],
  ["报表\n姓名；金额\n张三；1\n李四；2\n", 'seems to have "；" between its fields'],
  ["1::Up\n2::Heat\n", 'seems to have "::" between its fields', { header: false }],
  ["a||b\n1||x\n", 'seems to have "||" between its fields'],
  ["id name\n1 Ann\n2 Bob\n", 'seems to have " " between its fields'],
  ["name     city\nAnn Lee  Rome\n", "columns lined up with spaces"],
  ["+---+\n| a |\n+---+\n| 1 |\n+---+\n", "columns lined up with spaces"],
  ['"a" "b"\n"x" "y"\n', 'seems to have " " between its fields'],
  ['"id,name"\n"1,Ann"\n"2,Bob"\n', "quotes around each whole line"],
  ["a\tn\nx\t1.000\ny\t12\n", '"1.000" could have a decimal separator or a thousands separator'],
  ["name\nDoe, Jane\nRoe, Ann\n", '"name" could be a title, or the name of one column'],
  ["Betrag\n1,5\n2,25\n", '"Betrag" could be a title, or the name of one column'],
  ['a,b\n1,"say \\"hi\\" now"\n', "line 2: a quote is escaped with a backslash"],
  ["姓名,n\n张三,1\n", "reads as UTF-8, which gbk would garble", { encoding: "gbk" }],
])("refuses %j", async (content, message, setup) => {
  await expect(imported(content, setup)).rejects.toThrow(message);
});

test.each<[string, string[], Setup?]>([
  ["name,city\nAnn,Rome\nBob,Oslo\n", ["name STRING, city STRING", "Ann|Rome", "Bob|Oslo"]],
  ["id,n\n1,none\n2,1\n3,1\n", ["id BIGINT, n STRING", "1|none", "2|1", "3|1"]],
  ["n\n1\nnone\n2\n3\n4\n", ["n STRING", "1", "none", "2", "3", "4"]],
  ["n\n12a\n2\n3\n", ["n STRING", "12a", "2", "3"]],
  ["n\nNaN\nNA\n2\n3\n", ["n DOUBLE", "NaN", "∅", "2.0", "3.0"]],
  ["n\nnone\n2\n3\n", ["n STRING", "none", "2", "3"], { header: true }],
  ["n\nnone\n2\n3\n", ["n STRING", "none", "2", "3"], { into: schema("t", { n: "STRING" }) }],
  ["word\nword\nverb\n", ["word STRING", "word", "verb"]],
  ["a,b\na,b\na,c\n", ["a STRING, b STRING", "a|b", "a|c"], { header: true }],
  ["a,b\nb,b\na,\n", ["a STRING, b STRING", "b|b", "a|∅"]],
  ["full name\nAnn Lee\nBob Ray\n", ["full name STRING", "Ann Lee", "Bob Ray"]],
  ["net weight\n5 kg\n7 kg\n", ["net weight STRING", "5 kg", "7 kg"]],
  ["paid at\n2024-01-05 10:00\n2024-01-06 11:00\n", ["paid at DATETIME", "2024-01-05 10:00:00", "2024-01-06 11:00:00"]],
  ["评论\n很好，谢谢\n不错，再来\n一般，还行\n", ["评论 STRING", "很好，谢谢", "不错，再来", "一般，还行"]],
  ["my notes\nIt is 5 now\nCall me\n", ["my notes STRING", "It is 5 now", "Call me"]],
  ["a::b\n1::x\n", ["a::b STRING", "1::x"], { delimiter: "," }],
  ["a，b\n1，x\n", ["a BIGINT, b STRING", "1|x"], { delimiter: "，" }],
  ["a,b\n1,x\n", ["a BIGINT, b STRING", "1|x"], { encoding: "gbk" }],
  ["a\tb\n1\t\\N\n\\N\t\\N\n", ["a BIGINT, b STRING", "1|∅", "∅|∅"]],
  ["a\tb\n1\tNULL\nNULL\tx\n", ["a BIGINT, b STRING", "1|∅", "∅|x"]],
  ["a\tb\n1.234\t1,5\n", ["a BIGINT, b DOUBLE", "1234|1.5"]],
  ["a,b\n1.500,1.234\n2.000,12\n", ["a DOUBLE, b DOUBLE", "1.5|1.234", "2.0|12.0"]],
  ['1\x01"x\n2\x01y"\n', ["_c0 BIGINT, _c1 STRING", '1|"x', '2|y"'], { header: false }],
  ['a\x01b\r\n1\x01"x\n2\x01y"\n', ["a BIGINT, b STRING", '1|"x', '2|y"']],
  ["id;n\n1;0,1\n2;1.000,2\nSumme;1.000,3\n;\n", ["id BIGINT, n DOUBLE", "1|0.1", "2|1000.2"]],
  ["col1,col2\nval1,val2\n", ["col1 STRING, col2 STRING", "val1|val2"]],
  ['id,a,b\n1,2,3\n,,\n"Source: ERP, 2024",,\nInternal\n', ["id BIGINT, a BIGINT, b BIGINT", "1|2|3"]],
  ["k,a,b\nx,10,1\ny,20,1\nTotal,30,2\n\nSource: ERP\n", ["k STRING, a BIGINT, b BIGINT", "x|10|1", "y|20|1"]],
  ["k,a,b\nx,10,1\ny,20,1\nTotal,30,2\nBy Ann,,\n", ["k STRING, a BIGINT, b BIGINT", "x|10|1", "y|20|1"]],
  ['k,a,b\nx,10,1\ny,20,1\n\nTotal,30,2\n\n"By\nAnn",,\n', ["k STRING, a BIGINT, b BIGINT", "x|10|1", "y|20|1"]],
  ["k,a,b\nAnn,1,2\n\nBob Ray,,\n", ["k STRING, a BIGINT, b BIGINT", "Ann|1|2", "Bob Ray|∅|∅"]],
  ["k,a,b\nAnn,1,2\n\nBy Bob\n", ["k STRING, a BIGINT, b BIGINT", "Ann|1|2"]],
  ["k,a,b\nx,,\ny,1,2\n\nz,,\n", ["k STRING, a BIGINT, b BIGINT", "x|∅|∅", "y|1|2", "z|∅|∅"]],
  ['k,a,b\n"x\ny",1,2\nz,,\n', ["k STRING, a BIGINT, b BIGINT", "x\ny|1|2", "z|∅|∅"]],
  ["k,a,b\n\nx,1,2\n\ny,1,2\n\nz,,\n", ["k STRING, a BIGINT, b BIGINT", "x|1|2", "y|1|2", "z|∅|∅"]],
  ["k,n\na,10\nb,20\nTotal,40\n", ["k STRING, n BIGINT", "a|10", "b|20", "Total|40"]],
  ["firm,n\nShell,1\nEni,2\nTotal,3\n", ["firm STRING, n BIGINT", "Shell|1", "Eni|2", "Total|3"]],
  ["a,b\n1,NULL\n", ["a BIGINT, b STRING", "1|NULL"]],
  ["a,b\n1,\\N\n", ["a BIGINT, b STRING", "1|\\N"], { nullText: "" }],
])("reads %j", async (content, expected, setup) => {
  expect(await table(content, setup)).toEqual(expected);
});

test.each<[string, string[], Setup?]>([
  ["Ann,Rome\nBob,Oslo\n", ['only a guess that line 1 is the header: "Ann,Rome"']],
  ["name,city\nBob,Oslo\n", [], { header: true }],
  ["name,city\nBob,Oslo\n", [], { into: schema("t", { name: "STRING", city: "STRING" }) }],
  ["k,a,b\nx,1,2\n\nSource: ERP,,\n", ['Skipped line 4, below the table: "Source: ERP"']],
  ["k,a,b\nx,1,2\nSource: ERP,,\n", ["Line 3 has only its first field, and was imported as data"]],
  ["n\ttext\n1\tone\\ntwo\n", ["Backslashes are kept as text"]],
])("tells what it made of %j", async (content, notes, setup) => {
  expect((await imported(content, setup)).notes).toEqual(notes.map((note) => expect.stringContaining(note)));
});

describe("a repeated header is skipped", () => {
  test.each<[string, string, Setup?]>([
    ["a,b\nx,1\n", "A,B\ny,2\n"],
    ['\uFEFF"a","b"\r\nx,1\r\n', '\uFEFF"a","b"\r\ny,2\r\n'],
    ["\uFEFFa,b\nx,p\n", "\uFEFFa,b\ny,q\n"],
    ["\uFEFFa\nx\n", "\uFEFFa\ny\n"],
    ["n\n1\n", "n\n2\n"],
    [",a\n0,x\n", ",a\n0,y\n"],
    ["a,2024\nx,1\n", "a,2024\ny,2\n"],
    ["sep=;\na;b\nx;1\n", "sep=;\na;b\ny;2\n"],
    ["Page 1,\na,b\nx,p\n", "\fPage 2,\na,b\ny,q\n"],
    ["\uFEFFx,1\n", '\uFEFF"y",2\n', { header: false }],
  ])("in %j and %j", async (first, second, setup) => {
    const [whole, above, below] = await Promise.all([first + second, first, second].map((text) => table(text, setup)));
    expect(whole).toEqual([...above, ...below.slice(1)]);
  });

  test("far down the file, and later lines keep their numbers", async () => {
    const part = `s,n\n${many(1500, (i) => `x,${i}`)}`;
    const { columns, rows, notes } = await imported(part + part);
    expect([columns, rows.length]).toEqual(["s STRING, n BIGINT", 3000]);
    expect(notes).toEqual(["Skipped the header where it is repeated."]);
    const into = schema("t", { s: "STRING", n: "INT" });
    await expect(imported(`${part}${part}x,y\n`, { into })).rejects.toThrow("line 3003, column n");
  });
});

test("takes \\N for NULL in text, however late it comes", async () => {
  const { rows } = await imported(`a,b\n${many(3000, () => `1,${"x".repeat(400)}`)}2,\\N\n`);
  expect(rows.at(-1)).toEqual(["2", null]);
});

test("refuses UTF-8 under another encoding's name, however late it shows", async () => {
  const content = `a,b\n${many(3000, () => `1,${"x".repeat(100)}`)}2,Zoë\n`;
  await expect(imported(content, { encoding: "windows-1252" })).rejects.toThrow("reads as UTF-8");
});

test("refuses Parquet columns that differ only in case", async () => {
  const path = join(scratchDirectory(), "in.parquet");
  await openWarehouse().engine.execute(`COPY (SELECT 1 AS total, 2 AS other, 3 AS total_1) TO '${path}'`);
  const bytes = readFileSync(path);
  expect((await imported(bytes)).columns).toBe("total INT, other INT, total_1 INT");
  const renamed = Buffer.from(bytes.toString("latin1").replaceAll("other", "TOTAL"), "latin1");
  await expect(imported(renamed)).rejects.toThrow("has two columns named total");
});
