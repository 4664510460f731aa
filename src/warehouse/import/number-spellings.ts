import { typeSql } from "../../engines/sql/scalars.js";
import { BIGINT, decimal, DOUBLE, isFloating, type SqlType } from "../../types/type.js";
import type { DecimalSeparator } from "./source.js";
import type { Spelling } from "./spelling.js";

const EXPONENT = String.raw`(?:e[+-]?\d{1,3})`;
const NOT_FINITE = "nan|[+-]?inf(?:inity)?";
/** Spaces, no-break spaces and apostrophes group thousands under either convention. */
const GAP = "[ \u00a0\u202f']";

/** In a whole number, a plain space would as likely mean a phone number. */
const NO_BREAK_SPACE = "[\u00a0\u202f]";

// These go over whole files, where V8 would take twice as long with counts such as {15}.
const PLAIN_ABOVE_ONE = String.raw`[1-9](?!${"\\d".repeat(15)})\d*(?:\.\d+(?<!${"[\\d.]".repeat(19)}))?`;
const PLAIN_BELOW_ONE = String.raw`0(?:\.(?=\d)0*(?:[1-9](?!${"\\d".repeat(17)})\d*)?)?`;

/** Without a sign. It has at most 17 digits that count, and 15 before the point, so that a DOUBLE keeps them. */
export const PLAIN_DOUBLE = String.raw`(?:${PLAIN_ABOVE_ONE}|${PLAIN_BELOW_ONE}|\d(?:\.\d{1,16})?[eE][+-]?\d\d?)`;

/** How digits are set out, and the SQL that turns that into a plain number. */
interface Notation {
  readonly separator: DecimalSeparator;
  readonly grouped: boolean;
  plain(text: string): string;
  readonly remark?: string;
}

const PLAIN: Notation = { separator: ".", grouped: false, plain: (text) => text };
const GROUPED: readonly Notation[] = [
  {
    separator: ".",
    grouped: true,
    plain: (text) => `translate(${text}, ', \u00a0\u202f''', '')`,
    remark: "has thousands separators",
  },
  {
    separator: ",",
    grouped: true,
    plain: (text) => `translate(${text}, ',. \u00a0\u202f''', '.')`,
    remark: "has a comma as its decimal separator, and any dot as a thousands separator",
  },
];

/** For a new table, the narrowest first. A leading zero or plus sign marks an id or a phone number, which stays text. */
export function inferredNumbers(presumeDot: boolean, fractionsAreDoubles = false): Spelling[] {
  const spellings: Spelling[] = [];
  for (const notation of [PLAIN, ...GROUPED]) {
    const { point, thousands } = marksOf(notation);
    const whole = String.raw`(?:0|[1-9]\d*${notation.grouped ? `|${groups(thousands)}|${groups(NO_BREAK_SPACE)}` : ""})`;
    const gapped = notation.grouped ? String.raw`|-?${groups(GAP)}${point}\d+` : "";
    const fraction = String.raw`-?${whole}|[+-]?${whole}?${point}\d+${gapped}`;
    const scientific = String.raw`${fraction}|[+-]?\d(?:${point}\d+)?${EXPONENT}|${NOT_FINITE}`;
    for (const type of notation.grouped ? [BIGINT] : [BIGINT, decimal(38, 0)]) {
      const integer = spell(type, `-?${whole}`, notation, presumeDot);
      spellings.push(
        notation.grouped ? integer : { ...integer, convention: undefined, convert: (text) => castTo(type, text) },
      );
    }
    const double = spell(DOUBLE, scientific, notation, presumeDot);
    const fits = (text: string): string => fitsDouble(text) + (fractionsAreDoubles ? ` OR contains(${text}, '.')` : "");
    spellings.push({
      ...double,
      convert: (text) => `CASE WHEN ${fits(notation.plain(text))} THEN ${double.convert(text)} END`,
    });
    spellings.push(spell(decimal(38, 18), fraction, notation, presumeDot));
  }
  return spellings;
}

/** For a column whose type is already settled. */
export function declaredNumbers(type: SqlType, presumeDot: boolean): Spelling[] {
  return [PLAIN, ...GROUPED].map((notation) => {
    const { point, thousands } = marksOf(notation);
    const whole = String.raw`(?:\d+${notation.grouped ? `|${groups(thousands)}|${groups(GAP)}` : ""})`;
    const number = String.raw`[+-]?(?:${whole}(?:${point}\d*)?|${point}\d+)${EXPONENT}?`;
    return spell(type, isFloating(type) ? `${number}|${NOT_FINITE}` : number, notation, presumeDot);
  });
}

function marksOf({ separator }: Notation): { point: string; thousands: string } {
  return separator === "." ? { point: "[.]", thousands: "," } : { point: ",", thousands: "[.]" };
}

function groups(mark: string): string {
  return String.raw`[1-9]\d{0,2}(?:${mark}\d{3})+`;
}

function spell(type: SqlType, pattern: string, notation: Notation, presumeDot: boolean): Spelling {
  const { separator: convention, remark } = notation;
  const convert = (text: string): string => {
    const plain = notation.plain(text);
    const value = castTo(type, plain);
    return `CASE WHEN ${isFloating(type) ? `isfinite(${value}) OR NOT regexp_matches(${plain}, '[0-9]')` : isExact(plain, type)} THEN ${value} END`;
  };
  if (notation !== PLAIN) return { type, pattern, convert, convention, remark };
  return { type, pattern, convert, convention, presumed: presumeDot, plain: plainNumber(type) };
}

/** A JSON number would be rounded twice on its way to a FLOAT. */
function plainNumber({ kind, scale }: SqlType): string | undefined {
  if (kind === "FLOAT") return undefined;
  if (kind === "DOUBLE") return `-?${PLAIN_DOUBLE}`;
  return String.raw`-?(?:[1-9]\d*|0)` + (scale === 0 ? "" : String.raw`(?:\.(?!${"\\d".repeat(scale + 1)})\d+)?`);
}

function castTo(type: SqlType, text: string): string {
  return `TRY_CAST(${text} AS ${typeSql(type)})`;
}

/** DuckDB's cast rounds extra digits away. */
function isExact(text: string, type: SqlType): string {
  return `CASE WHEN contains(${text}, 'e') OR contains(${text}, 'E')
    THEN ${castTo(DOUBLE, text)} = CAST(${castTo(type, text)} AS DOUBLE)
    ELSE NOT regexp_matches(${text}, '[.][0-9]{${type.scale}}0*[1-9]') END`;
}

/** A double prints with up to 17 digits, but holds every whole number only up to 15. */
function fitsDouble(text: string): string {
  const digits = `length(trim(regexp_replace(${text}, '[eE].*|[^0-9]', '', 'g'), '0'))`;
  return `strlen(${text}) <= 15 OR regexp_matches(${text}, '[eE]') OR (${digits} <= 17 AND NOT regexp_matches(${text}, '^[+-]?[0-9]{16}'))`;
}
