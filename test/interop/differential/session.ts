import assert from 'node:assert/strict';
import {
  type Api,
  buildBatch,
  type BatchOptions,
  CreateTopicsApi,
  decodeResponse,
  encodeRequest,
  ErrorCode,
  FetchApi,
  FindCoordinatorApi,
  ListOffsetsApi,
  MetadataApi,
  OffsetFetchApi,
  ProduceApi,
  type RequestInput,
  type ResponseOf,
} from '@odradek/protocol';
import { eventually } from '../../support/eventually.ts';
import { exchange } from './exchange.ts';
import { type Fields, Flattener } from './fields.ts';

export type Script = (session: Session) => Promise<void>;

export interface TargetBroker {
  readonly id: number;
  readonly address: string;
  readonly logDirectories: readonly string[];
}

export interface AskOptions<A extends Api> {
  /** Default: the controller or coordinator for the APIs that are theirs, else broker 1. */
  broker?: number;
  /** Default: the highest that Odradek knows, or for Fetch the highest that names topics. */
  version?: number;
  /** What to compare, where the whole response depends on chance. */
  view?: (response: ResponseOf<A>) => object;
}

const LAST_FETCH_BY_NAME = 12;
const CONTROLLER_APIS =
  /^(CreateTopics|DeleteTopics|CreatePartitions|ElectLeaders|.*PartitionReassignments)$/;
const COORDINATOR_APIS = /Groups?$|^(Heartbeat|Offset(Commit|Fetch|Delete))$/;

/** The timestamp of records, the same for every cluster. */
export const NOW = Date.now();

export const UNKNOWN_TOPIC_ID = 'BBBBBBBBBBBBBBBBBBBBBA';

export const batchOf = (values: string[], options: BatchOptions = {}) =>
  buildBatch(
    values.map((value) => ({ value: Buffer.from(value) })),
    { timestamp: NOW, ...options },
  );

export const produceRequest = (name: string, records: Buffer | null, index = 0) => ({
  acks: -1,
  timeoutMs: 30_000,
  topicData: [{ name, partitionData: [{ index, records }] }],
});

const defaultVersion = (api: Api) => (api === FetchApi ? LAST_FETCH_BY_NAME : api.maxVersion);

export const versionsOf = (api: Api, from = api.minVersion) =>
  Array.from({ length: api.maxVersion - from + 1 }, (_, index) => from + index);

/** One run of a script against one cluster. It keeps the answers to the script's steps. */
export class Session {
  /** By step, which is the API's name, a colon and a label. */
  readonly answers = new Map<string, Fields>();
  readonly brokers: readonly TargetBroker[];
  controllerId = 1;
  coordinatorId = 1;
  readonly #flattener = new Flattener();

  constructor(brokers: readonly TargetBroker[]) {
    this.brokers = brokers;
    for (const { address, logDirectories } of brokers) {
      this.#flattener.label('port', address.split(':')[1]);
      for (const directory of logDirectories) this.#flattener.label('directory', directory);
    }
  }

  /** Finds the controller and the coordinator of all groups, and waits until they serve. */
  async open() {
    const { controllerId } = await this.until(
      MetadataApi,
      { topics: [] },
      (metadata) => metadata.controllerId > 0 && metadata.brokers.length === this.brokers.length,
    );
    this.controllerId = controllerId;
    const found = await this.until(
      FindCoordinatorApi,
      { coordinatorKeys: ['any'] },
      ({ coordinators }) => coordinators[0].errorCode === 0,
    );
    this.coordinatorId = found.coordinators[0].nodeId;
    await this.until(
      OffsetFetchApi,
      { groups: [{ groupId: 'any', topics: null }] },
      ({ groups }) => groups[0].errorCode === 0,
    );
  }

  /** A step: sends a request and keeps the answer. */
  async ask<A extends Api>(label: string, api: A, body: RequestInput<A>, options: AskOptions<A> = {}) {
    const response = await this.send(api, body, options);
    this.record(label, api, response && (options.view?.(response) ?? response));
    return response;
  }

