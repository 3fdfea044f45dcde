import type { PeerTls } from '@odradek/controller';
import type { ListenerSecurity } from './listener-security.ts';

/**
 * The WebSockets take after the inter-broker listener. While that has no TLS, any other listener's stores
 * serve for dialling the brokers that have gone ahead, so that TLS can be turned on by rolling restarts.
 */
export function peerTls(
  security: ReadonlyMap<string, ListenerSecurity>,
  interBrokerListener: string,
): PeerTls {
  const own = security.get(interBrokerListener)?.tls;
  const dialler = own ? security.get(interBrokerListener) : [...security.values()].find(({ tls }) => tls);
  const { tls: stores, verifyHostName = true } = dialler ?? {};
  return {
    // The cluster secret says who a peer is, so a certificate that is optional would add nothing.
    listening: own && { ...own, clientAuth: own.clientAuth === 'required' ? 'required' : 'none' },
    dialling: stores && { key: stores.key, cert: stores.cert, ca: stores.ca, verifyHostName },
  };
}
