import { setTimeout as delay } from 'node:timers/promises';
import type { Cluster } from '@odradek/cluster';
import { type ClientSecurity, Load, LOAD_TOPIC, sumCounts } from '@odradek/observer';
import { UserError } from '@odradek/platform';
import type { WebSocket } from 'ws';
import { Actions } from './actions.ts';
import type { LoadView, Request } from './messages.ts';
import { ClusterObserver } from './observe/cluster-observer.ts';
import { runningAddresses } from './observe/running-addresses.ts';
import { answerQuery } from './queries/answer-query.ts';
import { type Answer, PageConnection, type Scene } from './server/page-connection.ts';
import { FailoverObserver } from './timeline/failover-observer.ts';

const FRAME_INTERVAL_MS = 250;
/** The first frame waits for the brokers' answers, but not for a silent broker's. */
const FIRST_FRAME_PATIENCE_MS = 1200;

export interface LiveClusterOptions {
  /** A connect string. */
  readonly zookeeper: string;
  /** How to connect to the brokers. Whoever opens the page sees what this user may see. */
  readonly security?: ClientSecurity;
  /** Gives the page its buttons, and the load. */
  readonly cluster?: Cluster;
  /** Lets the page run the built-in load, which creates a topic and writes to it. */
  readonly allowsLoad?: boolean;
}

/** Keeps the open pages up to date, and answers them. With none open, only the timeline's observer runs. */
export class LiveCluster {
  readonly timeline: FailoverObserver;
  readonly #observer: ClusterObserver;
  readonly #actions: Actions | undefined;
  readonly #allowsLoad: boolean;
  readonly #pages = new Set<PageConnection>();
  #load: Load | undefined;
  #loadOpening: Promise<Load> | undefined;
  #firstFrame: Promise<unknown> = Promise.resolve();
  #hasSeenLoadTopic = false;
  #isShowing = false;
  #isClosed = false;

  constructor({ zookeeper, security, cluster, allowsLoad = cluster !== undefined }: LiveClusterOptions) {
    this.timeline = new FailoverObserver(zookeeper);
    this.#observer = new ClusterObserver(this.timeline.zookeeper, security);
    this.#actions = cluster && new Actions(cluster, this.timeline);
    this.#allowsLoad = allowsLoad;
    this.timeline.onChange(() => {
      this.#observer.noteRegistrations();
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
      const scene = this.#scene();
      for (const page of this.#pages) page.show(scene);
      void this.#observer.poll();
      await delay(FRAME_INTERVAL_MS);
    }
    this.#observer.rest();
    this.#isShowing = false;
  }

  #scene(): Scene {
    const view = this.#observer.view();
    if (this.#load && this.#hasLoadTopic) this.#hasSeenLoadTopic = true;
    return {
      cluster: {
        ...view,
        brokers: view.brokers.map((broker) => ({
          ...broker,
          ...(this.#actions?.describe(broker.id) ?? { fault: null, actions: [] }),
        })),
        canAddBroker: this.#actions?.canAddBroker ?? false,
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
        await this.#setLoad(request.isRunning);
        return null;
      case 'act':
      case 'addBroker':
        if (!this.#actions) throw new UserError('Only the dashboard of "odradek up" can act on brokers.');
        await this.timeline.watching();
        if (request.type === 'act') await this.#actions.perform(request.action, request.brokerId);
        else await this.#actions.addBroker();
        return null;
      default:
        return answerQuery(this.#observer, this.timeline.zookeeper, request);
    }
  }

  async #setLoad(isRunning: boolean): Promise<void> {
    if (!this.#allowsLoad)
      throw new UserError('This dashboard is read-only: it was started without --allow-load.');
    if (!isRunning && !this.#load && !this.#loadOpening) return;
    // Its topic was deleted, and with it the offsets and leader epochs that the load remembers.
    if (isRunning && this.#hasSeenLoadTopic && !this.#hasLoadTopic) {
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
    this.#load = await Load.open({ bootstrapServers: runningAddresses(this.#observer), security });
    this.timeline.follow(this.#load);
    return this.#load;
  }
}
