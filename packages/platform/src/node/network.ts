import type http from 'node:http';
import { hostname } from 'node:os';
import { messageOf } from '../errors.ts';
import type { HttpResponse, Network } from '../network.ts';
import { getHttp } from './get-http.ts';
import { HttpConnections } from './http-connections.ts';
import { load } from './lazy.ts';
import { bind, nodeTcp } from './tcp.ts';
import { nodeWebSocket } from './web-socket.ts';

const HTTP_TIMEOUTS = { headersTimeout: 10_000, requestTimeout: 10_000, connectionsCheckingInterval: 5000 };
const MAX_HTTP_SILENCE_MS = 30_000;

const plain = (status: number, body: string): HttpResponse => ({ status, contentType: 'text/plain', body });

const serveHttp: Network['serveHttp'] = async (address, respond) => {
  const connections = new HttpConnections();
  const server = (load('node:http') as typeof http).createServer(HTTP_TIMEOUTS, (request, response) => {
    const { socket } = request;
    if (!connections.startRequest(socket)) return;
    response.once('finish', () => connections.finishRequest(socket));
    const isRead = request.method === 'GET' || request.method === 'HEAD';
    const path = request.url?.split('?')[0] ?? '/';
    const token = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? '')?.[1];
    void (isRead ? respond({ path, token }) : Promise.resolve(plain(405, 'Only GET is served\n')))
      .catch((error: unknown) => plain(500, `${messageOf(error)}\n`))
      .then(({ status, contentType, body }) =>
        response
          .writeHead(status, {
            'content-type': contentType,
            ...(status === 401 && { 'www-authenticate': 'Bearer' }),
          })
          .end(body),
      );
  });
  server.setTimeout(MAX_HTTP_SILENCE_MS).on('connection', (stream) => connections.accept(stream));
  const listener = await bind(server, address);
  return {
    address: listener.address,
    close() {
      listener.close();
      server.closeAllConnections();
    },
  };
};

export const nodeNetwork: Network = { tcp: nodeTcp, webSocket: nodeWebSocket, serveHttp, getHttp, hostname };
