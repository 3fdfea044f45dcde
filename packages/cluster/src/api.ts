// The library's public types. This file imports nothing, because it ships as it is: see scripts/build.js.

/** Broker properties or topic configs, under Kafka's names. */
export type Properties = Readonly<Record<string, string | number | boolean>>;

export interface TopicOptions {
  readonly name: string;
  /** Default: the brokers' `num.partitions`. */
  readonly partitions?: number;
  /** Default: the brokers' `default.replication.factor`. */
  readonly replicationFactor?: number;
  readonly configs?: Properties;
  /** For each partition, the ids of its replicas' brokers, the leader first. It replaces the two counts. */
  readonly assignment?: readonly (readonly number[])[];
}

export interface BrokerOptions {
  readonly rack?: string;
  /** How many log directories it has. Default: the cluster's. */
  readonly logDirectories?: number;
  /** Applied after the cluster's. */
  readonly overrides?: Properties;
}

export type SaslMechanism = 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512';

export interface SaslOptions {
  /** Passwords by user name. For `null`, one is generated, and kept with the data directory. */
  readonly users?: Readonly<Record<string, string | null>>;
  /** Clients may log in by OAUTHBEARER: with a provider's tokens, or with unsigned ones, as any user. */
  readonly oauth?: OAuthProvider | 'unsigned';
}

export interface OAuthProvider {
  /** Of its keys: an http, https or file URL. */
  readonly jwksUrl: string;
  /** What a token's `iss` must be. */
  readonly issuer: string;
  /** What a token's `aud` must hold. */
  readonly audience: string;
}

export interface ClusterOptions {
  /** How many, or the options of each. Ids count from 1. Default: 3. */
  readonly brokers?: number | readonly BrokerOptions[];
  /** Created at the start, unless they exist, and again by `reset`. */
  readonly topics?: readonly TopicOptions[];
  /** Properties for every broker. */
  readonly overrides?: Properties;
  /** How many log directories each broker has. Default: 1. */
  readonly logDirectories?: number;
  /** `session-timeout` waits for ZooKeeper to notice a crash, as Kafka does. Default: `fast`. */
  readonly failoverMode?: 'fast' | 'session-timeout';
  /** Which ZooKeeper to start, or the connect string of a running one. Default: `embedded`. */
  readonly zookeeper?: 'embedded' | 'auto' | 'local' | 'docker' | `${string}:${string}`;
  /** Broker 1's port for clients; the others count up from it. Default, and 0: free ports. */
  readonly port?: number;
  /**
   * The name by which containers reach this machine, such as `host.docker.internal`. Each broker gets a
   * second listener that advertises it, and that is open on every network interface.
   */
  readonly externalHost?: string;
  /** Clients and brokers connect with TLS, under certificates that are generated. */
  readonly tls?: boolean;
  /** Clients must log in as one of its users, by PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512, or with a token. */
  readonly sasl?: SaslOptions;
  /** Where to keep the data from one run to the next. Default: a temporary directory. */
  readonly dataDirectory?: string;
  /** What the request trace keeps. */
  readonly trace?: TraceOptions;
  /** Of the brokers' log files. Default: `info`. */
  readonly logLevel?: 'debug' | 'info' | 'warn' | 'error' | 'silent';
  /** The limit on each wait: for a start, a stop, a leader or health. Default: 60,000. */
  readonly timeoutMs?: number;
}

export interface WaitOptions {
  /** Default: the cluster's. */
  readonly timeoutMs?: number;
}

export type BrokerState = 'starting' | 'running' | 'paused' | 'hung' | 'stopping' | 'stopped';

export interface LogDirectoryFault {
  /** One of the broker's `logDirectories`. Default: the first. */
  readonly directory?: string;
  /** A broken directory fails all I/O, a full one only writes. Default: `broken`. */
  readonly mode?: 'broken' | 'full';
}

export interface LogCorruption {
  readonly topic: string;
  readonly partition: number;
  /** The first record at or after it is harmed. Default: the oldest, which is committed if any is. */
  readonly offset?: number;
  /** Flips a bit in the record's batch, cuts its segment off inside that batch, or deletes the segment. Default: `flip-bit`. */
  readonly harm?: 'flip-bit' | 'cut-segment' | 'delete-segment';
}

