import type { TableSchema } from "../../catalog/table.js";
import { BadInput } from "../../engines/duckdb/errors.js";
import { literalSql } from "../../engines/sql/scalars.js";
import { ScoriaError } from "../../syntax/error.js";
import type { Value } from "../../types/value.js";
import type { Transaction } from "../transaction.js";
import { checkColumns, isRequired, matchColumns } from "./match-columns.js";
import { BAD_VALUE, Reading, significant } from "./reading.js";
import {
  excerpt,
  headRecords,
  type ImportContext,
  isFileToBlame,
  NO_VALUE,
  type Source,
  type TypedRead,
} from "./source.js";
import { OPPOSITE, readSql, type Spelling } from "./spelling.js";

/** The file cannot be read as this source reads it, and no value is to blame. */
export class UnreadableError extends ScoriaError {}

/** Of memory, for each thread. With less, the sample is drawn after the write. */
const ROOM_FOR_TWO_READERS = 256 << 20;

interface Occurrence {
  readonly record: number;
  readonly text: string | null;
}

/** A condition on the text of one column. */
interface Search {
  readonly reading: Reading;
  where(text: string): string;
}

/**
 * Loads a source into a table. It guesses each column's spelling from the first records and checks every value as it
 * writes, so a file that keeps to its beginning is read once. A value that breaks the guess either widens the column of a
 * new table, and the write starts over, or is reported. The first attempt is a typed read, where the source has one.
 */
export class Loader {
  private readonly readings: readonly Reading[];
  /** The first records have nothing in these columns. If the typed read finds the same, that spares a search. */
  private readonly takenForEmpty: Reading[] = [];

  private constructor(
    private readonly context: ImportContext,
    private readonly source: Source,
    private readonly existing: TableSchema | undefined,
  ) {
    checkColumns(context, source);
    const targets = existing && matchColumns(context, source, existing);
    this.readings = source.columns.map((column, i) => new Reading(source, column, targets?.[i], context.options));
  }

  /** A loader that has made its guesses. */
  static of(context: ImportContext, source: Source, existing: TableSchema | undefined): Promise<Loader> {
    return guessing(source, async () => {
      const loader = new Loader(context, source, existing);
      await loader.observeHead();
      await loader.settleConventions();
      return loader;
    });
  }

  /** Gives the number of rows loaded. */
  async load(transaction: Transaction, name: string): Promise<number> {
    const writeTyped = async (): Promise<number | BadInput | undefined> => {
      const typed = this.source.typedRead?.(
        this.readings.map((reading) => (this.takenForEmpty.includes(reading) ? NO_VALUE : reading.plainForm)),
        this.readings.map(({ needsDigits }) => needsDigits),
      );
      return typed && this.write(transaction, name, typed);
    };
    let outcome = await writeTyped();
    if (typeof outcome !== "number" && this.takenForEmpty.length > 0) {
      await guessing(this.source, async () => {
        await this.observeFirstValues(this.takenForEmpty.splice(0));
        await this.settleConventions();
      });
      outcome = await writeTyped();
    }
    if (typeof outcome === "number") return outcome;
    if (this.source.tentative) throw new UnreadableError("The first records are not like the others");
    while (typeof (outcome = await this.write(transaction, name)) !== "number") {
      if (!(await this.reviseSpellings())) throw outcome;
      await this.settleConventions();
    }
    return outcome;
  }

  /** Gives the number of rows, or a failure that the file is to blame for. No other is worth another attempt. */
  private async write(transaction: Transaction, name: string, typed?: TypedRead): Promise<number | BadInput> {
    const { existing, readings, source } = this;
    const columns = readings.map(({ column, type }) => ({ name: column.name, type }));
    const table = existing ?? transaction.createTable({ name, columns, partitionLevels: 0 });
    try {
      const rows = await transaction.write(name, this.selectSql(table, typed), {
        overwrite: false,
        thorough: true,
        expectedRows: source.expectedRows,
        original: readings.every((reading) => reading.isNative && !this.isRequired(reading))
          ? source.original
          : undefined,
        companion: async (wanted, signal) => {
          const sampleRows = this.context.bytesPerThread < ROOM_FOR_TWO_READERS ? 0 : wanted;
          const drawn = typed ? await typed.check(sampleRows, signal) : source.drawn?.(sampleRows);
          return drawn && this.selectSql(table, typed, drawn);
        },
      });
      this.noteDecisions();
      return rows;
    } catch (error) {
      if (existing === undefined) transaction.drop(name);
      if (error instanceof BadInput) return error;
      throw error;
    }
  }

