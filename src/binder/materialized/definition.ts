// Binds the query of a materialized view, and notes all that its rows depend on.
import type { Build, Footprint, Materialization } from "../../catalog/materialization.js";
import type { Catalog, Table, View } from "../../catalog/table.js";
import { BitSet, unionAll } from "../../plan/bit-set.js";
import { treeTraitsOf } from "../../plan/properties.js";
import { treesReached } from "../../plan/reach.js";
import type { Relation } from "../../plan/relation.js";
import { columnsOf, VOLATILE } from "../../plan/scalar.js";
import { scalarsOf } from "../../plan/traverse.js";
import { ScoriaError, type Span } from "../../syntax/error.js";
import { Context, type Rows } from "../context.js";
import type { Run } from "../run.js";
import { DEFAULT_SETTINGS, type Settings } from "../settings.js";
import { expandView } from "../views.js";

export type MaterializedView = Table & { readonly materialized: Materialization };

export interface Definition extends Pick<Build, "sources" | "footprint"> {
  readonly rows: Rows;
  /** Binding it asked for a table's partitions or rows, as `max_pt` does. */
  readonly inspects: boolean;
}

export interface Environment {
  readonly catalog: Catalog;
  readonly run: Run;
}

export function isMaterializedView(entry: Table | View | undefined): entry is MaterializedView {
  return entry?.kind === "table" && entry.materialized !== undefined;
}

/** `bind` gets a context without a clock, so that the rows depend on nothing but the names that it looks up. */
export function bindDefinition(
  { catalog, run }: Environment,
  settings: Settings,
  bind: (context: Context) => Rows,
): Definition {
  const sources = new Map<string, string>();
  const noting: Catalog = {
    names: () => catalog.names(),
    findExternal: (name, database) => checkedSource(catalog.findExternal?.(name, database)),
    find(name) {
      const found = checkedSource(catalog.find(name));
      sources.set(name, run.stampOf(found?.kind === "table" ? run.stored(found) : found));
      return found;
    },
  };
  let inspects = false;
  const inspecting = <T>(answer: T): T => {
    inspects = true;
    return answer;
  };
  const watching: Run = {
    columns: run.columns,
    stampOf: run.stampOf,
    hold: (name, held, holding) => run.hold(name, held, holding),
    unstoredRows: (table, alias) => run.unstoredRows(table, alias),
    stored: (table) => inspecting(run.stored(table)),
    noteRead: (table) => run.noteRead(table),
    evaluate: (plan) => inspecting(run.evaluate(plan)),
  };
  const rows = bind(new Context({ catalog: noting, settings, now: undefined, run: watching }));
  if (treesReached(rows.relation).some((tree) => (treeTraitsOf(tree) & VOLATILE) !== 0)) {
    throw new ScoriaError(
      "A materialized view cannot use a volatile function, such as rand, uuid or failif",
      undefined,
      AS_TABLE,
    );
  }
  return { rows: { ...rows, order: [] }, inspects, sources: [...sources], footprint: footprintOfRows(rows) };
}

const AS_TABLE = "Store the rows with CREATE TABLE name AS SELECT.";

function checkedSource<Entry extends Table | View | undefined>(found: Entry): Entry {
  if (found?.kind !== "table") return found;
  if (found.external !== undefined) {
    const message = `A materialized view cannot rest on the external table ${found.name}, whose changes nothing tracks`;
    throw new ScoriaError(message, undefined, AS_TABLE);
  }
  if (found.materialized === undefined) return found;
  const hint = `Select from the tables that ${found.name} reads.`;
  throw new ScoriaError(`A materialized view cannot rest on another one, such as ${found.name}`, undefined, hint);
}

/** The stored query of a view, with its columns in the order of the view's. */
export function bindStoredDefinition(environment: Environment, view: MaterializedView, span: Span): Definition {
  const { query, columnNames, settings } = view.materialized;
  const definition = bindDefinition(environment, { ...DEFAULT_SETTINGS, ...settings }, (context) =>
    expandView(context, { kind: "view", name: view.name, query, columnNames }, span),
  );
  const { rows } = definition;
  const names = view.columns.map(({ name }) => name);
  const columns = names.map((name) => rows.columns[rows.names.indexOf(name)]);
  if (rows.names.length !== names.length || view.columns.some(({ type }, i) => columns[i]?.type !== type)) {
    const message = `The query of materialized view ${view.name} no longer gives the columns that it was created with`;
    throw new ScoriaError(message, span, "Drop the view and create it again.");
  }
  return { ...definition, rows: { ...rows, columns, names } };
}

/** Whether the names in the query stand for the same entries as they did, which a rename to another project may change. */
export function readsSameNames(definition: Definition, build: Build): boolean {
  const found = ({ sources }: Pick<Build, "sources">): string[] =>
    sources.flatMap(([name, stamp]) => (stamp === "" ? [] : name));
  return String(found(definition)) === String(found(build));
}

/** Leaves out the tables of subqueries and of the padded side of a left join, which a query may do without. */
function footprintOfRows({ relation, columns }: Rows): Footprint {
  const nodes = new Set<Relation>([relation]);
  const read = [BitSet.ofIds(columns)];
  for (const node of nodes) {
    read.push(columnsOf(node.kind === "read" ? node.sources : scalarsOf(node)));
    if (node.kind === "read") nodes.add(node.shared.relation);
    else if (node.kind === "join" && node.joinKind === "left") nodes.add(node.inputs[0]);
    else for (const input of node.inputs) nodes.add(input);
  }
  const used = unionAll(read);
  return [...nodes].flatMap((node): Footprint => {
    if (node.kind !== "scan") return [];
    return [[node.table.name, node.columns.filter(({ id }) => used.has(id)).map(({ name }) => name)]];
  });
}
