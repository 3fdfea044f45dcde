import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { expect, onTestFinished, test } from 'vitest';
import { identityOf, tlsText } from '../../../../test/support/tls-fixtures.ts';
import { getHttp } from './get-http.ts';

async function urlOf(server: http.Server) {
  await once(server.listen(0, 'localhost'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return new URL(
    `${server instanceof https.Server ? 'https' : 'http'}://localhost:${server.address().port}/`,
  );
}
const LIMITS = { timeoutMs: 30_000, maxBytes: 1000 };

test('trusts the given issuers and no others', async () => {
  const url = await urlOf(
    https.createServer(identityOf('broker'), (_request, response) => response.end('klíče')),
  );
  expect(await getHttp(url, { ...LIMITS, tls: { ca: tlsText('ca.pem') } })).toEqual({
    status: 200,
    body: 'klíče',
  });
  await expect(getHttp(url, LIMITS)).rejects.toMatchObject({ name: 'NetworkError' });
});

test('follows no redirect', async () => {
  const url = await urlOf(
    http.createServer((_request, response) => response.writeHead(302, { location: '/' }).end()),
  );
  expect(await getHttp(url, LIMITS)).toEqual({ status: 302, body: '' });
});

test.each([
  ['EMSGSIZE', 1001, 30_000],
  ['ETIMEDOUT', 1, 50],
])('ends an answer that does not end, with %s', async (code, bytes, timeoutMs) => {
  const url = await urlOf(http.createServer((_request, response) => response.write(Buffer.alloc(bytes))));
  await expect(getHttp(url, { ...LIMITS, timeoutMs })).rejects.toMatchObject({ code });
});
