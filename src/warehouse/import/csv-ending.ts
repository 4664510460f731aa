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
const PROSE_EXAMINED = 100;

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
  const footer = mayEndInRemark ? await footerOf(rows()) : undefined;
  const end = footer?.remarks[0].line;
  const last = footer?.above.fields.join(layout.delimiter) ?? lines.at(-1) ?? "";
  const mayBeTotal = lines.length > 1 && TOTAL_ROW.test(last);
  const total = mayBeTotal ? await lineOfTotal(context, last, rows(), end ?? Infinity) : undefined;
  const endLine = total ?? (footer?.isSetOff ? end : undefined);
  for (const { line, fields } of footer?.remarks ?? []) {
    context.note(
      endLine === undefined
        ? `Line ${line} has only its first field, and was imported as data: ${excerpt(fields[0])}`
        : `Skipped line ${line}, below the table: ${excerpt(fields[0])}`,
    );
  }
  return endLine;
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

interface Footer {
  /** The last rows, which have only their first field. */
  readonly remarks: readonly DataRow[];
  readonly above: DataRow;
  /** They cannot pass for data: no other row has only one field or follows a blank line, and no first field is like theirs. */
  readonly isSetOff: boolean;
}

async function footerOf(rows: AsyncIterable<DataRow>): Promise<Footer | undefined> {
  let remarks: DataRow[] = [];
  let above: DataRow | undefined;
  let isRegular = true;
  let wordiest = 0;
  for await (const row of rows) {
    if (isRemark(row.fields) && remarks.length < MAX_TITLE_ROWS) remarks.push(row);
    else {
      isRegular &&= remarks.length === 0 && !(above !== undefined && isApart(above, row));
      wordiest = Math.max(wordiest, wordinessOf(row.fields[0]));
      [above, remarks] = [row, []];
    }
  }
  if (above === undefined || remarks.length === 0 || isRemark(above.fields)) return undefined;
  const width = above.fields.length;
  const isUnlikeData = ({ fields }: DataRow): boolean => fields.length < width || wordinessOf(fields[0]) > wordiest;
  return { remarks, above, isSetOff: isRegular && isApart(above, remarks[0]) && remarks.every(isUnlikeData) };
}

/** 0 for a figure, 1 for a name or a code, and 2 for prose. */
function wordinessOf(cell: string): number {
  if (kindOf(cell) !== "text") return 0;
  return /[:：。]|(\S+\s+){4}\S/.test(cell.slice(0, PROSE_EXAMINED)) ? 2 : 1;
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
