import { Coordinator, Group, hasCode, type KafkaClient, throwIfError } from '@odradek/client';
import { OFFSETS_TOPIC, TRANSACTION_STATE_TOPIC } from '@odradek/metadata';
import {
  DeleteTopicsApi,
  ErrorCode,
  InitProducerIdApi,
  KafkaError,
  ListGroupsApi,
  ListTransactionsApi,
} from '@odradek/protocol';
import type { LocalCluster } from '../local-cluster.ts';
import { withDirectClient } from './direct-client.ts';

/** It has to be valid, and no transaction will run under it. */
const TRANSACTION_TIMEOUT_MS = 1;

/** It outwaits a failover, but passes over a coordinator that is down for as long as another test pleases. */
function listCoordinated(
  cluster: LocalCluster,
  client: KafkaClient,
): Promise<{ groups: string[]; open: string[] }> {
  return client.retry(async () => {
    const isRunning = (id: number): boolean => id >= 0 && cluster.broker(id).state === 'running';
    const { topics } = await client.metadata([OFFSETS_TOPIC, TRANSACTION_STATE_TOPIC]);
    const partitions = topics.flatMap((topic) => topic.partitions);
    if (
      partitions.some(
        ({ leaderId, replicaNodes, isrNodes }) =>
          !isRunning(leaderId) && (replicaNodes.every(isRunning) || isrNodes.some(isRunning)),
      )
    )
      throw new KafkaError(ErrorCode.COORDINATOR_NOT_AVAILABLE, 'A coordinator has yet to be elected');
    await cluster.watcher.waitForSpread(cluster.timeoutMs);
    const lists = await Promise.all(
      [...new Set(partitions.map(({ leaderId }) => leaderId))].filter(isRunning).map(async (nodeId) => {
        const groups = await client.send(nodeId, ListGroupsApi, {});
        const open = await client.send(nodeId, ListTransactionsApi, { stateFilters: ['Ongoing'] });
        for (const response of [groups, open]) throwIfError(response, `Broker ${nodeId}`);
        return { ...groups, ...open };
      }),
    );
    return {
      groups: lists.flatMap(({ groups }) => groups.map(({ groupId }) => groupId)),
      open: lists.flatMap(({ transactionStates }) => transactionStates.map((it) => it.transactionalId)),
    };
  });
}

/** A new epoch aborts the open transaction, which could hold up others' read_committed consumers. */
async function abort(client: KafkaClient, transactionalId: string): Promise<void> {
  const coordinator = new Coordinator(client, 'Transaction', transactionalId);
  const request = { transactionalId, transactionTimeoutMs: TRANSACTION_TIMEOUT_MS };
  const outcome = await coordinator.ask(InitProducerIdApi, request, (response) => response);
  // This one says that the abort has begun.
  if (outcome.errorCode !== ErrorCode.CONCURRENT_TRANSACTIONS) throwIfError(outcome, transactionalId);
}

async function deleteGroup(client: KafkaClient, id: string): Promise<void> {
  try {
    await new Group(client, id).delete();
  } catch (error) {
    // A group that still has members loses its offsets with its topics, and expires once they have left.
    if (!hasCode(error, ErrorCode.NON_EMPTY_GROUP, ErrorCode.GROUP_ID_NOT_FOUND)) throw error;
  }
}

/** Ends every member's session and every open transaction, as their timeouts would. */
export function expireSessions(cluster: LocalCluster, timeoutMs: number): Promise<void> {
  return withDirectClient(cluster, { what: 'the sessions to end', timeoutMs }, async (client) => {
    const { groups, open } = await listCoordinated(cluster, client);
    await Promise.all(open.map((id) => abort(client, id)));
    for (const groupId of groups) await new Group(client, groupId).removeMembers();
  });
}

export function deleteByPrefix(cluster: LocalCluster, prefix: string): Promise<void> {
  const isOurs = (name: string | null): boolean => name?.startsWith(prefix) === true;
  return withDirectClient(cluster, { what: "a scope's data to be deleted" }, async (client, timeoutMs) => {
    const { groups, open } = await listCoordinated(cluster, client);
    await Promise.all(open.filter(isOurs).map((id) => abort(client, id)));
    await Promise.all(groups.filter(isOurs).map((id) => deleteGroup(client, id)));
    await client.retry(async () => {
      const topics = (await client.metadata()).topics
        .filter(({ name }) => isOurs(name))
        .map(({ name }) => ({ name }));
      if (topics.length === 0) return;
      const { responses } = await client.sendToAny(DeleteTopicsApi, { topics, timeoutMs });
      for (const response of responses) throwIfError(response, `Deleting ${String(response.name)}`);
    });
    await cluster.watcher.waitForSpread(timeoutMs);
  });
}