export interface LogHarm {
  /** The segment's path. */
  readonly file: string;
  readonly startOffset: number;
  /** The first offset after the harmed ones. */
  readonly endOffset: number;
}

export interface Broker {
  readonly id: number;
  readonly state: BrokerState;
  /** Undefined while it is stopped. */
  readonly pid: number | undefined;
  /** `host:port`, for Kafka clients. */
  readonly address: string;
  /** `host:port` of the listener for `externalHost`. */
  readonly externalAddress: string | undefined;
  /** `host:port` of /metrics, /live, /ready and /state. */
  readonly httpAddress: string;
  readonly logDirectories: readonly string[];
  /** What the process prints, from all its runs. */
  readonly logFile: string;

  /** Ends the process at once, as kill -9 does. */
  kill(): Promise<void>;
  /** A controlled shutdown: leadership moves away first. */
  stop(): Promise<void>;
  /** Starts it again with the same id, ports and data. Resolves once it has rejoined and serves. */
  start(): Promise<void>;
  /** Freezes the whole process. Its connections stay open and silent. */
  pause(): Promise<void>;
  /** Blocks the main thread only, while the ZooKeeper session lives on. */
  hang(): Promise<void>;
  /** Ends a `pause` or a `hang`. */
  resume(): Promise<void>;
  /** Makes one replica fetcher thread die of an uncaught error. */
  crashFetcherThread(): Promise<void>;
  /** The broker notices at its next I/O there. The fault outlasts a restart. */
  failLogDirectory(fault?: LogDirectoryFault): Promise<void>;
  /** Ends the faults. As in Kafka, a directory that went offline returns at the broker's next start. */
  repairLogDirectories(): Promise<void>;
  /** Damages a replica's files, whether the broker runs or not. It is not told, and must find out. */
  corruptLog(corruption: LogCorruption): Promise<LogHarm>;
}

export interface ZooKeeper {
  readonly kind: 'embedded' | 'local' | 'docker' | 'external';
  readonly connectString: string;
  kill(): Promise<void>;
  /** Starts it again with the same port and data. */
  start(): Promise<void>;
}

/** One end of a link. `brokers` stands for every broker but the other end. */
export type LinkEnd = Broker | number | 'brokers' | 'zookeeper' | 'clients';

export interface LinkOptions {
  /** Affects only what travels from the first end to the second. */
  readonly oneWay?: boolean;
}

export interface InjectedError {
  /** Kafka's name for the API, such as `Produce`. */
  readonly api: string;
  /** Kafka's name for the error, such as `NOT_LEADER_OR_FOLLOWER`, or its code. */
  readonly error: string | number;
  /** How many requests get it, counted across the brokers. Default: 1. */
  readonly count?: number;
  /** Default: whichever broker is asked. */
  readonly broker?: Broker | number;
}

/** Picks requests, for a fault or from the trace. A request must meet all that is given. */
export interface RequestMatch {
  /** Kafka's name for the API, such as `Produce`. */
  readonly api?: string;
  readonly topic?: string;
  readonly partition?: number;
  readonly group?: string;
  readonly transactionalId?: string;
  readonly clientId?: string;
  /** The one that is asked. */
  readonly broker?: Broker | number;
  /** Of the client id, or else of a topic, a group or a transactional id that the request names. */
  readonly prefix?: string;
  /** Takes in Odradek's own command line and dashboard, as naming their `clientId` does. Default: false. */
  readonly ownClients?: boolean;
}

export type FaultAction =
  /** Fails the matching parts of the request, without carrying them out. */
  | 'error'
  /** Carries the request out, and then fails its matching parts. */
  | 'errorAfter'
  /** Carries the request out, and closes the connection in place of an answer. */
  | 'dropResponse'
  /** Closes the connection, without carrying the request out. */
  | 'disconnect'
  /** Makes the request, and those behind it on its connection, wait for `delayMs`. */
  | 'delay'
  /** The same, until `release()`. */
  | 'hold'
  /** Answers with a throttle time of `throttleMs`, and reads nothing from the connection meanwhile. */
  | 'throttle'
  /** Carries the request out, and the broker dies before it answers. */
  | 'kill';

