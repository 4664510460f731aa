// What the starts of an external table's files show. The engines would misread these faults silently, or
// report them without their cause.
import { isUtf8 } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";
import { constants, gunzipSync } from "node:zlib";
import { dataColumnCount, type FileSource, type Table, type TableColumn, type TextFormat } from "../catalog/table.js";
import { MAX_CSV_LINE_BYTES } from "../engines/duckdb/external-source.js";
import { isString } from "../types/type.js";
import {
  type CsvRow,
  DATA_LIKE,
  isBlank,
  likeliestDelimiter,
  lineEndOf,
  parseRows,
  parserOptions,
} from "./import/csv-layout.js";
import { mayLoseLastLine } from "./import/last-line.js";
import { letters } from "./import/match-columns.js";
import { excerpt } from "./import/source.js";

const HEAD_BYTES = 1 << 18;
/** For each file but the first, of which there may be thousands. */
const SHORT_HEAD_BYTES = 1 << 13;
/** A gzip file can unpack to a thousand times its size. */
const PACKED_HEAD_BYTES = 1 << 15;
const ROWS_EXAMINED = 50;
const PARQUET_MARK = "PAR1";
const OR_IMPORT = "or load the file with scoria import.";

export interface Fault {
  readonly cause: string;
  readonly hint: string;
}

export function faultInHead(
  table: Table,
  format: FileSource["format"],
  path: string,
  isFirst: boolean,
): Fault | undefined {
  const columns = table.columns.slice(0, dataColumnCount(table));
  let bytes: Buffer, isWhole: boolean;
  try {
    if (format.kind === "parquet") return parquetFault(path);
    if (format.kind !== "json" && !path.endsWith(".gz") && mayLoseLastLine(path, MAX_CSV_LINE_BYTES)) {
      return { cause: `its last line is longer than ${MAX_CSV_LINE_BYTES >> 20} MB`, hint: `Shorten it, ${OR_IMPORT}` };
    }
    [bytes, isWhole] = firstLines(path, isFirst ? HEAD_BYTES : SHORT_HEAD_BYTES);
  } catch (error) {
    return { cause: (error as Error).message, hint: "Check the file, or move it out of the table's location." };
  }
  if (!isUtf8(bytes) || bytes.subarray(0, 4).includes(0)) {
    return { cause: "the text is not UTF-8", hint: `Save it as UTF-8, ${OR_IMPORT}` };
  }
  const text = new TextDecoder().decode(bytes);
  if (format.kind === "json") return jsonFault(columns, text);
  return csvFault(columns, format, text) ?? (isWhole ? openQuoteFault(format, text) : undefined);
}

function startOf(path: string, size: number): Buffer {
  const buffer = Buffer.alloc(size);
  const file = openSync(path, "r");
  try {
    return buffer.subarray(0, readSync(file, buffer));
  } finally {
    closeSync(file);
  }
}

/** The whole lines at the start of a file, and whether it has no more. */
function firstLines(path: string, wanted: number): [Buffer, boolean] {
  const size = path.endsWith(".gz") ? Math.min(wanted, PACKED_HEAD_BYTES) : wanted;
  const head = startOf(path, size);
  const bytes = path.endsWith(".gz") ? gunzipSync(head, { finishFlush: constants.Z_SYNC_FLUSH }) : head;
  return head.length < size ? [bytes, true] : [bytes.subarray(0, bytes.lastIndexOf("\n") + 1), false];
}

function parquetFault(path: string): Fault | undefined {
  if (startOf(path, PARQUET_MARK.length).toString("latin1") === PARQUET_MARK) return undefined;
  return { cause: "it is not a Parquet file", hint: "Move it out of the table's location, or change STORED AS." };
}

