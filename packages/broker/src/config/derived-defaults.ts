import { replicationFactorFor } from '@odradek/coordinator';
import type { BrokerInfo, Config } from '@odradek/metadata';
import type { BrokerConfig } from './broker-config.ts';
import { LONG_MAX } from './value-types.ts';

/** What holds at present for the keys that have no fixed default here, where Kafka has one and tools expect it. */
export function derivedDefaults(config: BrokerConfig, brokers: readonly BrokerInfo[]): Config {
  const replicationFactor = String(replicationFactorFor(brokers));
  return {
    'offsets.topic.replication.factor': replicationFactor,
    'transaction.state.log.replication.factor': replicationFactor,
    'transaction.state.log.min.isr': String(config.get('min.insync.replicas')),
    'share.coordinator.state.topic.replication.factor': replicationFactor,
    'share.coordinator.state.topic.min.isr': String(config.get('min.insync.replicas')),
    'leader.replication.throttled.rate': LONG_MAX,
    'follower.replication.throttled.rate': LONG_MAX,
    'replica.alter.log.dirs.io.max.bytes.per.second': LONG_MAX,
    'sasl.enabled.mechanisms': '',
    'sasl.oauthbearer.expected.audience': '',
    'ssl.cipher.suites': '',
    'ssl.keystore.type': 'JKS',
    'ssl.truststore.type': 'JKS',
  };
}
