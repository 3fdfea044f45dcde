import { ControlPlane } from '@odradek/controller';
import type { Config } from '@odradek/metadata';
import { type Platform, randomUuid, shareOpenFiles } from '@odradek/platform';
import { LogManager } from '@odradek/storage';
import assert from 'node:assert/strict';
import { Broker } from './broker.ts';
import type { ListenerPlan } from './config/listeners.ts';
import { LiveConfig } from './config/live-config.ts';
import { controlSettings, logManagerSettings } from './config/settings.ts';
import { checkProperties } from './config/static-config.ts';
import { parseInitialUsers } from './security/initial-users.ts';
import { loadListenerSecurity, withTokenValidators } from './security/listener-security.ts';
import { peerTls } from './security/peer-tls.ts';
import { advertisedPeerHost, bindEndpoints } from './server/endpoints.ts';
import type { RequestHooks } from './server/request-dispatcher.ts';

export interface BrokerOptions {
  readonly properties: Config;
  /** The broker cannot go on, and its process must exit. */
  readonly fail: (error: Error) => void;
  readonly requestHooks?: RequestHooks;
  /** zookeeper.connect names a node of this cluster. */
  readonly ownsZooKeeper?: boolean | undefined;
  /** Adds what only a real machine can tell: its canonical name and its addresses. */
  readonly withOwnHosts?: (plan: ListenerPlan) => Promise<ListenerPlan>;
}

/**
 * Opens a broker, up to the point where it can `join` the cluster. Every check that can refuse the start comes
 * before the first change to a log. After a rejection the process must exit, which frees the ports and locks.
 */
export async function openBroker(
  platform: Platform,
  { properties, fail, requestHooks, ownsZooKeeper, withOwnHosts }: BrokerOptions,
): Promise<Broker> {
  const staticConfig = checkProperties(properties, platform.logger);
  const { brokerId } = staticConfig;
  const listeners = withOwnHosts ? await withOwnHosts(staticConfig.listeners) : staticConfig.listeners;
  const config = new LiveConfig(staticConfig, platform.logger);
  const security = await withTokenValidators(
    platform,
    loadListenerSecurity(platform, listeners.clients, properties),
  );
  const tls = peerTls(security, listeners.interBroker.listenerName);
  const initialUsers = parseInitialUsers(config.get('sasl.scram.initial.users'));
  const incarnationId = randomUuid(platform.random);
  const logManager = LogManager.open(platform, {
    ...logManagerSettings(config.current, brokerId),
    maxOpenFiles: shareOpenFiles(platform.capacity?.openFiles).pooledFiles,
  });

  let broker: Broker | undefined = undefined;
  const registered = (): Broker => {
    assert(broker, 'The controller knows only registered brokers');
    return broker;
  };
  const settings = controlSettings(config.current, {
    brokerId,
    incarnationId,
    bindHost: listeners.interBroker.bindHost,
    advertisedHost: advertisedPeerHost(platform, listeners),
    directHosts: listeners.interBroker.directHosts,
    tls,
    connectString: staticConfig.zookeeperConnect,
    ownsZooKeeper,
    expectedClusterId: logManager.clusterId,
    highestMetadataVersion: logManager.highestMetadataVersion,
  });
  // The thread boots while the ports are bound.
  const controlPlane = new ControlPlane(platform, settings, {
    applyMetadata: (update, brokerEpoch) => registered().applyMetadata(update, brokerEpoch),
    describeLogEnds: (partitions) => registered().describeLogEnds(partitions),
    fence: () => broker?.fence(),
    suspect: (suspectId) => broker?.suspectedBrokers.suspect(suspectId),
    fail,
  });
  const endpoints = await bindEndpoints(platform, listeners, security, config, () => broker);
  const { clusterId, clusterSecret } = await controlPlane.connect();
  await controlPlane.checkBrokerId(logManager.directoryIds);

  await logManager.recover(clusterId);
  const credentials = { clusterId, clusterSecret, brokerId, incarnationId, tls: tls.dialling };
  broker = new Broker({
    platform,
    credentials,
    config,
    endpoints,
    security,
    initialUsers,
    logManager,
    controlPlane,
    requestHooks,
    fail,
  });
  return broker;
}
