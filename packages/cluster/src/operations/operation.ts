import type { LocalCluster } from '../local-cluster.ts';
import { about, anyText, choice, fields, integer, list, optional, type Schema } from '../schema.ts';

/** One thing that can be done to a cluster. It takes one JSON object, and gives another or nothing. */
export interface Operation<Input = unknown, Output = object | undefined> {
  /** Its description in the OpenAPI document and the docs. */
  readonly summary: string;
  readonly input: Schema<Input>;
  readonly output?: Schema<Output>;
  /** The input has been checked. */
  run(cluster: LocalCluster, input: Input): Output | Promise<Output>;
}

interface Definition<Input, Result> {
  readonly summary: string;
  readonly input: Schema<Input>;
  run(cluster: LocalCluster, input: Input): Result | Promise<Result>;
}

export function operation<Input, Output extends object>(
  definition: Definition<Input, NoInfer<Output>> & { readonly output: Schema<Output> },
): Operation<Input, Output>;
export function operation<Input>(definition: Definition<Input, void>): Operation<Input, undefined>;
export function operation(definition: Definition<unknown, unknown>): Operation<unknown, unknown> {
  return definition;
}

// What many operations take or give.

export const nothing = fields({});
export const brokerId = about(integer(0), "A broker's id.");
export const timeoutMs = optional(
  integer(0),
  "How long to wait. Default: the cluster's, which is 60,000 unless set.",
);

export const brokerDescription = fields({
  id: brokerId,
  state: choice(['starting', 'running', 'paused', 'hung', 'stopping', 'stopped']),
  pid: optional(integer(1), 'Absent while it is stopped.'),
  address: about(anyText(), '`host:port`, for Kafka clients.'),
  externalAddress: optional(anyText(), '`host:port` of the listener for `externalHost`.'),
  httpAddress: about(anyText(), '`host:port` of /metrics, /live, /ready and /state.'),
  logDirectories: list(anyText()),
  logFile: about(anyText(), 'What the process prints, from all its runs.'),
});
