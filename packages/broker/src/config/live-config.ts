import {
  type ClusterImage,
  type Config,
  DEFAULT_BROKER_ENTITY,
  type TopicImage,
  UNREADABLE_BROKER_CONFIG,
} from '@odradek/metadata';
import type { Logger } from '@odradek/platform';
import type { LogConfig } from '@odradek/storage';
import { ConfigSource } from '@odradek/protocol';
import { BrokerConfig, type GroupValue } from './broker-config.ts';
import { type BrokerKey, type BrokerValue, isBrokerKey } from './broker-keys.ts';
import type { GroupKey } from './group-keys.ts';
import { logConfig } from './settings.ts';
import type { StaticConfig } from './static-config.ts';
import { dynamicSettingProblem } from './validation.ts';

/** The settings in force: those stored in ZooKeeper, over those that the broker was started with. */
export class LiveConfig {
  readonly #staticConfig: StaticConfig;
  readonly #logger: Logger;
  #current: BrokerConfig;
  /** Keyed by a topic's overrides, so that all its partitions share one object. */
  #logConfigs = new WeakMap<Config, LogConfig>();

  constructor(staticConfig: StaticConfig, logger: Logger) {
    this.#staticConfig = staticConfig;
    this.#logger = logger;
    this.#current = this.withDynamic({}, {});
  }

  get current(): BrokerConfig {
    return this.#current;
  }

  get<Key extends BrokerKey>(key: Key): BrokerValue<Key> {
    return this.#current.get(key);
  }

  getForGroup<Key extends GroupKey>(key: Key, overrides: Config): GroupValue<Key> {
    return this.#current.getForGroup(key, overrides);
  }

  logConfigFor({ config: overrides }: TopicImage): LogConfig {
    const resolved = this.#logConfigs.get(overrides) ?? logConfig(this.#current, overrides);
    this.#logConfigs.set(overrides, resolved);
    return resolved;
  }

  refresh(image: ClusterImage): void {
    const own = image.brokerConfig(String(this.#staticConfig.brokerId));
    this.#current = this.withDynamic(own, image.brokerConfig(DEFAULT_BROKER_ENTITY));
    this.#logConfigs = new WeakMap();
  }

  /** What the settings would be under these overrides. */
  withDynamic(forThisBroker: Config, forAllBrokers: Config): BrokerConfig {
    return new BrokerConfig([
      { source: ConfigSource.DYNAMIC_BROKER_CONFIG, values: this.#validOnly(forThisBroker) },
      { source: ConfigSource.DYNAMIC_DEFAULT_BROKER_CONFIG, values: this.#validOnly(forAllBrokers) },
      { source: ConfigSource.STATIC_BROKER_CONFIG, values: this.#staticConfig.properties },
    ]);
  }

  /** A value written straight into ZooKeeper has passed no check. */
  #validOnly(overrides: Config): Config {
    return Object.fromEntries(
      Object.entries(overrides).flatMap(([key, text]) => {
        const problem = dynamicSettingProblem(key, text);
        if (!problem) return [[key, text]];
        this.#logger.warn(`Ignoring a broker config in ZooKeeper: ${problem}`);
        // A default must not delete records in its place.
        const harmless = isBrokerKey(key) ? UNREADABLE_BROKER_CONFIG[key] : undefined;
        return harmless === undefined ? [] : [[key, harmless]];
      }),
    );
  }
}
