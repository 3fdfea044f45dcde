export { obtainBrokerId } from './membership/broker-id.ts';
export type { ProducerIdBlock } from './membership/producer-ids.ts';
export { checkPeer, type PeerHealth } from './peers/crash-detection.ts';
export type { BrokerDetails, ClusterSettings, ControlSettings, FailoverMode, PeerTls } from './settings.ts';
export { type ControlHost, ControlPlane } from './thread/control-plane.ts';
export { runControlThread } from './thread/control-thread.ts';
export type { ControlStatus } from './thread/thread-messages.ts';
