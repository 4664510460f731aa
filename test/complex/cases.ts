// Expressions over complex types with the text of their values, for both engines.

export const SETUP = `
  CREATE TABLE t (id BIGINT, a ARRAY<BIGINT>, m MAP<STRING, INT>, s STRUCT<n: STRING, p: STRUCT<x: DOUBLE>>, csv STRING);
  INSERT INTO t VALUES
    (1, array(3, NULL, 1, 3), map('k', 1, 'j', NULL), named_struct('n', 'ann', 'p', named_struct('x', 1.5)), 'a,,b,,'),
    (2, array(), map(), named_struct('n', NULL, 'p', NULL), ''),
    (3, NULL, NULL, NULL, NULL);`;

/** An expression, then its value in each row of t, or in all of them. */
type Case = readonly [string, ...(string | null)[]];

export const CASES: Readonly<Record<string, readonly Case[]>> = {
  "stored values and their parts": [
    ["a", "[3, NULL, 1, 3]", "[]", null],
    ["m", "{k:1, j:NULL}", "{}", null],
    ["s", "{n:ann, p:{x:1.5}}", "{n:NULL, p:NULL}", null],
    ["a[0]", "3", null, null],
    ["a[id + 1]", "1", null, null],
    ["a[-id]", null],
    ["a[9223372036854775807]", null],
    ["m['k']", "1", null, null],
    ["m[csv]", null],
    ["map(1, 'one')[id]", "one", null, null],
    ["map(1, 'one')[1.5]", null],
    ["s.n", "ann", null, null],
    ["s.p.x", "1.5", null, null],
    ["t.s.p.x", "1.5", null, null],
    ["array(s, s).n", "[ann, ann]", "[NULL, NULL]", "[NULL, NULL]"],
    ["array(s)[0].p.x", "1.5", null, null],
    ["size(a)", "4", "0", "-1"],
    ["size(m)", "2", "0", "-1"],
    ["size(NULL)", "-1"],
    ["a IS NULL", "false", "false", "true"],
    ["s IS NULL", "false", "false", "true"],
  ],
  "constructors and casts": [
    ["array(1, 2.5)", "[1.0, 2.5]"],
    ["array(1.50BD, 10)", "[1.5, 10]"],
    ["array(array(), array(id), NULL)", "[[], [1], NULL]", "[[], [2], NULL]", "[[], [3], NULL]"],
    [
      "struct(DATE '2024-02-29', DATETIME '2024-02-29 01:02:03', TIMESTAMP '2024-02-29 01:02:03.000000004', X'41', TRUE, 0.1F)",
      "{col1:2024-02-29, col2:2024-02-29 01:02:03, col3:2024-02-29 01:02:03.000000004, col4:A, col5:true, col6:0.1}",
    ],
    ["named_struct('It\\'s `a\"', 1, '2', NULL)", "{it's `a\":1, 2:NULL}"],
    ["map(1, 'a', id, 'b')", "{1:b}", "{1:a, 2:b}", "{1:a, 3:b}"],
    ["CAST(a AS ARRAY<STRING>)", "[3, NULL, 1, 3]", "[]", null],
    ["CAST(array(1.9, -1.9) AS ARRAY<INT>)", "[1, -1]"],
    ["CAST(array(array('1.6')) AS ARRAY<ARRAY<INT>>)", "[[1]]"],
    ["CAST(m AS MAP<STRING, DOUBLE>)", "{k:1.0, j:NULL}", "{}", null],
    ["CAST(map(1.2, 'a', 1.7, 'b') AS MAP<INT, STRING>)", "{1:b}"],
    ["CAST(s AS STRUCT<p: STRING, n: STRUCT<y: INT>>)", "{p:ann, n:{y:1}}", "{p:NULL, n:NULL}", null],
    ["IF(id = 1, array(0.5), a)", "[0.5]", "[]", null],
    ["coalesce(m, map('z', 0))", "{k:1, j:NULL}", "{}", "{z:0}"],
  ],
  "functions of arrays": [
    ["array_contains(a, 1)", "true", "false", null],
    ["array_contains(a, 2)", "false", "false", null],
    ["array_contains(a, '3')", "true", "false", null],
    ["array_contains(a, IF(id = 1, NULL, id))", null, "false", null],
    ["array_position(a, 1)", "3", "0", null],
    ["array_remove(a, 3)", "[NULL, 1]", "[]", null],
    ["array_distinct(a)", "[3, NULL, 1]", "[]", null],
    ["array_union(a, array(7, 1))", "[3, NULL, 1, 7]", "[7, 1]", null],
    ["array_intersect(a, array(1, NULL, 3))", "[3, NULL, 1]", "[]", null],
    ["array_except(a, array(1))", "[3, NULL]", "[]", null],
    ["array_min(a)", "1", null, null],
    ["array_max(a)", "3", null, null],
    ["array_join(a, '--')", "3--1--3", "", null],
    ["array_join(a, '-', '?')", "3-?-1-3", "", null],
    ["sort_array(a)", "[NULL, 1, 3, 3]", "[]", null],
    ["sort_array(a, false)", "[3, 3, 1, NULL]", "[]", null],
    ["slice(a, 2, 2)", "[NULL, 1]", "[]", null],
    ["slice(a, -2, 9)", "[1, 3]", "[]", null],
    ["slice(a, 1, 0)", "[]", "[]", null],
    ["slice(a, -9, 2)", "[]", "[]", null],
    ["flatten(array(a, array(9)))", "[3, NULL, 1, 3, 9]", "[9]", null],
    ["concat(array(0), a)", "[0, 3, NULL, 1, 3]", "[0]", null],
    ["concat_ws('-', a)", "3-1-3", "", null],
    ["concat_ws('-', s.n, a)", "ann-3-1-3", null, null],
  ],
  "functions of maps and text": [
    ["map_keys(m)", "[k, j]", "[]", null],
    ["map_values(m)", "[1, NULL]", "[]", null],
    ["map_entries(m)", "[{key:k, value:1}, {key:j, value:NULL}]", "[]", null],
    ["map_concat(m, map('k', 5))", "{j:NULL, k:5}", "{k:5}", null],
    ["map_from_arrays(array_remove(array(1, 2), id * 9), array('x', 'y'))", "{1:x, 2:y}"],
    ["split(csv, ',')", "[a, , b]", "[]", null],
    ["size(split(csv, ','))", "3", "1", "-1"],
    ["size(split(csv, ',', false))", "5", "1", "-1"],
    ["size(split(',,', ','))", "0"],
    ["split('a|b.c', '\\\\|')", "[a, b.c]"],
    ["split('a1b22c3', '[0-9]+')", "[a, b, c]"],
    ["split('ab', '')", "[a, b]"],
    ["split('a1b', CAST(id AS STRING))", "[a, b]", "[a1b]", "[a1b]"],
    ["str_to_map('x=1,y=2=3,z,x=')", "{y:2=3, z:NULL, x:}"],
    ["str_to_map(csv, ',+', 'b')", "{a:NULL, :NULL}", "{:NULL}", null],
  ],
  JSON: [
    ["to_json(a)", "[3,null,1,3]", "[]", null],
    ["to_json(m)", '{"k":1,"j":null}', "{}", null],
    ["to_json(s)", '{"n":"ann","p":{"x":1.5}}', "{}", null],
    ["to_json(map(1, array('a\"\\n数', 'null', NULL)))", '{"1":["a\\"\\n数","null",null]}'],
    [
      "to_json(struct(TRUE, 1.50BD, DATE '2024-02-29', 1e10))",
      '{"col1":true,"col2":1.5,"col3":"2024-02-29","col4":1.0E10}',
    ],
    ["from_json(to_json(a), 'array<bigint>')", "[3, NULL, 1, 3]", "[]", null],
    ["from_json(to_json(m), 'map<string, int>')", "{k:1, j:NULL}", "{}", null],
    ["from_json(to_json(s), 'n string, p struct<x: double>')", "{n:ann, p:{x:1.5}}", "{n:NULL, p:NULL}", null],
    [`from_json('[1, "a", [2], 3]', 'array<int>')`, "[1, 3]"],
    [`from_json('{"a":1,"b":[1,2],"c":{},"d":"v","a":2}', 'map<string,string>')`, "{b:[1,2], c:{}, d:v, a:2}"],
    [
      `from_json('[{"userId":7,"ok":true,"t":["x"]},5]', 'array<struct<userId:int,ok:boolean,t:array<string>>>')`,
      "[{userid:7, ok:true, t:[x]}]",
    ],
    ["from_json(csv, 'array<string>')", null],
    ["from_json(csv, 'a int')", null],
    ["from_json('[1]', 'map<string,int>')", null],
    [`from_json('{"a":1}', 'array<string>')`, null],
  ],
  "generated arrays": [
    ["sequence(id, 2)", "[1, 2]", "[2]", "[3, 2]"],
    ["sequence(1, 7, id + 1)", "[1, 3, 5, 7]", "[1, 4, 7]", "[1, 5]"],
    ["sequence(1Y, a[0])", "[1, 2, 3]", null, null],
    [
      "sequence(DATE '2024-02-28', DATE '2024-03-01', id)",
      "[2024-02-28, 2024-02-29, 2024-03-01]",
      "[2024-02-28, 2024-03-01]",
      "[2024-02-28]",
    ],
    ["sequence(DATE '2024-01-01', DATE '2023-12-31')", "[2024-01-01, 2023-12-31]"],
    ["size(sequence(id, id + 9999))", "10000"],
    ["array_repeat(s.n, 3 - id)", "[ann, ann]", "[NULL]", "[]"],
    ["array_repeat('x', a[2])", "[x]", null, null],
    [
      "arrays_zip(a, array('x'))",
      "[{0:3, 1:x}, {0:NULL, 1:NULL}, {0:1, 1:NULL}, {0:3, 1:NULL}]",
      "[{0:NULL, 1:x}]",
      null,
    ],
    ["arrays_zip(a, a)[0].`1`", "3", null, null],
    ["arrays_overlap(a, array(1))", "true", "false", null],
    ["arrays_overlap(a, array(2))", null, "false", null],
    ["arrays_overlap(array(id), array(2))", "false", "true", "false"],
    ["map_from_entries(map_entries(m))", "{k:1, j:NULL}", "{}", null],
    ["map_from_entries(array(struct(1, 'a'), struct(id, 'b')))", "{1:b}", "{1:a, 2:b}", "{1:a, 3:b}"],
  ],
  lambdas: [
    ["transform(a, x -> x + id)", "[4, NULL, 2, 4]", "[]", null],
    ["transform(a, id -> id * 2 + t.id)", "[7, NULL, 3, 7]", "[]", null],
    ["transform(array(1, 2), x -> transform(array(10), y -> x + y + id))[1]", "[13]", "[14]", "[15]"],
    ["transform(array(1), x -> transform(array(5), x -> x))", "[[5]]"],
    ["transform(array(s), e -> e.p.x)", "[1.5]", "[NULL]", "[NULL]"],
    ["transform(a, x -> NULL)", "[NULL, NULL, NULL, NULL]", "[]", null],
    ["transform(array(1.5BD), x -> x * x / 2)", "[1.125]"],
    ["filter(a, x -> x > id)", "[3, 3]", "[]", null],
    ["any_match(a, x -> x = 1)", "true", "false", null],
    ["any_match(a, x -> x = 2)", null, "false", null],
    ["all_match(a, x -> x = 1)", "false", "true", null],
    ["all_match(a, x -> x > 0)", null, "true", null],
    ["zip_with(a, array(10), (x, y) -> nvl(x, 0) + nvl(y, 0))", "[13, 0, 1, 3]", "[10]", null],
    ["array_reduce(a, 0, (sum, x) -> sum + nvl(x, 0), sum -> sum * 10)", "70", "0", null],
    ["array_reduce(a, array('s'), (r, x) -> concat(array(x), r), r -> r)", "[3, 1, NULL, 3, s]", "[s]", null],
    [
      "array_sort(array(1, 3, 2, 3), (left, right) -> CASE WHEN left > right THEN -1 WHEN left < right THEN 1 ELSE 0 END)",
      "[3, 3, 2, 1]",
    ],
    ["map_filter(m, (k, v) -> v = id)", "{k:1}", "{}", null],
    ["transform_keys(m, (k, v) -> 'same')", "{same:NULL}", "{}", null],
    ["transform_values(m, (k, v) -> concat(k, v))", "{k:k1, j:NULL}", "{}", null],
  ],
};

