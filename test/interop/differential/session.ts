import assert from 'node:assert/strict';
import {
  type Api,
  buildBatch,
  type BatchOptions,
  ConfigResourceType,
  CreateTopicsApi,
  decodeResponse,
  DescribeConfigsApi,
  DescribeTransactionsApi,
  encodeRequest,
  ErrorCode,
  FindCoordinatorApi,
  IncrementalAlterConfigsApi,
  InitProducerIdApi,
  isPrivateApi,
  ListOffsetsApi,
  MetadataApi,
  OffsetFetchApi,
  ProduceApi,
  type RequestInput,
  type ResponseOf,
  SaslAuthenticateApi,
  SaslHandshakeApi,
} from '@odradek/protocol';
import { HANDLERS } from '../../../packages/broker/src/apis/index.ts';
import { eventually } from '../../support/eventually.ts';
import { SigningKey } from '../../support/identity-provider.ts';
import { firstInKafka4 } from '../dropped-versions.ts';
import { type Conversation, converse } from './exchange.ts';
import { type Fields, Flattener } from './fields.ts';
import { withoutPrefix, withPrefix, withTopicIds } from './names.ts';

export { UNKNOWN_TOPIC_ID } from './names.ts';

export type Script = (session: Session) => Promise<void>;

export interface TargetBroker {
  readonly id: number;
  readonly address: string;
  readonly logDirectories: readonly string[];
}

/** Of a secured cluster. Only `admin` is a super user. */
export const PASSWORDS = { admin: 'admin-secret', guest: 'guest-secret' };
/** Its tokens are taken there too. */
export const SIGNING_KEY = new SigningKey('differential', 'RS256');
export type User = keyof typeof PASSWORDS;

export interface AskOptions<A extends Api> {
  /** Default: the controller or coordinator for the APIs that are theirs, else broker 1. */
  broker?: number;
  /** Default: the last that names topics. In later ones the session fills in the ids of the topics it has created. */
  version?: number;
  /** Who asks, on a secured cluster. Default: the session's user. */
  user?: User;
  clientId?: string;
  /** A connection to go on with. Default: a new one. */
  conversation?: Conversation;
  /** What to compare, where the whole response depends on chance. */
  view?: (response: ResponseOf<A>) => object;
}

export const SERVED_APIS = HANDLERS.map(({ api }) => api).filter((api) => !isPrivateApi(api));

const CONTROLLER_APIS =
  /^(CreateTopics|DeleteTopics|CreatePartitions|ElectLeaders|.*PartitionReassignments)$/;
const COORDINATOR_APIS =
  /Groups?$|^((Consumer|Share|Streams)Group.*|.*ShareGroupOffsets|Heartbeat|Offset(Commit|Fetch|Delete)|TxnOffsetCommit)$/;
const TRANSACTION_COORDINATOR_APIS = /(Txn|Transactions)$|^InitProducerId$/;

/** The timestamp of records, the same for every cluster. */
export const NOW = Date.now();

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

export const versionsOf = (api: Api, from = firstInKafka4(api)) =>
  Array.from({ length: api.maxVersion - from + 1 }, (_, index) => from + index);

let settlings = 0;

/** One run of a script against one cluster. It keeps the answers to the script's steps. */
export class Session {
  /** By step, which is the API's name, a colon and a label. */
  readonly answers = new Map<string, Fields>();
  /** The versions in which steps have asked, such as `Fetch v12`. */
  readonly asked = new Set<string>();
  readonly brokers: readonly TargetBroker[];
  /** Goes before names on the wire, which keeps this run apart from others on the same cluster. */
  readonly prefix: string;
  controllerId = 1;
  coordinatorId = 1;
  transactionCoordinatorId = 1;
  readonly #user: User | undefined;
  readonly #flattener = new Flattener();
  readonly #topicIds = new Map<string, string>();

  constructor(brokers: readonly TargetBroker[], user?: User, prefix = '') {
    this.brokers = brokers;
    this.prefix = prefix;
    this.#user = user;
    for (const { address, logDirectories } of brokers) {
      this.#flattener.label('port', address.split(':')[1]);
      for (const directory of logDirectories) this.#flattener.label('directory', directory);
    }
  }

