import type { ManagedKind } from './host/host-protocol.ts';

export interface ZooKeeperProvider {
  readonly kind: ManagedKind | 'external';
  readonly connectString: string;
  /** Why `auto` passed over the kinds that it prefers, one line each. */
  readonly passedOver: readonly string[];
  /** Like kill -9. */
  kill(): Promise<void>;
  /** Starts it again, on the same port and data. */
  start(): Promise<void>;
  close(): Promise<void>;
}
