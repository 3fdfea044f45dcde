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
  readonly users: Readonly<Record<string, string | null>>;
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
  /** Clients must log in as one of these users, by PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512. */
  readonly sasl?: SaslOptions;
  /** Where to keep the data from one run to the next. Default: a temporary directory. */
  readonly dataDirectory?: string;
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
  /** It has members, and no rebalance is under way. */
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
}

export interface Cluster extends TopicsAndGroups {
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
  /** Answers the next requests of an API with an error, without carrying them out. */
  injectError(injection: InjectedError): Promise<void>;

  /** Ends all faults, starts what is stopped, and clears records, offsets and groups. Declared topics stay. */
  reset(): Promise<void>;
  /** Ends every process and removes temporary files. On a cluster from `connectCluster` it only lets go. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}
