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

export interface ErrorInjection {
  readonly api: string;
  readonly errorCode: number;
  readonly count: number;
  /** Where the brokers claim their shares of `count`. */
  readonly ticketDirectory: string;
}

/** All that is to go wrong in one broker. Each change sends the whole of it. */
export interface BrokerFaults {
  readonly links: Readonly<Partial<Record<Peer, Link>>>;
  readonly directories: readonly { readonly path: string; readonly mode: 'broken' | 'full' }[];
  readonly errors: readonly ErrorInjection[];
}

export const NO_FAULTS: BrokerFaults = { links: {}, directories: [], errors: [] };

/** How the wrappers around `platform` learn of faults. */
export interface FaultSource {
  current(): BrokerFaults;
  /** Returns a function that ends the subscription. */
  onChange(listener: () => void): () => void;
}
