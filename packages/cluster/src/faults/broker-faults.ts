import type { FaultAction, TraceOptions } from '../api.ts';
import type { Aim } from './aim.ts';
import type { Choice } from './fault-ledger.ts';

/** What happens to the bytes that travel one way over a link. */
export interface Flow {
  readonly isCut: boolean;
  readonly latencyMs: number;
}

export const CLEAR_FLOW: Flow = { isCut: false, latencyMs: 0 };

export interface Link {
  readonly outgoing: Flow;
  readonly incoming: Flow;
  /** When the peer last died while `incoming` was cut. Nothing more arrives on a connection that is older. */
  readonly peerDiedAtMs?: number | undefined;
}

export const CLEAR_LINK: Link = { outgoing: CLEAR_FLOW, incoming: CLEAR_FLOW };

/** Another broker is known by the port that is dialled. */
export type Peer = number | 'zookeeper' | 'clients';

/** What is to go wrong in one broker's network and disk. All its threads read it. */
export interface BrokerFaults {
  readonly links: Readonly<Partial<Record<Peer, Link>>>;
  readonly directories: readonly { readonly path: string; readonly mode: 'broken' | 'full' }[];
}

export interface AimedFault extends Choice {
  readonly id: number;
  readonly aim: Aim;
  readonly action: FaultAction;
  /** Whether it strikes once the request has been carried out. */
  readonly isAfter: boolean;
  readonly errorCode: number;
  /** Of a delay or a throttle. */
  readonly durationMs: number;
  readonly ledgerPath: string;
}

export type TraceSettings = Required<TraceOptions>;

/** All that a broker is told of faults and the trace. Each change sends the whole of it. */
export interface BrokerControls extends BrokerFaults {
  readonly aimed: readonly AimedFault[];
  readonly trace: TraceSettings & { readonly directory: string };
}

export const NO_FAULTS: BrokerFaults = { links: {}, directories: [] };

/** How the wrappers around `platform` learn of faults. */
export interface FaultSource {
  current(): BrokerFaults;
  /** Returns a function that ends the subscription. */
  onChange(listener: () => void): () => void;
}
