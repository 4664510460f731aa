import { createRequire } from "node:module";
import type { Info, Options } from "csv-parse/sync";
import { ScoriaError } from "../../syntax/error.js";
import { excerpt, type ImportContext } from "./source.js";

export const HEAD_BYTES = 1 << 18;

export interface CsvLayout {
  readonly delimiter: string;
  /** By an option or a `sep=` line. */
  readonly isDeclared: boolean;
  /** The rows above the header that are not blank. */
  readonly titles: readonly (readonly string[])[];
  /** The first rows that are not blank, from the header on. */
  readonly sample: readonly CsvRow[];
  /** One for each column; all blank when the file has no header. */
  readonly headings: readonly string[];
  /** How many rows that are not blank come before the data. */
  readonly leadingRows: number;
  /** A space follows each delimiter, and is no part of the field. */
  readonly padded: boolean;
  /** The bytes of the leading rows, with the blank ones among them. */
  readonly leadingBytes: number;
  /** They are one line of headings, in which no quote or line end is text. */
  readonly isPlainHeader: boolean;
  /** That of the header, or of the first row of a file without one. */
  readonly lineEnd: string;
}

export interface CsvRow {
  readonly record: string[];
  readonly info: Info;
}

/** The first wins a tie: a comma is the likeliest of these to occur inside fields. */
export const DELIMITERS = ["\x01", "\t", ";", ",", "|"];
const ROWS_EXAMINED = 200;
export const MAX_TITLE_ROWS = 20;

/** A number or a date. A bare year may well be a heading. */
export const DATA_LIKE = /^(?!(19|20)\d\d$)[+-]?\d[\d.,:/ -]*$/;

/** Hive, whose delimiter Ctrl-A is, writes no quotes but those of the text. */
export function quoteOf(delimiter: string): string {
  return delimiter === "\x01" ? "" : '"';
}

export function parserOptions(delimiter: string): Options {
  return {
    delimiter,
    quote: quoteOf(delimiter) || false,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    relax_quotes: true,
  };
}

export function isBlank(record: readonly string[]): boolean {
  return filled(record) === 0;
}

