import { CoordinatorType, ErrorCode, FindCoordinatorApi } from '@odradek/protocol';
import { expect } from 'vitest';
import type { TestedCluster } from '../tested-cluster.ts';
import { INPUT } from './input.ts';

/** With one partition each, one broker coordinates every group, and one every transaction. */
export const ONE_COORDINATOR_EACH = {
  'offsets.topic.num.partitions': 1,
  'transaction.state.log.num.partitions': 1,
};

/** The broker that has a role for the applications of these names. */
type Role = (cluster: TestedCluster, names: string[]) => Promise<number>;

const coordinator =
  (keyType: number): Role =>
  async ({ admin }, coordinatorKeys) => {
    const { coordinators } = await admin.sendToAny(FindCoordinatorApi, { keyType, coordinatorKeys });
    const [{ nodeId }] = coordinators;
    expect(coordinators).toMatchObject(coordinatorKeys.map(() => ({ errorCode: ErrorCode.NONE, nodeId })));
    return nodeId;
  };

/** The one that leads a partition of the most topics, among the input and the outputs. */
const partitionLeader: Role = async ({ admin }, names) => {
  const { topics } = await admin.metadata([INPUT, ...names]);
  const leaders = topics.map(({ partitions }) => partitions.map(({ leaderId }) => leaderId));
  expect(leaders.flat()).not.toContain(-1);
  const topicsLedBy = (id: number) => leaders.filter((ids) => ids.includes(id)).length;
  return leaders[0].toSorted((a, b) => topicsLedBy(b) - topicsLedBy(a))[0];
};

const controller: Role = async (cluster) => {
  const controllerId = await cluster.controllerId();
  expect(controllerId).toBeGreaterThan(0);
  return controllerId;
};

export const transactionCoordinator = coordinator(CoordinatorType.TRANSACTION);

export const ROLES = {
  'a leader of partitions': partitionLeader,
  'the group coordinator': coordinator(CoordinatorType.GROUP),
  'the transaction coordinator': transactionCoordinator,
  'the controller': controller,
};
