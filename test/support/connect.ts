import { Connection } from '@odradek/client';
import { nodeClock, nodeNetwork, nodeRandom, parseAddress } from '@odradek/platform';
import { onTestFinished } from 'vitest';

/** A raw connection to one broker, closed when the test ends. */
export async function connect(address: string): Promise<Connection> {
  const connection = await Connection.open(
    { clock: nodeClock, network: nodeNetwork, random: nodeRandom },
    parseAddress(address),
  );
  onTestFinished(() => connection.close());
  return connection;
}
