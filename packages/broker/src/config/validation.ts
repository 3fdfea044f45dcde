// Checks of the configs that clients ask to store. Each gives the reason for a refusal, or undefined.
import type { Config } from '@odradek/metadata';
import type { BrokerConfig } from './broker-config.ts';
import { BROKER_KEYS } from './broker-keys.ts';
import { EPOCH_GROUP_TYPES, GROUP_KEYS, isGroupKey } from './group-keys.ts';
import { traitsOf } from './key-traits.ts';
import { isOwnGroupKey, OWN_GROUP_KEYS } from './share-delivery-keys.ts';
import { suggestion } from './suggest.ts';
import { isTopicKey, TOPIC_KEYS } from './topic-keys.ts';
import { asksForNothing, groupOf, IGNORED_KEYS, REFUSED_KEYS } from './unsupported-keys.ts';
import { int, valueProblem } from './value-types.ts';

export function topicConfigProblem(overrides: Config, defaults: BrokerConfig): string | undefined {
  for (const [key, text] of Object.entries(overrides)) {
    if (!isTopicKey(key))
      return `Unknown topic config name: ${key}${suggestion(key, Object.keys(TOPIC_KEYS))}`;
    const problem = valueProblem(key, TOPIC_KEYS[key].type, text);
    if (problem) return problem;
  }
  const minLagMs = defaults.getForTopic('min.compaction.lag.ms', overrides);
  if (minLagMs > defaults.getForTopic('max.compaction.lag.ms', overrides)) {
    return 'min.compaction.lag.ms must not exceed max.compaction.lag.ms';
  }
  return undefined;
}

export function groupConfigProblem(overrides: Config, defaults: BrokerConfig): string | undefined {
  for (const [key, text] of Object.entries(overrides)) {
    if (isOwnGroupKey(key)) {
      const problem = valueProblem(key, OWN_GROUP_KEYS[key].type, text);
      if (problem) return problem;
      continue;
    }
    if (!isGroupKey(key))
      return `Unknown group config name: ${key}${suggestion(key, Object.keys({ ...GROUP_KEYS, ...OWN_GROUP_KEYS }))}`;
    const { synonym, min, max } = GROUP_KEYS[key];
    const type = max ? int(min ? defaults.get(min) : 0, defaults.get(max)) : BROKER_KEYS[synonym].type;
    const problem = valueProblem(key, type, text);
    if (problem)
      return max
        ? `${problem}. The brokers' ${min ? `${min} and ${max} bound` : `${max} bounds`} it`
        : problem;
  }
  const hasty = EPOCH_GROUP_TYPES.find(
    (type) =>
      defaults.getForGroup(`${type}.session.timeout.ms`, overrides) <=
      defaults.getForGroup(`${type}.heartbeat.interval.ms`, overrides),
  );
  return hasty && `${hasty}.session.timeout.ms must be greater than ${hasty}.heartbeat.interval.ms`;
}

export function dynamicSettingProblem(key: string, text: string): string | undefined {
  const refused = groupOf(REFUSED_KEYS, key);
  if (refused && !asksForNothing(refused, text.trim())) return `${key} is not supported: ${refused.reason}`;
  const { type, isDynamic } = traitsOf(key);
  if (type && isDynamic) return valueProblem(key, type, text);
  if (type || refused || groupOf(IGNORED_KEYS, key)) return `Cannot update these configs dynamically: ${key}`;
  return `Unknown broker config name: ${key}${suggestion(key, Object.keys(BROKER_KEYS))}`;
}

/** A pool that changes by too much at once is more likely a slip than a plan. */
export function resizeProblem(before: BrokerConfig, after: BrokerConfig): string | undefined {
  const [oldSize, newSize] = [before.get('num.replica.fetchers'), after.get('num.replica.fetchers')];
  if (newSize >= Math.floor(oldSize / 2) && newSize <= oldSize * 2) return undefined;
  return `num.replica.fetchers can at most be halved or doubled at once, and it is ${oldSize} now`;
}
