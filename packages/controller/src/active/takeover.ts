import type { ClusterImage, MetadataSnapshot } from '@odradek/metadata';
import { type Clock, TimeoutError, withTimeout } from '@odradek/platform';
import { ZnodePath } from '@odradek/zookeeper';
import { ControllerMovedError } from '../store/fenced-write.ts';
import { loadImage, readMetadataVersion } from '../store/image-loader.ts';
import { ControllerContext, type Reign } from './controller-context.ts';
import {
  handleConfigChanges,
  handleDeletionMarkers,
  handleElectionZnode,
  handleReassignmentZnode,
} from './events/admin-znodes.ts';
import { handleBrokerChange, readRegistrations } from './events/broker-change.ts';
import { reconcileAll } from './events/reconcile-all.ts';

const BRIEF_WAIT_MS = 500;

interface TakeoverHooks {
  readonly onNews: () => void;
  /** Called before any channel opens, so that the owner can close them at any time. */
  readonly onContext: (context: ControllerContext) => void;
}

/** From winning /controller to having caught up with all that happened while there was no controller. */
export async function takeOver(
  reign: Reign,
  cachedImage: ClusterImage | undefined,
  hooks: TakeoverHooks,
): Promise<ControllerContext> {
  const { local, zookeeper, claim } = reign;
  const { clock, logger } = local.platform;
  const startMs = clock.monotonicMs();

  // The election has fenced every earlier controller, so this number is final.
  const [version, registrations] = await Promise.all([
    readMetadataVersion(zookeeper),
    readRegistrations(zookeeper, logger),
  ]);
  const isWarm = cachedImage?.version === version;
  const snapshot = isWarm ? cachedImage.snapshot() : await loadWhileReigning(reign);
  const kind = isWarm ? 'warm' : 'cold';
  logger.info(
    `Taking over ${kind} at metadata version ${version}, from ${isWarm ? 'the cache' : 'ZooKeeper'}`,
  );
  local.record({ type: `${kind}-takeover` });
  const context = new ControllerContext(reign, snapshot, hooks.onNews);
  hooks.onContext(context);

  const survivors = snapshot.brokers.filter(({ id, epoch }) => registrations.get(id)?.epoch === epoch);
  for (const broker of survivors) context.openChannel(broker, isWarm);
  context.store.setController(claim);
  await context.store.flush();
  // Only brokers that have acknowledged can be elected. To go on at once would write each orphan twice.
  await waitBriefly(clock, context.untilApplied());

  await handleBrokerChange(context);
  await reconcileAll(context);
  await handleDeletionMarkers(context);
  await handleConfigChanges(context);
  await handleReassignmentZnode(context);
  await handleElectionZnode(context);
  await context.store.flush();
  logger.info(`Took over as the controller in ${Math.round(clock.monotonicMs() - startMs)} ms`);
  return context;
}

/** A successor's writes can make the znodes look damaged to a controller that is still reading them. */
async function loadWhileReigning({ local, zookeeper, claim }: Reign): Promise<MetadataSnapshot> {
  try {
    return await loadImage(zookeeper, local.platform.logger);
  } catch (error) {
    const epoch = await zookeeper.exists(ZnodePath.controllerEpoch);
    if (epoch?.version === claim.epochZnodeVersion) throw error;
    throw new ControllerMovedError('The controller epoch has moved on');
  }
}

/** For waits that only save work, so that one slow broker must not prolong them. */
export async function waitBriefly(clock: Clock, work: Promise<unknown>): Promise<void> {
  try {
    await withTimeout(clock, BRIEF_WAIT_MS, 'Waiting for the brokers', work);
  } catch (error) {
    if (!(error instanceof TimeoutError)) throw error;
  }
}
