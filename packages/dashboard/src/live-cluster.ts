import { setTimeout as delay } from 'node:timers/promises';
import type { Call } from '@odradek/cluster';
import { type ClientSecurity, Load, LOAD_TOPIC, sumCounts } from '@odradek/observer';
import { UserError } from '@odradek/platform';
import type { WebSocket } from 'ws';
import { Actions } from './control/actions.ts';
import type { LoadView, Request } from './messages.ts';
import { ClusterObserver } from './observe/cluster-observer.ts';
import { runningAddresses } from './observe/running-addresses.ts';
import { type Answer, PageConnection, type Scene } from './server/page-connection.ts';
import { FailoverObserver } from './timeline/failover-observer.ts';
import { ClientTraffic } from './trace/client-traffic.ts';
import { listRequests } from './trace/request-views.ts';

const FRAME_INTERVAL_MS = 250;
/** The first frame waits for the brokers' answers, but not for a silent broker's. */
const FIRST_FRAME_PATIENCE_MS = 1200;

export interface LiveClusterOptions {
  /** A connect string. */
  readonly zookeeper: string;
  /** How to connect to the brokers. Whoever opens the page sees what this user may see. */
  readonly security?: ClientSecurity;
  /** Calls a local cluster's operations. It gives the page its buttons, the faults, the trace and the load. */
  readonly operate?: Call;
  /** Lets the page run the built-in load, which creates a topic and writes to it. */
  readonly allowsLoad?: boolean;
}

interface Controls {
  readonly operate: Call;
  readonly actions: Actions;
  readonly traffic: ClientTraffic;
}

/** Keeps the open pages up to date, and answers them. With none open, only the timeline's observer runs. */
export class LiveCluster {
  readonly timeline: FailoverObserver;
  readonly #observer: ClusterObserver;
  readonly #controls: Controls | undefined;
  readonly #allowsLoad: boolean;
  readonly #pages = new Set<PageConnection>();
  #load: Load | undefined;
  #loadOpening: Promise<Load> | undefined;
  #firstFrame: Promise<unknown> = Promise.resolve();
  #hasSeenLoadTopic = false;
  #isShowing = false;
  #isClosed = false;

  constructor({ zookeeper, security, operate, allowsLoad = operate !== undefined }: LiveClusterOptions) {
    this.timeline = new FailoverObserver(zookeeper);
    this.#observer = new ClusterObserver(this.timeline.zookeeper, security);
    this.#controls = operate && {
      operate,
      actions: new Actions(operate, this.timeline),
      traffic: new ClientTraffic(operate),
    };
    this.#allowsLoad = allowsLoad;
    this.timeline.onChange(() => {
      this.#observer.noteRegistrations();
      if (this.#controls?.actions.hasStruck) void this.#controls.actions.refresh();
      for (const page of this.#pages) page.showFailovers(this.timeline.failovers);
    });
  }

  addPage(socket: WebSocket): void {
    const page = new PageConnection(socket, (request) => this.#answer(request));
    if (this.#isClosed) {
      page.close();
      return;
    }
    this.#pages.add(page);
    socket.on('close', () => this.#pages.delete(page));
    if (!this.#isShowing) void this.#showWhileWatched();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const page of this.#pages) page.close();
    this.#pages.clear();
    this.#load?.close();
    this.#observer.close();
    await this.timeline.close();
  }

  async #showWhileWatched(): Promise<void> {
    this.#isShowing = true;
    const patience = delay(FIRST_FRAME_PATIENCE_MS, undefined, { ref: false });
    await (this.#firstFrame = Promise.race([this.#observer.poll(), patience]));
    while (this.#pages.size > 0) {
      await this.#show();
      void this.#observer.poll();
      await delay(FRAME_INTERVAL_MS);
    }
    this.#observer.rest();
    this.#isShowing = false;
  }

  async #show(): Promise<void> {
    await this.#controls?.actions.refresh();
    const scene = this.#scene();
    for (const page of this.#pages) page.show(scene);
  }

  #scene(): Scene {
    const view = this.#observer.view(this.timeline.goneIds);
    const actions = this.#controls?.actions;
    if (this.#load && this.#hasLoadTopic) this.#hasSeenLoadTopic = true;
    return {
      cluster: {
        ...view,
        brokers: view.brokers.map((broker) => ({
          ...broker,
          ...(actions?.describe(broker.id) ?? { fault: null, actions: [] }),
        })),
        canAddBroker: actions?.canAddBroker ?? false,
        faults: actions?.faults ?? null,
        load: this.#allowsLoad ? this.#loadView() : null,
      },
      partitions: this.#observer.partitions,
      failovers: this.timeline.failovers,
      samples: this.#load?.samples ?? [],
    };
  }

  get #hasLoadTopic(): boolean {
    return this.#observer.partitions.has(`${LOAD_TOPIC}-0`);
  }

  #loadView(): LoadView {
    const { counts = sumCounts([]), isRunning = false, problem = null } = this.#load ?? {};
    return { ...counts, isRunning, problem, topic: LOAD_TOPIC };
  }

  async #answer(request: Request): ReturnType<Answer> {
    await this.#firstFrame;
    switch (request.type) {
      case 'load':
        return this.#change(this.#setLoad(request.isRunning));
      case 'act':
        await this.timeline.watching();
        return this.#change(this.#requireControls().actions.perform(request.action, request.brokerId));
      case 'addBroker':
        return this.#change(this.#requireControls().actions.addBroker());
      case 'changeFaults':
        return this.#change(this.#requireControls().actions.changeFaults(request));
      case 'requests': {
        const { type, ...filter } = request;
        return listRequests(this.#requireControls().operate, filter);
      }
      case 'traffic':
        return this.#requireControls().traffic.view(request.clientId);
      default: {
        // It brings in the coordinators' code, which a cluster that is starting need not wait for.
        const { answerQuery } = await import('./queries/answer-query.ts');
        return answerQuery(this.#observer, this.timeline.zookeeper, request);
      }
    }
  }

  #requireControls(): Controls {
    if (!this.#controls)
      throw new UserError('Only the dashboard of "odradek up" can act on brokers, or read their trace.');
    return this.#controls;
  }

  /** The page sees the effect before the reply frees its button, which could otherwise be pressed in vain. */
  async #change(work: Promise<void>): Promise<null> {
    await work;
    await this.#show();
    return null;
  }

  async #setLoad(isRunning: boolean): Promise<void> {
    if (!this.#allowsLoad)
      throw new UserError('This dashboard is read-only: it was started without --allow-load.');
    if (!isRunning && !this.#load && !this.#loadOpening) return;
    const arePartitionsKnown = this.#observer.view(this.timeline.goneIds).partitionCount !== null;
    // Its topic was deleted, and with it the offsets and leader epochs that the load remembers.
    if (isRunning && this.#hasSeenLoadTopic && arePartitionsKnown && !this.#hasLoadTopic) {
      this.#load?.close();
      this.#load = undefined;
      this.#hasSeenLoadTopic = false;
    }
    const load =
      this.#load ??
      (await (this.#loadOpening ??= this.#openLoad().finally(() => (this.#loadOpening = undefined))));
    if (this.#isClosed) load.close();
    else if (isRunning) load.resume();
    else load.pause();
  }

  async #openLoad(): Promise<Load> {
    const { security } = this.#observer;
    const brokerCount = this.#observer.view(this.timeline.goneIds).brokers.length;
    this.#load = await Load.open({
      bootstrapServers: runningAddresses(this.#observer),
      security,
      brokerCount,
    });
    this.timeline.follow(this.#load);
    return this.#load;
  }
}
