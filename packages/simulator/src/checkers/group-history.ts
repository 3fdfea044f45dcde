import { demand } from './violation.ts';

/** What the members of one group were told. Commits to a partition are made one at a time, with rising offsets. */
export class GroupHistory {
  readonly #name: string;
  readonly #commits = new Map<number, { attempted: number; acknowledged: number }>();
  readonly #owners = new Map<string, string>();

  constructor(name: string) {
    this.#name = name;
  }

  /** What a read that starts now must at least find. */
  acknowledgedOffset(partition: number): number {
    return this.#commitsOf(partition).acknowledged;
  }

  attemptCommit(partition: number, offset: number): void {
    this.#commitsOf(partition).attempted = offset;
  }

  acknowledgeCommit(partition: number, offset: number): void {
    this.#commitsOf(partition).acknowledged = offset;
  }

  observeCommitted(partition: number, offset: number, atLeast: number): void {
    demand(
      offset >= atLeast,
      () => `${this.#name}: the commit of ${atLeast} to partition ${partition} is lost; found ${offset}`,
    );
    demand(
      offset <= this.#commitsOf(partition).attempted,
      () => `${this.#name}: nobody committed ${offset} to partition ${partition}`,
    );
  }

  observeAssignment(generationId: number, memberId: string, partitions: readonly number[]): void {
    for (const partition of partitions) {
      const key = `${generationId}:${partition}`;
      const owner = this.#owners.get(key) ?? memberId;
      demand(
        owner === memberId,
        () =>
          `${this.#name}: ${owner} and ${memberId} both own partition ${partition} in generation ${generationId}`,
      );
      this.#owners.set(key, memberId);
    }
  }

  #commitsOf(partition: number): { attempted: number; acknowledged: number } {
    const commits = this.#commits.get(partition) ?? { attempted: -1, acknowledged: -1 };
    this.#commits.set(partition, commits);
    return commits;
  }
}
