import assert from 'node:assert/strict';
import type { ListenerEndpoint } from '@odradek/metadata';
import { type Address, binding, type Platform } from '@odradek/platform';
import { type PeerEndpoint, RpcServer } from '@odradek/rpc';
import { authorizerSettings } from '../config/authorizer-settings.ts';
import type { ListenerPlan } from '../config/listeners.ts';
import type { LiveConfig } from '../config/live-config.ts';
import type { ListenerSecurity } from '../security/listener-security.ts';
import { peerTls } from '../security/peer-tls.ts';
import { type BrokerStatus, respondToHttp } from './http-routes.ts';
import { SocketServer } from './socket-server.ts';

/** The main thread's ports, with the addresses under which they are published. */
export interface Endpoints {
  readonly socketServer: SocketServer;
  readonly replicationServer: RpcServer;
  readonly listeners: readonly ListenerEndpoint[];
  readonly interBrokerListener: ListenerEndpoint;
  readonly replicationEndpoint: PeerEndpoint;
  readonly httpEndpoint: Address;
  close(): void;
}

/** Binds every port, but serves only HTTP. */
export async function bindEndpoints(
  platform: Platform,
  plan: ListenerPlan,
  security: ReadonlyMap<string, ListenerSecurity>,
  config: LiveConfig,
  status: () => BrokerStatus | undefined,
): Promise<Endpoints> {
  const { network, metrics } = platform;
  const socketServer = new SocketServer(platform, config);
  const listeners: ListenerEndpoint[] = [];
  for (const { name, securityProtocol, bind, advertised } of plan.clients) {
    const bound = await binding('listeners', bind, (address) =>
      socketServer.listen(name, address, security.get(name)?.tls),
    );
    if (!advertised) continue;
    const host = advertised.host || network.hostname();
    listeners.push({ name, host, port: advertised.port || bound.port, securityProtocol });
  }

  const interBrokerListener = listeners.find(({ name }) => name === plan.interBroker.listenerName);
  assert(interBrokerListener, 'The inter-broker listener is advertised');

  const replicationAddress = { host: plan.interBroker.bindHost, port: config.get('replication.port') };
  const replicationServer = await binding('replication.port', replicationAddress, (address) =>
    RpcServer.listen(platform, address, peerTls(security, plan.interBroker.listenerName).listening),
  );

  const access = {
    isSecured: security.size > 0 || authorizerSettings(config.current) !== undefined,
    token: config.get('http.token'),
  };
  const http = await binding('http.listener', plan.http, (address) =>
    network.serveHttp(address, (request) => respondToHttp(request, access, metrics, status())),
  );

  const peerHost = advertisedPeerHost(platform, plan);
  const isHttpEverywhere = ['', '0.0.0.0', '::'].includes(http.address.host);
  return {
    socketServer,
    replicationServer,
    listeners,
    interBrokerListener,
    replicationEndpoint: replicationServer.endpointAt(peerHost, plan.interBroker.directHosts),
    httpEndpoint: isHttpEverywhere ? { host: peerHost, port: http.address.port } : http.address,
    close() {
      socketServer.close();
      replicationServer.close();
      http.close();
    },
  };
}

export function advertisedPeerHost({ network }: Platform, plan: ListenerPlan): string {
  return plan.interBroker.advertisedHost || network.hostname();
}