  async askInEachVersion<A extends Api>(
    label: string,
    api: A,
    body: RequestInput<A>,
    options: AskOptions<A> = {},
  ) {
    for (const version of versionsOf(api))
      await this.ask(`${label}, v${version}`, api, body, { ...options, version });
  }

  record(label: string, api: Api, answer: object | undefined) {
    const step = `${api.name}: ${label}`;
    assert(!this.answers.has(step), `Two steps are called ${step}`);
    this.answers.set(step, this.#flattener.flatten(answer ?? { connection: 'closed' }));
  }

  encode<A extends Api>(api: A, body: RequestInput<A>, version = defaultVersion(api)) {
    return Buffer.concat(encodeRequest(api, version, 1, 'differential', body));
  }

  /** Sends a request that is not a step. Undefined means that the broker hung up. */
  async send<A extends Api>(
    api: A,
    body: RequestInput<A>,
    options: AskOptions<A> = {},
  ): Promise<ResponseOf<A>> {
    const { version = defaultVersion(api), broker = this.#brokerFor(api) } = options;
    const frame = await exchange(this.brokers[broker - 1].address, this.encode(api, body, version));
    return frame && decodeResponse(api, version, frame).body;
  }

  /** Repeats a request until its answer shows that an earlier change has arrived. */
  until<A extends Api>(
    api: A,
    body: RequestInput<A>,
    isDone: (response: ResponseOf<A>) => boolean,
    options?: AskOptions<A>,
  ) {
    return eventually(async () => {
      const response = await this.send(api, body, options);
      assert(isDone(response), `${api.name} still answers ${JSON.stringify(response)}`);
      return response;
    });
  }

  /** Waits until every broker's view of a topic passes the check. */
  async untilTopic(
    name: string,
    isDone: (topic: ResponseOf<typeof MetadataApi>['topics'][number]) => boolean,
  ) {
    for (const { id } of this.brokers) {
      const request = { topics: [{ name }], allowAutoTopicCreation: false };
      await this.until(MetadataApi, request, ({ topics }) => isDone(topics[0]), { broker: id });
    }
  }

  /** Creates a topic, by default of one partition that broker 1 leads, and waits until its leaders serve. */
  async createTopic(name: string, replicas = [[1, 2]], configs: Record<string, string> = {}) {
    const topic = {
      name,
      numPartitions: -1,
      replicationFactor: -1,
      assignments: replicas.map((brokerIds, partitionIndex) => ({ partitionIndex, brokerIds })),
      configs: Object.entries(configs).map(([key, value]) => ({ name: key, value })),
    };
    // Under ZooKeeper, Kafka holds on to a deleted name for a moment.
    const isFree = ({ topics }) => topics[0].errorCode !== ErrorCode.TOPIC_ALREADY_EXISTS;
    const [created] = (await this.until(CreateTopicsApi, { topics: [topic] }, isFree)).topics;
    assert.equal(created.errorCode, 0, created.errorMessage);
    await this.untilTopic(name, ({ partitions }) => partitions.length === replicas.length);
    for (const [partitionIndex, [broker]] of replicas.entries())
      await this.untilLeading(name, partitionIndex, broker);
    return created.topicId;
  }

  async untilLeading(name: string, partitionIndex: number, broker: number) {
    const request = { replicaId: -1, topics: [{ name, partitions: [{ partitionIndex, timestamp: -1 }] }] };
    await this.until(ListOffsetsApi, request, ({ topics }) => topics[0].partitions[0].errorCode === 0, {
      broker,
    });
  }

  async produce(topic: string, batch: Buffer, partition = 0, broker = 1) {
    const { responses } = await this.send(ProduceApi, produceRequest(topic, batch, partition), { broker });
    assert.equal(responses[0].partitionResponses[0].errorCode, 0);
  }

  #brokerFor({ name }: Api) {
    if (CONTROLLER_APIS.test(name)) return this.controllerId;
    return COORDINATOR_APIS.test(name) ? this.coordinatorId : 1;
  }
}