export interface FaultOptions extends RequestMatch {
  readonly action: FaultAction;
  /** For `error` and `errorAfter`: Kafka's name for it, such as `NOT_LEADER_OR_FOLLOWER`, or its code. */
  readonly error?: string | number;
  readonly delayMs?: number;
  readonly throttleMs?: number;
  /**
   * For `delay`, `hold` and `kill`: before the request is carried out, or after. Default: `before`, but `after` for
   * `kill`. A fault that strikes after passes over a request that has failed by itself.
   */
  readonly when?: 'before' | 'after';
  /** How many requests it strikes, across the brokers. Default: 1, or `unlimited` with a `probability`. */
  readonly count?: number | 'unlimited';
  /** How many matching requests pass first. Default: 0. */
  readonly skip?: number;
  /** That a matching request is struck, from 0 to 1. Default: 1. */
  readonly probability?: number;
  /** The same seed strikes the same ones of the matching requests, by their order. Default: 0. */
  readonly seed?: number;
}

export interface FaultStatus extends FaultOptions {
  readonly id: number;
  readonly broker?: number;
  /** How many requests it has struck. */
  readonly hits: number;
  /** The id of the broker at which it last struck. */
  readonly lastBroker?: number;
}

export interface Fault {
  readonly id: number;
  /** Waits until it has struck `hits` times (default: 1). After a `kill`, the broker is `stopped` by then. */
  fired(options?: WaitOptions & { readonly hits?: number }): Promise<FaultStatus>;
  hits(): Promise<number>;
  /** Ends a `hold`: what it holds goes on, even if the client has given up, and it holds no more. */
  release(): Promise<void>;
  /** Ends the fault. What it holds or delays goes on. */
  clear(): Promise<void>;
}

export interface TraceOptions {
  /** Default: true. */
  readonly enabled?: boolean;
  /** Keeps the keys, values and headers of produced records. Default: false. */
  readonly records?: boolean;
  /** About how much memory it may take before the oldest entries are dropped. Default: 32 MiB. */
  readonly maxBytes?: number;
}

export interface RequestFilter extends RequestMatch, WaitOptions {
  /** Only those that got this error, or with `true` any. */
  readonly error?: string | true;
  /** Only those that this fault struck, or with `true` any. */
  readonly fault?: Fault | number | true;
  /** From an earlier result: only those that have ended since. */
  readonly cursor?: number;
  /** Waits until so many match. */
  readonly atLeast?: number;
  /** Only so many, the latest. */
  readonly last?: number;
}

/** Text if the bytes are UTF-8. */
export type TracedBytes = string | { readonly base64: string } | null;

export interface TracedRecord {
  readonly key: TracedBytes;
  readonly value: TracedBytes;
  readonly headers: readonly { readonly key: string; readonly value: TracedBytes }[];
}

export interface TracedPartition {
  /** Its id, if the broker knows no topic by that id. */
  readonly topic: string;
  readonly partition: number;
  readonly error?: string;
  /**
   * Produce: where the batch is stored, even if a fault kept that from the client. Fetch: where it read from.
   * Otherwise the offset that was committed, or told.
   */
  readonly offset?: number;
  /** Produce, and a Fetch that got records: the offset after the last. */
  readonly endOffset?: number;
  /** Produce: of its batch. The next three are an idempotent producer's. */
  readonly recordCount?: number;
  readonly producerId?: number;
  readonly producerEpoch?: number;
  readonly sequence?: number;
  /** Produce, with the option `records`. Absent if the batch is malformed, or inflates beyond 8 MiB. */
  readonly records?: readonly TracedRecord[];
}

