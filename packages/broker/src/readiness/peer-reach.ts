import type { BrokerInfo } from '@odradek/metadata';
import { type Logger, messageOf } from '@odradek/platform';
import { formatEndpoint, type PeerEndpoint } from '@odradek/rpc';

export const PEER_PORTS_ADVICE =
  'Brokers must share a network, or have control.port and replication.port set and open under the same numbers.';

export interface PeerReachOptions {
  readonly brokerId: number;
  readonly logger: Logger;
  readonly brokers: () => readonly BrokerInfo[];
  /** Rejects unless that very process answers at the endpoint. */
  readonly greet: (peer: BrokerInfo, endpoint: PeerEndpoint) => Promise<void>;
}

interface Trial {
  isReached: boolean;
  failure?: string;
  attempt?: Promise<void> | undefined;
}

/**
 * Finds the peers whose addresses have never worked. A process that has answered once never counts again, so its
 * death is not taken for a wrong address.
 */
export class PeerReach {
  readonly #options: PeerReachOptions;
  /** By incarnation id. */
  #trials = new Map<string, Trial>();
  #hasReachedAny = false;

  constructor(options: PeerReachOptions) {
    this.#options = options;
  }

  /** Dials each listed peer that has yet to answer, and says why the first that counts against this broker does not. */
  async findObstacle(): Promise<string | undefined> {
    const { brokerId, brokers } = this.#options;
    const ownEpoch = brokers().find(({ id }) => id === brokerId)?.epoch ?? Infinity;
    const peers = brokers()
      .filter(({ id }) => id !== brokerId)
      .map((peer): { peer: BrokerInfo; trial: Trial } => ({
        peer,
        trial: this.#trials.get(peer.incarnationId) ?? { isReached: false },
      }));
    this.#trials = new Map(peers.map(({ peer, trial }) => [peer.incarnationId, trial]));

    const unreached = peers.filter(({ trial }) => !trial.isReached);
    for (const { peer, trial } of unreached) trial.attempt ??= this.#try(peer, trial);
    // One newcomer with a wrong address must not take a working cluster out of service.
    const counts = ({ peer }: { peer: BrokerInfo }): boolean => peer.epoch < ownEpoch || !this.#hasReachedAny;
    await Promise.all(unreached.filter(counts).flatMap(({ trial }) => trial.attempt ?? []));
    const listed = new Set(brokers().map(({ incarnationId }) => incarnationId));
    return unreached.find((it) => counts(it) && !it.trial.isReached && listed.has(it.peer.incarnationId))
      ?.trial.failure;
  }

  async #try(peer: BrokerInfo, trial: Trial): Promise<void> {
    const failures = await Promise.all(
      [peer.controlEndpoint, peer.replicationEndpoint].map((endpoint) =>
        this.#options.greet(peer, endpoint).then(
          () => [],
          (error: unknown) => [
            `Cannot reach broker ${peer.id} at ${formatEndpoint(endpoint)}: ${messageOf(error)}`,
          ],
        ),
      ),
    );
    const [failure] = failures.flat();
    trial.attempt = undefined;
    if (failure === undefined) {
      trial.isReached = this.#hasReachedAny = true;
      return;
    }
    const isNews = trial.failure === undefined;
    trial.failure = `${failure}. ${PEER_PORTS_ADVICE}`;
    if (isNews) this.#options.logger.warn(trial.failure);
  }
}
