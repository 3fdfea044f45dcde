import { type Api, ApiVersionsApi, type RequestInput } from '@odradek/protocol';
import { firstInKafka4 } from '../dropped-versions.ts';
import { type AskOptions, Session } from './session.ts';

/** A session with one broker, which may lack the latest versions. */
export class Kafka3Session extends Session {
  #lastVersions = new Map<number, number>();

  override async open() {
    const { apiKeys } = await this.send(ApiVersionsApi, {}, { version: 0 });
    this.#lastVersions = new Map(apiKeys.map(({ apiKey, maxVersion }) => [apiKey, maxVersion]));
    await super.open();
  }

  override send<A extends Api>(api: A, body: RequestInput<A>, options: AskOptions<A> = {}) {
    const version = Math.min(api.defaultVersion, this.#lastVersions.get(api.key) ?? Infinity);
    return super.send(api, body, { version, ...options });
  }

  /** Under ZooKeeper, replicas hear of a change before clients do. */
  override async settle() {}

  /** A step for each version that Kafka 4 has dropped. */
  async askInDroppedVersions<A extends Api>(
    label: string,
    api: A,
    bodyFor: (version: number) => RequestInput<A>,
    options: AskOptions<A> = {},
  ) {
    for (let version = 0; version < firstInKafka4(api); version++)
      await this.ask(`${label}, v${version}`, api, bodyFor(version), { ...options, version });
  }
}
