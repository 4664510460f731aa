import { SourceTracer } from "../binder/source-tracer.js";
import { type Position, ScoriaError, type Span } from "../syntax/error.js";
import { type Substituted, substituteParameters } from "../syntax/parameters.js";
import { changesTables, parseScript, type Statement } from "../syntax/parser.js";
import { locate } from "../syntax/position.js";
import { digestOf } from "../warehouse/kept-writes.js";
import { reported } from "./report.js";

/** What errors call it. */
export const PREAMBLE = "<preamble>";

export interface ScriptOptions {
  /** The text that replaces each `${name}`. */
  readonly params?: Readonly<Record<string, string | number | bigint>>;
  /** What errors call the script. */
  readonly file?: string;
  /** Whole lines that run first, such as a session's flags. They count in offsets, but not in line numbers. */
  readonly preamble?: string;
  /** Gives each operator of a plan its `source` and its `why`, and each finished step of a run its actual figures. */
  readonly inspect?: boolean;
}

/** A script that has been parsed whole, so that a slip in its last line costs no work. */
export class Script {
  readonly file: string;
  private readonly preambleLines: number;
  private readonly substituted: Substituted | undefined;
  readonly statements: readonly Statement[];
  readonly tracer: SourceTracer | undefined;
  /** Where an error without a span of its own belongs. */
  current: Statement | undefined = undefined;

  constructor(
    private readonly text: string,
    { params, file = "<script>", preamble = "", inspect }: ScriptOptions,
  ) {
    this.file = file;
    this.preambleLines = preamble.split("\n").length - 1;
    this.tracer = inspect ? new SourceTracer((span) => this.substituted!.originalSpan(span)) : undefined;
    try {
      if (typeof text !== "string") throw new ScoriaError("The script must be a string of SQL");
      this.substituted = substituteParameters((this.text = preamble + text), params && parameterTexts(params));
      this.statements = parseScript(this.substituted.text);
    } catch (error) {
      throw this.located(error);
    }
  }

  /** Whether it may do more than show rows. */
  get changesTables(): boolean {
    return this.statements.some(changesTables);
  }

  /** True only if running it all but surely takes an engine. */
  get hasQuery(): boolean {
    return this.statements.some(({ kind }) => kind === "query" || kind === "insert");
  }

  /** Of its text, with the parameters in place. */
  get digest(): string {
    return digestOf(this.substituted!.text);
  }

  lineOf({ span }: Statement): number {
    return this.positionOf(this.substituted?.originalSpan(span) ?? span).line;
  }

  /** The error to throw for one that arose while working on this script. */
  located(error: unknown, statement = this.current): unknown {
    if (!(error instanceof ScoriaError)) return reported(error);
    if (error.position !== undefined) return error;
    const span: Span | undefined = error.span ?? statement?.span;
    if (span === undefined) return reported(error);
    error.span = this.substituted?.originalSpan(span) ?? span;
    return reported(error, this.positionOf(error.span));
  }

  private positionOf(span: Span): Position {
    const position = locate(this.text, span, this.file);
    const line = position.line - this.preambleLines;
    return line > 0 ? { ...position, line } : { ...position, file: PREAMBLE };
  }
}

/** An unset variable or a Date would otherwise turn into text that silently matches no partition. */
function parameterTexts(params: Readonly<Record<string, unknown>>): Record<string, string> {
  const entries = Object.entries(params).map(([name, value]): [string, string] => {
    if (typeof value === "string" || typeof value === "bigint" || Number.isFinite(value)) return [name, String(value)];
    throw new ScoriaError(
      `Parameter ${name} must be a string or a number`,
      undefined,
      "Pass the text to put in its place.",
    );
  });
  return Object.fromEntries(entries);
}
