import type { BrokerView, ViewRequest } from '@odradek/observer';
import type { LogLevel } from '@odradek/platform';
import type { TopicOptions } from '../api.ts';
import type { Failure } from '../failure.ts';
import type { BrokerControls } from '../faults/broker-faults.ts';
import type { Login } from '../security/client-settings.ts';

export const EXTERNAL_LISTENER = 'EXTERNAL';

export interface StartSettings {
  readonly properties: Record<string, string>;
  readonly logLevel: LogLevel;
  readonly faults: BrokerControls;
}

export interface BrokerAddresses {
  readonly address: string;
  readonly externalAddress: string | undefined;
  readonly httpAddress: string;
}

export interface StartResult {
  readonly addresses: BrokerAddresses;
  /** About its properties. In the log file alone nobody would see them. */
  readonly warnings: readonly string[];
}

/**
 * What a broker process does for its parent. These travel over IPC, which works on every system and which
 * no injected fault touches.
 */
export interface BrokerCommands {
  start(settings: StartSettings): Promise<StartResult>;
  /** The process exits instead of answering. */
  stop(): Promise<void>;
  view(request: ViewRequest): BrokerView;
  /** Answers a request of Kafka's protocol. Both frames are in base64. */
  serve(request: string): Promise<string>;
  /** Returns the names of those that existed already. */
  createTopics(topics: readonly TopicOptions[], timeoutMs: number): Promise<string[]>;
  compareWithDeclared(topic: TopicOptions): Promise<string[]>;
  deleteAllTopics(timeoutMs: number): Promise<void>;
  /** Returns Kafka's error code. */
  rebalance(groupId: string): Promise<number>;
  storeUsers(logins: readonly Login[], removed: readonly string[]): Promise<void>;
  setFaults(faults: BrokerControls): void;
  /** Writes what its trace still holds. */
  flushTrace(): void;
  /** Answers, then blocks until a byte arrives on the standard input. */
  block(threads: 'main' | 'all'): void;
  crashFetcherThread(): Promise<void>;
}

export interface CommandRequest {
  readonly id: number;
  readonly name: keyof BrokerCommands;
  readonly parameters: readonly unknown[];
}

export interface CommandReply {
  readonly id: number;
  readonly result?: unknown;
  readonly failure?: Failure;
}
