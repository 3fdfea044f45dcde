// Requests that operators make by writing znodes. Each znode is removed along with, or after, its effect.
import { type Outcome, isInternalTopic } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import {
  decodeConfig,
  decodeConfigChange,
  decodePreferredElection,
  decodeReassignments,
  decodeTopicAssignment,
  decodeEntityChange,
  ZnodePath,
} from '@odradek/zookeeper';
import { removeIfThere } from '../../store/metadata-store.ts';
import { listPartitionZnodes } from '../../store/topic-loader.ts';
import { loadEntity } from '../../store/entity-store.ts';
import type { ControllerContext } from '../controller-context.ts';
import { checkConfigSize, setConfig } from './alter-configs.ts';
import { deleteTopic } from './delete-topics.ts';
import { electLeaders } from './elect-leaders.ts';
import { alterReassignments } from './reassign-partitions.ts';

/** A marker is either an operator's request, or the trace of a deletion that a controller did not finish. */
export async function handleDeletionMarkers(context: ControllerContext): Promise<void> {
  const { zookeeper, store, image, logger } = context;
  // The markers of this controller's own deletions must be gone before the rest are read.
  await store.flush();
  for (const name of (await zookeeper.getChildren(ZnodePath.deleteTopics)) ?? []) {
    const topic = image.topic(name);
    const znode = topic ? undefined : await zookeeper.getData(ZnodePath.topic(name));
    if (topic && context.local.settings.deleteTopicEnable && !isInternalTopic(name)) {
      await deleteTopic(context, topic, true);
    } else if (znode && decodeTopicAssignment(znode.data)?.isDeleted) {
      logger.info(`Finishing the deletion of topic ${name}`);
      await store.removeTopicZnodes(name, await listPartitionZnodes(zookeeper, name));
    } else {
      logger.warn(
        `Ignoring ${ZnodePath.deleteTopic(name)}: ${topic ? 'it may not be deleted' : 'no such topic'}`,
      );
      store.write([removeIfThere(ZnodePath.deleteTopic(name))]);
    }
  }
}

/** A notification says that somebody has written the config znode that it names. */
export async function handleConfigChanges(context: ControllerContext): Promise<void> {
  const { zookeeper, store, logger } = context;
  await store.flush();
  for (const name of ((await zookeeper.getChildren(ZnodePath.configChanges)) ?? []).sort()) {
    const path = ZnodePath.configChange(name);
    const notification = await zookeeper.getData(path);
    const entityPath = notification && decodeEntityChange(notification.data);
    if (entityPath !== undefined) {
      const loaded = await loadEntity(zookeeper, entityPath, logger);
      store.write([removeIfThere(path)], { entities: loaded ? [loaded] : [] });
      continue;
    }
    const entity = notification && decodeConfigChange(notification.data);
    const pathOf = entity?.resourceType === 'topic' ? ZnodePath.topicConfig : ZnodePath.brokerConfig;
    const znode = entity && (await zookeeper.getData(pathOf(entity.name)));
    // Every topic has a config znode, so one that is gone does not ask for the defaults.
    const config = znode ? decodeConfig(znode.data) : entity?.resourceType === 'broker' && {};
    if (entity && config && !checkConfigSize(config)) await setConfig(context, entity, config, []);
    else logger.warn(`Ignoring ${path}: it does not name an entity with a well-formed config`);
    store.write([removeIfThere(path)]);
  }
}

export function handleReassignmentZnode(context: ControllerContext): Promise<void> {
  return consume(context, ZnodePath.reassignPartitions, decodeReassignments, (reassignments) =>
    alterReassignments(context, { reassignments }),
  );
}

export function handleElectionZnode(context: ControllerContext): Promise<void> {
  return consume(context, ZnodePath.preferredReplicaElection, decodePreferredElection, (partitions) =>
    electLeaders(context, { type: 'preferred', partitions }),
  );
}

async function consume<Request>(
  { zookeeper, store, logger }: ControllerContext,
  path: string,
  decode: (data: Buffer) => Request | undefined,
  handle: (request: Request) => Promise<Outcome[]>,
): Promise<void> {
  const znode = await zookeeper.getData(path);
  if (!znode) return;
  const request = decode(znode.data);
  if (request === undefined) logger.warn(`Ignoring ${path}, which is malformed`);
  const harmless: number[] = [ErrorCode.NONE, ErrorCode.ELECTION_NOT_NEEDED];
  const outcomes = request === undefined ? [] : await handle(request);
  const refused = outcomes.filter(({ errorCode }) => !harmless.includes(errorCode));
  if (refused[0])
    logger.warn(`Refused ${refused.length} entries of ${path}. The first: ${refused[0].errorMessage ?? ''}`);
  // If it has been rewritten meanwhile it stays, and its watch has fired.
  store.write([removeIfThere(path, znode.stat.version)]);
}
