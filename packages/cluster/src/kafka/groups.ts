import {
  Coordinator,
  fetchFrom,
  Group,
  type GroupProgress,
  type KafkaClient,
  measureProgress,
  membersOf,
  partitionName,
} from '@odradek/client';
import type { Finding } from '@odradek/observer';
import { messageOf } from '@odradek/platform';
import { ErrorCode, errorName, isRetriable, KafkaError } from '@odradek/protocol';
import type { GroupCondition, GroupStatus, WaitOptions } from '../api.ts';
import { ProcessEndedError } from '../brokers/broker-process.ts';
import { InvalidInputError, NotFoundError } from '../failure.ts';
import type { LocalCluster } from '../local-cluster.ts';
import { waitFor } from '../waiting.ts';
import { withDirectClient } from './direct-client.ts';

/** Enough for the markers and the aborted records at the end of a test's partition. */
const TAIL_FETCH_BYTES = 64 * 1024;

interface AboutGroup extends WaitOptions {
  readonly group: string;
}

async function runningCoordinator(cluster: LocalCluster, coordinator: Coordinator): Promise<Finding<number>> {
  const id = await coordinator.locate();
  const { state } = cluster.broker(id);
  return state === 'running' ? { value: id } : { problems: [`it is still broker ${id}, which is ${state}`] };
}

export function findCoordinator(
  cluster: LocalCluster,
  input: Partial<AboutGroup> & { readonly transactionalId?: string },
): Promise<number> {
  const { group, transactionalId } = input;
  const key = group ?? transactionalId;
  if (key === undefined || (group !== undefined && transactionalId !== undefined))
    throw new InvalidInputError('coordinator takes either a group or a transactionalId.');
  const what = `the coordinator of ${key}`;
  return withDirectClient(cluster, { ...input, what }, (client, timeoutMs) => {
    const coordinator = new Coordinator(client, group === undefined ? 'Transaction' : 'Group', key);
    return waitFor(what, timeoutMs, () => runningCoordinator(cluster, coordinator));
  });
}

export async function rebalance(cluster: LocalCluster, input: AboutGroup): Promise<void> {
  const what = `a rebalance of ${input.group}`;
  await withDirectClient(cluster, { ...input, what }, (client, timeoutMs) =>
    waitFor(what, timeoutMs, async () => {
      const found = await runningCoordinator(cluster, new Group(client, input.group));
      if ('problems' in found) return found;
      try {
        const errorCode = await cluster.broker(found.value).running().call('rebalance', input.group);
        if (errorCode === ErrorCode.NONE) return found;
        if (isRetriable(errorCode)) return { problems: [errorName(errorCode)] };
        if (errorCode === ErrorCode.GROUP_ID_NOT_FOUND)
          throw new NotFoundError(`Group ${input.group} has no members.`);
        throw new KafkaError(errorCode);
      } catch (error) {
        if (error instanceof ProcessEndedError) return { problems: [messageOf(error)] };
        throw error;
      }
    }),
  );
}

/** Markers and aborted records take offsets, and few consumers commit past those at a partition's end. */
async function countLag(
  client: KafkaClient,
  progress: readonly GroupProgress[],
): Promise<GroupStatus['offsets']> {
  const startOf = (it: GroupProgress): number => Math.max(it.currentOffset ?? 0, it.logStartOffset ?? 0);
  const behind = progress
    .filter((it) => it.unfinishedCount === undefined && startOf(it) < (it.logEndOffset ?? 0))
    .map((it) => ({ ...it, offset: startOf(it) }));
  const tails = new Map(
    (await fetchFrom(client, behind, TAIL_FETCH_BYTES)).map((it) => [partitionName(it), it]),
  );
  return progress.map((it) => {
    const { topic, partition, currentOffset: committedOffset, logEndOffset: endOffset } = it;
    const { records = [], nextOffset = startOf(it) } = tails.get(partitionName(it)) ?? {};
    const lag =
      endOffset === null
        ? null
        : (it.unfinishedCount ?? records.length + Math.max(endOffset - nextOffset, 0));
    return { topic, partition, committedOffset, endOffset, lag };
  });
}

/** A share group calls itself Stable from its first join, before any partition can be assigned. */
function instability({ state, members }: GroupStatus, groupType: string): string | undefined {
  if (state !== 'Stable') return `it is ${state}`;
  const idle = groupType === 'share' && members.find(({ partitions }) => partitions.length === 0);
  return idle ? `its member ${idle.memberId} has no partitions` : undefined;
}

function unmet(status: GroupStatus, groupType: string, wanted: GroupCondition): string[] {
  const { members, lag, offsets } = status;
  const problems = [];
  const unstable = instability(status, groupType);
  if (wanted.stable === (unstable !== undefined)) problems.push(unstable ?? 'it is Stable');
  if (wanted.members !== undefined && wanted.members !== members.length) {
    const clients = members.map(({ clientId }) => clientId).join(', ');
    problems.push(
      members.length > 0 ? `its member count is ${members.length} (${clients})` : 'it has no members',
    );
  }
  if (wanted.lag !== undefined && (lag === null || lag > wanted.lag)) {
    problems.push(lag === null ? 'its lag is unknown' : `its lag is ${lag}`);
    if (offsets.length === 0) problems.push('it has committed nothing, and is assigned nothing');
    for (const each of offsets.filter((it) => it.lag !== 0)) {
      const commit = each.committedOffset === null ? 'no commit' : `a commit of ${each.committedOffset}`;
      const end = each.endOffset === null ? 'no leader' : `ends at ${each.endOffset}`;
      problems.push(`${partitionName(each)} has ${commit} and ${end}`);
    }
  }
  return problems;
}

export function waitForGroup(
  cluster: LocalCluster,
  input: AboutGroup & GroupCondition,
): Promise<GroupStatus> {
  const hasCondition = (input.stable ?? input.members ?? input.lag) !== undefined;
  const wanted = hasCondition ? input : { stable: true };
  const errand = { ...input, what: `group ${input.group}` };
  return withDirectClient(cluster, errand, (client, timeoutMs) =>
    withDirectClient(cluster, { ...errand, isolationLevel: 'read_committed' }, (committedReader) => {
      const group = new Group(client, input.group);
      return waitFor(errand.what, timeoutMs, async (): Promise<Finding<GroupStatus>> => {
        const description = await group.describe();
        const members = membersOf(description);
        const offsets = await countLag(committedReader, await measureProgress(client, description));
        const isKnown = offsets.length > 0 && offsets.every(({ lag }) => lag !== null);
        const lag = isKnown ? offsets.reduce((sum, each) => sum + (each.lag ?? 0), 0) : null;
        const status = { state: description.groupState, members, lag, offsets };
        const problems = unmet(status, description.groupType, wanted);
        return problems.length === 0 ? { value: status } : { problems };
      });
    }),
  );
}
