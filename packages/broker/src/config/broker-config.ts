import { type Config, UNREADABLE_TOPIC_CONFIG } from '@odradek/metadata';
import { ConfigSource } from '@odradek/protocol';
import { BROKER_KEYS, type BrokerKey, type BrokerValue, isBrokerKey } from './broker-keys.ts';
import { GROUP_KEYS, type GroupKey } from './group-keys.ts';
import { TOPIC_KEYS, type TopicKey, type TopicValue } from './topic-keys.ts';
import { valueProblem } from './value-types.ts';

export type GroupValue<Key extends GroupKey> = BrokerValue<(typeof GROUP_KEYS)[Key]['synonym']>;

export interface ConfigLayer {
  readonly source: number;
  readonly values: Config;
}

export interface Setting {
  readonly key: string;
  readonly text: string;
  readonly source: number;
}

/** A broker's settings at one moment: its layers, strongest first, over the defaults. */
export class BrokerConfig {
  readonly #layers: readonly ConfigLayer[];
  readonly #parsed = new Map<BrokerKey, unknown>();

  /** The layers hold only valid values. */
  constructor(layers: readonly ConfigLayer[]) {
    this.#layers = layers;
  }

  get<Key extends BrokerKey>(key: Key): BrokerValue<Key> {
    if (!this.#parsed.has(key)) {
      const text = this.settings(key)[0]?.text;
      this.#parsed.set(key, text === undefined ? undefined : BROKER_KEYS[key].type.parse(text.trim()));
    }
    return this.#parsed.get(key) as BrokerValue<Key>;
  }

  /** Each value that the key has, the one in force first. */
  settings(key: string, derivedDefault?: string): Setting[] {
    const settings: Setting[] = [];
    const add = (source: number, text: string | undefined): void => {
      if (text !== undefined) settings.push({ key, text, source });
    };
    for (const { source, values } of this.#layers)
      add(source, Object.hasOwn(values, key) ? values[key] : undefined);
    add(
      ConfigSource.DEFAULT_CONFIG,
      (isBrokerKey(key) ? BROKER_KEYS[key].default : undefined) ?? derivedDefault,
    );
    return settings;
  }

  /** Those that any layer sets, with or without effect. */
  givenKeys(): string[] {
    return this.#layers.flatMap(({ values }) => Object.keys(values));
  }

  /** The value in force for a group. One that was stored under other bounds is brought within the present ones. */
  getForGroup<Key extends GroupKey>(key: Key, overrides: Config): GroupValue<Key> {
    const { synonym, min, max }: (typeof GROUP_KEYS)[GroupKey] = GROUP_KEYS[key];
    const { type } = BROKER_KEYS[synonym];
    const override = overrides[key];
    const isUsable = override !== undefined && !valueProblem(key, type, override);
    const value = isUsable ? type.parse(override.trim()) : this.get(synonym);
    const bounded = max ? Math.min(Math.max(Number(value), min ? this.get(min) : 0), this.get(max)) : value;
    return bounded as GroupValue<Key>;
  }

  getForTopic<Key extends TopicKey>(key: Key, overrides: Config): TopicValue<Key> {
    return TOPIC_KEYS[key].type.parse(this.topicSetting(key, overrides).text.trim()) as TopicValue<Key>;
  }

  /** The value in force for a topic, in the topic key's unit. */
  topicSetting(key: TopicKey, overrides: Config): Setting {
    const { type, synonyms, default: fallback } = TOPIC_KEYS[key];
    const override = overrides[key];
    // A value written straight into ZooKeeper has passed no check. A default must not delete in place of a bad one.
    const text =
      override !== undefined && valueProblem(key, type, override) ? UNREADABLE_TOPIC_CONFIG[key] : override;
    if (text !== undefined) return { key, text, source: ConfigSource.DYNAMIC_TOPIC_CONFIG };
    for (const { key: synonym, factor } of synonyms) {
      const [inherited] = this.settings(synonym);
      if (!inherited) continue;
      const scaled = factor === 1 ? inherited.text : String(Number(inherited.text) * factor);
      // To a broker any negative retention means for ever, and to a topic only -1.
      const text = key === 'retention.ms' && Number(scaled) < 0 ? '-1' : scaled;
      return { key, text, source: inherited.source };
    }
    return { key, text: fallback, source: ConfigSource.DEFAULT_CONFIG };
  }
}
