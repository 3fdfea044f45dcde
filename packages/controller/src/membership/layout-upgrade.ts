import { NetworkError, sleep, type ThreadPlatform, UserError } from '@odradek/platform';
import { dial, type PeerCredentials, RpcError } from '@odradek/rpc';
import {
  decodeLayoutVersion,
  encodeLayout,
  LAYOUT_VERSION,
  type RegisteredBroker,
  ZnodePath,
  type ZooKeeperClient,
} from '@odradek/zookeeper';
import { readRegistrations } from '../active/events/broker-change.ts';
import { attempt, EXPIRY_ALLOWANCE } from './sessions.ts';

const POLL_INTERVAL_MS = 100;
const DIAL_TIMEOUT_MS = 1000;

/**
 * Raises the cluster's layout version to this release's, which keeps older brokers out from then on. Throws a
 * UserError, with nothing changed, while one of them runs.
 */
export async function upgradeLayout(
  zookeeper: ZooKeeperClient,
  platform: ThreadPlatform,
  credentials: PeerCredentials,
): Promise<void> {
  for (;;) {
    // Also after the raise: an older broker may have read the version just before it.
    await untilOlderBrokersAreGone(zookeeper, platform, credentials);
    const znode = await zookeeper.getData(ZnodePath.format);
    const version = znode && decodeLayoutVersion(znode.data);
    if (!znode || (version ?? 0) >= LAYOUT_VERSION) return;
    const data = encodeLayout(credentials.clusterId);
    if (await attempt(zookeeper.setData(ZnodePath.format, data, znode.stat.version))) {
      if (version === undefined)
        platform.logger.warn(`Rebuilt ${ZnodePath.format}, which was missing or unreadable`);
      else
        platform.logger.info(`Raised the layout of the znodes from version ${version} to ${LAYOUT_VERSION}`);
    }
  }
}

/** A broker that was killed stays registered until its session expires. One that outlasts that is alive. */
async function untilOlderBrokersAreGone(
  zookeeper: ZooKeeperClient,
  platform: ThreadPlatform,
  credentials: PeerCredentials,
): Promise<void> {
  const { clock, logger } = platform;
  let deadlineMs: number | undefined;
  for (;;) {
    const registrations = [...(await readRegistrations(zookeeper, logger)).values()];
    const older = registrations.filter(({ maxLayoutVersion = 1 }) => maxLayoutVersion < LAYOUT_VERSION);
    if (older.length === 0) return;
    if (deadlineMs === undefined) {
      const answers = await Promise.all(older.map((broker) => answersAsOlder(platform, credentials, broker)));
      if (answers.includes(true)) throw stillRunning(older);
      const timeoutMs = Math.max(...older.map(({ sessionTimeoutMs }) => sessionTimeoutMs));
      deadlineMs = clock.monotonicMs() + timeoutMs * EXPIRY_ALLOWANCE;
      logger.info("Waiting for the sessions of the older release's brokers to expire");
    }
    if (clock.monotonicMs() > deadlineMs) throw stillRunning(older);
    await sleep(clock, POLL_INTERVAL_MS);
  }
}

async function answersAsOlder(
  platform: ThreadPlatform,
  credentials: PeerCredentials,
  { id: brokerId, controlEndpoint: address }: RegisteredBroker,
): Promise<boolean> {
  try {
    (await dial(platform, { address, brokerId, credentials, timeoutMs: DIAL_TIMEOUT_MS })).close();
    return false;
  } catch (error) {
    if (error instanceof NetworkError) return false;
    if (error instanceof RpcError) return error.failure === 'refused';
    throw error;
  }
}

function stillRunning(older: readonly RegisteredBroker[]): UserError {
  const ids = older.map(({ id }) => id).sort((left, right) => left - right);
  return new UserError(
    `These brokers run an older release: ${ids.join(', ')}. ` +
      'All brokers must run one release: stop every broker, then start them.',
  );
}
