import { UserError } from './errors.ts';
import { type Address, formatAddress, NetworkError } from './network.ts';

const BIND_FAILURES: Readonly<Record<string, string>> = {
  EADDRINUSE: 'the port is in use',
  EACCES: 'this user may not bind it',
  EADDRNOTAVAIL: 'this machine has no such address',
  ENOTFOUND: 'the host name does not resolve',
  EAI_AGAIN: 'the host name does not resolve',
};

/** Runs `listen`, and explains a failure by the setting that named the address. */
export async function binding<T>(
  key: string,
  address: Address,
  listen: (address: Address) => Promise<T>,
): Promise<T> {
  try {
    return await listen(address);
  } catch (error) {
    if (!(error instanceof NetworkError)) throw error;
    throw new UserError(
      `Cannot listen on ${formatAddress(address)} (${key}): ${BIND_FAILURES[error.code] ?? error.message}`,
    );
  }
}
