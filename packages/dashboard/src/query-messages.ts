// What the tabs ask the server, and its answers. Types only; see messages.ts.

export interface OpenTransactionsView {
  readonly openCount: number;
  /** Up to 200. */
  readonly oldest: readonly {
    readonly transactionalId: string;
    readonly state: string;
    readonly coordinatorId: number;
    readonly producerId: number;
    readonly producerEpoch: number;
    readonly ageMs: number;
    readonly timeoutMs: number;
    readonly partitionCount: number;
    /** The names of the first 10. */
    readonly partitions: readonly string[];
  }[];
}

export interface GroupView {
  readonly groupId: string;
  readonly state: string;
  readonly coordinatorId: number;
  readonly memberCount: number;
  /** Over all its partitions. A range, since it may have no commit on some. `max` is null if it is unknown. */
  readonly lag: { readonly min: number; readonly max: number | null };
  /** The 100 that lag most. */
  readonly partitions: readonly {
    readonly topic: string;
    readonly partition: number;
    readonly committedOffset: number | null;
    readonly lag: number | null;
  }[];
}

export interface ZnodeView {
  readonly path: string;
  /** As text, cut at 16 kB. The cluster's secret is withheld. */
  readonly data: string;
  readonly version: number;
  readonly ephemeralOwner: string | null;
  readonly childCount: number;
  /** The names of the first 1,000. */
  readonly children: readonly string[];
}

export interface RecordView {
  readonly partition: number;
  readonly offset: number;
  readonly timestampMs: number;
  /** As text, cut at 1 kB. */
  readonly key: string | null;
  readonly value: string | null;
}

export interface QueryCalls {
  /** The first 200, by name. */
  groups: { request: object; result: readonly GroupView[] };
  transactions: { request: object; result: OpenTransactionsView };
  /** Null if it does not exist. */
  znode: { request: { readonly path: string }; result: ZnodeView | null };
  /** The latest 50, newest first. Without a partition, from up to 20 that hold records. */
  records: {
    request: { readonly topic: string; readonly partition?: number };
    result: readonly RecordView[];
  };
}

export type Query = {
  [Type in keyof QueryCalls]: { readonly type: Type } & QueryCalls[Type]['request'];
}[keyof QueryCalls];
