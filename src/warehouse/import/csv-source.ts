import { createReadStream, createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { CsvError, parse } from "csv-parse";
import { pathSql } from "../../engines/duckdb/scan-source.js";
import { quoteString, typeSql } from "../../engines/sql/scalars.js";
import { ScoriaError } from "../../syntax/error.js";
import { decimalSeparatorOf, HIVE_NULL, nullMarkers } from "./csv-conventions.js";
import { type CsvLayout, DELIMITERS, isBlank, linesIn, parserOptions, quoteOf } from "./csv-layout.js";
import { type DataRow, mayRepeatSql, withoutRepeats } from "./csv-repeats.js";
import { checkEncoding, expectedCount, type PlainFile, scratchCopy, scratchText } from "./plain-file.js";
import { checkText, type Grammar, MAX_RECORD_BYTES, type RecordPattern } from "./plain-text.js";
import { BAD_VALUE } from "./reading.js";
import {
  columnName,
  type ImportContext,
  MAX_LINE_BYTES,
  type PlainForm,
  type PlainForms,
  type Source,
  type TypedRead,
} from "./source.js";

/** What DuckDB's strict reader is given. */
interface StrictFile {
  readonly path: string;
  readonly delimiter: string;
  readonly header: boolean;
  /** Left to itself, DuckDB would go by the first in the file, even within quotes. */
  readonly lineEnd: string;
  readonly isTidied: boolean;
  /** No line may be longer. */
  readonly lineBytes: number;
}

/** The file as it is, for DuckDB's strict reader. */
export async function csvSource(context: ImportContext, plain: PlainFile, layout: CsvLayout): Promise<Source> {
  const { delimiter, lineEnd, leadingBytes, isPlainHeader: header } = layout;
  // DuckDB checks nothing in what it skips. Misled by a quote or a line end there, it would skip the data too.
  const path = header || leadingBytes === 0 ? plain.path : await scratchCopy(context, plain.path, leadingBytes);
  const strict = { path, delimiter, header, lineEnd, isTidied: false, lineBytes: MAX_RECORD_BYTES };
  return sourceOver(context, plain, layout, strict);
}

/**
 * A copy of the data rows, for a file that the strict reader cannot take: one with mixed line ends, stray quotes,
 * spare delimiters, a repeated header, a total or remarks, very long lines, or quoted lines that a second thread would take for
 * rows. Making the copy also finds the line at fault in a file that is really malformed.
 */
export async function tidiedCsvSource(
  context: ImportContext,
  plain: PlainFile,
  layout: CsvLayout,
  endLine = Infinity,
): Promise<Source> {
  const { path } = plain;
  await checkEncoding(context.file, path);
  const width = layout.headings.length;
  const copy = context.scratchFile();
  let lineBytes = MAX_RECORD_BYTES;
  await pipeline(async function* () {
    for await (const { fields, line } of dataRows(context, path, layout)) {
      if (line >= endLine) break;
      if (fields.length < width || !isBlank(fields.slice(width))) {
        const message = `${context.file}, line ${line}: expected ${width} fields, found ${fields.length}`;
        const hint = `Put double quotes around a value that holds ${JSON.stringify(layout.delimiter)}, or name the right delimiter with --delimiter.`;
        throw new ScoriaError(message, undefined, hint);
      }
      const row = Buffer.from(`${fields.slice(0, width).map(quoted).join(",")}\n`);
      lineBytes = Math.max(lineBytes, row.length + 1);
      yield row;
    }
  }, createWriteStream(copy));
  return sourceOver(context, plain, layout, {
    path: copy,
    delimiter: ",",
    header: false,
    lineEnd: "\n",
    isTidied: true,
    lineBytes,
  });
}

function sourceOver(context: ImportContext, plain: PlainFile, layout: CsvLayout, strict: StrictFile): Source {
  const { header, nullText = "" } = context.options;
  const markers = nullMarkers(context, layout);
  const columns = layout.headings.map((heading, i) => ({ name: columnName(heading, i), text: textSql(i, markers) }));
  // Comparing each value is slow, so a typed read rather checks that there is no \N, if the head has none.
  const forbidsHiveNull = markers.includes(HIVE_NULL) && !plain.head.includes(HIVE_NULL);
  const typedMarkers = markers.filter((marker) => marker !== HIVE_NULL || !forbidsHiveNull);
  const typedRead = (forms: PlainForms): TypedRead | undefined => {
    // Another delimiter, or the text for NULL, might be part of a plain value or all of it.
    if (!forms.some(Boolean) || !DELIMITERS.includes(strict.delimiter) || nullText !== "") return undefined;
    return {
      from: readerSql(context, layout, strict, forms),
      fields: forms.map((form, i) => ({ sql: textSql(i, form ? [] : typedMarkers), isConverted: form !== undefined })),
      async check(sampleRows, signal) {
        const drawn = await checkText(strict.path, grammarOf(strict, forms, forbidsHiveNull), sampleRows, signal);
        if (drawn === undefined) return undefined;
        // A record ends with the first byte of a line end, and the next one starts with the rest.
        const lines = drawn.map((record) => record.slice(record.search(/[^\r\n]|$/), -1) + strict.lineEnd);
        return readerSql(context, layout, { ...strict, path: await scratchText(context, lines), header: false }, forms);
      },
    };
  };
  return {
    from: readerSql(context, layout, strict, Array.from({ length: columns.length })),
    typedRead,
    columns,
    expectedRows: expectedCount(plain, "\n"),
    positional: header === false,
    separator: decimalSeparatorOf(layout),
    async place(record) {
      let seen = 0;
      for await (const { line } of dataRows(context, plain.path, layout)) if (++seen === record) return `line ${line}`;
      return `record ${record}`;
    },
  };
}

function textSql(field: number, markers: readonly string[]): string {
  return markers.reduce((text, marker) => `nullif(${text}, ${quoteString(marker)})`, `f${field}`);
}

/** A FROM item with the rows that are not blank, and nothing left for DuckDB to guess. It fails at a repeated header. */
function readerSql(context: ImportContext, layout: CsvLayout, strict: StrictFile, forms: PlainForms): string {
  const { path, delimiter, header, lineEnd, isTidied, lineBytes } = strict;
  const { nullText = "" } = context.options;
  const fields = forms.map((_, i) => `f${i}`);
  const declared = forms.map((form, i) => `f${i}: '${form === undefined ? "VARCHAR" : typeSql(form.type)}'`);
  const [items, keepEmpty] =
    nullText === ""
      ? ["*", ""]
      : [`nullif(COLUMNS(*), ${quoteString(nullText)}) AS '\\0'`, `, force_not_null = ['${fields.join("', '")}']`];
  const converted = fields.filter((_, i) => forms[i] !== undefined).map((field) => `${field} IS NOT NULL`);
  const texts = fields.filter((_, i) => forms[i] === undefined);
  const filled = [...converted, `trim(concat(${["''", ...texts].join(", ")})) <> ''`];
  // A first field that begins with a visible ASCII character settles it at once.
  const first = converted.at(0) ?? "f0 >= '!' AND f0 < '~'";
  // A heading that is no plain value stops a typed read by itself.
  const isGuarded =
    isTidied ||
    forms.some((form, i) => form && layout.headings[i] && !new RegExp(`^${form.pattern}$`).test(layout.headings[i]));
  const mayRepeat = isGuarded
    ? "FALSE"
    : mayRepeatSql(
        layout,
        fields.map((field, i) => (forms[i] ? undefined : field)),
      );
  return `(SELECT ${items} FROM read_csv(${pathSql(path)}, auto_detect = false, hive_partitioning = false,
      compression = 'none', delim = ${quoteString(delimiter)}, quote = '${quoteOf(delimiter)}', escape = '${quoteOf(delimiter)}', header = ${header},
      max_line_size = ${lineBytes}, buffer_size = ${csvBufferBytes(context, lineBytes)}, parallel = ${!isTidied},
      new_line = '${JSON.stringify(lineEnd).slice(1, -1)}',
      columns = {${declared.join(", ")}}${keepEmpty})
    WHERE CASE WHEN ${mayRepeat} THEN ${BAD_VALUE} WHEN ${first} THEN TRUE ELSE ${filled.join(" OR ")} END)`;
}

/** DuckDB's CSV reader holds a few buffers a thread, which cannot spill, and gives each thread a quarter of one at a time. */
const BUFFER = { bytes: 16 << 20, memoryShare: 1 / 8 };

function csvBufferBytes({ bytesPerThread }: ImportContext, lineBytes: number): number {
  return Math.max(2 * lineBytes, Math.min(BUFFER.bytes, Math.floor(BUFFER.memoryShare * bytesPerThread)));
}

/** It allows no quote but around a field, so there is no other way to split the text. */
function grammarOf({ delimiter, header }: StrictFile, forms: PlainForms, forbidsHiveNull: boolean): Grammar {
  const hasQuotes = quoteOf(delimiter) !== "";
  const anyText = hasQuotes
    ? String.raw`(?:"[^"]*(?:""[^"]*)*"|[^${delimiter}"\r\n]*)`
    : String.raw`[^${delimiter}\r\n]*`;
  const text = forbidsHiveNull ? String.raw`(?!"?\\N)${anyText}` : anyText;
  const value = ({ pattern }: PlainForm): string =>
    hasQuotes ? `(?:${pattern}|"(?:${pattern})?"|)` : `(?:${pattern}|)`;
  const record = (fields: readonly string[]): RecordPattern => [
    String.raw`[\r\n]*`,
    ...fields.map((field, i) => String.raw`${field}[${i === fields.length - 1 ? String.raw`\r\n` : delimiter}]`),
  ];
  return {
    header: header ? record(forms.map(() => anyText)) : undefined,
    record: record(forms.map((form) => (form === undefined ? text : value(form)))),
    end: /^[\r\n]*$/,
  };
}

export function dataRows(context: ImportContext, path: string, layout: CsvLayout): AsyncIterable<DataRow> {
  return withoutRepeats(context, layout, rowsBelowHeader(context, path, layout));
}

/** Those that are not blank, each with the line on which it starts. */
async function* rowsBelowHeader(
  { file }: ImportContext,
  path: string,
  { delimiter, leadingRows, padded }: CsvLayout,
): AsyncGenerator<DataRow, void, void> {
  const input = createReadStream(path);
  let [nextLine, rows] = [1, 0];
  // Lines are counted as the parser goes, since an error discards the rows that it has parsed ahead of us.
  const parser = parse({
    ...parserOptions(delimiter),
    ltrim: padded,
    max_record_size: MAX_LINE_BYTES,
    raw: true,
    on_record: (parsed: unknown) => {
      const { record: fields, raw } = parsed as { record: string[]; raw: string };
      const stray = quoteOf(delimiter) === "" ? [] : fields.filter((field) => hasStrayQuote(field, raw));
      if (stray.some((field) => field.includes('\\"'))) {
        const message = `${file}, line ${nextLine}: a quote is escaped with a backslash`;
        throw new ScoriaError(message, undefined, 'Write a quote inside a quoted value as "".');
      }
      if (stray.some((field) => /[\r\n]/.test(field))) throw unclosedQuote(file, nextLine);
      const line = nextLine;
      nextLine += linesIn(fields);
      return !isBlank(fields) && ++rows > leadingRows ? [String(line), ...fields] : null;
    },
  });
  try {
    for await (const [line, ...fields] of input.pipe(parser) as AsyncIterable<string[]>)
      yield { fields, line: Number(line) };
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    if (error.code !== "CSV_MAX_RECORD_SIZE") throw unclosedQuote(file, nextLine);
    const message = `${file}, line ${nextLine}: the row is longer than ${MAX_LINE_BYTES >> 20} MB`;
    throw new ScoriaError(message, undefined, "Look for a quote on this line that is never closed.");
  } finally {
    input.destroy();
  }
}

function quoted(field: string): string {
  return `"${field.replaceAll('"', '""')}"`;
}

/** The parser keeps as text a quote that proves not to enclose its field, and with it all lines up to the next quote. */
function hasStrayQuote(field: string, rawRecord: string): boolean {
  return field.startsWith('"') && !rawRecord.includes(quoted(field));
}

function unclosedQuote(file: string, line: number): ScoriaError {
  const hint = 'Close the quote, and write a quote inside a quoted value as "".';
  return new ScoriaError(`${file}, line ${line}: a quoted value is never closed`, undefined, hint);
}
