// Settings in the form that DescribeConfigs and CreateTopics answer with.
import type { Config } from '@odradek/metadata';
import { ConfigSource } from '@odradek/protocol';
import type { BrokerConfig, Setting } from '../../config/broker-config.ts';
import { BROKER_KEYS, isBrokerKey } from '../../config/broker-keys.ts';
import { GROUP_KEYS, type GroupKey } from '../../config/group-keys.ts';
import { traitsOf } from '../../config/key-traits.ts';
import { OWN_GROUP_KEYS, type OwnGroupKey, ownGroupText } from '../../config/share-delivery-keys.ts';
import { TOPIC_KEYS, type TopicKey } from '../../config/topic-keys.ts';

const CONFIG_TYPES = {
  boolean: 1,
  string: 2,
  int: 3,
  short: 4,
  long: 5,
  double: 6,
  list: 7,
  class: 8,
  password: 9,
};

interface ConfigSynonym {
  readonly name: string;
  readonly value: string | null;
  readonly source: number;
}

export interface ConfigEntry {
  readonly name: string;
  readonly value: string | null;
  readonly readOnly: boolean;
  readonly configSource: number;
  readonly isSensitive: boolean;
  readonly synonyms: readonly ConfigSynonym[];
  readonly configType: number;
  readonly documentation: string | null;
}

const toSynonym = ({ key, text, source }: Setting): ConfigSynonym => ({ name: key, value: text, source });

export function describeTopicConfig(config: BrokerConfig, overrides: Config): ConfigEntry[] {
  return (Object.keys(TOPIC_KEYS) as TopicKey[]).flatMap((key) => {
    const { type, synonyms, isHidden } = TOPIC_KEYS[key];
    const setting = config.topicSetting(key, overrides);
    if (isHidden && setting.source === ConfigSource.DEFAULT_CONFIG) return [];
    const own = setting.source === ConfigSource.DYNAMIC_TOPIC_CONFIG ? [setting] : [];
    return {
      name: key,
      value: setting.text,
      readOnly: false,
      configSource: setting.source,
      isSensitive: false,
      synonyms: [...own, ...synonyms.flatMap((synonym) => config.settings(synonym.key))].map(toSynonym),
      configType: CONFIG_TYPES[type.name],
      documentation: synonyms[0] ? BROKER_KEYS[synonyms[0].key].summary : null,
    };
  });
}

export function describeGroupConfig(config: BrokerConfig, overrides: Config): ConfigEntry[] {
  const inherited = (Object.keys(GROUP_KEYS) as GroupKey[]).map((key) => {
    const { synonym } = GROUP_KEYS[key];
    const text = String(config.getForGroup(key, overrides));
    const own = key in overrides ? [{ key, text, source: ConfigSource.DYNAMIC_GROUP_CONFIG }] : [];
    const synonyms = [...own, ...config.settings(synonym)].map(toSynonym);
    return {
      name: key,
      value: text,
      readOnly: false,
      configSource: synonyms[0]?.source ?? ConfigSource.DEFAULT_CONFIG,
      isSensitive: false,
      synonyms,
      configType: CONFIG_TYPES[BROKER_KEYS[synonym].type.name],
      documentation: BROKER_KEYS[synonym].summary,
    };
  });
  const own = (Object.keys(OWN_GROUP_KEYS) as OwnGroupKey[]).map((key) =>
    describeOwnGroupKey(key, overrides),
  );
  return [...inherited, ...own];
}

function describeOwnGroupKey(key: OwnGroupKey, overrides: Config): ConfigEntry {
  const { type, summary, default: fallback } = OWN_GROUP_KEYS[key];
  const text = ownGroupText(key, overrides);
  const byDefault = { key, text: fallback, source: ConfigSource.DEFAULT_CONFIG };
  const source = key in overrides ? ConfigSource.DYNAMIC_GROUP_CONFIG : ConfigSource.DEFAULT_CONFIG;
  return {
    name: key,
    value: text,
    readOnly: false,
    configSource: source,
    isSensitive: false,
    synonyms: (key in overrides ? [{ key, text, source }, byDefault] : [byDefault]).map(toSynonym),
    configType: CONFIG_TYPES[type.name],
    documentation: summary,
  };
}

export function describeBrokerConfig(config: BrokerConfig, derivedDefaults: Config = {}): ConfigEntry[] {
  return [...new Set([...Object.keys(BROKER_KEYS), ...config.givenKeys()])].map((key) => {
    const { type, isDynamic } = traitsOf(key);
    // As in Kafka, a key of no known type may be a plug-in's secret.
    const isSensitive = !type || type.name === 'password';
    const synonyms = config
      .settings(key, derivedDefaults[key])
      .map((setting) => ({ ...toSynonym(setting), ...(isSensitive && { value: null }) }));
    return {
      name: key,
      value: synonyms[0]?.value ?? null,
      readOnly: !isDynamic,
      configSource: synonyms[0]?.source ?? ConfigSource.DEFAULT_CONFIG,
      isSensitive,
      synonyms,
      configType: type ? CONFIG_TYPES[type.name] : 0,
      documentation: isBrokerKey(key) ? BROKER_KEYS[key].summary : null,
    };
  });
}
