import { readFileSync } from "node:fs";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from "vitest";
import { openSharedDatabase, type TestDatabase } from "../support/database.js";
import { ENDLESS_QUERY, numbers } from "../support/sql.js";
import { serve, type Served } from "../support/serve.js";
import { launchChromium, press, run, showTab, write } from "./harness.js";

const REPORT = `SELECT u.city, COUNT(*) AS visits
FROM visits v
JOIN users u ON u.id = v.user_id
GROUP BY u.city`;

let database: TestDatabase;
let server: Served;
let browser: Browser;
let page: Page;
/** Errors of the page, refusals by its policy, and requests to anywhere else. */
let faults: string[];

beforeAll(async () => {
  database = await openSharedDatabase();
  await database.db.run(`
    CREATE TABLE users AS SELECT n AS id, CONCAT('city ', n % 3) AS city FROM (${numbers(2)}) t;
    CREATE TABLE visits (user_id BIGINT, seconds BIGINT) PARTITIONED BY (ds STRING)
      CLUSTERED BY (seconds) INTO 2 BUCKETS;
    INSERT INTO visits PARTITION (ds)
    SELECT IF(n % 2 = 0, 7, n % 100), n, IF(n < 1000, '20240101', '20240102') FROM (${numbers(4)}) t`);
  [server, browser] = await Promise.all([serve("--warehouse", database.warehouse), launchChromium()]);
  page = await browser.newPage({
    viewport: { width: 1440, height: 900 },
    permissions: ["clipboard-read", "clipboard-write"],
  });
  page.setDefaultTimeout(120_000);
  const { origin } = new URL(server.address);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => !request.url().includes(origin) && faults.push(request.url()));
});

beforeEach(async () => {
  faults = [];
  await page.goto(server.address);
});

afterEach(() => expect(faults).toEqual([]));

afterAll(async () => {
  await browser.close();
  expect(await server.stop()).toBe(0);
  await database.dispose();
});

const texts = (selector: string) => expect.poll(() => page.locator(selector).allTextContents());
const cells = () => texts("[role=gridcell]");
const operator = (text: string) => page.locator(".operator", { hasText: text });

test("highlights, completes from the catalog, and marks an error until it is mended", async () => {
  await write(page, "SELECT citi FROM users u WHERE ");
  await texts(".sql-keyword").toEqual(["SELECT", "FROM", "WHERE"]);
  await page.keyboard.type("u.ci");
  await texts(".cm-completionLabel").toEqual(["city"]);
  await page.getByRole("option", { name: "city" }).click();
  await page.keyboard.type(" > ''");
  await texts(".cm-line").toEqual(["SELECT citi FROM users u WHERE u.city > ''"]);
  await texts(".cm-lintRange-error").toEqual(["citi"]);
  await page.getByTitle("List the problems").click();
  await texts(".cm-diagnosticText").toEqual([expect.stringMatching(/citi[^]*city/)]);
  await write(page, "SELECT city FROM users");
  await texts(".cm-lintRange-error").toEqual([]);
});

test("asks for parameters, runs a script or its selection, and keeps both over a reload", async () => {
  await write(page, "SELECT COUNT(*) FROM visits WHERE ds = '${day}';\nSELECT 'second'");
  await press(page, "Run");
  await expect.poll(() => page.evaluate("document.activeElement.labels?.[0].textContent")).toBe("day");
  await page.keyboard.type("20240101");
  await run(page);
  await cells().toEqual(["second"]);
  await showTab(page, "Result 1 · 1");
  await cells().toEqual(["1000"]);

  await page.reload();
  await cells().toEqual(["second"]);
  await page.getByLabel("day").fill("20240102");
  await page.getByRole("textbox", { name: "Script" }).press("ControlOrMeta+Home");
  await page.keyboard.press("Shift+End");
  await page.getByRole("button", { name: "Run selection" }).waitFor();
  await run(page);
  await cells().toEqual(["9000"]);
});

test("shows a failure with its place", async () => {
  await write(page, "SELECT 1;\nSELECT id FROM nowhere");
  await run(page, "Failed");
  await texts("[role=alert]").toEqual([expect.stringMatching(/^script:2:16: .*nowhere/)]);
  await texts(".source-mark").toEqual(["nowhere"]);
});

