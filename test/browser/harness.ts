// Chromium, to drive the workbench.
import { execFileSync } from "node:child_process";
import { type Browser, chromium, type Page } from "playwright-core";

export function launchChromium(): Promise<Browser> {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
}

/** Replaces the editor's text. */
export async function write(page: Page, script: string): Promise<void> {
  await page.getByRole("textbox", { name: "Script" }).press("ControlOrMeta+a");
  await page.keyboard.insertText(script);
}

export function press(page: Page, name: string): Promise<void> {
  return page.getByRole("button", { name, exact: true }).click();
}

export function showTab(page: Page, name: string): Promise<void> {
  return page.getByRole("tab", { name, exact: true }).click();
}

/** Runs the editor's script, and waits for this run, not an earlier one, to reach the state. */
export async function run(page: Page, state = "Committed"): Promise<void> {
  const started = page.waitForResponse(
    (answer) => answer.url().endsWith("/runs") && answer.request().method() === "POST",
  );
  await page.keyboard.press("Control+Enter");
  const { id } = await (await started).json();
  await page.locator(`[data-run="${id}"]`).getByText(state).waitFor();
}
