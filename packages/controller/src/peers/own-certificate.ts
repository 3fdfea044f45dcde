import { NetworkError, TLS_FAILURE, UserError } from '@odradek/platform';
import { dial } from '@odradek/rpc';
import type { LocalBroker } from '../local-broker.ts';

const TIMEOUT_MS = 1000;

/**
 * Dials this broker as its peers will. One that they cannot verify must not register: it would be given
 * partitions, and might become a controller that nobody can reach.
 */
export async function checkOwnCertificate(local: LocalBroker): Promise<void> {
  const { platform, credentials, controlEndpoint: address } = local;
  if (!address.usesTls) return;
  try {
    (
      await dial(platform, { address, credentials, brokerId: credentials.brokerId, timeoutMs: TIMEOUT_MS })
    ).close();
  } catch (error) {
    // Any other failure proves nothing: not every network lets a host reach itself by its public name.
    if (!(error instanceof NetworkError) || error.code !== TLS_FAILURE) return;
    throw new UserError(
      `Other brokers could not verify this one. ${error.message.replace(/\.$/, '')}. The inter-broker listener ` +
        `needs a valid certificate that names ${address.host}, from an authority in its own trust store.`,
    );
  }
}
