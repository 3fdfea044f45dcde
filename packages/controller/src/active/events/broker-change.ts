import type { BrokerInfo } from '@odradek/metadata';
import type { Logger } from '@odradek/platform';
import {
  decodeBrokerRegistration,
  type RegisteredBroker,
  ZnodePath,
  type ZooKeeperClient,
} from '@odradek/zookeeper';
import type { ControllerContext } from '../controller-context.ts';
import { reconcileAll } from './reconcile-all.ts';

/**
 * Compares /brokers/ids with the brokers in the image. A broker that is back at a new epoch (a bounce) has
 * both failed and started, however quick it was.
 */
export async function handleBrokerChange(context: ControllerContext): Promise<void> {
  const { image, store, logger, local, uncleanBrokerIds } = context;
  const startMs = local.platform.clock.monotonicMs();
  const registrations = await readRegistrations(context.zookeeper, logger);
  const failed = image.brokers.filter(({ id, epoch }) => registrations.get(id)?.epoch !== epoch);
  const started = [...registrations.values()].filter(({ id, epoch }) => image.broker(id)?.epoch !== epoch);
  if (failed.length + started.length === 0) return;

  for (const { id, epoch } of failed) {
    logger.info(`Broker ${id} of epoch ${epoch} is gone`);
    context.closeChannel(id);
  }
  for (const { id, epoch, stoppedCleanly } of started) {
    logger.info(
      `Broker ${id} has joined at epoch ${epoch}${stoppedCleanly ? '' : ', with no clean stop on record'}`,
    );
    if (!stoppedCleanly) uncleanBrokerIds.add(id);
  }
  // Partitions first, the list last: if this controller dies in between, its successor sees the same difference.
  await reconcileAll(context);
  uncleanBrokerIds.clear();
  const newcomers = started.map(toBrokerInfo);
  const survivors = image.brokers.filter((broker) => !failed.includes(broker));
  store.setBrokers([...survivors, ...newcomers].sort((left, right) => left.id - right.id));
  await store.flush();
  for (const broker of newcomers) context.openChannel(broker, false);
  if (failed.length > 0) {
    local.record({ type: 'leader-election', durationMs: local.platform.clock.monotonicMs() - startMs });
  }
}

export async function readRegistrations(
  zookeeper: ZooKeeperClient,
  logger: Logger,
): Promise<Map<number, RegisteredBroker>> {
  const names = (await zookeeper.getChildren(ZnodePath.brokerIds)) ?? [];
  const brokers = await Promise.all(
    names.map(async (name) => {
      const id = Number(name);
      const znode = await zookeeper.getData(ZnodePath.broker(id));
      const broker = znode && decodeBrokerRegistration(id, znode);
      if (znode && !broker) logger.warn(`Ignoring ${ZnodePath.broker(id)}, which no Odradek broker wrote`);
      return broker ? [[id, broker] as const] : [];
    }),
  );
  return new Map(brokers.flat());
}

function toBrokerInfo(broker: RegisteredBroker): BrokerInfo {
  return {
    id: broker.id,
    epoch: broker.epoch,
    incarnationId: broker.incarnationId,
    rack: broker.rack,
    listeners: broker.listeners,
    controlEndpoint: broker.controlEndpoint,
    replicationEndpoint: broker.replicationEndpoint,
    defaultMinInsyncReplicas: broker.defaultMinInsyncReplicas,
    isShuttingDown: false,
  };
}
