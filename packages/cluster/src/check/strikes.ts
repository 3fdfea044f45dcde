// The faults of a check. Each is something that a Kafka cluster, a network or a supervisor does in production.
import { type Random, randomBelow, seededRandom } from '@odradek/platform';
import type { FaultOptions } from '../api.ts';
import { NotFoundError } from '../failure.ts';
import { type Evidence, type FedRecord, isTransactional, wasCarriedOut } from './evidence.ts';
import { nowMs } from './supervisor.ts';
import type { Trial } from './trial.ts';
import { COMMIT_PATIENCE_MS, type Workload } from './workloads.ts';

/** Long enough for a leader to answer, if it waits for no follower. */
const ANSWER_PATIENCE_MS = 300;
/** Clients send a heartbeat every 3 s by default. */
const HEARTBEAT_PATIENCE_MS = 3500;
/** A write that was lost may be made good by chance, when something else has its input read again. */
const WEAK_ACKS_STRIKE_COUNT = 3;

export interface Strike {
  readonly name: string;
  /** Says whether it struck. All is healed by then. */
  run(trial: Trial, workload: Workload): Promise<boolean>;
}

function pick<T>(random: Random, choices: readonly [T, ...T[]]): T {
  return choices[randomBelow(random, choices.length)] ?? choices[0];
}

async function strikeOnce(
  trial: Trial,
  workload: Workload,
  options: FaultOptions,
  mayMiss?: boolean,
): Promise<boolean> {
  const fault = await trial.cluster.inject(options);
  await workload.provoke(fault, mayMiss);
  await fault.clear();
  if ((await fault.hits()) === 0) return false;
  const { lastBroker } = await fault.fired(trial.wait);
  if (options.action === 'kill' && lastBroker !== undefined) await revive(trial, lastBroker);
  return true;
}

async function revive(trial: Trial, broker: number): Promise<void> {
  trial.evidence.brokerDeaths.push({ timeMs: nowMs(), broker });
  await trial.cluster.heal();
  await trial.cluster.broker(broker).start();
  await trial.cluster.waitUntilHealthy(trial.wait);
}

const aimed = (name: string, options: FaultOptions, mayMiss?: boolean): Strike => ({
  name,
  run: (trial, workload) => strikeOnce(trial, workload, options, mayMiss),
});

const killLeader = (topic: string): Strike => ({
  name: 'a leader killed with records that it had not replicated',
  async run(trial, workload) {
    const { cluster, evidence } = trial;
    const hold = await cluster.inject({ api: 'Produce', topic, action: 'hold', count: 'unlimited' });
    await workload.provoke(hold);
    const { lastBroker: leader = 0 } = await hold.fired(trial.wait);
    await cluster.cut(leader, 'brokers');
    await hold.release();
    const isAnswered = (): boolean =>
      evidence.requests.some((it) => it.fault?.id === hold.id && it.broker === leader);
    await trial.until(isAnswered, { limitMs: ANSWER_PATIENCE_MS, withoutRestart: true });
    await cluster.broker(leader).kill();
    await revive(trial, leader);
    return true;
  },
});

const rebalance = (topic: string, group: string): Strike => ({
  name: 'a rebalance in the middle of a batch',
  async run(trial, workload) {
    const { cluster, evidence } = trial;
    const hold = await cluster.inject({ api: 'Produce', topic, action: 'hold', when: 'after' });
    await workload.provoke(hold);
    const knownCount = evidence.requests.length;
    const isSeen = (...apis: string[]): boolean =>
      evidence.requests.slice(knownCount).some(({ api }) => apis.includes(api));
    try {
      await cluster.rebalance(group, trial.wait);
      await trial.until(() => isSeen('Heartbeat', 'ConsumerGroupHeartbeat'), {
        limitMs: HEARTBEAT_PATIENCE_MS,
      });
    } catch (error) {
      // The application has left its group meanwhile.
      if (error instanceof NotFoundError) return false;
      throw error;
    } finally {
      await hold.release();
    }
    return trial.until(() => isSeen('SyncGroup', 'ConsumerGroupHeartbeat'), { limitMs: COMMIT_PATIENCE_MS });
  },
});