  private async observeHead(): Promise<void> {
    const open = this.readings.filter(({ isNative }) => !isNative);
    if (open.length === 0) return;
    // One string a record is fetched much sooner than one a value.
    const texts = `to_json(list_transform([${open.map(({ column }) => column.text).join(", ")}], lambda text: left(text, 200)))`;
    const limit = headRecords(open.length);
    const fetched = await this.query(`SELECT ${texts} FROM ${this.source.from} LIMIT ${limit}`);
    const records = fetched.map(([json]) => JSON.parse(json as string) as (string | null)[]);
    open.forEach((reading, i) => reading.observe(records.map((record) => record[i]).filter((text) => text !== null)));
    if (records.length < limit) return;
    const unknown = open.filter(({ isUnknown }) => isUnknown);
    // A later value in one of them might settle the convention of another column.
    const canWait = unknown.every(({ isEmpty }) => isEmpty) && open.every(({ isAmbiguous }) => !isAmbiguous);
    if (canWait) this.takenForEmpty.push(...unknown);
    else await this.observeFirstValues(unknown);
  }

  private async observeFirstValues(unknown: readonly Reading[]): Promise<void> {
    const found = await this.findFirst(
      unknown.map((reading) => ({ reading, where: (text) => `${significant(text)} IS NOT NULL` })),
    );
    found.forEach((first, i) => first && unknown[i].observe([first.text!]));
  }

  /** Where 01/02/2024 or 1,234 has two readings, a value with only one decides: in its column, or else in another. */
  private async settleConventions(): Promise<void> {
    const undecided = new Map<Reading, Occurrence>();
    for (const reading of this.readings) {
      const ambiguous = await this.findAmbiguity(reading);
      if (ambiguous !== undefined) undecided.set(reading, ambiguous);
    }
    const proven = new Set(
      this.readings.filter(({ rival }) => rival === undefined).map(({ spelling }) => spelling?.convention),
    );
    for (const [reading, ambiguous] of undecided) {
      const convention = reading.spelling!.convention!;
      const followed = [convention, OPPOSITE[convention]].filter((candidate) => proven.has(candidate));
      if (followed.length === 1) {
        reading.follow(followed[0]);
        continue;
      }
      const [doubt, hint] =
        convention === "dmy" || convention === "mdy"
          ? ["the day or the month first", "Pass --date-order dmy or --date-order mdy."]
          : ["a decimal separator or a thousands separator", "Pass --decimal-separator . or --decimal-separator ,"];
      throw await this.valueError(reading, ambiguous, `${excerpt(ambiguous.text!)} could have ${doubt}`, hint);
    }
  }

  /** Rules out what the column's own values can, and gives the first value whose meaning is still open. */
  private async findAmbiguity(reading: Reading): Promise<Occurrence | undefined> {
    while (reading.isAmbiguous) {
      const [spelling, rival] = [reading.spelling!, reading.rival!];
      const differ = (text: string): string => `${readSql(spelling, text)} <> ${readSql(rival, text)}`;
      const searches = [misfits(spelling), misfits(rival), differ].map((where) => ({ reading, where }));
      const [fault, rivalFault, ambiguous] = await this.findFirst(searches);
      if (fault !== undefined) await this.reject(reading, spelling, fault);
      else if (rivalFault !== undefined) await this.reject(reading, rival, rivalFault);
      else return ambiguous;
    }
    return undefined;
  }

  /** After a write that met bad input: tells whether another attempt may succeed, or reports the first bad value. */
  private async reviseSpellings(): Promise<boolean> {
    const required = this.readings.filter((reading) => this.isRequired(reading));
    const converted = this.readings.filter(({ spelling }) => spelling !== undefined);
    const found = await this.findFirst([
      ...converted.map((reading) => ({ reading, where: misfits(reading.spelling!) })),
      ...required.map((reading) => ({ reading, where: (text: string) => `${text} IS NULL` })),
    ]);
    const faults = found.flatMap((fault, i) =>
      fault ? [{ fault, reading: converted[i] ?? required[i - converted.length] }] : [],
    );
    for (const { fault, reading } of faults.sort((a, b) => a.fault.record - b.fault.record)) {
      if (fault.text === null) throw await this.valueError(reading, fault, "the table requires a value here");
      await this.reject(reading, reading.spelling!, fault);
    }
    // The searches skip the columns of plain text, where the reader may yet find fault.
    if (faults.length === 0) await this.query(`SELECT max(hash(COLUMNS(*))) FROM ${this.source.from}`);
    return this.readings.filter((reading) => reading.expectPadding()).length + faults.length > 0;
  }

