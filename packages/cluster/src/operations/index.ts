import { NotFoundError } from '../failure.ts';
import type { ClusterDescription } from '../local-cluster.ts';
import { checkInput, type TypeOf } from '../schema.ts';
import { clientSettings } from './client-settings.ts';
import { CLUSTER_OPERATIONS } from './cluster.ts';
import { FAULT_OPERATIONS } from './faults.ts';
import { KAFKA_OPERATIONS } from './kafka.ts';
import type { Operation } from './operation.ts';
import { PROCESS_OPERATIONS } from './processes.ts';
import { report } from './report.ts';
import { REQUEST_OPERATIONS } from './requests.ts';
import { SCOPE_OPERATIONS } from './scopes.ts';

/**
 * All that can be done to a cluster. The library's handles, the HTTP API with its OpenAPI document, the
 * command line and the dashboard's buttons are views of this table.
 */
export const OPERATIONS = {
  ...CLUSTER_OPERATIONS,
  clientSettings,
  ...KAFKA_OPERATIONS,
  ...PROCESS_OPERATIONS,
  ...FAULT_OPERATIONS,
  ...REQUEST_OPERATIONS,
  ...SCOPE_OPERATIONS,
  report,
};

export type OperationName = keyof typeof OPERATIONS;
export type InputOf<Name extends OperationName> = TypeOf<(typeof OPERATIONS)[Name]['input']>;
export type OutputOf<Name extends OperationName> = Awaited<ReturnType<(typeof OPERATIONS)[Name]['run']>>;
export type Call = <Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
  scopePath?: string,
) => Promise<OutputOf<Name>>;

/** A cluster as its handles see it, in this process or another. */
export interface Backend {
  readonly address: string;
  readonly call: Call;
  describe(): ClusterDescription;
  close(): Promise<void>;
}

/** Returns the operation, if there is one of that name and it takes that input. */
export function checkCall(name: string, input: unknown): Operation {
  if (!Object.hasOwn(OPERATIONS, name)) {
    throw new NotFoundError(
      `There is no operation '${name}'. There are ${Object.keys(OPERATIONS).join(', ')}.`,
    );
  }
  const operation: Operation = OPERATIONS[name as OperationName];
  checkInput(operation.input, input, name);
  return operation;
}
