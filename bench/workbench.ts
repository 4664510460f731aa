// Scrolls the workbench's grid through a million rows in Chromium, and times the frames.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launchChromium, run, write } from "../test/browser/harness.js";
import { serve } from "../test/support/serve.js";
import { numbers } from "../test/support/sql.js";

const FRAMES = 300;
const SCRIPT = `SELECT n, n % 97, n / 7, MD5(n), CONCAT('row ', n), n % 2 = 0, -n, n * n FROM (${numbers(6)}) t`;
/** Pixels of the scroll bar's range in each frame. */
const SPEEDS = { "A fast wheel": 40, "Dragging the bar": 20_000 };

/** For the page: the milliseconds of each frame, and whether it had cells to show. */
const scrolling = (pixels: number): string => `(async () => {
  const grid = document.querySelector("[role=grid]");
  const frames = [];
  for (let last = await new Promise(requestAnimationFrame); frames.length < ${FRAMES}; ) {
    grid.scrollTop += ${pixels};
    const now = await new Promise(requestAnimationFrame);
    frames.push([now - last, grid.querySelector("[role=gridcell]") !== null]);
    last = now;
  }
  return frames;
})()`;

const scratch = mkdtempSync(join(tmpdir(), "scoria-"));
const server = await serve("--no-history", "--warehouse", scratch);
const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(server.address);
  await write(page, SCRIPT);
  await run(page);
  console.log(
    `${await page.getByText("1,000,000 rows").textContent()}. ${await page.getByRole("status").textContent()}.`,
  );
  for (const [name, pixels] of Object.entries(SPEEDS)) {
    const frames = await page.evaluate<[number, boolean][]>(scrolling(pixels));
    const times = frames.map(([milliseconds]) => milliseconds).sort((a, b) => a - b);
    const [median, slow] = [0.5, 0.95].map((share) => times[Math.floor(share * FRAMES)].toFixed(1));
    const blank = frames.filter(([, isFilled]) => !isFilled).length;
    console.log(
      `${name}: median ${median} ms a frame, 95th percentile ${slow} ms, ${blank} of ${FRAMES} without cells`,
    );
  }
} finally {
  await Promise.all([browser.close(), server.stop()]);
  rmSync(scratch, { recursive: true });
}
