// A spreadsheet often ends in the sum of its rows, which would double every SUM over the table, and in remarks.
import { type Cells, kindOf } from "./csv-cells.js";
import { type CsvLayout, filled, isBlank, linesIn, MAX_TITLE_ROWS } from "./csv-layout.js";
import type { DataRow } from "./csv-repeats.js";
import { type PlainFile, tailOf } from "./plain-file.js";
import { excerpt, type ImportContext } from "./source.js";

const TOTAL_ROW = /^[\s",;|]*((grand )?totals?|sum|summe|gesamt(summe|ergebnis)?|合计|总计)[\s:："]*[\t,;|]/i;
/** Of the total. It allows for the rounding of doubles. */
const TOLERANCE = 1e-10;
/** Less adds up by chance, as do the ranks 1, 2 and 3. */
const LEAST_TOTAL = 10;
/** In a narrower table, a row of one value is nothing unusual. */
const LEAST_COLUMNS = 3;

/** The line from which on no row is data, if there is one. The rows are read only if the last lines suggest it. */
export async function endOfData(
  context: ImportContext,
  plain: PlainFile,
  layout: CsvLayout,
  rows: () => AsyncIterable<DataRow>,
): Promise<number | undefined> {
  const tail = (await tailOf(plain)).split(/\r\n|[\r\n]/);
  const lines = tail.filter((line) => !isBlank(cellsOf(line, layout)));
  const mayEndInRemark = layout.headings.length >= LEAST_COLUMNS && isRemark(cellsOf(lines.at(-1) ?? "", layout));
  const footer = mayEndInRemark ? await footerOf(context, rows()) : [];
  const end = footer.at(0)?.line;
  const last = lines.at(-1 - footer.length) ?? "";
  if (lines.length < 2 || !TOTAL_ROW.test(last)) return end;
  return (await lineOfTotal(context, last, rows(), end ?? Infinity)) ?? end;
}

/** Roughly, as the line may be part of a quoted value. */
function cellsOf(line: string, { delimiter }: CsvLayout): Cells {
  return line
    .replace(/"[^"]+"/g, "text")
    .replaceAll('"', "")
    .split(delimiter);
}

function isRemark(cells: Cells): boolean {
  return filled(cells) === 1 && kindOf(cells[0]) === "text";
}

function isApart(upper: DataRow, lower: DataRow): boolean {
  return lower.line > upper.line + linesIn(upper.fields);
}

/** The last rows, if only they are remarks, and only they are set off by a blank line. */
async function footerOf({ note }: ImportContext, rows: AsyncIterable<DataRow>): Promise<DataRow[]> {
  const remarks: DataRow[] = [];
  let above: DataRow | undefined;
  let hasGaps = false;
  for await (const row of rows) {
    if (isRemark(row.fields) && remarks.length < MAX_TITLE_ROWS) remarks.push(row);
    else if (remarks.length > 0) return [];
    else {
      hasGaps ||= above !== undefined && isApart(above, row);
      above = row;
    }
  }
  if (above === undefined || remarks.length === 0) return [];
  const isSetOff = !hasGaps && isApart(above, remarks[0]);
  for (const { line, fields } of remarks) {
    note(
      isSetOff
        ? `Skipped line ${line}, below the table: ${excerpt(fields[0])}`
        : `Line ${line} has only its first field, and was imported as data: ${excerpt(fields[0])}`,
    );
  }
  return isSetOff ? remarks : [];
}

/** Of the last row before `end`, which is called a total, if some column adds up to it. */
async function lineOfTotal(
  { note }: ImportContext,
  text: string,
  rows: AsyncIterable<DataRow>,
  end: number,
): Promise<number | undefined> {
  const sums: number[] = [];
  const terms: number[] = [];
  let [last, line]: [number[], number] = [[], 0];
  for await (const row of rows) {
    if (row.line >= end) break;
    last.forEach((value, i) => {
      sums[i] = (sums[i] ?? 0) + value;
      terms[i] = (terms[i] ?? 0) + Number(value !== 0);
    });
    [last, line] = [row.fields.flatMap(readings), row.line];
  }
  const addsUp = last.some(
    (total, i) =>
      terms[i] > 1 && Math.abs(total) >= LEAST_TOTAL && Math.abs(sums[i] - total) < TOLERANCE * Math.abs(total),
  );
  note(
    addsUp
      ? `Skipped line ${line}, the total of the rows above it: ${excerpt(text)}`
      : `The last row looks like a total, and was imported as data: ${excerpt(text)}`,
  );
  return addsUp ? line : undefined;
}

/** With a decimal point, and with a decimal comma. */
function readings(field: string): number[] {
  const digits = field.replace(/[\s'\p{Sc}]/gu, "");
  return [digits.replaceAll(",", ""), digits.replaceAll(".", "").replace(",", ".")].map((text) => Number(text) || 0);
}
