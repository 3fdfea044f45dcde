import type { AwaitedBrokers, LoadCounts, LoadSample } from '@odradek/observer';
import type { QueryCalls } from './query-messages.ts';
import type { FaultsView, TraceCalls } from './trace-messages.ts';

// What the server and the page say to each other over /live, as JSON text. Types only.
// Each `…AtMs` is a time on the server's clock, since the Unix epoch. Null means "not observed".

export type { LoadSample };

export type BrokerAction = 'kill' | 'stop' | 'pause' | 'resume' | 'isolate' | 'reconnect' | 'restart';

export interface FetcherThreadView {
  readonly name: string;
  readonly sourceBrokerId: number;
  readonly partitionCount: number;
  /** The first 50, as `topic-partition`. */
  readonly partitions: readonly string[];
  readonly maxLag: number;
  readonly fetchesPerSecond: number;
  readonly isDead: boolean;
}

export interface FetcherManagerView {
  readonly name: 'ReplicaFetcherManager' | 'ReplicaAlterLogDirsManager';
  readonly maxLag: number;
  readonly minFetchRate: number;
  readonly failedPartitionsCount: number;
  readonly deadThreadCount: number;
  readonly threads: readonly FetcherThreadView[];
}

export interface BrokerView {
  readonly id: number;
  readonly address: string | null;
  readonly rack: string | null;
  /** Whether /brokers/ids has it. */
  readonly isRegistered: boolean;
  /** Its process has ended, though it is still registered. */
  readonly isGone: boolean;
  /** What it says of itself; or `silent` if it does not answer in time, and `down` if it cannot be reached. */
  readonly status: 'joining' | 'running' | 'fenced' | 'stopping' | 'silent' | 'down';
  /** A fault that is known because the cluster is ours. */
  readonly fault: 'paused' | 'hung' | 'isolated' | null;
  /** Its metadata cache, as of its last answer. Compare with `ClusterView.metadataVersion`. */
  readonly cache: {
    readonly version: number;
    readonly controllerId: number;
    readonly controllerEpoch: number;
  } | null;
  readonly leaderCount: number | null;
  readonly replicaCount: number | null;
  /** Empty while it does not answer. */
  readonly fetchers: readonly FetcherManagerView[];
  /** What may be done to it now. Empty unless the cluster is from `odradek up`. */
  readonly actions: readonly BrokerAction[];
}

/** All that one follower fetches from one leader. */
export interface LinkView {
  readonly leaderId: number;
  readonly followerId: number;
  readonly partitionCount: number;
  /** In records, of the partition that is furthest behind. Null until the follower has fetched each of them. */
  readonly maxLag: number | null;
  readonly fetchesPerSecond: number;
}

export interface LoadView extends LoadCounts {
  readonly isRunning: boolean;
  readonly topic: string;
  /** Why a write is being tried again, if one is. */
  readonly problem: string | null;
}

export interface DamagePlace {
  /** As `topic-partition`. */
  readonly partition: string;
  readonly brokerId: number;
  /** Such as "0 to 99, 300 to 399". */
  readonly offsets: string;
}

/** Of the brokers that answer. */
export interface DamageView {
  readonly replicaCount: number;
  /** Up to 20, the lost ones first. */
  readonly replicas: readonly (DamagePlace & {
    readonly repair: 'copying' | 'waiting' | 'lost' | 'no-room';
    readonly explanation: string;
  })[];
  /** The last 5, newest first. */
  readonly repairs: readonly (DamagePlace & {
    readonly givenUpOffsets: string | null;
    readonly finishedAtMs: number;
  })[];
}

/** As ZooKeeper has it, which needs no broker. */
export interface LeaderlessView {
  /** The partitions that wait for the same brokers. The largest set comes first. */
  readonly sets: readonly (AwaitedBrokers & {
    readonly partitionCount: number;
    /** The first 5, as `topic-partition`. */
    readonly partitions: readonly string[];
  })[];
  /** Whether there may be more than these: at most 200 are looked up. */
  readonly isCut: boolean;
}

