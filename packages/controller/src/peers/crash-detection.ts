import { NetworkError, sleep, type ThreadPlatform, TLS_FAILURE } from '@odradek/platform';
import { dial, type PeerCredentials, type PeerRoute, routesTo, RpcError } from '@odradek/rpc';

const CONNECT_TIMEOUT_MS = 250;
const HANDSHAKE_TIMEOUT_MS = 1000;
/** Both must be reached, so that neither one lost packet nor one stall of our own condemns a peer. */
const MIN_FAILED_PROBES = 3;
const MIN_FAILING_MS = 250;
const MAX_PROBE_INTERVAL_MS = 50;

/** One process, at the address of its control listener. */
export interface Peer {
  readonly brokerId: number;
  readonly incarnationId: string;
  readonly address: PeerRoute;
}

/**
 * `stalled`: its kernel accepts connections, but it does not answer. It is paused or busy, and may return; or a
 * certificate stands between us, which says nothing about its life.
 */
export type PeerHealth = 'alive' | 'stalled' | 'dead';

/** Dials until the peer answers, or has been out of reach for a short deadline. */
export async function checkPeer(
  platform: ThreadPlatform,
  credentials: PeerCredentials,
  peer: Peer,
): Promise<PeerHealth> {
  const { clock } = platform;
  const startMs = clock.monotonicMs();
  for (let attempt = 1; ; attempt++) {
    const health = await probeEveryRoute(platform, credentials, peer);
    if (health !== 'unreachable' && health !== 'hangs-up-on-tls') return health;
    if (attempt >= MIN_FAILED_PROBES && clock.monotonicMs() - startMs >= MIN_FAILING_MS) {
      return health === 'unreachable' ? 'dead' : 'stalled';
    }
    // A dying process resets connections for a moment before its port refuses them.
    await sleep(clock, Math.min(2 ** (attempt - 1), MAX_PROBE_INTERVAL_MS));
  }
}

/** The most hopeful first: a peer is dead only if every route says so. */
const FINDINGS = ['alive', 'stalled', 'hangs-up-on-tls', 'unreachable', 'dead'] as const;
type Finding = (typeof FINDINGS)[number];

function probeEveryRoute(
  platform: ThreadPlatform,
  credentials: PeerCredentials,
  peer: Peer,
): Promise<Finding> {
  if (!peer.address.directHosts) return probe(platform, credentials, peer);
  const probes = routesTo(peer.address).map((address) => probe(platform, credentials, { ...peer, address }));
  return Promise.all(probes).then((found) => FINDINGS.find((finding) => found.includes(finding)) ?? 'dead');
}

async function probe(platform: ThreadPlatform, credentials: PeerCredentials, peer: Peer): Promise<Finding> {
  let hasAccepted = false;
  try {
    (await platform.network.tcp.connect(peer.address, CONNECT_TIMEOUT_MS)).destroy();
    hasAccepted = true;
    (await dial(platform, { ...peer, credentials, timeoutMs: HANDSHAKE_TIMEOUT_MS })).close();
    return 'alive';
  } catch (error) {
    if (error instanceof NetworkError) {
      if (error.code === 'ECONNREFUSED') return 'dead';
      if (error.code === TLS_FAILURE) return 'stalled';
      // That is all that a peer does which distrusts our certificate.
      if (hasAccepted && peer.address.usesTls && error.code === 'ECONNRESET') return 'hangs-up-on-tls';
      return hasAccepted && error.code === 'ETIMEDOUT' ? 'stalled' : 'unreachable';
    }
    if (!(error instanceof RpcError)) throw error;
    // Another process has the address, so the peer has let go of it.
    if (error.failure === 'wrong-peer' || error.failure === 'refused') return 'dead';
    return error.failure === 'timeout' ? 'stalled' : 'unreachable';
  }
}