  private isRequired({ target }: Reading): boolean {
    return target !== undefined && isRequired(this.existing!, target);
  }

  private async reject(reading: Reading, spelling: Spelling, fault: Occurrence): Promise<void> {
    if (reading.reject(spelling, fault.text!)) return;
    if (reading.fitsAlone(fault.text!)) {
      const hint =
        "Write the whole column in one way: with the same separators, and with a time zone throughout or nowhere.";
      throw await this.valueError(reading, fault, `${excerpt(fault.text!)} is not written like the other values`, hint);
    }
    const hint = "Correct the value, or import into a column of a type that holds it, such as STRING.";
    throw await this.valueError(reading, fault, `cannot read ${excerpt(fault.text!)} as ${reading.type.text}`, hint);
  }

  private async valueError(
    reading: Reading,
    { record }: Occurrence,
    cause: string,
    hint?: string,
  ): Promise<ScoriaError> {
    const place = `${this.context.file}, ${await this.source.place(record)}, column ${reading.column.name}`;
    return new ScoriaError(`${place}: ${cause}`, undefined, hint);
  }

  /** The first record that meets each condition, in one pass. */
  private async findFirst(searches: readonly Search[]): Promise<(Occurrence | undefined)[]> {
    if (searches.length === 0) return [];
    const texts = searches.map(({ reading }, i) => `${reading.text} AS t${i}`);
    const items = searches.map(({ where }, i) => {
      const record = `CASE WHEN ${where(`t${i}`)} THEN record END`;
      return `min(${record}), arg_min(t${i}, ${record})`;
    });
    const [found] = await this.query(
      `SELECT ${items.join(", ")} FROM (SELECT row_number() OVER () AS record, ${texts.join(", ")} FROM ${this.source.from})`,
    );
    return searches.map((_, i) =>
      found[2 * i] === null ? undefined : { record: Number(found[2 * i]), text: found[2 * i + 1] as string | null },
    );
  }

  private selectSql(table: TableSchema, typed: TypedRead | undefined, from = (typed ?? this.source).from): string {
    const inputs = this.readings.map(
      ({ isNative, column }, i) => `${typed?.fields[i].sql ?? (isNative ? column.typed!.sql : column.text)} AS t${i}`,
    );
    const outputs = table.columns.map((column, ordinal) => {
      const i = this.existing === undefined ? ordinal : this.readings.findIndex(({ target }) => target === column);
      if (i < 0) return `${literalSql(column.defaultValue ?? null, column.type)} AS o${ordinal}`;
      const value = typed?.fields[i].isConverted ? `t${i}` : this.readings[i].valueSql(`t${i}`);
      return `${isRequired(table, column) ? `coalesce(${value}, ${BAD_VALUE})` : value} AS o${ordinal}`;
    });
    return `SELECT ${outputs.join(", ")} FROM (SELECT ${inputs.join(", ")} FROM ${from})`;
  }

  private noteDecisions(): void {
    for (const { column, spelling, misfit } of this.readings) {
      if (spelling?.remark !== undefined) this.context.note(`Column ${column.name} ${spelling.remark}.`);
      if (misfit !== undefined)
        this.context.note(`Column ${column.name} is STRING, because of values such as ${excerpt(misfit)}.`);
    }
  }

  private query(sql: string): Promise<Value[][]> {
    return this.context.query(sql).catch((error: unknown) => {
      if (!isFileToBlame(error)) throw error;
      throw new UnreadableError(`Cannot read ${this.context.file}: ${error.message.split("\n")[0]}`);
    });
  }
}

/** What a tentative source seems to lack, later records may supply. */
function guessing<T>(source: Source, guess: () => Promise<T>): Promise<T> {
  return guess().catch((error: unknown) => {
    throw source.tentative && isFileToBlame(error) ? new UnreadableError(error.message) : error;
  });
}

function misfits(spelling: Spelling): Search["where"] {
  return (text) => `${text} IS NOT NULL AND ${readSql(spelling, text)} IS NULL`;
}
