import type { ThreadPlatform } from '@odradek/platform';
import type { PeerCredentials, PeerEndpoint, RpcPeer } from '@odradek/rpc';
import type { ControlSettings } from './settings.ts';

/** Something that the metrics count. */
export type ControlEvent =
  | { readonly type: 'session-expired' | 'eviction' | 'warm-takeover' | 'cold-takeover' }
  | { readonly type: 'unclean-elections'; readonly count: number }
  | { readonly type: 'leader-election'; readonly durationMs: number };

/** This broker, as every part of its control thread knows it. */
export interface LocalBroker {
  readonly platform: ThreadPlatform;
  readonly settings: ControlSettings;
  readonly credentials: PeerCredentials;
  readonly controlEndpoint: PeerEndpoint;
  /** Registers the handlers of the control listener on a link. */
  serve(peer: RpcPeer): void;
  /** Whether it is registered, with a ZooKeeper session that may have expired. */
  isSessionLapsed(): boolean;
  /** Tells the main thread that this process may have crashed. */
  suspect(incarnationId: string): void;
  record(event: ControlEvent): void;
}
