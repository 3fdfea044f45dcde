import type { KafkaClient } from '@odradek/client';
import {
  batchCompression,
  type Compression,
  ConsumerGroupDescribeApi,
  FetchApi,
  splitBatches,
} from '@odradek/protocol';
import { expect } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { askCoordinator, committedOffsets, describeGroup, partitionsOf } from '../../support/groups.ts';
import type { Client, DriverArguments } from './clients.ts';
import { DriverProcess } from './driver-process.ts';

export const PARTITIONS = [0, 1, 2, 3];
const RECORDS_PER_ROUND = 60;
/** A client that joins anew waits out its old session, which lasts half a minute. */
const STEP_TIMEOUT_MS = 120_000;
const LOG_TAIL_CHARACTERS = 2500;

export interface Stage {
  readonly admin: KafkaClient;
  readonly servers: string;
  readonly topic: string;
  readonly groupId: string;
  /** Resolves once the group's coordinator is dead. */
  readonly killCoordinator: () => Promise<void>;
}

async function describeClassicGroup({ admin, groupId }: Stage) {
  const { groupState, members } = await describeGroup(admin, groupId);
  const shares = members.map(({ memberId, memberAssignment }) => ({
    memberId,
    partitions: partitionsOf(memberAssignment),
  }));
  return { groupState, shares };
}

/** A client that fell back to the classic protocol would have no members here. */
async function describeConsumerGroup({ admin, groupId }: Stage) {
  const { groups } = await askCoordinator(admin, groupId, ConsumerGroupDescribeApi, { groupIds: [groupId] });
  const [{ groupState, members }] = groups;
  const shares = members.map(({ memberId, assignment }) => ({
    memberId,
    partitions: assignment.topicPartitions.flatMap(({ partitions }) => partitions).sort(),
  }));
  return { groupState, shares };
}

/** What every client is put through. Each of its five rounds of records takes the client's next codec. */
export class Scenario {
  readonly #client: Client;
  readonly #stage: Stage;
  readonly #processes: DriverProcess[] = [];
  #rounds = 0;

  constructor(client: Client, stage: Stage) {
    this.#client = client;
    this.#stage = stage;
  }

  async run() {
    try {
      await this.#play();
    } catch (error) {
      const logs = this.#processes.map(({ log }) => log.slice(-LOG_TAIL_CHARACTERS)).join('');
      throw new Error(`${this.#client.name} failed after ${this.#rounds} rounds\n${logs}`, { cause: error });
    } finally {
      for (const process of this.#processes) process.kill();
    }
  }

  async #play() {
    const member = await this.#readBacklog();
    await this.#addAndRemoveMember(member);
    await this.#outliveCoordinator(member);
    await this.#handOver(member);
    expect(await this.#storedCodecs()).toEqual(expect.arrayContaining([...this.#client.codecs]));
  }

  async #readBacklog() {
    const backlog = await this.#produce();
    const member = await this.#consume();
    await this.#expectRead([member], backlog);
    return member;
  }

  async #addAndRemoveMember(first: DriverProcess) {
    const [{ memberId }] = await this.#expectMembers(1);
    const second = await this.#consume();
    await this.#expectMembers(2);
    const shared = await this.#produce();
    await this.#expectRead([first, second], shared);
    for (const { lines } of [first, second]) expect(lines.some((line) => shared.includes(line))).toBe(true);

    await second.finish();
    expect(await this.#expectMembers(1), 'the first member never had to start again').toMatchObject([
      { memberId },
    ]);
    await this.#expectRead([first], await this.#produce());
    await this.#expectAllCommitted();
  }

  async #outliveCoordinator(member: DriverProcess) {
    const membership = await this.#expectMembers(1);
    const readCount = member.lines.length;
    await this.#stage.killCoordinator();
    const records = await this.#produce();
    await this.#expectRead([member], records);
    await this.#expectAllCommitted();
    const readSinceKill = member.lines.slice(readCount);
    expect(new Set(readSinceKill), 'nothing committed is read again').toEqual(new Set(records));
    if (!this.#client.rejoinsAtFailover)
      expect(await this.#expectMembers(1), 'the same member and assignment').toEqual(membership);
  }

  async #handOver(member: DriverProcess) {
    await member.finish();
    const whileAway = await this.#produce();
    const successor = await this.#consume();
    await this.#expectRead([successor], whileAway);
    await successor.finish();
    expect(successor.lines.toSorted(), 'a new member resumes at the commit').toEqual(whileAway.toSorted());
  }

  async #start(command: DriverArguments[0], codecOrGroup: string) {
    const { servers, topic } = this.#stage;
    const process = await DriverProcess.start(this.#client, [command, servers, topic, codecOrGroup]);
    this.#processes.push(process);
    return process;
  }

  #consume() {
    return this.#start('consume', this.#stage.groupId);
  }

  /** The values compress well, as some clients send a batch uncompressed if that is shorter. */
  async #produce() {
    const { codecs } = this.#client;
    const round = this.#rounds++;
    const records = Array.from(
      { length: RECORDS_PER_ROUND },
      (_, index) => `r${round}-${index}:${'odradek '.repeat(50)}${index}`,
    );
    const producer = await this.#start('produce', codecs[round % codecs.length]);
    await producer.finish(records.join('\n') + '\n');
    return records;
  }

  #expectRead(members: readonly DriverProcess[], records: readonly string[]) {
    return eventually(() => {
      const read = new Set(members.flatMap(({ lines }) => lines));
      expect(records.filter((record) => !read.has(record)).length, 'records not yet read').toBe(0);
    }, STEP_TIMEOUT_MS);
  }

  #expectMembers(count: number) {
    return eventually(async () => {
      const describe = this.#client.usesConsumerProtocol ? describeConsumerGroup : describeClassicGroup;
      const { groupState, shares } = await describe(this.#stage);
      expect({ groupState, count: shares.length }).toEqual({ groupState: 'Stable', count });
      expect(shares.map(({ partitions }) => partitions.length)).not.toContain(0);
      expect(shares.flatMap(({ partitions }) => partitions).sort()).toEqual(PARTITIONS);
      return shares;
    }, STEP_TIMEOUT_MS);
  }

  #expectAllCommitted() {
    const { admin, groupId, topic } = this.#stage;
    return eventually(async () => {
      const ends = await Promise.all(PARTITIONS.map((partition) => admin.listOffsets(topic, partition, -1)));
      expect(await committedOffsets(admin, groupId, topic, PARTITIONS)).toEqual(ends);
    }, STEP_TIMEOUT_MS);
  }

  async #storedCodecs(): Promise<Compression[]> {
    const { admin, topic } = this.#stage;
    const [{ partitions }] = (await admin.metadata([topic])).topics;
    const fetches = partitions.map(({ partitionIndex: partition, leaderId }) =>
      admin.send(leaderId, FetchApi, {
        topics: [{ topic, partitions: [{ partition, fetchOffset: 0, partitionMaxBytes: 1 << 20 }] }],
      }),
    );
    return (await Promise.all(fetches)).flatMap(({ responses }) =>
      [...splitBatches(responses[0].partitions[0].records)].map((batch) => batchCompression(batch)),
    );
  }
}
