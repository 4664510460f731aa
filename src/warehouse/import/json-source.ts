import { MAX_JSON_DEPTH } from "../../engines/duckdb/errors.js";
import { quoteString } from "../../engines/sql/scalars.js";
import { ScoriaError } from "../../syntax/error.js";
import { STRING } from "../../types/type.js";
import { type JsonField, jsonTypedRead, numberedSql, readerArguments } from "./json-typed-read.js";
import { expectedCount, findLine, type PlainFile } from "./plain-file.js";
import {
  columnName,
  excerpt,
  headRecords,
  type ImportContext,
  isFileToBlame,
  MAX_LINE_BYTES,
  type Source,
  type SourceColumn,
} from "./source.js";

/** A fraction with more digits than DuckDB's JSON parser keeps. */
const LONG_FRACTION = String.raw`"\s*:\s*-?(?:0\.0*[1-9]\d{17}|${Array.from({ length: 17 }, (_, i) => String.raw`[1-9]\d{${i}}\.\d{${16 - i},}[1-9]`).join("|")})`;

/** All up to the next number outside a string, and that number. */
const NEXT_NUMBER = String.raw`((?:"(?:[^"\\]|\\.)*"|-\D|[^"\d-])*)(-?\d[\d.eE+-]*)`;
/**
 * The record, with its numbers in quotes if one may have more than the 15 digits that survive as a double. A number
 * is put at its end for the while, or the search would fail there and start over inside a string.
 */
const WITH_DIGITS_KEPT = String.raw`CASE WHEN regexp_matches(json, '[0-9.]{17}')
  THEN left(regexp_replace(json || '0', ${quoteString(NEXT_NUMBER)}, '\1"\2"', 'g'), -3) ELSE json::VARCHAR END`;

/**
 * One object a line, or one array of objects. The columns are the keys of all the records, in order of appearance.
 * A `tentative` source looks only at the first records.
 */