export interface TracedRequest {
  /** When it arrived, since 1970. It has a fraction, and can be compared across brokers. */
  readonly timeMs: number;
  readonly durationMs: number;
  readonly broker: number;
  /** Counts from 1 in each run of a broker. */
  readonly connection: number;
  readonly correlationId: number;
  readonly clientId: string;
  /** Unless the client is anonymous. */
  readonly principal?: string;
  readonly api: string;
  readonly version: number;
  /**
   * `unacknowledged`: no answer was due, with acks=0. `disconnected`: the connection closed first. `unanswered`: the
   * broker died first, or is still at it. `refused`: the broker does not serve the API or the version.
   */
  readonly outcome: 'answered' | 'unacknowledged' | 'disconnected' | 'unanswered' | 'refused';
  /** Of the whole request, or else of the first part that failed. */
  readonly error?: string;
  /** The last that struck it. */
  readonly fault?: { readonly id: number; readonly action: FaultAction };
  readonly topics: readonly string[];
  readonly groups: readonly string[];
  readonly transactionalIds: readonly string[];
  readonly partitions: readonly TracedPartition[];
  readonly acks?: number;
  readonly producerId?: number;
  readonly producerEpoch?: number;
  /** EndTxn: whether it asks to commit. */
  readonly committed?: boolean;
  readonly memberId?: string;
  /** Or the member's epoch. */
  readonly generation?: number;
  /** One of its lists has lost what came after 5,000 items. */
  readonly isTruncated?: boolean;
}

/** A broker died, or is frozen, and could not hand over its last few milliseconds. */
export interface TraceGap {
  readonly broker: number;
  /** When it was last heard. */
  readonly timeMs: number;
  /** With `unanswered`, every request that it answered is there. */
  readonly mayLack: 'unanswered' | 'any';
}

export interface TraceStatus {
  /** Give it to the next call to follow the trace. */
  readonly cursor: number;
  /** How many entries, matching or not, were dropped to keep within `maxBytes`: since the given `cursor`, if any. */
  readonly dropped: number;
  readonly gaps: readonly TraceGap[];
  /** Present while the trace is turned off. */
  readonly isOff?: boolean;
  /** The matching requests that have yet to end, such as those that a fault holds. */
  readonly pending: readonly TracedRequest[];
}

/** Oldest first. */
export type Trace = TracedRequest[] & TraceStatus;

export interface RequestControls {
  /** Aims a fault at clients' requests. It is in force on every broker once this resolves. */
  inject(fault: FaultOptions): Promise<Fault>;
  /** Answers the next requests of an API with an error, without carrying them out. */
  injectError(injection: InjectedError): Promise<void>;
  /** The aimed faults that may still strike, or that hold a request. */
  faults(): Promise<FaultStatus[]>;
  /** What clients have sent and got, on all brokers, living or dead. */
  requests(filter?: RequestFilter): Promise<Trace>;
  /** Changes what the trace keeps from now on. */
  configureTrace(options: TraceOptions): Promise<void>;
}

/** Paths of PEM files. The client's certificate is for `CN=client`. */
export interface Certificates {
  readonly caFile: string;
  readonly clientCertificateFile: string;
  readonly clientKeyFile: string;
  /** The key and the certificate together, as Kafka's Java client takes them. */
  readonly clientKeystoreFile: string;
}

/** How a cluster is secured. It holds no secret. */
export interface Security {
  readonly protocol: 'PLAINTEXT' | 'SSL' | 'SASL_PLAINTEXT' | 'SASL_SSL';
  /** With `sasl`: the names that it was given. */
  readonly users?: readonly string[];
  /** With `sasl`: the one that clients are told to use. */
  readonly mechanism?: SaslMechanism;
  /** With `tls`. */
  readonly certificates?: Certificates;
  /** With either: paths of settings that only their owner can read. */
  readonly configFiles?: {
    /** For Kafka's `--command-config`, as the first user. */
    readonly java: string;
    /** For `kcat -F`, as the first user. */
    readonly librdkafka: string;
    /** For `--command-config`, as the cluster's own super user. */
    readonly admin: string;
  };
}

