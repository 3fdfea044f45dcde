import type { SimulatedCluster } from './simulated-cluster.ts';

/** Paths that a healthy cluster never takes, known by what is logged on them. */
const RARE_PATHS: Readonly<Record<string, RegExp>> = {
  'eviction of a crashed broker': /^Evicted broker/,
  'warm takeover': /^Taking over warm/,
  'cold takeover': /^Taking over cold/,
  'controller fenced by its successor': /^Resigning.*a later controller/,
  'isolated controller resigns': /^Resigning.*reaches no other/,
  'controller hands over at shutdown': /^Resigning.*shutting down/,
  'write took effect, its reply lost': /lose-reply$/,
  'znode rebuilt from the image': /^Rebuilding .*, which somebody has/,
  'metadata version rebuilt': /^Rebuilding \/metadata_version/,
  'partition offline for an unreadable znode': /^The znode .* is offline/,
  'unreadable znode restored by hand': /can be read again$/,
  'rejoin after a garbled registration': /will rejoin: its registration was changed/,
  'dead registration replaced': /^Replacing this broker's dead/,
  'wait for an earlier session to expire': /^Waiting for the session/,
  'rejoin after session expiry': /will rejoin: its ZooKeeper session/,
  'rejoin after a wrong eviction': /will rejoin: its registration was deleted/,
  'rejoin after a hung main thread': /will rejoin: its main thread/,
  'session lapses': /session has lapsed/,
  'session outlasts an outage': /session has outlasted/,
  'rejoin on the word of a grantor': /will rejoin: the other brokers/,
  'lease given back for a push': /^A lease .* given back/,
  'push waits for a lease to end': /^A lease .* waited out/,
  'push waits for leases from before a crash': /any lease from before the crash/,
  'drill of an outage': /^The drill begins/,
  'controlled shutdown gives up': /^Controlled shutdown gave up/,
  'partition without a leader': /left without a leader/,
  'eligible leader elected': /^Stored: an eligible/,
  'greatest log elected': /^Stored: a last known/,
  'replica reported offline': /^Stored: an offline/,
  'reassignment completed': /^Stored: the end of a reassignment/,
  'ISR change refused as ineligible': /failed: INELIGIBLE_REPLICA/,
  'ISR change refused as stale': /failed: (FENCED_LEADER_EPOCH|INVALID_UPDATE_VERSION|STALE_BROKER_EPOCH)/,
  'truncation of a diverged log': /^Truncating/,
  "restart at the source's log start": /starting over/,
  'directory move completed': /^Moved /,
  'fetcher pool resized': /^Resizing fetcher/,
  'dead fetcher replaced': /^Replacing ReplicaFetcher/,
  'log directory failed': /replicas are offline/,
  'torn write cut at recovery': /^Cutting \d+ bytes/,
  'segments dropped at recovery': /^Dropping the segments/,
  'log missing at recovery': /is missing from/,
  'damage found': /^Offsets .* are damaged/,
  'damaged log repaired': /^Repaired offsets/,
  'repair waits for a replica': /^Cannot repair.*within reach/,
  'replica behind the compaction horizon': /has dropped tombstones/,
  'index made anew': /^Indexing /,
  'unassigned log set aside': /^Set .* aside/,
  'classic group upgraded with its members': /^The classic group becomes/,
  'consumer group downgraded': /^The consumer group becomes/,
  'static member replaced': /^Member consumer-.* replaces/,
  'consumer removed by a timeout': /^Removed member consumer-.*its session timed out/,
  'consumer removed for keeping its partitions': /^Removed member consumer-.*did not give up/,
  'stale writer of share state fenced': /^Dropping the share partition .*FENCED/,
  'transaction committed': /^Ended transaction \d+: commit/,
  'transaction committed on a retry': /^Ended transaction \d+: commit, on a retry/,
  'transactional producer fenced': /^A transaction fails.*(PRODUCER_FENCED|INVALID_PRODUCER_EPOCH)/,
  'write outside its transaction refused': /^A transaction fails.*(INVALID_TXN_STATE|TRANSACTION_ABORTABLE)/,
  'late request in version 1 of transactions': /^Late requests arrive in version 1/,
  'late request in version 2 of transactions': /^Late requests arrive in version 2/,
  'producer recovers by an abort': /^The producer recovers/,
};

export const RARE_PATH_NAMES = Object.keys(RARE_PATHS);

/** Counts the rare paths, the faults and the ambushes of one run. The map fills as the run goes. */
export function measureCoverage(cluster: SimulatedCluster): ReadonlyMap<string, number> {
  const counts = new Map<string, number>();
  const count = (name: string): void => void counts.set(name, (counts.get(name) ?? 0) + 1);
  const paths = Object.entries(RARE_PATHS);
  cluster.world.trace.onLine(({ message }) => {
    for (const [name, sign] of paths) if (sign.test(message)) count(name);
    const [, fault, moment] = /^Strikes: (.*?), at [^,]*(?:, (.*))?$/.exec(message) ?? [];
    if (fault) count(`fault: ${fault}`);
    if (moment) count(`fault ${moment}`);
  });
  return counts;
}
