// Queries with their rows in any order, which each engine must give.
export const SETUP = `
  CREATE TABLE t AS SELECT * FROM VALUES (1, 'a,b', 10, 20), (2, 'c', 30, NULL), (3, NULL, 0, 0) v(id, tags, x, y);
  CREATE TABLE edges AS SELECT * FROM VALUES (1, 2), (1, 3), (3, 4), (8, 9) v(parent, child);`;

/** Each row as its cells with blanks between them. */
export const spelled = (rows: readonly object[]) => rows.map((row) => Object.values(row).map(String).join(" "));

export const TABLE_FUNCTIONS: [string, string[]][] = [
  ["SELECT id, tag FROM t LATERAL VIEW explode(split(tags, ',')) v AS tag", ["1 a", "1 b", "2 c"]],
  [
    "SELECT id, v.* FROM t LATERAL VIEW OUTER posexplode(split(tags, ',')) v",
    ["1 0 a", "1 1 b", "2 0 c", "3 null null"],
  ],
  [
    "SELECT id, key, value FROM t LATERAL VIEW OUTER explode(if(id = 1, map('x', x, 'y', y), NULL)) v",
    ["1 x 10", "1 y 20", "2 null null", "3 null null"],
  ],
  ["SELECT inline(array(named_struct('n', x, 's', tags), NULL)) FROM t WHERE id = 2", ["30 c", "null null"]],
  [
    "SELECT id, n FROM t LATERAL VIEW explode(array(array(x, y), slice(array(x), 1, 0))) a AS ns LATERAL VIEW OUTER explode(ns) b AS n WHERE id = 1",
    ["1 10", "1 20", "1 null"],
  ],
  ["SELECT tag FROM t LATERAL VIEW explode(split(tags, ',')) v AS tag WHERE 60 DIV x > 2", ["a", "b"]],
  ["SELECT id FROM t WHERE EXISTS (SELECT 1 FROM (SELECT explode(split(tags, ',')) AS tag) s WHERE tag = 'b')", ["1"]],
  ["SELECT explode(NULL)", []],
  ["SELECT stack(2, id, 'p', x) AS (n, s) FROM t WHERE id = 1", ["1 p", "10 null"]],
  ["SELECT trans_cols(1, id, x, y) AS (i, id, v) FROM t WHERE id < 3", ["1 1 10", "2 1 20", "1 2 30", "2 2 null"]],
  ["SELECT trans_array(1, ',', id, tags, 'z') AS (id, tag, z) FROM t", ["1 a z", "1 b null", "2 c z", "3 null z"]],
  [
    "SELECT id, p FROM t LATERAL VIEW trans_array(0, '|', replace(tags, ',', '|')) v AS p",
    ["1 a", "1 b", "2 c", "3 null"],
  ],
  ["SELECT count(*) FROM t LATERAL VIEW trans_array(0, ',', 'z', tags) v AS z, p WHERE z = 'z' OR id = 1", ["4"]],
  [`SELECT json_tuple('{"a": 1, "b": {"c": ["x"]}}', 'a', 'b.c[0]', 'd')`, ["1 x null"]],
  [
    "SELECT id, v.b FROM t LATERAL VIEW keyvalue_tuple(concat('b:', x), ';', ':', 'a', 'b') v AS a, b WHERE a IS NULL",
    ["1 10", "2 30", "3 0"],
  ],
  ["SELECT parse_url_tuple('http://a.cn/b?k=1&c:d=2', 'HOST', 'QUERY:c:d', 'REF')", ["a.cn 2 null"]],
  ["SELECT id, count(*), sum(n) FROM t LATERAL VIEW stack(2, x, y) v AS n GROUP BY id", ["1 2 30", "2 2 30", "3 2 0"]],
  ["SELECT DISTINCT id FROM t LATERAL VIEW stack(2, x, y) v AS n", ["1", "2", "3"]],
  [
    "SELECT id, child FROM t LATERAL VIEW stack(2, id, id + 7) v AS n JOIN edges ON parent = n",
    ["1 2", "1 3", "1 9", "3 4"],
  ],
  ["SELECT id, (SELECT max(n) FROM (SELECT stack(2, x, y) AS n) s) FROM t", ["1 20", "2 30", "3 0"]],
  ["SELECT n FROM t LATERAL VIEW stack(1, 60 DIV x) v AS n WHERE x > 0 AND n > 2", ["6"]],
  ["SELECT stack(2, (SELECT max(x) FROM t), id) AS n FROM t ORDER BY n DESC LIMIT 4", ["30", "30", "30", "3"]],
];

