import { type ControllerChannel, CreateTopics, type NewTopic } from '@odradek/metadata';
import { type Random, randomUuid } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';

const CREATE_TIMEOUT_MS = 30_000;
const MAX_PENDING_TOPICS = 1000;

/** Creates the topics that come into being on first use. */
export class TopicCreator {
  readonly #controller: ControllerChannel;
  readonly #random: Random;
  readonly #pending = new Map<string, Promise<number>>();

  constructor(controller: ControllerChannel, random: Random) {
    this.#controller = controller;
    this.#random = random;
  }

  /** Resolves to an error code, which is NONE if the topic exists already. Calls for one name share a request. */
  create(topic: Omit<NewTopic, 'topicId' | 'assignments'>): Promise<number> {
    let creation = this.#pending.get(topic.name);
    if (!creation) {
      if (this.#pending.size >= MAX_PENDING_TOPICS) return Promise.resolve(ErrorCode.REQUEST_TIMED_OUT);
      creation = this.#request({ ...topic, topicId: randomUuid(this.#random), assignments: null });
      this.#pending.set(topic.name, creation);
    }
    return creation;
  }

  async #request(topic: NewTopic): Promise<number> {
    try {
      const request = { topics: [topic], validateOnly: false };
      const [outcome] = await this.#controller.request(CreateTopics, request, CREATE_TIMEOUT_MS);
      const errorCode = outcome?.errorCode ?? ErrorCode.UNKNOWN_SERVER_ERROR;
      return errorCode === ErrorCode.TOPIC_ALREADY_EXISTS ? ErrorCode.NONE : errorCode;
    } catch (error) {
      return error instanceof KafkaError ? error.code : ErrorCode.REQUEST_TIMED_OUT;
    } finally {
      this.#pending.delete(topic.name);
    }
  }
}
