import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import { type Backend, checkCall, InvalidInputError, type OperationName } from '@odradek/cluster';
import { UsageError } from '../admin/common/usage.ts';
import { findCluster } from '../cluster/registry.ts';
import type { Fields } from './fields.ts';

/** Gives `use` the chosen cluster and the typed input. Wrong input is a matter of flags, whether or not a cluster runs. */
export async function withInput(
  command: CommandUnknownOpts,
  name: OperationName,
  fields: Fields,
  use: (backend: Backend, input: never) => Promise<void>,
): Promise<void> {
  try {
    const input = fields.read();
    checkCall(name, input);
    const { backend } = await findCluster(command.opts());
    await use(backend, input as never);
  } catch (error) {
    throw error instanceof InvalidInputError ? new UsageError(fields.reword(error.message)) : error;
  }
}