export const CLAUSES: [string, string[]][] = [
  ["SELECT * EXCEPT (tags) REPLACE (x + 1 AS x) FROM t WHERE id = 1", ["1 11 20"]],
  ["SELECT `(tags|x)?+.+` FROM t WHERE id = 1", ["1 20"]],
  ["SELECT t.`[xy]` FROM t WHERE id = 1", ["10 20"]],
  ["SELECT id FROM t DISTRIBUTE BY rand()", ["1", "2", "3"]],
  ["SELECT id AS k FROM t DISTRIBUTE BY k SORT BY x DESC LIMIT 1", ["2"]],
  ["SELECT x FROM t UNION ALL SELECT id FROM t CLUSTER BY x LIMIT 2", ["0", "1"]],
  ["SELECT wm_concat('-', id) FROM (SELECT * FROM t DISTRIBUTE BY 'k' SORT BY x DESC) s", ["2-1-3"]],
  ["SELECT * FROM edges PIVOT (sum(child) FOR parent IN (1, 3 AS three, 5))", ["5 4 null"]],
  [
    "SELECT id, c_n, c_top FROM t PIVOT (count(y) n, max(x) AS top FOR tags IN ('c' AS c)) p",
    ["1 0 null", "2 0 30", "3 0 null"],
  ],
  ["SELECT * FROM t UNPIVOT (v FOR k IN (x, y AS 'why')) WHERE id = 2", ["2 c x 30", "2 c why null"]],
  ["SELECT u.k, v FROM t UNPIVOT EXCLUDE NULLS (v FOR k IN (x, y)) u WHERE id = 2", ["x 30"]],
  ["SELECT k, a, b FROM t UNPIVOT ((a, b) FOR k IN ((x, y), (y, x))) WHERE id = 1", ["x_y 10 20", "y_x 20 10"]],
];

export const RECURSION: [string, string[]][] = [
  [
    `WITH RECURSIVE below(id, path) AS (
       SELECT 1, '1' UNION ALL SELECT child, concat(path, '/', child) FROM below JOIN edges ON parent = id)
     SELECT * FROM below`,
    ["1 1", "2 1/2", "3 1/3", "4 1/3/4"],
  ],
];

const needsDomain = (test: string) => `EXISTS (SELECT 1 FROM (SELECT * FROM edges WHERE ${test} LIMIT 1) one)`;

/** The rows that an inner subquery reads are both correlated and volatile, and must be drawn once. */
export const VOLATILE_CORRELATIONS: [string, string[]][] = [
  [
    `SELECT id, child FROM t LEFT JOIN edges e ON parent = id
       AND id + floor(rand()) IN (SELECT 99 FROM edges UNION ALL SELECT p.parent FROM edges p WHERE p.child = e.child)`,
    ["1 2", "1 3", "2 null", "3 4"],
  ],
  [
    `SELECT id, (SELECT count(*) FROM (SELECT rand() + t.x AS r FROM edges) a WHERE ${needsDomain("parent < a.r + 2")})
     FROM t`,
    ["1 4", "2 4", "3 4"],
  ],
  [
    `SELECT z, (SELECT max(s) FROM (SELECT concat(v.z, '/', floor(rand())) AS s FROM edges) a
       WHERE ${needsDomain("concat(parent, '') <> a.s")}) FROM VALUES (0.0), (-0.0) v(z)`,
    ["0.0 0.0/0", "-0.0 -0.0/0"],
  ],
];
