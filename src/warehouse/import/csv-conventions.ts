// How a CSV file writes NULL and fractions, as far as its first rows show.
import { isTyped } from "./csv-cells.js";
import type { CsvLayout } from "./csv-layout.js";
import { bodyOf } from "./csv-repeats.js";
import { excerpt, type ImportContext, type Source } from "./source.js";

export const HIVE_NULL = "\\N";

const DECIMAL_COMMA = /^-?[\d.]+,(\d\d?|\d{4,})$/;
const GROUPED_BY_DOTS = /^-?[1-9]\d{0,2}\.\d\d0$/;

/** What is NULL even in a text column. The word NULL may be text, unless the file has it among figures too. */
export function nullMarkers({ options, note }: ImportContext, layout: CsvLayout): string[] {
  if (options.nullText !== undefined) return [];
  const body = bodyOf(layout);
  const columns = [...layout.headings.keys()].filter((i) => body.some((row) => row[i] === "NULL"));
  if (columns.some((i) => isTyped(body, i))) return [HIVE_NULL, "NULL"];
  if (columns.length > 0) note("The word NULL is kept in text columns. If it stands for no value, pass --null NULL.");
  return [HIVE_NULL];
}

/** Databases write a tab or a line break in such a file as `\t` or `\n`, but a Windows path looks the same. */
export function noteEscapes({ note }: ImportContext, layout: CsvLayout): void {
  if (layout.delimiter !== "\t") return;
  const cells = bodyOf(layout).flat();
  const escaped = cells.find((cell) => /\\[tn\\]/.test(cell));
  if (escaped !== undefined) note(`Backslashes are kept as text, and not read as escapes: ${excerpt(escaped)}`);
}

/** 1.500 is a fraction unless something speaks against it. A writer that pads it with zeros would pad 12 as well. */
export function decimalSeparatorOf(layout: CsvLayout): Source["separator"] {
  const body = bodyOf(layout);
  const raisesDoubt = (column: number): boolean => {
    const has = (form: RegExp): boolean => body.some((row) => form.test(row[column] ?? ""));
    return (has(DECIMAL_COMMA) || (has(GROUPED_BY_DOTS) && has(/^-?[1-9]\d{0,2}$/))) && isTyped(body, column);
  };
  return layout.delimiter === ";" || [...layout.headings.keys()].some(raisesDoubt) ? "unknown" : "probably .";
}
