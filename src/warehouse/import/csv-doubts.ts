// Layouts that would load without an error, but probably not as the file was meant. Each may also be just what it seems,
// so none is corrected: the import stops, and an option says that it is.
import { ScoriaError } from "../../syntax/error.js";
import { type Cells, isSpelled, isTyped, kindOf } from "./csv-cells.js";
import { type CsvLayout, DATA_LIKE, DELIMITERS, MAX_TITLE_ROWS } from "./csv-layout.js";
import { bodyOf } from "./csv-repeats.js";
import { excerpt, type ImportContext } from "./source.js";

/** A run of spaces, or of signs other than those that names are made with. */
const SEPARATOR = / +|[^\p{L}\p{M}\p{N} _./()（）[\]"'-]+/gu;
/** A name, a unit, or the rule that some clients draw under a header. */
const LABEL = /^\D*\p{L}|^[([]?[%\p{Sc}][)\]]?$|^:?-{3,}:?$/u;

/** Text that is no column's name where all values below it are alike: addresses, and codes such as `SKU-10293`. */
const IDENTIFIERS = [/^[^\s@]+@[^\s@]+\.\w+$/, /^\w+:\/\//, /^[a-z]+[-_]?\d{5,}$/i, /^[\da-f-]{32,}$/i];

export function checkLayout(context: ImportContext, layout: CsvLayout, isNewTable: boolean): void {
  if (!layout.isDeclared) checkDelimiter(context, layout);
  if (context.options.header !== undefined) return;
  checkHeader(context, layout);
  // A table's own names and types show a title or units.
  if (!isNewTable) return;
  checkSecondHeader(context, layout);
  noteGuessedHeader(context, layout);
}

function noteGuessedHeader({ note }: ImportContext, layout: CsvLayout): void {
  const [{ record, info }] = layout.sample;
  const body = bodyOf(layout);
  if (body.length === 0 || record.some((_, i) => isTyped(body, i))) return;
  const header = `line ${info.lines} is the header: ${excerpt(record.join(layout.delimiter))}`;
  note(`Every column is text, so it is only a guess that ${header}. If it is data, pass --no-header.`);
}

function checkDelimiter(context: ImportContext, layout: CsvLayout): void {
  const { delimiter, headings, titles, padded, sample } = layout;
  const rows = sample.map(({ record }) => record);
  const refuse = (other: string): never => {
    const [cause, remedy] = /^ {2,}$/.test(other)
      ? ["columns lined up with spaces", "Save it with commas or tabs"]
      : DELIMITERS.includes(other)
        ? ["quotes around each whole line", "Remove them"]
        : [`${excerpt(other)} between its fields`, `Pass --delimiter '${other}'`];
    const hint = `${remedy}, or pass --delimiter '${delimiter}' to read it as it is.`;
    throw new ScoriaError(`${context.file} seems to have ${cause}`, undefined, hint);
  };
  if (/^\+-+(\+-+)*\+$/.test([...titles, headings][0][0])) refuse("  ");
  if (headings.length === 1) {
    const lines = rows.map(([cell]) => cell.trim());
    const other = /^".*" ".*"$/.test(lines[0]) ? " " : otherDelimiter(context, lines);
    if (other !== undefined) refuse(other);
  } else if (delimiter === "|" && headings.length % 2 === 1 && !/[\p{L}\p{N}]/u.test(headings[1])) {
    const inner = headings[1];
    if (rows.every((row) => row.every((cell, i) => i % 2 === 0 || cell === inner))) refuse(`|${inner}|`);
  } else if (delimiter === "," && titles.length === 1 && titles[0].length === 1) {
    // Where commas are not the delimiter, nothing puts quotes around Doe, Jane or 1,5.
    const isList = padded
      ? !headings.some((_, i) => isTyped(rows.slice(1), i))
      : rows.every((row) => isSpelled(row.join()));
    if (!isList) return;
    throw new ScoriaError(
      `${context.file}: ${excerpt(titles[0][0])} could be a title, or the name of one column whose values hold commas`,
      undefined,
      "Pass --delimiter , if it is a title, or --delimiter ';' if it is a name.",
    );
  }
}

/** One that splits a heading and the lines below it alike. Below a title, and for what prose has too, it takes more proof. */
function otherDelimiter({ note }: ImportContext, lines: readonly string[]): string | undefined {
  for (const [start, heading] of lines.slice(0, 3).entries()) {
    if (isSpelled(heading)) break;
    for (const separator of new Set(heading.match(SEPARATOR))) {
      const gap = separator === " " ? / +/ : / {2,}/;
      const split = (line: string): Cells => line.split(separator.startsWith(" ") ? gap : separator);
      const names = split(heading);
      const below = lines.slice(start + 1).filter((line) => !isSpelled(line));
      const rows = below.map(split).filter((row) => row.length === names.length);
      if (names.includes("") || 4 * rows.length <= 3 * (lines.length - start - 1)) continue;
      if (start === 0 && separator !== " " && !DELIMITERS.includes(separator)) return separator;
      // Neither "5 kg" nor "item 7" is two fields.
      const varies = names.every((_, i) => rows.some((row) => row[i] !== rows[0][i]));
      const hasFigures = names.some((name, i) => kindOf(name) === "text" && isTyped(rows, i));
      if (hasFigures && (varies || names.length > 2)) return separator;
      if (start === 0 && varies)
        note(`The file was read as one column. If ${excerpt(separator)} separates its fields, pass --delimiter.`);
    }
  }
  return undefined;
}

function checkHeader({ file }: ImportContext, layout: CsvLayout): void {
  const [{ record, info }] = layout.sample;
  const body = bodyOf(layout);
  const isLikeItsColumn = (cell: string, i: number): boolean => {
    const kind = kindOf(cell);
    if (kind === "text")
      return body.length > 0 && IDENTIFIERS.some((form) => form.test(cell) && body.every((row) => form.test(row[i])));
    return isTyped(body, i) && body.every((row) => (kindOf(row[i]) ?? kind) === kind);
  };
  const datum = record.find((cell, i) => DATA_LIKE.test(cell.trim()) || cell === "\\N" || isLikeItsColumn(cell, i));
  if (datum === undefined) return;
  throw new ScoriaError(
    `${file}, line ${info.lines}: expected column names, but ${excerpt(datum)} looks like data`,
    undefined,
    "Pass --no-header if the file has no header, or --header if this line is one. If it is a title, remove it.",
  );
}

/** Finds a row that has a word where a column's figures are about to begin, and no figure of its own. */
function checkSecondHeader({ file }: ImportContext, layout: CsvLayout): void {
  const body = bodyOf(layout);
  for (const [at, row] of body.slice(0, MAX_TITLE_ROWS).entries()) {
    // It may come again with each page.
    const below = body.slice(at + 1).filter((other) => row.length === 1 || other.some((cell, i) => cell !== row[i]));
    const isFirstOfItsKind = (cell: string, i: number): boolean =>
      body.slice(0, at).every((above) => above[i] !== cell && !isTyped([above], i));
    const label = row.find(
      (cell, i) =>
        LABEL.test(cell.trim()) && kindOf(cell) === "text" && isTyped(below, i, at + 2) && isFirstOfItsKind(cell, i),
    );
    if (label === undefined || row.some((_, i) => isTyped([row], i) && isTyped(below, i))) continue;
    const [first, second] = [layout.sample[0], layout.sample.find(({ record }) => record === row)!];
    throw new ScoriaError(
      `${file}, line ${second.info.lines}: ${excerpt(label)} looks like a column's name or unit, but line ${first.info.lines} was taken for the header`,
      undefined,
      "Remove the title above the header or the units below it. If this line is data, pass --header.",
    );
  }
}