export interface ClusterView {
  readonly nowMs: number;
  readonly zookeeper: { readonly connectString: string; readonly isConnected: boolean };
  /** Who holds /controller, unless its process has ended. */
  readonly controllerId: number | null;
  readonly controllerEpoch: number | null;
  /** The newest, from ZooKeeper. */
  readonly metadataVersion: number | null;
  /** By id. A broker that has gone stays listed. */
  readonly brokers: readonly BrokerView[];
  readonly links: readonly LinkView[];
  /** These five, and each broker's counts, are null until a broker has described the topics. */
  readonly partitionCount: number | null;
  readonly underReplicatedCount: number | null;
  readonly offlineCount: number | null;
  /** The offline ones about which the controller has yet to decide. */
  readonly electingCount: number | null;
  /** Those that refuse writes with acks=all. Null too if the brokers want an http.token. */
  readonly underMinIsrCount: number | null;
  /** They have changed, and the brokers' client ports do not answer. */
  readonly arePartitionsStale: boolean;
  readonly defaultMinIsr: number | null;
  readonly leaderless: LeaderlessView;
  readonly damage: DamageView;
  readonly canAddBroker: boolean;
  /** Null unless the cluster is from `odradek up`. Only then is there a trace, too. */
  readonly faults: FaultsView | null;
  /** Null where the dashboard may not write. */
  readonly load: LoadView | null;
}

/** `lagging`: alive, and out of the ISR. `offline`: on a dead broker or in a failed directory. */
export type ReplicaStatus = 'leader' | 'in-sync' | 'lagging' | 'offline';

export interface ReplicaView {
  readonly brokerId: number;
  readonly status: ReplicaStatus;
  readonly logEndOffset: number | null;
}

export interface PartitionView {
  readonly topic: string;
  readonly partition: number;
  readonly leader: number | null;
  readonly leaderEpoch: number;
  readonly isr: readonly number[];
  readonly highWatermark: number | null;
  /** The preferred leader first. */
  readonly replicas: readonly ReplicaView[];
}

export type StepName = 'gone' | 'noticed' | 'elected' | 'stored' | 'cached' | 'written';

export interface FailoverStep {
  readonly name: StepName;
  /** Such as "Controller elected". */
  readonly label: string;
  readonly status: 'observed' | 'pending' | 'not-observed' | 'not-needed';
  /** Since the failover's start. Null unless observed. */
  readonly elapsedMs: number | null;
  /** What was seen, or why nothing was. */
  readonly detail: string;
}

export interface Failover {
  readonly id: number;
  readonly brokerId: number;
  readonly wasController: boolean;
  readonly startedAtMs: number;
  /** What happened at 0 ms, such as "its connection closed". */
  readonly origin: string;
  /** All six, in the order of `StepName`. */
  readonly steps: readonly FailoverStep[];
  /** No step is pending. */
  readonly isComplete: boolean;
}

/** Each request, and the result in its reply. */
export interface Calls extends QueryCalls, TraceCalls {
  /** Answered when the action is done. */
  act: { request: { readonly action: BrokerAction; readonly brokerId: number }; result: null };
  addBroker: { request: object; result: null };
  load: { request: { readonly isRunning: boolean }; result: null };
}

export type Request = {
  [Type in keyof Calls]: { readonly type: Type } & Calls[Type]['request'];
}[keyof Calls];

/** What the page sends. It may have 16 unanswered. */
export type PageMessage = Request & { readonly id: number };

export type ServerMessage =
  /** About four a second. */
  | { readonly type: 'cluster'; readonly cluster: ClusterView }
  /** The partitions that changed; or, with `isComplete`, all of them in order, in place of what the page has. */
  | {
      readonly type: 'partitions';
      readonly isComplete: boolean;
      readonly partitions: readonly PartitionView[];
    }
  /** The last 20, newest first, whenever one changes. */
  | { readonly type: 'failovers'; readonly failovers: readonly Failover[] }
  /** To append; or, with `isComplete`, the last two minutes, in place of what the page has. */
  | { readonly type: 'samples'; readonly isComplete: boolean; readonly samples: readonly LoadSample[] }
  | { readonly type: 'reply'; readonly id: number; readonly result: Calls[keyof Calls]['result'] }
  | { readonly type: 'refusal'; readonly id: number; readonly message: string };
