import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, UserError } from '@odradek/platform';
import type { WebSocket, WebSocketServer } from 'ws';
import { MAX_MESSAGE_BYTES } from '../message-limit.ts';
import { hasToken, mayConnect, mayRead, securityHeaders } from './guard.ts';

const MAX_CONNECTIONS = 64;

const PAGE_DIRECTORY = new URL(
  import.meta.url.endsWith('.ts') ? '../../../../dist/dashboard/' : './dashboard/',
  import.meta.url,
);
const FILES = new Map([
  ['/', { name: 'index.html', type: 'text/html' }],
  ['/page.js', { name: 'page.js', type: 'text/javascript' }],
  ['/page.css', { name: 'page.css', type: 'text/css' }],
]);

const NO_TOKEN =
  'This dashboard shows a secured cluster, so it opens only by the link that was printed when it started.\n' +
  'For a cluster from "odradek up", "odradek status" prints that link again.';

const pathOf = (url: string): string => url.split('?')[0] ?? '';

export interface WebOptions {
  readonly host: string;
  readonly port: number;
  /** If there is one, the page and its WebSocket need it. */
  readonly token: string | undefined;
}

export interface WebServer {
  readonly port: number;
  close(): void;
}

/** Serves the page's three files, and hands over each WebSocket that the page itself opens. */
export async function serveWeb(
  { host, port, token }: WebOptions,
  onPage: (socket: WebSocket) => void,
): Promise<WebServer> {
  let upgrader: Promise<WebSocketServer> | undefined;
  const server = createServer((request, response) => void respond(request, response, token));
  server.maxConnections = MAX_CONNECTIONS;
  server.on('upgrade', (request, stream, head) => {
    stream.on('error', () => stream.destroy());
    const { url = '', headers } = request;
    if (pathOf(url) !== '/live' || !mayConnect(headers) || !hasToken(url, token)) {
      stream.end('HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n', () => stream.destroy());
      return;
    }
    upgrader ??= import('ws').then(
      (ws) =>
        new ws.WebSocketServer({ noServer: true, clientTracking: false, maxPayload: MAX_MESSAGE_BYTES }),
    );
    void upgrader.then((ready) => ready.handleUpgrade(request, stream, head, onPage));
  });
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw new UserError(
      `Cannot serve the dashboard on port ${port} (${messageOf(error)}). Choose another --port.`,
    );
  }
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

async function respond(
  { headers, method, url = '' }: IncomingMessage,
  response: ServerResponse,
  token: string | undefined,
): Promise<void> {
  const refuse = (status: number, text: string): void =>
    void response.writeHead(status, { 'content-type': 'text/plain' }).end(`${text}\n`);
  const file = FILES.get(pathOf(url));
  if (!mayRead(headers)) refuse(403, 'The dashboard answers only its own page, at localhost.');
  else if (method !== 'GET' && method !== 'HEAD') refuse(405, 'Only GET is served.');
  else if (url === '/favicon.ico') response.writeHead(204).end();
  else if (!file) refuse(404, 'The dashboard is at /.');
  else if (pathOf(url) === '/' && !hasToken(url, token)) refuse(403, NO_TOKEN);
  else {
    try {
      const body = await readFile(new URL(file.name, PAGE_DIRECTORY));
      const contentType = `${file.type}; charset=utf-8`;
      response
        .writeHead(200, { ...securityHeaders(headers.host ?? ''), 'content-type': contentType })
        .end(body);
    } catch (error) {
      refuse(500, `The page is missing from this installation: ${messageOf(error)}`);
    }
  }
}