export interface ClientChoice {
  /** Default: the first of `sasl.users`. */
  readonly user?: string;
  /** Default: `SCRAM-SHA-256`, unless `overrides` have disabled it. */
  readonly mechanism?: SaslMechanism;
}

/** All that a client needs to connect, passwords included. */
export interface ClientSettings {
  /** For Kafka's Java client and its tools. */
  readonly java: Record<string, string>;
  /** For kcat, and the clients that are built on librdkafka. */
  readonly librdkafka: Record<string, string>;
  /** For `new Kafka()`. */
  readonly kafkajs: {
    brokers: string[];
    ssl?: { ca: string; cert: string; key: string };
    sasl?: { username: string; password: string } & (
      { mechanism: 'plain' } | { mechanism: 'scram-sha-256' } | { mechanism: 'scram-sha-512' }
    );
  };
}

/** Values by name. A name that is repeated has an array. */
export type RecordHeaders<Data = string> = Readonly<Record<string, Data | null | readonly (Data | null)[]>>;

export interface NewRecord<Data = string | Uint8Array> {
  readonly key?: Data | null;
  /** Null or absent for a tombstone. */
  readonly value?: Data | null;
  readonly headers?: RecordHeaders<Data>;
  /** Default: the one that Java's producer chooses for the key. Records with no key share one. */
  readonly partition?: number;
  /** In milliseconds since 1970. Default: now. */
  readonly timestamp?: number;
}

export interface RecordPosition {
  readonly partition: number;
  readonly offset: number;
}

export interface StoredRecord<Data = string> extends RecordPosition {
  readonly timestamp: number;
  readonly key: Data | null;
  readonly value: Data | null;
  readonly headers: RecordHeaders<Data>;
}

export interface RecordsOptions extends WaitOptions {
  /** Default: all. */
  readonly partition?: number;
  /** In each partition. Default: the log's start. */
  readonly fromOffset?: number;
  /** Waits until there are at least this many. */
  readonly count?: number;
  /** Gives at most this many. */
  readonly limit?: number;
  /** Default: `read_uncommitted`. */
  readonly isolationLevel?: 'read_uncommitted' | 'read_committed';
}

/** With no condition, the wait is for `stable`. */
export interface GroupCondition extends WaitOptions {
  /** It has members, and no rebalance is under way. In a share group, each has a partition. */
  readonly stable?: boolean;
  /** It has exactly this many. */
  readonly members?: number;
  /** At most this many records lie beyond its committed offsets. */
  readonly lag?: number;
}

export interface GroupStatus {
  /** Kafka's name for it. A group that does not exist is `Dead`. */
  readonly state: string;
  readonly members: readonly {
    readonly memberId: string;
    readonly groupInstanceId: string | null;
    readonly clientId: string;
    readonly host: string;
    readonly partitions: readonly { readonly topic: string; readonly partition: number }[];
    /** In a streams group, by names such as `1_0`. The partitions are those that its active tasks read. */
    readonly tasks?: { readonly active: readonly string[]; readonly standby: readonly string[] };
  }[];
  /** Null if the group has no partitions, or one is offline. */
  readonly lag: number | null;
  readonly offsets: readonly {
    readonly topic: string;
    readonly partition: number;
    readonly committedOffset: number | null;
    readonly endOffset: number | null;
    readonly lag: number | null;
  }[];
}

