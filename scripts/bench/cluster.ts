export interface BenchBroker {
  readonly id: number;
  readonly address: string;
  readonly pid: number | undefined;
  start(): Promise<void>;
  kill(): Promise<void>;
  stop(): Promise<void>;
}

export interface BenchCluster {
  readonly brokers: readonly BenchBroker[];
  /** Only where Metadata responses do not name the controller. */
  readonly quorumLeaderId?: () => Promise<number>;
  close(): Promise<void>;
}
