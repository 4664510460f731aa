import { expect, onTestFinished, test } from "vitest";
import { linesOf } from "../../src/engines/lines.js";
import { ResultFile } from "../../src/server/result-file.js";
import { rowsOfSpreadsheet } from "../../src/server/spreadsheet.js";

test.each([
  ["=1+1", "'=1+1"],
  ["+86 571", "'+86 571"],
  ["-2+3", "'-2+3"],
  ["@SUM(A1)", "'@SUM(A1)"],
  ["  =1", "'  =1"],
  ["＝1", "'＝1"],
  ["\t1", '"\'\t1"'],
  ["a;=1", '"a;=1"'],
  ['say "hi"\n', '"say ""hi""\n"'],
  ["-1.5E-7", "-1.5E-7"],
  ["'=1", "''=1"],
  ["'-1", "'-1"],
  ["'a", "'a"],
  ['","', '""","""'],
  ["", '""'],
  [null, ""],
])("a spreadsheet gets %j as %j, which is read back", (value, field) => {
  const text = linesOf([[value, "x"]], "spreadsheet").bytes.toString();
  expect(text).toBe(`${field},x\n`);
  expect(rowsOfSpreadsheet(text)).toEqual([[value, "x"]]);
});

async function store(results: string[][][], maxBytes?: number) {
  const file = new ResultFile(maxBytes);
  onTestFinished(() => file.remove());
  await file.fill(
    results.flatMap((batches, resultIndex) =>
      batches.map((values) => ({ resultIndex, columns: [], rows: values.map((one) => [one]) })),
    ),
  );
  const read = async (index: number, start = 0, end = Infinity) => {
    const values = [];
    for await (const rows of file.read(index, start, end)) values.push(...rows.flat());
    return values;
  };
  return { file, read };
}

test("any range of rows comes back, across blocks and batches", async () => {
  const values = Array.from({ length: 1000 }, (_, i) => `行${i}`.padEnd(i % 100 === 0 ? 300_000 : 0));
  const { read } = await store([[[]], [values.slice(0, 700), values.slice(700)]]);
  expect(await read(0)).toEqual([]);
  for (const [start, end] of [
    [0, 1],
    [99, 102],
    [650, 999],
    [999, 2000],
  ]) {
    expect(await read(1, start, end)).toEqual(values.slice(start, end));
  }
});

test("rows past the limit are counted, and each result keeps its start", async () => {
  const { file, read } = await store(
    [
      [["a", "b"], ["c"]],
      [["d"], ["e"]],
    ],
    1,
  );
  expect(file.summaries).toMatchObject([
    { rows: 3, keptRows: 2 },
    { rows: 2, keptRows: 1 },
  ]);
  expect([await read(0), await read(1)]).toEqual([["a", "b"], ["d"]]);
});
