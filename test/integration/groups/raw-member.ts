import type { KafkaClient } from '@odradek/client';
import {
  ConsumerProtocolAssignment,
  ConsumerProtocolSubscription,
  encodeConsumerProtocol,
  ErrorCode,
  HeartbeatApi,
  JoinGroupApi,
  LeaveGroupApi,
  OffsetCommitApi,
  SyncGroupApi,
} from '@odradek/protocol';
import { expect, onTestFinished } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { askCoordinator, connectClient, partitionsOf } from '../../support/groups.ts';

export const TOPIC = 'orders';
const PROTOCOL = { protocolType: 'consumer', protocolName: 'by-hand' };

/** A member driven one request at a time. It has its own connections, since a held request blocks one. */
export class RawMember {
  readonly client: KafkaClient;
  readonly groupId: string;
  memberId = '';
  generationId = -1;
  partitions: number[] = [];
  readonly #options: { groupInstanceId?: string; sessionTimeoutMs?: number };

  constructor(cluster, groupId: string, options = {}) {
    this.client = connectClient(cluster);
    this.groupId = groupId;
    this.#options = options;
    onTestFinished(() => this.client.close());
  }

  send(api, fields = {}) {
    const { groupId, memberId, generationId } = this;
    const identity = { groupId, memberId, generationId, generationIdOrMemberEpoch: generationId };
    return askCoordinator(this.client, groupId, api, { ...identity, ...this.#options, ...fields });
  }

  async join() {
    const ownedPartitions = [{ topic: TOPIC, partitions: this.partitions }];
    const metadata = encodeConsumerProtocol(ConsumerProtocolSubscription, 1, {
      topics: [TOPIC],
      ownedPartitions,
    });
    const response = await this.send(JoinGroupApi, {
      sessionTimeoutMs: this.#options.sessionTimeoutMs ?? 60_000,
      rebalanceTimeoutMs: 60_000,
      protocolType: PROTOCOL.protocolType,
      protocols: [{ name: PROTOCOL.protocolName, metadata }],
    });
    this.memberId = response.memberId;
    if (response.errorCode === ErrorCode.MEMBER_ID_REQUIRED) return this.join();
    expect(response.errorCode).toBe(ErrorCode.NONE);
    this.generationId = response.generationId;
    return response;
  }

  /** The leader gives each member's partitions. Returns its own. */
  async sync(...shares: [RawMember, number[]][]) {
    const assignments = shares.map(([{ memberId }, partitions]) => ({
      memberId,
      assignment: encodeConsumerProtocol(ConsumerProtocolAssignment, 1, {
        assignedPartitions: [{ topic: TOPIC, partitions }],
      }),
    }));
    const { errorCode, assignment } = await this.send(SyncGroupApi, { ...PROTOCOL, assignments });
    expect(errorCode).toBe(ErrorCode.NONE);
    return (this.partitions = partitionsOf(assignment));
  }

  /** Becomes the only member, with both partitions. */
  async found() {
    await this.join();
    await this.sync([this, [0, 1]]);
    return this;
  }

  /** Rejoins once a heartbeat asks for it. */
  async rejoin() {
    await eventually(async () => expect(await this.heartbeat()).toBe(ErrorCode.REBALANCE_IN_PROGRESS));
    return this.join();
  }

  async heartbeat(fields = {}) {
    return (await this.send(HeartbeatApi, fields)).errorCode;
  }

  async leave() {
    return (await this.send(LeaveGroupApi, { members: [{ memberId: this.memberId }] })).members[0].errorCode;
  }

  /** Before the member has joined, this is a commit from outside the group. */
  async commit(committedOffset: number, { name = TOPIC, committedMetadata = '', ...fields } = {}) {
    const topics = [{ name, partitions: [{ partitionIndex: 0, committedOffset, committedMetadata }] }];
    return (await this.send(OffsetCommitApi, { topics, ...fields })).topics[0].partitions[0].errorCode;
  }
}