/** What a test does with Kafka itself. It needs no permission, no fault strikes it, and the trace omits it. */
export interface TopicsAndGroups {
  /** Resolves with its name once the running brokers know of it. Rejects if it exists. */
  createTopic(topic: TopicOptions): Promise<string>;
  /** Writes with acks=all, each record once, and says where each went. Text or bytes alone are a value. */
  produce(
    topic: string,
    records: readonly (NewRecord | string | Uint8Array)[],
    options?: WaitOptions,
  ): Promise<readonly RecordPosition[]>;
  /** By partition and then by offset. As text, a record that is not UTF-8 rejects. */
  records(topic: string, options?: RecordsOptions & { readonly encoding?: 'text' }): Promise<StoredRecord[]>;
  records(
    topic: string,
    options: RecordsOptions & { readonly encoding: 'bytes' },
  ): Promise<StoredRecord<Uint8Array>[]>;
  /** Waits until a running broker leads the partition. */
  leader(topic: string, partition: number, options?: WaitOptions): Promise<Broker>;
  /** Hands leadership to another replica, by default the next that is in sync, and makes it the preferred one. */
  moveLeader(topic: string, partition: number, to?: Broker | number, options?: WaitOptions): Promise<Broker>;
  /** Waits until a running broker coordinates the group, or the transactional id. */
  coordinator(id: string | { readonly transactionalId: string }, options?: WaitOptions): Promise<Broker>;
  /** Waits until all the conditions hold. On timeout the error says what it saw. */
  waitForGroup(group: string, condition?: GroupCondition): Promise<GroupStatus>;
  /** Resolves once the rebalance has begun. `waitForGroup` waits for its end. */
  rebalance(group: string, options?: WaitOptions): Promise<void>;
}

export interface ReportOptions {
  /** How many of the requests, and of each broker's log. Default: 20. */
  readonly lines?: number;
  /** Also keeps the report, the whole trace and the whole logs there. */
  readonly directory?: string;
}

/**
 * A test's share of a cluster. Its methods put `prefix` before the names of topics, groups and transactional ids,
 * and its faults and its trace take only the requests with such a name, or with such a client id.
 */
export interface Scope extends TopicsAndGroups, Omit<RequestControls, 'configureTrace'> {
  readonly prefix: string;
  /** For the HTTP API, in place of the cluster's. */
  readonly address: string;
  readonly bootstrapServers: string[];
  /** The name with the prefix, to hand to the application. */
  name(name: string): string;
  clientSettings(choice?: ClientChoice): ClientSettings;
  /** As the cluster's, with only this scope's faults and requests. It works after `close` too. */
  report(options?: ReportOptions): Promise<string>;
  /** Ends its faults, starts the brokers that they killed, aborts its transactions, and deletes its topics and groups. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

export interface Cluster extends TopicsAndGroups, RequestControls {
  /** `host:port` of every broker, running or not. */
  readonly bootstrapServers: string[];
  readonly brokers: readonly Broker[];
  readonly zookeeper: ZooKeeper;
  readonly dataDirectory: string;
  /** For `connectCluster`. Whoever knows it controls the cluster. */
  readonly address: string;
  readonly security: Security;

  clientSettings(choice?: ClientChoice): ClientSettings;
  broker(id: number): Broker;
  /** Waits until a running broker is the controller. */
  controller(options?: WaitOptions): Promise<Broker>;
  /**
   * Resolves when all running brokers agree on a live controller and live leaders, and every running
   * replica is in sync, with no known damage. On timeout the error names what is missing.
   */
  waitUntilHealthy(options?: WaitOptions): Promise<void>;
  /** Starts a broker with the next id. No replica moves to it by itself. */
  addBroker(options?: BrokerOptions): Promise<Broker>;

  /** Silences a link: nothing arrives and nothing is refused, as when packets are dropped. */
  cut(from: LinkEnd, to: LinkEnd, options?: LinkOptions): Promise<void>;
  /** Delays what travels over a link by `latencyMs` in each direction. */
  addLatency(from: LinkEnd, to: LinkEnd, latencyMs: number, options?: LinkOptions): Promise<void>;
  /** Ends the cuts and latency of every link. */
  heal(): Promise<void>;
  /** Ends the cut and latency of one link. */
  heal(from: LinkEnd, to: LinkEnd, options?: LinkOptions): Promise<void>;

  /** Gives a test its own names, faults and trace, so that it can share the cluster with others that run meanwhile. */
  scope(): Promise<Scope>;
  /** For a test that has failed: the problems, the faults, the latest requests and the end of each log, as text. */
  report(options?: ReportOptions): Promise<string>;

  /** Ends all faults, starts what is stopped, and clears records, offsets, groups and the trace. Declared topics stay. */
  reset(): Promise<void>;
  /** Ends every process and removes temporary files. On a cluster from `connectCluster` it only lets go. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}
