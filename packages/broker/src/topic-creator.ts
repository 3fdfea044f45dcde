import { type ControllerChannel, CreateTopics, type NewTopic } from '@odradek/metadata';
import { type Random, randomUuid } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';

const CREATE_TIMEOUT_MS = 30_000;
const MAX_PENDING_TOPICS = 1000;

/** Throws a KafkaError to refuse, or returns a refund. */
type Charge = (partitionCount: number) => () => void;

/** Creates the topics that come into being on first use. */
export class TopicCreator {
  readonly #controller: ControllerChannel;
  readonly #random: Random;
  readonly #pending = new Map<string, Promise<number>>();

  constructor(controller: ControllerChannel, random: Random) {
    this.#controller = controller;
    this.#random = random;
  }

  /**
   * Resolves to an error code, which is NONE if the topic exists already. Calls for one name share a request, and
   * the first pays for it.
   */
  create(topic: Omit<NewTopic, 'topicId' | 'assignments'>, charge?: Charge): Promise<number> {
    let creation = this.#pending.get(topic.name);
    if (!creation) {
      if (this.#pending.size >= MAX_PENDING_TOPICS) return Promise.resolve(ErrorCode.REQUEST_TIMED_OUT);
      const asked = { ...topic, topicId: randomUuid(this.#random), assignments: null };
      creation = this.#request(asked, charge).finally(() => this.#pending.delete(topic.name));
      this.#pending.set(topic.name, creation);
    }
    return creation;
  }

  async #request(topic: NewTopic, charge: Charge | undefined): Promise<number> {
    let refund: (() => void) | undefined;
    try {
      refund = charge?.(topic.partitionCount);
      const request = { topics: [topic], validateOnly: false };
      const [outcome] = await this.#controller.request(CreateTopics, request, CREATE_TIMEOUT_MS);
      const errorCode = outcome?.errorCode ?? ErrorCode.UNKNOWN_SERVER_ERROR;
      if (errorCode !== ErrorCode.NONE) refund?.();
      return errorCode === ErrorCode.TOPIC_ALREADY_EXISTS ? ErrorCode.NONE : errorCode;
    } catch (error) {
      refund?.();
      return error instanceof KafkaError ? error.code : ErrorCode.REQUEST_TIMED_OUT;
    }
  }
}
