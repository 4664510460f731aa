// The tables and views of Spark's own catalog.
import type { ExternalTable, Table, TableColumn } from "../../catalog/table.js";
import { ScoriaError } from "../../syntax/error.js";
import { parseTypeText } from "../../types/text.js";
import { type SqlType, STRING } from "../../types/type.js";
import type { Value } from "../../types/value.js";
import type { EngineCatalog } from "../plan-runner.js";
import { SPARK_SQL } from "../sql/dialect.js";
import type { SparkEngine } from "./engine.js";
import { SparkError } from "./spark-error.js";
import type { Views, ViewSource } from "./views.js";

const { quoteIdentifier, quoteString, typeSql } = SPARK_SQL;

const NOT_FOUND = /^(TABLE_OR_VIEW|SCHEMA)_NOT_FOUND/;
const SIZE = /Statistics\(sizeInBytes=([\d.]+) ([KMGTP]?)i?B/;
const UNITS = ["", "K", "M", "G", "T", "P"];
/** A table of unknown size must never look fit to broadcast. */
const UNKNOWN_BYTES = 2 ** 36;
/** Low for a compressed column, so that a guess errs towards many rows. */
const BYTES_PER_VALUE = 2;

export class SparkCatalog implements EngineCatalog {
  private currentDatabase: string | undefined = undefined;

  constructor(
    private readonly engine: SparkEngine,
    private readonly views: Views,
  ) {}

  async find(name: string, database: string | undefined, signal: AbortSignal): Promise<Table | undefined> {
    const { engine } = this;
    const sql = (database === undefined ? [name] : [database, name]).map(quoteIdentifier).join(".");
    try {
      // A session would otherwise go on reading the files that the table had when it first looked.
      await engine.declare(`REFRESH TABLE ${sql}`, signal);
    } catch (error) {
      if (error instanceof SparkError && NOT_FOUND.test(error.condition)) return undefined;
      throw error;
    }
    const [found, [[plan]], description, qualifier] = await Promise.all([
      engine.schema(`SELECT * FROM ${sql}`, signal),
      engine.query(`EXPLAIN COST SELECT * FROM ${sql}`, signal),
      engine.query(`DESCRIBE TABLE EXTENDED ${sql}`, signal),
      database ?? this.current(signal),
    ]);
    const padded = charTypesIn(description);
    const columns = found.map((column): TableColumn => ({
      name: column.name.toLowerCase(),
      type: padded.get(column.name) ?? column.type ?? STRING,
    }));
    const unreadable = found.flatMap(({ type }, i) => (type === undefined ? [i] : []));
    const [rows, bytes] = [rowsIn(description), bytesIn(plan as string)];
    const guessed = bytes ?? UNKNOWN_BYTES;
    return {
      kind: "table",
      name: `${qualifier}.${name}`,
      columns,
      partitionLevels: 0,
      partitions: [],
      statistics: {
        rows: rows ?? Math.ceil(guessed / (BYTES_PER_VALUE * columns.length)),
        bytes: guessed,
        columns: [],
      },
      external: { sql, unreadable, bytes },
    };
  }

  source(table: Table): Promise<string> {
    return this.views.open(externalRows(table.columns, table.external!));
  }

  private async current(signal: AbortSignal): Promise<string> {
    this.currentDatabase ??= String((await this.engine.query("VALUES (current_database())", signal))[0][0]);
    return this.currentDatabase;
  }
}

/** Of the top of an explained plan. Spark says 8 EiB where it does not know. */
function bytesIn(plan: string): number | undefined {
  const match = SIZE.exec(plan.split("\n", 2)[1]);
  return match === null ? undefined : Math.round(Number(match[1]) * 1024 ** UNITS.indexOf(match[2]));
}

/** A query's schema shows a CHAR as a STRING, which would make its padding count. */
function charTypesIn(description: readonly Value[][]): Map<Value, SqlType> {
  const types = new Map<Value, SqlType>();
  for (const [name, text] of description) {
    if (name === "") break;
    const type = parseTypeText(String(text).split(" ")[0].toUpperCase());
    if (type?.kind === "CHAR") types.set(name, type);
  }
  return types;
}

/** Known after Spark's own ANALYZE. */
function rowsIn(description: readonly Value[][]): number | undefined {
  const line = description.findLast(([heading]) => heading === "Statistics");
  const match = /(\d+) rows/.exec(String(line?.[1]));
  return match === null ? undefined : Number(match[1]);
}

/** A view that gives the table our types. It keeps only its text, so each query sees the table as it then is. */
export function externalRows(columns: readonly TableColumn[], { sql, unreadable }: ExternalTable): ViewSource {
  const items = columns.map(
    (column, i) =>
      `${unreadable.includes(i) ? "CAST(NULL AS STRING)" : inOurType(column)} AS ${quoteIdentifier(column.name)}`,
  );
  const select = `SELECT ${items.join(", ")} FROM ${sql}`;
  return {
    identity: select,
    files: 0,
    define: (engine, name) => engine.declare(`CREATE TEMPORARY VIEW ${name} AS ${select}`),
  };
}

export function inOurType({ name, type }: TableColumn, column = quoteIdentifier(name)): string {
  if (type.kind === "CHAR") return `rtrim(CAST(${column} AS STRING))`;
  if (type.kind !== "TIMESTAMP") return `CAST(${column} AS ${typeSql(type)})`;
  const nanoseconds = `try_multiply(unix_micros(CAST(${column} AS TIMESTAMP)), 1000L)`;
  const message = quoteString(
    `Column ${name} holds a time outside the years 1678 to 2261, which are all that a TIMESTAMP has`,
  );
  return `COALESCE(${nanoseconds}, IF(${column} IS NULL, NULL, raise_error(${message})))`;
}

/** Only a column that is really read is a fault, so the table's other columns stay usable. */
export function checkReadable({ name, columns, external }: Table, ordinals: readonly number[]): void {
  const ordinal = external?.unreadable.find((unreadable) => ordinals.includes(unreadable));
  if (ordinal === undefined) return;
  throw new ScoriaError(
    `Column ${columns[ordinal].name} of Spark's table ${name} has a type that Scoria lacks, such as ARRAY, MAP or STRUCT`,
    undefined,
    "Leave the column out, or convert it in a Spark view.",
  );
}
