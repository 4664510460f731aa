import { pathSql } from "../../engines/duckdb/scan-source.js";
import { quoteString, typeSql } from "../../engines/sql/scalars.js";
import { isTemporal, type SqlType } from "../../types/type.js";
import { PLAIN_DOUBLE } from "./number-spellings.js";
import { scratchText } from "./plain-file.js";
import { checkText } from "./plain-text.js";
import { type ImportContext, NO_VALUE, type PlainForm, type PlainForms, type TypedRead } from "./source.js";

/** What the records examined have shown of one column. */
export interface JsonField {
  /** They differ in case. */
  readonly keys: Set<string>;
  /** As `json_structure` names them, with JSON for an array or an object. */
  readonly kinds: Set<string>;
  /** Its numbers must arrive with the digits that they were written with. */
  readonly needsDigits?: boolean;
}

export interface JsonFile {
  readonly path: string;
  /** It is one array of objects. */
  readonly isArray: boolean;
  readonly bytes: number;
}

/** DuckDB's threads take so much of a file at a time, so a smaller one gains nothing from several. */
const BLOCK_BYTES = 32 << 20;

/**
 * A FROM item that adds each record's number. DuckDB's threads now and then swap blocks of JSON, or a last line that has
 * no end. To number the records takes one thread, and the true condition keeps them numbered.
 */
export function numberedSql(reader: string): string {
  return `(FROM (SELECT *, row_number() OVER () AS record FROM ${reader}) WHERE record % 2 < 2)`;
}

/** What each of DuckDB's JSON readers is told of the file. */
export function readerArguments({ path, isArray }: JsonFile): string {
  const format = isArray ? "array" : "newline_delimited";
  return `${pathSql(path)}, format = '${format}', compression = 'uncompressed', hive_partitioning = false`;
}

// DuckDB checks the syntax, so these need only tell where a value ends, and of what kind it is.
const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
/** It leaves out the fractions that are rounded, of which the user is told. */
const NUMBER = String.raw`(?:${PLAIN_DOUBLE}|[1-9]\d{15,})(?![\d.eE])`;
/** Up to 15 digits survive as a double. */
const SHORT_FRACTION_ONLY = String.raw`(?!(?=\d+\.)${"[\\d.]".repeat(17)})`;
/** The typed reader would make the text 1e-05 of 0.00001. */
const WITHOUT_EXPONENT = String.raw`(?!0\.0000|[\d.]+[eE])`;
const MAX_DEPTH = 5;

function nested(depth: number): string {
  return String.raw`[[{](?:[^"[\]{}\d]|${STRING}|${NUMBER}${depth === 1 ? "" : `|${nested(depth - 1)}`})*[\]}]`;
}

/**
 * Its check demands that no record has a key or a kind of value that those examined lack, and that keys keep one order,
 * so that none occurs twice. `keyOrders` are of the records examined.
 */
export function jsonTypedRead(
  context: ImportContext,
  file: JsonFile,
  fields: readonly JsonField[],
  keyOrders: readonly (readonly string[])[],
  wanted: PlainForms,
): TypedRead | undefined {
  const keys = fields.map((field) => [...field.keys][0]);
  // DuckDB takes no such key for the name of a column.
  if (fields.some((field) => field.keys.size > 1) || keys.some((key) => /^$|\p{Cc}/u.test(key))) return undefined;
  const forms = wanted.map((form, i) =>
    form && (form === NO_VALUE || isConvertible(fields[i], form.type)) ? form : undefined,
  );
  const members = mergeOrders(keyOrders).map((key) => {
    const i = keys.indexOf(key);
    return String.raw`(?:\s*${keyPattern(key)}: ?(?:${valuePattern(fields[i], forms[i])}|null)(?:,|(?=\s*\})))?`;
  });
  const { path, isArray } = file;
  const record = [isArray ? String.raw`[\s,[]*\{` : String.raw`\s*\{`, ...members, String.raw`\s*\}`];
  const columns = forms.map((form, i) => `${quoteString(keys[i])}: '${parsedType(form)}'`);
  const readerOf = (read: JsonFile): string => {
    const reader = `read_json(${readerArguments(read)}, records = true, columns = {${columns.join(", ")}})
      AS file(${forms.map((_, i) => `f${i}`).join(", ")})`;
    return read.bytes < BLOCK_BYTES ? numberedSql(reader) : reader;
  };
  return {
    from: readerOf(file),
    fields: forms.map((form, i) => {
      const value = `f${i}`;
      return { sql: form ? `CAST(${value} AS ${typeSql(form.type)})` : value, isConverted: form !== undefined };
    }),
    async check(sampleRows, signal) {
      const drawn = await checkText(path, { record, end: isArray ? /^\s*\]\s*$/ : /^\s*$/ }, sampleRows, signal);
      if (drawn === undefined) return undefined;
      const items = drawn.map((text) => text.slice(text.indexOf("{"))).join(",");
      return readerOf({ path: await scratchText(context, ["[", items, "]"]), isArray: true, bytes: items.length });
    },
  };
}

function parsedType(form: PlainForm | undefined): string {
  return form === undefined || isTemporal(form.type) ? "VARCHAR" : typeSql(form.type);
}

/** DuckDB would make a DECIMAL of a fraction's binary value, and not of its digits. */
function isConvertible({ kinds }: JsonField, type: SqlType): boolean {
  return type.kind !== "DECIMAL" && !kinds.has("JSON") && (isTemporal(type) || !kinds.has("VARCHAR"));
}

function valuePattern({ kinds, needsDigits }: JsonField, form: PlainForm | undefined): string {
  if (form !== undefined) return isTemporal(form.type) ? `"${form.pattern}"` : form.pattern;
  const unquoted = `-?${WITHOUT_EXPONENT}${needsDigits ? SHORT_FRACTION_ONLY : ""}${NUMBER}|true|false`;
  if (kinds.has("JSON")) return `${STRING}|${nested(MAX_DEPTH)}|${unquoted}`;
  return kinds.has("VARCHAR") ? `${STRING}|${unquoted}` : unquoted;
}

/** As it is, or with all but ASCII escaped, as Python writes it. */
function keyPattern(key: string): string {
  const text = JSON.stringify(key);
  const escaped = text.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const forms = new Set([Buffer.from(text).toString("latin1"), escaped]);
  return `(?:${[...forms].map((form) => form.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`;
}

/** Each key goes after the one that it follows where it first appears. */
function mergeOrders(orders: readonly (readonly string[])[]): string[] {
  const merged: string[] = [];
  const known = new Set<string>();
  for (const order of orders) {
    order.forEach((key, i) => {
      if (!known.has(key)) merged.splice(merged.indexOf(order[i - 1]) + 1, 0, key);
      known.add(key);
    });
  }
  return merged;
}
