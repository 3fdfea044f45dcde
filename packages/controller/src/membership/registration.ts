import { formatAddress, sleep, UserError } from '@odradek/platform';
import {
  type BrokerRegistration,
  decodeBrokerRegistration,
  encodeBrokerRegistration,
  LAYOUT_VERSION,
  NO_OWNER,
  type Operation,
  type RegisteredBroker,
  ZnodePath,
  type ZooKeeperClient,
} from '@odradek/zookeeper';
import type { LocalBroker } from '../local-broker.ts';
import { checkPeer } from '../peers/crash-detection.ts';
import type { BrokerDetails } from '../settings.ts';
import { evict } from './eviction.ts';
import { attempt, EXPIRY_ALLOWANCE } from './sessions.ts';

const POLL_INTERVAL_MS = 50;

/** Creates the ephemeral /brokers/ids/N, whose czxid is the broker epoch. */
export async function register(
  zookeeper: ZooKeeperClient,
  local: LocalBroker,
  details: BrokerDetails,
): Promise<RegisteredBroker> {
  const { brokerId: id, incarnationId } = local.settings;
  const { controlEndpoint } = local;
  const { sessionTimeoutMs } = zookeeper;
  for (;;) {
    // Reading back also settles a write whose outcome was unknown.
    const own = await claimBrokerId(zookeeper, local, details.directoryIds);
    if (own) return own;
    const generation = ((await zookeeper.exists(ZnodePath.generation(id)))?.version ?? -1) + 1;
    const registration = { ...details, id, incarnationId, controlEndpoint, sessionTimeoutMs, generation };
    const isRegistered = await attempt(
      zookeeper.multi(
        registerOperations(
          { ...registration, maxLayoutVersion: LAYOUT_VERSION },
          local.platform.clock.nowMs(),
        ),
      ),
    );
    if (isRegistered) continue;
    await zookeeper.ensurePath(ZnodePath.brokerIds);
    await zookeeper.ensurePath(ZnodePath.generations);
  }
}

/**
 * Resolves once nobody else holds this broker's id, with the registration if this session holds it.
 * Throws a UserError if the holder is another broker and stays.
 */
export async function claimBrokerId(
  zookeeper: ZooKeeperClient,
  local: LocalBroker,
  directoryIds: readonly string[],
): Promise<RegisteredBroker | undefined> {
  const { platform, settings } = local;
  const { brokerId } = settings;
  let deadlineMs: number | undefined;
  let connectionCount = zookeeper.connectionCount;
  for (;;) {
    const znode = await zookeeper.getData(ZnodePath.broker(brokerId));
    if (!znode) return undefined;
    const holder = decodeBrokerRegistration(brokerId, znode);
    if (holder?.sessionId === zookeeper.sessionId) return holder;
    if (!holder && [NO_OWNER, zookeeper.sessionId].includes(znode.stat.ephemeralOwner)) {
      platform.logger.warn(`Removing ${ZnodePath.broker(brokerId)}, which is no broker's registration`);
      await attempt(zookeeper.remove(ZnodePath.broker(brokerId), znode.stat.version));
      continue;
    }
    // One that cannot be read may be this broker's own, overwritten by hand.
    const verdict = holder ? await judgeHolder(local, holder, directoryIds) : 'wait';
    if (holder && verdict === 'replace') {
      platform.logger.info(`Replacing this broker's dead registration of epoch ${holder.epoch}`);
      if (await evict(zookeeper, holder, [])) continue;
    }
    // A ZooKeeper that has restarted, or elected a leader, gives every session its whole timeout anew.
    if (connectionCount !== zookeeper.connectionCount) deadlineMs = undefined;
    connectionCount = zookeeper.connectionCount;
    if (verdict === 'in-use' || platform.clock.monotonicMs() > (deadlineMs ?? Infinity)) {
      const address = holder?.listeners[0];
      throw new UserError(
        `Broker id ${brokerId} is in use by another broker${address ? `, at ${formatAddress(address)}` : ''}. ` +
          'Give each broker its own broker.id.',
      );
    }
    if (deadlineMs === undefined) {
      deadlineMs = platform.clock.monotonicMs() + (holder ?? zookeeper).sessionTimeoutMs * EXPIRY_ALLOWANCE;
      platform.logger.info(`Waiting for the session of an earlier broker ${brokerId} to expire`);
    }
    await sleep(platform.clock, POLL_INTERVAL_MS);
  }
}

/** A dead endpoint alone proves nothing, as a live broker may be out of reach. The same disk proves it. */
async function judgeHolder(
  { platform, credentials }: LocalBroker,
  holder: RegisteredBroker,
  directoryIds: readonly string[],
): Promise<'replace' | 'wait' | 'in-use'> {
  if (holder.incarnationId === credentials.incarnationId) return 'replace';
  const { id: brokerId, incarnationId, controlEndpoint: address } = holder;
  const health = await checkPeer(platform, credentials, { brokerId, incarnationId, address });
  if (health === 'alive') return 'in-use';
  return health === 'dead' && holder.directoryIds.some((id) => directoryIds.includes(id))
    ? 'replace'
    : 'wait';
}

function registerOperations(registration: BrokerRegistration, nowMs: number): Operation[] {
  const { id, generation } = registration;
  const path = ZnodePath.generation(id);
  const data = encodeBrokerRegistration(registration, nowMs);
  return [
    generation === 0
      ? { type: 'create', path }
      : { type: 'setData', path, data: '', version: generation - 1 },
    { type: 'create', path: ZnodePath.broker(id), data, ephemeral: true },
  ];
}
