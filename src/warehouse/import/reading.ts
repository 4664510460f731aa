import type { TableColumn } from "../../catalog/table.js";
import { quoteString } from "../../engines/sql/scalars.js";
import { BOOLEAN, isNumeric, isString, isTemporal, type SqlType, STRING } from "../../types/type.js";
import { declaredNumbers, inferredNumbers } from "./number-spellings.js";
import type { ImportOptions, PlainForm, Source, SourceColumn } from "./source.js";
import { type Convention, fits, OPPOSITE, readSql, type Spelling } from "./spelling.js";
import { declaredTimes, inferredTimes } from "./time-spellings.js";

/** NULL in a column that is not text. In one that is, the source decides. */
export const NULL_MARKERS = ["", "\\N", "NULL", "null", "NA", "N/A", "n/a", "#N/A"];

/** It stops a write. Which value it was is found out afterwards. */
export const BAD_VALUE = "error('Bad value')";

/** How one column of a file is read: the spellings that fit all of its values seen so far, the likeliest first. */
export class Reading {
  readonly column: SourceColumn;
  /** A double would not do, for 99999999999999.99 would arrive as 99999999999999.98. */
  readonly needsDigits: boolean;
  private spellings: readonly Spelling[];
  private readonly possible: readonly Spelling[];
  private readonly seen: string[] = [];
  private lastRejected: string | undefined = undefined;
  /** A value has been seen with spaces around it. Trimming costs as much as converting, so it waits for one. */
  private padded = false;
  /** NULL has been seen spelled out. */
  private marked = false;

  /** `target` is the column of an existing table that receives it. */
  constructor(
    source: Source,
    column: SourceColumn,
    readonly target: TableColumn | undefined,
    options: ImportOptions,
  ) {
    this.needsDigits = column.asWritten !== undefined && target?.type.kind === "DECIMAL";
    this.column = this.needsDigits ? { ...column, text: column.asWritten! } : column;
    const presumeDot = source.separator !== "unknown";
    const separator = options.decimalSeparator ?? source.separator;
    const ruledOut = [options.dateOrder, separator].map((convention) => OPPOSITE[convention as Convention]);
    const all = target === undefined ? inferred(column, presumeDot) : declared(target.type, presumeDot);
    this.possible = all.filter(({ convention }) => convention === undefined || !ruledOut.includes(convention));
    this.spellings = this.isNative ? [] : this.possible;
  }

  /** The file's own type serves as it is. */
  get isNative(): boolean {
    const { typed } = this.column;
    return typed !== undefined && (this.target === undefined || this.target.type === typed.type);
  }

  /** Undefined for a column that needs no conversion: one of text, or of the file's own type. */
  get spelling(): Spelling | undefined {
    return this.target === undefined && this.seen.length === 0 ? undefined : this.spellings.at(0);
  }

  get type(): SqlType {
    return this.target?.type ?? this.column.typed?.type ?? this.spelling?.type ?? STRING;
  }

  /** Undefined unless DuckDB's own reader could have been left to convert the values seen so far. */
  get plainForm(): PlainForm | undefined {
    const pattern = this.padded || this.marked ? undefined : this.spelling?.plain;
    if (pattern === undefined) return undefined;
    const plain = new RegExp(`^${pattern}$`);
    return this.seen.every((text) => plain.test(text)) ? { type: this.type, pattern } : undefined;
  }

  /** No value has been seen that could settle the type. */
  get isUnknown(): boolean {
    return this.target === undefined && this.spellings.length > 0 && this.seen.length === 0;
  }

  /** Not even a word for NULL has been seen. */
  get isEmpty(): boolean {
    return this.seen.length === 0 && !this.marked;
  }

  get isAmbiguous(): boolean {
    return this.rival !== undefined && !this.spelling!.presumed;
  }

  /** A spelling of the opposite convention that also fits. */
  get rival(): Spelling | undefined {
    const convention = this.spelling?.convention;
    return convention && this.spellings.find((other) => other.convention === OPPOSITE[convention]);
  }

  /** SQL for the text to convert, which is NULL where the value is. */
  get text(): string {
    return isText(this.type) ? this.column.text : significant(this.column.text);
  }

  /** SQL for the value, given SQL for the column's text. It fails where the spelling does not fit. */
  valueSql(text: string): string {
    const { spelling } = this;
    if (spelling === undefined) return text;
    const isVerbatim = isText(this.type);
    const value = readSql(spelling, this.padded && !isVerbatim ? `trim(${text})` : text);
    return `coalesce(${value}, CASE WHEN ${isVerbatim ? `${text} IS NOT NULL` : isSignificant(text)} THEN ${BAD_VALUE} END)`;
  }

