import type { Coverage } from './coverage.ts';

// What the tabs ask the server, and its answers. Types only; see messages.ts.

/** The start of some bytes, or all of them. */
export interface BytesView {
  /** The text, if that is what they are; otherwise two hexadecimal digits for each. */
  readonly content: string;
  readonly isHex: boolean;
  readonly sizeBytes: number;
  readonly shownBytes: number;
  /** How Kafka's serializers of integers would read them, if they are no text and have such a size. */
  readonly integer?: string;
}

/** Part of a list. */
export interface Slice<Item> {
  /** The index of the first item. */
  readonly first: number;
  readonly pageSize: number;
  readonly total: number;
  readonly items: readonly Item[];
}

/** The start of a list. */
export interface Excerpt {
  readonly names: readonly string[];
  readonly total: number;
}

export interface OpenTransactionsView {
  readonly coverage: Coverage;
  readonly oldest: readonly {
    readonly transactionalId: string;
    readonly state: string;
    readonly coordinatorId: number;
    readonly producerId: number;
    readonly producerEpoch: number;
    readonly ageMs: number;
    readonly timeoutMs: number;
    readonly partitions: Excerpt;
  }[];
}

export interface GroupView {
  readonly groupId: string;
  readonly type: string;
  readonly state: string;
  readonly coordinatorId: number;
  readonly memberCount: number;
  readonly awaitedCount: number;
  /** Over all its partitions. A range, since it may have no commit on some. `max` is null if it is unknown. */
  readonly lag: { readonly min: number; readonly max: number | null };
  readonly partitionCount: number | null;
}

export interface MemberView {
  readonly memberId: string;
  readonly instanceId: string | null;
  /** Null, like the host, for one that has been given an id and has yet to join with it. */
  readonly clientId: string | null;
  readonly host: string | null;
  /** Such as "orders 0–3, 7". Null if the coordinator does not tell. */
  readonly holds: Excerpt | null;
  readonly isAwaited: boolean;
}

export interface GroupDetailView {
  readonly coverage: Coverage;
  /** Null if no coordinator that could be read has it. */
  readonly group:
    | (GroupView & {
        readonly assignor: string;
        /** What the group's offsets are called. */
        readonly offsetName: string;
        /** The awaited ones first. */
        readonly members: Slice<MemberView>;
        /** Most lag first. */
        readonly partitions: Slice<{
          readonly name: string;
          readonly holders: Excerpt;
          readonly offset: number | null;
          readonly endOffset: number | null;
          readonly lag: number | null;
        }>;
      })
    | null;
}

export interface ZnodeView {
  readonly path: string;
  /** Null if it is withheld: it is a secret, or private. */
  readonly data: BytesView | null;
  /** Null, and without children, if ZooKeeper does not let the dashboard read it. */
  readonly version: number | null;
  readonly ephemeralOwner: string | null;
  readonly children: Excerpt;
}

/** `unstable`: at or after the first open transaction, and too far from its own marker to tell. */
export type TransactionOutcome = 'committed' | 'aborted' | 'open' | 'unstable';

export interface RecordView {
  readonly partition: number;
  readonly offset: number;
  readonly timestampMs: number;
  readonly key: BytesView | null;
  readonly value: BytesView | null;
  readonly headers: readonly { readonly name: BytesView; readonly value: BytesView | null }[];
  readonly headerCount: number;
  /** Null outside a transaction. */
  readonly outcome: TransactionOutcome | null;
}

export interface RecordsRequest {
  readonly topic: string;
  /** By default, all. */
  readonly partition?: number;
  /** Reads forward from there. By default it reads back from the end. */
  readonly from?: { readonly offset: number } | { readonly timeMs: number } | 'start';
  /** In keys, values and headers, whatever its case. */
  readonly search?: string;
  /** Shows text as bytes too. */
  readonly isHex?: boolean;
}

export interface RecordsView {
  readonly coverage: Coverage;
  /** In the order of reading. */
  readonly records: readonly RecordView[];
  /** Where to read on, if one partition was read forward and has more. */
  readonly nextOffset: number | null;
}

export interface QueryCalls {
  /** Of what the brokers say of their own logs and fetchers, which is pushed. */
  readings: { request: object; result: { readonly coverage: Coverage } };
  /** By name. */
  groups: {
    request: { readonly search?: string; readonly first?: number };
    result: { readonly coverage: Coverage; readonly groups: Slice<GroupView> };
  };
  group: {
    request: {
      readonly groupId: string;
      readonly search?: string;
      readonly firstMember?: number;
      readonly firstPartition?: number;
    };
    result: GroupDetailView;
  };
  transactions: { request: object; result: OpenTransactionsView };
  /** `znode` is null if it does not exist. */
  znode: {
    request: { readonly path: string; readonly isWhole?: boolean };
    result: { readonly coverage: Coverage; readonly znode: ZnodeView | null };
  };
  records: { request: RecordsRequest; result: RecordsView };
  /** One record, whole. */
  record: {
    request: {
      readonly topic: string;
      readonly partition: number;
      readonly offset: number;
      readonly isHex?: boolean;
    };
    result: Omit<RecordView, 'outcome'>;
  };
}

export type Query = {
  [Type in keyof QueryCalls]: { readonly type: Type } & QueryCalls[Type]['request'];
}[keyof QueryCalls];
