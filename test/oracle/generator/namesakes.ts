// Half of the schemas name their columns after what Scoria or an engine makes up in SQL, so that a capture shows.
import type { Choices } from "./choices.js";
import type { Sql } from "./sql.js";

export const NAMESAKES: readonly string[] = [
  // Aliases of tables and columns.
  "t0 t1 t2 t3 c0 c1 c2 c3 c5 c8 o0 o1 p0 p1 f0 spool0 made best members member present run line subject",
  "pool written stored gone position value record cells parsed file external_files fields keys entries",
  // The parameters of lambdas.
  "a b c d e h i j k m n p s v w x y a0 v0 #0 #1 xs ks vs item whole text piece pair key sep sub start low high found",
  // The engines' own.
  "json filename file_index file_row_number rowid ordinality count col pos gid spark_grouping_id _metadata _we0",
].flatMap((names) => names.split(" "));

/** Each column of the generator's tables is one of these letters. */
const LETTERS = [..."kabxmsdtfygpqvoe"];

/** A name for each letter, or for none. */
export type Names = Readonly<Partial<Record<string, string>>>;

export function generateNames(choose: Choices): Names {
  const names = choose.chance(0.5) ? choose.sample(NAMESAKES, LETTERS.length) : [];
  // The stored struct has the fields n and s.
  if (names[LETTERS.indexOf("s")] === "n") names.reverse();
  return Object.fromEntries(names.map((name, i) => [LETTERS[i], name]));
}

/** A string, the start of a select item's alias, or a letter that is no field of a call's result. */
const TOKEN = /'(?:\\.|[^'\\])*'|\bc(?=\d)|(?<!\)\.)\b[a-z]\b/g;

/** Our side with other names. The parameters of its lambdas and the fields of its stored struct get them too. */
export function renamed({ ours, reference }: Sql, names: Names): Sql {
  if (Object.keys(names).length === 0) return { ours, reference };
  // The generator's own aliases, such as c1, make way.
  const rename = (token: string): string => (token === "c" ? "z" : token in names ? `\`${names[token]}\`` : token);
  return { ours: ours.replaceAll(TOKEN, rename), reference };
}
