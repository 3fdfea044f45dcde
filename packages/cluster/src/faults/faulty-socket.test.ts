import { describe, expect, it, vi } from 'vitest';
import { ManualClock, type SocketHandlers } from '@odradek/platform';
import { CLEAR_FLOW, type Link } from './broker-faults.ts';
import { dial } from './faulty-network.ts';
import { FaultySocket, WINDOW_BYTES } from './faulty-socket.ts';
import { ManualFaults } from './test-support/manual-faults.ts';

const CUT = { isCut: true, latencyMs: 0 };
const ADDRESS = { host: '127.0.0.1', port: 7 };

function setUp() {
  const clock = new ManualClock();
  const faults = new ManualFaults();
  const route = { clock, faults, peer: ADDRESS.port };
  const sent: string[] = [];
  const received: string[] = [];
  let wire!: SocketHandlers;
  const inner = {
    remoteAddress: ADDRESS,
    start: (handlers: SocketHandlers) => void (wire = handlers),
    write: (parts: readonly Uint8Array[]) => sent.push(Buffer.concat(parts).toString()) > 0,
    pause: vi.fn(),
    resume: vi.fn(),
    close: () => void sent.push('(close)'),
    destroy: () => void sent.push('(destroy)'),
  };
  const onDrain = vi.fn();
  const socket = new FaultySocket(inner, route);
  socket.start({
    onData: (data) => received.push(data.toString()),
    onClose: () => received.push('(closed)'),
    onDrain,
  });
  const setLink = (link: Partial<Link>) =>
    faults.set({ links: { [ADDRESS.port]: { outgoing: CLEAR_FLOW, incoming: CLEAR_FLOW, ...link } } });
  const write = (text: string) => socket.write([Buffer.from(text)]);
  const arrive = (text: string) => wire.onData(Buffer.from(text));
  return { clock, faults, route, inner, wire, socket, sent, received, onDrain, setLink, write, arrive };
}

describe('a socket on a faulty link', () => {
  it('adds no wait while the link is clear', () => {
    const { write, arrive, sent, received } = setUp();
    write('a');
    arrive('b');
    expect([sent, received]).toEqual([['a'], ['b']]);
  });

  it('holds data and the close through a cut, and delivers them in order afterwards', async () => {
    const { clock, faults, write, arrive, wire, sent, received, setLink } = setUp();
    setLink({ outgoing: CUT, incoming: CUT });
    write('a');
    arrive('b');
    arrive('c');
    await clock.advance(60_000);
    expect([sent, received]).toEqual([[], []]);

    setLink({ incoming: CUT });
    wire.onClose();
    expect([sent, received]).toEqual([['a'], []]);
    setLink({});
    expect(received).toEqual(['b', 'c', '(closed)']);
    expect(faults.listeners.size).toBe(0);
  });

  it('loses what a peer that died behind the cut had sent, whether it is held or still unread', () => {
    const { clock, arrive, wire, received, setLink } = setUp();
    setLink({ incoming: CUT });
    arrive('held');
    setLink({ peerDiedAtMs: clock.nowMs() + 1 });
    arrive('unread');
    wire.onClose();
    expect(received).toEqual(['(closed)']);
  });

  it('loses nothing of a peer that has started again', () => {
    const { clock, arrive, received, setLink } = setUp();
    setLink({ incoming: CUT });
    arrive('held');
    setLink({ peerDiedAtMs: clock.nowMs() - 1 });
    expect(received).toEqual(['held']);
  });

  it('delays each message by the latency, not by the sum of those before it', async () => {
    const { clock, write, sent, setLink } = setUp();
    setLink({ outgoing: { isCut: false, latencyMs: 100 } });
    write('a');
    await clock.advance(10);
    write('b');
    await clock.advance(89);
    expect(sent).toEqual([]);
    await clock.advance(1);
    expect(sent).toEqual(['a']);
    await clock.advance(10);
    expect(sent).toEqual(['a', 'b']);
  });

  it('closes at once for its owner, and for the peer only when the link heals', async () => {
    const { clock, socket, wire, sent, received, setLink } = setUp();
    setLink({ outgoing: CUT, incoming: CUT });
    socket.destroy();
    expect(received).toEqual([]);
    await clock.advance(0);
    expect([sent, received]).toEqual([[], ['(closed)']]);

    setLink({});
    wire.onClose();
    expect([sent, received]).toEqual([['(destroy)'], ['(closed)']]);
  });

  it('pushes back in both directions once a window is held', () => {
    const { inner, write, arrive, onDrain, setLink } = setUp();
    setLink({ outgoing: CUT, incoming: CUT });
    const window = 'x'.repeat(WINDOW_BYTES);
    expect([write(window), write('x')]).toEqual([true, false]);
    arrive(window);
    expect(inner.pause).not.toHaveBeenCalled();
    arrive('x');
    expect(inner.pause).toHaveBeenCalledOnce();

    setLink({});
    expect(onDrain).toHaveBeenCalledOnce();
    expect(inner.resume).toHaveBeenCalledOnce();
  });
});

describe('dialling over a faulty link', () => {
  it.each(['outgoing', 'incoming'])('times out while the %s direction is cut', async (direction) => {
    const { clock, faults, route, setLink } = setUp();
    const transport = { listen: vi.fn(), connect: vi.fn() };
    setLink({ [direction]: CUT });
    const refused = expect(dial(transport, route, ADDRESS, 500)).rejects.toMatchObject({ code: 'ETIMEDOUT' });
    await clock.advance(500);
    await refused;
    expect(transport.connect).not.toHaveBeenCalled();
    expect(faults.listeners.size).toBe(0);
  });

  it('gets through if the link heals in time', async () => {
    const { clock, route, inner, setLink } = setUp();
    const transport = { listen: vi.fn(), connect: vi.fn(async () => inner) };
    setLink({ outgoing: CUT });
    const options = { tls: { ca: 'authority' } };
    const dialled = dial(transport, route, ADDRESS, 500, options);
    await clock.advance(200);
    setLink({});
    await dialled;
    expect(transport.connect).toHaveBeenCalledWith(ADDRESS, 300, options);
  });
});
