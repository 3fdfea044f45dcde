import { tlsFile } from '../../../test/support/tls-fixtures.ts';
import { runProgram } from '../../kafka/run-program.ts';
import type { Stage } from '../stage.ts';
import { goDriver } from './go-driver.ts';
import type { Client, Load } from './load.ts';
import { DISTINCT_RECORDS, payloadFile } from './payloads.ts';

/** As in go/actions.go. */
type Action = 'produce' | 'consume' | 'one-at-a-time' | 'transact' | 'commit' | 'cycle' | 'latency';

interface Options {
  readonly usesTls?: boolean;
  /** Records get this many keys, in turn. */
  readonly keys?: number;
  /** Records go to this many partitions in turn, and not where the client would put them. */
  readonly spreadOver?: number;
  /** The pace of `latency`, in records. */
  readonly perSecond?: number;
}

/** Resolves with the figures that the action prints. */
export async function runFranzGo(stage: Stage, action: Action, load: Load & Options): Promise<number[]> {
  const access = load.usesTls
    ? { servers: stage.tlsServers, caFile: tlsFile('ca.pem') }
    : { servers: stage.bootstrapServers };
  const job = { action, ...load, ...access, payloadFile: payloadFile(stage, load, DISTINCT_RECORDS) };
  const { stdout } = await runProgram(await goDriver(), [JSON.stringify(job)]);
  return stdout.split(' ').map(Number);
}

export function franzGo(action: Exclude<Action, 'latency'>, options?: Options): Client {
  return async (stage, load) => (await runFranzGo(stage, action, { ...load, ...options }))[0] ?? NaN;
}
