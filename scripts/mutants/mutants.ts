export interface Mutant {
  /** One that starts with "transactions:" is hunted with the seeds that run them, and any other with the rest. */
  readonly name: string;
  /** Under packages/. */
  readonly file: string;
  /** Each text must occur in the file exactly once. */
  readonly edits: readonly (readonly [text: string, replacement: string])[];
  /** Where the edits do other harm too, only this verdict counts. */
  readonly verdict?: RegExp;
}

export const MUTANTS: readonly Mutant[] = [
  {
    name: 'no fencing check',
    file: 'controller/src/store/fenced-write.ts',
    edits: [
      ['[stillLatestEpoch(claim), bump,', "[{ type: 'check', path: '/', version: -1 }, bump,"],
      ['version: version - 1 }', '}'],
    ],
    verdict: /wrote in controller epoch/,
  },
  {
    name: 'a deleted state znode is taken for a new partition',
    file: 'controller/src/store/topic-loader.ts',
    edits: [['if (isNew) return', 'if (isNew || !stateZnode) return']],
    verdict: /went back|differs from ZooKeeper/,
  },
  {
    name: 'no znode is rebuilt',
    file: 'controller/src/active/znode-checks.ts',
    edits: [['if (znode && isSound(znode))', 'if (true)']],
    verdict: /is still damaged/,
  },
  {
    name: 'truncation to the high watermark',
    file: 'replication/src/replica-roles.ts',
    edits: [
      [
        'if (!sourceBroker) continue;',
        'partition.log.truncateTo(partition.highWatermark); if (!sourceBroker) continue;',
      ],
    ],
  },
  {
    name: 'election outside the ISR',
    file: 'controller/src/decisions/leader-election.ts',
    edits: [['firstOnline(state, state.isr, facts) ??\n', 'firstOnline(state, state.replicas, facts) ??']],
  },
  {
    name: 'acknowledging before replication',
    file: 'replication/src/partition/partition.ts',
    edits: [
      ['committed.settleUpTo(this.#log.highWatermark,', 'committed.settleUpTo(this.#log.writtenEndOffset,'],
    ],
  },
  {
    name: 'no duplicate check',
    file: 'storage/src/log/partition-log.ts',
    edits: [['this.state.producers.check(batch, baseOffset === 0, options?.guard)', 'undefined']],
  },
  {
    name: 'warm takeover from a stale cache',
    file: 'controller/src/active/takeover.ts',
    edits: [
      ['cachedImage.version === version', 'cachedImage.version >= 0'],
      ['cachedImage.snapshot()', '{ ...cachedImage.snapshot(), version }'],
    ],
  },
  {
    name: 'a grantor that applies pushes under its lease',
    file: 'controller/src/leases/lease-grantor.ts',
    edits: [['older.length > 0 ?', 'false ?']],
    verdict: /has no session and serves/,
  },
  {
    name: 'a lease from a majority alone',
    file: 'controller/src/leases/serving-lease.ts',
    edits: [['successors.every((id) => this.#hasLeaseFrom(id, image))', 'true']],
    verdict: /has no session and serves/,
  },
  {
    name: 'a lease that is never asked for',
    file: 'controller/src/membership/session-monitor.ts',
    edits: [['if (!this.#isInDoubt()) return;', 'return;']],
    verdict: /without ZooKeeper/i,
  },
  {
    name: 'a session lease that reads renew',
    file: 'zookeeper/src/client/session-keeper.ts',
    edits: [
      [
        "this.session.multi([{ type: 'check', path: '/', version: ANY_VERSION }])",
        "this.session.exists('/', false)",
      ],
    ],
    verdict: /has no session and serves/,
  },
  {
    name: 'no check for a diverged follower',
    file: 'replication/src/partition/divergence.ts',
    edits: [['lastFetchedEpoch >= 0', 'false']],
  },
  {
    name: 'committing below min.insync.replicas',
    file: 'replication/src/partition/isr-decisions.ts',
    edits: [['leader.isr.length < leader.minIsr', 'false']],
  },
  {
    name: 'a new leader without a new epoch',
    file: 'controller/src/decisions/partition.ts',
    edits: [['(isNewLeaderEpoch ? 1 : 0)', '(before.leaderEpoch < 0 ? 1 : 0)']],
  },
  {
    name: "a new leader's stale end offset",
    file: 'replication/src/partition/offset-lookup.ts',
    edits: [['partition.highWatermark < partition.requireLeadership().takeoverOffset', 'false']],
  },
  {
    name: 'a follower serves what is not committed',
    file: 'replication/src/fetcher/replica-fetcher-thread.ts',
    edits: [['followHighWatermark(highWatermark)', 'followHighWatermark(log.logEndOffset)']],
    verdict: /served up to/,
  },
  {
    name: 'damage: headers that go unverified',
    file: 'storage/src/segment/boundary.ts',
    edits: [['position === to.position && checksum === to.checksum', 'position === to.position']],
  },
  {
    name: 'damage: records that go unverified',
    file: 'storage/src/segment/verification.ts',
    edits: [['!isBatchIntact(batch)', 'false']],
  },
  {
    name: 'damage: a log starts at its first file',
    file: 'storage/src/log/recovery.ts',
    edits: [['expected.unshift(segmentAt(marks.startOffset))', 'marks.startOffset = expected[0].baseOffset']],
  },
  {
    name: 'damage: a missing segment passes for a gap',
    file: 'storage/src/segment/segment-list.ts',
    edits: [['nextBaseOffset - endOffset > WIDE_GAP;', 'nextBaseOffset > endOffset;']],
  },
  {
    name: 'a follower goes on from below the compaction horizon',
    file: 'replication/src/partition/horizon.ts',
    edits: [['endOffset >= source.horizonOffset', 'true']],
    verdict: /has the keys/,
  },
  {
    name: 'a consumer group hands on a partition that is still being revoked',
    file: 'coordinator/src/group/consumer/reconcile.ts',
    edits: [['[other.assigned, other.revoking]', '[other.assigned]']],
    verdict: /has two owners/,
  },
  {
    name: 'an acknowledgement of a share group is confirmed before it is stored',
    file: 'coordinator/src/share/delivery/share-partition.ts',
    edits: [['return isOnlyRenewal ?', 'return void this.#writer.store(), true ?']],
    verdict: /is delivered again/,
  },
  {
    name: 'an acquired record is stored as accepted',
    file: 'coordinator/src/share/delivery/in-flight.ts',
    edits: [['lock ? AVAILABLE :', 'lock ? DeliveryState.ACKNOWLEDGED :']],
    verdict: /the share group has lost/,
  },
  {
    name: 'transactions: a follower misses a marker that compaction has dropped',
    file: 'storage/src/cleaner/compaction.ts',
    edits: [['const dropsTombstones = this.#droppedEndOffset > 0', 'const dropsTombstones = false']],
    verdict: /has the keys.*never|transaction hangs: registry/,
  },
  {
    name: 'transactions: a stable offset that passes open ones',
    file: 'replication/src/batches.ts',
    edits: [['? log.lastStableOffset :', '? log.highWatermark :']],
  },
  {
    name: 'transactions: an abort that is not indexed',
    file: 'storage/src/producers/producer-state.ts',
    edits: [['firstOffset === undefined || isCommit', 'true']],
    verdict: /nobody had asked|had been fenced/,
  },
  {
    name: 'transactions: no verification of a first batch',
    file: 'broker/src/apis/data/produce-verification.ts',
    edits: [['code !== ErrorCode.NONE', 'false']],
  },
  {
    name: 'transactions: aborted records replace others in compaction',
    file: 'storage/src/cleaner/transaction-filter.ts',
    edits: [['!first || !last', 'true']],
  },
  {
    name: 'transactions: a new coordinator finishes nothing',
    file: 'coordinator/src/transaction/transaction-shard.ts',
    edits: [['values()) this.#driver.watch(transaction);', 'values()) void transaction;']],
  },
  {
    name: 'transactions: version 1 takes a request from a replaced connection',
    file: 'coordinator/src/transaction/producer-connections.ts',
    edits: [['connectionSerial < (this', '0 > (this']],
    verdict: /nobody had asked|is torn|is lost|had been fenced/,
  },
  {
    name: 'transactions: version 2 keeps its epoch',
    file: 'coordinator/src/transaction/transitions.ts',
    edits: [
      [
        '...inNextEpoch(decide(current, isCommit, timestampMs)),',
        '...decide(current, isCommit, timestampMs),',
      ],
    ],
    verdict: /nobody had asked|is torn|is lost|had been fenced/,
  },
  {
    name: 'transactions: a write of version 2 adds no partition',
    file: 'coordinator/src/transaction/peers/transaction-verifier.ts',
    edits: [['addPartitions(producer, partitions,', 'addPartitions(producer, [],']],
  },
  {
    name: 'transactions: no fencing of a zombie',
    file: 'coordinator/src/transaction/transitions.ts',
    edits: [['expected.producerEpoch === producer.producerEpoch ?', 'true ?']],
  },
];