function csvFault(columns: readonly TableColumn[], format: TextFormat, text: string): Fault | undefined {
  const rowsBy = (delimiter: string): CsvRow[] =>
    parseRows(text, {
      ...parserOptions(delimiter),
      quote: format.quote || false,
      escape: format.quote || false,
      info: true,
      to: ROWS_EXAMINED,
      skip_records_with_error: true,
    });
  const all = rowsBy(format.delimiter);
  const rows = all.filter(({ record }) => !isBlank(record));
  if (rows.length === 0) return undefined;
  if (format.header && rows[0] !== all[0]) {
    return { cause: "empty rows stand above the header", hint: `Remove them, ${OR_IMPORT}` };
  }
  const stray = all.find(({ record }) => record.join() !== "" && isBlank(record) && record.length !== columns.length);
  if (stray !== undefined && rows.every(({ record }) => record.length === columns.length)) {
    return { cause: `line ${stray.info.lines} holds only spaces or delimiters`, hint: `Remove it, ${OR_IMPORT}` };
  }
  return (
    lineEndFault(format, text) ??
    firstRowFault(format, all[0], text) ??
    (columns.some(({ type }) => isString(type)) ? spacingFault(format, rows, text) : undefined) ??
    widthFault(columns.length, format, rows, text, rowsBy) ??
    headerFault(columns, format, rows[0].record)
  );
}

/** Spark would take the rest of the file for one field. It does notice an open quote that another follows. */
function openQuoteFault({ delimiter, quote }: TextFormat, text: string): Fault | undefined {
  const pieces = quote === "" ? [text] : text.split(quote);
  if (pieces.length % 2 === 1) return undefined;
  const before = text.slice(0, text.lastIndexOf(quote));
  const after = pieces.at(-1)!;
  const opens = before.endsWith(delimiter) || before.endsWith("\n") || before === "";
  const mayClose = after.startsWith(delimiter) || /^(\r|\n|$)/.test(after);
  if (!opens || mayClose) return undefined;
  const cause = `the quote on line ${before.split("\n").length} is never closed`;
  return { cause, hint: "Close it, and write a quote inside a quoted field twice." };
}

function lineEndFault({ quote }: TextFormat, text: string): Fault | undefined {
  const unquoted =
    quote === ""
      ? text
      : text
          .split(quote)
          .filter((_, i) => i % 2 === 0)
          .join(quote);
  if (!unquoted.includes("\r\n") || !/(?<!\r)\n/.test(unquoted)) return undefined;
  return { cause: "it mixes kinds of line ends", hint: `End all of its lines the same way, ${OR_IMPORT}` };
}

/** Both engines take a file's first line end for that of its rows, and DuckDB may skip all of them with a header. */
function firstRowFault({ quote, header }: TextFormat, first: CsvRow, text: string): Fault | undefined {
  const inner = /\r\n?|\n/.exec(first.record.join())?.[0];
  if (inner !== undefined && inner !== (lineEndOf(Buffer.from(text), first) ?? inner)) {
    const cause = "a quoted value in its first row holds a line break of another kind than those that end the rows";
    return { cause, hint: `Remove the break, ${OR_IMPORT}` };
  }
  const isStray = (field: string): boolean =>
    field.startsWith(quote) && !text.includes(quote + field.replaceAll(quote, quote + quote) + quote);
  const stray = header && quote !== "" ? first.record.find(isStray) : undefined;
  if (stray === undefined) return undefined;
  return { cause: `the heading ${excerpt(stray)} goes on after its quotes`, hint: `Remove them, ${OR_IMPORT}` };
}

function spacingFault({ delimiter, quote }: TextFormat, rows: readonly CsvRow[], text: string): Fault | undefined {
  const isPadded = ({ record }: CsvRow): boolean =>
    record.length > 1 && record.slice(1).every((field) => field[0] === " ");
  // Spaces inside quotes are meant, and the parser does not tell which fields had quotes.
  const isHabit = isPadded(rows[0]) && 2 * rows.filter(isPadded).length > rows.length;
  if (isHabit && (quote === "" || !text.includes(`${delimiter}${quote} `))) {
    const cause = `a space follows each ${excerpt(delimiter)}, and would become part of each string`;
    return {
      cause,
      hint: `Set 'field.delim' = ${excerpt(`${delimiter} `)}, put quotes around spaces that are meant, ${OR_IMPORT}`,
    };
  }
  if (quote !== "" || !rows.every(({ record }) => record.every((field) => /^".*"$/.test(field)))) return undefined;
  return { cause: "all of its fields are in quotes, and this format has none", hint: `Set 'quoteChar' = '"'.` };
}

