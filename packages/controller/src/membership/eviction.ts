// ZooKeeper stays the only truth: whoever sees a crash deletes the ephemeral znodes that the session's expiry
// would have deleted, and the ordinary watches and elections do the rest. A wrong guess costs the evicted
// broker a new registration, and nothing else.
import {
  ANY_VERSION,
  type ControllerClaim,
  decodeBrokerRegistration,
  decodeControllerClaim,
  hasErrorCode,
  type Operation,
  type RegisteredBroker,
  ZnodePath,
  type ZooKeeperClient,
} from '@odradek/zookeeper';
import type { LocalBroker } from '../local-broker.ts';
import { whileSessionLasts } from './sessions.ts';

type Registration = Pick<RegisteredBroker, 'id' | 'epoch'>;

/** Fails a multi once a later controller has been elected. */
export function stillLatestEpoch({ epochZnodeVersion }: ControllerClaim): Operation {
  return { type: 'check', path: ZnodePath.controllerEpoch, version: epochZnodeVersion };
}

/** Stricter: also fails in the moment between this controller's eviction and the next election. */
export function stillController(claim: ControllerClaim): Operation[] {
  return [stillLatestEpoch(claim), { type: 'check', path: ZnodePath.controller, version: ANY_VERSION }];
}

/** Fails a multi once this registration has ended, even if the broker has registered again. */
export function stillRegistered({ id, generation }: RegisteredBroker): Operation[] {
  return [
    { type: 'check', path: ZnodePath.generation(id), version: generation },
    { type: 'check', path: ZnodePath.broker(id), version: ANY_VERSION },
  ];
}

/** Deletes one registration and, if its session holds it, /controller. False if it is gone or a guard failed. */
export async function evict(
  zookeeper: ZooKeeperClient,
  target: Registration,
  guards: readonly Operation[],
): Promise<boolean> {
  for (;;) {
    const [znode, controller] = await Promise.all([
      zookeeper.getData(ZnodePath.broker(target.id)),
      zookeeper.getData(ZnodePath.controller),
    ]);
    const broker = znode && decodeBrokerRegistration(target.id, znode);
    if (broker?.epoch !== target.epoch) return false;
    const operations = [...guards, ...stillRegistered(broker)];
    const claim =
      controller?.stat.ephemeralOwner === broker.sessionId && decodeControllerClaim(controller.data);
    if (claim) operations.push(stillLatestEpoch(claim), { type: 'remove', path: ZnodePath.controller });
    try {
      await zookeeper.multi([...operations, { type: 'remove', path: ZnodePath.broker(target.id) }]);
      return true;
    } catch (error) {
      if (hasErrorCode(error, 'BAD_VERSION', 'NO_NODE')) return false;
      if (!hasErrorCode(error, 'OUTCOME_UNKNOWN')) throw error;
    }
  }
}

/** The guards keep a broker that has itself been deposed or evicted from evicting others. */
export function evictCrashedPeer(
  zookeeper: ZooKeeperClient,
  local: LocalBroker,
  target: Registration,
  guards: readonly Operation[],
): void {
  const report = (wasEvicted: boolean): void => {
    if (!wasEvicted) return;
    local.platform.logger.info(
      `Evicted broker ${target.id}: its control connection closed and redials failed`,
    );
    local.record({ type: 'eviction' });
  };
  whileSessionLasts(evict(zookeeper, target, guards).then(report));
}
