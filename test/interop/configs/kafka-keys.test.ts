// Holds the broker to the configs that the jars of Kafka 3.9 and 4.4 declare.
import { silentLogger } from '@odradek/platform';
import { ConfigSource } from '@odradek/protocol';
import { beforeAll, describe, expect, it } from 'vitest';
import {
  describeBrokerConfig,
  describeTopicConfig,
} from '../../../packages/broker/src/apis/configs/config-entries.ts';
import { derivedDefaults } from '../../../packages/broker/src/config/derived-defaults.ts';
import { traitsOf } from '../../../packages/broker/src/config/key-traits.ts';
import { LiveConfig } from '../../../packages/broker/src/config/live-config.ts';
import { checkProperties } from '../../../packages/broker/src/config/static-config.ts';
import { dynamicSettingProblem, topicConfigProblem } from '../../../packages/broker/src/config/validation.ts';
import { QUORUM_KEYS } from '../../../packages/cli/src/node/quorum.ts';
import { CURRENT_KAFKA, ZOOKEEPER_KAFKA } from '../../../scripts/kafka/classpath.ts';
import { runJavaProgram } from '../../support/java.ts';
import { lacks } from '../../support/requirements.ts';

interface Key {
  name: string;
  type: string;
  default: string | null;
  validator: string | null;
}

const REQUIRED = { 'broker.id': '1', 'zookeeper.connect': 'localhost:2181' };
/** Their defaults mean "not set", or fit only some listeners. */
const IDENTITY_KEYS = /^(broker\.id|node\.id|zookeeper\.connect|listeners)$/;
/** Listeners and their security are set up once, at start. */
const FIXED_HERE = /^(ssl\.|sasl\.|principal\.builder\.class$|(advertised\.)?listeners$|listener\.security)/;

function start(properties: Record<string, string>) {
  const warnings: string[] = [];
  const logger = { ...silentLogger, warn: (message) => warnings.push(message) };
  return { live: new LiveConfig(checkProperties({ ...REQUIRED, ...properties }, logger), logger), warnings };
}

/** Its default, the ends of its range, and each of its choices. */
function validValues({ type, default: fallback, validator }: Key): string[] {
  const named = /^\[(.+?)\]( or -1)?$/.exec(validator ?? '')?.[1].split(/, ?/) ?? [];
  const values = [fallback, ...named.filter((value) => /^[\w.-]*\w$/.test(value))];
  return [...values, ...(type === 'boolean' ? ['true', 'false'] : [])].filter((value) => value !== null);
}

describe.skipIf(lacks('java')).each([ZOOKEEPER_KAFKA, CURRENT_KAFKA] as const)(
  'the configs of Kafka %s',
  (version) => {
    let kafka: { broker: Key[]; topic: Key[]; dynamic: string[] };

    beforeAll(async () => {
      const { stdout } = await runJavaProgram(new URL('ConfigKeys.java', import.meta.url), [], { version });
      kafka = JSON.parse(stdout);
      // A node reads these before it starts its broker.
      kafka.broker = kafka.broker.filter(({ name }) => !QUORUM_KEYS.includes(name));
    });

    it('a topic takes each value, unless it asks for tiered storage, and describes it back', () => {
      const defaults = start({}).live.current;
      const refused = [];
      for (const key of kafka.topic) {
        for (const value of key.default === null ? ['1000'] : validValues(key)) {
          const overrides = { [key.name]: value };
          if (topicConfigProblem(overrides, defaults)) refused.push(overrides);
          else
            expect(describeTopicConfig(defaults, overrides)).toContainEqual(
              expect.objectContaining({
                name: key.name,
                value,
                configSource: ConfigSource.DYNAMIC_TOPIC_CONFIG,
              }),
            );
        }
      }
      expect(refused).toEqual([{ 'remote.storage.enable': 'true' }]);
    });

    it('a broker starts with each default, and describes it back', () => {
      const given = kafka.broker.filter((key) => key.default !== null && !IDENTITY_KEYS.test(key.name));
      const { live, warnings } = start(Object.fromEntries(given.map((key) => [key.name, key.default])));
      expect(warnings).toEqual([]);
      const described = describeBrokerConfig(live.current, derivedDefaults(live.current, []));
      const values = Object.fromEntries(described.map(({ name, value }) => [name, value]));
      expect(given.filter((key) => (values[key.name] ?? '') !== key.default)).toEqual([]);
    });

    it('a broker knows each key, and keeps secret the same ones', () => {
      const secrets = (isSecret: (key: Key) => boolean) =>
        kafka.broker.filter(isSecret).map(({ name }) => name);
      expect(secrets(({ name }) => (traitsOf(name).type?.name ?? 'password') === 'password')).toEqual(
        secrets(({ type }) => type === 'password'),
      );
      const unset = kafka.broker.filter((key) => key.default === null && !(key.name in REQUIRED));
      const unknown = unset.filter(({ name }) => /^Unknown/.test(dynamicSettingProblem(name, '') ?? ''));
      expect(unknown).toEqual([]);
    });

    it('a broker describes no null where Kafka has a default', () => {
      const { current } = start({}).live;
      const nulls = describeBrokerConfig(current, derivedDefaults(current, [])).filter(
        ({ value }) => value === null,
      );
      expect(
        kafka.broker.filter((key) => key.default && nulls.some(({ name }) => name === key.name)),
      ).toEqual([]);
    });

    it('what Kafka changes live can be changed live', () => {
      const live = kafka.broker.filter(({ name }) => kafka.dynamic.includes(name) && !FIXED_HERE.test(name));
      expect(live.length).toBeGreaterThan(40);
      expect(live.flatMap((key) => dynamicSettingProblem(key.name, key.default ?? '1') ?? [])).toEqual([]);
    });
  },
);