  /** Finds the controller and the coordinators of all groups and of all transactions, and waits until they serve. */
  async open() {
    const { controllerId } = await this.until(
      MetadataApi,
      { topics: [] },
      (metadata) => metadata.controllerId > 0 && metadata.brokers.length === this.brokers.length,
    );
    this.controllerId = controllerId;
    this.coordinatorId = await this.#findCoordinator(0);
    this.transactionCoordinatorId = await this.#findCoordinator(1);
    // This also uses up producer id 0, which some refusals hold too.
    await this.until(InitProducerIdApi, { transactionalId: null }, ({ errorCode }) => errorCode === 0);
    await this.until(
      DescribeTransactionsApi,
      { transactionalIds: ['any'] },
      ({ transactionStates }) => transactionStates[0].errorCode === ErrorCode.TRANSACTIONAL_ID_NOT_FOUND,
    );
    await this.until(
      OffsetFetchApi,
      { groups: [{ groupId: 'any', topics: null }] },
      ({ groups }) => groups[0].errorCode === 0,
    );
  }

  /** A step: sends a request and keeps the answer. */
  async ask<A extends Api>(label: string, api: A, body: RequestInput<A>, options: AskOptions<A> = {}) {
    const response = await this.send(api, body, options);
    this.asked.add(`${api.name} v${options.version ?? api.defaultVersion}`);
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

  encode<A extends Api>(
    api: A,
    body: RequestInput<A>,
    version = api.defaultVersion,
    clientId = 'differential',
  ) {
    const identified = version > api.defaultVersion ? withTopicIds(body, this.#topicIds) : body;
    const request = this.prefix ? withPrefix(identified, this.prefix) : identified;
    return Buffer.concat(encodeRequest(api, version, 1, clientId, request));
  }

  /** Sends a request that is not a step. Undefined means that the broker hung up. */
  async send<A extends Api>(
    api: A,
    body: RequestInput<A>,
    options: AskOptions<A> = {},
  ): Promise<ResponseOf<A>> {
    const { version = api.defaultVersion, broker = this.#brokerFor(api), user = this.#user } = options;
    if (!options.conversation) {
      return converse(this.brokers[broker - 1].address, async (conversation) => {
        if (user) await this.logIn(conversation, user);
        return this.send(api, body, { ...options, conversation });
      });
    }
    const frame = await options.conversation.send(this.encode(api, body, version, options.clientId));
    return frame && withoutPrefix(decodeResponse(api, version, frame).body, this.prefix);
  }

  async logIn(conversation: Conversation, user: User) {
    await this.send(SaslHandshakeApi, { mechanism: 'PLAIN' }, { conversation });
    const authBytes = Buffer.from(`\0${user}\0${PASSWORDS[user]}`);
    assert.equal((await this.send(SaslAuthenticateApi, { authBytes }, { conversation })).errorCode, 0);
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

  /**
   * Kafka shows a change before its replicas, coordinators and quotas have acted on it. It takes changes in turn,
   * so once every broker shows a later one, they have.
   */
  async settle() {
    const resource = { resourceType: ConfigResourceType.GROUP, resourceName: 'settling' };
    const config = { name: 'consumer.assignment.interval.ms', value: String(++settlings) };
    await this.send(IncrementalAlterConfigsApi, { resources: [{ ...resource, configs: [config] }] });
    const request = { resources: [{ ...resource, configurationKeys: [config.name] }] };
    for (const { id } of this.brokers) {
      await this.until(
        DescribeConfigsApi,
        request,
        ({ results }) => results[0].configs[0]?.value === config.value,
        { broker: id },
      );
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
    const [created] = (await this.send(CreateTopicsApi, { topics: [topic] })).topics;
    assert.equal(created.errorCode, 0, created.errorMessage);
    this.#topicIds.set(name, created.topicId);
    await this.untilTopic(name, ({ partitions }) => partitions.length === replicas.length);
    await this.settle();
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

  async #findCoordinator(keyType: number) {
    const { coordinators } = await this.until(
      FindCoordinatorApi,
      { keyType, coordinatorKeys: ['any'] },
      (found) => found.coordinators[0].errorCode === 0,
    );
    return coordinators[0].nodeId;
  }

  #brokerFor({ name }: Api) {
    if (TRANSACTION_COORDINATOR_APIS.test(name)) return this.transactionCoordinatorId;
    if (CONTROLLER_APIS.test(name)) return this.controllerId;
    return COORDINATOR_APIS.test(name) ? this.coordinatorId : 1;
  }
}