test("shows progress, cancels, commits nothing, and lists the run in the history", async () => {
  const script = `CREATE TABLE never AS ${ENDLESS_QUERY.replace(" FROM", " AS m FROM")}`;
  await write(page, script);
  await run(page, "Running, 0 of 1 step done");
  await showTab(page, "Plan");
  await page.locator(".stage.running").waitFor();
  await press(page, "Cancel");
  await page.getByText("Cancelled after").waitFor();
  await page.locator(".stage.stopped").waitFor();
  expect((await database.failure("SELECT * FROM never")).message).toContain("never");

  await write(page, "SELECT 'later'");
  await run(page);
  await showTab(page, "History");
  await page.getByRole("button", { name: /^cancelled CREATE TABLE never/ }).click();
  await press(page, "Restore its script");
  await texts(".cm-line").toEqual([script]);
});

test("reaches any of a million rows, with only those in view in the page", async () => {
  await write(page, `SELECT n FROM (${numbers(6)}) t ORDER BY n`);
  await run(page);
  await page.getByText("1,000,000 rows").waitFor();
  const shown = async () => (await page.getByRole("gridcell").allTextContents()).map(Number);
  await page.getByRole("grid").evaluate((grid) => (grid.scrollTop = grid.scrollHeight / 2));
  await expect.poll(async () => Math.round((await shown())[0] / 1000)).toBe(500);
  const [middle] = await shown();
  await page.getByRole("grid").hover();
  await page.mouse.wheel(0, 260);
  await expect.poll(async () => (await shown())[0]).toBe(middle + 10);
  await page.getByRole("grid").evaluate((grid) => (grid.scrollTop = grid.scrollHeight));
  await expect.poll(async () => (await shown()).at(-1)).toBe(999_999);
  expect((await shown()).length).toBeLessThan(40);
});

test("keeps markup and formulas as text in the grid, the plan, the clipboard and the download", async () => {
  const markup = "<img src=x onerror=alert(1)>";
  await write(page, `SELECT '${markup}' AS \`<b>\`, '=1+1' AS f, -5 AS n FROM users WHERE city <> '${markup}' LIMIT 1`);
  await run(page);
  await cells().toEqual([markup, "=1+1", "-5"]);
  await page.getByRole("gridcell", { name: "=1+1" }).click();
  await page.keyboard.press("Shift+ArrowRight");
  await page.keyboard.press("ControlOrMeta+c");
  await expect.poll(() => page.evaluate("navigator.clipboard.readText()")).toBe("'=1+1\t-5");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download CSV")]);
  expect(readFileSync(await download.path(), "utf8")).toBe(`\uFEFF<b>,f,n\n${markup},'=1+1,-5\n`);
  await showTab(page, "Plan");
  await operator("<img src=x").first().waitFor();
  expect(await page.locator("img[src=x]").count()).toBe(0);
});

test("imports a file, and says why it cannot", async () => {
  const form = page.getByRole("form", { name: "Import" });
  const buffer = Buffer.from("id,name\n1,\xba\xbc\xd6\xdd\n", "latin1");
  await form.locator("input[type=file]").setInputFiles({ name: "new towns.csv", mimeType: "text/csv", buffer });
  await press(page, "Import");
  await form.getByRole("alert").getByText("new towns.csv").waitFor();
  await form.getByLabel("Encoding").fill("gbk");
  await press(page, "Import");
  await form.getByText("Created new_towns: 1 row.").waitFor();
  await page.getByRole("tab", { name: "new_towns" }).waitFor();
  await write(page, "SELECT name FROM new_towns; DROP TABLE new_towns");
  await run(page);
  await cells().toEqual(["杭州"]);
});

