import {
  type ControllerChannel,
  DescribeLogEnds,
  type LogEnd,
  type MetadataUpdate,
  type PartitionId,
  type ReplicaReport,
} from '@odradek/metadata';
import { type Platform, type Thread, toError, UserError } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import { type Method, RpcError, ThreadRpc } from '@odradek/rpc';
import { ServingLease } from '../leases/serving-lease.ts';
import type { ClusterIdentity } from '../membership/cluster-identity.ts';
import type { ProducerIdBlock } from '../membership/producer-ids.ts';
import { Ping, ReplicasChanged, Suspect } from '../peers/peer-messages.ts';
import type { BrokerDetails, ControlSettings } from '../settings.ts';
import { registerControlMetrics } from './control-metrics.ts';
import * as messages from './thread-messages.ts';

/** What the control thread asks of the broker. */
export interface ControlHost {
  /** The update is applied at once. Only the acknowledgement may come later. */
  applyMetadata(update: MetadataUpdate, brokerEpoch: number): ReplicaReport | Promise<ReplicaReport>;
  /** The registration is lost: lead nothing and answer no Metadata until the next snapshot. */
  fence(): void;
  /** That process may have crashed. If so, a push will follow within moments. */
  suspect(incarnationId: string): void;
  describeLogEnds(partitions: readonly PartitionId[]): readonly LogEnd[];
  /** The process must exit. */
  fail(error: Error): void;
}

/** The main thread's handle on the control thread. */
export class ControlPlane implements ControllerChannel {
  readonly servingLease: ServingLease;
  readonly #settings: ControlSettings;
  readonly #thread: Thread;
  readonly #rpc: ThreadRpc;
  #status: messages.ControlStatus = { brokerEpoch: null, controllerId: null, controller: null };
  #closing: Promise<void> | undefined;

  constructor(platform: Platform, settings: ControlSettings, host: ControlHost) {
    this.servingLease = new ServingLease(platform.clock, settings);
    this.#settings = settings;
    this.#thread = platform.threads.spawn('control', 'control');
    this.#rpc = new ThreadRpc(platform, this.#thread);
    this.#thread.onExit((error) => {
      this.#rpc.close('The control thread has ended');
      if (!this.#closing) host.fail(new Error('The control thread died', { cause: error }));
    });
    this.#serve(host);
    const record = registerControlMetrics(platform.metrics, () => this.#status, this.servingLease);
    this.#rpc.handle(messages.RecordEvent, (event) => {
      record(event);
    });
  }

  /** Binds the control listener and opens a ZooKeeper session. */
  connect(): Promise<ClusterIdentity> {
    const { sessionEnd } = this.servingLease;
    return this.#rpc.request(messages.Connect, { settings: this.#settings, sessionEnd }, Infinity);
  }

  /** Clears this broker's own dead registration, or throws a UserError if the id is another's. */
  async checkBrokerId(directoryIds: readonly string[]): Promise<void> {
    await this.#rpc.request(messages.CheckBrokerId, directoryIds, Infinity);
  }

  /** From now on the broker registers again whenever it has to. The first snapshot follows. */
  async register(details: BrokerDetails): Promise<void> {
    try {
      await this.#rpc.request(messages.Register, details, Infinity);
    } catch (error) {
      // A shutdown that overtakes the registration is no failure.
      if (!this.#closing) throw error;
    }
  }

  async request<Request, Response>(
    { name }: Method<Request, Response>,
    body: Request,
    timeoutMs: number,
  ): Promise<Response> {
    const answer = await this.#ask(messages.AskController, { method: name, body, timeoutMs });
    if (answer) return answer.response as Response;
    throw new KafkaError(ErrorCode.REQUEST_TIMED_OUT, `The controller did not answer in ${timeoutMs} ms`);
  }

  /** Rejects with a KafkaError that clients retry while ZooKeeper is away. */
  async allocateProducerIdBlock(): Promise<ProducerIdBlock> {
    const block = await this.#ask(messages.AllocateProducerIds, null);
    if (block) return block;
    throw new KafkaError(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, 'Producer ids wait for ZooKeeper');
  }

  /** Has the controller send a push, whose acknowledgement carries the report. One path keeps them in order. */
  reportReplicas(): void {
    this.#rpc.notify(ReplicasChanged, null);
  }

  /** Moves leadership away, then the controller's role. Resolves when done or when time is up. */
  async controlledShutdown(): Promise<void> {
    await this.#ask(messages.HandOver, null);
  }

  describe(): messages.ControlStatus {
    return this.#status;
  }

  /** Ends the ZooKeeper session, and with it the registration. */
  close(): Promise<void> {
    this.#closing ??= this.#ask(messages.Close, null).then(() => this.#thread.terminate());
    return this.#closing;
  }

  #serve(host: ControlHost): void {
    this.#rpc.handle(messages.ApplyMetadata, ({ update, brokerEpoch }) => {
      try {
        return host.applyMetadata(update, brokerEpoch);
      } catch (error) {
        // The cache and the replicas may now disagree, and no later push would mend that.
        host.fail(toError(error));
        throw new RpcError('remote', 'The broker could not apply the update');
      }
    });
    this.#rpc.handle(DescribeLogEnds, (partitions) => host.describeLogEnds(partitions));
    this.#rpc.handle(Ping, () => null);
    this.#rpc.handle(messages.Fence, () => {
      host.fence();
    });
    this.#rpc.handle(Suspect, (incarnationId) => {
      host.suspect(incarnationId);
    });
    this.#rpc.handle(messages.LeasesChanged, (leases) => {
      this.servingLease.setLeases(leases);
    });
    this.#rpc.handle(messages.Fail, (message) => {
      host.fail(new UserError(message));
    });
    this.#rpc.handle(messages.StatusChanged, (change) => {
      this.#status = { ...this.#status, ...change };
    });
  }

  /** Null if the control thread has ended or has too much to do. */
  async #ask<Request, Response>(method: Method<Request, Response>, body: Request): Promise<Response | null> {
    try {
      return await this.#rpc.request(method, body, Infinity);
    } catch (error) {
      if (error instanceof RpcError) return null;
      throw error;
    }
  }
}