  /** Trims every value from now on. False if that changes nothing. */
  expectPadding(): boolean {
    const isNew = !this.padded && this.spelling !== undefined;
    this.padded = true;
    return isNew;
  }

  /** Keeps the spellings that fit the values. A declared column keeps some, so that reading it reports the misfit. */
  observe(values: readonly string[]): void {
    for (const value of values) {
      const text = value.trim();
      this.padded ||= text !== value;
      if (NULL_MARKERS.includes(text)) this.marked = true;
      else this.seen.push(text);
    }
    const fitting = this.spellings.filter((spelling) => fits(spelling, ...this.seen));
    if (fitting.length > 0 || this.target === undefined) this.spellings = fitting;
  }

  /** Gives up a spelling that a value has proven wrong. False if that leaves no way to read the column. */
  reject(spelling: Spelling, value: string): boolean {
    const rest = this.spellings.filter((other) => other !== spelling && fits(other, value));
    if (rest.length === 0 && this.target !== undefined) return false;
    this.seen.push(value);
    this.spellings = rest;
    this.lastRejected = value;
    return true;
  }

  /** It would be read, in a column that kept to its spelling. */
  fitsAlone(value: string): boolean {
    return !fits(this.spelling!, value) && this.possible.some((spelling) => fits(spelling, value));
  }

  follow(convention: Convention): void {
    this.spellings = this.spellings.filter((spelling) => spelling.convention !== OPPOSITE[convention]);
  }

  /** The value that made text of a column in which most values are something else. */
  get misfit(): string | undefined {
    if (this.target !== undefined || this.isNative || this.spellings.length > 0) return undefined;
    const { seen } = this;
    const examples = seen.filter((_, i) => i % Math.ceil(seen.length / EXAMPLES) === 0);
    for (const spelling of this.possible) {
      if (!examples.some((text) => fits(spelling, text))) continue;
      const misfits = seen.filter((text) => !fits(spelling, text));
      if (2 * misfits.length <= seen.length) return misfits.at(0) ?? this.lastRejected;
    }
    return this.seen.find((text) => LOOKALIKES.some((pattern) => pattern.test(text)));
  }
}

/** A spelling that fits none of so many values is taken not to fit most of the others. */
const EXAMPLES = 11;

/** Text that the user may have meant as something else: a date without its century, a number with a unit, or a debit. */
export const LOOKALIKES = [
  /^\d\d?([-/])(\d\d?|[a-z]{3})\1\d\d$|^\d\d\.\d\d\.\d\d$/i,
  /^-?\p{Sc} ?-?[\d.,]+$|^-?[\d.,]+ ?[\p{Sc}%]$/u,
  /^\(\p{Sc}?\d[\d.,]*\)$|^\d[\d.,]* ?([-+SH]|CR|DR)$/u,
];

/** SQL for the trimmed text, or NULL for a NULL marker. */
export function significant(text: string): string {
  return `CASE WHEN ${isSignificant(text)} THEN trim(${text}) END`;
}

/** DuckDB would make a join of each NOT IN, and plan a wide file in time cubic in its columns. */
function isSignificant(text: string): string {
  return `${text} IS NOT NULL AND list_position([${NULL_MARKERS.map(quoteString).join(", ")}], trim(${text})) IS NULL`;
}

function isText(type: SqlType): boolean {
  return isString(type) || type.kind === "BINARY";
}

function booleans(pattern: string): Spelling {
  return {
    type: BOOLEAN,
    pattern,
    plain: "(?:[Tt]rue|[Ff]alse|TRUE|FALSE)",
    convert: (text) => `lower(${text}) IN ('true', 't', 'yes', 'y', '1')`,
  };
}

function inferred({ quoted, asWritten }: SourceColumn, presumeDot: boolean): Spelling[] {
  if (quoted) return inferredTimes();
  return [booleans("true|false"), ...inferredNumbers(presumeDot, asWritten !== undefined), ...inferredTimes()];
}

function declared(type: SqlType, presumeDot: boolean): Spelling[] {
  if (isNumeric(type)) return declaredNumbers(type, presumeDot);
  if (isTemporal(type)) return declaredTimes(type);
  if (type === BOOLEAN) return [booleans("true|false|t|f|yes|no|y|n|1|0")];
  if (type === STRING) return [];
  const convert = (text: string): string => {
    if (type.kind === "BINARY") return `encode(${text})`;
    const value = type.kind === "CHAR" ? `rtrim(${text}, ' ')` : text;
    return `CASE WHEN length(${value}) <= ${type.precision} THEN ${value} END`;
  };
  return [{ type, pattern: ".*", convert }];
}
