export type ManagedKind = 'embedded' | 'local' | 'docker';

export const LOOPBACK = '127.0.0.1';

/** What a host is asked to run. It is given as the host's one argument, in JSON. */
export interface HostOrder {
  readonly kind: ManagedKind;
  readonly directory: string;
  /** Only the embedded server takes 0, and picks a free one. */
  readonly port: number;
  /** The embedded server then answers without waiting for the disk. */
  readonly skipsSync: boolean;
}

/** A host sends one of these. A failure is sent once nothing is left running. */
export type HostReport = { readonly port: number } | { readonly failure: string };

/** It may also send any number of these, at any time. */
export interface HostWarning {
  readonly warning: string;
}

/** One way of running ZooKeeper. */
export interface Backend {
  /** Resolves with the port once ZooKeeper serves. */
  start(): Promise<number>;
  /** Resolves with the reason if ZooKeeper ends by itself. */
  readonly ended: Promise<string>;
  /** Like kill -9, and may be called while `start` is under way. Resolves once nothing is left. */
  kill(): Promise<void>;
}