/** Holds back the request that would store the output, to see whether the application commits regardless. */
const killAfterCommit = (write: Omit<FaultOptions, 'action'>): Strike => ({
  name: 'kill -9 of the application with a write under way, once it has had time to commit',
  async run(trial, workload) {
    const { cluster, evidence } = trial;
    const fedCount = evidence.fed.length;
    const hold = await cluster.inject({ ...write, action: 'hold', count: 'unlimited' });
    // It stands behind the hold, so that what was on its way dies with the process.
    const loss = await cluster.inject({ ...write, action: 'disconnect', count: 'unlimited' });
    await workload.provoke(hold);
    const isCommitted = ({ partition, offset }: FedRecord): boolean =>
      evidence
        .onInput('OffsetCommit', partition)
        .some((it) => wasCarriedOut(it.request) && (it.part.offset ?? 0) > offset);
    await trial.until(() => evidence.fed.slice(fedCount).some(isCommitted), {
      limitMs: COMMIT_PATIENCE_MS,
      withoutRestart: true,
    });
    await trial.application.kill();
    await hold.release();
    await trial.until(() => !trial.pending.some(({ fault }) => fault?.id === hold.id), {
      withoutRestart: true,
    });
    await loss.clear();
    await trial.restart();
    return true;
  },
});

const killAfterWrite = (write: Omit<FaultOptions, 'action'>): Strike => ({
  name: 'kill -9 of the application just after a write',
  async run(trial, workload) {
    const hold = await trial.cluster.inject({ ...write, action: 'hold', when: 'after' });
    await workload.provoke(hold);
    await trial.application.kill();
    await hold.release();
    await trial.restart();
    return true;
  },
});

/** From what the application did while nothing failed. The same seed and the same habits give the same schedule. */
export function planStrikes({ settings, sends, requests }: Evidence, seed: number): Strike[] {
  const { input, output: topic } = settings;
  const random = seededRandom(seed);
  const produce = { api: 'Produce', topic };
  const usesTransactions = sends.some(isTransactional);
  const write = usesTransactions ? { api: 'EndTxn' } : produce;
  const groupOf = (...apis: string[]): string | undefined =>
    requests.find(({ api }) => apis.includes(api))?.groups[0];
  const joinedGroup = groupOf('JoinGroup', 'ConsumerGroupHeartbeat');
  const hasStrongAcks = sends.every(({ request }) => request.acks === -1);

  const errors: [FaultOptions, ...FaultOptions[]] = [{ action: 'error', error: 'NOT_LEADER_OR_FOLLOWER' }];
  // A leader gives these only to a producer that waits for the followers.
  if (hasStrongAcks)
    errors.push(
      { action: 'error', error: 'NOT_ENOUGH_REPLICAS' },
      { action: 'errorAfter', error: 'REQUEST_TIMED_OUT' },
    );
  const retriable = pick(random, errors);
  // A transactional producer retries by itself. Only an error that it does not retry makes the application abort.
  const failure: FaultOptions =
    input && usesTransactions ? { action: 'error', error: 'UNKNOWN_SERVER_ERROR' } : retriable;
  const commitApi = usesTransactions
    ? pick(random, groupOf('TxnOffsetCommit') === undefined ? ['EndTxn'] : ['EndTxn', 'TxnOffsetCommit'])
    : input && groupOf('OffsetFetch') && 'OffsetCommit';
  const when = pick(random, ['before', 'after'] as const);

  const strikes = [
    aimed('a lost acknowledgement', { ...produce, action: 'dropResponse' }),
    aimed(`a write answered with ${String(failure.error)}`, { ...produce, ...failure }),
    ...Array.from({ length: hasStrongAcks ? 1 : WEAK_ACKS_STRIKE_COUNT }, () => killLeader(topic)),
    ...(commitApi
      ? [
          aimed(
            `a coordinator killed ${when} it carried out ${commitApi}`,
            { api: commitApi, action: 'kill', when },
            true,
          ),
        ]
      : []),
    ...(input && joinedGroup ? [rebalance(topic, joinedGroup)] : []),
    ...(input ? [killAfterCommit(write), killAfterWrite(write)] : []),
  ];
  return strikes
    .map((strike) => ({ strike, rank: random.fraction() }))
    .sort((left, right) => left.rank - right.rank)
    .map(({ strike }) => strike);
}
