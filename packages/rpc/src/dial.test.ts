import { nodeClock, nodeNetwork, nodeRandom, NetworkError, silentLogger } from '@odradek/platform';
import { describe, expect, it, onTestFinished } from 'vitest';
import { identityOf, tlsText } from '../../../test/support/tls-fixtures.ts';
import { dial, RpcServer } from './index.ts';

const platform = { clock: nodeClock, network: nodeNetwork, random: nodeRandom, logger: silentLogger };
const credentialsOf = (brokerId) => ({
  clusterId: 'cluster',
  clusterSecret: 'secret',
  incarnationId: `process-${brokerId}`,
  brokerId,
  tls: { ca: tlsText('ca.pem') },
});

async function listen(brokerId: number, tls?) {
  const server = await RpcServer.listen(platform, { host: '127.0.0.1', port: 0 }, tls);
  onTestFinished(() => server.close());
  server.serve(credentialsOf(brokerId), () => {});
  return server;
}

/** Dials broker 1 at 127.0.0.1, and hands the dial of any other host to `elsewhere`. */
async function dialWith(address, elsewhere) {
  const connect = (to, ...rest) =>
    to.host === '127.0.0.1' ? nodeNetwork.webSocket.connect(to, ...rest) : elsewhere();
  const network = { ...nodeNetwork, webSocket: { connect } };
  const options = { address, credentials: credentialsOf(2), brokerId: 1, timeoutMs: 20_000 };
  const connection = await dial({ ...platform, network }, options);
  connection.close();
  return connection.peer.brokerId;
}

const refuse = () => Promise.reject(new NetworkError('ECONNREFUSED', 'refused'));

describe('an endpoint with direct hosts', () => {
  it.each([
    ['refuses', refuse],
    ['stays silent', () => new Promise(() => {})],
    ['leads to another broker', async () => nodeNetwork.webSocket.connect((await listen(3)).address, 20_000)],
  ])('is reached when its advertised host %s', async (_, elsewhere) => {
    const endpoint = (await listen(1)).endpointAt('published', ['other-network', '127.0.0.1']);
    expect(await dialWith(endpoint, elsewhere)).toBe(1);
  });

  it('needs a certificate for the advertised host, and none for the direct one', async () => {
    const server = await listen(1, identityOf('broker'));
    expect(await dialWith(server.endpointAt('localhost', ['127.0.0.1']), refuse)).toBe(1);
    for (const host of ['published', '10.1.2.3']) {
      await expect(dialWith(server.endpointAt(host, ['127.0.0.1', 'last']), refuse)).rejects.toMatchObject({
        code: 'ETLS',
        message: expect.stringContaining(host),
      });
    }
  });
});
