// A lease is a broker's promise to apply no metadata newer than the holder's for a short time. Nobody leads
// before applying the metadata that says so, and so the holder knows that the grantor has not replaced it.
import { defineMethod } from '@odradek/rpc';
import type { ControlSettings } from '../settings.ts';

const MAX_LEASE_MS = 1000;
const LEASES_PER_SESSION_TIMEOUT = 3;

/** Short, since a holder that can no longer be reached delays its grantors' next push by this much. */
export function leaseDurationMs({ zookeeper }: ControlSettings): number {
  return Math.min(zookeeper.sessionTimeoutMs / LEASES_PER_SESSION_TIMEOUT, MAX_LEASE_MS);
}

export interface LeaseRequest {
  readonly brokerId: number;
  readonly brokerEpoch: number;
  /** Of the holder's metadata, which lists it at that epoch. */
  readonly version: number;
}

export type LeaseResponse =
  | { readonly outcome: 'granted'; readonly durationMs: number }
  /** `unlisted`: the newer metadata no longer has the asker's registration. */
  | { readonly outcome: 'outdated' | 'unlisted' };

export const RequestLease = defineMethod<LeaseRequest, LeaseResponse>('RequestLease');

/** From a grantor that wants to apply this version. Answered once no lease on an older one is in use. */
export const RecallLease = defineMethod<number, null>('RecallLease');

/** From a holder that has stopped using all that it got through this connection. */
export const ReleaseLeases = defineMethod<null>('ReleaseLeases');