test("leads from an operator to its source and its alternatives", async () => {
  await write(page, REPORT);
  await press(page, "Explain");
  await operator("HashJoin").click();
  await texts(".source-mark").toEqual([expect.stringContaining("u.id = v.user_id")]);
  const rows = page.getByRole("table", { name: "Alternatives" }).locator("tbody tr");
  expect(await rows.count()).toBeGreaterThan(1);
  expect(await rows.first().getByLabel("Chosen").count()).toBe(1);
  expect(await rows.first().textContent()).toMatch(/HashJoin.*users.* ms\w+/);

  const widthOf = (rows: string) => page.locator(".links path", { hasText: rows }).first().getAttribute("stroke-width");
  expect(Number(await widthOf("10,000 rows"))).toBeGreaterThan(2 * Number(await widthOf("100 rows")));
});

test("plans again for a cluster, a table's size and an objective", async () => {
  await write(page, REPORT);
  await press(page, "Explain");
  await showTab(page, "What if");
  await page.locator(".operator.source").first().waitFor();
  expect(await page.locator(".operator.exchange").count()).toBe(0);
  await page.getByLabel("Scale of visits").fill("9");
  await texts(".operator.source .rows").toContain("1B");
  for (const [typed, rows] of [
    ["1,234,567", 1_234_567],
    ["4e8", 4e8],
    ["2.5b", 2.5e9],
  ] as const) {
    const sized = page.waitForRequest((request) => request.postDataJSON()?.tableRows?.visits === rows);
    await page.getByLabel("Rows of visits").fill(typed);
    await sized;
  }
  await texts(".operator.source .rows").toContain("2.5B");
  await page.getByLabel("Workers").fill("50");
  await page.locator(".operator.exchange.changed").first().waitFor();

  const asked = page.waitForRequest((request) => request.postDataJSON()?.objective === "cost");
  await page.getByRole("region", { name: "Objective and cluster" }).getByLabel("Objective").selectOption("cost");
  expect((await (await asked).response())!.status()).toBe(200);
  await page.getByLabel("Workers").fill("0");
  await texts("[role=alert]").toEqual([expect.stringContaining("whole number of workers")]);
  await press(page, "Reset");
  await texts(".operator.exchange").toEqual([]);
});

test("after a run, puts actual rows beside estimates and marks the miss", async () => {
  // No statistic tells how many words a string has.
  await write(
    page,
    "SELECT COUNT(DISTINCT word) FROM users LATERAL VIEW EXPLODE(SPLIT(REPEAT('a ', id * 20), ' ')) t AS word WHERE word <> 'b'",
  );
  await run(page);
  await showTab(page, "Plan");
  await texts(".operator.source .rows").toEqual(["100 → 100"]);
  await texts(".operator.missed > b").toContain("Generate");
  await page.getByRole("region", { name: "Worst misses" }).getByRole("button", { name: "Generate" }).click();
  await page.getByText("Actual rows").waitFor();
});

test("shows a table's layout, partitions, histograms and hot keys, and lists a new table", async () => {
  await page.getByRole("button", { name: /^visits/ }).click();
  await page.getByText("hash clustered by (seconds) into 2 buckets").waitFor();
  await page.getByRole("img", { name: "Histogram from 0 to 9999" }).waitFor();
  await texts(".frequent.hot").toEqual(["751%"]);
  await texts("[aria-label=Partitions] tbody td:nth-child(2)").toEqual(["1,000", "9,000"]);
  await write(page, "CREATE TABLE fresh AS SELECT 1 AS a");
  await run(page);
  await page.getByRole("button", { name: /^fresh/ }).waitFor();
});

test("opens a file as Windows saves it, and names another encoding", async () => {
  const open = async (buffer: Buffer) => {
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, "Open")]);
    await chooser.setFiles({ name: "a.sql", mimeType: "", buffer });
  };
  await open(Buffer.from("\uFEFFSELECT\r\n'杭州'"));
  await texts(".cm-line").toEqual(["SELECT", "'杭州'"]);
  await open(Buffer.from("\uFEFFSELECT 1", "utf16le"));
  await texts("[role=alert]").toEqual([expect.stringContaining("a.sql is not UTF-8")]);
  await texts(".cm-line").toEqual(["SELECT", "'杭州'"]);
});

test("tells a visitor without the token where to get it", async () => {
  await page.goto(new URL("/?token=wrong", server.address).href);
  await texts("[role=alert]").toEqual([expect.stringContaining("Open the address that scoria ui printed")]);
});
