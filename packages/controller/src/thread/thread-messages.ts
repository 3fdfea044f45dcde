// Between a broker's main thread and its control thread.
import type { MetadataUpdate, ReplicaReport } from '@odradek/metadata';
import { defineMethod, type PeerEndpoint } from '@odradek/rpc';
import type { ControllerStatus } from '../active/controller-status.ts';
import type { Leases, SessionEnd } from '../leases/serving-lease.ts';
import type { ProducerIdBlock } from '../membership/producer-ids.ts';
import type { ClusterIdentity } from '../membership/cluster-identity.ts';
import type { BrokerDetails, ControlSettings } from '../settings.ts';
import type { ControlEvent } from '../local-broker.ts';

export interface ControlStatus {
  /** Null while the broker is not registered. */
  readonly brokerEpoch: number | null;
  /** Where the controller must reach it. Absent until it has registered. */
  readonly controlEndpoint?: PeerEndpoint;
  /** Who holds /controller, as ZooKeeper last told this broker. */
  readonly controllerId: number | null;
  /** Null unless this broker is the controller. */
  readonly controller: ControllerStatus | null;
}

// Served by the control thread.
export const Connect = defineMethod<
  { readonly settings: ControlSettings; readonly sessionEnd: SessionEnd },
  ClusterIdentity
>('Connect');
export const CheckBrokerId = defineMethod<readonly string[], unknown>('CheckBrokerId');
export const Register = defineMethod<BrokerDetails, unknown>('Register');
export const AllocateProducerIds = defineMethod<null, ProducerIdBlock | null>('AllocateProducerIds');
export const HandOver = defineMethod<null, unknown>('HandOver');
export const Close = defineMethod<null, unknown>('Close');
/** Answers null when time is up. */
export const AskController = defineMethod<
  { readonly method: string; readonly body: unknown; readonly timeoutMs: number },
  { readonly response: unknown } | null
>('AskController');

// Served by the main thread.
export const ApplyMetadata = defineMethod<
  { readonly update: MetadataUpdate; readonly brokerEpoch: number },
  ReplicaReport
>('ApplyMetadata');
export const Fence = defineMethod<null>('Fence');
export const LeasesChanged = defineMethod<Leases>('LeasesChanged');
export const Fail = defineMethod<string>('Fail');
export const StatusChanged = defineMethod<Partial<ControlStatus>>('StatusChanged');
export const RecordEvent = defineMethod<ControlEvent>('RecordEvent');