export async function jsonSource(context: ImportContext, plain: PlainFile, tentative: boolean): Promise<Source> {
  const { path, head } = plain;
  const isArray = /^\s*\[/.test(head.toString("latin1"));
  const file = { path, isArray, bytes: plain.bytes };
  const reader = `read_json_objects(${readerArguments(file)})`;
  const expectedRows = expectedCount(plain, isArray ? "{" : "\n");
  const examined = headRecords(expectedCount(plain, '":') / expectedRows);
  const numbered = numberedSql(reader);
  const place = async (record: number): Promise<string> => {
    let seen = 0;
    const found = isArray ? undefined : await findLine(context.file, path, () => ++seen === record);
    return found === undefined ? `record ${record}` : `line ${found.line}`;
  };

  const shapes = await context
    .query(
      `SELECT json_structure(json), min(record), 
         bool_or(CASE WHEN regexp_matches(json, '[0-9.]{19}') THEN regexp_matches(json, ${quoteString(LONG_FRACTION)}) END),
         len(json_keys(json)) > list_unique(json_keys(json)), max(record), to_json(json_keys(arg_min(json, record)))
       FROM (FROM ${numbered} ${tentative ? `LIMIT ${examined}` : ""}) GROUP BY 1, 4 ORDER BY 2`,
    )
    .catch(async (error: unknown) => {
      if (!isFileToBlame(error)) throw error;
      if (!isArray) await checkLines(context.file, path);
      if (!isArray && /\r[^\n]/.test(head.toString("latin1")))
        throw new ScoriaError(`${context.file} ends its lines with CR alone`, undefined, "Save it with LF or CRLF.");
      throw new ScoriaError(`Cannot read ${context.file}: ${error.message}`);
    });

  const fields = new Map<string, JsonField>();
  const keyOrders: string[][] = [];
  for (const [structure, record, , , , keysJson] of shapes) {
    const fail = async (cause: string): Promise<never> => {
      throw new ScoriaError(`${context.file}, ${await place(Number(record))}: ${cause}`);
    };
    if (!(structure as string).startsWith("{") && structure !== '"JSON"') await fail("expected a JSON object");
    // An object would put keys such as "2024" first.
    const keys = JSON.parse(keysJson as string) as string[];
    const kinds = JSON.parse(structure as string) as Record<string, unknown>;
    if (new Set(keys.map((key) => columnName(key, 0))).size < keys.length) {
      await fail("a key occurs twice, and column names ignore case");
    }
    keyOrders.push(keys);
    for (const key of keys) {
      const kind = kinds[key];
      const name = columnName(key, 0);
      const field = fields.get(name) ?? { keys: new Set(), kinds: new Set() };
      fields.set(name, field);
      field.keys.add(key);
      field.kinds.add(typeof kind === "string" ? kind : "JSON");
    }
  }
  if (shapes.some((shape) => shape[2]))
    context.note(
      "JSON fractions were rounded to 17 digits, except in DECIMAL columns. Quote them to keep every digit.",
    );

  const pointers: string[] = [];
  const columns = [...fields].map(([name, { keys, kinds }]): SourceColumn => {
    const positions = [...keys].map((key) => pointers.push(quoteString(pointerTo(key))));
    const [text, asWritten] = ["cells", "written"].map(
      (list) => `coalesce(${positions.map((i) => `${list}[${i}]`).join(", ")})`,
    );
    if (!kinds.has("JSON")) return { name, text, asWritten, quoted: kinds.has("VARCHAR") };
    context.note(`Column ${name} holds arrays or objects, which are stored as JSON text.`);
    return { name, text, typed: { type: STRING, sql: text } };
  });
  const from = `(SELECT json_extract_string(json, [${pointers.join(", ")}]) AS cells,
    json_extract_string(${WITH_DIGITS_KEPT}, [${pointers.join(", ")}]) AS written FROM ${numbered})`;
  return {
    from,
    typedRead: (forms, needDigits) =>
      jsonTypedRead(
        context,
        file,
        [...fields.values()].map((field, i) => ({ ...field, needsDigits: needDigits[i] })),
        keyOrders,
        forms,
      ),
    tentative: tentative && shapes.some((shape) => Number(shape[4]) === examined),
    columns,
    expectedRows,
    separator: ".",
    place,
  };
}

function pointerTo(key: string): string {
  return `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

async function checkLines(file: string, path: string): Promise<void> {
  const found = await findLine(file, path, (text) => faultIn(text) !== undefined);
  if (found === undefined) return;
  const [cause, hint] = faultIn(found.text)!;
  throw new ScoriaError(`${file}, line ${found.line}: ${excerpt(found.text)} ${cause}`, undefined, hint);
}

function faultIn(line: string): [cause: string, hint: string] | undefined {
  if (Buffer.byteLength(line) > MAX_LINE_BYTES) return [`is longer than ${MAX_LINE_BYTES >> 20} MB`, "Divide it."];
  if (depthOf(line) > MAX_JSON_DEPTH)
    return [`is nested more than ${MAX_JSON_DEPTH} deep`, "Put that part in a string."];
  try {
    // Only half of a surrogate pair is written as an escape again.
    const half = /(?<!\\)(?:\\\\)*(\\ud[89a-f]..)/.exec(JSON.stringify(JSON.parse(line)))?.[1];
    return half === undefined ? undefined : [`has half of a character, ${half}`, "Complete it or remove it."];
  } catch {
    return ["is not valid JSON", "JSON Lines has one whole object on each line."];
  }
}

function depthOf(json: string): number {
  let [depth, deepest, isInString] = [0, 0, false];
  for (const [mark] of json.matchAll(/\\.|["[\]{}]/g)) {
    if (mark === '"') isInString = !isInString;
    else if (!isInString) deepest = Math.max(deepest, (depth += "[{".includes(mark) ? 1 : -1));
  }
  return deepest;
}
