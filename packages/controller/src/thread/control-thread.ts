import assert from 'node:assert/strict';
import { DescribeLogEnds, UpdateMetadata } from '@odradek/metadata';
import { binding, type Port, type ThreadPlatform } from '@odradek/platform';
import { type PeerCredentials, RpcServer, ThreadRpc } from '@odradek/rpc';
import { ZooKeeperClient, type ZooKeeperConnector } from '@odradek/zookeeper';
import { serveControllerRequests } from '../active/request-routes.ts';
import { LeaseGrantor } from '../leases/lease-grantor.ts';
import type { SessionEnd } from '../leases/serving-lease.ts';
import type { LocalBroker } from '../local-broker.ts';
import {
  type ClusterIdentity,
  handleOpenZnodes,
  joinCluster,
  refuseIfFoundedAgain,
} from '../membership/cluster-identity.ts';
import { upgradeLayout } from '../membership/layout-upgrade.ts';
import { Membership } from '../membership/membership.ts';
import { MetadataReceiver } from '../membership/metadata-receiver.ts';
import { inFirstLastingSession } from '../membership/sessions.ts';
import { checkOwnCertificate } from '../peers/own-certificate.ts';
import { Ping, ReplicasChanged, Suspect } from '../peers/peer-messages.ts';
import type { ControlSettings } from '../settings.ts';
import * as messages from './thread-messages.ts';

interface Parts {
  readonly identity: ClusterIdentity;
  readonly server: RpcServer;
  readonly receiver: MetadataReceiver;
  readonly membership: Membership;
}

/** The body of the control thread. It has its own connections, so that control never queues behind data. */
export function runControlThread(platform: ThreadPlatform, port: Port, connector: ZooKeeperConnector): void {
  const main = new ThreadRpc(platform, port);
  let parts: Parts | undefined;
  const membership = (): Membership => {
    assert(parts, 'The control thread is not connected');
    return parts.membership;
  };

  main.handle(messages.Connect, async ({ settings, sessionEnd }) => {
    parts = await connect(platform, connector, settings, main, sessionEnd);
    return parts.identity;
  });
  main.handle(messages.CheckBrokerId, (directoryIds) => membership().checkBrokerId(directoryIds));
  main.handle(messages.Register, (details) => membership().register(details));
  main.handle(messages.AllocateProducerIds, () => membership().allocateProducerIds());
  main.handle(messages.AskController, ({ method, body, timeoutMs }) =>
    membership().controllerClient.request({ name: method }, body, timeoutMs),
  );
  main.handle(ReplicasChanged, () => {
    parts?.receiver.askForPush();
  });
  main.handle(messages.HandOver, () => parts?.membership.handOver());
  main.handle(messages.Close, async () => {
    // The session ends first, so that no peer takes the closing listener for a crash.
    await parts?.membership.close();
    parts?.server.close();
  });
}

async function connect(
  platform: ThreadPlatform,
  connector: ZooKeeperConnector,
  settings: ControlSettings,
  main: ThreadRpc,
  sessionEnd: SessionEnd,
): Promise<Parts> {
  const receiver = new MetadataReceiver(main, (update) => grantor.obstacleTo(update));
  const grantor: LeaseGrantor = new LeaseGrantor(platform, settings, receiver.image);
  const server = await binding('control.port', settings.controlAddress, (address) =>
    RpcServer.listen(platform, address, settings.tls?.listening),
  );
  const openSession = (): Promise<ZooKeeperClient> =>
    ZooKeeperClient.connect(platform, connector, settings.zookeeper);
  const { zookeeper, result: identity } = await inFirstLastingSession(openSession, async (session) => {
    const found = await joinCluster(session, platform.random, settings);
    await refuseIfFoundedAgain(session, settings);
    await upgradeLayout(session, platform, credentialsOf(found, settings));
    if (settings.zookeeper.setsAcls) await handleOpenZnodes(session, platform.logger, settings);
    return found;
  }).catch((error: unknown) => {
    server.close();
    throw error;
  });

  const local: LocalBroker = {
    platform,
    settings,
    credentials: credentialsOf(identity, settings),
    controlEndpoint: server.endpointAt(settings.advertisedHost, settings.directHosts),
    record: (event) => main.notify(messages.RecordEvent, event),
    suspect: (incarnationId) => main.notify(Suspect, incarnationId),
    isSessionLapsed: () => membership.isSessionLapsed,
    serve(peer) {
      grantor.serve(peer);
      peer.handle(Ping, () => null);
      peer.handle(Suspect, (incarnationId) => {
        local.suspect(incarnationId);
      });
      peer.handle(UpdateMetadata, (request) => receiver.receive(request, peer));
      peer.handle(DescribeLogEnds, (partitions) => main.request(DescribeLogEnds, partitions, Infinity));
      serveControllerRequests(peer, () => membership.controller);
    },
  };
  const membership: Membership = new Membership(
    { local, main, receiver, grantor, sessionEnd, openSession },
    zookeeper,
  );
  server.serve(local.credentials, (connection) => local.serve(connection));
  await checkOwnCertificate(local).catch(async (error: unknown) => {
    await membership.close();
    server.close();
    throw error;
  });
  return { identity, server, receiver, membership };
}

function credentialsOf(identity: ClusterIdentity, settings: ControlSettings): PeerCredentials {
  const { brokerId, incarnationId, tls } = settings;
  return { ...identity, brokerId, incarnationId, tls: tls?.dialling };
}
