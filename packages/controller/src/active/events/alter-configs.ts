import {
  asReadableConfig,
  type Config,
  type ConfigChange,
  isAssignmentUnreadable,
  isConfigUnreadable,
  type Outcome,
} from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { type ConfigEntity, decodeConfig, encodeConfig, type Operation, ZnodePath } from '@odradek/zookeeper';
import { type Refusal, refuse } from '../../decisions/partition.ts';
import { MAX_CONFIG_BYTES } from '../../store/metadata-store.ts';
import type { ControllerContext } from '../controller-context.ts';
import { handleEach, SUCCESS, unknownTopic, unreadableTopic } from './outcomes.ts';
import { reconcileAll, reconcileTopic } from './reconcile-all.ts';

export function alterConfigs(
  context: ControllerContext,
  { changes }: { readonly changes: readonly ConfigChange[] },
): Promise<Outcome[]> {
  const { image } = context;
  return handleEach(context, changes, async (change) => {
    const { resourceType, name, replace, entries } = change;
    const current = resourceType === 'topic' ? image.topic(name)?.config : image.brokerConfig(name);
    if (!current) return unknownTopic(name);
    if (resourceType === 'topic' && isAssignmentUnreadable(image.topic(name))) return unreadableTopic(name);
    const base = replace ? {} : await configToAmend(context, change, current);
    const merged = Object.entries({ ...base, ...entries });
    const config = Object.fromEntries(merged.filter((entry): entry is [string, string] => entry[1] !== null));
    const refusal = checkConfigSize(config);
    if (!refusal) await setConfig(context, change, config);
    return refusal ?? SUCCESS;
  });
}

/** An operator may have written an unreadable config again since the scrub last looked. */
async function configToAmend(
  { zookeeper }: ControllerContext,
  entity: ConfigEntity,
  current: Config,
): Promise<Config> {
  if (!isConfigUnreadable(current)) return current;
  const znode = await zookeeper.getData(configPath(entity));
  return (znode && decodeConfig(znode.data)) ?? asReadableConfig(current);
}

export function configPath({ resourceType, name }: ConfigEntity): string {
  return resourceType === 'topic' ? ZnodePath.topicConfig(name) : ZnodePath.brokerConfig(name);
}

/** Partitions are looked at again, as min.insync.replicas and unclean.leader.election.enable bear on them. */
export async function setConfig(
  context: ControllerContext,
  { resourceType, name }: ConfigEntity,
  config: Config,
  writes?: Operation[],
): Promise<void> {
  context.logger.info(`Changing the config of ${resourceType} ${name}`);
  if (resourceType === 'broker') {
    context.store.setBrokerConfig(name, config, writes);
    return reconcileAll(context);
  }
  const topic = context.image.topic(name);
  if (!topic) return;
  const wasOffline = isConfigUnreadable(topic.config);
  context.store.setTopicConfig(topic, config, writes);
  // Only the whole pass asks the replicas where their logs end.
  await (wasOffline ? reconcileAll(context) : reconcileTopic(context, topic));
}

export function checkConfigSize(config: Config): Refusal | undefined {
  if (Buffer.byteLength(encodeConfig(config)) <= MAX_CONFIG_BYTES) return undefined;
  return refuse(
    ErrorCode.INVALID_CONFIG,
    `The configs of one topic or broker may take ${MAX_CONFIG_BYTES} bytes.`,
  );
}
