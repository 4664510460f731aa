import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { stream } from "hono/streaming";
import { z } from "zod";
import type { LanguageService } from "../language/service.js";
import type { Database } from "../runtime/database.js";
import { reported } from "../runtime/report.js";
import { ScoriaError } from "../syntax/error.js";
import type { Transaction } from "../warehouse/transaction.js";
import type { Warehouse } from "../warehouse/warehouse.js";
import { MAX_SCRIPT_MEGABYTES, type Plan, type Session } from "./protocol.js";
import * as requests from "./requests.js";
import type { Runs } from "./runs.js";
import { clipboardText } from "./spreadsheet.js";
import { detailOf, listTables, partitionPageOf, tablesReadBy } from "./tables.js";
import { importUpload } from "./upload.js";

export interface Services {
  readonly session: Omit<Session, "script">;
  readonly db: Database;
  readonly warehouse: Warehouse;
  readonly language: LanguageService;
  readonly runs: Runs;
}

/** JSON takes up to six bytes for a character, and the parameters come on top. */
export const MAX_REQUEST_MEGABYTES = 8 * MAX_SCRIPT_MEGABYTES;

export function apiOf(services: Services): Hono {
  return new Hono()
    .get("/session", async (c) => c.json(await sessionOf(services)))
    .route("/", languageRoutes(services))
    .route("/", planRoutes(services))
    .route("/", runRoutes(services))
    .route("/", tableRoutes(services));
}

async function sessionOf({ session, runs }: Services): Promise<Session> {
  const [latest] = runs.list();
  const { script = "", params = {} } = (latest && (await runs.status(latest.id))?.request) ?? {};
  return { ...session, script, params: { ...params, ...session.params } };
}

/** The editor calls these as the user types. They plan, and run nothing. */
function languageRoutes({ language }: Services): Hono {
  return new Hono()
    .post("/diagnostics", async (c) => {
      const { script, params } = await bodyOf(c, requests.scriptRequest);
      return c.json(await language.diagnostics(script, params));
    })
    .post("/:question{complete|hover|definition}", async (c) => {
      const { script, offset, params } = await bodyOf(c, requests.placeRequest);
      const question = z.enum(["complete", "hover", "definition"]).parse(c.req.param("question"));
      return c.json((await language[question](script, Math.min(offset, script.length), params)) ?? null);
    });
}

function planRoutes({ db, warehouse }: Services): Hono {
  return new Hono().post("/explain", async (c) => {
    const [script, options] = requests.callOf(await bodyOf(c, requests.explainRequest));
    const { stages, cost, notes, prediction } = await db.explain(script, { ...options, signal: c.req.raw.signal });
    return reading(c, warehouse, (transaction): Plan => {
      return { stages, cost, notes, prediction, tables: tablesReadBy(stages, transaction) };
    });
  });
}

function runRoutes({ runs }: Services): Hono {
  return new Hono()
    .get("/runs", (c) => c.json(runs.list()))
    .post("/runs", async (c) => c.json(runs.start(await bodyOf(c, requests.runRequest))))
    .get("/runs/:id", async (c) => c.json(found(await runs.status(c.req.param("id")), "run")))
    .get("/runs/:id/plan", (c) => c.json(found(runs.plan(c.req.param("id")), "run")))
    .post("/runs/:id/cancel", async (c) => {
      await runs.cancel(c.req.param("id"));
      return c.json(found(await runs.status(c.req.param("id")), "run"));
    })
    .get("/runs/:id/results/:result", async (c) => {
      const { id, result } = requests.resultPlace.parse(c.req.param());
      const { row } = requests.rowRequest.parse(c.req.query());
      return c.json(found(await runs.results(id)?.blockAt(result, row), "row"));
    })
    .get("/runs/:id/results/:result/csv", (c) => {
      const { id, result } = requests.resultPlace.parse(c.req.param());
      const file = found(runs.results(id), "result");
      found(file.summaries.at(result), "result");
      return streamed(c, file.csv(result));
    })
    .post("/runs/:id/results/:result/cells", async (c) => {
      const { id, result } = requests.resultPlace.parse(c.req.param());
      const { rows, columns } = await bodyOf(c, requests.cellsRequest);
      const file = found(runs.results(id), "result");
      found(file.summaries.at(result), "result");
      async function* texts(): AsyncGenerator<string> {
        for await (const block of file.read(result, ...rows))
          yield clipboardText(block.map((row) => row.slice(...columns)));
      }
      return streamed(c, texts());
    });
}

function streamed(c: Context, pieces: AsyncIterable<string | Uint8Array>): Response {
  c.header("Content-Type", "text/plain; charset=utf-8");
  return stream(c, async (output) => {
    for await (const piece of pieces) {
      if (output.aborted) return;
      await output.write(piece);
    }
  });
}

function tableRoutes({ db, warehouse }: Services): Hono<{ Bindings: HttpBindings }> {
  return new Hono<{ Bindings: HttpBindings }>()
    .post("/import", async (c) => {
      const request = requests.importRequest.parse(c.req.query());
      // Node's own stream is quicker than the web's over it.
      return c.json(await importUpload(db, request, c.env.incoming, c.req.raw.signal));
    })
    .get("/tables", (c) => {
      const { containing } = requests.listRequest.parse(c.req.query());
      return reading(c, warehouse, (transaction) => listTables(transaction, containing));
    })
    .get("/table", (c) => {
      const { name } = requests.tableRequest.parse(c.req.query());
      return reading(c, warehouse, (transaction) => detailOf(found(transaction.find(name), "table"), transaction));
    })
    .get("/partitions", (c) => {
      const request = requests.partitionRequest.parse(c.req.query());
      return reading(c, warehouse, (transaction) => {
        const entry = transaction.find(request.name);
        return partitionPageOf(found(entry?.kind === "table" ? entry : undefined, "table"), request);
      });
    });
}

async function reading(
  c: Context,
  warehouse: Warehouse,
  read: (transaction: Transaction) => object,
): Promise<Response> {
  const transaction = warehouse.begin(c.req.raw.signal);
  try {
    return c.json(await read(transaction));
  } finally {
    await transaction.rollback();
  }
}

async function bodyOf<Body>(c: Context, schema: z.ZodType<Body>): Promise<Body> {
  if (Number(c.req.header("Content-Length") ?? Infinity) > MAX_REQUEST_MEGABYTES * 2 ** 20) {
    throw new HTTPException(413, { message: `A request must state its length, of up to ${MAX_REQUEST_MEGABYTES} MB.` });
  }
  return schema.parse(await c.req.json().catch(() => undefined));
}

function found<T>(value: T | undefined, noun: string): T {
  if (value === undefined) throw new HTTPException(404, { message: `There is no such ${noun}, or no longer.` });
  return value;
}

export function answerError(error: Error, c: Context): Response {
  if (error instanceof HTTPException) return c.json({ message: error.message }, error.status);
  if (error instanceof z.ZodError) return c.json({ message: z.prettifyError(error) }, 400);
  if (error instanceof ScoriaError) return c.json({ message: (reported(error) as Error).message }, 422);
  if (!c.req.raw.signal.aborted) console.error(error);
  return c.json({ message: `Internal error: ${error.message}` }, 500);
}
