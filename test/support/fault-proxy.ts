import { once } from 'node:events';
import net from 'node:net';

/** Returns what to pass on in place of `chunk`, if anything. */
export type Filter = (chunk: Buffer) => Buffer | undefined;

const pass: Filter = (chunk) => chunk;

/** One proxied connection. */
export interface Link {
  toServer: Filter;
  toClient: Filter;
  /** Whether one side's closing reaches the other. */
  relaysClose: boolean;
  cut(): void;
}

/** A loopback TCP proxy that breaks connections on request. */
export class FaultProxy {
  /** Runs for each new connection, before any byte passes. */
  onLink: (link: Link) => void = () => undefined;
  targetPort: number;
  connectionCount = 0;

  readonly #server = net.createServer((socket) => this.#accept(socket));
  readonly #links = new Set<Link>();

  static async start(targetPort: number, host = '127.0.0.1'): Promise<FaultProxy> {
    const proxy = new FaultProxy(targetPort);
    await once(proxy.#server.listen(0, host), 'listening');
    return proxy;
  }

  private constructor(targetPort: number) {
    this.targetPort = targetPort;
  }

  get port(): number {
    return (this.#server.address() as net.AddressInfo).port;
  }

  get links(): Link[] {
    return [...this.#links];
  }

  cut(): void {
    for (const link of this.#links) link.cut();
  }

  /** Cuts every connection, and every new one until `restore`. */
  refuse(): void {
    this.onLink = (link) => link.cut();
    this.cut();
  }

  restore(): void {
    this.onLink = () => undefined;
  }

  async close(): Promise<void> {
    this.cut();
    await new Promise((resolve) => this.#server.close(resolve));
  }

  #accept(client: net.Socket): void {
    const server = net.connect(this.targetPort, '127.0.0.1');
    const link: Link = {
      toServer: pass,
      toClient: pass,
      relaysClose: true,
      cut: () => {
        this.#links.delete(link);
        client.destroy();
        server.destroy();
      },
    };
    const relay = (from: net.Socket, to: net.Socket, direction: 'toServer' | 'toClient') => {
      from.setNoDelay();
      from.on('data', (chunk) => to.write(link[direction](chunk) ?? ''));
      from.on('error', () => undefined);
      from.on('close', () => link.relaysClose && to.end(link.cut));
    };
    relay(client, server, 'toServer');
    relay(server, client, 'toClient');
    this.connectionCount++;
    this.#links.add(link);
    this.onLink(link);
  }
}

/** Makes a connection swallow everything, its own closing included. */
export function blackHole(link: Link): void {
  link.toServer = link.toClient = () => undefined;
  link.relaysClose = false;
}
