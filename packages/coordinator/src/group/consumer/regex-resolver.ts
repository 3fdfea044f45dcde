import type { ClusterImage } from '@odradek/metadata';
import { type Clock, nextTurn } from '@odradek/platform';
import { compileRegex } from '../../runtime/regex.ts';
import { haveSameKeys } from '../epochs/assignment.ts';
import { Draft } from '../epochs/epoch-group.ts';
import { raiseEpoch } from '../epochs/steps.ts';
import { beginStep, type Context, type Outcome } from '../transition.ts';
import type { ConsumerGroup } from './consumer-group.ts';

/** How soon a change of the ACLs is followed. New topics are looked for at once. */
export const REGEX_RECHECK_MS = 10_000;
/** Other work is let in after about a millisecond's worth. */
const STEPS_PER_TURN = 100_000;

/** The topics that each regular expression matched in one version of the metadata. */
export interface Matches {
  readonly version: number;
  readonly topics: ReadonlyMap<string, string[]>;
}

/** Finds the topics that a group's regular expressions match, a little in each turn of the event loop. */
export class RegexResolver {
  readonly #clock: Clock;
  readonly #image: ClusterImage;
  readonly #searches = new WeakMap<ConsumerGroup, { version: number; atMs: number; isRunning: boolean }>();
  #versionWithNewTopics = -1;

  constructor(clock: Clock, image: ClusterImage) {
    this.#clock = clock;
    this.#image = image;
  }

  onTopicsCreated(): void {
    this.#versionWithNewTopics = this.#image.version;
  }

  isDue(group: ConsumerGroup): boolean {
    const regexCount = group.subscribedRegexes().size;
    const last = this.#searches.get(group);
    if (regexCount === 0 || last?.isRunning) return false;
    if (!last || regexCount > group.regexTopics.size || last.version < this.#versionWithNewTopics)
      return true;
    return last.version !== this.#image.version && this.#clock.monotonicMs() - last.atMs >= REGEX_RECHECK_MS;
  }

  /** Looks among the topics given, and passes what it finds to `store`. If that throws, the search is due again. */
  async search(
    group: ConsumerGroup,
    topicNames: readonly string[],
    store: (matches: Matches) => void,
  ): Promise<void> {
    const search = { version: this.#image.version, atMs: this.#clock.monotonicMs(), isRunning: true };
    this.#searches.set(group, search);
    try {
      const topics = new Map<string, string[]>();
      for (const source of group.subscribedRegexes())
        topics.set(source, await this.#match(source, topicNames));
      store({ version: search.version, topics });
      search.isRunning = false;
    } catch (error) {
      this.#searches.delete(group);
      throw error;
    }
  }

  async #match(source: string, topicNames: readonly string[]): Promise<string[]> {
    await nextTurn(this.#clock);
    const regex = compileRegex(source, 'SubscribedTopicRegex');
    const matched: string[] = [];
    let steps = 0;
    for (const name of topicNames) {
      if (regex.matches(name)) matched.push(name);
      steps += regex.stepsPerCharacter * name.length;
      if (steps < STEPS_PER_TURN) continue;
      steps = 0;
      await nextTurn(this.#clock);
    }
    return matched.sort();
  }
}

/** Stores what a search has found, if it is news, and its members have not left in the meantime. */
export function storeMatches(
  group: ConsumerGroup,
  { version, topics }: Matches,
  context: Context,
): Outcome<undefined> {
  const step = beginStep(context);
  const draft = new Draft(group, step);
  let hasChanged = false;
  for (const [regularExpression, matched] of topics) {
    const known = group.regexTopics.get(regularExpression);
    const isSame = haveSameKeys(new Set(known), new Set(matched));
    if ((known && isSame) || !group.subscribedRegexes().has(regularExpression)) continue;
    draft.write({
      kind: 'regex',
      regularExpression,
      value: { topics: matched, version, timestamp: step.timestampMs },
    });
    hasChanged ||= !isSame;
  }
  if (hasChanged) raiseEpoch(draft, 'a regular expression matches other topics');
  return { ...step, response: undefined };
}
