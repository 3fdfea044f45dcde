import assert from 'node:assert/strict';
import {
  AlterShareGroupOffsetsApi,
  IncrementalAlterConfigsApi,
  ShareAcknowledgeApi,
  ShareFetchApi,
} from '@odradek/protocol';
import { eventually } from '../../support/eventually.ts';
import { Conversation } from './exchange.ts';
import { configuring } from './group-requests.ts';
import type { Session } from './session.ts';

/** For a fetch that must find records. The first may have to wait for its share partition to load. */
const LONG_WAIT_MS = 10_000;
const SHORT_WAIT_MS = 50;

/** The first offset, the last, and the types. */
export type Acks = [number, number, ...number[]][];

export const altering = (groupId: string, topicName: string, startOffset: number, partitionIndex = 0) => ({
  groupId,
  topics: [{ topicName, partitions: [{ partitionIndex, startOffset }] }],
});

/** A group and a topic of one name. The group starts at offset 0, with no member that needs heartbeats. */
export async function createQueue(session: Session, name: string, configs: Record<string, string> = {}) {
  await session.send(IncrementalAlterConfigsApi, configuring(name, configs));
  const topicId = await session.createTopic(name);
  await session.until(
    AlterShareGroupOffsetsApi,
    altering(name, name, 0),
    ({ responses }) => responses[0]?.partitions[0].errorCode === 0,
  );
  return topicId;
}

/** One member's share session, which lasts as long as its connection. */
export class ShareMember {
  epoch = 0;
  readonly #session: Session;
  readonly #identity: { groupId: string; memberId: string };
  readonly #topicId: string;
  readonly #conversation: Conversation;

  constructor(session: Session, groupId: string, topicId: string, memberId: string, broker = 1) {
    this.#session = session;
    this.#identity = { groupId, memberId };
    this.#topicId = topicId;
    this.#conversation = new Conversation(session.brokers[broker - 1].address);
  }

  fetch(label: string, fields = {}, acks: Acks = [], version = 2) {
    const limits = { maxWaitMs: LONG_WAIT_MS, minBytes: 1, maxRecords: 100, batchSize: 100 };
    return this.#ask(label, ShareFetchApi, { ...limits, ...fields }, acks, version);
  }

  /** Where Kafka may first answer with nothing, or wait out its time although it has something to say. */
  async fetchUntilNews(label: string, fields = {}) {
    const topics = [{ topicId: this.#topicId, partitions: [{}] }];
    const request = {
      ...this.#identity,
      maxWaitMs: SHORT_WAIT_MS,
      maxRecords: 100,
      batchSize: 100,
      topics,
      ...fields,
    };
    const answer = await eventually(async () => {
      const next = { ...request, shareSessionEpoch: this.epoch++ };
      const news = withoutIdleParts(
        await this.#session.send(ShareFetchApi, next, { conversation: this.#conversation }),
      );
      assert.notEqual(news.partitions.length, 0, label);
      return news;
    });
    this.#session.record(label, ShareFetchApi, answer);
  }

  fetchNothing(label: string, fields = {}, acks: Acks = []) {
    return this.fetch(label, { maxWaitMs: SHORT_WAIT_MS, ...fields }, acks);
  }

  acknowledge(label: string, acks: Acks, fields = {}, version = 2) {
    return this.#ask(label, ShareAcknowledgeApi, fields, acks, version);
  }

  disconnect() {
    this.#conversation.close();
  }

  async #ask(label: string, api, fields: object, acks: Acks, version: number) {
    const acknowledgementBatches = acks.map(([firstOffset, lastOffset, ...acknowledgeTypes]) => ({
      firstOffset,
      lastOffset,
      acknowledgeTypes,
    }));
    const topics = [{ topicId: this.#topicId, partitions: [{ acknowledgementBatches }] }];
    const request = { ...this.#identity, shareSessionEpoch: this.epoch, topics, ...fields };
    const options = { conversation: this.#conversation, version, view: withoutIdleParts };
    const response = await this.#session.ask(label, api, request, options);
    if (response.errorCode === 0) this.epoch = request.shareSessionEpoch + 1;
    return response;
  }
}

/** Whether Kafka lists a partition that has no news depends on how soon it has loaded, and its hints are zeros. */
function withoutIdleParts({ responses, ...rest }) {
  const partitions = responses
    .flatMap(({ topicId, partitions }) => partitions.map((partition) => ({ topicId, ...partition })))
    .filter((each) => each.errorCode || each.acknowledgeErrorCode || each.acquiredRecords?.length !== 0)
    .map((each) => ({ ...each, currentLeader: each.currentLeader.leaderId > 0 ? each.currentLeader : null }));
  return { ...rest, partitions };
}
