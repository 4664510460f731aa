// Takes the README's picture of the workbench.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launchChromium, press, run, showTab, write } from "../test/browser/harness.js";
import { serve } from "../test/support/serve.js";

const scratch = mkdtempSync(join(tmpdir(), "scoria-"));
const server = await serve("--warehouse", join(scratch, "warehouse"), "--param", "since=20240108");
const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, deviceScaleFactor: 1.5 });
  await page.goto(server.address);
  await write(page, readFileSync("examples/workbench/data.sql", "utf8"));
  await run(page);
  await write(page, readFileSync("examples/workbench/report.sql", "utf8"));
  await press(page, "Explain");
  await showTab(page, "What if");
  await page.getByLabel("Workers").fill("20");
  await page.locator(".operator.exchange").first().waitFor();
  await page.locator(".operator.join").first().click();
  await page.waitForTimeout(1000);
  await page.screenshot({ path: "docs/workbench.png" });
} finally {
  await Promise.all([browser.close(), server.stop()]);
  rmSync(scratch, { recursive: true });
}
