// What AlterConfigs and IncrementalAlterConfigs share.
import {
  AlterConfigs,
  AlterEntities,
  type Config,
  type ConfigChange,
  DEFAULT_BROKER_ENTITY,
  type EntityChange,
  entityPath,
  type Outcome,
} from '@odradek/metadata';
import { ConfigResourceType, ErrorCode, KafkaError } from '@odradek/protocol';
import type { BrokerServices } from '../../broker-services.ts';
import type { BrokerConfig } from '../../config/broker-config.ts';
import {
  dynamicSettingProblem,
  groupConfigProblem,
  resizeProblem,
  topicConfigProblem,
} from '../../config/validation.ts';
import { controllerTimeoutMs, distinctBy, forwardValid, outcomeOf, SUCCESS } from '../forward.ts';
import type { RequestContext } from '../handler.ts';
import {
  type AskedResource,
  type ConfigResource,
  findResource,
  requireAccess,
  resourceKey,
} from './config-resource.ts';

type Edit = Pick<ConfigChange, 'replace' | 'entries'>;

interface Request<Asked> {
  readonly resources: readonly Asked[];
  readonly validateOnly: boolean;
}

export async function changeConfigs<Asked extends AskedResource & { configs: readonly { name: string }[] }>(
  { resources, validateOnly }: Request<Asked>,
  { broker, access }: RequestContext,
  editOf: (asked: Asked, resource: ConfigResource) => Edit,
  alterLoggers?: (asked: Asked) => void,
): Promise<{ responses: (AskedResource & Outcome)[] }> {
  const { isRepeated } = distinctBy(resources, resourceKey);
  const admit = (asked: Asked): void => {
    if (isRepeated(asked))
      throw new KafkaError(ErrorCode.INVALID_REQUEST, 'Each resource must appear at most once');
    if (new Set(asked.configs.map(({ name }) => name)).size < asked.configs.length) {
      throw new KafkaError(ErrorCode.INVALID_REQUEST, 'Each config key must appear at most once');
    }
    requireAccess(access, 'AlterConfigs', asked);
  };
  // A logger's level is this broker's own affair, and needs no controller.
  const isLocal = ({ resourceType }: Asked): boolean =>
    alterLoggers !== undefined && resourceType === ConfigResourceType.BROKER_LOGGER;
  const local = resources.filter(isLocal).map((asked) => {
    try {
      admit(asked);
      alterLoggers?.(asked);
      return { ...asked, ...SUCCESS };
    } catch (error) {
      return { ...asked, ...outcomeOf(error) };
    }
  });
  const results = await forwardValid(
    resources.filter((asked) => !isLocal(asked)),
    (asked): ConfigChange | EntityChange => {
      admit(asked);
      const resource = findResource(asked, broker.metadataCache);
      const edit = editOf(asked, resource);
      check(resource, applied(edit, resource.overrides), broker);
      const { resourceType, name } = resource;
      return resourceType === 'group'
        ? { path: entityPath('groups', name), ...edit }
        : { resourceType, name, ...edit };
    },
    async (changes) => (validateOnly ? changes.map(() => SUCCESS) : store(changes, broker)),
  );
  return { responses: [...results.map(({ item, outcome }) => ({ ...item, ...outcome })), ...local] };
}

/** The controller keeps a group's configs as it does a user's, apart from those of topics and brokers. */
async function store(
  changes: readonly (ConfigChange | EntityChange)[],
  { controller }: BrokerServices,
): Promise<Outcome[]> {
  const ofGroups = changes.filter((change) => 'path' in change);
  const others = changes.filter((change) => 'resourceType' in change);
  const outcomes = await Promise.all([
    ofGroups.length > 0
      ? controller.request(AlterEntities, { changes: ofGroups }, controllerTimeoutMs())
      : [],
    others.length > 0 ? controller.request(AlterConfigs, { changes: others }, controllerTimeoutMs()) : [],
  ]);
  const positions = new Map([...ofGroups, ...others].map((change, index) => [change, index]));
  const inOrder = outcomes.flat();
  return changes.flatMap((change) => inOrder[positions.get(change) ?? -1] ?? []);
}

export function failAll(
  { resources }: Request<AskedResource>,
  errorCode: number,
): { responses: (AskedResource & { errorCode: number })[] } {
  return { responses: resources.map((resource) => ({ ...resource, errorCode })) };
}

export function nullValueError(key: string): KafkaError {
  return new KafkaError(ErrorCode.INVALID_REQUEST, `Null value not supported for: ${key}`);
}

/** A broker's settings if the resource had these overrides. Another broker's static ones are taken to be ours. */
export function brokerConfigWith(
  { name }: ConfigResource,
  overrides: Config,
  broker: BrokerServices,
): BrokerConfig {
  const { config, metadataCache } = broker;
  return name === DEFAULT_BROKER_ENTITY
    ? config.withDynamic({}, overrides)
    : config.withDynamic(overrides, metadataCache.brokerConfig(DEFAULT_BROKER_ENTITY));
}

function applied({ replace, entries }: Edit, overrides: Config): Config {
  const merged = Object.entries({ ...(replace ? {} : overrides), ...entries });
  return Object.fromEntries(merged.flatMap(([key, text]) => (text === null ? [] : [[key, text]])));
}

function check(resource: ConfigResource, overrides: Config, broker: BrokerServices): void {
  if (resource.resourceType !== 'broker') {
    const problemOf = resource.resourceType === 'topic' ? topicConfigProblem : groupConfigProblem;
    const problem = problemOf(overrides, broker.config.current);
    if (problem) throw new KafkaError(ErrorCode.INVALID_CONFIG, problem);
    return;
  }
  const problem =
    Object.entries(overrides)
      .map(([key, text]) => dynamicSettingProblem(key, text))
      .find((found) => found !== undefined) ??
    resizeProblem(
      brokerConfigWith(resource, resource.overrides, broker),
      brokerConfigWith(resource, overrides, broker),
    );
  if (problem) throw new KafkaError(ErrorCode.INVALID_REQUEST, problem);
}