/** One query for a group of cases, and the values that it should give, by expression. */
export function batchOf(cases: readonly Case[]) {
  return {
    query: `SELECT ${cases.map(([sql], i) => `${sql} AS c${i}`).join(", ")} FROM t ORDER BY id LIMIT 3`,
    expected: cases.map(([sql, ...values]) => [sql, ...[0, 1, 2].map((row) => values[row % values.length])]),
    byExpression: (rows: readonly (readonly unknown[])[]) =>
      cases.map(([sql], i) => [sql, ...rows.map((row) => row[i])]),
  };
}

/** Queries with their rows. */
export const QUERIES: readonly (readonly [string, (string | null)[][]])[] = [
  [
    "SELECT sort_array(collect_list(size(a) % 2)), collect_set(id * 0), collect_list(s.n) FROM t",
    [["[-1, 0, 0]", "[0]", "[ann]"]],
  ],
  [
    "SELECT map_agg(nullif(id, 2), s.n)[1], size(map_agg(id % 2, id)), histogram(nullif(id % 2 + 5, 9)) FROM t",
    [["ann", "2", "{5:1, 6:2}"]],
  ],
  [
    "SELECT map_union(m), map_union(map(id % 2, 'x', id + 5, 'y')), map_union(IF(id > 1, m, NULL)) FROM t",
    [["{j:NULL, k:1}", "{0:x, 1:x, 6:y, 7:y, 8:y}", null]],
  ],
  ["SELECT -histogram(id % 2)[1], histogram(id % 2)[0] - histogram(id % 2)[1] FROM t", [["-2", "-1"]]],
  ["SELECT map_agg(s.n, id), histogram(s.n) FROM t WHERE id > 1", [[null, null]]],
  ["SELECT collect_list(id), size(collect_set(id)) FROM t WHERE id > 9", [["[]", "0"]]],
  [
    "SELECT (SELECT collect_list(u.id) FROM t u WHERE u.id = t.id + 2), collect_list(id) OVER (ORDER BY id) FROM t ORDER BY id LIMIT 2",
    [
      ["[3]", "[1]"],
      ["[]", "[1, 2]"],
    ],
  ],
  [
    "SELECT s.n, count(*) FROM t GROUP BY s.n ORDER BY n LIMIT 9",
    [
      [null, "2"],
      ["ann", "1"],
    ],
  ],
  ["SELECT transform(sort_array(collect_list(id)), x -> x / sum(id) * 6) FROM t", [["[1.0, 2.0, 3.0]"]]],
  ["SELECT id FROM (SELECT id, a, id + 2 AS x FROM t) q WHERE any_match(a, e -> e = x)", [["1"]]],
  [
    "SELECT size(array_distinct(transform(array(1, 2), x -> r))) FROM (SELECT rand() AS r FROM t WHERE id = 1) q",
    [["1"]],
  ],
  ["SELECT t.id, u.m FROM t JOIN t u ON t.id = u.a[2] WHERE u.s IS NOT NULL", [["1", "{k:1, j:NULL}"]]],
  [
    "SELECT size(a) AS n FROM (SELECT a FROM t UNION SELECT array(0.5) UNION SELECT a FROM t) q ORDER BY n LIMIT 9",
    [["-1"], ["0"], ["1"], ["4"]],
  ],
  ["SELECT filter(a, x -> x < id + 1) FROM t WHERE id = 1 GROUP BY filter(a, x -> x < id + 1)", [["[1]"]]],
  ["SELECT count(a), count(m), count(s) FROM t WHERE id > 1 OR a IS NOT NULL", [["2", "2", "2"]]],
];
