import { createHmac, timingSafeEqual } from 'node:crypto';
import type { Random, TlsClientOptions } from '@odradek/platform';
import { isRecord } from './envelope.ts';
import { RpcError } from './method.ts';

/** Every broker of a cluster speaks this one version. */
const PEER_VERSION = 3;

export interface PeerIdentity {
  readonly clusterId: string;
  readonly brokerId: number;
  /** New for each process, so that a restarted broker is not taken for its predecessor. */
  readonly incarnationId: string;
}

export interface PeerCredentials extends PeerIdentity {
  readonly clusterSecret: string;
  /** For dialling the peers that listen with TLS. */
  readonly tls?: TlsClientOptions | undefined;
}

export interface HandshakeChannel {
  send(message: object): void;
  receive(): Promise<unknown>;
}

type Role = 'dialer' | 'acceptor';

/**
 * Each side greets with a nonce, then proves the secret over both nonces without sending it.
 * The dialer proves first, so that a stranger who connects learns nothing to guess against.
 */
export async function shakeHands(
  role: Role,
  channel: HandshakeChannel,
  credentials: PeerCredentials,
  random: Random,
): Promise<PeerIdentity> {
  const { clusterId, brokerId, incarnationId, clusterSecret } = credentials;
  const nonce = random.bytes(16).toString('base64');
  // The greeting has one shape in every release, so that both sides can name what the other speaks.
  channel.send({ minVersion: PEER_VERSION, maxVersion: PEER_VERSION, nonce });
  const peerNonce = readGreeting(await channel.receive());

  const proofOf = (prover: Role, identity: PeerIdentity): string => {
    const nonces = role === 'dialer' ? [nonce, peerNonce] : [peerNonce, nonce];
    const claim = [prover, ...nonces, identity.clusterId, identity.brokerId, identity.incarnationId];
    return createHmac('sha256', clusterSecret).update(JSON.stringify(claim)).digest('base64');
  };
  const prove = (): void =>
    channel.send({ clusterId, brokerId, incarnationId, proof: proofOf(role, credentials) });

  if (role === 'dialer') prove();
  const { proof, ...peer } = readProof(await channel.receive());
  if (peer.clusterId !== clusterId) throw refusal('the peers belong to different clusters');
  if (!isSameText(proof, proofOf(role === 'dialer' ? 'acceptor' : 'dialer', peer))) {
    throw refusal('the peers have different cluster secrets');
  }
  if (role === 'acceptor') prove();
  return peer;
}

function refusal(reason: string): RpcError {
  return new RpcError('refused', `Handshake refused: ${reason}`);
}

function readFields(message: unknown): Record<string, unknown> {
  if (!isRecord(message)) throw refusal('a message is malformed');
  if (typeof message.refusal === 'string') throw new RpcError('refused', message.refusal);
  return message;
}

/** Returns the peer's nonce. */
function readGreeting(message: unknown): string {
  const { maxVersion, nonce } = readFields(message);
  if (typeof maxVersion !== 'number' || typeof nonce !== 'string') {
    throw refusal('the greeting is malformed');
  }
  if (maxVersion !== PEER_VERSION) {
    throw refusal(
      `one broker speaks peer protocol version ${maxVersion} and the other ${PEER_VERSION}. ` +
        'All brokers must run one release: stop every broker, then start them',
    );
  }
  return nonce;
}

function readProof(message: unknown): PeerIdentity & { proof: string } {
  const { clusterId, brokerId, incarnationId, proof } = readFields(message);
  if (
    typeof clusterId !== 'string' ||
    typeof brokerId !== 'number' ||
    typeof incarnationId !== 'string' ||
    typeof proof !== 'string'
  ) {
    throw refusal('the proof is malformed');
  }
  return { clusterId, brokerId, incarnationId, proof };
}

function isSameText(left: string, right: string): boolean {
  const [leftBytes, rightBytes] = [Buffer.from(left), Buffer.from(right)];
  return leftBytes.length === rightBytes.length && timingSafeEqual(leftBytes, rightBytes);
}