/** Finds the delimiter and the header in the start of a file. */
export function csvLayout(context: ImportContext, head: Buffer): CsvLayout {
  const { file, options } = context;
  const text = head.toString();
  if (/^[^\n]*\0/.test(text)) {
    throw new ScoriaError(`${file} is not UTF-8 text`, undefined, "If it is UTF-16, pass --encoding utf-16le.");
  }
  const parsed = new Map<string, CsvRow[]>();
  const rowsBy = (delimiter: string): CsvRow[] => {
    if (!parsed.has(delimiter)) parsed.set(delimiter, firstRows(head, delimiter));
    return parsed.get(delimiter)!;
  };
  const declared = /^sep=(.)\r?\n/i.exec(text)?.[1];
  const delimiter = options.delimiter?.replace("\\t", "\t") ?? declared ?? likeliestDelimiter(text, rowsBy);
  if (delimiter === "" || Buffer.byteLength(delimiter) > 4 || /["\r\n]/.test(delimiter)) {
    throw new ScoriaError(
      `${excerpt(delimiter)} cannot be a delimiter`,
      undefined,
      "Give 1 to 4 bytes, without quotes or line ends.",
    );
  }
  const all = rowsBy(delimiter);
  const rows = all.filter(({ record }) => !isBlank(record));
  const start = declared === undefined ? 0 : 1;
  if (rows.length <= start) throw new ScoriaError(`${file} has no header and no rows`);
  const isDeclared = (options.delimiter ?? declared) !== undefined;
  if (options.header === false) {
    return {
      delimiter,
      isDeclared,
      titles: [],
      sample: rows.slice(start),
      headings: rows[start].record.map(() => ""),
      leadingRows: start,
      padded: false,
      leadingBytes: start === 0 ? 0 : rows[0].info.bytes,
      isPlainHeader: false,
      lineEnd: lineEndOf(head, rows[start]) ?? "\n",
    };
  }

  const titles = start + countTitleRows(rows.slice(start), all);
  const { record, info } = rows[titles];
  for (const title of rows.slice(start, titles)) {
    context.note(`Skipped line ${title.info.lines}, above the header: ${excerpt(title.record.join(" ").trim())}`);
  }
  // Spreadsheets leave empty columns on the right.
  const width = Math.max(
    ...rows.slice(titles).map((row) => row.record.findLastIndex((field) => field.trim() !== "") + 1),
  );
  const headings = record.slice(0, width);
  const padded = headings.length > 1 && headings.slice(1).every((heading) => heading.startsWith(" "));
  return {
    delimiter,
    isDeclared,
    titles: rows.slice(0, titles).map((row) => row.record),
    sample: rows.slice(titles),
    headings: headings.map(unquoted),
    leadingRows: titles + 1,
    padded,
    leadingBytes: info.bytes,
    isPlainHeader: rows[titles] === all[0] && !record.some((field) => /["\r\n]/.test(field)),
    lineEnd: lineEndOf(head, rows[titles]) ?? "\n",
  };
}

/** Of a row that was parsed from this text. The last may have none. */
export function lineEndOf(text: Buffer, { info }: CsvRow): string | undefined {
  return /\r?\n$|\r$/.exec(text.toString("latin1", Math.max(0, info.bytes - 2), info.bytes))?.[0];
}

function firstRows(head: Buffer, delimiter: string): CsvRow[] {
  const options = { ...parserOptions(delimiter), info: true, to: ROWS_EXAMINED, skip_records_with_error: true };
  const rows = parseRows(head, options);
  return head.length === HEAD_BYTES && rows.length > 1 ? rows.slice(0, -1) : rows;
}

/** The parser takes a quote that follows a space for part of the field. */
function unquoted(heading: string): string {
  return heading.replace(/^ +"(.*)"$/s, "$1");
}

export function linesIn(record: readonly string[]): number {
  return record.join(",").split(/\r\n|\n|\r/).length;
}

export function filled(record: readonly string[]): number {
  return record.filter((field) => field.trim() !== "").length;
}

/** The one that splits the most rows into the same number of fields. */
export function likeliestDelimiter(text: string, rowsBy: (delimiter: string) => CsvRow[]): string {
  let best = { delimiter: ",", rows: 0 };
  for (const delimiter of DELIMITERS.filter((candidate) => text.includes(candidate))) {
    const widths = rowsBy(delimiter)
      .filter(({ record }) => !isBlank(record))
      .map(({ record }) => record.length);
    const rowsOfWidth = (width: number): number => widths.filter((other) => other === width).length;
    const width = [...new Set(widths)].reduce((a, b) => ((rowsOfWidth(b) - rowsOfWidth(a) || b - a) > 0 ? b : a), 1);
    const rows = rowsOfWidth(width);
    if (width > 1 && rows > best.rows) best = { delimiter, rows };
  }
  return best.delimiter;
}

/** A title fills far fewer cells than the table below it, or fewer and is set off by a blank line. */
function countTitleRows(rows: readonly CsvRow[], all: readonly CsvRow[]): number {
  const leading = rows.slice(0, MAX_TITLE_ROWS + 1);
  const widest = Math.max(...leading.map(({ record }) => filled(record)));
  const isTitle = (row: CsvRow): boolean => {
    const cells = filled(row.record);
    // A header may leave the corner above an index column blank.
    if (cells === widest || (cells === widest - 1 && row.record[0] === "")) return false;
    const next = all.at(all.indexOf(row) + 1);
    return 2 * cells <= widest || (next !== undefined && isBlank(next.record));
  };
  return leading.findIndex((row) => !isTitle(row));
}

/** With the option `info`. The parser is loaded on first use, since most runs read no CSV. */
export function parseRows(text: string | Buffer, options: Options): CsvRow[] {
  const { parse } = createRequire(import.meta.url)("csv-parse/sync") as typeof import("csv-parse/sync");
  return parse(text, options) as unknown as CsvRow[];
}
