import type { KafkaClient } from '@odradek/client';
import { CoordinatorType, ErrorCode, FindCoordinatorApi } from '@odradek/protocol';
import { expect } from 'vitest';
import { INPUT } from './input.ts';

/** With one partition each, one broker coordinates every group, and one every transaction. */
export const ONE_COORDINATOR_EACH = {
  'offsets.topic.num.partitions': 1,
  'transaction.state.log.num.partitions': 1,
};

/** The broker that has a role for all the applications of these names, as clients are told. */
type Role = (admin: KafkaClient, names: string[]) => Promise<number>;

const coordinator =
  (keyType: number): Role =>
  async (admin, coordinatorKeys) => {
    const { coordinators } = await admin.sendToAny(FindCoordinatorApi, { keyType, coordinatorKeys });
    const [{ nodeId }] = coordinators;
    expect(coordinators).toMatchObject(coordinatorKeys.map(() => ({ errorCode: ErrorCode.NONE, nodeId })));
    return nodeId;
  };

const partitionLeader: Role = async (admin, names) => {
  const { topics } = await admin.metadata([INPUT, ...names]);
  const leaders = topics.map(({ partitions }) => partitions.map(({ leaderId }) => leaderId));
  expect(leaders.flat()).not.toContain(-1);
  const common = leaders[0].find((id) => leaders.every((ids) => ids.includes(id)));
  expect(common, 'a broker that leads a partition of the input and of every output').toBeDefined();
  return common;
};

const controller: Role = async (admin) => {
  const { controllerId } = await admin.metadata([]);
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
