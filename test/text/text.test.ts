import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openTestDatabase, scratchDirectory } from "../support/database.js";
import { checkText } from "./cases.js";

checkText(undefined, [1, 2, 3]);

test("a table's name that could pass for a path or a pattern is refused", async () => {
  const { failure } = await openTestDatabase();
  for (const name of ["..", "a/b", "a*", "-f", "a.b", "it's", "a\nb"]) {
    for (const object of ["TABLE", "VIEW"]) {
      const { message } = await failure(`CREATE ${object} \`${name}\` AS SELECT 1 AS a`);
      expect(message).toContain("letters, digits and underscores");
    }
  }
});

test("a path that DuckDB would take apart names the cause", async () => {
  const { failure } = await openTestDatabase();
  const folder = join(scratchDirectory(), "\\a*");
  mkdirSync(folder);
  writeFileSync(join(folder, "1.txt"), "1\n");
  const script = "CREATE EXTERNAL TABLE e (n INT) STORED AS TEXTFILE LOCATION '${folder}'; SELECT * FROM e";
  expect((await failure(script, { params: { folder } })).message).toContain("begins with a backslash");
});

test("a warehouse under a backslash takes writes to many files", async () => {
  const parent = scratchDirectory();
  const { rows } = await openTestDatabase({ warehouse: join(parent, "w\\b") });
  const script = `CREATE TABLE u (id INT) PARTITIONED BY (ds STRING) CLUSTERED BY (id) INTO 2 BUCKETS;
    INSERT INTO u PARTITION (ds) VALUES (1, 'a'), (2, 'b'); SELECT * FROM u ORDER BY id`;
  expect((await rows(script)).join(" ")).toBe("1,a 2,b");
  expect(readdirSync(parent)).toEqual(["w\\b"]);
});
