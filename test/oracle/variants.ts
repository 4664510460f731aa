import {
  type CostModel,
  describeCluster,
  type OptimizerOptions,
  perturbedCostModel,
  ruleNames,
} from "../../src/standalone.js";
import type { Choices } from "./generator/choices.js";

const DEFAULT_SHARE = 0.2;

/** A way to push the optimizer off its best plan. None may change the answer. */
export interface Variant {
  readonly disabledRules?: readonly string[];
  readonly costSeed?: number;
  /** Of the places where a checkpoint could stand, one in so many gets one. */
  readonly checkpointEvery?: number;
  readonly budget?: number;
  readonly workers?: number;
  readonly broadcastLimitBytes?: number;
}

/** Mostly other costs, and half of the time some rules off as well. Spark runs only plans for a cluster. */
export function variantOf(choose: Choices, onSpark: boolean): Variant {
  if (choose.chance(DEFAULT_SHARE)) return {};
  const disabledShare = choose.pick([0, 0, 0, 0, 0.05, 0.15, 0.4, 1]);
  return {
    disabledRules: ruleNames().filter(() => choose.chance(disabledShare)),
    costSeed: choose.between(1, 1_000_000),
    budget: choose.maybe(0.25, () => choose.pick([0, 1, 5, 30])),
    workers: onSpark ? 2 : choose.maybe(0.35, () => choose.pick([2, 8, 100])),
    broadcastLimitBytes: choose.maybe(0.4, () => 0),
    checkpointEvery: choose.maybe(0.15, () => choose.between(1, 4)),
  };
}

export function optionsOf({
  disabledRules,
  costSeed,
  budget,
  workers,
  broadcastLimitBytes,
  checkpointEvery,
}: Variant): OptimizerOptions {
  const cluster =
    workers === undefined ? undefined : describeCluster({ workers, coresPerWorker: 2, broadcastLimitBytes });
  const costModel = costSeed === undefined ? undefined : refusingNaN(perturbedCostModel(costSeed, cluster));
  let places = 0;
  const forceCheckpoint = checkpointEvery === undefined ? undefined : () => ++places % checkpointEvery === 0;
  return {
    disabledRules: new Set(disabledRules),
    costModel,
    budget,
    cluster,
    forceCheckpoint,
    ignoreSizes: costModel !== undefined,
    // With sizes ignored, it divides a plan into stored stages wherever it can.
    objective: costSeed !== undefined && costSeed % 48 === 0 ? "reliability" : undefined,
  };
}

/** An estimate that is no number seldom changes the rows, but leaves the search blind. */
function refusingNaN(model: CostModel): CostModel {
  return {
    cost(work) {
      const cost = model.cost(work);
      if (Number.isNaN(cost.cpu)) throw new Error(`The cost of a ${work.operator.op} is not a number`);
      return cost;
    },
  };
}
