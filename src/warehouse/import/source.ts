import { OutOfMemory } from "../../engines/duckdb/errors.js";
import { ScoriaError } from "../../syntax/error.js";
import { type SqlType, STRING } from "../../types/type.js";
import type { Value } from "../../types/value.js";

export type ImportFormat = "csv" | "jsonl" | "parquet";
export type DateOrder = "dmy" | "mdy";
export type DecimalSeparator = "." | ",";

/** Each is found out from the file when left out. */
export interface ImportOptions {
  readonly format?: ImportFormat;
  readonly delimiter?: string;
  /** Whether a CSV file's first row names the columns. */
  readonly header?: boolean;
  readonly dateOrder?: DateOrder;
  readonly decimalSeparator?: DecimalSeparator;
  /** A label that `TextDecoder` knows, such as "gbk" or "windows-1252". */
  readonly encoding?: string;
  /** The CSV field that stands for NULL, in place of the empty one. */
  readonly nullText?: string;
}

export interface SourceColumn {
  /** In lower case. */
  readonly name: string;
  /** SQL for the value as text. */
  readonly text: string;
  /** Where `text` has each fraction as the nearest double: SQL for the text with the digits that the file has. */
  readonly asWritten?: string;
  /** Where the file fixes the type: that type, and SQL for the value. */
  readonly typed?: { readonly type: SqlType; readonly sql: string };
  /** The file marks the values as text, so a new table takes none for a number or a boolean. */
  readonly quoted?: boolean;
}

/** A type, and the `plain` pattern of its spelling. */
export interface PlainForm {
  readonly type: SqlType;
  readonly pattern: string;
}

/** Of a column that has only NULLs. */
export const NO_VALUE: PlainForm = { type: STRING, pattern: "(?!)" };

/** One for each column. The reader leaves as text those that have none. */
export type PlainForms = readonly (PlainForm | undefined)[];

/** A read in which DuckDB converts some columns itself. */
export interface TypedRead {
  /** A FROM item. */
  readonly from: string;
  /** For each column, SQL for its value if that is converted, and else for its text. */
  readonly fields: readonly { readonly sql: string; readonly isConverted: boolean }[];
  /**
   * Fails unless the whole file is such that this read gives what the source's own would. It may give a FROM item like
   * `from`, with a uniform draw of so many records.
   */
  readonly check: (sampleRows: number, signal: AbortSignal) => Promise<string | undefined>;
}

/** A file's records, as DuckDB reads them. */
export interface Source {
  /** A FROM item. */
  readonly from: string;
  /** The quicker way to read, where there is one. `needDigits` tells the columns that are read `asWritten`. */
  readonly typedRead?: (forms: PlainForms, needDigits: readonly boolean[]) => TypedRead | undefined;
  /** The columns are only those of the first records, and nothing but a typed read's check proves that they are all. */
  readonly tentative?: boolean;
  /** The number of records, or a guess at it. */
  readonly expectedRows: number;
  /** The path of a Parquet file. */
  readonly original?: string;
  /** A FROM item like `from`, with a uniform draw of so many records, if the file is small enough to be read twice at once. */
  readonly drawn?: (sampleRows: number) => string | undefined;
  readonly columns: readonly SourceColumn[];
  /** The columns have no names of their own, and match a table's by position. */
  readonly positional?: boolean;
  /** What the format or the delimiter says of decimal separators. */
  readonly separator: DecimalSeparator | "probably ." | "unknown";
  /** Where a record, counted from 1, stands in the file: "line 7". */
  place(record: number): Promise<string>;
}

/** What every step of one import shares. */
export interface ImportContext {
  /** As the user named it. */
  readonly file: string;
  readonly options: ImportOptions;
  /** Of DuckDB's memory limit. */
  readonly bytesPerThread: number;
  query(sql: string): Promise<Value[][]>;
  /** A new path in a folder that is removed when the import ends. */
  scratchFile(): string;
  /** Tells the user of a decision that they might not expect. */
  note(text: string): void;
}

/** MaxCompute's limit on a cell, twice over. */
export const MAX_LINE_BYTES = 16 << 20;

const HEAD = { records: 1000, values: 60_000 };

/** How many records the first guesses rest on. */
export function headRecords(columns: number): number {
  return Math.min(HEAD.records, Math.ceil(HEAD.values / columns));
}

/** A file's column name as the table has it. One that is blank is named as MaxCompute names an unnamed column. */
export function columnName(heading: string, position: number): string {
  return heading.trim().toLowerCase() || `_c${position}`;
}

/** Of an error from a query that reads the file. */
export function isFileToBlame(error: unknown): error is ScoriaError {
  return error instanceof ScoriaError && !(error instanceof OutOfMemory);
}

export function excerpt(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}
