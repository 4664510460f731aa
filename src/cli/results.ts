import type { Database } from "../runtime/database.js";
import type { StreamOptions } from "../runtime/options.js";
import { printable } from "../runtime/printable.js";
import { formatResults, type ResultFormat } from "./formats/format.js";
import { expectLargeResults } from "./heap.js";
import { print } from "./output.js";
import { showingProgress } from "./progress.js";

/** A shorter run would only pay for the change. */
const MANY_OUTPUTS = 20;

/** Runs a script, and prints its results as they come. */
export function printResults(
  db: Database,
  script: string,
  format: ResultFormat,
  options: StreamOptions & { readonly signal: AbortSignal },
): Promise<void> {
  return showingProgress(async (line) => {
    const onResumed = (label: string): void => {
      line?.yieldTo("\n");
      console.error(`Kept by an earlier run: ${printable(label)}`);
    };
    const batches = db.stream(script, { ...options, lineFormat: format.lines, onProgress: line?.hear, onResumed });
    let outputs = 0;
    for await (const output of formatResults(batches, format)) {
      if (++outputs === MANY_OUTPUTS) expectLargeResults();
      line?.yieldTo(output);
      await print(output, options.signal);
    }
  });
}