function widthFault(
  width: number,
  { delimiter, header }: TextFormat,
  rows: readonly CsvRow[],
  text: string,
  rowsBy: (delimiter: string) => CsvRow[],
): Fault | undefined {
  const cells = (row: CsvRow): number => row.record.filter((field) => field.trim() !== "").length;
  const [first, ...rest] = rows;
  const fits = ({ record }: CsvRow): boolean => record.length === width;
  const isTitle = cells(first) === 1 && rest.some((row) => fits(row) && cells(row) > 1) && (header || !fits(first));
  if (isTitle) {
    const cause = `line ${first.info.lines}, ${excerpt(first.record.join(" ").trim())}, looks like a title above the table`;
    return { cause, hint: `Remove it, ${OR_IMPORT}` };
  }
  const odd = rows.find((row) => !fits(row));
  if (odd === undefined) return undefined;
  const cause = `line ${odd.info.lines} has ${odd.record.length} of ${width} fields when split at ${excerpt(delimiter)}`;
  const likelier = rows.some(fits) ? delimiter : likeliestDelimiter(text, rowsBy);
  const isBetter = likelier !== delimiter && rowsBy(likelier).some(fits);
  return {
    cause,
    hint: isBetter ? `Set 'field.delim' = ${excerpt(likelier)}.` : `Check the table's columns, ${OR_IMPORT}`,
  };
}

function headerFault(
  columns: readonly TableColumn[],
  { header }: TextFormat,
  first: readonly string[],
): Fault | undefined {
  const titles = first.map((field) => letters(field.toLowerCase()));
  const names = columns.map(({ name }) => letters(name));
  const namesAll = names.every((name) => titles.includes(name));
  if (!header) {
    if (!namesAll || names.length === 1) return undefined;
    return { cause: "its first line holds the names of the columns", hint: "Set 'skip.header.line.count' = '1'." };
  }
  if (namesAll && names.some((name, i) => titles[i] !== name)) {
    const cause = `columns match by position, but its header has the order ${first.join(", ")}`;
    return { cause, hint: `Declare the columns in that order, ${OR_IMPORT}` };
  }
  const typed = first.filter((_, i) => !isString(columns[i].type) && titles[i] !== names[i]);
  const datum = typed.find((field) => DATA_LIKE.test(field.trim()));
  if (datum === undefined) return undefined;
  const cause = `its first line would be skipped as a header, but ${excerpt(datum)} looks like data`;
  return { cause, hint: "Set 'skip.header.line.count' = '0'." };
}

/** A key that differs from a column by more than case would leave that column NULL throughout. */
function jsonFault(columns: readonly TableColumn[], text: string): Fault | undefined {
  const records = text.split("\n").filter((line) => line.trim() !== "");
  const keys = new Set(records.slice(0, ROWS_EXAMINED).flatMap(keysIn));
  if (records.length > 0 && /^\s*(\[|\{\s*$)/.test(records[0])) {
    const hint = `Write one object a line, with no array around them, ${OR_IMPORT}`;
    return { cause: "it is one JSON document, and not JSON Lines", hint };
  }
  const missing = columns.filter(({ name }) => ![...keys].some((key) => key.toLowerCase() === name));
  for (const { name } of missing) {
    const alike = [...keys].find((key) => letters(key.toLowerCase()) === letters(name));
    if (alike === undefined || columns.some((column) => column.name === alike.toLowerCase())) continue;
    return {
      cause: `it has the key ${excerpt(alike)}, but none named ${name}`,
      hint: `Name the column as the key, in backticks, ${OR_IMPORT}`,
    };
  }
  return undefined;
}

/** The engine reports a line that is really malformed. */
function keysIn(line: string): string[] {
  try {
    return Object.keys(JSON.parse(line) as object);
  } catch {
    return [];
  }
}
